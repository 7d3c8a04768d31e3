//! Giving out and freeing slots ahead of writing them, so that many threads can do the writing.
//!
//! Until the caller has written them, the slots do not say where their entities are.

use super::LAST_GENERATION;
use crate::base::Entity;
use crate::storage::{Entities, Location, Slot};

impl Entities {
    /// Whether the id is that of a dead entity, and none that is spawned can have it.
    #[inline]
    pub(crate) fn has_outlived(&self, entity: Entity) -> bool {
        self.locator().slot(entity.index()).is_some_and(|it| it.generation > entity.generation())
    }

    /// Whether the entity's slot will be given out again.
    #[inline]
    pub(crate) fn is_reusable(entity: Entity) -> bool {
        entity.generation() < LAST_GENERATION
    }

    /// Frees a reusable slot. The caller is yet to [`vacate`](Slot::vacate) it.
    #[inline]
    pub(crate) fn give_back(&mut self, index: u32) {
        self.disturb(index);
        self.free.insert(index as usize);
        self.living -= 1;
    }

    /// Takes the next slot, for which room is reserved. The caller is yet to give it a location.
    #[inline]
    pub(crate) fn give_out(&mut self) -> u32 {
        self.living += 1;
        let index = self.free.take_lowest().unwrap_or_else(|| {
            self.slots.push(Slot { generation: 1, location: Location::NOWHERE });
            self.slots.len() - 1
        });
        index as u32
    }

    /// Notes that these entities leave their rows.
    pub(crate) fn disturb_all(&mut self, entities: &[Entity]) {
        if self.intact != 0 {
            entities.iter().for_each(|entity| self.disturb(entity.index()));
        }
    }

    /// Only those may be changed whose entities have been disturbed, or are new.
    pub(crate) fn slots_mut(&mut self) -> &mut [Slot] {
        &mut self.slots
    }
}

impl Slot {
    #[inline]
    pub(crate) fn vacate(&mut self) {
        *self = Self { generation: self.generation + 1, location: Location::NOWHERE };
    }
}
