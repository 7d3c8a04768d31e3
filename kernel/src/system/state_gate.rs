//! Keeping further events from a row that its handler has put into another state.

use std::cell::Cell;

use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS};
use crate::storage::BlockMarks;

/// For one block. Most rows get one event, or are not written by the first, and pass at a glance.
pub(super) struct StateGate<'a> {
    /// The stale rows of the table's one column with states that the handler writes, unless it has several.
    stale: Option<BlockMarks<'a>>,
    /// Whether a row still listens, going by its values. That takes far less than to reselect.
    listens: &'a dyn Fn(usize) -> bool,
    /// Brings the block's states up to date, and gives the rows that are selected then.
    reselect: &'a dyn Fn() -> [u64; BLOCK_WORDS],
    selected: Cell<[u64; BLOCK_WORDS]>,
}

impl<'a> StateGate<'a> {
    /// `None` if there is no column to watch.
    #[inline]
    pub(super) fn new(
        mut stale: impl Iterator<Item = BlockMarks<'a>>,
        listens: &'a dyn Fn(usize) -> bool,
        reselect: &'a dyn Fn() -> [u64; BLOCK_WORDS],
    ) -> Option<Self> {
        let stale = Some(stale.next()?).filter(|_| stale.next().is_none());
        Some(Self { stale, listens, reselect, selected: Cell::new([!0; BLOCK_WORDS]) })
    }

    #[inline(always)]
    pub(super) fn admits(&self, row: usize) -> bool {
        let word = row % BLOCK_ROWS / 64;
        let stale = self.stale.map_or(!0, |stale| stale.word(word));
        (self.selected.as_array_of_cells()[word].get() & !stale) >> (row % 64) & 1 != 0
            || self.admits_doubtful(row)
    }

    #[cold]
    fn admits_doubtful(&self, row: usize) -> bool {
        let (word, bit) =
            (&self.selected.as_array_of_cells()[row % BLOCK_ROWS / 64], 1 << (row % 64));
        if word.get() & bit != 0 {
            match (self.listens)(row) {
                true => _ = self.refresh(),
                false => word.set(word.get() & !bit),
            }
        }
        word.get() & bit != 0
    }

    /// The rows that it admits.
    #[inline(never)]
    pub(super) fn refresh(&self) -> [u64; BLOCK_WORDS] {
        self.selected.set((self.reselect)());
        self.selected.get()
    }
}
