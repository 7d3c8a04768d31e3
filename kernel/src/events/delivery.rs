//! The events of one block, in the order in which a handler gets them.
//!
//! Order shows only among the events to one entity, so only those are sorted. Events without fields
//! are all alike, so they have no order: each entity's are only counted. Those that are combined are only
//! brought together. For a random order, each entity's events are sorted and then shuffled.

use super::{EventBuffer, EventIndex};
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, ones};
use crate::base::{Key, Rng};

/// Clearing fewer counts than this one by one is quicker than clearing a block's.
const FEW_ROWS: usize = 64;

/// A stream, and the keys of a block's rows to fork it by.
type Shuffle<'a> = Option<(&'a Rng, &'a [Key])>;

type Mask = [u64; BLOCK_WORDS];

/// A value for each of some calls.
#[derive(Clone, Copy)]
pub(crate) enum PerCall<'a, T> {
    Same(T),
    Each(&'a [T]),
}

/// Some calls of a handler.
pub(crate) enum Deliveries<'a> {
    Listed {
        /// Counted within their block.
        rows: &'a [u16],
        events: PerCall<'a, EventIndex>,
        /// How many events each row has had before in this run. It is 0 unless that was asked for.
        earlier: PerCall<'a, u32>,
    },
    /// One event for every selected row, each of which has had this many before.
    ForAll(EventIndex, u32),
}

/// All the events for one row, in no particular order. There is at least one.
#[derive(Clone, Copy)]
pub struct Gathered<'a> {
    /// Counted within its block.
    pub(crate) row: usize,
    sent: &'a [(u16, EventIndex)],
    published: &'a [EventIndex],
    shuffle: Shuffle<'a>,
}

impl Gathered<'_> {
    #[inline]
    pub(crate) fn count(self) -> usize {
        self.sent.len() + self.published.len()
    }

    #[inline]
    pub(crate) fn nth(self, at: usize) -> EventIndex {
        self.sent.get(at).map_or_else(|| self.published[at - self.sent.len()], |it| it.1)
    }

    /// Appends them to a list, in the order in which they arrive.
    #[inline]
    pub(crate) fn append_in_order(self, buffers: &[EventBuffer], list: &mut Vec<EventIndex>) {
        let first = list.len();
        list.extend(
            self.sent.iter().map(|&(_, event)| event).chain(self.published.iter().copied()),
        );
        if let events @ [_, _, ..] = &mut list[first..] {
            events.sort_unstable_by_key(|event| event.order(buffers));
            if let Some((stream, keys)) = self.shuffle {
                stream.fork(keys[self.row].0).shuffle(events);
            }
        }
    }
}

/// The events that were sent to the rows of a block. A task keeps the memory for its next.
#[derive(Default)]
pub(crate) struct SentEvents {
    pub(super) rows: Vec<u16>,
    /// For each of `rows`, unless the events are only counted.
    pub(super) events: Vec<EventIndex>,
    /// Those two side by side, while they are sorted.
    pairs: Vec<(u16, EventIndex)>,
    counter: Counter,
    shuffled: Shuffled,
}

/// The lists of a [`Deliveries::Listed`] in random order.
#[derive(Default)]
struct Shuffled {
    rows: Vec<u16>,
    events: Vec<EventIndex>,
    earlier: Vec<u32>,
}

pub(crate) struct BlockEvents<'a> {
    pub(super) sent: &'a mut SentEvents,
    /// In order.
    pub(super) published: &'a [EventIndex],
    /// If the events are only counted: any one of them, which stands for all.
    pub(super) counted: Option<EventIndex>,
    /// Whether the buffers' own order may not be the order of keys.
    pub(super) needs_sorting: bool,
    pub(super) shuffle: Shuffle<'a>,
}

impl<'a> BlockEvents<'a> {
    /// Drops the events that were sent to rows outside a mask.
    #[inline]
    pub(crate) fn keep_only(&mut self, mask: &Mask) {
        // The router has seen that each row listens, so mostly all are selected.
        if !self.sent.rows.iter().fold(true, |all, &row| all & contains(mask, row)) {
            let mut rows = self.sent.rows.iter();
            self.sent.events.retain(|_| rows.next().is_some_and(|&row| contains(mask, row)));
            self.sent.rows.retain(|&row| contains(mask, row));
        }
    }

