//! One handler's events for one run, grouped by the block that they go to.

use super::bubbling::BubblingEvents;
use super::delivery::{BlockEvents, SentEvents};
use super::router::{Destinations, NOBODY, Router};
use super::{Address, Channel, EventBuffer, EventIndex, LostEvents};
use crate::base::bits::{BLOCK_ROWS, ones};
use crate::base::{Key, Padded, Rng, Threads, share};
use crate::storage::{Block, Event, EventId, Storage, TableId};

/// Events that are worth a task of their own.
const ROUTER_EVENTS: usize = 1024;
/// A router should also have this many for each block.
const BLOCK_EVENTS: usize = 4;
/// From this many events for each page of slots, it pays to find the pages' rows first.
const PAGE_EVENTS: usize = 8;

/// What a queue needs to know of its type of event.
#[derive(Clone, Copy)]
pub(crate) struct Handled {
    pub(crate) event: EventId,
    pub(crate) bubbles: bool,
    pub(crate) is_shuffled: bool,
    has_fields: bool,
    is_combined: bool,
}

impl Handled {
    pub(crate) fn of<E: Event>(event: EventId) -> Self {
        let (has_fields, is_combined) = (size_of::<E>() != 0, E::COMBINE.is_some());
        Self { event, bubbles: E::BUBBLES, is_shuffled: E::IS_SHUFFLED, has_fields, is_combined }
    }
}

pub(crate) struct HandlerQueue {
    pub(crate) handled: Handled,
    reader: usize,
    /// As in [`Destinations`].
    first_rows: Vec<u32>,
    page_rows: Vec<u32>,
    blocks: usize,
    /// The handler's tables, each with the number of its first block.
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
    /// If the events arrive in random order: the stream for that.
    shuffle: Option<Rng>,
    /// For an event that bubbles.
    bubbling: Option<BubblingEvents>,
}

impl HandlerQueue {
    pub(crate) fn new(handled: Handled, reader: usize) -> Self {
        let (first_rows, blocks, tables, routers, in_use, published, needs_sorting, counted) =
            Default::default();
        let bubbling = handled.bubbles.then(BubblingEvents::default);
        Self {
            handled,
            reader,
            first_rows,
            page_rows: Vec::new(),
            blocks,
            tables,
            routers,
            in_use,
            published,
            needs_sorting,
            counted,
            shuffle: None,
            bubbling,
        }
    }

    /// Takes the channel's unread events, for the rows of `tables`.
    pub(crate) fn fill(
        &mut self,
        channel: &Channel,
        storage: &Storage,
        tables: impl Iterator<Item = TableId>,
        shuffle: Option<Rng>,
        threads: Threads,
    ) {
        self.in_use = 0;
        self.published.clear();
        self.bubbling.iter_mut().for_each(|bubbling| bubbling.round = 0);
        let (buffers, first) = (channel.buffers(), channel.read(self.reader));
        let events: usize = buffers[first..].iter().map(EventBuffer::len).sum();
        let Some(listening) = storage.listeners.of(self.handled.event).filter(|_| events != 0)
        else {
            return self.count_losses_one_by_one(channel, first, storage);
        };
        assert!(u32::try_from(events).is_ok(), "a handler takes fewer than 2³² events in one run");

        self.needs_sorting = buffers[first..].iter().any(|buffer| !buffer.senders.is_empty());
        let any = EventIndex::all(buffers, first).next();
        self.counted = any.filter(|_| !self.handled.has_fields && self.bubbling.is_none());
        self.shuffle = shuffle.filter(|_| self.counted.is_none() && !self.handled.is_combined);
        self.blocks = 0;
        self.tables.clear();
        self.first_rows.clear();
        self.first_rows.resize(storage.tables.len(), NOBODY);
        for table in tables {
            self.first_rows[table.index()] = (self.blocks * BLOCK_ROWS) as u32;
            self.tables.push((self.blocks as u32, table));
            self.blocks += storage.table(table).blocks();
        }
        assert!(
            self.blocks < u32::MAX as usize / BLOCK_ROWS,
            "a handler has fewer than 2²² blocks"
        );
        let pages = storage.entities.locator().pages();
        self.page_rows.clear();
        self.page_rows.reserve(pages.len());
        if events >= PAGE_EVENTS * pages.len() {
            self.page_rows.extend(pages.iter().map(
                |at| match self.first_rows.get(at.table.index()) {
                    Some(&first) if first != NOBODY => first + at.row() as u32,
                    _ => NOBODY,
                },
            ));
        }

        let to = Destinations {
            storage,
            listening,
            first_rows: &self.first_rows,
            page_rows: &self.page_rows,
            blocks: self.blocks,
            are_counted: self.counted.is_some(),
        };
        // Each block later reads from every router, so there are few.
        let least = ROUTER_EVENTS.max(BLOCK_EVENTS * self.blocks);
        let count = if self.bubbling.is_some() { 1 } else { events / least };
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
        match self.bubbling {
            Some(_) => self.count_losses_one_by_one(channel, first, storage),
            None => self.count_losses(channel, events),
        }
        if self.bubbling.is_none() && self.routers().all(|router| router.routed == 0) {
            // This spares each block from asking them.
            self.in_use = 0;
        }
        self.published.sort_unstable_by_key(|event| event.order(buffers));
    }

