//! What watches a run and writes a file about it.
//!
//! Invariant: no watcher changes the world, so what is watched makes no difference to the result.

mod checkpoints;
mod claimed_files;
mod fields;
mod metrics;
mod plot;
mod record;
mod steps;
mod table;
mod trace;

use std::path::Path;

use throng::{Schedule, World};

use self::checkpoints::Checkpoints;
pub(super) use self::checkpoints::{Interval, Marks};
pub(super) use self::claimed_files::ClaimedFiles;
pub(super) use self::steps::ChosenStep;
use crate::io::Result;
use crate::io::output::Reservation;
use crate::model::{AnyModel, Columns, Reading};
use crate::simulation::AnySimulation;
use crate::space::Bounds;

trait Watcher {
    /// Starts its file. Before this, it has changed none.
    fn begin(&mut self) -> Result<()> {
        Ok(())
    }

    fn holds_events(&self) -> bool {
        false
    }

    /// Writes what the world has captured. That comes before a step's checkpoint, and before it is observed.
    fn take_events(&mut self, _: &mut World) -> Result<()> {
        Ok(())
    }

    /// Sees each state once, the first and the last too.
    fn observe(&mut self, view: &mut StepView) -> Result<()>;

    /// Lets others read what it has seen. It is called a few times a second.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Makes what it has seen outlast a kill, and notes how to go on from there with `step`.
    fn mark(&mut self, _step: u64, _: &mut Marks) -> Result<()> {
        Ok(())
    }

    /// Completes its file, also after a step has failed.
    fn end(&mut self, _: &mut StepView) -> Result<()> {
        self.flush()
    }
}

/// All the watchers of a run, and the checkpoints that cover them.
pub(super) struct Watchers {
    watchers: Vec<Box<dyn Watcher>>,
    checkpoints: Option<Checkpoints>,
    /// For the files that the run replaces, its last scene among them.
    _reservations: Vec<Reservation>,
}

impl Watchers {
    pub(super) fn is_empty(&self) -> bool {
        self.watchers.is_empty() && self.checkpoints.is_none()
    }

    pub(super) fn checkpoint_path(&self) -> Option<&Path> {
        self.checkpoints.as_ref().map(|checkpoints| checkpoints.file.path())
    }

    pub(super) fn begin(&mut self, simulation: &mut AnySimulation) -> Result<()> {
        let Self { watchers, checkpoints, .. } = self;
        let mut first = checkpoints.as_mut().filter(|it| it.is_due_at_start(!watchers.is_empty()));
        first.iter_mut().try_for_each(|it| it.save(simulation, watchers))?;
        watchers.iter_mut().try_for_each(|watcher| watcher.begin())?;
        // The events of the set-up could not be written before that checkpoint, so another one marks them.
        if let Some(again) = first.filter(|_| watchers.iter().any(|it| it.holds_events())) {
            watchers
                .iter_mut()
                .try_for_each(|watcher| watcher.take_events(&mut simulation.world))?;
            again.save(simulation, watchers)?;
        }
        Ok(())
    }

    /// Takes a checkpoint if one is due, shows the state to every watcher, and returns it for others.
    pub(super) fn observe<'a>(
        &mut self,
        simulation: &'a mut AnySimulation,
        is_last: bool,
    ) -> Result<StepView<'a>> {
        let step = simulation.world.steps();
        self.watchers
            .iter_mut()
            .try_for_each(|watcher| watcher.take_events(&mut simulation.world))?;
        // The ranks' clocks differ, so they agree on whether one is due.
        if let Some(checkpoints) = &mut self.checkpoints
            && simulation
                .world
                .ranks()
                .any("a checkpoint's time", checkpoints.is_due(step, is_last))?
        {
            checkpoints.save(simulation, &mut self.watchers)?;
        }
        let mut view = StepView::of(simulation, is_last);
        self.watchers.iter_mut().try_for_each(|watcher| watcher.observe(&mut view))?;
        Ok(view)
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.watchers.iter_mut().try_for_each(|watcher| watcher.flush())
    }

    /// Completes all files, even if one fails.
    pub(super) fn end(&mut self, simulation: &mut AnySimulation) -> Result<()> {
        let mut view = StepView::of(simulation, true);
        let outcomes: Vec<_> = self.watchers.iter_mut().map(|it| it.end(&mut view)).collect();
        outcomes.into_iter().collect()
    }
}

/// The state of a run between two steps, with each metric measured at most once.
pub(super) struct StepView<'a> {
    pub(super) world: &'a mut World,
    pub(super) schedule: &'a mut Schedule,
    pub(super) is_last: bool,
    /// What the watchers have to tell the user.
    pub(super) notes: Vec<String>,
    model: &'a dyn AnyModel,
    columns: &'a Columns,
    /// Those that have been measured.
    readings: Vec<Option<Reading>>,
}

impl<'a> StepView<'a> {
    fn of(simulation: &'a mut AnySimulation, is_last: bool) -> Self {
        let AnySimulation { model, world, schedule, columns, .. } = simulation;
        Self {
            world,
            schedule,
            is_last,
            notes: Vec::new(),
            model: &**model,
            columns,
            readings: Vec::new(),
        }
    }

    /// The metric in this column, measured once however many ask.
    pub(super) fn reading(&mut self, column: usize) -> Result<Reading> {
        self.columns.read(column, &mut self.readings, self.world)
    }

    pub(super) fn readings(&mut self) -> Result<Vec<Reading>> {
        self.columns.read_all(&mut self.readings, self.world)
    }

    fn bounds(&self) -> Option<Bounds> {
        self.model.bounds(self.world)
    }
}
