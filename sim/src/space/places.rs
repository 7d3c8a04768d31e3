//! Entries that are asked for one place at a time.
//!
//! Each place has a bit, which tells whether it has entries, so most places that have none are answered from the
//! cache. Counting the set bits before it leads to its entries, with no search and no branch to guess. There are
//! about a dozen bits for each entry, however many places there are, so a few places share theirs.
//!
//! Invariant: the entries of one bit are in the order of their places, and then in the caller's.

use rayon::prelude::*;
use throng::__private::{prefetch, resize_list, simd_of, vectorised};
use throng::{Key, Query, QueryData, QueryFilter, Simd};

use super::strips::{Entry, Placement, Read, Strip, Strips, most_strips};

const LEAST_BITS_PER_ENTRY: usize = 8;
/// Up to two to the power of this many neighbouring places have neighbouring bits.
const MOST_RUN_BITS: u32 = 10;
/// Entries in one place that are worth sorting on all threads.
const CROWD: usize = 4096;
/// How far ahead entries are loaded for whoever asks for one place after another.
const FAR_AHEAD: usize = 32;
/// The same for places that are asked for in no order: only the next cache line.
const NEAR_AHEAD: usize = 4;

#[derive(Clone)]
pub(super) struct Places<T> {
    spread: Spread,
    words: Vec<Word>,
    /// Where the entries of each set bit start, and where the last end. Each word has one for each entry, so a
    /// bit's position here is about that of its entries, and both can be loaded at once.
    starts: Vec<u32>,
    entries: Vec<Entry<T>>,
    strips: Strips<T>,
}

#[derive(Clone, Copy, Default)]
struct Word {
    taken: u64,
    /// The position of its first entry, and that of its first set bit in `starts`.
    first: u32,
}

impl Word {
    /// The position of one of its set bits in `starts`.
    #[inline(always)]
    fn position(self, bit: usize) -> usize {
        (self.first + (self.taken & !(u64::MAX << (bit % 64))).count_ones()) as usize
    }
}

/// From a place to its bit. Runs of places are spread evenly over all bits, but each stays together, so that
/// asking for one cell after another stays in the cache.
#[derive(Clone, Copy, Default)]
struct Spread {
    run_bits: u32,
    /// There are two to the power of 64 less this many bits.
    shift: u32,
    /// How far apart the runs start, less the length of one, as a fraction of all bits.
    gap: u64,
}

impl Spread {
    /// For a power of two of `bits`.
    fn new(run_bits: u32, bits: usize) -> Self {
        let shift = 64 - bits.ilog2();
        let run = (1_u64 << run_bits) << shift;
        Self { run_bits, shift, gap: 0x9e37_79b9_7f4a_7c15_u64.wrapping_sub(run) }
    }

    #[inline(always)]
    fn bit(self, place: u64) -> usize {
        let gaps = (place >> self.run_bits).wrapping_mul(self.gap);
        (gaps.wrapping_add(place << self.shift) >> self.shift) as usize
    }
}

impl<T> Default for Places<T> {
    fn default() -> Self {
        let (spread, words, starts, entries, strips) = Default::default();
        Self { spread, words, starts, entries, strips }
    }
}

