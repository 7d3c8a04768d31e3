//! Which rows of a column one reader has yet to see.
//!
//! One bit per row, under three summary levels: a bit per word, a flag per 64 blocks and a flag for
//! the whole set. So finding the changes costs what changed, not what exists.
//!
//! Invariant: a summary is set whenever any bit below it is. The word bits are exact. The two upper
//! levels are shared between blocks, so parallel code only ever sets them, which needs no locked
//! instruction; [`ChangeSet::tidy`] clears them afterwards.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU16};

use super::bits::{BLOCK_ROWS, BLOCK_WORDS, Bits, mask_of, ones};

const GROUP_BLOCKS: usize = 64;

#[derive(Default)]
pub(crate) struct ChangeSet {
    rows: Bits,
    /// For each block, which of its words are not zero.
    blocks: Vec<AtomicU16>,
    groups: Vec<AtomicBool>,
    any: AtomicBool,
}

impl ChangeSet {
    pub(crate) fn grow(&mut self, rows: usize) {
        let blocks = rows.div_ceil(BLOCK_ROWS).max(self.blocks.len());
        self.rows.grow(rows);
        self.blocks.resize_with(blocks, AtomicU16::default);
        self.groups.resize_with(blocks.div_ceil(GROUP_BLOCKS), AtomicBool::default);
    }

    #[inline]
    pub(crate) fn rows(&self) -> &Bits {
        &self.rows
    }

    #[inline]
    pub(crate) fn mark(&self, row: usize) {
        self.mark_word(row / 64, 1 << (row % 64));
    }

    /// Marks some rows of one word, at least one.
    #[inline]
    pub(crate) fn mark_word(&self, word: usize, rows: u64) {
        self.rows.update(word, |marked| marked | rows);
        self.summarise(word / BLOCK_WORDS, 1 << (word % BLOCK_WORDS));
    }

    pub(crate) fn mark_range(&self, rows: Range<usize>) {
        if rows.is_empty() {
            return;
        }
        let words = rows.start / 64..rows.end.div_ceil(64);
        for block in rows.start / BLOCK_ROWS..rows.end.div_ceil(BLOCK_ROWS) {
            let first = block * BLOCK_WORDS;
            let within = words.start.max(first) - first..(words.end - first).min(BLOCK_WORDS);
            if rows.start <= 64 * first && 64 * first + BLOCK_ROWS <= rows.end {
                (first..first + BLOCK_WORDS).for_each(|word| _ = self.rows.update(word, |_| !0));
            } else {
                for word in first + within.start..first + within.end {
                    self.rows.update(word, |marked| marked | mask_of(&rows, word));
                }
            }
            self.summarise(block, mask_of(&within, 0) as u16);
        }
    }

    /// Records that these words of a block hold marks.
    #[inline]
    fn summarise(&self, block: usize, words: u16) {
        // Neighbouring blocks' summaries share a cache line, so write only what differs.
        let known = self.blocks[block].load(Relaxed);
        if known | words != known {
            self.blocks[block].store(known | words, Relaxed);
        }
        let group = &self.groups[block / GROUP_BLOCKS];
        if !group.load(Relaxed) {
            group.store(true, Relaxed);
            self.any.store(true, Relaxed);
        }
    }

    /// Keeps only the marks of a word that are also in `keep`.
    #[inline]
    fn retain_word(&self, word: usize, keep: u64) {
        if self.rows.update(word, |marked| marked & keep) == 0 {
            let block = &self.blocks[word / BLOCK_WORDS];
            block.store(block.load(Relaxed) & !(1 << (word % BLOCK_WORDS)), Relaxed);
        }
    }

    /// Clears a block, except for the rows that `keep` gives for each word.
    #[inline]
    pub(crate) fn retain_block(&self, block: usize, keep: impl Fn(usize) -> u64) {
        for within in ones(self.blocks[block].load(Relaxed).into()) {
            let word = block * BLOCK_WORDS + within;
            self.retain_word(word, keep(word));
        }
    }

    /// Follows a table's swap-removal of `row`, and returns whether that row was marked.
    pub(crate) fn swap_remove(&self, row: usize, last: usize) -> bool {
        let take = |row: usize| {
            let marked = self.rows.get(row);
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
        let mut words = self.blocks.get(block)?.load(Relaxed) & !0 << (from % BLOCK_WORDS);
        if words == 0 {
            block = self.next_block(block + 1)?;
            words = self.blocks[block].load(Relaxed);
        }
        Some(block * BLOCK_WORDS + words.trailing_zeros() as usize)
    }

    /// The first block from `block` on that holds a mark.
    #[inline]
    fn next_block(&self, mut block: usize) -> Option<usize> {
        if !self.any.load(Relaxed) {
            return None;
        }
        loop {
            if !self.groups.get(block / GROUP_BLOCKS)?.load(Relaxed) {
                block = (block + 1).next_multiple_of(GROUP_BLOCKS);
            } else if self.blocks.get(block)?.load(Relaxed) == 0 {
                block += 1;
            } else {
                return Some(block);
            }
        }
    }

    /// The blocks that hold a mark.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(self.next_block(0), |&block| self.next_block(block + 1))
    }

    /// Clears the summaries above clean blocks. Nobody may be marking meanwhile.
    pub(crate) fn tidy(&self) {
        if !self.any.load(Relaxed) {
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
            let marks = self.rows.word(word);
            assert_eq!(marks & !mask_of(&(0..len), word), 0, "a mark past the last row");
            assert_eq!(marks != 0, self.next_word(word) == Some(word), "a wrong word summary");
            let block = word / BLOCK_WORDS;
            assert!(marks == 0 || self.next_block(block) == Some(block), "a missing summary");
        }
    }
}
