//! Finding the rows that a share of the events is for, and grouping them by block.
//!
//! Every step of it is a random access. Each has a short loop of its own over a few hundred events,
//! so that the processor has many cache misses in flight and no mispredicted branch between them.
//! The grouping is a counting sort over the blocks that were hit, so the cost follows the events.

use std::ops::Range;

use super::address::{PackedAddress, Prefix};
use super::bubbling::BubblingEvent;
use super::{Address, EventBuffer, EventIndex};
use crate::base::bits::{BLOCK_ROWS, Bits, ones};
use crate::base::{Key, LINE_BYTES, prefetch, reclaim};
use crate::storage::{PAGE_SLOTS, Slot, Storage};

const CHUNK: usize = 256;
pub(super) const NOBODY: u32 = u32::MAX;

/// Where a handler's events can go.
#[derive(Clone, Copy)]
pub(super) struct Destinations<'a> {
    pub(super) storage: &'a Storage,
    pub(super) listening: &'a Bits,
    /// The rows of the handler's tables are numbered in one sequence of whole blocks. This has each
    /// table's first number, or [`NOBODY`].
    pub(super) first_rows: &'a [u32],
    /// The same for the first slot of each page whose entities lie in consecutive rows. It may be empty.
    pub(super) page_rows: &'a [u32],
    /// How many blocks those are. Events that turn out to be for nobody go to one more.
    pub(super) blocks: usize,
    /// Whether the events are all alike, so that only their number for each row matters.
    pub(super) are_counted: bool,
}

/// Which owners of some slots events were sent to. A later owner that listens must not get them.
#[derive(Clone, Copy)]
enum Generations<'a> {
    /// Whoever has the slot, since it was found by a key.
    Any,
    Same(u32),
    Of(&'a [PackedAddress]),
}

#[derive(Default)]
pub(super) struct Router {
    /// The row of each event that is heard, counted through the numbered blocks.
    found_rows: Vec<u32>,
    /// Those events, unless they are only counted.
    found_events: Vec<EventIndex>,
    /// The same two, grouped by block, with the rows counted within it.
    rows: Vec<u16>,
    events: Vec<EventIndex>,
    /// For each block, its part of those. Empty for the blocks that were not hit.
    ranges: Vec<Range<u32>>,
    /// A bit for each block that was hit.
    pub(super) hit: Vec<u64>,
    pub(super) published: Vec<EventIndex>,
    /// How many events were for a key that nobody has.
    pub(super) unknown_keys: usize,
    /// How many have found a row.
    pub(super) routed: usize,
}

impl Router {
    /// The rows of a block that have an event, and those events unless they are only counted.
    #[inline]
    pub(super) fn of_block(&self, block: u32) -> (&[u16], &[EventIndex]) {
        let Range { start, end } = self.ranges[block as usize];
        let range = start as usize..end as usize;
        load_following(&self.rows, range.clone());
        if !self.found_events.is_empty() {
            load_following(&self.events, range.clone());
        }
        (&self.rows[range.clone()], self.events.get(range).unwrap_or_default())
    }

    /// Routes some `events`, which are counted from the start of the buffer `first`.
    pub(super) fn route(
        &mut self,
        to: Destinations<'_>,
        buffers: &[EventBuffer],
        first: usize,
        events: Range<usize>,
    ) {
        self.clear(to);
        let mut before = 0;
        for (number, buffer) in buffers.iter().enumerate().skip(first) {
            let end = events.end.saturating_sub(before).min(buffer.len());
            for start in (events.start.saturating_sub(before)..end).step_by(CHUNK) {
                let event_at =
                    |offset| EventIndex { buffer: number as u32, index: (start + offset) as u32 };
                let (short, long) = buffer.addresses.among(start..end.min(start + CHUNK));
                self.find_short(to, event_at, buffer.addresses.prefix(), short);
                self.find(to, |offset| event_at(short.len() + offset), long);
            }
            before += buffer.len();
        }
        self.group(to.blocks);
    }

    /// Routes bubbling events to where they are now.
    pub(super) fn route_bubbling(&mut self, to: Destinations<'_>, events: &[BubblingEvent]) {
        self.clear(to);
        for events in events.chunks(CHUNK) {
            let mut addresses = [Address::Listeners.pack(); CHUNK];
            addresses
                .iter_mut()
                .zip(events)
                .for_each(|(to, it)| *to = Address::Entity(it.at).pack());
            self.find(to, |offset| events[offset].index, &addresses[..events.len()]);
        }
        self.group(to.blocks);
    }

