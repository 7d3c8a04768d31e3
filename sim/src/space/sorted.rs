//! Entries sorted by a number, their *place*, with a directory that finds a span of places.
//!
//! The directory has at most three buckets for each entry, however many places there are. Sorting
//! counts into those buckets, a *strip* of them at a time so that it stays in cache. Memory beyond the cache is only
//! ever gone through in order.
//!
//! Invariant: the order is that of the places and then the caller's. Buckets, strips and threads
//! only make it quick.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use throng::__private::{BLOCK_ROWS, Grouped, Threads};
use throng::{Key, Query, QueryData, QueryFilter};

/// Entries that are worth a task.
pub(super) const TASK_ENTRIES: usize = 4096;
const BUCKETS_PER_ENTRY: usize = 3;
const MOST_STRIPS: usize = 1024;
/// Up to this many entries are quicker to go through one by one than by halves.
const FEW: usize = 32;

/// What a query gives to those who only read.
pub(super) type Read<'a, D> = <<D as QueryData>::ReadOnly as QueryData>::Item<'a>;

#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    pub(super) place: u64,
    pub(super) key: Key,
    pub(super) value: T,
}

#[derive(Clone)]
pub(super) struct Sorted<T> {
    entries: Vec<Entry<T>>,
    /// Where each bucket starts in `entries`, and where the last ends.
    starts: Vec<u32>,
    /// From a place to its bucket.
    shift: u32,
    parts: Vec<Part<T>>,
}

/// What one task has read from the query. It is grouped by strip a *run* at a time, while that is in the cache.
#[derive(Clone)]
#[repr(align(128))]
struct Part<T> {
    entries: Vec<Entry<T>>,
    /// For each run, where each strip starts in `entries`, and where the last ends.
    starts: Vec<u32>,
    /// The run that is being read.
    pending: Vec<Entry<T>>,
    /// Positions in `pending`, by strip.
    strips: Grouped<u16>,
}

/// What becomes of one entity of the query.
pub(super) enum Placement<T, Fault> {
    At(u64, Key, T),
    Skipped,
    Refused(Key, Fault),
}

impl<T> Default for Sorted<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), starts: Vec::new(), shift: 0, parts: Vec::new() }
    }
}

impl<T: Copy + Send + Sync> Sorted<T> {
    /// If places use all 64 bits: how many of those tell the bucket, for this many entities.
    pub(super) fn bucket_bits(count: usize) -> u32 {
        64 - shift_for(u64::MAX, BUCKETS_PER_ENTRY * count)
    }

    /// Starts afresh with places up to `last_place`, and `tie` for the order within one. If any
    /// entity is refused, it stays empty and gives the one with the lowest key.
    /// `ghosts` are entries besides the query's.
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
        let strip_shift = shift_for(last_bucket, (count / TASK_ENTRIES).min(MOST_STRIPS));
        let strips = (last_bucket >> strip_shift) as usize + 1;
        // A run has some entries for each strip, and few enough that a `u16` counts them.
        let run = TASK_ENTRIES.max(16 * strips);

        let threads = Threads::of_current_pool();
        let (tasks, divisible) = threads.shares(count / TASK_ENTRIES);
        self.parts.resize_with(tasks, Part::default);
        for part in &mut self.parts {
            part.clear();
            // Growing by doubling could leave half of the room unused, which counts under `ulimit`.
            let share = count / tasks + BLOCK_ROWS;
            if count > TASK_ENTRIES && part.entries.capacity() < share {
                part.entries = Vec::with_capacity(share + share / 8);
            }
        }
        let refused = Mutex::new(None);
        let add = |part: &mut Part<T>, entry: Entry<T>| {
            part.strips.note((entry.place >> shift >> strip_shift) as usize);
            part.pending.push(entry);
            if part.pending.len() == run {
                part.end_run(strips);
            }
        };
        ghosts.iter().for_each(|&ghost| add(&mut self.parts[0], ghost));
        query.par_fold(&mut self.parts, |part, item| match file(item) {
            Placement::At(place, key, value) => add(part, Entry { place, key, value }),
            Placement::Skipped => {}
            Placement::Refused(key, fault) => keep_lowest(&refused, key, fault),
        });
        threads.for_each(&mut self.parts, 0, &|_, part| part.end_run(strips));
        drop(divisible);

        let refused = refused.into_inner().unwrap_or_else(PoisonError::into_inner);
        let any = self.parts.iter().find_map(|part| part.entries.first());
        let (None, Some(&filler)) = (&refused, any) else {
            self.entries.clear();
            self.starts.clear();
            return refused.map_or(Ok(()), Err);
        };
        self.shift = shift;
        let len = self.parts.iter().map(|part| part.entries.len()).sum();
        if !ghosts.is_empty() && self.entries.capacity() < len {
            // Their number wavers from step to step, and to grow a little would take as much memory again.
            self.entries = Vec::with_capacity(len + len / 8);
        }
        self.entries.resize(len, filler);
        self.starts.resize(last_bucket as usize + 2, 0);
        let order = |a: &Entry<T>, b: &Entry<T>| a.place.cmp(&b.place).then_with(|| tie(a, b));
        let sorter = Sorter { parts: &self.parts, shift, strip_shift, strips, order };
        sorter.strips(0..strips, 0, &mut self.starts[1..], &mut self.entries);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn entries(&self) -> &[Entry<T>] {
        &self.entries
    }

