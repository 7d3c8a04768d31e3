//! Entity ids, and where each entity's row is.
//!
//! A new entity takes the lowest free slot, so ids do not depend on the order of despawning.
//! A slot whose generation is used up is never given out again, so dead handles stay dead.
//!
//! Reading a random slot of a large world misses the cache. But entities that were spawned or moved
//! together lie in consecutive rows, so one entry of a small index of *pages* stands
//! for 1,024 of them. Invariant: a page has a location only if that is true of all its slots.

mod free_slots;
mod fresh;
mod given;
mod planned;

use free_slots::FreeSlots;
pub(super) use fresh::FreshIds;
pub(crate) use given::Vacancy;

use super::buffer::grow_list;
use super::table::TableId;
use crate::base::bits::BLOCK_ROWS;
use crate::base::{Entity, Error, Result, Threads, prefetch_far};

/// Ids stay below 2⁶³, which leaves the keys above that to offspring.
const LAST_GENERATION: u32 = i32::MAX as u32;

/// As many as a block has rows.
pub(crate) const PAGE_SLOTS: usize = BLOCK_ROWS;
/// New entities that are worth a second thread.
const PARALLEL_BATCH: usize = 1 << 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) table: TableId,
    row: u32,
}

impl Location {
    const NOWHERE: Self = Self { table: TableId::NONE, row: 0 };

    #[inline]
    pub(crate) fn new(table: TableId, row: usize) -> Self {
        Self { table, row: row as u32 }
    }

    #[inline]
    pub(crate) fn row(self) -> usize {
        self.row as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slot {
    pub(crate) generation: u32,
    pub(crate) location: Location,
}

impl Slot {
    pub(crate) const VACANT: Self = Self { generation: 0, location: Location::NOWHERE };
    /// That of a new entity which has no row yet.
    const UNPLACED: Self = Self { generation: 1, location: Location::NOWHERE };

    /// That of an entity in its first generation, `offset` rows after `first`.
    #[inline]
    fn following(first: Location, offset: usize) -> Self {
        Self { generation: 1, location: Location::new(first.table, first.row() + offset) }
    }
}

/// Finds slots. It is two slices, which a loop of look-ups keeps in registers.
#[derive(Clone, Copy)]
pub(crate) struct Locator<'a> {
    slots: &'a [Slot],
    pages: &'a [Location],
    /// The compiler tests a flag once for a whole loop, but the length of `pages` for each look-up.
    has_pages: bool,
}

impl<'a> Locator<'a> {
    /// Where the first entity of each page is, or else a location in `TableId::NONE`. It may be empty.
    #[inline]
    pub(crate) fn pages(self) -> &'a [Location] {
        self.pages
    }

    #[inline]
    pub(crate) fn slot(self, index: u32) -> Option<Slot> {
        match self.pages.get(index as usize / PAGE_SLOTS) {
            Some(&first) if first.table != TableId::NONE => {
                Some(Slot::following(first, index as usize % PAGE_SLOTS))
            }
            _ => self.slots.get(index as usize).copied(),
        }
    }

    /// Where the entity in a slot is, if its page knows that. It is then in its first generation.
    #[inline]
    pub(crate) fn in_page(self, index: u32) -> Option<Location> {
        let first =
            self.pages.get(index as usize / PAGE_SLOTS).filter(|it| it.table != TableId::NONE)?;
        Some(Slot::following(*first, index as usize % PAGE_SLOTS).location)
    }

    /// Where a living entity is, and how many slots from its own on are known to lie in consecutive rows.
    #[inline]
    pub(crate) fn run(self, index: u32) -> (Location, usize) {
        let offset = index as usize % PAGE_SLOTS;
        match self.pages.get(index as usize / PAGE_SLOTS) {
            Some(&first) if first.table != TableId::NONE => {
                (Slot::following(first, offset).location, PAGE_SLOTS - offset)
            }
            _ => (self.slots[index as usize].location, 1),
        }
    }

    #[inline]
    pub(crate) fn locate(self, entity: Entity) -> Option<Location> {
        self.locate_unless_dead(entity).filter(|location| location.table != TableId::NONE)
    }

