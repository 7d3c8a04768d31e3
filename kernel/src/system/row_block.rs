//! Calling a row system or a handler for the right rows of one block.
#![allow(unsafe_code)]

use super::RowParam;
use super::row::Bound;
use super::row_loop::RowFunction;
use crate::access::{Extent, WorldCell};
use crate::base::Avx2;
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, BlockMask, and, not};
use crate::events::{Deliveries, Delivery, DeliveryScratch, EventIndex};
use crate::storage::{Block, BlockKeys, Storage};

/// The memory that a task needs for one block at a time.
#[derive(Default)]
pub(super) struct Scratch {
    deliveries: DeliveryScratch,
    pub(super) rows: Vec<u16>,
}

impl<P: RowParam> Bound<P> {
    /// Whether a block may be run more than once, so that its changes must last until the end.
    #[inline(always)]
    pub(super) fn bubbles(&self) -> bool {
        P::HANDLES && self.handler.as_deref().is_some_and(|(_, queue)| queue.round().is_some())
    }

    /// Calls a row system for the selected rows of a block.
    ///
    /// # Safety
    /// The cursors were opened on this table, and the block is this thread's.
    #[inline(always)]
    pub(super) unsafe fn visit(
        &self,
        code: &impl RowFunction<P>,
        cursors: &mut P::Cursor<'_>,
        storage: &Storage,
        block: Block,
        list: &mut Vec<u16>,
        avx2: Option<Avx2>,
    ) -> usize {
        let (table, index) = (storage.table(block.table), block.index as usize);
        if self.selection.extent(table) == Extent::Whole {
            let rows = index * BLOCK_ROWS..table.len().min((index + 1) * BLOCK_ROWS);
            // SAFETY: every row is selected.
            unsafe { code.call_run(cursors, table.keys(), rows.clone(), None, avx2) };
            return rows.len();
        }
        let (mask, keys) = (
            BlockMask::new(index, self.selection.block_words(table, index)),
            storage.block_keys(block, P::READS_KEY),
        );
        // SAFETY: these rows are selected.
        unsafe { call_masked(code, cursors, keys, mask, list, None, avx2) }
    }

    /// Calls a handler for the events of a block.
    ///
    /// # Safety
    /// As for `visit`, and the queue was filled from the channel as it is now.
    #[inline(always)]
    pub(super) unsafe fn handle(
        &self,
        code: &impl RowFunction<P>,
        cursors: &mut P::Cursor<'_>,
        world: WorldCell<'_>,
        block: Block,
        Scratch { deliveries: scratch, rows: list }: &mut Scratch,
        avx2: Option<Avx2>,
    ) -> usize {
        let ((channel, queue), table) =
            (self.handler.as_deref().expect("it takes `On`"), world.storage().table(block.table));
        let muted = &table.declares(queue.event).expect("the selection requires the event").muted;
        let (keys, index) = (world.storage().block_keys(block, P::READS_KEY), block.index as usize);
        let mask = self.selection.block_words(table, index);
        let buffers = world.read(channel).buffers();
        let mut calls = 0;
        if P::COMBINES {
            let (first, rows) = (index * BLOCK_ROWS, queue.gather(block, &mask, scratch));
            rows.clone().for_each(|it| prefetch_row::<P>(cursors, keys, first + it.row));
            rows.for_each(|events| {
                let row = first + events.row;
                P::combine(cursors, events);
                // SAFETY: the queue gathers events of the channel, for rows of the mask.
                unsafe { code.call_row(cursors, keys.get(row), row, Some((events.nth(0), 0))) };
                calls += 1;
            });
            return calls;
        }
        // Each call draws from a stream of its own, numbered by the round and the entity's earlier calls.
        let round = u64::from(queue.round().unwrap_or(0)) << 32;
        queue.deliver(buffers, block, &mask, scratch, P::DRAWS, &mut |some| match some {
            Deliveries::ForAll(event, before) => {
                let event = Some((event, round | u64::from(before)));
                let mask = if calls == 0 {
                    mask
                } else {
                    and(mask, not(muted.words(index * BLOCK_WORDS)))
                };
                // SAFETY: the queue delivers events of the channel, and the mask's rows are selected.
                calls += unsafe {
                    call_masked(code, cursors, keys, BlockMask::new(index, mask), list, event, avx2)
                };
            }
            Deliveries::Each(deliveries) => {
                let first = index * BLOCK_ROWS;
                deliveries
                    .iter()
                    .for_each(|it| prefetch_row::<P>(cursors, keys, first + it.row as usize));
                let mut count = 0;
                for &Delivery { row, earlier, event } in deliveries {
                    let (row, event) =
                        (first + row as usize, Some((event, round | u64::from(earlier))));
                    if !muted.get(row) {
                        // SAFETY: the queue delivers events of the channel, to rows of the mask.
                        unsafe { code.call_row(cursors, keys.get(row), row, event) };
                        count += 1;
                    }
                }
                calls += count;
            }
        });
        calls
    }
}

#[inline(always)]
fn prefetch_row<P: RowParam>(cursors: &P::Cursor<'_>, keys: BlockKeys<'_>, row: usize) {
    P::prefetch(cursors, row);
    if P::READS_KEY {
        keys.prefetch(row);
    }
}

/// Calls a function for the rows of a mask, and returns how many.
///
/// # Safety
/// As for [`RowFunction::call_run`], for each of the rows.
#[inline(always)]
unsafe fn call_masked<P: RowParam>(
    code: &impl RowFunction<P>,
    cursors: &mut P::Cursor<'_>,
    keys: BlockKeys<'_>,
    mask: BlockMask,
    list: &mut Vec<u16>,
    event: Option<(EventIndex, u64)>,
    avx2: Option<Avx2>,
) -> usize {
    let mut calls = 0;
    if mask.is_sparse() {
        // First a short loop that only starts the loads, so that they overlap.
        let (first, rows) = mask.list_rows(list, |row| prefetch_row::<P>(cursors, keys, row));
        for row in rows.iter().map(|&row| first + usize::from(row)) {
            // SAFETY: the caller's promise.
            unsafe { code.call_row(cursors, keys.get(row), row, event) };
        }
        calls = rows.len();
    } else {
        for rows in mask {
            calls += rows.len();
            // SAFETY: the caller's promise.
            unsafe { code.call_run(cursors, keys.all, rows, event, avx2) };
        }
    }
    calls
}
