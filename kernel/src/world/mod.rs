//! The world: all the state of a simulation.

#[cfg(feature = "saving")]
mod difference;
mod entities;
mod hash;
mod joint;
mod resources;
mod sort;
mod systems;

use std::any::{Any, TypeId};
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use crate::busy::Busy;
use crate::component::EventType;
use crate::events::{Address, Channels};
use crate::model::Model;
use crate::storage::Storage;
use crate::{Event, Recipient, Rng};
#[cfg(feature = "saving")]
pub use difference::Difference;
pub(crate) use resources::{ResourceId, Resources};
pub(crate) use systems::{Code, Identity, SavedSystems, Systems};

/// Entities, resources, pending events, and everything that systems remember between steps.
///
/// A [`Schedule`](crate::Schedule) holds only code and caches, so the world alone decides the future.
/// Direct calls see disabled entities and components too; only queries and systems skip them.
///
/// ```
/// # use throng::prelude::*;
/// #[derive(Component, Clone)]
/// struct Health(u8);
///
/// #[derive(Component, Clone)]
/// struct Burning;
///
/// let mut world = World::with_seed(7);
/// let trees = world.spawn_batch([Health(9), Health(5)])?.to_vec();
/// world.insert(trees[0], Burning)?;
/// for health in world.query_filtered::<&mut Health, With<Burning>>()? {
///     health.0 -= 1;
/// }
/// world.despawn(trees[1])?;
/// assert_eq!(world.get::<Health>(trees[0]).unwrap().0, 8);
/// assert!(!world.contains(trees[1]));
/// # Ok::<(), throng::Error>(())
/// ```
pub struct World {
    /// A schedule's caches hold for as long as this stays the same.
    pub(crate) epoch: Epoch,
    seed: u64,
    pub(crate) steps: u64,
    pub(crate) stepping: Busy,
    pub(crate) skipped_commands: u64,
    /// Whether, among several ranks, each entity stays on the one that owns its key.
    pub(crate) is_divided_by_key: bool,
    pub(crate) storage: Storage,
    pub(crate) resources: resources::Resources,
    pub(crate) channels: Channels,
    pub(crate) systems: systems::Systems,
    pub(crate) model: Model,
    /// What files have said that no component holds.
    #[cfg(feature = "saving")]
    pub(crate) origins: crate::scene::Origins,
    /// The state of each type of query that was made outside a system.
    queries: FxHashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

/// Unique in the process, so no two worlds share one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Epoch(u64);

impl Epoch {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl World {
    /// An empty world with the seed 0.
    pub fn new() -> Self {
        Self::with_seed(0)
    }

    /// An empty world whose random streams all follow from `seed`.
    pub fn with_seed(seed: u64) -> Self {
        Self {
            epoch: Epoch::new(),
            seed,
            steps: 0,
            stepping: Busy::default(),
            skipped_commands: 0,
            is_divided_by_key: false,
            storage: Storage::new(),
            resources: Default::default(),
            channels: Default::default(),
            systems: Default::default(),
            model: Default::default(),
            #[cfg(feature = "saving")]
            origins: Default::default(),
            queries: Default::default(),
        }
    }

    /// The seed of its random streams.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Changes the seed, so that a restored run takes another course from here on.
    pub fn set_seed(&mut self, seed: u64) {
        self.seed = seed;
    }

    /// How many steps have begun: 0 at first, and the number of the current one during a step.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// How many commands were skipped because their entity was gone.
    pub fn skipped_commands(&self) -> u64 {
        self.skipped_commands
    }

    /// The random stream called `name` in the current step, from its beginning.
    pub fn rng(&self, name: &str) -> Rng {
        Rng::new(self.seed, self.steps, name)
    }

    /// Sends an event to one entity. Each handler takes it when it next runs, if the entity listens then.
    #[inline]
    pub fn send<E: Event>(&mut self, to: impl Into<Recipient>, event: E) {
        self.post(to.into().0, event);
    }

    /// Sends an event to every entity that listens when a handler takes it.
    pub fn publish<E: Event>(&mut self, event: E) {
        self.post(Address::Listeners, event);
    }

    #[inline]
    fn post<E: Event>(&mut self, address: Address, event: E) {
        let id = self.storage.registry.register_event(EventType::of::<E>());
        self.channels.open(id).push(address, event);
    }

    /// Panics if any of the storage's indexes disagrees with its tables. For the kernel's own tests.
    #[doc(hidden)]
    pub fn validate(&self) {
        self.storage.validate();
    }
}
