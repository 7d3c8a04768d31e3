//! The lists behind [`VerletLists`](super::VerletLists), and the loop that sums over one.
//!
//! Each entity has a *slot*, its position in the order of a radius search, and a list of the slots
//! that the search found around it. The nth of a list is added in lane n mod [`LANES`], and the lanes
//! are added in a fixed tree. The compiler turns lanes into vector instructions of any width, but
//! cannot change a sum.
//!
//! Invariant: each list is padded to whole lanes with the slot past the last, whose position is NaN.

use std::array;

use rayon::prelude::*;
use throng::Entity;

use super::region::Periods;
use super::{Cells, Neighbours, Real, Vector};

const LANES: usize = 8;
/// The lists that are built by one task and kept together.
const PAGE_SLOTS: usize = 256;
/// Positions that are worth a task.
const TASK_SLOTS: usize = 2048;

/// Another entity, as a pair function sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pair<V: Vector, T = ()> {
    /// The shortest way to it, as [`Space::offset`](super::Space::offset) gives it.
    pub offset: V,
    /// The square of that way's length.
    pub distance_squared: V::Real,
    /// Its data.
    pub data: T,
}

#[derive(Clone)]
pub(super) struct Lists<V, T> {
    cells: Cells<V>,
    /// By slot.
    entities: Vec<Entity>,
    /// By slot: the wrapped position and the data, as they are now.
    sites: Vec<(V, T)>,
    /// By the index of an entity's id.
    slots: Vec<u32>,
    pages: Vec<Page>,
}

#[derive(Clone, Default)]
struct Page {
    /// Where each list starts in `groups`, and where the last ends.
    starts: Vec<usize>,
    groups: Vec<[u32; LANES]>,
}

impl<V: Default, T> Default for Lists<V, T> {
    fn default() -> Self {
        let (cells, entities, sites, slots, pages) = Default::default();
        Self { cells, entities, sites, slots, pages }
    }
}

impl<V: Vector, T: Copy + Send + Sync> Lists<V, T> {
    pub(super) fn len(&self) -> usize {
        self.entities.len()
    }

    /// Lists what `search` finds around each of its entities. [`refresh`](Self::refresh) must follow.
    /// `cells` are those of the cutoff.
    pub(super) fn build(&mut self, search: &Neighbours<V, Entity>, cells: Cells<V>) {
        self.cells = cells;
        self.entities.clear();
        self.entities.extend(search.entries().iter().map(|entry| entry.value.1));
        let indexes = || self.entities.iter().map(|entity| entity.index() as usize);
        self.slots.resize(indexes().max().map_or(0, |last| last + 1), 0);
        indexes().zip(0..).for_each(|(index, slot)| self.slots[index] = slot);

        self.pages.resize_with(self.len().div_ceil(PAGE_SLOTS), Page::default);
        let pages = self.pages.par_iter_mut().enumerate();
        pages.for_each_init(Vec::new, |found, (number, page)| {
            page.build(search, number * PAGE_SLOTS, found);
        });
    }

    /// Takes each entity's wrapped position and data. False if `site` lacks one.
    pub(super) fn refresh(&mut self, site: impl Fn(Entity) -> Option<(V, T)> + Sync) -> bool {
        let Some(&first) = self.entities.first() else { return true };
        let Some((_, data)) = site(first) else { return false };
        let padding = (V::from_fn(|_| V::Real::from_f64(f64::NAN)), data);
        self.sites.resize(self.len() + 1, padding);
        self.sites[self.entities.len()] = padding;
        let tasks = self.entities.par_chunks(TASK_SLOTS).zip(self.sites.par_chunks_mut(TASK_SLOTS));
        tasks.all(|(entities, sites)| {
            let mut both = entities.iter().zip(sites);
            both.all(|(&entity, kept)| site(entity).map(|site| *kept = site).is_some())
        })
    }

    /// The sum of `term` over the listed pairs whose distance, squared, is below `limit`.
    #[inline(always)]
    pub(super) fn sum<const N: usize>(
        &self,
        entity: Entity,
        periods: Periods<V>,
        limit: V::Real,
        term: impl Fn(Pair<V, T>) -> [V::Real; N],
    ) -> [V::Real; N] {
        let zero = V::Real::default();
        let slot = self.slots.get(entity.index() as usize).map(|&slot| slot as usize);
        let Some(slot) = slot.filter(|&slot| self.entities.get(slot) == Some(&entity)) else {
            return [zero; N];
        };
        let (page, at) = (&self.pages[slot / PAGE_SLOTS], slot % PAGE_SLOTS);
        let list = &page.groups[page.starts[at]..page.starts[at + 1]];
        let own = self.sites[slot].0;
        let lanes = match self.cells.is_inland(own) {
            true => sum_lanes(list, &self.sites, limit, &term, |other| other - own),
            false => sum_lanes(
                list,
                &self.sites,
                limit,
                &term,
                #[inline(always)]
                |other| periods.shorten(other - own),
            ),
        };
        let mut totals = [zero; N];
        for (total, [a, b, c, d, e, f, g, h]) in totals.iter_mut().zip(lanes) {
            *total = ((a + e) + (c + g)) + ((b + f) + (d + h));
        }
        totals
    }
}

#[inline(always)]
fn sum_lanes<V: Vector, T: Copy, const N: usize>(
    list: &[[u32; LANES]],
    sites: &[(V, T)],
    limit: V::Real,
    term: &impl Fn(Pair<V, T>) -> [V::Real; N],
    offset_to: impl Fn(V) -> V,
) -> [[V::Real; LANES]; N] {
    let zero = V::Real::default();
    let mut lanes = [[zero; LANES]; N];
    for group in list {
        let others: [&(V, T); LANES] = array::from_fn(|lane| &sites[group[lane] as usize]);
        for (lane, &&(position, data)) in others.iter().enumerate() {
            let offset = offset_to(position);
            let distance_squared = offset.length_squared();
            let terms = term(Pair { offset, distance_squared, data });
            for (sums, term) in lanes.iter_mut().zip(terms) {
                sums[lane] = sums[lane] + if distance_squared < limit { term } else { zero };
            }
        }
    }
    lanes
}

impl Page {
    fn build<V: Vector>(
        &mut self,
        search: &Neighbours<V, Entity>,
        first: usize,
        found: &mut Vec<u32>,
    ) {
        let (entries, limit) = (search.entries(), search.radius_squared());
        let (cells, periods) = (search.cells(), search.space().periods());
        let mut len = 0;
        self.starts.clear();
        self.starts.push(0);
        for (slot, entry) in entries.iter().enumerate().skip(first).take(PAGE_SLOTS) {
            let own = entry.value.0;
            let is_inland = cells.is_inland(own);
            search.for_each_run(own, |run| {
                if found.len() < len + run.len() + LANES {
                    found.resize(2 * (len + run.len() + LANES), 0);
                }
                // Writing each candidate and keeping some spares a branch that cannot be predicted.
                let (room, mut kept) = (&mut found[len..], 0);
                for (other, entry) in run.clone().zip(&entries[run]) {
                    let difference = entry.value.0 - own;
                    let offset = if is_inland { difference } else { periods.shorten(difference) };
                    room[kept] = other as u32;
                    kept += usize::from((offset.length_squared() <= limit) & (other != slot));
                }
                len += kept;
            });
            let padded = len.next_multiple_of(LANES);
            found[len..padded].fill(entries.len() as u32);
            len = padded;
            self.starts.push(len / LANES);
        }
        self.groups.clear();
        self.groups.reserve_exact(len / LANES);
        self.groups.extend_from_slice(found[..len].as_chunks().0);
    }
}