    fn clear(&mut self, to: Destinations<'_>) {
        hit_blocks(&self.hit).for_each(|block| self.ranges[block] = 0..0);
        self.ranges.resize(self.ranges.len().max(to.blocks + 1), 0..0);
        self.hit.clear();
        self.hit.resize(to.blocks / 64 + 1, 0);
        self.found_rows.clear();
        self.found_events.clear();
        self.published.clear();
        self.unknown_keys = 0;
    }

    fn find_short(
        &mut self,
        to: Destinations<'_>,
        event_at: impl Fn(usize) -> EventIndex,
        prefix: Prefix,
        rests: &[u32],
    ) {
        let Some(&any) = rests.first() else { return };
        (CHUNK..2 * CHUNK).step_by(16).for_each(|next| prefetch(rests.as_ptr().wrapping_add(next)));
        match prefix.before(any).unpack() {
            _ if prefix == Prefix::OF_SMALL_KEYS => self.find_keys(to, event_at, rests),
            // Publications have the prefix of generation 0.
            Address::Entity(any) if any.generation() != 0 => {
                self.find_rows(to, event_at, rests, Generations::Same(any.generation()));
            }
            _ => {
                let mut addresses = [Address::Listeners.pack(); CHUNK];
                addresses.iter_mut().zip(rests).for_each(|(to, &rest)| *to = prefix.before(rest));
                self.find(to, event_at, &addresses[..rests.len()]);
            }
        }
    }

    fn find_keys(
        &mut self,
        to: Destinations<'_>,
        event_at: impl Fn(usize) -> EventIndex,
        keys: &[u32],
    ) {
        let limit = u32::try_from(to.storage.keys.in_own_slot()).unwrap_or(u32::MAX);
        if keys.iter().fold(true, |all, &key| all & (key < limit)) {
            return self.find_rows(to, event_at, keys, Generations::Any);
        }
        let mut slots = [NOBODY; CHUNK];
        keys.iter().for_each(|&key| to.storage.keys.prefetch(Key(key.into())));
        for (slot, &key) in slots.iter_mut().zip(keys) {
            *slot = to.storage.slot_of(Key(key.into())).unwrap_or(NOBODY);
            self.unknown_keys += usize::from(*slot == NOBODY);
        }
        self.find_rows(to, event_at, &slots[..keys.len()], Generations::Any);
    }

    fn find(
        &mut self,
        to: Destinations<'_>,
        event_at: impl Fn(usize) -> EventIndex,
        addresses: &[PackedAddress],
    ) {
        if addresses.is_empty() {
            return;
        }
        let mut slots = [NOBODY; CHUNK];
        let publish = |offset| self.published.push(event_at(offset));
        let are_all_keys =
            find_slots(to.storage, addresses, &mut slots, &mut self.unknown_keys, publish);
        let generations = if are_all_keys { Generations::Any } else { Generations::Of(addresses) };
        self.find_rows(to, event_at, &slots[..addresses.len()], generations);
    }

    /// Notes the rows of the `slots` that listen.
    fn find_rows(
        &mut self,
        to: Destinations<'_>,
        event_at: impl Fn(usize) -> EventIndex,
        slots: &[u32],
        generations: Generations<'_>,
    ) {
        let mut offsets = [0_u8; CHUNK];
        // No address of a store waits for a load here, so no later load waits for a store.
        let (mut heard, locator) = (0, to.storage.entities.locator());
        for (group, slots) in slots.chunks(64).enumerate() {
            let listens = |bits, &slot| bits << 1 | u64::from(to.listening.get(slot as usize));
            match slots.iter().rev().fold(0, listens) {
                u64::MAX => {
                    let all = offsets[heard..][..64].iter_mut().zip(64 * group..);
                    all.for_each(|(place, offset)| *place = offset as u8);
                    heard += 64;
                }
                some => ones(some).for_each(|bit| {
                    offsets[heard % CHUNK] = (64 * group + bit) as u8;
                    heard += 1;
                }),
            }
        }

        let (offsets, nowhere) = (&offsets[..heard], (to.blocks * BLOCK_ROWS) as u32);
        if !to.storage.entities.is_nearly_intact() {
            offsets.iter().for_each(|&it| to.storage.entities.prefetch(slots[usize::from(it)]));
        }
        let first_rows = to.first_rows;
        let occupant =
            move |offset: u8| locator.slot(slots[usize::from(offset)]).unwrap_or(Slot::VACANT);
        let row_of = move |Slot { location, .. }: Slot| match first_rows.get(location.table.index())
        {
            Some(&first) if first != NOBODY => first + location.row() as u32,
            _ => nowhere,
        };
        if let Generations::Of(addresses) = generations {
            self.found_rows.extend(offsets.iter().map(move |&offset| {
                match (addresses[usize::from(offset)].unpack(), occupant(offset)) {
                    (Address::Entity(to), now) if to.generation() != now.generation => nowhere,
                    (_, occupant) => row_of(occupant),
                }
            }));
        } else {
            let wanted =
                if let Generations::Same(wanted) = generations { Some(wanted) } else { None };
            let is_wanted = move |generation| wanted.is_none_or(|it| it == generation);
            // The entities that a page knows are in their first generation.
            let page_rows = if is_wanted(1) { to.page_rows } else { &[] };
            self.found_rows.extend(offsets.iter().map(move |&offset| {
                let slot = slots[usize::from(offset)] as usize;
                match page_rows.get(slot / PAGE_SLOTS) {
                    Some(&first) if first != NOBODY => first + (slot % PAGE_SLOTS) as u32,
                    _ => Some(occupant(offset))
                        .filter(|it| is_wanted(it.generation))
                        .map_or(nowhere, row_of),
                }
            }));
        }
        if !to.are_counted {
            self.found_events.extend(offsets.iter().map(|&offset| event_at(offset.into())));
        }
    }