    /// By how many bits a place is shifted to give its bucket.
    pub(super) fn shift(&self) -> u32 {
        self.shift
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

/// By how many bits to shift the numbers up to `last`, so that `most` different ones are left at most.
fn shift_for(last: u64, most: usize) -> u32 {
    (0..63).find(|shift| last >> shift < most.max(2) as u64).unwrap_or(63)
}

#[cold]
fn keep_lowest<Fault>(lowest: &Mutex<Option<(Key, Fault)>>, key: Key, fault: Fault) {
    let mut lowest = lowest.lock().unwrap_or_else(PoisonError::into_inner);
    if lowest.as_ref().is_none_or(|&(other, _)| key < other) {
        *lowest = Some((key, fault));
    }
}

impl<T> Default for Part<T> {
    fn default() -> Self {
        let (entries, starts, pending, strips) = Default::default();
        Self { entries, starts, pending, strips }
    }
}

impl<T: Copy> Part<T> {
    fn clear(&mut self) {
        self.entries.clear();
        self.starts.clear();
        self.pending.clear();
        self.strips.clear();
    }

    #[inline(never)]
    fn end_run(&mut self, strips: usize) {
        self.strips.sort(strips, |at| at as u16);
        let (before, pending) = (self.entries.len(), &self.pending[..]);
        self.starts.extend((0..=strips).map(|strip| (before + self.strips.start(strip)) as u32));
        self.entries.extend(self.strips.all().iter().map(|&at| pending[usize::from(at)]));
        self.pending.clear();
        self.strips.clear();
    }
}

struct Sorter<'a, T, Order> {
    parts: &'a [Part<T>],
    shift: u32,
    /// From a bucket to its strip.
    strip_shift: u32,
    strips: usize,
    order: Order,
}

impl<T, Order> Sorter<'_, T, Order>
where
    T: Copy + Send + Sync,
    Order: Fn(&Entry<T>, &Entry<T>) -> Ordering + Sync,
{
    /// The entries of some strips, in a piece from each run.
    #[inline(always)]
    fn pieces(&self, Range { start, end }: Range<usize>) -> impl Iterator<Item = &[Entry<T>]> {
        self.parts.iter().flat_map(move |part| {
            let runs = part.starts.chunks_exact(self.strips + 1);
            runs.map(move |run| &part.entries[run[start] as usize..run[end] as usize])
        })
    }

    /// Fills `entries`, which start at `first` of all, and the `ends` of these strips' buckets.
    fn strips(&self, strips: Range<usize>, first: u32, ends: &mut [u32], entries: &mut [Entry<T>]) {
        if strips.len() == 1 {
            return self.strip(strips.start, first, ends, entries);
        }
        let middle = strips.start.midpoint(strips.end);
        let (left, right) = (strips.start..middle, middle..strips.end);
        let count = self.pieces(left.clone()).map(<[_]>::len).sum();
        let is_large = entries.len() > TASK_ENTRIES;
        let (ends, entries) =
            (ends.split_at_mut(left.len() << self.strip_shift), entries.split_at_mut(count));
        let left = || self.strips(left, first, ends.0, entries.0);
        let right = || self.strips(right, first + count as u32, ends.1, entries.1);
        if is_large {
            Threads::of_current_pool().join(left, right)
        } else {
            (left(), right())
        };
    }

    fn strip(&self, strip: usize, first: u32, ends: &mut [u32], entries: &mut [Entry<T>]) {
        let (shift, first_bucket) = (self.shift, strip << self.strip_shift);
        let bucket = |entry: &Entry<T>| (entry.place >> shift) as usize - first_bucket;
        ends.fill(0);
        // The copy brings both sides into the cache, and in order, which is much quicker than at random.
        self.pieces(strip..strip + 1).fold(0, |start, piece| {
            entries[start..][..piece.len()].copy_from_slice(piece);
            start + piece.len()
        });
        entries.iter().for_each(|entry| ends[bucket(entry)] += 1);
        let (mut next, mut fullest) = (first, 0);
        for slot in &mut *ends {
            fullest = fullest.max(*slot);
            next += std::mem::replace(slot, next);
        }
        for piece in self.pieces(strip..strip + 1) {
            for entry in piece {
                let next = &mut ends[bucket(entry)];
                entries[(*next - first) as usize] = *entry;
                *next += 1;
            }
        }

        if fullest as usize > FEW {
            let buckets = entries.chunk_by_mut(|a, b| bucket(a) == bucket(b));
            let crowded = buckets.filter(|entries| entries.len() > FEW);
            crowded.for_each(|entries| entries.par_sort_unstable_by(&self.order));
        }
        self.insertion_sort(entries);
    }

    /// One pass over a strip costs less than a call for each of its buckets, which are nearly empty.
    fn insertion_sort(&self, entries: &mut [Entry<T>]) {
        for mut at in 1..entries.len() {
            while at > 0 && (self.order)(&entries[at], &entries[at - 1]).is_lt() {
                entries.swap(at, at - 1);
                at -= 1;
            }
        }
    }
}
