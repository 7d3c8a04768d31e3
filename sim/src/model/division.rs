//! How a model is divided among ranks, and what keeps it so from step to step.
//!
//! Invariant: where an entity lives decides only the speed. Searches reach as far as entities have
//! strayed, and events follow keys.

use std::fmt::{self, Debug, Formatter};

use throng::{Component, Ranks, Resource, Schedule, World};

use super::AnyModel;
use super::balance::{BySpace, required};
use super::metric::added;
use crate::io::{Error, Result};
use crate::space::{Bounds, Bricks, Vector};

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
    /// The step after which it last moved the entities.
    settled: Option<u64>,
}

/// Visits the counters of one resource.
type Tally = dyn Fn(&mut World, &mut dyn FnMut(&mut u64)) -> Result<()> + Send + Sync;

impl Division {
    /// Each entity lives on the rank that [owns](throng::Ranks::owns) its key, and events find it there.
    pub fn by_key() -> Self {
        Self { space: None, tallies: Vec::new(), settled: None }
    }

    /// The model's [`bounds`](crate::Model::bounds) are cut into a part for each rank. After each step, an entity
    /// moves to the rank in whose part its `position` is, and the cuts move if one part holds too many.
    ///
    /// `range` is how far from where it began a step an entity may look or act in that step. A box whose
    /// equal parts would be thinner than that is refused.
    pub fn by_space<C: Component, V: Vector>(range: f64, position: fn(&C) -> V) -> Self {
        Self { space: Some(BySpace::new(range, position)), ..Self::by_key() }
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

    /// Where a field in a box is cut at first, along its last `axis`. It is `None` if each rank holds it whole.
    pub(crate) fn first_slabs(&self, bounds: Bounds, axis: usize, ranks: &Ranks) -> Option<Bricks> {
        self.space
            .as_ref()
            .filter(|_| ranks.are_several())
            .map(|it| it.even(bounds, ranks, Some(axis)))
    }

    /// Moves every entity to where it belongs, while the world grows to the `expected` population. It is collective.
    pub(crate) fn distribute(
        &self,
        world: &mut World,
        bounds: Option<Bounds>,
        expected: u64,
    ) -> Result<()> {
        if !world.ranks().are_several() {
            return Ok(());
        }
        world.send_timers_home()?;
        world.expect_edges()?;
        let Some(space) = &self.space else { return Ok(world.migrate_by_key()?) };
        Bricks::check(required(bounds)?, world.ranks().count(), space.range)?;
        space.settle(world, bounds, 0.0, expected)
    }

    /// Takes one step on all ranks.
    pub(crate) fn step(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        bounds: impl Fn(&World) -> Option<Bounds>,
    ) -> Result<()> {
        // A snapshot may have brought back entities from before the cuts moved.
        if self.settled.is_some_and(|step| step != world.steps()) {
            self.distribute(world, bounds(world), 0)?;
        }
        let before = self.counts(world)?;
        schedule.step(world)?;
        self.add_up(world, &before)?;
        self.settled = Some(world.steps());
        let Some(space) = &self.space else { return Ok(()) };
        space.settle(world, bounds(world), space.slack, 0)
    }

    fn counts(&self, world: &mut World) -> Result<Vec<u64>> {
        let mut counts = Vec::new();
        self.tallies.iter().try_for_each(|it| it(world, &mut |count| counts.push(*count)))?;
        Ok(counts)
    }

    fn add_up(&self, world: &mut World, before: &[u64]) -> Result<()> {
        if self.tallies.is_empty() {
            return Ok(());
        }
        let own =
            self.counts(world)?.into_iter().zip(before).map(|(now, &it)| now.wrapping_sub(it));
        let changes = world.ranks().reduce("the end of a step", own.collect(), added)?;
        let mut totals = added(before.into(), changes).into_iter();
        let set = &mut |count: &mut u64| *count = totals.next().unwrap_or(*count);
        self.tallies.iter().try_for_each(|tally| tally(world, set))
    }
}

impl Debug for Division {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(if self.is_by_key() { "by key" } else { "by space" })
    }
}
