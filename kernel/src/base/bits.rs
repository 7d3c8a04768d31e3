//! Flags beside the columns, one bit per row.
//!
//! The words are atomic so that parallel systems can share a bitset in safe code. A block owns its
//! words, though, so its updates are plain loads and stores, with no locked instruction.

use std::array;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Words in a block.
pub(crate) const BLOCK_WORDS: usize = 16;
/// Rows in a block: the unit of parallel work and of fusion. A few columns of it fit the L1 cache.
pub const BLOCK_ROWS: usize = 64 * BLOCK_WORDS;

/// The mean length from which runs of rows are worth a loop each.
const LEAST_MEAN_RUN: u32 = 6;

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

    /// Its words, up to the last that is not zero.
    pub(crate) fn to_words(&self) -> Vec<u64> {
        let used =
            self.words.iter().rposition(|word| word.load(Relaxed) != 0).map_or(0, |last| last + 1);
        self.words[..used].iter().map(|word| word.load(Relaxed)).collect()
    }

    /// `N` words that lie in one block.
    #[inline]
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

/// Removes the lowest run of set bits from a word that has one, and returns its positions.
#[inline]
pub(crate) fn take_run(word: &mut u64) -> Range<usize> {
    let start = word.trailing_zeros();
    // Adding the run's lowest bit carries through the run, to the first clear bit above it.
    let carried = word.wrapping_add(1 << start);
    *word &= carried;
    start as usize..carried.trailing_zeros() as usize
}

/// The rows of one block that a system visits. It iterates over its unbroken runs.
pub(crate) struct BlockMask {
    words: [u64; BLOCK_WORDS],
    /// Which words are not zero.
    occupied: u64,
    first_row: usize,
}

impl BlockMask {
    #[inline]
    pub(crate) fn new(block: usize, words: [u64; BLOCK_WORDS]) -> Self {
        let occupied = (0..BLOCK_WORDS).fold(0, |all, at| all | u64::from(words[at] != 0) << at);
        Self { words, occupied, first_row: block * BLOCK_ROWS }
    }

    /// Whether its runs are so short that a list of its rows is quicker to go through.
    #[inline]
    pub(crate) fn is_sparse(&self) -> bool {
        let runs_of_eight =
            |word: u64| [1, 2, 4].iter().fold(word, |runs, shift| runs & runs >> shift);
        let count =
            |bits: fn(u64) -> u64| self.words.iter().map(|&it| bits(it).count_ones()).sum::<u32>();
        self.words.iter().fold(0, |any, &word| any | runs_of_eight(word)) == 0
            || LEAST_MEAN_RUN * count(|word| word & !(word << 1)) > count(|word| word)
    }

    /// The mask's rows, counted within their block. They are written into `list`, and
    /// each is shown to `found` as early as can be, counted in its table.
    #[inline]
    pub(crate) fn list_rows<'a>(&self, list: &'a mut Vec<u16>, found: impl Fn(usize)) -> &'a [u16] {
        list.resize(BLOCK_ROWS + 4, 0);
        let found = |row: u16| found(self.first_row + usize::from(row));
        if self.occupied != (1 << BLOCK_WORDS) - 1 {
            let count = self.list_few(list, found);
            return &list[..count];
        }
        let count = self.list_many(list);
        list[..count].iter().copied().for_each(found);
        &list[..count]
    }

    #[inline]
    fn list_few(&self, list: &mut [u16], found: impl Fn(u16)) -> usize {
        let mut count = 0;
        for at in ones(self.occupied) {
            for bit in ones(self.words[at % BLOCK_WORDS]) {
                list[count] = (64 * at + bit) as u16;
                found(list[count]);
                count += 1;
            }
        }
        count
    }

    /// A loop that ends with a word's last bit is mispredicted once a word. So this always writes four
    /// rows at a time, and the next word's overwrite those that were too many.
    fn list_many(&self, list: &mut [u16]) -> usize {
        let mut count = 0;
        for (at, mut word) in self.words.into_iter().enumerate() {
            while word != 0 {
                for row in list[count..].first_chunk_mut::<4>().expect("there is room") {
                    *row = (64 * at) as u16 + word.trailing_zeros() as u16;
                    count += usize::from(word != 0);
                    word &= word.wrapping_sub(1);
                }
            }
        }
        count
    }
}

impl Iterator for BlockMask {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        let mut at = self.occupied.trailing_zeros() as usize;
        let run = take_run(self.words.get_mut(at)?);
        let (start, mut end) = (64 * at + run.start, 64 * at + run.end);
        while end == 64 * (at + 1) && self.words.get(at + 1).is_some_and(|next| next & 1 != 0) {
            at += 1;
            end += take_run(&mut self.words[at]).end;
        }
        self.occupied &= !0 << (at + usize::from(self.words[at] == 0));
        Some(self.first_row + start..self.first_row + end)
    }
}
