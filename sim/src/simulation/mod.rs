//! A model with its world and schedule, to be driven from code.

mod checkpoint;
mod scene;

use throng::{Schedule, World};

pub(crate) use self::checkpoint::{Origin, Saved};
use crate::words::unknown;
use crate::{Error, Model, Options, Result, Setup};

/// A model that has been set up. It gives the same states as the command line does.
///
/// Steps run on the current rayon pool. [`Model`] has an example.
pub struct Simulation<M> {
    /// The parameters that it was set up with.
    pub model: M,
    /// All of its state.
    pub world: World,
    /// Its systems.
    pub schedule: Schedule,
    /// The step at which to stop, even if the model is not finished.
    pub last_step: Option<u64>,
    /// What the set-up had to tell the user.
    pub notes: Vec<String>,
    pub(crate) origin: Origin,
}

impl<M: Model> Simulation<M> {
    /// Checks the parameters and the options, and builds the world at step 0.
    pub fn new(model: M, options: &Options) -> Result<Self> {
        let mut notes = Vec::new();
        let simulation = Self::telling(model, options, |note| notes.push(note))?;
        Ok(Self { notes, ..simulation })
    }

    /// Hands the notes to `tell`, also when the set-up fails, since they may explain why.
    pub(crate) fn telling(
        mut model: M,
        options: &Options,
        tell: impl FnMut(String),
    ) -> Result<Self> {
        model.parameters().iter().try_for_each(|parameter| parameter.check())?;
        let mut notes = Vec::new();
        let world = match &options.scene {
            Some(path) => scene::set_up(&model, options, path, &mut notes),
            None => set_up(&model, options, &mut notes),
        };
        notes.into_iter().for_each(tell);
        let (world, last_step) = (world?, options.steps.or(M::STEPS));
        let origin = Origin::new(&mut model, options, world.len() as u64);
        Self::assemble(model, world, origin, last_step)
    }

    fn assemble(
        model: M,
        mut world: World,
        origin: Origin,
        last_step: Option<u64>,
    ) -> Result<Self> {
        let mut schedule = model.schedule();
        schedule.prepare(&mut world)?;
        Ok(Self { model, world, schedule, last_step, notes: Vec::new(), origin })
    }

    /// Takes one step.
    pub fn step(&mut self) -> Result<()> {
        Ok(self.schedule.step(&mut self.world)?)
    }

    /// Whether the last step is reached, or the model has nothing left to simulate.
    pub fn is_finished(&self) -> Result<bool> {
        let is_last = self.last_step.is_some_and(|last| self.world.steps() >= last);
        Ok(is_last || self.model.is_finished(&self.world)?)
    }

    /// Takes steps until it [is finished](Simulation::is_finished).
    pub fn run(&mut self) -> Result<()> {
        while !self.is_finished()? {
            self.step()?;
        }
        Ok(())
    }

    /// Measures the metric called `name`.
    pub fn metric(&mut self, name: &str) -> Result<f64> {
        let Some(metric) = M::METRICS.iter().find(|metric| metric.name == name) else {
            let names: Vec<_> = M::METRICS.iter().map(|metric| metric.name).collect();
            return Err(Error::Usage(unknown("metric", name, &names)));
        };
        Ok(metric.measure(&mut self.world)?.as_f64())
    }
}

fn set_up<M: Model>(model: &M, options: &Options, notes: &mut Vec<String>) -> Result<World> {
    let (mut setup, mut world) = (Setup::new(model, options)?, World::with_seed(options.seed));
    let outcome = model.set_up(&mut world, &mut setup);
    notes.append(&mut setup.notes);
    outcome.map(|()| world)
}
