//! The schedule: which systems run, in what order, and what of that can happen at once.

mod ahead;
mod build;
mod conflicts;
mod description;
mod divided;
mod graph;
mod node;
mod notes;
mod order;
mod pace;
mod panics;
mod pass;
mod plan;
mod profile;
mod run;
mod simd;
#[cfg(test)]
mod tests;
mod turns;

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

pub use description::{PassKind, Plan, PlannedPass, PlannedSystem};
use node::{Body, FIRST_STAGE, Label, Node, UPDATE_STAGE};
pub use panics::place_of_panic;
pub use profile::{Span, SystemProfile};
pub use simd::{set_simd, simd_of};

use crate::access::{Epoch, SystemKind, SystemType};
use crate::base::{Result, without_paths};
use crate::model::propagation;
use crate::storage::{Component, Mutable};
use crate::system::{
    CommandScratch, IntoRowSystem, IntoSystem, IntoTurnSystem, Local, Outcome, Simd,
};
use crate::world::World;

/// Systems, in the order in which they take effect.
///
/// A step gives exactly the result of running them one by one. Within that, the kernel splits rows
/// over threads, fuses neighbouring row systems into one pass over memory, and overlaps systems that do
/// not conflict. [`plan`](Self::plan) shows how.
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Position(f32);
/// # #[derive(Resource, Clone)] struct Paused(bool);
/// # fn fall(_: &mut Position) {}
/// # fn bounce(_: &mut Position) {}
/// # fn report(_: Query<&Position>) {}
/// # let mut world = World::new();
/// # world.insert_resource(Paused(false));
/// let mut schedule = Schedule::new()
///     .each(fall).run_if(|paused: Res<Paused>| !paused.0)
///     .each(bounce)
///     .stage("output")
///     .system(report).every(10);
/// schedule.step(&mut world)?;
/// # Ok::<(), throng::Error>(())
/// ```
///
/// What a system remembers lives in the world, under the system's name. So a schedule can be rebuilt,
/// or used on several worlds; and one function in two schedules is one system to a world, unless it is
/// [`named`](Self::named) differently.
#[derive(Default)]
pub struct Schedule {
    /// In the plan's order once there is one.
    nodes: Vec<Node>,
    /// How many of them users added. The others are the world's, for components that update themselves.
    written: usize,
    /// The names of the stages after the first.
    stages: Vec<Arc<str>>,
    /// The first mistake made in building it.
    mistake: Option<String>,
    settings: Settings,
    /// What the nodes are bound to, and whether the plan fuses.
    prepared: Option<(Epoch, bool)>,
    layout: plan::Layout,
    pace: pace::Pace,
    trace: profile::Trace,
    panics: panics::Panics,
    scratch: CommandScratch,
}

/// How a schedule runs. None of it changes a result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Whether neighbouring row systems share a pass over memory. On by default.
    pub fuse: bool,
    /// Which vector instructions systems use. It also holds for queries and for the Verlet lists of
    /// `throng-sim`, in the steps and between them, on the world that the schedule is prepared for.
    pub simd: Simd,
    /// Whether a step that takes only microseconds runs on the calling thread alone. On by default.
    pub inline_small_steps: bool,
    /// Whether to gather [`Schedule::profile`].
    pub profile: bool,
    /// Whether to gather spans for [`Schedule::take_trace`].
    pub trace: bool,
    /// The most events or removals that may wait for one system when a step ends, and the most
    /// commands that one system may issue in a step. Passing it fails the step. 2²⁷ by default.
    pub queue_limit: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            fuse: true,
            simd: Simd::Auto,
            inline_small_steps: true,
            profile: false,
            trace: false,
            queue_limit: 1 << 27,
        }
    }
}

/// Adding systems.
impl Schedule {
    /// A schedule with one stage and no systems.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a row system: a function of one entity, called for each that has what it takes.
    /// [`RowParam`](crate::RowParam) lists the parameters.
    #[must_use]
    pub fn each<S: IntoRowSystem<Marker>, Marker>(self, system: S) -> Self {
        self.add::<S>(Body::Rows(system.into_row_system().0, SystemKind::Row))
    }

