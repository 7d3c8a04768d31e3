//! One handler's events for one run, block by block and in order.
//!
//! Order shows only among the events to one entity, so only those are sorted.

use super::bubbling::Flights;
use super::router::{Map, Router};
use super::{Channel, Delivery, LetterId, Parcel};
use crate::parallel::{Padded, Threads, share};
use crate::storage::bits::{BLOCK_ROWS, BLOCK_WORDS, ones};
use crate::storage::{Block, EventId, Storage, TableId};

/// Events that are worth a task of their own.
const ROUTER_LETTERS: usize = 4096;

/// Some of a block's events.
pub(crate) enum Mail<'a> {
    Each(&'a [Delivery]),
    /// One event for every row of the mask, each of which has had this many before.
    ForAll(LetterId, u32),
}

pub(crate) struct Inbox {
    pub(crate) event: EventId,
    reader: usize,
    first_blocks: Vec<Option<u32>>,
    blocks: usize,
    routers: Vec<Padded<Router>>,
    /// How many of the routers hold this run's events.
    in_use: usize,
    /// In order.
    published: Vec<LetterId>,
    /// Whether the parcels' own order may not be the order of keys.
    needs_sorting: bool,
    /// For an event that bubbles.
    flights: Option<Flights>,
}

impl Inbox {
    pub(crate) fn new(event: EventId, reader: usize, bubbles: bool) -> Self {
        let (first_blocks, blocks, routers, in_use, published, needs_sorting) = Default::default();
        let flights = bubbles.then(Flights::default);
        Self {
            event,
            reader,
            first_blocks,
            blocks,
            routers,
            in_use,
            published,
            needs_sorting,
            flights,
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
        self.flights.iter_mut().for_each(|flights| flights.round = 0);
        let (parcels, first) = (channel.parcels(), channel.read(self.reader));
        let letters: usize = parcels[first..].iter().map(Parcel::len).sum();
        let Some(audience) = storage.audiences.of(self.event).filter(|_| letters != 0) else {
            return;
        };
        assert!(u32::try_from(letters).is_ok(), "a handler takes fewer than 2³² events in one run");

        self.needs_sorting = parcels[first..].iter().any(|parcel| !parcel.senders.is_empty());
        self.blocks = 0;
        self.first_blocks.clear();
        self.first_blocks.resize(storage.tables.len(), None);
        for table in tables {
            self.first_blocks[table.index()] = Some(self.blocks as u32);
            self.blocks += storage.table(table).blocks();
        }

        let map = Map { storage, audience, first_blocks: &self.first_blocks, blocks: self.blocks };
        let count = if self.flights.is_some() { 1 } else { letters / ROUTER_LETTERS };
        self.in_use = count.clamp(1, 2 * threads.count);
        self.routers.resize_with(self.in_use.max(self.routers.len()), Padded::default);
        let routers = &mut self.routers[..self.in_use];
        if let Some(flights) = &mut self.flights {
            flights.launch(storage, parcels, first, &mut self.published);
            flights.advance(storage, parcels, audience, 0);
            routers[0].0.route_flights(map, &flights.all);
        } else {
            threads.for_each(routers, 0, &|part, router| {
                router.0.route(map, parcels, first, share(letters, part, self.in_use));
            });
            self.published.extend(routers.iter().flat_map(|router| &router.0.published));
        }
        self.published.sort_unstable_by_key(|letter| letter.order(parcels));
    }

    /// Moves bubbling events on to the next ancestors that listen. False if none is left.
    pub(crate) fn next_round(&mut self, parcels: &[Parcel], storage: &Storage) -> bool {
        let flights = self.flights.as_mut().filter(|flights| !flights.all.is_empty());
        let Some((flights, audience)) = flights.zip(storage.audiences.of(self.event)) else {
            return false;
        };
        flights.advance(storage, parcels, audience, 1);
        flights.round += 1;
        self.published.clear();
        let map = Map { storage, audience, first_blocks: &self.first_blocks, blocks: self.blocks };
        self.routers[0].0.route_flights(map, &flights.all);
        !flights.all.is_empty()
    }

    /// The round of bubbling, from 0. `None` for an event that does not bubble.
    #[inline]
    pub(crate) fn round(&self) -> Option<u32> {
        self.flights.as_ref().map(|flights| flights.round)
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
    /// sent and some published, all come as [`Mail::Each`] unless the handler takes them `in_bulk`,
    /// and so does not need the count.
    pub(crate) fn deliver(
        &self,
        parcels: &[Parcel],
        block: Block,
        mask: &[u64; BLOCK_WORDS],
        list: &mut Vec<Delivery>,
        in_bulk: bool,
        handle: &mut dyn FnMut(Mail<'_>),
    ) {
        let Some(Some(first_block)) = self.first_blocks.get(block.table.index()) else { return };
        list.clear();
        for router in self.routers() {
            list.extend_from_slice(router.deliveries(first_block + block.index));
        }
        if list.is_empty() {
            return (0..).zip(&self.published).for_each(|(nth, &it)| handle(Mail::ForAll(it, nth)));
        }
        list.retain(|delivery| contains(mask, delivery));

        let order = |delivery: &Delivery| delivery.letter.order(parcels);
        if self.published.is_empty() {
            if self.needs_sorting {
                let repeated = move_repeated_rows_last(list);
                repeated.sort_unstable_by(|a, b| {
                    a.row.cmp(&b.row).then_with(|| order(a).cmp(&order(b)))
                });
            }
            return handle(Mail::Each(list));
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
        for &letter in &self.published {
            let earlier;
            (earlier, sent) =
                sent.split_at(sent.partition_point(|it| order(it) < letter.order(parcels)));
            if !earlier.is_empty() {
                handle(Mail::Each(earlier));
            }
            listeners.iter_mut().for_each(|delivery| delivery.letter = letter);
            handle(if in_bulk { Mail::ForAll(letter, 0) } else { Mail::Each(listeners) });
        }
        if !sent.is_empty() {
            handle(Mail::Each(sent));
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
