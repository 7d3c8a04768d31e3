//! Reaching the values in columns, for a caller who has the storage, or a part of it, to itself.
#![allow(unsafe_code)]

use std::{ptr, slice};

use super::sort::RowOrder;
use super::{
    Block, Change, Classify, Column, Component, ComponentId, Entities, EventId, Location, Mutable,
    Storage, Table, TableId, UntypedRows,
};
use crate::base::fields::Values;
use crate::base::{Entity, SyncCell, Threads, Wide, prefetch};

impl Storage {
    /// Exchanges a component of each of the entities, which is not their key, for the one of `values` at the
    /// same position. It passes over those that lack it.
    pub(crate) fn swap_cells(
        &mut self,
        entities: &[Entity],
        component: ComponentId,
        values: &mut dyn Values,
    ) {
        let mut at = 0;
        while let Some(&first) = entities.get(at) {
            let Some((table, column, row)) = self.part(first, component) else {
                at += 1;
                continue;
            };
            let pairs = table.entities()[row..].iter().zip(&entities[at..]);
            let count = pairs.take_while(|(a, b)| a == b).count();
            column.views(Change::Changed).iter().for_each(|view| view.mark_range(row..row + count));
            // SAFETY: the table has `count` rows from `row` on, and the storage is borrowed mutably.
            unsafe { (column.declaration.ops().swap)(column.buffer.cell(row), count, values, at) }
            at += count;
        }
    }

    /// The table, column and row in which an entity has a component.
    #[inline]
    pub(crate) fn part(
        &self,
        entity: Entity,
        component: ComponentId,
    ) -> Option<(&Table, &Column, usize)> {
        let location = self.entities.locate(entity)?;
        let table = self.table(location.table);
        Some((table, table.column(component)?, location.row()))
    }

    /// Starts loading the row of the entity in a slot, if there is one.
    #[inline]
    pub(crate) fn prefetch_row(&self, slot: u32) {
        let Some(at) = self.entities.locator().slot(slot).map(|slot| slot.location) else { return };
        if let Some(table) = self.tables.get(at.table.index()) {
            prefetch(table.entities.as_ptr().wrapping_add(at.row()));
            table.columns.iter().for_each(|column| prefetch(column.buffer.cell(at.row())));
        }
    }

    /// The column and row in which an entity has its `C`.
    #[inline]
    pub(crate) fn cell<C: Component>(&self, entity: Entity) -> Option<(&Column, usize)> {
        self.part(entity, self.registry.id::<C>()?).map(|(_, column, row)| (column, row))
    }

    /// The value now counts as changed.
    #[inline]
    pub(crate) fn get_mut<C: Mutable>(&mut self, entity: Entity) -> Option<&mut C> {
        let (column, row) = self.cell::<C>(entity)?;
        column.views(Change::Changed).iter().for_each(|view| view.mark(row));
        // SAFETY: the cell holds a `C`, and the storage is borrowed mutably.
        Some(unsafe { &mut *column.buffer.start().cast::<C>().add(row) })
    }
}

/// Keeping the indexes of states up to date.
impl Storage {
    #[inline]
    pub(crate) fn reindex_all(&mut self, threads: Threads) {
        for &(table, component) in &self.with_states {
            // SAFETY: the storage is borrowed mutably.
            unsafe { self.reindex_column(table, component, threads) }
        }
    }

    /// Does so for one component with states.
    ///
    /// # Safety
    /// Nobody else writes the component meanwhile.
    pub(crate) unsafe fn reindex(&self, component: ComponentId, threads: Threads) {
        for &(table, _) in self.with_states.iter().filter(|&&(_, it)| it == component) {
            // SAFETY: the caller's promise.
            unsafe { self.reindex_column(table, component, threads) }
        }
    }

    /// # Safety
    /// As for `reindex`.
    unsafe fn reindex_column(&self, table: TableId, component: ComponentId, threads: Threads) {
        /// Blocks that are worth a task.
        const TASK_BLOCKS: usize = 16;
        let stale = self.table(table).column(component).expect("it is listed").stale();
        // SAFETY: the caller's promise, and each block goes to one task.
        let reindex = |index| unsafe {
            self.reindex_block(component, Block { table, index: index as u32 }, None)
        };
        if stale.blocks().nth(TASK_BLOCKS).is_some() {
            let blocks = self.table(table).blocks();
            threads.for_each_range(blocks, TASK_BLOCKS, &|some| some.for_each(reindex));
        } else {
            stale.blocks().for_each(reindex);
        }
        stale.tidy();
    }

    /// Does so for one block, if its table has the component.
    ///
    /// # Safety
    /// Nobody else writes the component in this block meanwhile.
    #[inline]
    pub(crate) unsafe fn reindex_block(
        &self,
        component: ComponentId,
        block: Block,
        wide: Option<Wide>,
    ) {
        let column = self.table(block.table).column(component);
        if let Some(column) = column.filter(|it| it.stale().has_marks_in(block.index as usize)) {
            // SAFETY: the caller's promise, and only stale rows of the block are classified.
            self.reindex_block_by(column, block, unsafe { column.classifier() }, wide);
        }
    }
}