impl<T: Copy + Send + Sync> Places<T> {
    /// As [`Strips::fill`] does, with places up to `last_place`. The entries of a place are sorted by the numbers
    /// that `order` gives for it and their keys.
    pub(super) fn fill<D: QueryData, F: QueryFilter, Fault: Send>(
        &mut self,
        query: &Query<'_, D, F>,
        ghosts: &[Entry<T>],
        last_place: u64,
        file: impl Fn(Read<'_, D>) -> Placement<T, Fault> + Sync,
        order: impl Fn(u64, Key) -> u64 + Sync,
    ) -> Result<(), (Key, Fault)> {
        let count = query.count() + ghosts.len();
        let bits = (LEAST_BITS_PER_ENTRY * count).next_power_of_two().max(64);
        let strips = 1 << most_strips(count).ilog2();
        // Even a few crowded places give each strip some runs.
        let run_bits = (last_place / (4 * strips as u64)).max(1).ilog2().min(MOST_RUN_BITS);
        let spread = Spread::new(run_bits, bits);
        let strip_shift = (bits / strips).ilog2();
        let strip_of = move |place| spread.bit(place) >> strip_shift;
        let filled = self.strips.fill(query, ghosts, (strips, strip_of), file);

        self.spread = spread;
        self.strips.make_room(&mut self.entries);
        resize_list(&mut self.starts, self.entries.len() + 1, 0);
        resize_list(&mut self.words, bits / 64, Word::default());
        let (strip_words, is_baseline_only) =
            (bits / 64 / strips, simd_of(query) == Simd::Baseline);
        self.strips.for_each(
            (&mut self.words[..], &mut self.starts[1..], &mut self.entries[..]),
            |(words, ends, entries), strips, count| {
                let words = words.split_at_mut(strips * strip_words);
                let (ends, entries) = (ends.split_at_mut(count), entries.split_at_mut(count));
                ((words.0, ends.0, entries.0), (words.1, ends.1, entries.1))
            },
            |strip, (words, ends, entries)| {
                vectorised(
                    is_baseline_only,
                    #[inline(always)]
                    || sort_strip(&strip, spread, (words, ends, entries), &order),
                );
            },
        );
        filled
    }

    /// The entries at a place.
    #[inline(always)]
    pub(super) fn at(&self, place: u64) -> &[Entry<T>] {
        let Some(bit) = self.set_bit(place) else { return &[] };
        self.find(bit, place, FAR_AHEAD)
    }

    /// A place's bit, if that is set. Otherwise the place has no entries.
    #[inline(always)]
    pub(super) fn set_bit(&self, place: u64) -> Option<usize> {
        let bit = self.spread.bit(place);
        (self.words.get(bit / 64)?.taken >> (bit % 64) & 1 != 0).then_some(bit)
    }

    /// The entries at a place, whose `bit` is set.
    #[inline(always)]
    pub(super) fn at_bit(&self, bit: usize, place: u64) -> &[Entry<T>] {
        self.find(bit, place, NEAR_AHEAD)
    }

    #[inline(always)]
    fn find(&self, bit: usize, place: u64, ahead: usize) -> &[Entry<T>] {
        let position = self.words[bit / 64].position(bit);
        prefetch(self.starts.as_ptr().wrapping_add(position + ahead));
        prefetch(self.entries.as_ptr().wrapping_add(position));
        prefetch(self.entries.as_ptr().wrapping_add(position + ahead));
        let ends = &self.starts[position..][..2];
        let entries = &self.entries[ends[0] as usize..ends[1] as usize];
        match (entries[0].place == place) & (entries[entries.len() - 1].place == place) {
            true => entries,
            false => only_at(place, entries),
        }
    }
}

/// Sets a strip's bits, and sorts its entries by those.
#[inline(always)]
fn sort_strip<T: Copy + Send + Sync>(
    strip: &Strip<'_, T>,
    spread: Spread,
    (words, ends, entries): (&mut [Word], &mut [u32], &mut [Entry<T>]),
    order: impl Fn(u64, Key) -> u64,
) {
    let (first_bit, first) = (64 * strip.number * words.len(), strip.first);
    words.fill(Word::default());
    strip.copy_to(entries);
    // For each entry: first its bit, and then that bit's position and how many entries came there before it.
    let mut numbers = vec![[0; 2]; entries.len()];
    for ([number, _], entry) in numbers.iter_mut().zip(&*entries) {
        let bit = spread.bit(entry.place) - first_bit;
        let word = &mut words[bit / 64];
        (word.taken, word.first, *number) =
            (word.taken | 1 << (bit % 64), word.first + 1, bit as u32);
    }
    words.iter_mut().fold(first, |next, word| next + std::mem::replace(&mut word.first, next));
    ends.fill(0);
    for number in &mut numbers {
        let bit = number[0] as usize;
        let position = words[bit / 64].position(bit) - first as usize;
        *number = [position as u32, ends[position]];
        ends[position] += 1;
    }

    // The bits with several entries are listed meanwhile, so that there is no branch to guess.
    let (mut several, mut count, mut start) = (vec![[0; 2]; entries.len() / 2 + 1], 0, 0);
    for end in &mut *ends {
        several[count] = [start, start + *end];
        (count, start) = (count + usize::from(*end > 1), start + *end);
        *end = first + start;
    }
    let mut numbers = &numbers[..];
    for piece in strip.pieces() {
        for (entry, &[position, earlier]) in piece.iter().zip(numbers) {
            entries[(ends[position as usize] - first - 1 - earlier) as usize] = *entry;
        }
        numbers = &numbers[piece.len()..];
    }
    for &[start, end] in &several[..count] {
        sort_within_bit(&mut entries[start as usize..end as usize], &order);
    }
}

/// The `order` is only worked out here, since most entries have their place to themselves.
#[inline(always)]
fn sort_within_bit<T: Copy + Send>(entries: &mut [Entry<T>], order: impl Fn(u64, Key) -> u64) {
    let [a, b] = *entries else { return sort_several(entries, order) };
    // It counts only if their place is the same, and what comes of that is worked out once.
    let (first, second) = (order(a.place, a.key), order(a.place, b.key));
    let is_swapped = (b.place < a.place) | (b.place == a.place) & (second < first);
    (entries[usize::from(is_swapped)], entries[usize::from(!is_swapped)]) = (a, b);
}

#[inline(never)]
fn sort_several<T: Copy + Send>(entries: &mut [Entry<T>], order: impl Fn(u64, Key) -> u64) {
    let sort_by_place = |entries: &mut [Entry<T>]| match entries.len() {
        ..CROWD => entries.sort_unstable_by_key(|entry| entry.place),
        _ => entries.par_sort_unstable_by_key(|entry| entry.place),
    };
    sort_by_place(entries);
    for same in entries.chunk_by_mut(|a, b| a.place == b.place) {
        // Meanwhile, the field for the place holds the order.
        let place = same[0].place;
        same.iter_mut().for_each(|entry| entry.place = order(place, entry.key));
        sort_by_place(same);
        same.iter_mut().for_each(|entry| entry.place = place);
    }
}

#[inline(never)]
fn only_at<T>(place: u64, entries: &[Entry<T>]) -> &[Entry<T>] {
    let onward = &entries[entries.partition_point(|entry| entry.place < place)..];
    &onward[..onward.partition_point(|entry| entry.place == place)]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Spread;

    #[test]
    fn places_at_any_stride_spread_over_the_bits() {
        for stride in [1, 3, 1 << 10, 1 << 32, 1 << 52, 0x1234_5678_9abc_def1_u64] {
            for run_bits in [0, 5, 10] {
                let spread = Spread::new(run_bits, 1 << 15);
                let bits = (0..4096u64).map(|nth| spread.bit(nth.wrapping_mul(stride)));
                let bits: BTreeSet<usize> = bits.collect();
                assert!(
                    bits.len() >= 2048,
                    "stride {stride}, runs of 2^{run_bits}: {}",
                    bits.len()
                );
                assert!(bits.last() < Some(&(1 << 15)));
            }
        }
    }
}
