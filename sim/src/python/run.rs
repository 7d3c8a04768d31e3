//! A simulation with the metrics and the logs of its earlier steps.
//!
//! Invariant: a step's metrics are kept only when the next one begins, so they show what was written in between.

use std::path::Path;
use std::time::Instant;

use throng::Ranks;

use super::columns::KeyOrders;
use super::work::SLICE;
use crate::formats::{Cache, Shards};
use crate::io::{Error, Result};
use crate::model::Reading;
use crate::record::Tape;
use crate::simulation::{AnySimulation, Simulation};

pub(super) type Named<T> = Vec<(String, T)>;

pub(super) struct Run {
    pub(super) simulation: AnySimulation,
    /// What its set-up has read. There is none once the world is no longer as that left it.
    pub(super) cache: Option<Cache>,
    /// With the names that were asked for.
    pub(super) logs: Option<(Vec<String>, Tape)>,
    pub(super) orders: KeyOrders,
    first_step: u64,
    /// A row for each step before the present one.
    readings: Vec<Vec<Reading>>,
    /// What has left it with part of a step or a write.
    failure: Option<String>,
}

impl Run {
    /// The world is capturing the `logs`.
    pub(super) fn new(
        mut simulation: AnySimulation,
        cache: Option<Cache>,
        logs: Option<Vec<String>>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let world = &mut simulation.world;
        let logs = logs.map(|names| Tape::new(&names, world).map(|tape| (names, tape)));
        let (logs, first_step) = (logs.transpose()?, world.steps());
        let (orders, readings) = Default::default();
        let mut run = Self { simulation, cache, logs, orders, first_step, readings, failure: None };
        notes.extend(run.simulation.world.notes());
        run.take_logs(notes).map(|()| run)
    }

    /// Takes steps for a while. Returns whether it has reached the step `until`, or else its own last, or is finished.
    pub(super) fn advance(&mut self, until: Option<u64>, notes: &mut Vec<String>) -> Result<bool> {
        let start = Instant::now();
        while !self.has_reached(until)? {
            if start.elapsed() >= SLICE {
                return Ok(false);
            }
            self.step(notes)?;
        }
        Ok(true)
    }

    pub(super) fn has_reached(&self, until: Option<u64>) -> Result<bool> {
        self.check_whole()?;
        let Simulation { model, world, last_step, .. } = &self.simulation;
        Ok(until.or(*last_step).is_some_and(|it| world.steps() >= it)
            || model.is_finished(world)?)
    }

    pub(super) fn step(&mut self, notes: &mut Vec<String>) -> Result<()> {
        self.check_whole()?;
        let row = self.measure()?;
        self.readings.push(row);
        let step = format!("step {}", self.simulation.world.steps() + 1);
        self.change(&step, |run| run.simulation.step().and_then(|()| run.take_logs(notes)))
            .map_err(|error| error.within(&step))
    }

    /// Does something to the world. Unless that succeeds, the run goes no further.
    pub(super) fn change<T>(
        &mut self,
        what: &str,
        change: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.check_whole()?;
        (self.cache, self.orders, self.failure) = (None, KeyOrders::default(), Some(what.into()));
        change(self).inspect(|_| self.failure = None)
    }

    pub(super) fn check_whole(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |what| {
            Err(Error::Failure(format!("{what} has failed halfway, so this run can only be read")))
        })
    }

    fn take_logs(&mut self, notes: &mut Vec<String>) -> Result<()> {
        let world = &mut self.simulation.world;
        self.logs.iter_mut().try_for_each(|(_, tape)| tape.add(world).map(|it| notes.extend(it)))
    }

    fn measure(&mut self) -> Result<Vec<Reading>> {
        let Simulation { columns, world, .. } = &mut self.simulation;
        let readings = columns.read_all(&mut Vec::new(), world);
        readings.map_err(|error| error.within(&format!("step {}", world.steps())))
    }

    /// The first step, and each metric's name and readings from then on.
    pub(super) fn metrics(&mut self) -> Result<(u64, Named<Vec<Reading>>)> {
        let present = self.failure.is_none().then(|| self.measure()).transpose()?;
        let column = |(at, name): (usize, &str)| {
            (name.into(), self.readings.iter().chain(&present).map(|row| row[at]).collect())
        };
        Ok((self.first_step, self.simulation.columns.names().enumerate().map(column).collect()))
    }

    /// A copy that goes on with another seed or other parameters.
    pub(super) fn branch(&self, seed: Option<u64>, settings: &[(String, String)]) -> Result<Self> {
        self.check_whole()?;
        let mut simulation = self.simulation.copy()?;
        self.logs.iter().for_each(|(names, _)| simulation.world.capture_named(names));
        seed.into_iter().for_each(|seed| simulation.world.set_seed(seed));
        simulation.set_all(settings)?;
        let (logs, readings) = (self.logs.clone(), self.readings.clone());
        let orders = KeyOrders::default();
        Ok(Self { simulation, cache: None, logs, orders, readings, failure: None, ..*self })
    }

    pub(super) fn save_checkpoint(&self, path: &Path) -> Result<()> {
        self.check_whole()?;
        let file = Shards::claim(("the checkpoint", path), &Ranks::default())?;
        self.simulation.write_checkpoint(&file, serde_json::Value::Null)
    }
}
