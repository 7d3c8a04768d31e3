//! Sorted entries that are asked for one place at a time.
//!
//! A bit for each few places tells whether any of them has an entry, so most places that have none are answered
//! from the cache. Each set bit stands for at least one entry, so counting the bits before a place leads to its
//! entries or just short of them, with no other cache miss on the way.

use std::cmp::Ordering;

use throng::__private::{Threads, prefetch};
use throng::{Key, Query, QueryData, QueryFilter};

use super::sorted::{Entry, Placement, Read, Sorted, TASK_ENTRIES};

/// A bucket has up to two to the power of this many bits.
const BITS_PER_BUCKET: u32 = 2;
/// Up to this many entries are quicker to go through one by one than by halves.
const FEW: usize = 8;
const BYTES_AHEAD: usize = 512;

#[derive(Clone)]
pub(super) struct Places<T> {
    sorted: Sorted<T>,
    words: Vec<Word>,
    /// From a place to its bit.
    shift: u32,
}

#[derive(Clone, Copy, Default)]
struct Word {
    taken: u64,
    /// Where the entries of its places start and end, if it has any.
    start: u32,
    end: u32,
}

impl<T> Default for Places<T> {
    fn default() -> Self {
        Self { sorted: Sorted::default(), words: Vec::new(), shift: 0 }
    }
}

impl<T: Copy + Send + Sync> Places<T> {
    /// As [`Sorted::fill`] does.
    pub(super) fn fill<D: QueryData, F: QueryFilter, Fault: Send>(
        &mut self,
        query: &Query<'_, D, F>,
        ghosts: &[Entry<T>],
        last_place: u64,
        file: impl Fn(Read<'_, D>) -> Placement<T, Fault> + Sync,
        tie: impl Fn(&Entry<T>, &Entry<T>) -> Ordering + Sync,
    ) -> Result<(), (Key, Fault)> {
        let filled = self.sorted.fill(query, ghosts, last_place, file, tie);
        self.index();
        filled
    }

    fn index(&mut self) {
        self.shift = self.sorted.shift().saturating_sub(BITS_PER_BUCKET);
        let (shift, entries) = (self.shift, self.sorted.entries());
        let word_of = |entry: &Entry<T>| (entry.place >> shift) as usize / 64;
        self.words.resize(entries.last().map_or(0, |last| word_of(last) + 1), Word::default());
        let threads = Threads::of_current_pool();
        let tasks = (entries.len() / TASK_ENTRIES).max(1);
        let size = threads.chunk_size(self.words.len(), self.words.len().div_ceil(tasks));
        threads.for_each_chunk(&mut self.words, size, &|first, words| {
            words.fill(Word { taken: 0, start: u32::MAX, end: 0 });
            let start = entries.partition_point(|entry| word_of(entry) < first);
            for (entry, at) in entries[start..].iter().zip(start as u32..) {
                let Some(word) = words.get_mut(word_of(entry) - first) else { break };
                word.taken |= 1 << ((entry.place >> shift) % 64);
                (word.start, word.end) = (word.start.min(at), at + 1);
            }
        });
    }

    /// The first entry at a place.
    #[inline(always)]
    pub(super) fn first_at(&self, place: u64) -> Option<&Entry<T>> {
        self.onward(place).first().filter(|entry| entry.place == place)
    }

    /// The entries at a place.
    #[inline(always)]
    pub(super) fn at(&self, place: u64) -> &[Entry<T>] {
        let onward = self.onward(place);
        &onward[..leading(onward, |it| it == place)]
    }

    /// The entries at a place, and perhaps some after those.
    #[inline(always)]
    fn onward(&self, place: u64) -> &[Entry<T>] {
        let bit = place >> self.shift;
        match self.words.get(bit as usize / 64) {
            Some(word) if word.taken >> (bit % 64) & 1 != 0 => {
                let before = (word.taken & ((1 << (bit % 64)) - 1)).count_ones();
                let rest =
                    &self.sorted.entries()[(word.start + before) as usize..word.end as usize];
                // Whoever asks for one cell after another will soon want those that follow.
                prefetch(rest.as_ptr().cast::<u8>().wrapping_add(BYTES_AHEAD));
                &rest[leading(rest, |it| it < place)..]
            }
            _ => &[],
        }
    }
}

/// How many entries pass a test of their places, which only some at the start do.
#[inline(always)]
fn leading<T>(entries: &[Entry<T>], passes: impl Fn(u64) -> bool) -> usize {
    let mut count = 0;
    while entries.get(count).is_some_and(|entry| passes(entry.place)) {
        count += 1;
        if count == FEW {
            return entries.partition_point(|entry| passes(entry.place));
        }
    }
    count
}
