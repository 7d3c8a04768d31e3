//! Which rows of a column one reader has yet to see.
//!
//! One bit per row, under three summary levels: one for each block, a flag per 64 blocks and a flag for
//! the whole set. So finding the changes costs what changed, not what exists. A block's summary also
//! says which of its words are marked whole, so that a system that writes every row touches no others.
//!
//! Invariant: a summary is set whenever any row below it is marked. A block's is exact. The two upper
//! levels are shared between blocks, so parallel code only ever sets them, which needs no locked
//! instruction; [`ChangeSet::tidy`] clears them afterwards.

use std::array;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, Bits, mask_of, ones};

const GROUP_BLOCKS: usize = 64;

/// Two bits for each word of a block. The low half: some of its rows are set in the bitset. The high
/// half: all of its rows are marked, whatever the bitset says.
#[derive(Clone, Copy)]
struct Summary(u32);

impl Summary {
    #[inline]
    fn partial(self) -> u32 {
        self.0 & !(!0 << BLOCK_WORDS)
    }

    #[inline]
    fn full(self) -> u32 {
        self.0 >> BLOCK_WORDS
    }

    #[inline]
    fn marked(self) -> u32 {
        self.partial() | self.full()
    }
}

#[derive(Default)]
pub struct ChangeSet {
    rows: Bits,
    blocks: Vec<AtomicU32>,
    groups: Vec<AtomicBool>,
    any: AtomicBool,
    /// Its reader wants only writes, so a row that gets the component is not marked.
    pub(super) ignores_additions: bool,
}

/// The marks of one block, for a loop that asks about many of its rows while they change.
#[derive(Clone, Copy)]
pub(crate) struct BlockMarks<'a> {
    rows: &'a [AtomicU64; BLOCK_WORDS],
    summary: &'a AtomicU32,
}

impl BlockMarks<'_> {
    /// The marks of one word, counted within the block.
    #[inline(always)]
    pub(crate) fn word(self, word: usize) -> u64 {
        let is_full = Summary(self.summary.load(Relaxed)).full() >> word & 1;
        self.rows[word].load(Relaxed) | u64::from(is_full).wrapping_neg()
    }
}

impl ChangeSet {
    pub(super) fn new(ignores_additions: bool) -> Self {
        Self { ignores_additions, ..Self::default() }
    }

    pub(crate) fn grow(&mut self, rows: usize) {
        let blocks = rows.div_ceil(BLOCK_ROWS).max(self.blocks.len());
        self.rows.grow(rows);
        self.blocks.resize_with(blocks, AtomicU32::default);
        self.groups.resize_with(blocks.div_ceil(GROUP_BLOCKS), AtomicBool::default);
    }

    #[inline]
    fn summary(&self, block: usize) -> Summary {
        Summary(self.blocks.get(block).map_or(0, |summary| summary.load(Relaxed)))
    }

    /// The marks in `N` words of one block.
    #[inline]
    pub(crate) fn words<const N: usize>(&self, first: usize) -> [u64; N] {
        let summary = self.summary(first / BLOCK_WORDS);
        let partial = if summary.partial() == 0 { [0; N] } else { self.rows.words::<N>(first) };
        let full = summary.full() >> (first % BLOCK_WORDS);
        array::from_fn(|word| partial[word] | u64::from(full >> word & 1).wrapping_neg())
    }

