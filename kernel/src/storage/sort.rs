//! Putting a table's rows in another order.
//!
//! Invariant: whatever is kept by row goes along: values, switches, mutes, states, marks and last step's
//! copies. The user's function has run, and all memory is there, before the first of them moves.

use std::hint::black_box;
use std::mem::MaybeUninit;

use super::previous::Previous;
use super::{ChangeSet, Component, Location, Storage, Table};
use crate::base::bits::{BLOCK_ROWS, Bits};
use crate::base::{Entity, Error, Phase, Result, Sorter, Threads};

/// Rows that are worth another thread.
const TASK_ROWS: usize = 8 * BLOCK_ROWS;
/// What finding the order takes for each row: two copies of its key, its group and its number.
const SORTING_BYTES: usize = 38;

type Byte = MaybeUninit<u8>;

/// For each new row, the old one. It names each row exactly once, which moving values relies on.
pub(super) struct RowOrder(Vec<u32>);

impl Storage {
    /// Sorts each table that has `C`. Rows with equal keys keep their order.
    pub(crate) fn sort_rows<C: Component>(
        &mut self,
        sort_key: impl Fn(&C) -> u64 + Sync,
    ) -> Result<()> {
        let _phase = Phase::Sorting.enter();
        let Some(component) = self.registry.id::<C>() else { return Ok(()) };
        for table in 0..self.tables.len() {
            let Some(values) = self.tables[table].values(component) else { continue };
            // The sort allocates in its tasks, where it cannot report a lack of memory. So that is tried first.
            drop(black_box(room_for(values.len(), SORTING_BYTES)?));
            if let Some(order) = RowOrder::by(values, &sort_key) {
                self.reorder(table, &order)?;
            }
        }
        Ok(())
    }

    fn reorder(&mut self, table: usize, order: &RowOrder) -> Result<()> {
        let (table, rows) = (&mut self.tables[table], &order.0);
        let sizes = table.columns.iter().map(|column| column.declaration.ops().layout.size());
        let mut scratch = room_for(rows.len(), sizes.fold(size_of::<Entity>(), usize::max))?;

        table.reorder_cells(order, &mut scratch);
        self.entities.follow_all(table, Threads::of_current_pool());
        table.reorder_flags(rows);
        if self.previous.is_in_use() {
            reorder_copies(&mut self.previous, table, rows);
        }
        Ok(())
    }
}

fn room_for(rows: usize, bytes_each: usize) -> Result<Vec<u8>> {
    let mut room = Vec::new();
    room.try_reserve_exact(rows * bytes_each).map_err(|_| Error::OutOfMemory(rows))?;
    Ok(room)
}

impl RowOrder {
    /// `None` if the rows are in order.
    fn by<C: Sync>(values: &[C], sort_key: &(impl Fn(&C) -> u64 + Sync)) -> Option<Self> {
        let threads = Threads::of_current_pool();
        // Each row's key, with the row's number in the lowest 32 bits.
        let mut keys = vec![0; values.len()];
        threads.for_each_chunk(&mut keys, TASK_ROWS, &|first, keys| {
            for ((key, value), row) in keys.iter_mut().zip(&values[first..]).zip(first..) {
                *key = u128::from(sort_key(value)) << 64 | row as u128;
            }
        });
        if keys.is_sorted() {
            return None;
        }
        let mut order = vec![0; keys.len()];
        Sorter::default().sort(&mut keys, threads);
        threads.for_each_chunk(&mut order, TASK_ROWS, &|first, rows| {
            rows.iter_mut().zip(&keys[first..]).for_each(|(row, &key)| *row = key as u32);
        });
        Some(Self(order))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Reorders the bytes of one column, whose cells have this `size`.
    pub(super) fn apply(&self, cells: &mut [Byte], size: usize, scratch: &mut Vec<u8>) {
        if size == 0 {
            return;
        }
        let scratch = &mut scratch.spare_capacity_mut()[..cells.len()];
        let threads = Threads::of_current_pool();
        threads.for_each_chunk(scratch, TASK_ROWS * size, &|first, targets| {
            let rows = &self.0[first / size..];
            match size {
                // A constant size compiles to a move or two, where a variable one calls `memcpy`.
                4 => gather(cells, 4, rows, targets),
                8 => gather(cells, 8, rows, targets),
                12 => gather(cells, 12, rows, targets),
                16 => gather(cells, 16, rows, targets),
                24 => gather(cells, 24, rows, targets),
                _ => gather(cells, size, rows, targets),
            }
        });
        threads.for_each_chunk(cells, TASK_ROWS * size, &|first, cells| {
            cells.copy_from_slice(&scratch[first..][..cells.len()]);
        });
    }
}

#[inline(always)]
fn gather(cells: &[Byte], size: usize, rows: &[u32], targets: &mut [Byte]) {
    for (target, &row) in targets.chunks_exact_mut(size).zip(rows) {
        target.copy_from_slice(&cells[row as usize * size..][..size]);
    }
}

impl Table {
    fn reorder_flags(&mut self, order: &[u32]) {
        let capacity = self.capacity();
        if self.any_switched_off() {
            self.disabled = reordered(&self.disabled, order);
            self.columns.iter_mut().for_each(|it| it.disabled = reordered(&it.disabled, order));
        }
        for declared in &mut self.declared {
            declared.muted = reordered(&declared.muted, order);
            declared.muted.grow(capacity);
        }
        for state in self.columns.iter_mut().flat_map(|column| &mut column.states.0) {
            state.rows = reordered(&state.rows, order);
            state.rows.grow(capacity);
        }
        for view in self.columns.iter_mut().flat_map(|column| column.views.iter_mut().flatten()) {
            if (1..order.len()).contains(&view.count()) {
                let old = std::mem::replace(view, ChangeSet::new(view.ignores_additions));
                view.grow(capacity);
                new_rows(order, |row| old.get(row)).for_each(|row| view.mark(row));
            }
        }
    }
}

fn reordered(bits: &Bits, order: &[u32]) -> Bits {
    let mut new = Bits::default();
    new_rows(order, |row| bits.get(row)).for_each(|row| _ = new.replace(row, true));
    new
}

/// Where the old rows that are `chosen` are now.
fn new_rows(order: &[u32], chosen: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
    (0..order.len()).filter(move |&row| chosen(order[row] as usize))
}

/// Reorders last step's copies by exchanges with the last row, one cycle of `order` after another.
/// Moving a copy to the end of its own table is such an exchange.
fn reorder_copies(previous: &mut Previous, table: &mut Table, order: &[u32]) {
    let mut targets = vec![0; order.len()];
    order.iter().enumerate().for_each(|(row, &old)| targets[old as usize] = row);
    let last = targets.len() - 1;
    for row in 0..last {
        while targets[row] != row {
            let other = if targets[last] == last { row } else { targets[last] };
            previous.moved(Location::new(table.id, other), Some(table));
            targets.swap(other, last);
        }
    }
}
