//! Calling a row system or a handler for the right rows of one block, or of several in a row.
#![allow(unsafe_code)]

use std::ops::Range;

use super::RowParam;
use super::block_mask::BlockMask;
use super::row::Bound;
use super::row_loop::{RowFunction, RowList};
use super::scattered_rows::ScatteredRows;
use super::state_gate::StateGate;
use super::streams::Streams;
use crate::access::WorldCell;
use crate::base::Wide;
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, Bits, and, not};
use crate::events::{Deliveries, EventIndex, PerCall, SentEvents};
use crate::storage::{Block, BlockKeys, Column, Storage, Table};

/// From this many listed rows for each block, it pays to look at the blocks before their rows.
const MANY_ROWS: usize = 2;

/// The memory that a task needs for the rows that it is at.
#[derive(Default)]
pub(super) struct Scratch {
    sent: SentEvents,
    scattered: ScatteredRows,
    streams: Streams,
}

impl<P: RowParam> Bound<P> {
    /// Whether a run of rows may go through several blocks, since nothing is kept or brought up to date for each.
    /// Starting a loop takes as long as some dozens of rows of a short system. A list of scattered rows always may.
    pub(super) const RUNS_CROSS_BLOCKS: bool =
        size_of::<P::Buffer>() == 0 && !(P::GATHERS || P::DRAWS || P::WRITES_STATE);

    /// A handler's event, if one was published and there is no other. It then runs as a row system does.
    #[inline(always)]
    pub(super) fn sole_event(&self) -> Option<EventIndex> {
        self.handler.as_deref().filter(|_| P::HANDLES && !P::GATHERS)?.1.sole_publication()
    }

    /// Whether a block may be run more than once, so that its changes must last until the end.
    #[inline(always)]
    pub(super) fn bubbles(&self) -> bool {
        P::HANDLES && self.handler.as_deref().is_some_and(|(_, queue)| queue.round().is_some())
    }

