//! What a simulation provides to get the whole command line.

use throng::{Entity, Schedule, World};

use super::{Division, Metric, Parameters, Setup};
use crate::io::{Error, Result};
use crate::space::Bounds;

/// A simulation: its parameters, its first state, its rules, what to measure and when to stop.
///
/// The implementing struct holds only the parameters, declared with
/// [`parameters!`](crate::parameters!). Whatever changes during a run belongs in the [`World`].
///
/// ```
/// use throng::prelude::*;
/// use throng_sim::{Metric, Model, Options, Result, Setup, Simulation, parameters};
///
/// parameters! {
///     #[derive(Resource, Clone)]
///     struct Decay {
///         /// The chance that an atom decays in one step.
///         #[range(0.0..=1.0)]
///         rate: f64 = 0.1,
///     }
/// }
///
/// #[derive(Component, Clone)]
/// struct Atom;
///
/// fn decay(atom: Entity, _: With<Atom>, model: Res<Decay>, mut rng: Rng, mut commands: Commands) {
///     if rng.chance(model.rate) {
///         commands.despawn(atom);
///     }
/// }
///
/// impl Model for Decay {
///     const NAME: &str = "decay";
///     const ABOUT: &str = "Atoms that decay at random, until none is left";
///     const METRICS: &[Metric] = &[Metric::count("atoms", |world| Ok(world.len() as u64))];
///
///     fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
///         world.insert_resource(self.clone());
///         world.spawn_batch((0..setup.entities()).map(|_| Atom))?;
///         Ok(())
///     }
///
///     fn schedule(&self) -> Schedule {
///         Schedule::new().each(decay)
///     }
///
///     fn is_finished(&self, world: &World) -> Result<bool> {
///         Ok(world.is_empty())
///     }
/// }
///
/// // A binary would end with `fn main() -> ExitCode { throng_sim::main::<Decay>() }`.
/// let mut simulation = Simulation::new(Decay { rate: 1.0 }, &Options::new())?;
/// simulation.run()?;
/// assert_eq!(simulation.world.steps(), 1);
/// # Ok::<(), throng_sim::Error>(())
/// ```
pub trait Model: Parameters + Send + 'static {
    /// What follows `run` on the command line.
    const NAME: &str;
    /// One line that says what it simulates.
    const ABOUT: &str;
    /// What to measure, in the order of the columns of `--metrics`.
    const METRICS: &[Metric];
    /// The population without `--entities`.
    const ENTITIES: u64 = 10_000;
    /// The step at which to stop without `--steps`. With `None` it runs until it is finished.
    const STEPS: Option<u64> = Some(1000);
    /// What the file of `--input` holds. With `None` the option is refused.
    const INPUT: Option<&str> = None;

    /// Fills an empty, seeded world with the state at step 0. To refuse the parameters or the
    /// population, return [`Error::Usage`].
    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()>;

    /// Brings the resources in line with entities that came from `--scene`, and with the box that
    /// the scene may give. By then [`set_up`](Self::set_up) has run for as many entities, and those
    /// that it made are gone, with all timers. A scene holds none, so this is the place to set them.
    /// An [`Error::Usage`] is reported as the file's fault.
    fn adopt(&self, _world: &mut World, _bounds: Option<Bounds>) -> Result<()> {
        Ok(())
    }

    /// Brings a world that an earlier version of the model saved up to date, such as by removing a resource
    /// that is no longer needed. It is called for every checkpoint and scene, also one that needs nothing, once
    /// that is read and before [`adopt`](Self::adopt). A change within one type takes
    /// [a `migrate` function](throng::Component#old-files) instead.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Resource, Clone)] struct Census(u64);
    /// # struct Village; impl Village {
    /// fn upgrade(&self, world: &mut World) -> throng_sim::Result<()> {
    ///     world.remove_resource::<Census>();
    ///     Ok(())
    /// }
    /// # }
    /// ```
    fn upgrade(&self, _world: &mut World) -> Result<()> {
        Ok(())
    }

    /// Brings the world in line with parameters that have changed between two steps, as `--resume` with `--set`
    /// changes them. Only those that [`parameters!`](crate::parameters!) marks `#[changeable]` can.
    ///
    /// `self` has the new values, and the [`schedule`](Self::schedule) is made anew from it. If the struct is itself one
    /// of the world's resources, that has them too, and most models need no more. Implement this if the set-up has copied
    /// such a parameter elsewhere, or worked something out from it. To refuse a change, return [`Error::Usage`].
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Resource, Clone)] struct DailyRate(f64);
    /// # struct Bank { yearly_rate: f64 } impl Bank {
    /// fn branch(&self, world: &mut World) -> throng_sim::Result<()> {
    ///     world.insert_resource(DailyRate(self.yearly_rate / 365.0));
    ///     Ok(())
    /// }
    /// # }
    /// ```
    fn branch(&self, world: &mut World) -> Result<()> {
        Self::in_world(world).map(drop).ok_or_else(|| {
            Error::Failure(format!(
                "the parameters of `{}` are no resource, so a change may not reach its systems; implement \
                 `Model::branch`",
                Self::NAME
            ))
        })
    }

    /// Brings the world in line with an edit that somebody has just made in the inspector or from Python, such as
    /// by working out the forces again. `made` is the entity that the edit has made, if any: a copy still lies where its original does.
    /// To refuse the edit, return [`Error::Usage`], and all of it is taken back.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # use throng_sim::{Error, Result};
    /// # #[derive(Component, Clone)] struct Queen;
    /// # struct Hive; impl Hive {
    /// fn edited(&self, world: &mut World, _made: Option<Entity>) -> Result<()> {
    ///     if world.count::<Queen>() == 1 { Ok(()) } else { Err(Error::Usage("a hive has one queen".into())) }
    /// }
    /// # }
    /// ```
    fn edited(&self, _world: &mut World, _made: Option<Entity>) -> Result<()> {
        Ok(())
    }

    /// The systems that make one step.
    fn schedule(&self) -> Schedule;

    /// Whether nothing is left to simulate. It is asked before every step, so keep it cheap.
    fn is_finished(&self, _world: &World) -> Result<bool> {
        Ok(false)
    }

    /// The box in which the entities lie, if there is one. XYZ recordings and saved scenes carry it.
    fn bounds(&self, _world: &World) -> Option<Bounds> {
        None
    }

    /// How it is divided among the ranks of a cluster. With `None`, it refuses to run on several.
    ///
    /// [`set_up`](Self::set_up) then runs on every rank, and spawns only the entities whose keys that rank
    /// [owns](throng::Ranks::owns). `docs/clusters.md` has the rules.
    fn division(&self) -> Option<Division> {
        None
    }

    /// About how much memory an entity takes at the run's peak, with its events and commands.
    /// A population that cannot fit by this estimate is refused before it is set up.
    fn bytes_per_entity(&self) -> u64 {
        64
    }
}
