//! The lists behind [`VerletLists`](super::VerletLists), and the positions that they refer to.
//!
//! Each entity has a *slot*, its position in the order of a radius search, and a list of the slots
//! that the search found around it. A ghost from another rank has a slot, and an empty list.
//!
//! Invariant: each list is padded to whole lanes with the slot past the last, whose position is NaN.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use throng::__private::Threads;
use throng::{Entity, Simd};

use super::halo::ghost_number;
use super::lanes::{LANES, Page, Pair, with_widest_vectors};
use super::sieve::{GROUP, Sieve};
use super::{Cells, Neighbours, Real, Space, Vector};

/// The lists that are built by one task and kept together.
const PAGE_SLOTS: usize = 256;
/// Positions that are worth a task.
const TASK_SLOTS: usize = 2048;

#[derive(Clone)]
pub(super) struct Lists<V: Vector, T> {
    cells: Cells<V>,
    sieve: Sieve<V>,
    /// By slot.
    entities: Vec<Entity>,
    /// By slot: the wrapped position and the data, as they are now.
    sites: Vec<(V, T)>,
    /// By the index of an entity's id.
    slots: Vec<u32>,
    pages: Vec<Page>,
}

impl<V: Vector, T> Default for Lists<V, T> {
    fn default() -> Self {
        let (cells, sieve, entities, sites, slots, pages) = Default::default();
        Self { cells, sieve, entities, sites, slots, pages }
    }
}

impl<V: Vector, T: Copy + Send + Sync> Lists<V, T> {
    pub(super) fn len(&self) -> usize {
        self.entities.len()
    }

    /// Lists what `search` finds around each of its entities. [`refresh`](Self::refresh) must follow.
    /// `cells` are those of the cutoff.
    pub(super) fn build(&mut self, search: &Neighbours<V, Entity>, cells: Cells<V>, simd: Simd) {
        self.cells = cells;
        self.entities.clear();
        self.entities.extend(search.entries().iter().map(|entry| entry.value.1));
        let own = || self.entities.iter().zip(0..).filter(|(it, _)| ghost_number(**it).is_none());
        self.slots.resize(own().map(|(it, _)| it.index() as usize + 1).max().unwrap_or(0), 0);
        own().for_each(|(entity, slot)| self.slots[entity.index() as usize] = slot);

        self.sieve.fill(search.entries(), |entry| entry.value.0);
        self.pages.resize_with(self.len().div_ceil(PAGE_SLOTS), Page::default);
        let threads = Threads::of_current_pool();
        let (tasks, _divisible) = threads.shares(self.pages.len());
        let task_pages = self.pages.len().div_ceil(tasks);
        threads.for_each_chunk(&mut self.pages, task_pages, &|first, pages| {
            let mut draft = Draft::default();
            for (number, page) in (first..).zip(pages) {
                let slots = with_widest_vectors(
                    simd,
                    #[inline(always)]
                    || draft.write(search, &self.sieve, number * PAGE_SLOTS),
                );
                page.assign(&draft.starts, &draft.slots[..slots], search.entries().len() as u32);
            }
        });
    }

    /// Takes each entity's wrapped position and data. False if `site` lacks one.
    pub(super) fn refresh(&mut self, site: impl Fn(Entity) -> Option<(V, T)> + Sync) -> bool {
        let Some(&first) = self.entities.first() else { return true };
        let Some((_, data)) = site(first) else { return false };
        let padding = (V::from_fn(|_| V::Real::from_f64(f64::NAN)), data);
        self.sites.resize(self.len() + 1, padding);
        self.sites[self.entities.len()] = padding;
        let (sites, has_all) = (&mut self.sites[..self.entities.len()], AtomicBool::new(true));
        Threads::of_current_pool().for_each_chunk(sites, TASK_SLOTS, &|first, sites| {
            let mut both = self.entities[first..].iter().zip(sites);
            if !both.all(|(&entity, kept)| site(entity).map(|site| *kept = site).is_some()) {
                has_all.store(false, Relaxed);
            }
        });
        has_all.into_inner()
    }

    /// The sum of `term` over the listed pairs whose distance, squared, is below `limit`.
    #[inline(always)]
    pub(super) fn sum<const N: usize>(
        &self,
        entity: Entity,
        space: Space<V>,
        limit: V::Real,
        term: impl Fn(Pair<V, T>) -> [V::Real; N],
    ) -> [V::Real; N] {
        let zero = V::Real::default();
        let slot = self.slots.get(entity.index() as usize).map(|&slot| slot as usize);
        let Some(slot) = slot.filter(|&slot| self.entities.get(slot) == Some(&entity)) else {
            return [zero; N];
        };
        let (page, list) = (&self.pages[slot / PAGE_SLOTS], slot % PAGE_SLOTS);
        let own = self.sites[slot].0;
        if self.cells.is_interior(own) {
            return page.sum(list, &self.sites, limit, |other| other - own, &term);
        }
        let image_finder = space.image_finder(own);
        page.sum(
            list,
            &self.sites,
            limit,
            #[inline(always)]
            |other| image_finder.offset_to(other),
            &term,
        )
    }
}

/// Where one task writes a page's lists, before it knows their size.
#[derive(Default)]
struct Draft {
    starts: Vec<usize>,
    slots: Vec<u32>,
}

impl Draft {
    /// Writes the lists of the page that starts at the slot `first`, and returns their total length.
    #[inline(always)]
    fn write<V: Vector>(
        &mut self,
        search: &Neighbours<V, Entity>,
        sieve: &Sieve<V>,
        first: usize,
    ) -> usize {
        let (entries, mut len) = (search.entries(), 0);
        self.starts.clear();
        self.starts.push(0);
        for (slot, entry) in entries.iter().enumerate().skip(first).take(PAGE_SLOTS) {
            if ghost_number(entry.value.1).is_some() {
                self.starts.push(len);
                continue;
            }
            let radius_test = search.radius_test(entry.value.0);
            let (runs, count) = search.runs(entry.value.0);
            let runs = || runs[..count].iter().map(|&(start, end)| start as usize..end as usize);
            let most = len + runs().map(|run| run.len()).sum::<usize>() + GROUP.max(LANES);
            if self.slots.len() < most {
                self.slots.resize(2 * most, 0);
            }
            len += radius_test.sift_all(sieve, runs(), slot, &mut self.slots[len..]);
            let padded = len.next_multiple_of(LANES);
            self.slots[len..padded].fill(entries.len() as u32);
            len = padded;
            self.starts.push(len);
        }
        len
    }
}
