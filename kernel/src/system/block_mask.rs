//! The selected rows of one block: as a list if they are scattered, and else as runs.

use std::ops::Range;

use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, ones, take_run};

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

    /// The mask's rows, counted within their block. They are written into `list`, and
    /// each is shown to `found` as early as can be, counted in its table.
    #[inline]
    pub(super) fn list_rows(self, list: &mut Vec<u16>, found: impl Fn(usize)) -> &[u16] {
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
    fn list_few(self, list: &mut [u16], found: impl Fn(u16)) -> usize {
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
    fn list_many(self, list: &mut [u16]) -> usize {
        let mut count = 0;
        for (at, mut word) in self.words.iter().copied().enumerate() {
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

/// The bits of a word at which eight set ones begin.
#[inline]
fn runs_of_eight(word: u64) -> u64 {
    [1, 2, 4].iter().fold(word, |runs, shift| runs & runs >> shift)
}
