//! How a model is divided among ranks, and what keeps it so from step to step.
//!
//! Invariant: where an entity lives decides only the speed. Searches reach as far as entities have
//! strayed, and events follow keys.

use std::fmt::{self, Debug, Formatter};

use throng::{Component, Entity, IncludeDisabled, Ranks, Resource, Schedule, World};

use super::AnyModel;
use crate::io::{Error, Result};
use crate::space::{Bounds, Bricks, Vector, widened};

/// How a [`Model`](crate::Model) is divided among the ranks of a cluster.
///
/// ```
/// use throng::prelude::*;
/// use throng_sim::{Division, Metric, Model, Options, Result, Setup, Simulation, on_ranks, parameters};
///
/// parameters! {
///     struct Gossip {
///         /// How many agents there are to tell.
///         agents: u64 = 100,
///     }
/// }
///
/// #[derive(Event)]
/// struct Rumour;
///
/// #[derive(Component, Clone)]
/// #[component(listens(Rumour))]
/// struct Heard(u32);
///
/// fn tell(_: &Heard, mut rng: Rng, mut rumours: Sender<Rumour>) {
///     rumours.send(Key(rng.below(100)), Rumour);
/// }
///
/// fn hear(_: On<Rumour>, heard: &mut Heard) {
///     heard.0 += 1;
/// }
///
/// impl Model for Gossip {
///     const NAME: &str = "gossip";
///     const ABOUT: &str = "Everybody tells somebody";
///     const METRICS: &[Metric] = &[];
///     const STEPS: Option<u64> = Some(10);
///
///     fn set_up(&self, world: &mut World, _: &mut Setup) -> Result<()> {
///         world.spawn_batch(world.ranks().own_keys(self.agents).map(|key| (key, Heard(0))))?;
///         Ok(())
///     }
///
///     fn schedule(&self) -> Schedule {
///         Schedule::new().each(tell).on(hear)
///     }
///
///     fn division(&self) -> Option<Division> {
///         Some(Division::by_key())
///     }
/// }
///
/// let run = |ranks| {
///     let mut simulation = Simulation::new(Gossip::default(), &Options::new().ranks(ranks))?;
///     simulation.run().map(|()| simulation.world.state_hash())
/// };
/// assert_eq!(on_ranks(3, run)?[0], on_ranks(1, run)?[0]);
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[must_use]
pub struct Division {
    /// Without it, the division is by key.
    space: Option<BySpace>,
    tallies: Vec<Box<Tally>>,
}

struct BySpace {
    range: f64,
    slack: f64,
    strays: Box<FindStrays>,
}

type FindStrays = dyn Fn(&mut World, &Bricks) -> Result<Vec<Strays>> + Send + Sync;
/// Visits the counters of one resource.
type Tally = dyn Fn(&mut World, &mut dyn FnMut(&mut u64)) -> Result<()> + Send + Sync;

/// Some entities that are outside their rank's brick.
#[derive(Clone, Default)]
#[repr(align(128))]
struct Strays {
    /// With the rank in whose brick each is.
    entities: Vec<(Entity, usize)>,
    furthest: f64,
}

impl Division {
    /// Each entity lives on the rank that [owns](throng::Ranks::owns) its key, and events find it there.
    pub fn by_key() -> Self {
        Self { space: None, tallies: Vec::new() }
    }

    /// The model's [`bounds`](crate::Model::bounds) are cut into a part for each rank, at least `range`
    /// across: the distance over which entities interact. After each step, an entity moves to the rank
    /// in whose part its `position` is.
    pub fn by_space<C: Component, V: Vector>(range: f64, position: fn(&C) -> V) -> Self {
        let strays = move |world: &mut World, bricks: &Bricks| {
            let own = world.ranks().number();
            let mut parts = vec![Strays::default(); 4 * rayon::current_num_threads()];
            let all = world.query_filtered::<(Entity, &C), IncludeDisabled>()?;
            all.par_fold(&mut parts, |strays, (entity, component)| {
                let point = widened(position(component));
                let distance = bricks.distance(point);
                if distance > 0.0 {
                    strays.furthest = strays.furthest.max(distance);
                    strays
                        .entities
                        .extend(Some((entity, bricks.owner(point))).filter(|it| it.1 != own));
                }
            });
            Ok(parts)
        };
        let space = BySpace { range, slack: 0.0, strays: Box::new(strays) };
        Self { space: Some(space), tallies: Vec::new() }
    }

