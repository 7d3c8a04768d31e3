//! Entries sorted by a number, their *place*, with a directory that finds a span of places.
//!
//! The directory has at most three buckets for each entry, however many places there are. Sorting
//! counts into those buckets, a [strip](Strips) of them at a time.
//!
//! Invariant: the order is that of the places and then the caller's. Buckets, strips and threads
//! only make it quick.

use std::cmp::Ordering;
use std::ops::Range;

use rayon::prelude::*;
use throng::__private::resize_list;
use throng::{Key, Query, QueryData, QueryFilter};

use super::strips::{Entry, Placement, Read, Strip, Strips, most_strips};

const BUCKETS_PER_ENTRY: usize = 3;
/// Up to this many entries are quicker to go through one by one than by halves.
const FEW: usize = 32;

#[derive(Clone)]
pub(super) struct Sorted<T> {
    entries: Vec<Entry<T>>,
    /// Where each bucket starts in `entries`, and where the last ends.
    starts: Vec<u32>,
    /// From a place to its bucket.
    shift: u32,
    strips: Strips<T>,
}

impl<T> Default for Sorted<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), starts: Vec::new(), shift: 0, strips: Strips::default() }
    }
}

impl<T: Copy + Send + Sync> Sorted<T> {
    /// As [`Strips::fill`] does, with places up to `last_place`, and `tie` for the order within one.
    pub(super) fn fill<D: QueryData, F: QueryFilter, Fault: Send>(
        &mut self,
        query: &Query<'_, D, F>,
        ghosts: &[Entry<T>],
        last_place: u64,
        file: impl Fn(Read<'_, D>) -> Placement<T, Fault> + Sync,
        tie: impl Fn(&Entry<T>, &Entry<T>) -> Ordering + Sync,
    ) -> Result<(), (Key, Fault)> {
        let count = query.count() + ghosts.len();
        let shift = shift_for(last_place, BUCKETS_PER_ENTRY * count);
        let last_bucket = last_place >> shift;
        let strip_shift = shift_for(last_bucket, most_strips(count));
        let strip_of = move |place: u64| (place >> shift >> strip_shift) as usize;
        let filled = self.strips.fill(query, ghosts, (strip_of(last_place) + 1, strip_of), file);

        self.shift = shift;
        self.strips.make_room(&mut self.entries);
        resize_list(&mut self.starts, last_bucket as usize + 2, 0);
        let order = |a: &Entry<T>, b: &Entry<T>| a.place.cmp(&b.place).then_with(|| tie(a, b));
        self.strips.for_each(
            (&mut self.starts[1..], &mut self.entries[..]),
            |(ends, entries), strips, count| {
                let ends = ends.split_at_mut(strips << strip_shift);
                let entries = entries.split_at_mut(count);
                ((ends.0, entries.0), (ends.1, entries.1))
            },
            |strip, (ends, entries)| {
                let first_bucket = strip.number << strip_shift;
                let bucket = move |entry: &Entry<T>| (entry.place >> shift) as usize - first_bucket;
                if sort_into_buckets(&strip, entries, ends, bucket) > FEW {
                    let buckets = entries.chunk_by_mut(|a, b| bucket(a) == bucket(b));
                    let crowded = buckets.filter(|entries| entries.len() > FEW);
                    crowded.for_each(|entries| entries.par_sort_unstable_by(order));
                }
                insertion_sort(entries, order);
            },
        );
        filled
    }

    #[inline(always)]
    pub(super) fn entries(&self) -> &[Entry<T>] {
        &self.entries
    }

    /// A run of entries that includes all whose places are from `first` to `last`, and few others.
    #[inline(always)]
    pub(super) fn around(&self, first: u64, last: u64) -> Range<usize> {
        let start_of = |bucket: u64| self.starts.get(bucket as usize).map_or(0, |&at| at as usize);
        let run = start_of(first >> self.shift)..start_of((last >> self.shift) + 1);
        if self.shift != 0 && run.len() > FEW { self.narrow(run, first, last) } else { run }
    }

    fn narrow(&self, run: Range<usize>, first: u64, last: u64) -> Range<usize> {
        let entries = &self.entries[run.clone()];
        let start = entries.partition_point(|entry| entry.place < first);
        run.start + start..run.start + entries.partition_point(|entry| entry.place <= last)
    }
}

/// Sorts a strip's entries into the buckets that `bucket` gives. It notes where each of those `ends` among the entries
/// of all strips, and returns the size of the fullest.
#[inline(always)]
fn sort_into_buckets<T: Copy + Send + Sync>(
    strip: &Strip<'_, T>,
    entries: &mut [Entry<T>],
    ends: &mut [u32],
    bucket: impl Fn(&Entry<T>) -> usize,
) -> usize {
    strip.copy_to(entries);
    ends.fill(0);
    for entry in &*entries {
        ends[bucket(entry)] += 1;
    }
    let first = strip.first;
    let (mut next, mut fullest) = (first, 0);
    for slot in &mut *ends {
        fullest = fullest.max(*slot);
        next += std::mem::replace(slot, next);
    }
    for piece in strip.pieces() {
        for entry in piece {
            let next = &mut ends[bucket(entry)];
            entries[(*next - first) as usize] = *entry;
            *next += 1;
        }
    }
    fullest as usize
}

/// By how many bits to shift the numbers up to `last`, so that `most` different ones are left at most.
fn shift_for(last: u64, most: usize) -> u32 {
    (0..63).find(|shift| last >> shift < most.max(2) as u64).unwrap_or(63)
}

/// One pass over a strip costs less than a call for each of its buckets, which are nearly empty.
fn insertion_sort<T>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering) {
    for mut at in 1..items.len() {
        while at > 0 && order(&items[at], &items[at - 1]).is_lt() {
            items.swap(at, at - 1);
            at -= 1;
        }
    }
}
