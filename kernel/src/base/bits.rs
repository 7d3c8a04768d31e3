//! Flags beside the columns, one bit per row.
//!
//! The words are atomic so that parallel systems can share a bitset in safe code. A block owns its
//! words, though, so its updates are plain loads and stores, with no locked instruction.

use std::array;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{LINE_BYTES, prefetch, top_bits};

/// Words in a block.
pub(crate) const BLOCK_WORDS: usize = 16;
/// Rows in a block: the unit of parallel work and of fusion. A few columns of it fit the L1 cache.
pub const BLOCK_ROWS: usize = 64 * BLOCK_WORDS;

/// A bitset that reads as zero past its end, so that an unused one costs nothing.
#[derive(Default)]
pub struct Bits {
    words: Vec<AtomicU64>,
}

impl Bits {
    /// Makes room for `len` bits, in whole blocks.
    #[inline]
    pub(crate) fn grow(&mut self, len: usize) {
        let words = len.div_ceil(BLOCK_ROWS) * BLOCK_WORDS;
        if words > self.words.len() {
            self.words.resize_with(words, AtomicU64::default);
        }
    }

    #[inline]
    pub(crate) fn get(&self, bit: usize) -> bool {
        self.word(bit / 64) >> (bit % 64) & 1 != 0
    }

    #[inline]
    pub(crate) fn word(&self, word: usize) -> u64 {
        self.words.get(word).map_or(0, |word| word.load(Relaxed))
    }

    pub(crate) fn is_clear(&self) -> bool {
        self.words.iter().all(|word| word.load(Relaxed) == 0)
    }

    /// Its words, up to the last that is not zero.
    pub(crate) fn to_words(&self) -> Vec<u64> {
        let used =
            self.words.iter().rposition(|word| word.load(Relaxed) != 0).map_or(0, |last| last + 1);
        self.words[..used].iter().map(|word| word.load(Relaxed)).collect()
    }

    /// `N` words that lie in one block.
    #[inline(always)]
    pub(crate) fn words<const N: usize>(&self, first: usize) -> [u64; N] {
        match self.words.get(first..first + N) {
            Some(words) => array::from_fn(|word| words[word].load(Relaxed)),
            None => [0; N],
        }
    }

    /// The words of a block that it has room for.
    #[inline]
    pub(crate) fn block(&self, block: usize) -> &[AtomicU64; BLOCK_WORDS] {
        &self.words.as_chunks().0[block]
    }

    /// Starts loading the words of a block, which need not exist.
    #[inline]
    pub(crate) fn prefetch(&self, block: usize) {
        let first = self.words.as_ptr().wrapping_add(block * BLOCK_WORDS);
        (0..BLOCK_WORDS).step_by(LINE_BYTES / 8).for_each(|at| prefetch(first.wrapping_add(at)));
    }

    /// Rewrites a word that the caller's block owns, and returns its new value.
    #[inline]
    pub(crate) fn update(&self, word: usize, change: impl FnOnce(u64) -> u64) -> u64 {
        let new = change(self.words[word].load(Relaxed));
        self.words[word].store(new, Relaxed);
        new
    }

    /// Replaces some words that the caller's block owns.
    #[inline]
    pub(crate) fn store<const N: usize>(&self, first: usize, words: [u64; N]) {
        self.words[first..first + N].iter().zip(words).for_each(|(it, new)| it.store(new, Relaxed));
    }

    /// Replaces a block's worth of bits from any `bit` on. Other threads may be writing those on either side.
    #[inline]
    pub(crate) fn store_run(&self, bit: usize, words: [u64; BLOCK_WORDS]) {
        let (first, shift) = (bit / 64, bit % 64);
        if shift == 0 {
            return self.store(first, words);
        }
        let (low, high) = (|word: u64| word << shift, |word: u64| word >> (64 - shift));
        let inner = array::from_fn(|at| high(words[at]) | low(words[at + 1]));
        self.store::<{ BLOCK_WORDS - 1 }>(first + 1, inner);
        let last = (first + BLOCK_WORDS, high(words[BLOCK_WORDS - 1]), high(!0));
        for (word, new, own) in [(first, low(words[0]), low(!0)), last] {
            let flips = (self.word(word) ^ new) & own;
            if flips != 0 {
                self.words[word].fetch_xor(flips, Relaxed);
            }
        }
    }

    /// Sets a bit in a word that the caller's block owns.
    #[inline]
    pub(crate) fn set(&self, bit: usize, on: bool) {
        self.update(bit / 64, |word| word & !(1 << (bit % 64)) | u64::from(on) << (bit % 64));
    }

