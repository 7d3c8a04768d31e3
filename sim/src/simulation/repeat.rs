//! Doing a run again: with other settings, from a snapshot, or on the command line.
//!
//! Invariant: the [calls](AnySimulation::calls) of a run that nobody has edited take the very same steps.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use throng::{EventOrder, Snapshot};

use super::{AnySimulation, Change, Saved, Simulation};
use crate::io::text::is_pipe;
use crate::io::{Error, Result};
use crate::model::Options;

/// What this process has started a run from.
#[derive(Clone, Debug)]
pub(super) enum Source {
    SetUp(Box<Options>),
    /// With its step, and how many changes of parameters lay before that.
    Checkpoint {
        path: PathBuf,
        step: u64,
        changes: usize,
    },
}

impl Default for Source {
    fn default() -> Self {
        Self::SetUp(Box::default())
    }
}

/// What can differ between a run and its repetition.
#[derive(Clone, PartialEq)]
pub(crate) struct Settings {
    /// As they would be typed.
    pub(crate) parameters: IndexMap<String, String>,
    pub(crate) seed: u64,
    /// `None` if a file gives the population.
    pub(crate) entities: Option<u64>,
}

impl AnySimulation {
    pub(crate) fn settings(&self) -> Settings {
        let entities = match &self.origin.source {
            Source::SetUp(it) if it.input.is_none() && it.scene.is_none() => {
                Some(it.entities.unwrap_or(self.model.model_type().entities))
            }
            _ => None,
        };
        Settings { parameters: self.origin.parameters.clone(), seed: self.world.seed(), entities }
    }

    /// The checkpoint that it was resumed from.
    pub(crate) fn resumed_from(&self) -> Option<&Path> {
        if let Source::Checkpoint { path, .. } = &self.origin.source { Some(path) } else { None }
    }

    /// The parameters that it began with in this process, and those changes since that came before `last_step`.
    pub(crate) fn course_of_parameters(
        &self,
        last_step: Option<u64>,
    ) -> (IndexMap<String, String>, &[Change]) {
        let changes = match self.origin.source {
            Source::SetUp(_) => &self.origin.changes[..],
            Source::Checkpoint { changes, .. } => &self.origin.changes[changes..],
        };
        let mut first = self.origin.parameters.clone();
        changes.iter().rev().for_each(|it| first[&it.parameter] = it.from.clone());
        (
            first,
            &changes
                [..changes.partition_point(|it| last_step.is_none_or(|last| it.after_step < last))],
        )
    }

    /// Refuses if what it started from cannot be read a second time.
    pub(crate) fn check_repeatable(&self) -> Result<()> {
        let files = match &self.origin.source {
            Source::SetUp(it) => {
                vec![("--input", it.input.as_ref()), ("--scene", it.scene.as_ref())]
            }
            Source::Checkpoint { path, .. } => vec![("--resume", Some(path))],
        };
        match files.into_iter().find(|(_, path)| path.is_some_and(|it| is_pipe(it))) {
            Some((option, _)) => Err(Error::Usage(format!(
                "{option} was a pipe, which cannot be read again; give a file to restart"
            ))),
            None => Ok(()),
        }
    }

    /// A new run from the same source. That of a checkpoint is a branch.
    pub(crate) fn repeat(&self, settings: &Settings) -> Result<Self> {
        self.check_repeatable()?;
        let (mut model, order) =
            (self.model.model_type().default_model(), self.world.event_order());
        let parameters = Vec::from_iter(settings.parameters.clone());
        let mut next = match &self.origin.source {
            Source::SetUp(options) => {
                parameters.iter().try_for_each(|(name, value)| model.set(name, value))?;
                let entities = settings.entities.or(options.entities);
                let (options, mut notes) =
                    (Options { seed: settings.seed, entities, ..*options.clone() }, Vec::new());
                let next = Simulation::start(&mut *model, &options, &mut |note| notes.push(note))?;
                Simulation { notes, ..next.with(model) }
            }
            Source::Checkpoint { path, .. } => {
                let ranks = self.world.ranks();
                let mut next =
                    Saved::open(&mut *model, path, ranks)?.restore(&mut *model, ranks)?.with(model);
                next.world.set_seed(settings.seed);
                next.world.set_event_order(order);
                next.last_step = self.last_step;
                next.set_all(&parameters)?;
                next
            }
        };
        *next.schedule.settings_mut() = self.schedule.settings().clone();
        next.schedule.prepare(&mut next.world)?;
        Ok(next)
    }

    /// Restores a world that had these `parameters`, and gives it the present ones.
    pub(crate) fn go_back(
        &mut self,
        world: &Snapshot,
        parameters: &IndexMap<String, String>,
    ) -> Result<()> {
        self.world.restore(world)?;
        let step = self.world.steps();
        self.origin.changes.iter_mut().for_each(|it| it.after_step = it.after_step.min(step));
        let mut changed = Vec::from_iter(self.origin.parameters.clone());
        changed.retain(|(name, value)| parameters.get(name) != Some(value));
        if changed.is_empty() { Ok(()) } else { self.model.branch(&mut self.world, &changed) }
    }

    /// The options of the calls of `run` that give this run, with their values. Wherever a parameter has
    /// changed, one call ends in a checkpoint from which the next goes on.
    pub(crate) fn calls(&self, last_step: Option<u64>) -> Vec<Vec<(String, String)>> {
        let option = |name: &str, value: &dyn ToString| (name.to_owned(), value.to_string());
        let set = |name: &str, value: &str| option("--set", &format!("{name}={value}"));
        let (model_type, (first, changes)) =
            (self.model.model_type(), self.course_of_parameters(last_step));
        let (mut call, resumed_at) = match &self.origin.source {
            Source::SetUp(_) => {
                let defaults = model_type.default_model().typed_parameters();
                let own = first.iter().filter(|&(name, value)| defaults[name] != *value);
                let options = self.origin.options.clone().into_iter();
                (Vec::from_iter(options.chain(own.map(|(name, value)| set(name, value)))), None)
            }
            Source::Checkpoint { path, step, .. } => {
                (vec![option("--resume", &path.display())], Some(*step))
            }
        };
        call.push(option("--seed", &self.world.seed()));
        match self.world.event_order() {
            EventOrder::Random => call.push(option("--event-order", &"random")),
            _ => call.extend(resumed_at.map(|_| option("--event-order", &"keys"))),
        }
        let mut calls = Vec::new();
        for changes in changes.chunk_by(|a, b| a.after_step == b.after_step) {
            let step = changes[0].after_step;
            if resumed_at != Some(step) {
                let file = format!("{}-step-{step}.checkpoint", model_type.name);
                call.extend([option("--steps", &step), option("--checkpoint", &file)]);
                calls.push(std::mem::replace(&mut call, vec![option("--resume", &file)]));
            }
            let last: IndexMap<_, _> = changes.iter().map(|it| (&it.parameter, &it.to)).collect();
            call.extend(last.into_iter().map(|(name, value)| set(name, value)));
        }
        // A call that resumes would else stop where the one before it did.
        let last_step = last_step.or((!calls.is_empty()).then_some(u64::MAX));
        call.extend(last_step.map(|step| option("--steps", &step)));
        calls.push(call);
        calls
    }
}
