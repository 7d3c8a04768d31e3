//! The calls on a world that is divided among ranks. Those that are hidden are for `throng-sim`.

use super::World;
use crate::base::{Entity, Error, Result};
use crate::ranks;
use crate::ranks::Ranks;

impl World {
    /// The processes among which it is divided.
    #[inline]
    pub fn ranks(&self) -> &Ranks {
        ranks::ranks_of(&self.state.core)
    }

    /// Follows whatever may have spawned entities, so that events to their keys find them.
    #[inline]
    pub(crate) fn move_new_entities_to_their_ranks(&mut self) -> Result<()> {
        #[cfg(feature = "saving")]
        if ranks::is_divided_by_key(&self.state.core) {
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
        ranks::check_division(&self.state)
    }

    /// Moves each of these entities to the rank that it is paired with. It is collective.
    pub fn migrate(&mut self, leavers: Vec<(Entity, usize)>) -> Result<()> {
        ranks::migrate(&mut self.state, leavers)
    }

    /// Moves each entity to the rank that owns its key. It is collective.
    pub fn migrate_by_key(&mut self) -> Result<()> {
        ranks::migrate_by_key(&mut self.state)
    }

    /// Whether any event waits for a handler.
    pub fn has_waiting_events(&mut self) -> bool {
        ranks::has_waiting_events(&mut self.state.core)
    }

    /// Takes its share of the events that waited in the worlds of `count` ranks, of which it was the first.
    pub fn inherit_events<E: From<Error>>(
        &mut self,
        count: usize,
        others: impl Iterator<Item = Result<Self, E>>,
    ) -> Result<(), E> {
        let others = others.map(|other| other.map(|other| other.state.core));
        ranks::inherit_events(&mut self.state.core, count, others)
    }
}
