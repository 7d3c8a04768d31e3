//! Giving out and freeing slots ahead of writing them, so that many threads can do the writing.
//!
//! Until the caller has written them, the slots do not say where their entities are.

use super::LAST_GENERATION;
use crate::base::{Entity, Threads};
use crate::storage::{Entities, Location, Slot, resize_list};

/// Fresh slots that are worth a task to number.
const TASK_SLOTS: usize = 1 << 14;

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

    /// Frees reusable slots. The caller is yet to [`vacate`](Slot::vacate) them.
    #[inline]
    pub(crate) fn give_back(&mut self, indexes: impl IntoIterator<Item = u32> + Clone) {
        indexes.clone().into_iter().for_each(|index| self.disturb(index));
        self.living -= self.free.insert_all(indexes, self.slots.len());
    }

    /// Takes the next slot, for which room is reserved. The caller is yet to give it a location.
    #[inline]
    pub(crate) fn give_out(&mut self) -> u32 {
        self.living += 1;
        let index = self.free.take_lowest().unwrap_or_else(|| {
            self.slots.push(Slot::UNPLACED);
            self.slots.len() - 1
        });
        index as u32
    }

    /// Does so for each place in a list.
    pub(crate) fn give_out_all(&mut self, given: &mut [u32], threads: Threads) {
        self.living += given.len();
        let (reused, fresh) = given.split_at_mut(self.free.len.min(given.len()));
        self.free.take_all(reused);
        let first = self.slots.len();
        resize_list(&mut self.slots, first + fresh.len(), Slot::UNPLACED);
        threads.for_each_chunk(fresh, threads.chunk_size(fresh.len(), TASK_SLOTS), &|at, some| {
            some.iter_mut().zip(first + at..).for_each(|(given, index)| *given = index as u32);
        });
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
