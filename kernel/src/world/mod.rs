//! The world: the public face of the layers below, in thin methods that call them.
//!
//! Invariant: a call that may have fired hooks applies their commands before it returns.

mod capture;
#[cfg(feature = "saving")]
mod columns;
mod commands;
mod edges;
#[cfg(feature = "saving")]
mod editor;
mod entities;
mod events;
mod hierarchy;
mod notes;
mod ranks;
mod resources;
#[cfg(feature = "saving")]
mod saving;
#[cfg(feature = "saving")]
mod scenes;
mod switches;
#[cfg(feature = "saving")]
mod table;

pub use edges::{EdgeEnd, EdgeType};
#[cfg(feature = "saving")]
pub use editor::EntityEditor;
pub use events::EventOrder;
#[cfg(feature = "saving")]
pub use table::TableLoader;

use crate::access::Core;
use crate::base::{Entity, Result, Rng};
use crate::model::{HookCommands, Model};
use crate::persist::State;
use crate::storage::Storage;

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
    pub(crate) state: State,
    /// The last batch of entities that has hooks. Those may have moved some of them from their table.
    pub(crate) spawned: Vec<Entity>,
    edges: edges::WaitingEdges,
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
        let mut world = Self::of(State::default());
        world.set_seed(seed);
        world
    }

    fn of(state: State) -> Self {
        Self { state, spawned: Vec::new(), edges: Default::default() }
    }

    /// The seed of its random streams.
    pub fn seed(&self) -> u64 {
        self.state.core.seed
    }

    /// Changes the seed, so that a restored run takes another course from here on.
    pub fn set_seed(&mut self, seed: u64) {
        self.state.core.seed = seed;
    }

    /// How many steps have begun: 0 at first, and the number of the current one during a step.
    pub fn steps(&self) -> u64 {
        self.state.core.steps
    }

    /// How many commands were skipped because their entity was gone.
    pub fn skipped_commands(&self) -> u64 {
        self.state.core.skipped_commands
    }

    /// The random stream called `name` in the current step, from its beginning.
    pub fn rng(&self, name: &str) -> Rng {
        self.state.core.rng(name)
    }

    /// A 64-bit hash of every entity's key, switches, mutes, tags, place in the hierarchy and components,
    /// and of the resources and the timers.
    ///
    /// It is the same on every machine and at any thread count. It covers the names of types and the
    /// values of fields; a reference counts as its target's key, and all NaNs as one value.
    /// On several [`Ranks`](crate::Ranks) it is collective, and covers the entities of all.
    pub fn state_hash(&self) -> u64 {
        self.state.hash()
    }

    /// Drops what the world keeps for a system that will not run again: its locals, and the events,
    /// changes and removals that wait for it. If it does run again, it starts afresh.
    pub fn forget_system(&mut self, name: &str) -> Result<()> {
        self.state.core.forget_system(name)
    }

    /// Panics if any of the storage's indexes disagrees with its tables. For the kernel's own tests.
    #[doc(hidden)]
    pub fn validate(&self) {
        self.storage().validate();
    }

    #[inline]
    fn storage(&self) -> &Storage {
        &self.state.core.storage
    }

    /// Runs an operation of the component model, and then the commands of the hooks that it fired.
    #[inline]
    fn operate(
        &mut self,
        operation: impl FnOnce(&mut Model, &mut Core) -> Result<()>,
    ) -> Result<()> {
        operation(&mut self.state.model, &mut self.state.core)?;
        self.apply_hook_commands()
    }

    #[inline]
    fn apply_hook_commands(&mut self) -> Result<()> {
        if self.state.model.hook_commands.are_waiting() {
            self.apply_waiting_hook_commands()
        } else {
            Ok(())
        }
    }

    #[cold]
    fn apply_waiting_hook_commands(&mut self) -> Result<()> {
        HookCommands::apply(self, |world| &mut world.state.model.hook_commands)
    }
}
