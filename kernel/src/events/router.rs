//! Finding the rows that a share of the events is for, and grouping them by block.
//!
//! Every step of it is a random access. Each has a short loop of its own over a few hundred events,
//! so that the processor has many cache misses in flight and no mispredicted branch between them.
//! The grouping is a counting sort over the blocks that were hit, so the cost follows the events.

use std::ops::Range;

use super::bubbling::BubblingEvent;
use super::buffer::PackedAddress;
use super::{Address, EventBuffer, EventIndex};
use crate::base::Entity;
use crate::base::bits::{BLOCK_ROWS, Bits};
use crate::storage::{Block, Slot, Storage};

const CHUNK: usize = 256;

/// One call of a handler.
#[derive(Clone, Copy, Default)]
pub(crate) struct Delivery {
    pub(crate) row: u32,
    pub(crate) event: EventIndex,
}

/// Where a handler's events can go.
#[derive(Clone, Copy)]
pub(super) struct Destinations<'a> {
    pub(super) storage: &'a Storage,
    pub(super) listening: &'a Bits,
    /// The blocks of the handler's tables are numbered in one sequence. This has each table's first number.
    pub(super) first_blocks: &'a [Option<u32>],
    pub(super) blocks: usize,
}

#[derive(Default)]
pub(super) struct Router {
    /// With the number of their block, in the order of the buffers.
    found: Vec<(u32, Delivery)>,
    /// The same, grouped by block.
    grouped: Vec<Delivery>,
    /// For each block, its part of `grouped`. Empty for those that were not hit.
    ranges: Vec<Range<u32>>,
    /// The blocks that were hit, with their numbers.
    pub(super) hit: Vec<(u32, Block)>,
    pub(super) published: Vec<EventIndex>,
}

impl Router {
    pub(super) fn deliveries(&self, block: u32) -> &[Delivery] {
        let Range { start, end } = self.ranges[block as usize];
        &self.grouped[start as usize..end as usize]
    }

    /// Routes some `events`, which are counted from the start of the buffer `first`.
    pub(super) fn route(
        &mut self,
        map: Destinations<'_>,
        buffers: &[EventBuffer],
        first: usize,
        events: Range<usize>,
    ) {
        self.clear(map);
        let mut before = 0;
        for (number, buffer) in buffers.iter().enumerate().skip(first) {
            let end = events.end.saturating_sub(before).min(buffer.len());
            for start in (events.start.saturating_sub(before)..end).step_by(CHUNK) {
                let event_at =
                    |offset| EventIndex { buffer: number as u32, index: (start + offset) as u32 };
                self.find(map, event_at, &buffer.addresses[start..end.min(start + CHUNK)]);
            }
            before += buffer.len();
        }
        self.group();
    }

    /// Routes bubbling events to where they are now.
    pub(super) fn route_bubbling(&mut self, map: Destinations<'_>, bubbling: &[BubblingEvent]) {
        self.clear(map);
        for bubbling in bubbling.chunks(CHUNK) {
            let mut addresses = [Address::Listeners.pack(); CHUNK];
            addresses
                .iter_mut()
                .zip(bubbling)
                .for_each(|(to, it)| *to = Address::Entity(it.at).pack());
            self.find(map, |offset| bubbling[offset].index, &addresses[..bubbling.len()]);
        }
        self.group();
    }

    fn clear(&mut self, map: Destinations<'_>) {
        self.hit.drain(..).for_each(|(block, _)| self.ranges[block as usize] = 0..0);
        self.ranges.resize(map.blocks.max(self.ranges.len()), 0..0);
        self.found.clear();
        self.published.clear();
    }

    fn find(
        &mut self,
        map: Destinations<'_>,
        event_at: impl Fn(usize) -> EventIndex,
        addresses: &[PackedAddress],
    ) {
        const NOBODY: u32 = u32::MAX;
        let storage = map.storage;

        let mut slots = [NOBODY; CHUNK];
        for (offset, (slot, &address)) in slots.iter_mut().zip(addresses).enumerate() {
            match address.unpack() {
                Address::Entity(entity) => *slot = entity.index(),
                Address::Key(key) => *slot = storage.slot_of(key).unwrap_or(NOBODY),
                Address::Listeners => self.published.push(event_at(offset)),
            }
        }

        let (mut heard, mut count) = ([0u8; CHUNK], 0);
        for (offset, &slot) in slots[..addresses.len()].iter().enumerate() {
            heard[count % CHUNK] = offset as u8;
            count += usize::from(map.listening.get(slot as usize));
        }

        let mut occupants = [Slot::VACANT; CHUNK];
        for (occupant, &offset) in occupants.iter_mut().zip(&heard[..count]) {
            *occupant = storage.entities.slot(slots[usize::from(offset)]);
        }

        for (occupant, &offset) in occupants.iter().zip(&heard[..count]) {
            let (offset, at) = (usize::from(offset), occupant.location);
            // The listener may be a later owner of the slot that the event was sent to.
            let is_stale = |entity: Entity| entity.generation() != occupant.generation;
            if matches!(addresses[offset].unpack(), Address::Entity(entity) if is_stale(entity)) {
                continue;
            }
            let Some(first_block) = map.first_blocks[at.table.index()] else { continue };
            let block = Block { table: at.table, index: (at.row() / BLOCK_ROWS) as u32 };
            let number = first_block + block.index;
            let count = &mut self.ranges[number as usize].end;
            if *count == 0 {
                self.hit.push((number, block));
            }
            *count += 1;
            self.found.push((number, Delivery { row: at.row() as u32, event: event_at(offset) }));
        }
    }

    /// Turns the counts in `ranges` into ranges, and fills them.
    fn group(&mut self) {
        let mut start = 0;
        for &(block, _) in &self.hit {
            let range = &mut self.ranges[block as usize];
            (*range, start) = (start..start, start + range.end);
        }
        self.grouped.resize(self.found.len().max(self.grouped.len()), Delivery::default());
        for &(block, delivery) in &self.found {
            let end = &mut self.ranges[block as usize].end;
            self.grouped[*end as usize] = delivery;
            *end += 1;
        }
    }
}