    /// If the entity is dead, it is `None` or else a location in `TableId::NONE`.
    #[inline]
    pub(crate) fn locate_unless_dead(self, entity: Entity) -> Option<Location> {
        let index = entity.index() as usize;
        if self.has_pages
            && let Some(location) = self.in_page(entity.index())
        {
            return (entity.generation() == 1).then_some(location);
        }
        let &Slot { generation, location: Location { table, row } } = self.slots.get(index)?;
        (generation == entity.generation()).then_some(Location { table, row })
    }
}

#[derive(Default)]
pub(crate) struct Entities {
    slots: Vec<Slot>,
    /// For each full page: where its first entity is, if all are in their first generation and follow it.
    pages: Vec<Location>,
    /// How many pages have a location.
    intact: usize,
    free: FreeSlots,
    living: usize,
}

impl Entities {
    pub(crate) fn len(&self) -> usize {
        self.living
    }

    /// One more than the highest slot that has been used.
    pub(crate) fn slot_count(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(crate) fn locate(&self, entity: Entity) -> Option<Location> {
        self.locator().locate(entity)
    }

    #[inline]
    pub(crate) fn locator(&self) -> Locator<'_> {
        // Where most pages are disturbed, asking them first only costs time.
        let pages = if 2 * self.intact > self.pages.len() { &self.pages[..] } else { &[] };
        Locator { slots: &self.slots, pages, has_pages: !pages.is_empty() }
    }

    #[inline]
    pub(crate) fn slot(&self, index: u32) -> Slot {
        self.locator().slot(index).expect("the slot has been given out")
    }

    /// Starts loading a slot, which need not exist.
    #[inline]
    pub(crate) fn prefetch(&self, index: u32) {
        prefetch_far(self.slots.as_ptr().wrapping_add(index as usize));
    }

    /// Whether pages answer for nearly all slots.
    #[inline]
    pub(crate) fn is_nearly_intact(&self) -> bool {
        8 * self.intact > 7 * self.pages.len()
    }

    /// The entity in an occupied slot.
    #[inline]
    pub(crate) fn at(&self, index: u32) -> Entity {
        Entity::new(index, self.slot(index).generation)
    }

    #[inline]
    pub(crate) fn relocate(&mut self, entity: Entity, location: Location) {
        self.slots[entity.index() as usize].location = location;
        self.disturb(entity.index());
    }

    /// Notes that an entity has come to the end of a table. If it is the last of its page, the others may
    /// have gone there just before it, as when each of a population is given a component.
    #[inline]
    pub(super) fn append(&mut self, entity: Entity, location: Location) {
        self.relocate(entity, location);
        if entity.index() as usize % PAGE_SLOTS == PAGE_SLOTS - 1 {
            self.reindex(entity.index() as usize / PAGE_SLOTS);
        }
    }

    /// For a page that has just been disturbed.
    #[cold]
    fn reindex(&mut self, page: usize) {
        if let Some(entry) = self.pages.get_mut(page) {
            *entry = start_of_run(&self.slots.as_chunks().0[page]);
            self.intact += usize::from(entry.table != TableId::NONE);
        }
    }

    /// Notes that the entity in a slot leaves its row.
    #[inline]
    pub(super) fn disturb(&mut self, index: u32) {
        if let Some(page) = self.pages.get_mut(index as usize / PAGE_SLOTS)
            && page.table != TableId::NONE
        {
            *page = Location::NOWHERE;
            self.intact -= 1;
        }
    }

    /// Makes sure that `count` entities can be allocated.
    #[inline]
    pub(crate) fn reserve(&mut self, count: usize) -> Result<()> {
        let fresh = count.saturating_sub(self.free.len);
        let (len, capacity) = (self.slots.len(), self.slots.capacity());
        // As in a table, with some room to spare.
        let larger = || (len + fresh + fresh / 16).max(2 * capacity);
        if fresh > u32::MAX as usize - len
            || (fresh > capacity - len && grow_list(&mut self.slots, larger()).is_none())
        {
            return Err(Error::OutOfMemory(count));
        }
        Ok(())
    }

