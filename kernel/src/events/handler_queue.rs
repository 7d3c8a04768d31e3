//! One handler's events for one run, block by block and in order.
//!
//! Order shows only among the events to one entity, so only those are sorted. Events without fields
//! are all alike, so they have no order: each entity's are only counted. Those that are combined are only
//! brought together.

use super::bubbling::BubblingEvents;
use super::router::{Destinations, Router};
use super::{Channel, EventBuffer, EventIndex};
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, ones};
use crate::base::{Padded, Threads, share};
use crate::storage::{Block, EventId, Storage, TableId};

/// Events that are worth a task of their own.
const ROUTER_EVENTS: usize = 4096;

/// One call of a handler.
#[derive(Clone, Copy, Default)]
pub(crate) struct Delivery {
    /// Counted within its block.
    pub(crate) row: u32,
    /// How many events the row has had before in this run, if that was asked for.
    pub(crate) earlier: u32,
    pub(crate) event: EventIndex,
}

/// The memory that one task needs to deliver a block's events.
#[derive(Default)]
pub(crate) struct DeliveryScratch {
    list: Vec<Delivery>,
    /// The events so far of each row of the block. They are all zero between blocks.
    counts: Vec<u32>,
}

/// Some of a block's events.
pub(crate) enum Deliveries<'a> {
    Each(&'a [Delivery]),
    /// One event for every row of the mask, each of which has had this many before.
    ForAll(EventIndex, u32),
}

/// All the events for one row, in no particular order. There is at least one.
#[derive(Clone, Copy)]
pub struct Gathered<'a> {
    /// Counted within its block.
    pub(crate) row: usize,
    sent: &'a [Delivery],
    published: &'a [EventIndex],
}

impl Gathered<'_> {
    #[inline]
    pub(crate) fn count(self) -> usize {
        self.sent.len() + self.published.len()
    }

    #[inline]
    pub(crate) fn nth(self, at: usize) -> EventIndex {
        self.sent.get(at).map_or_else(|| self.published[at - self.sent.len()], |it| it.event)
    }
}

pub(crate) struct HandlerQueue {
    pub(crate) event: EventId,
    reader: usize,
    /// The blocks of the handler's tables are numbered in one sequence. This has each table's first number.
    first_blocks: Vec<Option<u32>>,
    blocks: usize,
    /// The tables that have such numbers, each with its first.
    tables: Vec<(u32, TableId)>,
    routers: Vec<Padded<Router>>,
    /// How many of the routers hold this run's events.
    in_use: usize,
    /// In order.
    published: Vec<EventIndex>,
    /// Whether the buffers' own order may not be the order of keys.
    needs_sorting: bool,
    /// If the events are only counted: any one of them, which stands for all.
    counted: Option<EventIndex>,
    has_fields: bool,
    /// For an event that bubbles.
    bubbling: Option<BubblingEvents>,
}

impl HandlerQueue {
    pub(crate) fn new(event: EventId, reader: usize, bubbles: bool, has_fields: bool) -> Self {
        let (first_blocks, blocks, tables, routers, in_use, published, needs_sorting, counted) =
            Default::default();
        let bubbling = bubbles.then(BubblingEvents::default);
        Self {
            event,
            reader,
            first_blocks,
            blocks,
            tables,
            routers,
            in_use,
            published,
            needs_sorting,
            counted,
            has_fields,
            bubbling,
        }
    }