    #[inline]
    pub(crate) fn in_block(&self, block: usize) -> BlockMarks<'_> {
        BlockMarks { rows: self.rows.block(block), summary: &self.blocks[block] }
    }

    #[inline]
    pub(crate) fn prefetch(&self, block: usize) {
        self.rows.prefetch(block);
    }

    /// The words of a block that hold marks, each with its number.
    #[inline]
    pub(crate) fn marked_words(&self, block: usize) -> impl Iterator<Item = (usize, u64)> {
        let words =
            ones(self.summary(block).marked().into()).map(move |it| block * BLOCK_WORDS + it);
        words.map(|word| (word, self.words::<1>(word)[0]))
    }

    /// How many words from this one on, within its block, are known to be marked whole.
    #[inline]
    pub(crate) fn full_words(&self, first: usize) -> usize {
        (self.summary(first / BLOCK_WORDS).full() >> (first % BLOCK_WORDS)).trailing_ones() as usize
    }

    pub(crate) fn count(&self) -> usize {
        let count_block = |block: usize| {
            let summary = self.summary(block);
            let partial = ones((summary.partial() & !summary.full()).into());
            let rows = partial.map(|word| self.rows.word(block * BLOCK_WORDS + word).count_ones());
            (64 * summary.full().count_ones() + rows.sum::<u32>()) as usize
        };
        self.blocks().map(count_block).sum()
    }

    /// The marks as a plain bitset, up to the last one.
    pub(crate) fn to_words(&self) -> Vec<u64> {
        let mut words = Vec::new();
        for block in self.blocks() {
            words.resize(block * BLOCK_WORDS, 0);
            words.extend(self.words::<BLOCK_WORDS>(block * BLOCK_WORDS));
        }
        words
    }

    pub(crate) fn clear(&self) {
        self.blocks().for_each(|block| self.clear_block(block));
        self.tidy();
    }

    #[inline]
    pub(crate) fn mark(&self, row: usize) {
        self.rows.update(row / 64, |marked| marked | 1 << (row % 64));
        self.summarise(row / BLOCK_ROWS, 1 << (row / 64 % BLOCK_WORDS));
    }

    /// Marks a row whose block other threads may be marking too.
    #[inline]
    pub(crate) fn mark_contended(&self, row: usize) {
        let (block, word) = (row / BLOCK_ROWS, 1 << (row / 64 % BLOCK_WORDS));
        self.rows.set_contended(row, true);
        if self.summary(block).partial() & word == 0 {
            self.blocks[block].fetch_or(word, Relaxed);
            self.flag(block);
        }
    }

    /// Marks the rows of a block that `rows` gives for each of some of its `words`.
    #[inline]
    pub(crate) fn mark_words(&self, words: Range<usize>, rows: impl Fn(usize) -> u64) {
        let (block, mut summary) = (words.start / BLOCK_WORDS, 0);
        for word in words {
            match rows(word) {
                0 => {}
                u64::MAX => summary |= 1 << (BLOCK_WORDS + word % BLOCK_WORDS),
                rows => {
                    self.rows.update(word, |marked| marked | rows);
                    summary |= 1 << (word % BLOCK_WORDS);
                }
            }
        }
        if summary != 0 {
            self.summarise(block, summary);
        }
    }

    pub(crate) fn mark_range(&self, rows: Range<usize>) {
        for block in rows.start / BLOCK_ROWS..rows.end.div_ceil(BLOCK_ROWS) {
            let within = rows.start.max(block * BLOCK_ROWS)..rows.end.min((block + 1) * BLOCK_ROWS);
            match within.len() {
                BLOCK_ROWS => self.summarise(block, !0 << BLOCK_WORDS),
                _ => self.mark_words(within.start / 64..within.end.div_ceil(64), |word| {
                    mask_of(&within, word)
                }),
            }
        }
    }

    #[inline]
    fn summarise(&self, block: usize, bits: u32) {
        let summary = &self.blocks[block];
        summary.store(summary.load(Relaxed) | bits, Relaxed);
        self.flag(block);
    }

    /// The flags are shared with other threads' blocks, so they are written only if they differ.
    #[inline]
    fn flag(&self, block: usize) {
        let group = &self.groups[block / GROUP_BLOCKS];
        if !group.load(Relaxed) {
            group.store(true, Relaxed);
            self.any.store(true, Relaxed);
        }
    }

    /// Keeps only the marks of a word that are also in `keep`.
    #[inline]
    fn retain_word(&self, word: usize, keep: u64) {
        let (kept, bit) = (self.words::<1>(word)[0] & keep, 1 << (word % BLOCK_WORDS));
        self.rows.update(word, |_| kept);
        let summary = &self.blocks[word / BLOCK_WORDS];
        let others = summary.load(Relaxed) & !(bit | bit << BLOCK_WORDS);
        summary.store(others | if kept == 0 { 0 } else { bit }, Relaxed);
    }

    /// False only if no row is marked. It stays true after marks are cleared, until [`tidy`](Self::tidy).
    #[inline]
    pub(crate) fn may_have_marks(&self) -> bool {
        self.any.load(Relaxed)
    }

    #[inline]
    pub(crate) fn has_marks_in(&self, block: usize) -> bool {
        self.summary(block).0 != 0
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> bool {
        self.words::<1>(row / 64)[0] >> (row % 64) & 1 != 0
    }

    pub(crate) fn unmark(&self, row: usize) {
        self.retain_word(row / 64, !(1 << (row % 64)));
    }

    /// Clears a block, except for the rows that `keep` gives for each word.
    pub(crate) fn retain_block(&self, block: usize, keep: impl Fn(usize) -> u64) {
        for word in ones(self.summary(block).marked().into()).map(|it| block * BLOCK_WORDS + it) {
            self.retain_word(word, keep(word));
        }
    }

    #[inline]
    pub(crate) fn clear_block(&self, block: usize) {
        let summary = self.summary(block);
        if summary.0 != 0 {
            ones(summary.partial().into())
                .for_each(|word| _ = self.rows.update(block * BLOCK_WORDS + word, |_| 0));
            self.blocks[block].store(0, Relaxed);
        }
    }

    /// Follows a table's swap-removal of `row`, and returns whether that row was marked.
    #[inline]
    pub(crate) fn swap_remove(&self, row: usize, last: usize) -> bool {
        let take = |row: usize| {
            let marked = self.words::<1>(row / 64)[0] >> (row % 64) & 1 != 0;
            if marked {
                self.retain_word(row / 64, !(1 << (row % 64)));
            }
            marked
        };
        let removed = take(row);
        if take(last) {
            self.mark(row);
        }
        removed
    }

    /// The first word from `from` on that holds a mark.
    #[inline]
    pub(crate) fn next_word(&self, from: usize) -> Option<usize> {
        let mut block = from / BLOCK_WORDS;
        let mut words = self.summary(block).marked() & !0 << (from % BLOCK_WORDS);
        if words == 0 {
            block = self.next_block(block + 1)?;
            words = self.summary(block).marked();
        }
        Some(block * BLOCK_WORDS + words.trailing_zeros() as usize)
    }

    /// The first block from `block` on that holds a mark.
    #[inline]
    fn next_block(&self, mut block: usize) -> Option<usize> {
        if !self.may_have_marks() {
            return None;
        }
        loop {
            if self.blocks.get(block)?.load(Relaxed) != 0 {
                return Some(block);
            }
            block += 1;
            while !self.groups.get(block / GROUP_BLOCKS)?.load(Relaxed) {
                block = (block + 1).next_multiple_of(GROUP_BLOCKS);
            }
        }
    }

    /// The blocks that hold a mark.
    #[inline]
    pub(crate) fn blocks(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(self.next_block(0), |&block| self.next_block(block + 1))
    }

    /// Clears the summaries above clean blocks. Nobody may be marking meanwhile.
    pub(crate) fn tidy(&self) {
        if !self.may_have_marks() {
            return;
        }
        let mut any = false;
        for (group, blocks) in self.groups.iter().zip(self.blocks.chunks(GROUP_BLOCKS)) {
            if group.load(Relaxed) {
                let marked = blocks.iter().any(|words| words.load(Relaxed) != 0);
                group.store(marked, Relaxed);
                any |= marked;
            }
        }
        self.any.store(any, Relaxed);
    }

    /// Panics unless the invariant holds and no mark lies past the table's `len` rows.
    pub(crate) fn validate(&self, len: usize) {
        for word in 0..self.blocks.len() * BLOCK_WORDS {
            let ([marks], block) = (self.words(word), word / BLOCK_WORDS);
            assert_eq!(marks & !mask_of(&(0..len), word), 0, "a mark past the last row");
            let partial = self.summary(block).partial() >> (word % BLOCK_WORDS) & 1 != 0;
            assert_eq!(self.rows.word(word) != 0, partial, "a wrong block summary");
            let flagged = self.groups[block / GROUP_BLOCKS].load(Relaxed) && self.any.load(Relaxed);
            assert!(marks == 0 || flagged, "a missing flag");
        }
    }
}
