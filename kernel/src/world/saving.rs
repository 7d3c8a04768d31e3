//! The calls that copy a whole world, in memory or to a file, build it again, or compare two.

use std::io::Write;
use std::mem;

use super::World;
use crate::base::Result;
use crate::persist::{Checkpoint, Difference, Snapshot, Unknown, Unpacking, Wanted};

impl World {
    /// Copies its state, between steps. No hook fires, and the run does not change.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(&mut snapshot).map(|()| snapshot)
    }

    /// The same, into the memory of an earlier snapshot. For plain data that is about as fast as `memcpy`.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot) -> Result<()> {
        snapshot.take(&self.state)
    }

    /// Makes it what the world of the snapshot was, ids included. No hook fires.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        let mut state = snapshot.rebuild()?;
        // It stays divided as it is.
        state.core.division = mem::take(&mut self.state.core.division);
        state.core.captures = mem::take(&mut self.state.core.captures);
        *self = Self::of(state);
        Ok(())
    }

    /// Writes all that decides its future, between steps. No hook fires, and the run does not change.
    ///
    /// `metadata` is the caller's own, and can be read without the rest. [`Checkpoint`] has an example.
    pub fn write_checkpoint(&self, mut out: impl Write, metadata: &str) -> Result<()> {
        self.state.write_checkpoint(&mut out, metadata)
    }

    /// Compares all that the [state hash](Self::state_hash) covers: entities in the order of their keys,
    /// their components by name, then the resources, and then the timers.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Position(Vec2);
    ///
    /// let (mut ours, mut theirs) = (World::new(), World::new());
    /// ours.spawn((Key(7), Position(Vec2::ONE)))?;
    /// theirs.spawn((Key(7), Position(Vec2::X)))?;
    /// assert_eq!(
    ///     ours.first_difference(&theirs).unwrap().to_string(),
    ///     "entity with key 7: `Position.y` is 1.0 in the first world and 0.0 in the second"
    /// );
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        self.state.first_difference(&other.state)
    }
}

impl<'a> Checkpoint<'a> {
    /// The world as it was, with what the file holds and this program does not know. No hook fires.
    pub fn restore(self) -> Result<(World, Vec<Unknown>)> {
        self.read_state().map(|(state, unknown)| (World::of(state), unknown))
    }

    /// A world that has only its resources.
    #[doc(hidden)]
    pub fn resources(self) -> Result<World> {
        self.read_resources().map(World::of)
    }

    /// The world without its entities, what is unknown in that, and the entities.
    #[doc(hidden)]
    pub fn unpack(self, resources: Wanted) -> Result<(World, Vec<Unknown>, Unpacking<'a>)> {
        let (state, unknown, rest) = self.read_without_entities(resources)?;
        Ok((World::of(state), unknown, rest))
    }
}

impl Unpacking<'_> {
    /// Adds some more of the entities to `world`, and returns how many. At the end that is none.
    pub fn read_into(&mut self, world: &mut World) -> Result<usize> {
        self.read_some(&mut world.state)
    }
}