    /// Takes the channel's unread events, for the rows of `tables`.
    pub(crate) fn fill(
        &mut self,
        channel: &Channel,
        storage: &Storage,
        tables: impl Iterator<Item = TableId>,
        threads: Threads,
    ) {
        self.in_use = 0;
        self.published.clear();
        self.bubbling.iter_mut().for_each(|bubbling| bubbling.round = 0);
        let (buffers, first) = (channel.buffers(), channel.read(self.reader));
        let events: usize = buffers[first..].iter().map(EventBuffer::len).sum();
        let Some(listening) = storage.listeners.of(self.event).filter(|_| events != 0) else {
            return;
        };
        assert!(u32::try_from(events).is_ok(), "a handler takes fewer than 2³² events in one run");

        self.needs_sorting = buffers[first..].iter().any(|buffer| !buffer.senders.is_empty());
        let any = EventIndex::all(buffers, first).next();
        self.counted = any.filter(|_| !self.has_fields && self.bubbling.is_none());
        self.blocks = 0;
        self.tables.clear();
        self.first_blocks.clear();
        self.first_blocks.resize(storage.tables.len(), None);
        for table in tables {
            self.first_blocks[table.index()] = Some(self.blocks as u32);
            self.tables.push((self.blocks as u32, table));
            self.blocks += storage.table(table).blocks();
        }
        assert!(
            self.blocks <= u32::MAX as usize / BLOCK_ROWS,
            "a handler has fewer than 2²² blocks"
        );

        let to = Destinations {
            storage,
            listening,
            first_blocks: &self.first_blocks,
            blocks: self.blocks,
            are_counted: self.counted.is_some(),
        };
        let count = if self.bubbling.is_some() { 1 } else { events / ROUTER_EVENTS };
        // Each block later reads from every router, so there are few.
        let (tasks, divisible) = threads.shares_for_each_thread(2, count);
        self.in_use = tasks;
        self.routers.resize_with(self.in_use.max(self.routers.len()), Padded::default);
        let routers = &mut self.routers[..self.in_use];
        if let Some(bubbling) = &mut self.bubbling {
            bubbling.start(storage, buffers, first, &mut self.published);
            bubbling.advance(storage, buffers, listening, 0);
            routers[0].0.route_bubbling(to, &bubbling.all);
        } else {
            threads.for_each(routers, 0, &|part, router| {
                router.0.route(to, buffers, first, share(events, part, self.in_use));
            });
            self.published.extend(routers.iter().flat_map(|router| &router.0.published));
        }
        drop(divisible);
        self.published.sort_unstable_by_key(|event| event.order(buffers));
    }

    /// Moves bubbling events on to the next ancestors that listen. False if none is left.
    pub(crate) fn next_round(&mut self, buffers: &[EventBuffer], storage: &Storage) -> bool {
        let bubbling = self.bubbling.as_mut().filter(|bubbling| !bubbling.all.is_empty());
        let Some((bubbling, listening)) = bubbling.zip(storage.listeners.of(self.event)) else {
            return false;
        };
        bubbling.advance(storage, buffers, listening, 1);
        bubbling.round += 1;
        self.published.clear();
        let to = Destinations {
            storage,
            listening,
            first_blocks: &self.first_blocks,
            blocks: self.blocks,
            are_counted: self.counted.is_some(),
        };
        self.routers[0].0.route_bubbling(to, &bubbling.all);
        !bubbling.all.is_empty()
    }

    /// The round of bubbling, from 0. `None` for an event that does not bubble.
    #[inline]
    pub(crate) fn round(&self) -> Option<u32> {
        self.bubbling.as_ref().map(|bubbling| bubbling.round)
    }

    /// Whether every listener has an event.
    pub(crate) fn has_published(&self) -> bool {
        !self.published.is_empty()
    }

    fn routers(&self) -> impl Iterator<Item = &Router> {
        self.routers[..self.in_use].iter().map(|router| &router.0)
    }

    /// Visits the blocks that events were sent to, in order.
    pub(crate) fn for_each_block(&self, mut visit: impl FnMut(Block)) {
        let words = if self.in_use == 0 { 0 } else { self.blocks.div_ceil(64) };
        let mut tables = &self.tables[..];
        for word in 0..words {
            let hit = self.routers().fold(0, |hit, router| hit | router.hit[word]);
            for number in ones(hit).map(|bit| (64 * word + bit) as u32) {
                while tables.get(1).is_some_and(|&(first, _)| first <= number) {
                    tables = &tables[1..];
                }
                visit(Block { table: tables[0].1, index: number - tables[0].0 });
            }
        }
    }