    /// Lets entities stay on their ranks until one is more than `slack` outside its part. That suits
    /// [`VerletLists`](crate::space::VerletLists), which are built again after every move.
    pub fn with_slack(mut self, slack: f64) -> Self {
        self.space.iter_mut().for_each(|space| space.slack = slack);
        self
    }

    /// Names counters in a resource, to which each rank's systems add what they see. After each step,
    /// every rank's copy has the changes of all.
    pub fn with_tally<R: Resource, const N: usize>(
        mut self,
        counters: fn(&mut R) -> [&mut u64; N],
    ) -> Self {
        self.tallies.push(Box::new(move |world, visit| {
            counters(world.resource_mut()?).into_iter().for_each(visit);
            Ok(())
        }));
        self
    }

    /// The model's. It is an error if there are several ranks, and the model has none.
    pub(crate) fn of(model: &dyn AnyModel, ranks: &Ranks) -> Result<Option<Self>> {
        match model.division() {
            None if ranks.are_several() => Err(Error::Usage(format!(
                "`{}` cannot be divided among ranks; run it in one process, or let `sweep` spread its runs",
                model.model_type().name
            ))),
            division => Ok(division),
        }
    }

    pub(crate) fn is_by_key(&self) -> bool {
        self.space.is_none()
    }

    /// Moves every entity to where it belongs. It is collective.
    pub(crate) fn distribute(&self, world: &mut World, bounds: Option<Bounds>) -> Result<()> {
        match &self.space {
            _ if !world.ranks().are_several() => Ok(()),
            None => Ok(world.migrate_by_key()?),
            Some(space) => {
                Bricks::check(required(bounds)?, world.ranks().count(), space.range)?;
                space.migrate(world, bounds, 0.0)
            }
        }
    }

    /// Takes one step on all ranks.
    pub(crate) fn step(
        &self,
        schedule: &mut Schedule,
        world: &mut World,
        bounds: impl FnOnce(&World) -> Option<Bounds>,
    ) -> Result<()> {
        let before = self.counts(world)?;
        schedule.step(world)?;
        self.add_up(world, &before)?;
        let Some(space) = &self.space else { return Ok(()) };
        space.migrate(world, bounds(world), space.slack)
    }

    fn counts(&self, world: &mut World) -> Result<Vec<u64>> {
        let mut counts = Vec::new();
        self.tallies.iter().try_for_each(|it| it(world, &mut |count| counts.push(*count)))?;
        Ok(counts)
    }

    fn add_up(&self, world: &mut World, before: &[u64]) -> Result<()> {
        let own = self.counts(world)?;
        let all = world.ranks().gather("the end of a step", own)?;
        let mut totals = before.iter().enumerate().map(|(at, &before)| {
            all.iter().map(|it| it[at].wrapping_sub(before)).fold(before, u64::wrapping_add)
        });
        let set = &mut |count: &mut u64| *count = totals.next().unwrap_or(*count);
        self.tallies.iter().try_for_each(|tally| tally(world, set))
    }
}

impl BySpace {
    /// Moves all strays, if any is further out than `slack`.
    fn migrate(&self, world: &mut World, bounds: Option<Bounds>, slack: f64) -> Result<()> {
        let strays = (self.strays)(world, &Bricks::new(required(bounds)?, world.ranks()))?;
        if world.ranks().any("the strays", strays.iter().any(|it| it.furthest > slack))? {
            world.migrate(strays.into_iter().flat_map(|it| it.entities).collect())?;
        }
        Ok(())
    }
}

fn required(bounds: Option<Bounds>) -> Result<Bounds> {
    bounds.ok_or_else(|| Error::Failure("a model that is divided by space needs `bounds`".into()))
}

impl Debug for Division {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(if self.is_by_key() { "by key" } else { "by space" })
    }
}