    /// Adds a system that visits its entities one at a time, on one thread, in a new random order each step.
    /// That order follows from their keys, and not from their rows.
    ///
    /// Each turn sees all that the earlier ones did. It may change resources and, through queries, other
    /// entities; those queries leave out the entity whose turn it is. Its commands are applied before the next
    /// turn. An entity that is gone by then, or no longer passes the filters, gets no turn, and a new one gets
    /// its first in the next step. Like an exclusive system, it ends the stage.
    /// [`TurnParam`](crate::TurnParam) lists the parameters.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Coins(u32);
    ///
    /// fn give(coins: &mut Coins, mut others: Query<&mut Coins>, mut rng: Rng) {
    ///     if let Some(other) = others.by_key_mut(Key(rng.below(100))).filter(|_| coins.0 > 0) {
    ///         coins.0 -= 1;
    ///         other.0 += 1;
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((0..100).map(|key| (Key(key), Coins(1))))?;
    /// Schedule::new().each_in_turn(give).step(&mut world)?;
    /// assert_eq!(world.query::<&Coins>()?.iter().map(|coins| coins.0).sum::<u32>(), 100);
    /// # Ok::<(), throng::Error>(())
    /// ```
    #[must_use]
    pub fn each_in_turn<S: IntoTurnSystem<Marker>, Marker>(self, system: S) -> Self {
        self.add::<S>(Body::InTurn(system.into_turn_system()))
    }

    /// Adds a handler: a row system that takes [`On<E>`](crate::On), and is called for each event, or that
    /// takes an [`Inbox<E>`](crate::Inbox).
    #[must_use]
    pub fn on<S: IntoRowSystem<Marker>, Marker>(self, handler: S) -> Self {
        self.add::<S>(Body::Rows(handler.into_row_system().0, SystemKind::Handler))
    }

    /// Adds a general system, which is called once a step.
    /// [`SystemParam`](crate::SystemParam) lists the parameters.
    #[must_use]
    pub fn system<S: IntoSystem<Out, Marker>, Out: Outcome, Marker>(self, system: S) -> Self {
        self.add::<S>(Body::General(system.into_system(Out::into_result)))
    }

    /// Adds a system that has the whole world. It ends the stage: earlier commands are applied first.
    #[must_use]
    pub fn exclusive<S, Out: Outcome>(self, system: S) -> Self
    where
        S: Fn(&mut World) -> Out + Send + Sync + 'static,
    {
        self.add::<S>(Body::Exclusive(Box::new(move |world| system(world).into_result())))
    }

    /// Adds a pass from parents to children that keeps each entity's `Global` equal to `combine` of its
    /// parent's `Global`, if that has one, and its own `Local`.
    ///
    /// It runs in parallel, and visits only the subtrees of entities whose `Local` changed, that got or
    /// lost a `Global`, or that have a new parent. An inactive entity catches up when it is active again.
    /// Until then, its children build on the `Global` that it has. Nothing else should write `Global`.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// #[derive(Component, Clone)]
    /// #[component(requires(Place))]
    /// struct Offset(Vec2);
    ///
    /// #[derive(Component, Clone, Default)]
    /// struct Place(Vec2);
    ///
    /// fn place(parent: Option<&Place>, offset: &Offset) -> Place {
    ///     Place(parent.map_or(Vec2::ZERO, |parent| parent.0) + offset.0)
    /// }
    ///
    /// let mut world = World::new();
    /// let (ship, mast) = (world.spawn(Offset(Vec2::X))?, world.spawn(Offset(Vec2::Y))?);
    /// world.set_parent(mast, ship)?;
    /// Schedule::new().propagate(place).step(&mut world)?;
    /// assert_eq!(world.get::<Place>(mast).unwrap().0, Vec2::ONE);
    /// # Ok::<(), throng::Error>(())
    /// ```
    #[must_use]
    pub fn propagate<Local: Component, Global: Mutable, S>(self, combine: S) -> Self
    where
        S: Fn(Option<&Global>, &Local) -> Global + Send + Sync + 'static,
    {
        self.add::<S>(Body::General(propagation(combine)))
    }

    /// Makes [`Previous<C>`](crate::Previous) give the values as they are at this point, for the rest of the
    /// step. It costs one more copy of the column. Like an exclusive system, it ends the stage.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Component, Clone)] struct Heat(f64);
    /// fn warm(heat: &mut Heat) { heat.0 += 1.0; }
    /// fn feel(heat: Previous<Heat>) { assert_eq!(heat.0, 21.0); }
    ///
    /// let mut world = World::new();
    /// world.spawn(Heat(20.0))?;
    /// Schedule::new().each(warm).remember::<Heat>().each(feel).step(&mut world)?;
    /// # Ok::<(), throng::Error>(())
    /// ```
    #[must_use]
    pub fn remember<C: Component>(self) -> Self {
        fn remember<C: Component>(world: &mut World) {
            let storage = &mut world.state.core.storage;
            if let Some(component) = storage.registry.id::<C>() {
                storage.previous.retake(component, &mut storage.tables);
            }
        }
        let schedule = self.exclusive(remember::<C>);
        schedule.adjust("remember", |node| node.remembers = Some(TypeId::of::<C>()))
    }