    /// Sorts what was found into this many `blocks`, by counting.
    fn group(&mut self, blocks: usize) {
        let Self { found_rows, found_events, rows, events, ranges, hit, routed, .. } = self;
        let (ranges, hit) = (&mut ranges[..=blocks], &mut hit[..]);
        rows.resize(found_rows.len().max(rows.len()), 0);
        events.resize(found_events.len().max(events.len()), EventIndex::default());
        let (rows, events) = (&mut rows[..found_rows.len()], &mut events[..found_events.len()]);
        reclaim(rows);
        reclaim(events);
        let found_blocks = found_rows.iter().map(|&row| row as usize / BLOCK_ROWS);
        found_blocks.clone().for_each(|block| ranges[block].end += 1);
        let note =
            |block: usize| hit[block / 64] |= u64::from(ranges[block].end != 0) << (block % 64);
        match found_rows.len() < blocks {
            true => found_blocks.for_each(note),
            false => (0..=blocks).for_each(note),
        }
        let mut start = 0;
        for block in hit_blocks(hit) {
            (ranges[block], start) = (start..start, start + ranges[block].end);
        }
        let mut place = |row: u32| {
            let end = &mut ranges[row as usize / BLOCK_ROWS].end;
            let at = std::mem::replace(end, *end + 1) as usize;
            rows[at] = (row as usize % BLOCK_ROWS) as u16;
            at
        };
        if found_events.is_empty() {
            found_rows.iter().for_each(|&row| _ = place(row));
        } else {
            found_rows
                .iter()
                .zip(&*found_events)
                .for_each(|(&row, &event)| events[place(row)] = event);
        }
        *routed = found_rows.len() - ranges[blocks].len();
        ranges[blocks] = 0..0;
        hit[blocks / 64] &= !(1 << (blocks % 64));
    }
}

/// Starts loading as much of a list as `range` has, further on. Another core has probably written it, and the
/// next blocks will want it.
#[inline]
fn load_following<T>(list: &[T], range: Range<usize>) {
    let line = LINE_BYTES / size_of::<T>();
    let following = list.as_ptr().wrapping_add(range.start + range.len().max(8 * line));
    (0..range.len().div_ceil(line)).for_each(|nth| prefetch(following.wrapping_add(nth * line)));
}

fn hit_blocks(hit: &[u64]) -> impl Iterator<Item = usize> {
    hit.iter().enumerate().flat_map(|(at, &word)| ones(word).map(move |bit| 64 * at + bit))
}

/// Gives each address the slot of its entity, which need not be alive, or `NOBODY`. Returns
/// whether all are keys.
#[inline]
fn find_slots(
    storage: &Storage,
    addresses: &[PackedAddress],
    slots: &mut [u32],
    unknown_keys: &mut usize,
    mut publish: impl FnMut(usize),
) -> bool {
    let (mut are_all_keys, mut later, mut count) = (true, [0u8; CHUNK], 0);
    let in_own_slot = storage.keys.in_own_slot();
    for (offset, (slot, &address)) in slots.iter_mut().zip(addresses).enumerate() {
        match address.unpack() {
            Address::Key(key) if key.0 < in_own_slot => *slot = key.0 as u32,
            Address::Key(key) => {
                storage.keys.prefetch(key);
                later[count % CHUNK] = offset as u8;
                count += 1;
            }
            Address::Entity(entity) => (*slot, are_all_keys) = (entity.index(), false),
            Address::Listeners => {
                *slot = NOBODY;
                publish(offset);
            }
        }
    }
    for offset in later[..count].iter().map(|&offset| usize::from(offset)) {
        if let Address::Key(key) = addresses[offset].unpack() {
            slots[offset] = storage.slot_of(key).unwrap_or(NOBODY);
            *unknown_keys += usize::from(slots[offset] == NOBODY);
        }
    }
    are_all_keys
}