    /// Hands the events to `handle`, some at a time. Those that were published go to the rows of `mask`.
    #[inline(always)]
    pub(crate) fn deliver(
        self,
        buffers: &[EventBuffer],
        mask: &Mask,
        needs_counts: bool,
        handle: &mut dyn FnMut(Deliveries<'_>),
    ) {
        if self.shuffle.is_some() && self.sent.rows.len() + self.published.len() > 1 {
            self.deliver_shuffled(buffers, mask, handle);
        } else if self.sent.rows.is_empty() {
            (0..)
                .zip(self.published)
                .for_each(|(nth, &event)| handle(Deliveries::ForAll(event, nth)));
        } else {
            self.deliver_in_order(buffers, mask, needs_counts, handle);
        }
    }

    fn deliver_in_order(
        mut self,
        buffers: &[EventBuffer],
        mask: &Mask,
        needs_counts: bool,
        handle: &mut dyn FnMut(Deliveries<'_>),
    ) {
        let order = |event: &EventIndex| event.order(buffers);
        if !self.published.is_empty() {
            self.pair_up().sort_unstable_by_key(|(_, event)| order(event));
            self.separate();
        } else if self.needs_sorting {
            move_repeated_rows_last(self.pair_up())
                .sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| order(&a.1).cmp(&order(&b.1))));
            self.separate();
        }

        let (SentEvents { rows, events, pairs, counter, .. }, counted) = (self.sent, self.counted);
        let sent = rows.len();
        if needs_counts {
            counter.counts.resize(BLOCK_ROWS, 0);
            rows.extend(rows_of(*mask).take_while(|_| !self.published.is_empty()));
        }
        let mut list =
            |rows: &[u16], events: PerCall<'_, _>, handle: &mut dyn FnMut(Deliveries<'_>)| {
                if !rows.is_empty() {
                    let earlier = if needs_counts {
                        PerCall::Each(counter.count(rows))
                    } else {
                        PerCall::Same(0)
                    };
                    handle(Deliveries::Listed { rows, events, earlier });
                }
            };
        let events_in =
            |range| counted.map_or_else(|| PerCall::Each(&events[range]), PerCall::Same);
        let mut done = 0;
        for event in self.published {
            let before = pairs.partition_point(|(_, sent)| order(sent) < order(event));
            list(&rows[done..before], events_in(done..before), handle);
            match needs_counts {
                true => list(&rows[sent..], PerCall::Same(*event), handle),
                false => handle(Deliveries::ForAll(*event, 0)),
            }
            done = before;
        }
        list(&rows[done..sent], events_in(done..sent), handle);
        if needs_counts {
            counter.clear(rows);
        }
    }

    fn deliver_shuffled(
        self,
        buffers: &[EventBuffer],
        mask: &Mask,
        handle: &mut dyn FnMut(Deliveries<'_>),
    ) {
        let mut lists = std::mem::take(&mut self.sent.shuffled);
        let Self { sent, published, counted, needs_sorting, shuffle } = self;
        let Shuffled { rows, events, earlier } = &mut lists;
        let block = BlockEvents { sent: &mut *sent, published, counted, needs_sorting, shuffle };
        let mut by_row = block.gather(mask).peekable();
        while by_row.peek().is_some() {
            rows.clear();
            events.clear();
            earlier.clear();
            // Each row gets all that was published, which could be too much to list at once.
            while let Some(own) = by_row.next_if(|_| rows.len() < BLOCK_ROWS) {
                own.append_in_order(buffers, events);
                rows.resize(events.len(), own.row as u16);
                earlier.extend(0..own.count() as u32);
            }
            handle(Deliveries::Listed {
                rows,
                events: PerCall::Each(events),
                earlier: PerCall::Each(earlier),
            });
        }
        drop(by_row);
        sent.shuffled = lists;
    }

    /// The events of each row that has any. Those that were published go to the rows of `mask`.
    pub(crate) fn gather(
        mut self,
        mask: &Mask,
    ) -> impl Iterator<Item = Gathered<'a>> + Clone + use<'a> {
        move_repeated_rows_last(self.pair_up()).sort_unstable_by_key(|&(row, _)| row);
        let (published, pairs, shuffle) = (self.published, &self.sent.pairs, self.shuffle);
        let mut others = if published.is_empty() { [0; BLOCK_WORDS] } else { *mask };
        pairs.iter().map(|&(row, _)| place(row)).for_each(|(word, bit)| others[word] &= !bit);
        let sent = pairs.chunk_by(|a, b| a.0 == b.0).map(|sent| (sent[0].0, sent));
        let rows = sent.chain(rows_of(others).map(|row| (row, &[][..])));
        rows.map(move |(row, sent)| Gathered { row: row.into(), sent, published, shuffle })
    }

    fn pair_up(&mut self) -> &mut [(u16, EventIndex)] {
        let SentEvents { rows, events, pairs, .. } = self.sent;
        pairs.clear();
        match self.counted {
            Some(event) => pairs.extend(rows.iter().map(|&row| (row, event))),
            None => pairs.extend(rows.iter().copied().zip(events.iter().copied())),
        }
        pairs
    }

    fn separate(&mut self) {
        let SentEvents { rows, events, pairs, .. } = self.sent;
        rows.iter_mut().zip(&*pairs).for_each(|(row, pair)| *row = pair.0);
        events.iter_mut().zip(&*pairs).for_each(|(event, pair)| *event = pair.1);
    }
}