    /// Begins a new stage. The commands of one stage are applied before the next begins.
    #[must_use]
    pub fn stage(mut self, name: &str) -> Self {
        self.stages.push(name.into());
        self.prepared = None;
        self
    }

    fn add<S: 'static>(self, body: Body) -> Self {
        self.add_node(body, SystemType(TypeId::of::<S>(), type_name::<S>()))
    }

    fn add_node(mut self, body: Body, code: SystemType) -> Self {
        let (written, stage) = (self.written, FIRST_STAGE + self.stages.len());
        self.written += 1;
        self.nodes.push(Node::new(body, code, without_paths(code.1).into(), written, stage));
        self.prepared = None;
        self
    }
}

/// Adjusting the system that was added last.
impl Schedule {
    /// Gives it another name than its function's. The name selects its random streams and its state.
    ///
    /// Systems with one name are numbered, `name#2`, in the order in which a world meets them. So name
    /// a closure, or a function that is added twice, if its draws should survive adding another.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        self.adjust("named", |node| node.given_name = name.into())
    }

    /// Moves it behind another system of its stage, given as the function itself or by name.
    #[must_use]
    pub fn after(self, other: impl Any) -> Self {
        self.adjust("after", |node| node.after.push(Label::of(other)))
    }

    /// Moves it ahead of another system of its stage, given as the function itself or by name.
    #[must_use]
    pub fn before(self, other: impl Any) -> Self {
        self.adjust("before", |node| node.before.push(Label::of(other)))
    }

    /// Runs it only when `condition`, a general system that only reads, returns true.
    ///
    /// Events, changes and removals wait for a system that does not run. Each of its conditions is
    /// called every step, whatever the others say.
    #[must_use]
    pub fn run_if<Marker>(self, condition: impl IntoSystem<bool, Marker>) -> Self {
        self.adjust("run_if", |node| node.conditions.push(condition.into_system(Ok)))
    }

    /// Runs it in every `steps`th step of this schedule: for 5, in the fifth, the tenth and so on.
    #[must_use]
    pub fn every(mut self, steps: u64) -> Self {
        if steps == 0 {
            let name = self.last().map_or("", |node| &node.given_name);
            let mistake =
                format!("system `{name}` cannot run every 0 steps; give `every` 1 or more");
            self.mistake.get_or_insert(mistake);
        }
        self.run_if(move |mut waited: Local<u64>| {
            *waited = (*waited + 1) % steps;
            *waited == 0
        })
    }

    fn last(&mut self) -> Option<&mut Node> {
        let last = self.written.checked_sub(1)?;
        self.nodes.iter_mut().rfind(|node| node.written == last && node.stage != UPDATE_STAGE)
    }

    fn adjust(mut self, call: &str, change: impl FnOnce(&mut Node)) -> Self {
        let stage = FIRST_STAGE + self.stages.len();
        match self.last().filter(|node| node.stage == stage) {
            Some(node) => change(node),
            None => {
                let mistake = format!(
                    "`{call}` adjusts the system just before it, but there is none; move it behind one"
                );
                self.mistake.get_or_insert(mistake);
            }
        }
        self.prepared = None;
        self
    }
}

/// Running it.
impl Schedule {
    /// How it runs.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes how it runs.
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// Checks the schedule against a world, and starts keeping events and removals for its systems.
    /// [`step`](Self::step) does this by itself.
    #[inline]
    pub fn prepare(&mut self, world: &mut World) -> Result<()> {
        set_simd(world, self.settings.simd);
        let updaters = self.nodes.len() - self.written;
        if self.is_prepared_for(world) && updaters == world.state.model.updaters.len() {
            return Ok(());
        }
        self.build(world, false)
    }

    #[inline]
    fn is_prepared_for(&self, world: &mut World) -> bool {
        world.state.model.sync_with_storage(&mut world.state.core);
        self.prepared == Some((world.state.core.epoch, self.settings.fuse))
    }

    /// What runs together, what is fused, and which conflict prevents the rest.
    pub fn plan(&mut self, world: &mut World) -> Result<Plan> {
        self.prepare(world)?;
        Ok(self.layout.describe(&self.nodes, &self.stages, &world.state.core))
    }
}
