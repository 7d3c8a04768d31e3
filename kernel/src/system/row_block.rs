//! Calling a row system or a handler for the right rows of one block.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use super::RowParam;
use super::row::Bound;
use super::row_loop::{Avx2, RowFunction};
use crate::access::{Extent, WorldCell};
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, BlockMask, and, not};
use crate::base::{Key, prefetch};
use crate::events::{Deliveries, Delivery, EventIndex};
use crate::storage::{Block, Table};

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
        table: &Table,
        block: usize,
        avx2: Option<Avx2>,
    ) -> usize {
        let keys = table.keys();
        if self.selection.extent(table) == Extent::Whole {
            let rows = block * BLOCK_ROWS..table.len().min((block + 1) * BLOCK_ROWS);
            // SAFETY: every row is selected.
            unsafe { code.call_run(cursors, keys, rows.clone(), None, avx2) };
            return rows.len();
        }
        let mask = BlockMask::new(block, self.selection.block_words(table, block));
        // SAFETY: these rows are selected.
        unsafe { call_masked(code, cursors, keys, mask, None, avx2) }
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
        scratch: &mut Vec<Delivery>,
        avx2: Option<Avx2>,
    ) -> usize {
        let ((channel, queue), table) =
            (self.handler.as_deref().expect("it takes `On`"), world.storage().table(block.table));
        let muted = &table.declares(queue.event).expect("the selection requires the event").muted;
        let (keys, index) = (table.keys(), block.index as usize);
        let mask = self.selection.block_words(table, index);
        let buffers = world.read(channel).buffers();
        // Each call draws from a stream of its own, numbered by the round and the entity's earlier calls.
        let mut handled = None;
        let round = u64::from(queue.round().unwrap_or(0)) << 32;
        let mut calls = 0;
        queue.deliver(buffers, block, &mask, scratch, !P::DRAWS, &mut |some| match some {
            Deliveries::ForAll(event, before) => {
                let event = Some((event, round | u64::from(before)));
                let mask = if calls == 0 {
                    mask
                } else {
                    and(mask, not(muted.words(index * BLOCK_WORDS)))
                };
                // SAFETY: the queue delivers events of the channel, and the mask's rows are selected.
                calls += unsafe {
                    call_masked(code, cursors, keys, BlockMask::new(index, mask), event, avx2)
                };
            }
            Deliveries::Each(deliveries) => {
                deliveries.iter().for_each(|it| prefetch_row::<P>(cursors, keys, it.row as usize));
                #[expect(clippy::unnecessary_lazy_evaluations, reason = "it clears 4 KB")]
                let mut handled =
                    P::DRAWS.then(|| handled.get_or_insert_with(|| [0u32; BLOCK_ROWS]));
                for &Delivery { row, event } in
                    deliveries.iter().filter(|it| !muted.get(it.row as usize))
                {
                    let before = handled.as_mut().map_or(0, |handled| {
                        let count = &mut handled[row as usize % BLOCK_ROWS];
                        std::mem::replace(count, *count + 1)
                    });
                    // SAFETY: the queue delivers events of the channel, to rows of the mask.
                    unsafe {
                        code.call_row(
                            cursors,
                            keys,
                            row as usize,
                            Some((event, round | u64::from(before))),
                        )
                    };
                    calls += 1;
                }
            }
        });
        calls
    }
}

#[inline(always)]
fn prefetch_row<P: RowParam>(cursors: &P::Cursor<'_>, keys: &[Key], row: usize) {
    P::prefetch(cursors, row);
    if P::DRAWS {
        prefetch(keys.as_ptr().wrapping_add(row));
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
    keys: &[Key],
    mask: BlockMask,
    event: Option<(EventIndex, u64)>,
    avx2: Option<Avx2>,
) -> usize {
    let mut calls = 0;
    if mask.is_sparse() {
        // First a short loop that only starts the loads, so that they overlap.
        let mut rows = [MaybeUninit::uninit(); BLOCK_ROWS];
        mask.rows().for_each(|row| {
            prefetch_row::<P>(cursors, keys, row);
            rows[calls % BLOCK_ROWS].write(row as u32);
            calls += 1;
        });
        for row in &rows[..calls] {
            // SAFETY: it was written above; the rest is the caller's promise.
            unsafe { code.call_row(cursors, keys, row.assume_init() as usize, event) };
        }
    } else {
        for rows in mask {
            calls += rows.len();
            // SAFETY: the caller's promise.
            unsafe { code.call_run(cursors, keys, rows, event, avx2) };
        }
    }
    calls
}
