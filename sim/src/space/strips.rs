//! The entries of a query, dealt into *strips* of a few thousand, so that each strip can be sorted within the cache.
//!
//! Memory beyond the cache is only ever gone through in order. The order of a strip's entries depends on the rows
//! and the threads, so whoever takes them sorts them.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use throng::__private::{BLOCK_ROWS, Grouped, Threads, resize_list, simd_of, vectorised};
use throng::{Key, Query, QueryData, QueryFilter, Simd};

/// Entries that are worth a task.
const TASK_ENTRIES: usize = 4096;
const MOST_STRIPS: usize = 1024;

/// What a query gives to those who only read.
pub(super) type Read<'a, D> = <<D as QueryData>::ReadOnly as QueryData>::Item<'a>;

#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    pub(super) place: u64,
    pub(super) key: Key,
    pub(super) value: T,
}

/// What becomes of one entity of the query.
pub(super) enum Placement<T, Fault> {
    At(u64, Key, T),
    Skipped,
    Refused(Key, Fault),
}

#[derive(Clone)]
pub(super) struct Strips<T> {
    parts: Vec<Part<T>>,
    count: usize,
    has_ghosts: bool,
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

/// One strip, as its task gets it.
pub(super) struct Strip<'a, T> {
    all: &'a Strips<T>,
    pub(super) number: usize,
    /// How many entries the strips before it have.
    pub(super) first: u32,
}

impl<T> Default for Strips<T> {
    fn default() -> Self {
        Self { parts: Vec::new(), count: 0, has_ghosts: false }
    }
}

/// The most strips that are worth having for this many entries.
pub(super) fn most_strips(entries: usize) -> usize {
    (entries / TASK_ENTRIES).clamp(1, MOST_STRIPS)
}

