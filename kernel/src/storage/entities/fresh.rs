//! The ids and slots of a large batch, which another thread writes while the caller writes its values.
//!
//! They are lists of their own until they are adopted, so nothing has to be undone if the batch fails.

use super::{Entities, Location, PARALLEL_BATCH, Slot};
use crate::base::Entity;
use crate::storage::{Table, TableId};

pub(in crate::storage) struct FreshIds {
    table: TableId,
    count: usize,
    /// All of the world's, and then the batch's.
    slots: Vec<Slot>,
    ids: Vec<Entity>,
}

impl FreshIds {
    /// Makes room for `count` entities, in the table too. `None` unless they are many, are the table's first,
    /// outnumber the slots that have to be copied, and take no slot of the dead.
    #[inline]
    pub(in crate::storage) fn new(
        entities: &Entities,
        table: &mut Table,
        count: usize,
    ) -> Option<Self> {
        let old = entities.slots.len();
        if count < PARALLEL_BATCH.max(old) || table.len() != 0 || entities.free.len != 0 {
            return None;
        }
        table.reserve(count).ok().filter(|()| count <= u32::MAX as usize - old)?;
        let (mut slots, mut ids) = (Vec::new(), Vec::new());
        slots.try_reserve_exact(old + table.capacity()).ok()?;
        ids.try_reserve_exact(table.capacity()).ok()?;
        Some(Self { table: table.id, count, slots, ids })
    }

    pub(in crate::storage) fn len(&self) -> usize {
        self.count
    }

    pub(in crate::storage) fn write(&mut self, entities: &Entities) {
        let (first, start) = (entities.slots.len() as u32, Location::new(self.table, 0));
        self.slots.extend_from_slice(&entities.slots);
        self.slots.extend((0..self.count).map(|row| Slot::following(start, row)));
        self.ids.extend((first..first + self.count as u32).map(|index| Entity::new(index, 1)));
    }
}

impl Entities {
    /// Does what [`allocate`](Self::allocate) does, with ids that were written since these last changed.
    pub(in crate::storage) fn adopt(&mut self, fresh: FreshIds, rows: &mut Vec<Entity>) {
        let first = self.slots.len();
        (self.slots, *rows) = (fresh.slots, fresh.ids);
        self.living += fresh.count;
        self.index_pages(first);
    }
}
