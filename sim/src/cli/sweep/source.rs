//! What all runs of a sweep start from: the model's set-up, or a checkpoint.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use indexmap::IndexMap;
use throng::{EventOrder, Ranks};
use throng_common::files::reason;
use throng_common::numbers::grouped;
use xxhash_rust::xxh3::Xxh3;

use super::combinations::Combinations;
use super::settings::{assign, is_parameter};
use crate::cli::arguments::Sweep;
use crate::cli::start::resume;
use crate::formats::Cache;
use crate::io::text::{self, Remark};
use crate::io::{Error, Result};
use crate::model::{AnyModel, ModelType, Options};
use crate::simulation::{AnySimulation, Origin, Provenance, Simulation};

pub(super) struct Source<'a> {
    pub(super) model_type: &'a ModelType,
    call: &'a Sweep,
    /// Those of the call, with what a checkpoint gives in place of the defaults.
    pub(super) options: Options,
    checkpoint: Option<Checkpoint<'a>>,
}

struct Checkpoint<'a> {
    path: &'a Path,
    origin: Origin,
    step: u64,
    entities: u64,
    /// The state's hash, and the seed.
    fingerprint: (u64, u64),
}

impl<'a> Source<'a> {
    pub(super) fn new(
        model_type: &'a ModelType,
        call: &'a Sweep,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut source = Self { model_type, call, options: call.start.options(), checkpoint: None };
        let Some(path) = &call.resume else {
            source.options.steps = source.options.steps.or(model_type.steps);
            if call.replicates > 1 || !call.vary.is_empty() || call.design.is_some() {
                source.options.cache =
                    Cache::keeping(call.start.model(model_type)?.bytes_per_entity());
            }
            return Ok(source);
        };
        refuse_pipe(path)?;
        let Simulation { world, origin, last_step, .. } =
            resume(model_type, path, &call.start, &Ranks::default(), |it| notes.push(it))?.0;
        source.options = source.options.seed(world.seed()).event_order(world.event_order());
        source.options.steps = last_step;
        let (step, entities) = (world.steps(), world.len() as u64);
        let fingerprint = (world.state_hash(), world.seed());
        source.checkpoint = Some(Checkpoint { path, origin, step, entities, fingerprint });
        Ok(source)
    }

    pub(super) fn first_step(&self) -> u64 {
        self.checkpoint.as_ref().map_or(0, |it| it.step)
    }

    /// The seed of the run that a checkpoint is from, unless the call asks for another.
    pub(super) fn saved_seed(&self) -> Option<u64> {
        self.checkpoint
            .as_ref()
            .filter(|_| self.call.start.seed.is_none())
            .map(|_| self.options.seed)
    }

    /// The model and the options for some settings. It refuses those that a checkpoint cannot go on with.
    pub(super) fn configure(
        &self,
        settings: &[(&str, &str)],
    ) -> Result<(Box<dyn AnyModel>, Options)> {
        let (mut model, mut options) = (self.model_type.default_model(), self.options.clone());
        let saved = self.checkpoint.iter().flat_map(|it| &it.origin.parameters);
        let set = self.call.start.set.iter().map(|(name, value)| (name, value));
        saved.chain(set).try_for_each(|(name, value)| model.set(name, value))?;
        for (name, value) in settings {
            assign(&mut *model, &mut options, name, value)?;
        }
        let Some(Checkpoint { path, origin, step, entities, .. }) = &self.checkpoint else {
            return Ok((model, options));
        };
        let wanted = Vec::from_iter(model.typed_parameters());
        origin.changes_by(&mut *self.model_type.default_model(), &wanted)?;
        if settings.iter().any(|it| it.0 == "entities")
            && !is_parameter(self.model_type, "entities")
        {
            return Err(Error::Usage(
                "--resume gives the population, so `entities` cannot vary".into(),
            ));
        }
        if options.steps.is_some_and(|last| last <= *step) {
            let place = format!("{} is at step {}", path.display(), grouped(*step));
            return Err(Error::Usage(format!(
                "{place}, so give a later step to stop at with --steps"
            )));
        }
        Ok((model, options.entities(*entities)))
    }