    /// The table's columns with states that it writes.
    #[inline(always)]
    fn written_states<'a>(&self, table: &'a Table) -> impl Iterator<Item = &'a Column> {
        self.states.iter().take_while(|_| P::WRITES_STATE).filter_map(|&it| table.column(it))
    }

    /// Brings the states that it writes up to date in a block.
    ///
    /// # Safety
    /// The block is this thread's, and no call of the system is under way in it.
    #[inline(always)]
    pub(super) unsafe fn reindex(&self, storage: &Storage, block: Block, wide: Option<Wide>) {
        for &component in self.states.iter().take_while(|_| P::WRITES_STATE) {
            // SAFETY: the system has claimed to write the component; the rest is the caller's promise.
            unsafe { storage.reindex_block(component, block, wide) }
        }
    }

    /// Calls a row system for every row of some `blocks`.
    ///
    /// # Safety
    /// The cursors were opened on this table, whose rows are all selected. The blocks are this thread's, and are
    /// only one unless its runs cross blocks.
    #[inline(always)]
    pub(super) unsafe fn visit_all(
        code: &impl RowFunction<P>,
        cursors: &mut P::Cursor<'_>,
        table: &Table,
        blocks: Range<usize>,
        Scratch { streams, .. }: &mut Scratch,
        wide: Option<Wide>,
    ) -> usize {
        let rows = blocks.start * BLOCK_ROWS..table.len().min(blocks.end * BLOCK_ROWS);
        // SAFETY: the caller's promise.
        unsafe { code.call_run(cursors, table.keys(), rows.clone(), None, streams, wide) };
        rows.len()
    }

    /// Calls a row system for the selected rows of some `blocks`, or a handler with the one `event` of them all.
    ///
    /// # Safety
    /// The cursors were opened on this table, and the blocks are this thread's. A handler has an event, which is of
    /// its channel.
    #[inline(always)]
    pub(super) unsafe fn visit(
        &self,
        code: &impl RowFunction<P>,
        cursors: &mut P::Cursor<'_>,
        (storage, table, mut blocks): (&Storage, &Table, Range<usize>),
        event: Option<EventIndex>,
        Scratch { scattered, streams, .. }: &mut Scratch,
        wide: Option<Wide>,
    ) -> usize {
        if let Some(event) = event {
            P::hold_event(cursors, event);
        }
        let (event, mut calls) = (event.map(|event| (event, 0)), 0);
        while !blocks.is_empty() {
            let start = blocks.start;
            let (rows, long_runs) = scattered.take(&self.selection, table, &mut blocks, wide);
            let (taken, first) = (start..blocks.start, start * BLOCK_ROWS);
            let are_many = rows.len() >= MANY_ROWS * taken.len();
            let keys = storage.keys_of_blocks(table.id, taken.clone(), P::READS_KEY && are_many);
            for column in self.written_states(table).filter(|_| are_many) {
                taken.clone().for_each(|block| column.prefetch_states(block));
            }
            let mut caller = Caller { code, cursors, first, keys, round: 0, streams, wide };
            // SAFETY: these rows are selected, and no call is under way when they are reindexed.
            unsafe {
                calls += caller.call_scattered(rows, event);
                if let Some((block, words)) = &long_runs {
                    calls += caller.call_runs(BlockMask::new(*block, words), event);
                }
                for index in taken {
                    self.reindex(storage, Block { table: table.id, index: index as u32 }, wide);
                }
            }
        }
        calls
    }

    /// Calls a handler for the events of a block.
    ///
    /// # Safety
    /// As for `visit`, with one block, and the queue was filled from the channel as it is now.
    #[inline(always)]
    pub(super) unsafe fn handle(
        &self,
        code: &impl RowFunction<P>,
        cursors: &mut P::Cursor<'_>,
        world: WorldCell<'_>,
        block: Block,
        Scratch { sent, scattered, streams }: &mut Scratch,
        wide: Option<Wide>,
    ) -> usize {
        let ((channel, queue), table) =
            (self.handler.as_deref().expect("it takes `On`"), world.storage().table(block.table));
        let index = block.index as usize;
        let (first, mut events) = (index * BLOCK_ROWS, queue.take(block, table.keys(), sent));
        // The router has sent events only to rows that listen. None has been muted since, because a
        // system that mutes, or writes a state that listens, has a pass of its own.
        let needs_mask = queue.has_published() || !self.selection.takes_all_listeners(table);
        let words;
        let (mask, selected) = if needs_mask {
            words = self.selection.block_words(table, index);
            let selected = BlockMask::new(index, &words);
            if selected.is_empty() {
                return 0;
            }
            events.keep_only(&words);
            (&words, selected)
        } else {
            (&[0; BLOCK_WORDS], BlockMask::new(index, &[0; BLOCK_WORDS]))
        };
        let (keys, mut calls) = (world.storage().block_keys(block, P::READS_KEY), 0);
        if P::GATHERS {
            let rows = events.gather(mask);
            rows.clone().for_each(|it| prefetch_row::<P>(cursors, keys, first + it.row));
            rows.for_each(|events| {
                let row = first + events.row;
                P::gather(cursors, events);
                // SAFETY: the queue gathers events of the channel, for selected rows.
                unsafe { code.call_row(cursors, keys.get(row), row, Some(events.nth(0)), None) };
                calls += 1;
            });
            return calls;
        }
        let muted =
            P::MUTES.then(|| table.declares(queue.handled.event)).flatten().map(|it| &it.muted);
        let reselect = || {
            // SAFETY: the caller's promise, and the gate is asked only between two calls.
            unsafe { self.reindex(world.storage(), block, wide) };
            self.selection.block_words(table, index)
        };
        let listens = |row| {
            // SAFETY: as above. Whoever else writes a state that hears the event waits for this pass.
            unsafe { table.listens_by_values(queue.handled.event, row) }
        };
        self.written_states(table).for_each(|it| it.prefetch_states(index));
        let stale = self.written_states(table).map(|it| it.stale().in_block(index));
        let gate = P::WRITES_STATE.then(|| StateGate::new(stale, &listens, &reselect)).flatten();
        let round = u64::from(queue.round().unwrap_or(0)) << 32;
        let mut caller = Caller { code, cursors, first, keys, round, streams, wide };
        events.deliver(world.read(channel).buffers(), mask, P::DRAWS, &mut |some| {
            calls += match some {
                Deliveries::ForAll(event, earlier) => {
                    // Earlier calls may have muted some rows, or changed their states.
                    let has_changed = calls != 0 && (muted.is_some() || gate.is_some());
                    let left = has_changed.then(|| {
                        let mask = gate.as_ref().map_or(*mask, |gate| and(*mask, gate.refresh()));
                        muted.map_or(mask, |it| and(mask, not(it.words(index * BLOCK_WORDS))))
                    });
                    let mask = left.as_ref().map_or(selected, |left| BlockMask::new(index, left));
                    // SAFETY: the queue delivers events of the channel, and the mask's rows are selected.
                    unsafe {
                        let event = Some((event, earlier));
                        match mask.is_sparse() {
                            true => caller.call_scattered(scattered.of_mask(mask, wide), event),
                            false => caller.call_runs(mask, event),
                        }
                    }
                }
                Deliveries::Listed { rows, events, earlier } => {
                    caller.prefetch(rows);
                    if let PerCall::Each(events) = events {
                        events.iter().for_each(|&it| P::prefetch_event(caller.cursors, it));
                    }
                    // SAFETY: the queue delivers events of the channel, to selected rows.
                    unsafe {
                        caller.call_listed(rows, Some((events, earlier)), muted, gate.as_ref())
                    }
                }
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

/// A function, and what its calls in some blocks share.
struct Caller<'a, 'w, Code, P: RowParam> {
    code: &'a Code,
    cursors: &'a mut P::Cursor<'w>,
    /// The row from which those of a list are counted.
    first: usize,
    keys: BlockKeys<'a>,
    /// The round of bubbling, in the upper half. With the number of an entity's earlier calls in the lower,
    /// it gives each call of a handler a random stream of its own.
    round: u64,
    streams: &'a mut Streams,
    wide: Option<Wide>,
}

impl<Code: RowFunction<P>, P: RowParam> Caller<'_, '_, Code, P> {
    /// Calls it for the rows of a mask, and returns how many. A handler gets an event, and is told how
    /// many each row has had before.
    ///
    /// # Safety
    /// As for [`RowFunction::call_run`], for each of the rows.
    #[inline(always)]
    unsafe fn call_runs(&mut self, mask: BlockMask<'_>, event: Option<(EventIndex, u32)>) -> usize {
        let event = event.map(|(event, earlier)| (event, self.round | u64::from(earlier)));
        let mut calls = 0;
        for rows in mask.runs() {
            calls += rows.len();
            // SAFETY: the caller's promise.
            unsafe {
                self.code.call_run(
                    self.cursors,
                    self.keys.all,
                    rows,
                    event,
                    self.streams,
                    self.wide,
                )
            };
        }
        calls
    }

    /// The same for a list of rows.
    ///
    /// # Safety
    /// As for [`RowFunction::call_list`].
    #[inline(always)]
    unsafe fn call_scattered(&mut self, rows: &[u16], event: Option<(EventIndex, u32)>) -> usize {
        if rows.is_empty() {
            return 0;
        }
        self.prefetch(rows);
        let events = event.map(|(event, earlier)| (PerCall::Same(event), PerCall::Same(earlier)));
        // SAFETY: the caller's promise.
        unsafe { self.call_listed(rows, events, None, None) }
    }

    /// A short loop that only starts the loads, so that they overlap.
    #[inline(always)]
    fn prefetch(&self, rows: &[u16]) {
        for &row in rows {
            prefetch_row::<P>(self.cursors, self.keys, self.first + usize::from(row));
        }
    }

    /// Calls it for a list of rows that have been prefetched, but for those that are `muted` when their turn
    /// comes, or that the `gate` does not admit then.
    ///
    /// # Safety
    /// As for [`RowFunction::call_list`].
    #[inline(always)]
    unsafe fn call_listed(
        &mut self,
        rows: &[u16],
        events: Option<(PerCall<'_, EventIndex>, PerCall<'_, u32>)>,
        muted: Option<&Bits>,
        gate: Option<&StateGate<'_>>,
    ) -> usize {
        let (&mut Self { first, keys, wide, .. }, (events, earlier)) = (&mut *self, events.unzip());
        let earlier = earlier.map(|earlier| (self.round, earlier));
        let streams = P::stream(self.cursors)
            .map_or(&[][..], |it| self.streams.derive(&it, (keys, first, rows), earlier, wide));
        let events = match &events {
            Some(PerCall::Same(event)) => std::slice::from_ref(event),
            Some(PerCall::Each(events)) => events,
            None => &[],
        };
        let list = RowList { first, rows, keys, events, streams, muted, gate };
        // SAFETY: the caller's promise, and a system that draws has just been given a stream for each row.
        unsafe { self.code.call_list(self.cursors, &list) }
    }
}
