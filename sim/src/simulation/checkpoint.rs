//! A simulation in a file: the kernel's checkpoint of its world, with its origin as the metadata.
//!
//! Invariant: resuming reads this file alone, or the shards that it names, and calls no `set_up`.

use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use throng::Ranks;

use super::branch::Change;
use super::{Simulation, regroup};
use crate::formats::Shards;
use crate::io::output::Replacement;
use crate::io::text::{self, Remark};
use crate::io::words::quoted;
use crate::io::{Result, memory};
use crate::model::{AnyModel, FoundColumns, Model, Options};

/// How a run began.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Origin {
    pub(crate) model: String,
    pub(crate) parameters: IndexMap<String, String>,
    /// The population at step 0.
    pub(crate) entities: u64,
    /// The options that gave that population, with their values as typed.
    pub(crate) options: IndexMap<String, String>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) columns: FoundColumns,
    /// The `parameters` are those after the last of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) changes: Vec<Change>,
    #[cfg(feature = "inspector")]
    #[serde(skip)]
    pub(super) source: super::repeat::Source,
}

impl Origin {
    pub(crate) fn new(model: &mut dyn AnyModel, options: &Options, entities: u64) -> Self {
        #[cfg(feature = "inspector")]
        let source = super::repeat::Source::SetUp(Box::new(Options {
            cache: Default::default(),
            ..options.clone()
        }));
        let model_type = model.model_type();
        let file = |path: &Option<PathBuf>| path.as_ref().map(|it| it.display().to_string());
        let is_made = options.input.is_none() && options.scene.is_none();
        let asked = options.entities.or(is_made.then_some(model_type.entities));
        let reading = options.reading.given().map(|(name, value)| (name, Some(value)));
        let options = [
            ("--entities", asked.map(|count| count.to_string())),
            ("--input", file(&options.input)),
            ("--scene", file(&options.scene)),
        ];
        let options = options
            .into_iter()
            .chain(reading)
            .filter_map(|(name, value)| Some((name.into(), value?)));
        let parameters = model.typed_parameters();
        Self {
            model: model_type.name.into(),
            parameters,
            entities,
            options: options.collect(),
            columns: FoundColumns::new(),
            changes: Vec::new(),
            #[cfg(feature = "inspector")]
            source,
        }
    }
}

#[derive(Deserialize, Serialize)]
struct Metadata {
    version: String,
    #[serde(flatten)]
    origin: Origin,
    last_step: Option<u64>,
    /// What the command line needs to continue its outputs.
    #[serde(default)]
    outputs: serde_json::Value,
}

/// A checkpoint that has been read as far as its metadata.
pub(crate) struct Saved {
    path: PathBuf,
    shards: Shards,
    metadata: Metadata,
    notes: Vec<String>,
}

impl Saved {
    /// Gives `model`, which is at its defaults, the saved parameters.
    pub(crate) fn open(model: &mut dyn AnyModel, path: &Path, ranks: &Ranks) -> Result<Self> {
        let model_type = model.model_type();
        let refuse = |cause: String| Remark::on_file(cause).error(path);
        let shards = Shards::find(path)?;
        let (first, room) = (shards.of_rank(0), memory::available());
        text::check_file_size(&first, room.saturating_mul(ranks.count() as u64))
            .map_err(|it| it.error(&first))?;
        let checkpoint = regroup::open_checkpoint(&first)?;
        let metadata: Metadata = serde_json::from_str(checkpoint.metadata())
            .map_err(|_| refuse("this is a checkpoint of a bare world, not of a model".into()))?;
        if metadata.origin.model != model_type.name {
            let (theirs, ours) = (quoted(&metadata.origin.model), quoted(model_type.name));
            return Err(refuse(format!("this is a checkpoint of the model {theirs}, not {ours}")));
        }

        let mut notes = Vec::new();
        let known = model.typed_parameters();
        for (name, value) in &metadata.origin.parameters {
            if known.contains_key(name) {
                model.set(name, value).map_err(|error| refuse(format!("its parameter {error}")))?;
            } else {
                let note = format!("the model no longer has the parameter {}", quoted(name));
                notes.push(Remark::on_file(note).note(path));
            }
        }
        Ok(Self { path: path.into(), shards, metadata, notes })
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.metadata.origin
    }

    pub(crate) fn outputs(&self) -> &serde_json::Value {
        &self.metadata.outputs
    }

    pub(crate) fn restore(self, model: &mut dyn AnyModel, ranks: &Ranks) -> Result<Simulation<()>> {
        let Self { path, shards, metadata, mut notes } = self;
        let (mut world, unknown) =
            regroup::restore(&shards, model, ranks, metadata.origin.entities)?;
        model.upgrade(&mut world)?;
        notes.extend(unknown.iter().map(|it| Remark::on_file(it.to_string()).note(&path)));
        let origin = Origin {
            parameters: model.typed_parameters(),
            #[cfg(feature = "inspector")]
            source: super::repeat::Source::Checkpoint {
                path,
                step: world.steps(),
                changes: metadata.origin.changes.len(),
            },
            ..metadata.origin
        };
        Ok(Simulation { notes, ..Simulation::assemble(model, world, origin, metadata.last_step)? })
    }
}

impl<M: Model> Simulation<M> {
    /// Goes on from a checkpoint, with its parameters, seed and last step, as `--resume` does.
    ///
    /// Set [`last_step`](Self::last_step) to go further. To branch, call [`set`](Self::set) or
    /// [`World::set_seed`](throng::World::set_seed).
    pub fn resume(path: impl AsRef<Path>) -> Result<Self> {
        Self::resume_on(&Ranks::default(), path)
    }

    /// The same on any number of ranks, however many wrote the checkpoint.
    pub fn resume_on(ranks: &Ranks, path: impl AsRef<Path>) -> Result<Self> {
        let mut model = M::default();
        Ok(Saved::open(&mut model, path.as_ref(), ranks)?.restore(&mut model, ranks)?.with(model))
    }

    /// Writes a checkpoint, as `--checkpoint` does. A failure leaves the file as it was.
    pub fn save_checkpoint(&self, path: impl AsRef<Path>) -> Result<()> {
        let file = Shards::claim(("the checkpoint", path.as_ref()), self.world.ranks())?;
        self.write_checkpoint(&file, serde_json::Value::Null)
    }
}

impl<M> Simulation<M> {
    pub(crate) fn write_checkpoint(
        &self,
        file: &Replacement,
        outputs: serde_json::Value,
    ) -> Result<()> {
        let (version, origin) = (env!("CARGO_PKG_VERSION").into(), self.origin.clone());
        let metadata = Metadata { version, origin, last_step: self.last_step, outputs };
        let metadata = serde_json::to_string(&metadata).expect("every key is a string");
        Shards::write(file, &self.world, |out| {
            self.world.write_checkpoint(out, &metadata).map_err(|error| match error {
                throng::Error::Io(error) => error,
                other => io::Error::other(other),
            })
        })
    }
}