    pub(super) fn start(
        &self,
        settings: &[(&str, &str)],
        seed: u64,
        tell: &mut dyn FnMut(String),
    ) -> Result<AnySimulation> {
        let (mut model, options) = self.configure(settings)?;
        let Some(&Checkpoint { path, fingerprint, .. }) = self.checkpoint.as_ref() else {
            return Ok(Simulation::start(&mut *model, &options.seed(seed), tell)?.with(model));
        };
        let mut simulation =
            resume(self.model_type, path, &self.call.start, &Ranks::default(), drop)?.0;
        if (simulation.world.state_hash(), simulation.world.seed()) != fingerprint {
            return Err(Remark::on_file("this has changed since the sweep began").error(path));
        }
        simulation.world.set_seed(seed);
        simulation.last_step = options.steps;
        simulation.set_all(&Vec::from_iter(model.typed_parameters()))?;
        Ok(simulation)
    }

    /// The parameters that are the same in all combinations.
    pub(super) fn fixed_parameters(
        &self,
        varied: &Combinations,
    ) -> Result<IndexMap<String, String>> {
        let mut fixed = self.configure(&Vec::from_iter(varied.settings(0)))?.0.typed_parameters();
        fixed.retain(|name, _| varied.names().all(|it| it != name));
        Ok(fixed)
    }

    /// The model's name, and a hash of the parameters, options and files that are not varied.
    pub(super) fn identify(&self, varied: &Combinations) -> Result<String> {
        let (model_type, options) = (self.model_type, &self.options);
        let mut fixed = self.fixed_parameters(varied)?;
        let entities = options.entities.filter(|_| self.checkpoint.is_none());
        for (name, value) in [
            ("entities", entities.unwrap_or(model_type.entities).to_string()),
            ("steps", options.steps.map(|steps| steps.to_string()).unwrap_or_default()),
            ("seed", options.seed.to_string()),
        ] {
            if is_parameter(model_type, name) {
                fixed.insert(format!("--{name}"), value);
            } else if varied.names().all(|it| it != name) {
                fixed.insert(name.into(), value);
            }
        }
        if options.event_order == EventOrder::Random {
            fixed.insert("--event-order".into(), "random".into());
        }
        if self.call.paired_seeds {
            fixed.insert("--paired-seeds".into(), self.saved_seed().is_some().to_string());
        }
        match &self.checkpoint {
            Some(saved) => _ = fixed.insert("--resume".into(), saved.fingerprint.0.to_string()),
            None => fixed.extend(options.reading.given().map(|(option, it)| (option.into(), it))),
        }
        fixed.sort_keys();

        let mut hasher = Xxh3::new();
        fixed
            .iter()
            .for_each(|(name, value)| hasher.update(format!("{name}={value}\0").as_bytes()));
        for (option, path) in
            self.call.start.files().into_iter().filter(|_| self.checkpoint.is_none())
        {
            refuse_pipe(path)?;
            hasher.update(option.as_bytes());
            hash_file(path, &mut hasher).map_err(|e| Remark::on_file(reason(&e)).error(path))?;
        }
        Ok(format!("{}-{:012x}", model_type.name, hasher.digest() >> 16))
    }

    pub(super) fn provenance(&self, varied: &Combinations) -> Result<Provenance> {
        let mut origin = match &self.checkpoint {
            Some(checkpoint) => checkpoint.origin.clone(),
            None => Origin::new(&mut *self.model_type.default_model(), &self.options, 0),
        };
        origin.parameters = self.fixed_parameters(varied)?;
        let file = |path: &Option<_>| path.as_deref().map(|it: &Path| it.display().to_string());
        let own = [
            ("--steps", self.options.steps.map(|steps| steps.to_string())),
            ("--resume", file(&self.call.resume)),
            ("--design", file(&self.call.design)),
        ];
        origin.options.extend(own.into_iter().filter_map(|(name, it)| Some((name.into(), it?))));
        for name in varied.names().filter(|name| !is_parameter(self.model_type, name)) {
            origin.options.shift_remove(&format!("--{name}"));
        }
        Ok(Provenance::new(&origin, self.options.seed, self.options.event_order))
    }
}

fn refuse_pipe(path: &Path) -> Result<()> {
    match text::is_pipe(path) {
        true => {
            Err(Remark::on_file("a sweep reads this more than once, so it must be a file")
                .error(path))
        }
        false => Ok(()),
    }
}

fn hash_file(path: &Path, hasher: &mut Xxh3) -> io::Result<()> {
    let mut file = BufReader::new(File::open(path)?);
    while let read @ 1.. = file.fill_buf()?.len() {
        hasher.update(file.buffer());
        file.consume(read);
    }
    Ok(())
}