    /// Sets a bit in a word that other threads may be writing.
    #[inline]
    pub(crate) fn set_contended(&self, bit: usize, on: bool) {
        let (word, mask) = (&self.words[bit / 64], 1 << (bit % 64));
        if on {
            word.fetch_or(mask, Relaxed)
        } else {
            word.fetch_and(!mask, Relaxed)
        };
    }

    /// Sets a bit, growing if need be, and returns what it was.
    #[inline]
    pub(crate) fn replace(&mut self, bit: usize, on: bool) -> bool {
        let was = self.get(bit);
        if was != on {
            if bit / 64 >= self.words.len() {
                self.grow(bit + 1);
            }
            *self.words[bit / 64].get_mut() ^= 1 << (bit % 64);
        }
        was
    }

    /// Follows a table's swap-removal of `row`, and returns the removed bit.
    #[inline]
    pub(crate) fn swap_remove(&mut self, row: usize, last: usize) -> bool {
        let moved = self.replace(last, false);
        if row == last { moved } else { self.replace(row, moved) }
    }
}

/// The rows that a bitset has, or those that it lacks.
#[derive(Clone, Copy)]
pub(crate) struct RowBits<'a> {
    bits: &'a Bits,
    flip: u64,
}

impl<'a> RowBits<'a> {
    pub(crate) fn set_in(bits: &'a Bits) -> Self {
        Self { bits, flip: 0 }
    }

    pub(crate) fn clear_in(bits: &'a Bits) -> Self {
        Self { bits, flip: !0 }
    }

    #[inline]
    pub(crate) fn prefetch(self, block: usize) {
        self.bits.prefetch(block);
    }

    /// For up to 64 `words`: which of them have a row, and a function that gives each. `None` if the bitset does
    /// not reach so far.
    #[inline(always)]
    pub(crate) fn among(self, words: Range<usize>) -> Option<(u64, impl Fn(usize) -> u64)> {
        let words = self.bits.words.get(words)?;
        Some((other_than(self.flip, words), move |at: usize| words[at].load(Relaxed) ^ self.flip))
    }
}

/// Which of up to 64 `words` differ from a `value`. By way of bytes, each takes half of the instructions that
/// shifting its bit in would.
#[inline(never)]
fn other_than(value: u64, words: &[AtomicU64]) -> u64 {
    let mut differs = [0; 64];
    differs
        .iter_mut()
        .zip(words)
        .for_each(|(it, word)| *it = u8::from(word.load(Relaxed) != value));
    top_bits(&differs.map(u8::wrapping_neg))
}

/// The bits of word number `word` that lie in `rows`.
#[inline]
pub(crate) fn mask_of(rows: &Range<usize>, word: usize) -> u64 {
    let below = |row: usize| match row.saturating_sub(64 * word) {
        64.. => !0,
        count => (1 << count) - 1,
    };
    below(rows.end) & !below(rows.start)
}

#[inline]
pub(crate) fn and<const N: usize>(a: [u64; N], b: [u64; N]) -> [u64; N] {
    array::from_fn(|word| a[word] & b[word])
}

#[inline]
pub(crate) fn not<const N: usize>(words: [u64; N]) -> [u64; N] {
    array::from_fn(|word| !words[word])
}

/// The positions of the set bits, lowest first.
#[inline]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// The bits of a word at which eight set ones begin.
#[inline]
pub(crate) fn runs_of_eight(word: u64) -> u64 {
    [1, 2, 4].iter().fold(word, |runs, shift| runs & runs >> shift)
}

/// Removes the lowest run of set bits from a word that has one, and returns its positions.
#[inline]
pub(crate) fn take_run(word: &mut u64) -> Range<usize> {
    let start = word.trailing_zeros();
    // Adding the run's lowest bit carries through the run, to the first clear bit above it.
    let carried = word.wrapping_add(1 << start);
    *word &= carried;
    start as usize..carried.trailing_zeros() as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn a_run_replaces_its_own_bits_and_no_others_wherever_it_starts() {
        let (mut rng, mut bits) = (Rng::new(0, 0, "runs"), Bits::default());
        bits.grow(2 * BLOCK_ROWS);
        let mut expected = [false; 2 * BLOCK_ROWS];
        for first in [0, 1, 1023, 64, 700, 63, 1024] {
            let words = array::from_fn(|_| rng.bits());
            bits.store_run(first, words);
            (0..BLOCK_ROWS)
                .for_each(|at| expected[first + at] = words[at / 64] >> (at % 64) & 1 != 0);
            assert!((0..2 * BLOCK_ROWS).map(|bit| bits.get(bit)).eq(expected), "from {first}");
        }
    }
}