    /// Every handler gets every event, so only a channel's first reader counts those that are lost.
    fn count_losses(&self, channel: &Channel, events: usize) {
        if self.reader == 0 {
            let unknown: usize = self.routers().map(|router| router.unknown_keys).sum();
            let routed: usize = self.routers().map(|router| router.routed).sum();
            let unheard = (events - self.published.len() - unknown - routed) as u64;
            channel.losses.add(LostEvents { unknown_key: unknown as u64, unheard, no_handler: 0 });
        }
    }

    /// The same for events that bubble, or that no table declares.
    #[inline]
    fn count_losses_one_by_one(&self, channel: &Channel, first: usize, storage: &Storage) {
        let buffers = channel.buffers();
        for event in EventIndex::all(buffers, first).take_while(|_| self.reader == 0) {
            let (address, mut lost) = (event.address(buffers), LostEvents::default());
            match (address, address.resolve(storage)) {
                (Address::Listeners, _) => continue,
                (_, Some(_)) if self.handled.bubbles => continue,
                (Address::Key(_), None) => lost.unknown_key = 1,
                _ => lost.unheard = 1,
            }
            channel.losses.add(lost);
        }
    }

    /// Moves bubbling events on to the next ancestors that listen. False if none is left.
    pub(crate) fn next_round(&mut self, buffers: &[EventBuffer], storage: &Storage) -> bool {
        let bubbling = self.bubbling.as_mut().filter(|bubbling| !bubbling.all.is_empty());
        let Some((bubbling, listening)) = bubbling.zip(storage.listeners.of(self.handled.event))
        else {
            return false;
        };
        bubbling.advance(storage, buffers, listening, 1);
        bubbling.round += 1;
        self.published.clear();
        let to = Destinations {
            storage,
            listening,
            first_rows: &self.first_rows,
            page_rows: &self.page_rows,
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

    /// The event that was published, if no other is to be delivered.
    #[inline]
    pub(crate) fn sole_publication(&self) -> Option<EventIndex> {
        match self.published[..] {
            [event] if self.in_use == 0 => Some(event),
            _ => None,
        }
    }

    #[inline]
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

    /// Gives the events of a block to a task, which delivers them. `keys` are those of its table.
    #[inline(always)]
    pub(crate) fn take<'a>(
        &'a self,
        block: Block,
        keys: &'a [Key],
        sent: &'a mut SentEvents,
    ) -> BlockEvents<'a> {
        sent.rows.clear();
        sent.events.clear();
        if let Some(&first_row) =
            self.first_rows.get(block.table.index()).filter(|&&it| it != NOBODY)
        {
            for router in self.routers() {
                let (rows, events) = router.of_block(first_row / BLOCK_ROWS as u32 + block.index);
                if !rows.is_empty() {
                    sent.rows.extend_from_slice(rows);
                    sent.events.extend_from_slice(events);
                }
            }
        }
        let Self { published, counted, needs_sorting, .. } = self;
        let shuffle =
            self.shuffle.as_ref().map(|it| (it, &keys[block.index as usize * BLOCK_ROWS..]));
        BlockEvents { sent, published, counted: *counted, needs_sorting: *needs_sorting, shuffle }
    }
}