/// Counts the calls for each row of a block. Between blocks, every count is 0.
#[derive(Default)]
struct Counter {
    counts: Vec<u32>,
    earlier: Vec<u32>,
}

impl Counter {
    /// Counts a call for each of `rows`, and returns how many came before each.
    fn count(&mut self, rows: &[u16]) -> &[u32] {
        let counts = &mut self.counts[..BLOCK_ROWS];
        self.earlier.clear();
        self.earlier.extend(rows.iter().map(|&row| {
            let count = &mut counts[usize::from(row) % BLOCK_ROWS];
            std::mem::replace(count, *count + 1)
        }));
        &self.earlier
    }

    /// Ends a block, in which no other `rows` were counted.
    fn clear(&mut self, rows: &[u16]) {
        let counts = &mut self.counts[..BLOCK_ROWS];
        match rows.len() < FEW_ROWS {
            true => rows.iter().for_each(|&row| counts[usize::from(row) % BLOCK_ROWS] = 0),
            false => counts.fill(0),
        }
    }
}

fn rows_of(mask: Mask) -> impl Iterator<Item = u16> + Clone {
    (0..BLOCK_WORDS).flat_map(move |at| ones(mask[at]).map(move |bit| (64 * at + bit) as u16))
}

/// The word of a block's mask that holds a row, and the row's bit in it.
#[inline]
fn place(row: u16) -> (usize, u64) {
    (usize::from(row) % BLOCK_ROWS / 64, 1 << (row % 64))
}

#[inline]
fn contains(mask: &Mask, row: u16) -> bool {
    let (word, bit) = place(row);
    mask[word] & bit != 0
}

/// Gathers the events to rows that have several at the end of the list, and returns them.
fn move_repeated_rows_last(list: &mut [(u16, EventIndex)]) -> &mut [(u16, EventIndex)] {
    let (mut seen, mut repeated) = ([0; BLOCK_WORDS], [0; BLOCK_WORDS]);
    for (word, bit) in list.iter().map(|&(row, _)| place(row)) {
        repeated[word] |= seen[word] & bit;
        seen[word] |= bit;
    }
    let mut single = list.len();
    let any = repeated != [0; BLOCK_WORDS];
    for at in (0..list.len()).rev().take_while(|_| any) {
        if contains(&repeated, list[at].0) {
            single -= 1;
            list.swap(at, single);
        }
    }
    &mut list[single..]
}