    /// Allocates ids for the next `count` rows of a table, and appends them to its `rows`.
    #[inline]
    pub(crate) fn allocate(&mut self, count: usize, table: TableId, rows: &mut Vec<Entity>) {
        let end = rows.len() + count;
        while rows.len() < end
            && let Some(index) = self.free.take_lowest()
        {
            let slot = &mut self.slots[index];
            slot.location = Location::new(table, rows.len());
            rows.push(Entity::new(index as u32, slot.generation));
        }
        let first = self.slots.len() as u32;
        let slot = |row| Slot { generation: 1, location: Location::new(table, row) };
        let (fresh_rows, id) = (rows.len()..end, |index| Entity::new(index, 1));
        let indexes = first..first + fresh_rows.len() as u32;
        if fresh_rows.len() < PARALLEL_BATCH {
            self.slots.extend(fresh_rows.map(slot));
            rows.extend(indexes.map(id));
        } else {
            Threads::of_current_pool()
                .join(|| self.slots.extend(fresh_rows.map(slot)), || rows.extend(indexes.map(id)));
        }
        self.living += count;
        self.index_pages(first as usize);
    }

    /// Indexes the pages that have become full. The slots from `first_fresh` on follow one another.
    #[inline]
    pub(crate) fn index_pages(&mut self, first_fresh: usize) {
        while let Some(page) = self.slots.as_chunks::<PAGE_SLOTS>().0.get(self.pages.len()) {
            let is_fresh = self.pages.len() * PAGE_SLOTS >= first_fresh;
            let first = if is_fresh { page[0].location } else { start_of_run(page) };
            self.intact += usize::from(first.table != TableId::NONE);
            self.pages.push(first);
        }
    }

    /// Panics unless the invariant holds.
    pub(crate) fn validate(&self) {
        let locator = Locator { slots: &self.slots, pages: &self.pages, has_pages: true };
        (0..)
            .zip(&self.slots)
            .for_each(|(index, &slot)| assert_eq!(locator.slot(index), Some(slot)));
        assert_eq!(
            self.intact,
            self.pages.iter().filter(|page| page.table != TableId::NONE).count()
        );
    }

    pub(crate) fn free(&mut self, entity: Entity) {
        self.relocate(entity, Location::NOWHERE);
        let slot = &mut self.slots[entity.index() as usize];
        self.living -= 1;
        if slot.generation < LAST_GENERATION {
            slot.generation += 1;
            self.free.insert(entity.index() as usize);
        }
    }
}

/// Where the first entity of a page is, if all are in their first generation and follow it.
fn start_of_run(page: &[Slot; PAGE_SLOTS]) -> Location {
    let first = page[0].location;
    let follows = |(offset, &slot)| slot == Slot::following(first, offset);
    if first.table != TableId::NONE && page.iter().enumerate().all(follows) {
        first
    } else {
        Location::NOWHERE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allocate(entities: &mut Entities, count: usize) -> Vec<Entity> {
        let mut rows = Vec::new();
        entities.allocate(count, TableId::EMPTY, &mut rows);
        rows
    }

    #[test]
    fn old_handles_stay_dead_when_a_generation_reaches_its_maximum() {
        let mut entities = Entities::default();
        let mut dead = allocate(&mut entities, 1);
        entities.free(dead[0]);
        entities.slots[0].generation = LAST_GENERATION - 1;
        for expected_slot in [0, 0, 1, 1] {
            let entity = allocate(&mut entities, 1)[0];
            assert_eq!(entity.index(), expected_slot);
            assert!(dead.iter().all(|&old| entities.locate(old).is_none()));
            entities.free(entity);
            dead.push(entity);
        }
    }

    #[test]
    fn a_page_is_found_again_only_once_all_its_entities_have_moved_in_order() {
        for (straggler, intact) in [(None, 2), (Some(7), 1)] {
            let mut entities = Entities::default();
            for (row, entity) in allocate(&mut entities, 2 * PAGE_SLOTS).into_iter().enumerate() {
                if Some(row) != straggler {
                    entities.append(entity, Location::new(TableId(1), row + 3));
                }
            }
            entities.validate();
            assert_eq!(entities.intact, intact);
        }
    }

    #[test]
    fn the_lowest_free_slot_is_reused_first() {
        let mut entities = Entities::default();
        let all = allocate(&mut entities, 10_000);
        [9_999, 3, 4_096, 64].into_iter().for_each(|slot| entities.free(all[slot]));
        let slots: Vec<u32> = allocate(&mut entities, 5).iter().map(|new| new.index()).collect();
        assert_eq!(slots, [3, 64, 4_096, 9_999, 10_000]);
    }
}