impl Column {
    /// # Safety
    /// It is used only on rows that exist, and that nobody writes meanwhile.
    #[inline]
    pub(crate) unsafe fn classifier(&self) -> impl Classify {
        let classify = self.declaration.ops().classify;
        // SAFETY: the function is for this column's type, and the rest is the caller's promise.
        move |word, rows, found: &mut [u64]| unsafe {
            classify(self.buffer.cell(64 * word), rows, found)
        }
    }
}

impl Table {
    /// Whether a row hears an event, even if the index of its states is stale.
    ///
    /// # Safety
    /// Nobody writes a state that hears the event meanwhile, in the row's block.
    pub(crate) unsafe fn listens_by_values(&self, event: EventId, row: usize) -> bool {
        let (word, bit) = (row / 64, 1 << (row % 64));
        // SAFETY: the caller's promise, and only stale rows are classified.
        let rows_in =
            |it: &Column, states| [it.rows_in(states, (word, bit), unsafe { it.classifier() })];
        self.declares(event).is_some_and(|declared| match declared.follows_state {
            true => self.listeners_by(declared, word, rows_in)[0] & bit != 0,
            false => self.is_listening(declared, row),
        })
    }
}

impl Entities {
    /// Notes where each entity of a table is now.
    pub(super) fn follow_all(&mut self, table: &Table, threads: Threads) {
        self.disturb_all(table.entities());
        let slots = SyncCell::each_of(self.slots_mut());
        threads.for_each_range(table.len(), 8192, &|rows| {
            for (row, entity) in rows.clone().zip(&table.entities()[rows]) {
                // SAFETY: each row of a table has an entity with a slot of its own.
                unsafe { slots[entity.index() as usize].write() }.location =
                    Location::new(table.id, row);
            }
        });
    }
}

impl Table {
    /// The column of `C`, whose id is `component`. The mutable borrow shows that no system is writing it.
    pub(super) fn values<C: Component>(&mut self, component: ComponentId) -> Option<&[C]> {
        let column = self.column(component)?;
        assert_eq!(column.declaration.id, std::any::TypeId::of::<C>());
        // SAFETY: the column holds `len` values of `C`, and the table stays borrowed mutably.
        Some(unsafe { slice::from_raw_parts(column.buffer.start().cast(), self.len()) })
    }

    /// The bytes of a column that has rows, if its component is nothing but numbers. It marks no change.
    pub(crate) fn numbers_mut(&mut self, component: ComponentId) -> Option<&mut [u8]> {
        let column = self.column(component).filter(|_| component != ComponentId::KEY)?;
        let (ops, first) = (column.declaration.ops(), column.buffer.start());
        // SAFETY: the column holds `len` values, and the table stays borrowed mutably. Numbers have no padding,
        // and any bytes make valid ones.
        unsafe {
            (self.len() != 0 && (ops.is_numbers)(first))
                .then(|| slice::from_raw_parts_mut(first, self.len() * ops.layout.size()))
        }
    }

    /// Puts its ids and the values of every column in a new order. `scratch` has room for the widest.
    pub(super) fn reorder_cells(&mut self, order: &RowOrder, scratch: &mut Vec<u8>) {
        let len = self.len();
        assert_eq!(order.len(), len);
        let (ids, size) = (self.entities.as_mut_ptr().cast(), size_of::<Entity>());
        // SAFETY: these are the bytes of `len` ids, and whole ids take their places.
        order.apply(unsafe { slice::from_raw_parts_mut(ids, len * size) }, size, scratch);
        for column in &mut self.columns {
            let size = column.declaration.ops().layout.size();
            // SAFETY: the buffer has room for `len` cells of this size, and the table is borrowed
            // mutably. A `RowOrder` names each row once, so each value is kept exactly once.
            let cells =
                unsafe { slice::from_raw_parts_mut(column.buffer.start().cast(), len * size) };
            order.apply(cells, size, scratch);
        }
    }

    /// Moves rows to its end. It has room for them, and they have a value for each of its columns.
    pub(super) fn append(&mut self, rows: &mut UntypedRows) {
        let (first, count) = (self.len(), rows.entities.len());
        assert!(count <= self.capacity() - first && rows.columns.len() == self.columns.len());
        let mut filled = vec![false; self.columns.len()];
        for (component, values) in &rows.columns {
            let position = self.position(*component) as usize;
            assert!(
                values.item_type() == self.columns[position].declaration.id
                    && values.len() == count
            );
            assert!(!std::mem::replace(&mut filled[position], true));
        }
        for (component, values) in &mut rows.columns {
            let column = &self.columns[self.position(*component) as usize];
            let bytes = count * column.declaration.ops().layout.size();
            // SAFETY: it was just checked that each column gets `count` values of its type, and has
            // room for them. They are forgotten where they were.
            unsafe { ptr::copy_nonoverlapping(values.start(), column.buffer.cell(first), bytes) };
            values.forget();
        }
        self.entities.append(&mut rows.entities);
    }
}