    /// Hands the events for the rows in a block's `mask` to `handle`, some at a time. Each says how many
    /// its row has had before only if the handler `needs_counts`.
    pub(crate) fn deliver(
        &self,
        buffers: &[EventBuffer],
        block: Block,
        mask: &[u64; BLOCK_WORDS],
        DeliveryScratch { list, counts }: &mut DeliveryScratch,
        needs_counts: bool,
        handle: &mut dyn FnMut(Deliveries<'_>),
    ) {
        self.list_sent(block, mask, list);
        if list.is_empty() {
            return (0..)
                .zip(&self.published)
                .for_each(|(nth, &it)| handle(Deliveries::ForAll(it, nth)));
        }

        // Taken out, so that a handler's panic cannot leave counts behind.
        let mut taken = std::mem::take(counts);
        taken.resize(BLOCK_ROWS, 0);
        let mut handle_each = |some: &mut [Delivery], handle: &mut dyn FnMut(Deliveries<'_>)| {
            for delivery in some.iter_mut().filter(|_| needs_counts) {
                let count = &mut taken[delivery.row as usize];
                delivery.earlier = std::mem::replace(count, *count + 1);
            }
            if !some.is_empty() {
                handle(Deliveries::Each(some));
            }
        };

        let order = |delivery: &Delivery| delivery.event.order(buffers);
        if self.published.is_empty() {
            if self.needs_sorting {
                let repeated = move_repeated_rows_last(list);
                repeated.sort_unstable_by(|a, b| {
                    a.row.cmp(&b.row).then_with(|| order(a).cmp(&order(b)))
                });
            }
            handle_each(list, handle);
        } else {
            list.sort_unstable_by_key(order);
            let sent = list.len();
            for (word, &rows) in mask.iter().enumerate().filter(|_| needs_counts) {
                let listener =
                    |bit| Delivery { row: (64 * word + bit) as u32, ..Default::default() };
                list.extend(ones(rows).map(listener));
            }
            let (mut sent, listeners) = list.split_at_mut(sent);
            for &event in &self.published {
                let earlier = sent.partition_point(|it| order(it) < event.order(buffers));
                handle_each(sent.split_off_mut(..earlier).expect("it is a part"), handle);
                listeners.iter_mut().for_each(|delivery| delivery.event = event);
                match needs_counts {
                    true => handle_each(listeners, handle),
                    false => handle(Deliveries::ForAll(event, 0)),
                }
            }
            handle_each(sent, handle);
        }
        match list.len() {
            _ if !needs_counts => {}
            ..128 => list.iter().for_each(|it| taken[it.row as usize] = 0),
            _ => taken.fill(0),
        }
        *counts = taken;
    }

    /// The events of each row in a block's `mask` that has any.
    pub(crate) fn gather<'a>(
        &'a self,
        block: Block,
        mask: &[u64; BLOCK_WORDS],
        DeliveryScratch { list, .. }: &'a mut DeliveryScratch,
    ) -> impl Iterator<Item = Gathered<'a>> + Clone + use<'a> {
        self.list_sent(block, mask, list);
        move_repeated_rows_last(list).sort_unstable_by_key(|delivery| delivery.row);
        let published = &self.published[..];
        let mut others = if published.is_empty() { [0; BLOCK_WORDS] } else { *mask };
        list.iter().map(place).for_each(|(word, bit)| others[word] &= !bit);
        let others =
            (0..BLOCK_WORDS).flat_map(move |at| ones(others[at]).map(move |bit| 64 * at + bit));
        let sent = list.chunk_by(|a, b| a.row == b.row).map(|sent| (sent[0].row as usize, sent));
        let rows = sent.chain(others.map(|row| (row, &[][..])));
        rows.map(move |(row, sent)| Gathered { row, sent, published })
    }

    /// Lists the events that were sent to the rows in a block's `mask`.
    #[inline]
    fn list_sent(&self, block: Block, mask: &[u64; BLOCK_WORDS], list: &mut Vec<Delivery>) {
        list.clear();
        let Some(Some(first_block)) = self.first_blocks.get(block.table.index()) else { return };
        let parts = self.routers().map(|it| it.of_block(first_block + block.index));
        for (rows, events) in parts.filter(|(rows, _)| !rows.is_empty()) {
            let delivery = |row: &u16, event| Delivery { row: (*row).into(), earlier: 0, event };
            match self.counted {
                Some(event) => list.extend(rows.iter().map(|row| delivery(row, event))),
                None => list.extend(rows.iter().zip(events).map(|(row, &it)| delivery(row, it))),
            }
        }
        // The router has seen that each listens, so mostly all are selected.
        if !list.iter().fold(true, |all, delivery| all & contains(mask, delivery)) {
            list.retain(|delivery| contains(mask, delivery));
        }
    }
}

/// The word of a block's mask that holds a delivery's row, and the row's bit in it.
#[inline]
fn place(delivery: &Delivery) -> (usize, u64) {
    (delivery.row as usize % BLOCK_ROWS / 64, 1 << (delivery.row % 64))
}

#[inline]
fn contains(mask: &[u64; BLOCK_WORDS], delivery: &Delivery) -> bool {
    let (word, bit) = place(delivery);
    mask[word] & bit != 0
}

/// Gathers the deliveries to rows that have several at the end of the list, and returns them.
fn move_repeated_rows_last(list: &mut [Delivery]) -> &mut [Delivery] {
    let (mut seen, mut repeated) = ([0; BLOCK_WORDS], [0; BLOCK_WORDS]);
    for (word, bit) in list.iter().map(place) {
        repeated[word] |= seen[word] & bit;
        seen[word] |= bit;
    }
    let mut single = list.len();
    for at in (0..list.len()).rev() {
        if contains(&repeated, &list[at]) {
            single -= 1;
            list.swap(at, single);
        }
    }
    &mut list[single..]
}
