//! Lists of selected rows that lie too far apart for a loop over each run of them.
//!
//! A list may reach through many blocks. Then what it costs to start one is paid seldom, and the loads of
//! many rows overlap even if each block has few. Where one bitset tells the rows, and they are few, it is read
//! 64 words at a time, with no mask for each block.

use std::ops::Range;

use super::block_mask::BlockMask;
use crate::access::Selection;
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, RowBits, ones, runs_of_eight};
use crate::base::{SPARE_NUMBERS, Wide, vectorised};
use crate::storage::Table;

/// A list with this many rows takes no further block, so that what is loaded for it stays in the cache.
const ENOUGH_ROWS: usize = 128;
/// That, a block's rows, and the few that are written beyond the last.
const ROOM: usize = ENOUGH_ROWS + BLOCK_ROWS + SPARE_NUMBERS;
/// The blocks whose rows a `u16` can count.
const MOST_BLOCKS: usize = (1 << u16::BITS) / BLOCK_ROWS;
/// A block with rows in no more of its words than this is listed bit by bit, since vectors go through all words.
const FEW_WORDS: usize = 4;
/// The blocks that have 64 words.
const GROUP_BLOCKS: usize = 64 / BLOCK_WORDS;

/// A block whose runs of rows are long, and its selected rows.
type LongRuns = (usize, [u64; BLOCK_WORDS]);

/// It keeps its memory from one list to the next.
#[derive(Default)]
pub(super) struct ScatteredRows {
    list: Vec<u16>,
    /// Whether the last block had many rows, as the next then probably has.
    was_crowded: bool,
}

impl ScatteredRows {
    /// The rows of a mask, counted within its block.
    pub(super) fn of_mask(&mut self, mask: BlockMask<'_>, wide: Option<Wide>) -> &[u16] {
        self.list.resize(ROOM, 0);
        let count = list_block(mask, 0, &mut self.list, wide);
        &self.list[..count]
    }

    /// Takes at least one from the start of some `blocks`, and lists their selected rows, counted from the first
    /// block's. A block with long runs ends the list, and is not in it.
    pub(super) fn take(
        &mut self,
        selection: &Selection,
        table: &Table,
        blocks: &mut Range<usize>,
        wide: Option<Wide>,
    ) -> (&[u16], Option<LongRuns>) {
        self.list.resize(ROOM, 0);
        let (first, end) = (blocks.start, blocks.end.min(blocks.start + MOST_BLOCKS));
        let (bits, mut count) = (selection.sole_bits(table), 0);
        while blocks.start < end && count < ENOUGH_ROWS {
            let (block, rest) = (blocks.start, &mut self.list[count..]);
            let offset = ((block - first) * BLOCK_ROWS) as u16;
            let group = block..end.min(block + GROUP_BLOCKS).min(table.len() / BLOCK_ROWS);
            let listed = bits.filter(|_| !self.was_crowded).and_then(|bits| {
                vectorised(
                    wide.is_none(),
                    #[inline(always)]
                    || list_group(bits, group.clone(), offset, rest),
                )
            });
            if let Some(listed) = listed {
                (blocks.start, count) = (group.end, count + listed);
                continue;
            }
            bits.inspect(|bits| bits.prefetch(block + 2));
            let words = selection.block_words(table, block);
            let mask = BlockMask::new(block, &words);
            let is_sparse = mask.is_sparse();
            (blocks.start, self.was_crowded) = (block + 1, !is_sparse || mask.fills_every_word());
            if !is_sparse {
                return (&self.list[..count], Some((block, words)));
            }
            count += list_block(mask, offset, rest, wide);
        }
        (&self.list[..count], None)
    }
}

/// Writes the rows of some full `blocks`, each with an `offset` added, and returns how many. `None` unless they are few.
#[inline(always)]
fn list_group(
    bits: RowBits<'_>,
    blocks: Range<usize>,
    offset: u16,
    list: &mut [u16],
) -> Option<usize> {
    let words = blocks.start * BLOCK_WORDS..blocks.end * BLOCK_WORDS;
    let (occupied, word_at) = bits.among(words.clone())?;
    if occupied.trailing_ones() as usize == words.len() {
        return None;
    }
    let words = ones(occupied).map(|at| (offset + 64 * at as u16, word_at(at)));
    list_words::<2>(words, list, |word| runs_of_eight(word) != 0)
}

/// The same for any one block.
#[inline(always)]
fn list_block(mask: BlockMask<'_>, offset: u16, list: &mut [u16], wide: Option<Wide>) -> usize {
    if let Some(wide) = wide.filter(|_| mask.words().count() > FEW_WORDS)
        && let Some(count) = wide.list_ones(mask.all_words(), offset, list)
    {
        return count;
    }
    let words = mask.words().map(|(at, word)| (offset + 64 * at as u16, word));
    let count = match mask.fills_every_word() {
        true => list_words::<4>(words, list, |_| false),
        false => list_words::<2>(words, list, |_| false),
    };
    count.expect("there is room for a block")
}

/// Lists the bits of some `words`, which are not zero and come with their first rows. It gives up if there is no room,
/// or if what is left of a word `is_crowded`.
///
/// A loop that ends with a word's last bit is mispredicted once a word. So this always writes `N` rows at a time,
/// and the next word's overwrite those that were too many.
#[inline(always)]
fn list_words<const N: usize>(
    words: impl Iterator<Item = (u16, u64)>,
    list: &mut [u16],
    is_crowded: impl Fn(u64) -> bool,
) -> Option<usize> {
    let (mut count, last) = (0, list.len().checked_sub(N)?);
    for (first, mut word) in words {
        loop {
            if count > last {
                return None;
            }
            for (nth, row) in list[count..][..N].iter_mut().enumerate() {
                *row = first.wrapping_add(word.trailing_zeros() as u16);
                count += usize::from(nth == 0 || word != 0);
                word &= word.wrapping_sub(1);
            }
            match word {
                0 => break,
                _ if is_crowded(word) => return None,
                _ => {}
            }
        }
    }
    Some(count)
}
