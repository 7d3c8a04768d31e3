//! A model with its world and schedule, to be driven from code.

mod branch;
mod checkpoint;
#[cfg(feature = "python")]
mod copy;
mod provenance;
mod regroup;
#[cfg(feature = "inspector")]
mod repeat;
mod scene;

use std::panic::{AssertUnwindSafe, catch_unwind};

use throng::__private::{place_of_panic, set_simd};
use throng::{Schedule, World};

#[cfg(feature = "inspector")]
pub(crate) use self::branch::Change;
pub(crate) use self::checkpoint::{Origin, Saved};
pub(crate) use self::provenance::Provenance;
#[cfg(feature = "inspector")]
pub(crate) use self::repeat::Settings;
use crate::io::words::{panic_message, unknown};
use crate::io::{Error, Result, panic_site};
use crate::model::{AnyModel, Columns, Division, Model, Options, Setup};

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
    pub(crate) columns: Columns,
    /// Only on several ranks.
    division: Option<Division>,
}

/// What the command line and the inspector drive.
pub(crate) type AnySimulation = Simulation<Box<dyn AnyModel>>;

impl<M: Model> Simulation<M> {
    /// Checks the parameters and the options, and builds the world at step 0.
    pub fn new(mut model: M, options: &Options) -> Result<Self> {
        let mut notes = Vec::new();
        let simulation = Simulation::start(&mut model, options, &mut |note| notes.push(note))?;
        Ok(Self { notes, ..simulation.with(model) })
    }

    /// Takes one step.
    pub fn step(&mut self) -> Result<()> {
        step(&self.model, &mut self.world, &mut self.schedule, &mut self.division)
    }

    /// Whether the last step is reached, or the model has nothing left to simulate on any rank.
    pub fn is_finished(&self) -> Result<bool> {
        is_finished(&self.model, &self.world, self.last_step)
    }

    /// Takes steps until it [is finished](Simulation::is_finished).
    pub fn run(&mut self) -> Result<()> {
        while !self.is_finished()? {
            self.step()?;
        }
        Ok(())
    }

    /// Measures the metric called `name`. For one with groups, that is a column's name, such as `cases.north`.
    pub fn metric(&mut self, name: &str) -> Result<f64> {
        measure(&self.columns, name, &mut self.world)
    }

    #[cfg(feature = "inspector")]
    pub(crate) fn erase(self) -> AnySimulation {
        self.map(|model| Box::new(model) as _)
    }
}

impl AnySimulation {
    /// A panic becomes a failure that names the system and the entity.
    pub(crate) fn step(&mut self) -> Result<()> {
        let Self { model, world, schedule, division, .. } = self;
        catch_unwind(AssertUnwindSafe(|| step(&**model, world, schedule, division))).unwrap_or_else(
            |panic| {
                let place = place_of_panic(schedule).unwrap_or("the model panicked".into());
                let (message, site) = (panic_message(&*panic), panic_site::take());
                Err(Error::Failure(format!("{place}: {message}{site}")))
            },
        )
    }

    pub(crate) fn is_finished(&self) -> Result<bool> {
        is_finished(&*self.model, &self.world, self.last_step)
    }
}

impl<M> Simulation<M> {
    fn map<N>(self, change: impl FnOnce(M) -> N) -> Simulation<N> {
        let Self { model, world, schedule, last_step, notes, origin, columns, division } = self;
        Simulation {
            model: change(model),
            world,
            schedule,
            last_step,
            notes,
            origin,
            columns,
            division,
        }
    }
}

/// A simulation is set up with its model borrowed, and is then given it, typed or erased.
impl Simulation<()> {
    /// Hands the notes to `tell`, also when the set-up fails, since they may explain why.
    pub(crate) fn start(
        model: &mut dyn AnyModel,
        options: &Options,
        tell: &mut dyn FnMut(String),
    ) -> Result<Self> {
        model.parameters().iter().try_for_each(|parameter| parameter.check())?;
        let mut notes = Vec::new();
        let world = match &options.scene {
            Some(_) if options.ranks.are_several() => Err(Error::Usage(
                "--scene is read whole, so several ranks cannot take it; run it in one process with \
                 --steps 0 --checkpoint FILE, and resume that"
                    .into(),
            )),
            Some(path) => scene::set_up(model, options, path, &mut notes),
            None => set_up(model, options, &mut notes),
        };
        notes.into_iter().for_each(tell);
        let (world, last_step) = (world?, options.steps.or(model.model_type().steps));
        let entities = world.ranks().gather("the population", world.len() as u64)?;
        let origin = Origin::new(model, options, entities.into_iter().sum());
        Self::assemble(model, world, origin, last_step)
    }

    fn assemble(
        model: &dyn AnyModel,
        mut world: World,
        mut origin: Origin,
        last_step: Option<u64>,
    ) -> Result<Self> {
        let mut schedule = model.schedule();
        schedule.prepare(&mut world)?;
        world.expect_edges()?;
        world.check_division()?;
        let division = model.division().filter(|_| world.ranks().are_several());
        let columns = Columns::new(model.model_type().metrics, &mut origin.columns, &mut world)?;
        Ok(Self {
            model: (),
            world,
            schedule,
            last_step,
            notes: Vec::new(),
            origin,
            columns,
            division,
        })
    }

    pub(crate) fn with<M>(self, model: M) -> Simulation<M> {
        self.map(|()| model)
    }
}

fn step(
    model: &dyn AnyModel,
    world: &mut World,
    schedule: &mut Schedule,
    division: &mut Option<Division>,
) -> Result<()> {
    match division {
        Some(division) => division.step(schedule, world, |world| model.bounds(world)),
        None => Ok(schedule.step(world)?),
    }
}

fn is_finished(model: &dyn AnyModel, world: &World, last_step: Option<u64>) -> Result<bool> {
    let is_last = last_step.is_some_and(|last| world.steps() >= last);
    let goes_on = !(is_last || model.is_finished(world)?);
    Ok(!world.ranks().any("the question whether to go on", goes_on)?)
}

fn measure(columns: &Columns, name: &str, world: &mut World) -> Result<f64> {
    let Some(column) = columns.names().position(|it| it == name) else {
        return Err(Error::Usage(unknown("metric", name, &Vec::from_iter(columns.names()))));
    };
    Ok(columns.read(column, &mut Vec::new(), world)?.as_f64())
}

fn set_up(model: &dyn AnyModel, options: &Options, notes: &mut Vec<String>) -> Result<World> {
    let (mut setup, mut world) = (Setup::new(model, options)?, World::with_seed(options.seed));
    set_simd(&mut world, options.simd);
    world.set_event_order(options.event_order);
    options.captured.iter().for_each(|names| world.capture_named(names));
    world.divide(setup.ranks.clone(), setup.division.as_ref().is_some_and(Division::is_by_key));
    let outcome = model.set_up(&mut world, &mut setup);
    notes.append(&mut setup.notes);
    outcome.and_then(|()| setup.check_all_used())?;
    let bounds = model.bounds(&world);
    setup.distribute(&mut world, bounds).map(|()| world)
}
