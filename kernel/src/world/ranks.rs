//! The calls on a world that is divided among ranks. Those that are hidden are for `throng-sim`.

use super::World;
use crate::access::Territory;
use crate::base::{Entity, Ranks, Result};
#[cfg(feature = "saving")]
use crate::persist::Unpacking;
use crate::ranks;
#[cfg(feature = "saving")]
use crate::ranks::Inheritance;

impl World {
    /// The processes among which it is divided.
    #[inline]
    pub fn ranks(&self) -> &Ranks {
        &self.state.core.division.ranks
    }

    /// Follows whatever may have spawned entities, so that events to their keys find them.
    #[inline]
    pub(super) fn move_new_entities_to_their_ranks(&mut self) -> Result<()> {
        #[cfg(feature = "saving")]
        if self.state.core.division.is_by_key {
            return self.migrate_by_key();
        }
        Ok(())
    }
}

#[cfg(feature = "saving")]
#[doc(hidden)]
impl World {
    /// Makes it one rank's part. If it is divided `by_key`, each entity stays on its key's rank.
    pub fn divide(&mut self, ranks: Ranks, by_key: bool) {
        ranks::divide(&mut self.state.core, ranks, by_key);
    }

    /// Fails unless every entity could move to another rank, and all ranks have the same resources.
    /// It is collective.
    pub fn check_division(&self) -> Result<()> {
        self.check_no_edges_wait()?;
        ranks::check_division(&self.state)
    }

    /// Moves each of these entities to the rank that it is paired with. It is collective.
    pub fn migrate(&mut self, leavers: Vec<(Entity, u32)>) -> Result<()> {
        ranks::migrate(&mut self.state, leavers)
    }

    /// Moves each entity to the rank that owns its key. It is collective.
    pub fn migrate_by_key(&mut self) -> Result<()> {
        ranks::migrate_by_key(&mut self.state)
    }

    /// Moves the timers that a set-up has set for its entities to where they belong. It is collective.
    pub fn send_timers_home(&mut self) -> Result<()> {
        ranks::send_timers_home(&mut self.state.core)
    }

    pub fn set_territory(&mut self, territory: Territory) {
        self.state.core.division.territory = Some(territory);
    }

    /// The layout of its territory.
    pub fn layout<T: 'static>(&self) -> Option<&T> {
        self.state.core.division.territory.as_ref()?.layout.downcast_ref()
    }

    /// For the first of so many `shards`' worlds, once it is divided anew: drops what waits in it.
    pub fn begin_inheriting(&mut self, by_key: bool, shards: usize) -> Inheritance {
        Inheritance::new(&mut self.state.core, by_key, shards)
    }

    /// Adds what waits in `theirs`, the world of a `shard` whose `rows` have all been read.
    pub fn inherit(
        &mut self,
        all: &mut Inheritance,
        (shard, theirs): (usize, &Self),
        rows: &Unpacking<'_>,
    ) -> Result<()> {
        all.take(&mut self.state.core, (shard, &theirs.state.core), &|it| rows.has_read(it))
    }

    /// Gives each rank its share of that. It is collective.
    pub fn end_inheriting(&mut self, all: Inheritance) -> Result<()> {
        all.hand_over(&mut self.state.core)
    }
}
