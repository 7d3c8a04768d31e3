//! Putting a table's rows in another order.
//!
//! Invariant: whatever is kept by row goes along: values, switches, mutes, marks and last step's
//! copies. The user's function has run, and all memory is there, before the first of them moves.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::slice;

use rayon::prelude::*;

use super::bits::{BLOCK_ROWS, Bits};
use super::previous::Previous;
use super::{ChangeSet, Location, Storage, Table};
use crate::{Component, Error, Result};

/// Rows that are worth another thread.
const TASK_ROWS: usize = 8 * BLOCK_ROWS;

type Byte = MaybeUninit<u8>;

impl Storage {
    /// Sorts each table that has `C`. Rows of one rank keep their order.
    pub(crate) fn sort_rows<C: Component>(
        &mut self,
        rank: impl Fn(&C) -> u64 + Sync,
    ) -> Result<()> {
        let Some(component) = self.registry.id::<C>() else { return Ok(()) };
        for table in &mut self.tables {
            let Some(column) = table.column(component) else { continue };
            let len = table.len();
            // SAFETY: the column of `C`'s id holds `len` values of `C`, and the storage is borrowed
            // mutably.
            let values = unsafe { slice::from_raw_parts(column.buffer.start().cast::<C>(), len) };
            let order = order_of(values, &rank)?;
            if order.is_sorted() {
                continue;
            }
            let sizes = table.components().map(|id| self.registry.component(id).ops.layout.size());
            let sizes: Vec<usize> = sizes.collect();
            let mut scratch = room_for(len, sizes.iter().fold(1, |most, &size| size.max(most)))?;
            let mut entities = room_for(len, 1)?;

            entities.extend(order.iter().map(|&row| table.entities[row as usize]));
            table.entities.copy_from_slice(&entities);
            for (row, &entity) in entities.iter().enumerate() {
                self.entities.relocate(entity, Location::new(table.id, row));
            }
            for (column, size) in table.columns.iter_mut().zip(sizes) {
                // SAFETY: the buffer has room for `len` cells of this size, the table is borrowed
                // mutably, and `order` names each row once, so each value is kept exactly once.
                let cells =
                    unsafe { slice::from_raw_parts_mut(column.buffer.start().cast(), len * size) };
                reorder_cells(cells, size, &order, &mut scratch);
            }
            table.reorder_flags(&order);
            reorder_copies(&mut self.previous, table, &order);
        }
        Ok(())
    }
}

fn room_for<T>(rows: usize, per_row: usize) -> Result<Vec<T>> {
    let mut room = Vec::new();
    room.try_reserve_exact(rows * per_row).map_err(|_| Error::OutOfMemory(rows))?;
    Ok(room)
}

/// For each new row, the old one.
fn order_of<C: Sync>(values: &[C], rank: &(impl Fn(&C) -> u64 + Sync)) -> Result<Vec<u32>> {
    let (mut ranked, mut order) = (room_for(values.len(), 1)?, room_for(values.len(), 1)?);
    let rows = values.par_iter().enumerate().with_min_len(TASK_ROWS);
    ranked.par_extend(rows.map(|(row, value)| u128::from(rank(value)) << 32 | row as u128));
    ranked.par_sort_unstable();
    order.extend(ranked.iter().map(|&rank_and_row| rank_and_row as u32));
    Ok(order)
}

fn reorder_cells(cells: &mut [Byte], size: usize, order: &[u32], scratch: &mut Vec<u8>) {
    if size == 0 {
        return;
    }
    let scratch = &mut scratch.spare_capacity_mut()[..cells.len()];
    let tasks = scratch.par_chunks_mut(TASK_ROWS * size).zip(order.par_chunks(TASK_ROWS));
    tasks.for_each(|(targets, rows)| match size {
        // A constant size compiles to a move or two, where a variable one calls `memcpy`.
        4 => gather(cells, 4, rows, targets),
        8 => gather(cells, 8, rows, targets),
        12 => gather(cells, 12, rows, targets),
        16 => gather(cells, 16, rows, targets),
        24 => gather(cells, 24, rows, targets),
        _ => gather(cells, size, rows, targets),
    });
    let tasks = cells.par_chunks_mut(TASK_ROWS * size).zip(scratch.par_chunks(TASK_ROWS * size));
    tasks.for_each(|(cells, sorted)| cells.copy_from_slice(sorted));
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
        for view in self.columns.iter_mut().flat_map(|column| column.views.iter_mut().flatten()) {
            if (1..order.len()).contains(&view.count()) {
                let old = std::mem::take(view);
                view.grow(capacity);
                new_rows(order, |row| is_marked(&old, row)).for_each(|row| view.mark(row));
            }
        }
    }
}

fn is_marked(view: &ChangeSet, row: usize) -> bool {
    view.words::<1>(row / 64)[0] >> (row % 64) & 1 != 0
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

/// Follows each cycle of `order`, with the last row's place as the spare hand: moving a copy to the
/// end of its own table exchanges it with the last.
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
