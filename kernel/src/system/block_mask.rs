//! The selected rows of one block: whether they are scattered, and else their runs.

use std::ops::Range;

use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, ones, runs_of_eight, take_run};

/// The mean length from which runs of rows are worth a loop each.
const LEAST_MEAN_RUN: u32 = 6;

/// The rows of one block that a system visits.
///
/// It borrows the words, since a copy of some that were just written has to wait for all earlier writes.
#[derive(Clone, Copy)]
pub(super) struct BlockMask<'a> {
    words: &'a [u64; BLOCK_WORDS],
    /// Which words are not zero.
    occupied: u64,
    /// The bits that any word has.
    union: u64,
    first_row: usize,
}

impl<'a> BlockMask<'a> {
    #[inline]
    pub(super) fn new(block: usize, words: &'a [u64; BLOCK_WORDS]) -> Self {
        let add =
            |(occupied, union), &word: &u64| (occupied << 1 | u64::from(word != 0), union | word);
        let (occupied, union) = words.iter().rev().fold((0, 0), add);
        Self { words, occupied, union, first_row: block * BLOCK_ROWS }
    }

    #[inline]
    pub(super) fn is_empty(self) -> bool {
        self.occupied == 0
    }

    #[inline]
    pub(super) fn fills_every_word(self) -> bool {
        self.occupied == (1 << BLOCK_WORDS) - 1
    }

    #[inline]
    pub(super) fn all_words(self) -> &'a [u64; BLOCK_WORDS] {
        self.words
    }

    /// The words that are not zero, each with its position.
    #[inline]
    pub(super) fn words(self) -> impl Iterator<Item = (usize, u64)> {
        ones(self.occupied).map(move |at| (at, self.words[at % BLOCK_WORDS]))
    }

    /// Whether its runs are so short that a list of its rows is quicker to go through.
    #[inline]
    pub(super) fn is_sparse(self) -> bool {
        runs_of_eight(self.union) == 0 || self.has_short_runs()
    }

    fn has_short_runs(self) -> bool {
        let count =
            |bits: fn(u64) -> u64| self.words.iter().map(|&it| bits(it).count_ones()).sum::<u32>();
        self.words.iter().fold(0, |any, &word| any | runs_of_eight(word)) == 0
            || LEAST_MEAN_RUN * count(|word| word & !(word << 1)) > count(|word| word)
    }

    /// Its unbroken runs of rows, counted in their table.
    #[inline]
    pub(super) fn runs(self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (mut words, Self { mut occupied, first_row, .. }) = (*self.words, self);
        std::iter::from_fn(move || {
            let mut at = occupied.trailing_zeros() as usize;
            let run = take_run(words.get_mut(at)?);
            let (start, mut end) = (64 * at + run.start, 64 * at + run.end);
            while end == 64 * (at + 1) && words.get(at + 1).is_some_and(|next| next & 1 != 0) {
                at += 1;
                end += take_run(&mut words[at]).end;
            }
            occupied &= !0 << (at + usize::from(words[at] == 0));
            Some(first_row + start..first_row + end)
        })
    }
}