impl<T: Copy + Send + Sync> Strips<T> {
    /// Starts afresh with this many `strips`, of which `strip_of` gives one for each place. `ghosts` are entries
    /// besides the query's. If any entity is refused, it stays empty and gives the one with the lowest key.
    pub(super) fn fill<D: QueryData, F: QueryFilter, Fault: Send>(
        &mut self,
        query: &Query<'_, D, F>,
        ghosts: &[Entry<T>],
        (strips, strip_of): (usize, impl Fn(u64) -> usize + Copy + Sync),
        file: impl Fn(Read<'_, D>) -> Placement<T, Fault> + Sync,
    ) -> Result<(), (Key, Fault)> {
        (self.count, self.has_ghosts) = (strips, !ghosts.is_empty());
        let count = query.count() + ghosts.len();
        // A run has some entries for each strip, and few enough that a `u16` counts them.
        let run = TASK_ENTRIES.max(16 * strips);

        let threads = Threads::of_current_pool();
        let (tasks, divisible) = threads.shares(count / TASK_ENTRIES);
        self.parts.resize_with(tasks, Part::default);
        for part in &mut self.parts {
            // Where most entities are skipped, the share overstates what is needed.
            let had_room_to_spare = 2 * part.entries.len() < part.entries.capacity();
            part.clear();
            // Doubling from nothing could leave half of the room unused, which counts under `ulimit`. A population
            // that grows is left to it, since each new allocation costs page faults.
            let share = count / tasks + BLOCK_ROWS;
            if count > TASK_ENTRIES && !had_room_to_spare && 2 * part.entries.capacity() < share {
                part.entries = Vec::with_capacity(share + share / 8);
            }
        }
        let is_baseline_only = simd_of(query) == Simd::Baseline;
        let end_run = |part: &mut Part<T>| part.end_run(strips, strip_of, is_baseline_only);
        ghosts.iter().for_each(|&ghost| self.parts[0].add(ghost, run, end_run));
        let refused = Mutex::new(None);
        query.par_fold(
            &mut self.parts,
            #[inline(always)]
            |part, item| match file(item) {
                Placement::At(place, key, value) => {
                    part.add(Entry { place, key, value }, run, end_run);
                }
                Placement::Skipped => {}
                Placement::Refused(key, fault) => keep_lowest(&refused, key, fault),
            },
        );
        threads.for_each(&mut self.parts, 0, &|_, part| end_run(part));
        drop(divisible);

        let refused = refused.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.parts.iter_mut().take_while(|_| refused.is_some()).for_each(Part::clear);
        refused.map_or(Ok(()), Err)
    }

    /// Makes `entries` as long as all strips together.
    pub(super) fn make_room(&self, entries: &mut Vec<Entry<T>>) {
        let len = self.parts.iter().map(|part| part.entries.len()).sum();
        if self.has_ghosts && entries.capacity() < len {
            // Their number wavers from step to step, and to grow a little would take as much memory again.
            *entries = Vec::with_capacity(len + len / 8);
        }
        match self.parts.iter().find_map(|part| part.entries.first()) {
            Some(&any) => resize_list(entries, len, any),
            None => entries.clear(),
        }
    }

    /// Calls `task` for each strip, on all threads, with its share of some `room`. `split` cuts a share
    /// after some numbers of strips and of entries.
    pub(super) fn for_each<Room: Send>(
        &self,
        room: Room,
        split: impl Fn(Room, usize, usize) -> (Room, Room) + Sync,
        task: impl Fn(Strip<'_, T>, Room) + Sync,
    ) {
        self.share_out(0..self.count, 0..self.len_of(0..self.count), room, &split, &task);
    }

    fn share_out<Room: Send>(
        &self,
        strips: Range<usize>,
        entries: Range<usize>,
        room: Room,
        split: &(impl Fn(Room, usize, usize) -> (Room, Room) + Sync),
        task: &(impl Fn(Strip<'_, T>, Room) + Sync),
    ) {
        if strips.len() == 1 {
            let strip = Strip { all: self, number: strips.start, first: entries.start as u32 };
            return task(strip, room);
        }
        let middle = strips.start.midpoint(strips.end);
        let cut = entries.start + self.len_of(strips.start..middle);
        let room = split(room, middle - strips.start, cut - entries.start);
        let left = || self.share_out(strips.start..middle, entries.start..cut, room.0, split, task);
        let right = || self.share_out(middle..strips.end, cut..entries.end, room.1, split, task);
        if entries.len() > TASK_ENTRIES {
            Threads::of_current_pool().join(left, right)
        } else {
            (left(), right())
        };
    }

    fn len_of(&self, strips: Range<usize>) -> usize {
        self.pieces(strips).map(<[_]>::len).sum()
    }

    /// The entries of some strips, in a piece from each run.
    #[inline(always)]
    fn pieces(&self, Range { start, end }: Range<usize>) -> impl Iterator<Item = &[Entry<T>]> {
        self.parts.iter().flat_map(move |part| {
            let runs = part.starts.chunks_exact(self.count + 1);
            runs.map(move |run| &part.entries[run[start] as usize..run[end] as usize])
        })
    }
}

impl<T: Copy + Send + Sync> Strip<'_, T> {
    /// Its entries, in a piece from each run.
    #[inline(always)]
    pub(super) fn pieces(&self) -> impl Iterator<Item = &[Entry<T>]> {
        self.all.pieces(self.number..self.number + 1)
    }

    /// It brings both sides into the cache, and in order, which is much quicker than at random.
    #[inline(always)]
    pub(super) fn copy_to(&self, entries: &mut [Entry<T>]) {
        self.pieces().fold(0, |start, piece| {
            entries[start..][..piece.len()].copy_from_slice(piece);
            start + piece.len()
        });
    }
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
    }

    #[inline(always)]
    fn add(&mut self, entry: Entry<T>, run: usize, end_run: impl Fn(&mut Self)) {
        self.pending.push(entry);
        if self.pending.len() == run {
            end_run(self);
        }
    }

    #[inline(never)]
    fn end_run(
        &mut self,
        strips: usize,
        strip_of: impl Fn(u64) -> usize + Copy,
        is_baseline_only: bool,
    ) {
        let (by_strip, pending) = (&mut self.strips, &self.pending[..]);
        vectorised(
            is_baseline_only,
            #[inline(always)]
            move || {
                // A copy stays in registers.
                let strip_of = { strip_of };
                by_strip.assign(pending.iter().map(move |entry| strip_of(entry.place) as u16));
            },
        );
        self.strips.sort(strips, |at| at as u16);
        let (before, pending) = (self.entries.len(), &self.pending[..]);
        self.starts.extend((0..=strips).map(|strip| (before + self.strips.start(strip)) as u32));
        self.entries.extend(self.strips.all().iter().map(|&at| pending[usize::from(at)]));
        self.pending.clear();
    }
}
