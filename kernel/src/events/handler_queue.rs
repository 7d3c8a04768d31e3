//! One handler's events for one run, block by block and in order.
//!
//! Order shows only among the events to one entity, so only those are sorted.

use super::bubbling::BubblingEvents;
use super::router::{Destinations, Router};
use super::{Channel, Delivery, EventBuffer, EventIndex};
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, ones};
use crate::base::{Padded, Threads, share};
use crate::storage::{Block, EventId, Storage, TableId};

/// Events that are worth a task of their own.
const ROUTER_EVENTS: usize = 4096;

/// Some of a block's events.
pub(crate) enum Deliveries<'a> {
    Each(&'a [Delivery]),
    /// One event for every row of the mask, each of which has had this many before.
    ForAll(EventIndex, u32),
}

pub(crate) struct HandlerQueue {
    pub(crate) event: EventId,
    reader: usize,
    first_blocks: Vec<Option<u32>>,
    blocks: usize,
    routers: Vec<Padded<Router>>,
    /// How many of the routers hold this run's events.
    in_use: usize,
    /// In order.
    published: Vec<EventIndex>,
    /// Whether the buffers' own order may not be the order of keys.
    needs_sorting: bool,
    /// For an event that bubbles.
    bubbling: Option<BubblingEvents>,
}

impl HandlerQueue {
    pub(crate) fn new(event: EventId, reader: usize, bubbles: bool) -> Self {
        let (first_blocks, blocks, routers, in_use, published, needs_sorting) = Default::default();
        let bubbling = bubbles.then(BubblingEvents::default);
        Self {
            event,
            reader,
            first_blocks,
            blocks,
            routers,
            in_use,
            published,
            needs_sorting,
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
        self.blocks = 0;
        self.first_blocks.clear();
        self.first_blocks.resize(storage.tables.len(), None);
        for table in tables {
            self.first_blocks[table.index()] = Some(self.blocks as u32);
            self.blocks += storage.table(table).blocks();
        }

        let map = Destinations {
            storage,
            listening,
            first_blocks: &self.first_blocks,
            blocks: self.blocks,
        };
        let count = if self.bubbling.is_some() { 1 } else { events / ROUTER_EVENTS };
        self.in_use = count.clamp(1, 2 * threads.count);
        self.routers.resize_with(self.in_use.max(self.routers.len()), Padded::default);
        let routers = &mut self.routers[..self.in_use];
        if let Some(bubbling) = &mut self.bubbling {
            bubbling.start(storage, buffers, first, &mut self.published);
            bubbling.advance(storage, buffers, listening, 0);
            routers[0].0.route_bubbling(map, &bubbling.all);
        } else {
            threads.for_each(routers, 0, &|part, router| {
                router.0.route(map, buffers, first, share(events, part, self.in_use));
            });
            self.published.extend(routers.iter().flat_map(|router| &router.0.published));
        }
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
        let map = Destinations {
            storage,
            listening,
            first_blocks: &self.first_blocks,
            blocks: self.blocks,
        };
        self.routers[0].0.route_bubbling(map, &bubbling.all);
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
        self.routers[..self.in_use].iter().map(|router| &router.0).filter(|it| !it.hit.is_empty())
    }

    /// The blocks that events were sent to, some of them more than once.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = Block> {
        self.routers().flat_map(|router| &router.hit).map(|&(_, block)| block)
    }

    /// Hands the events for the rows in a block's `mask` to `handle`, some at a time. Where some are
    /// sent and some published, all come as [`Deliveries::Each`] unless the handler takes them `in_bulk`,
    /// and so does not need the count.
    pub(crate) fn deliver(
        &self,
        buffers: &[EventBuffer],
        block: Block,
        mask: &[u64; BLOCK_WORDS],
        list: &mut Vec<Delivery>,
        in_bulk: bool,
        handle: &mut dyn FnMut(Deliveries<'_>),
    ) {
        let Some(Some(first_block)) = self.first_blocks.get(block.table.index()) else { return };
        list.clear();
        for router in self.routers() {
            list.extend_from_slice(router.deliveries(first_block + block.index));
        }
        if list.is_empty() {
            return (0..)
                .zip(&self.published)
                .for_each(|(nth, &it)| handle(Deliveries::ForAll(it, nth)));
        }
        list.retain(|delivery| contains(mask, delivery));

        let order = |delivery: &Delivery| delivery.event.order(buffers);
        if self.published.is_empty() {
            if self.needs_sorting {
                let repeated = move_repeated_rows_last(list);
                repeated.sort_unstable_by(|a, b| {
                    a.row.cmp(&b.row).then_with(|| order(a).cmp(&order(b)))
                });
            }
            return handle(Deliveries::Each(list));
        }

        list.sort_unstable_by_key(order);
        let sent = list.len();
        for (word, &rows) in mask.iter().enumerate().filter(|_| !in_bulk) {
            let first = block.index as usize * BLOCK_ROWS + 64 * word;
            list.extend(
                ones(rows).map(|bit| Delivery { row: (first + bit) as u32, ..Default::default() }),
            );
        }
        let (sent, listeners) = list.split_at_mut(sent);
        let mut sent = &*sent;
        for &event in &self.published {
            let earlier;
            (earlier, sent) =
                sent.split_at(sent.partition_point(|it| order(it) < event.order(buffers)));
            if !earlier.is_empty() {
                handle(Deliveries::Each(earlier));
            }
            listeners.iter_mut().for_each(|delivery| delivery.event = event);
            handle(if in_bulk {
                Deliveries::ForAll(event, 0)
            } else {
                Deliveries::Each(listeners)
            });
        }
        if !sent.is_empty() {
            handle(Deliveries::Each(sent));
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
