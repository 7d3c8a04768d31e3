//! The slots and keys of a block's rows, without reading them.
//!
//! A handler visits scattered rows, so loading each one's key or id would cost a cache miss. But entities
//! that were spawned together, and have not moved since, have consecutive slots and mostly such keys.

use std::ops::Range;

use super::{Block, Location, Storage, Table, TableId};
use crate::base::bits::BLOCK_ROWS;
use crate::base::{Entity, Key, LINE_BYTES, prefetch};

/// Gives the key of any row of some blocks.
#[derive(Clone, Copy)]
pub(crate) struct BlockKeys<'a> {
    /// The whole table's.
    pub(crate) all: &'a [Key],
    /// What to add to a row's number to get its key, if those blocks' keys are consecutive.
    offset: Option<u64>,
}

impl BlockKeys<'_> {
    #[inline(always)]
    pub(crate) fn get(self, row: usize) -> Key {
        match self.offset {
            Some(offset) => Key(offset.wrapping_add(row as u64)),
            // It cannot panic, so it costs nothing in a system that has no use for the key.
            None => self.all.get(row).copied().unwrap_or(Key(0)),
        }
    }

    pub(crate) fn are_consecutive(self) -> bool {
        self.offset.is_some()
    }

    /// Writes the keys of some `rows`, which are counted from `first`.
    #[inline(always)]
    pub(crate) fn write_to(self, keys: &mut [Key], first: usize, rows: &[u16]) {
        let pairs = keys.iter_mut().zip(rows.iter().map(|&row| first + usize::from(row)));
        match self.offset {
            Some(offset) => {
                pairs.for_each(|(key, row)| *key = Key(offset.wrapping_add(row as u64)))
            }
            None => pairs.for_each(|(key, row)| *key = self.all[row]),
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, row: usize) {
        if self.offset.is_none() {
            prefetch(self.all.as_ptr().wrapping_add(row));
        }
    }
}

impl Table {
    /// Starts loading those of a block, which need not exist.
    pub(crate) fn load_ids_and_keys(&self, block: usize) {
        let rows = block * BLOCK_ROWS..self.len().min((block + 1) * BLOCK_ROWS);
        for row in rows.step_by(LINE_BYTES / size_of::<Key>()) {
            prefetch(&self.entities()[row]);
            prefetch(&self.keys()[row]);
        }
    }
}

impl Storage {
    /// The slot of a block's first row, if the block is full and its other rows are known to follow.
    #[inline]
    pub(crate) fn first_of_consecutive_slots(&self, block: Block) -> Option<u32> {
        let first_row = block.index as usize * BLOCK_ROWS;
        // A guess that holds while the whole table is in order, and reads no other row's id.
        let guess =
            self.table(block.table).entities().first()?.index().checked_add(first_row as u32)?;
        let locator = self.entities.locator();
        let follows = |offset: usize| {
            let slot = guess.checked_add(offset as u32);
            slot.and_then(|it| locator.in_page(it))
                == Some(Location::new(block.table, first_row + offset))
        };
        // A block lies in at most two pages.
        (follows(0) && follows(BLOCK_ROWS - 1)).then_some(guess)
    }

    /// A shortcut is only looked for if the keys `will_be_read`.
    #[inline]
    pub(crate) fn block_keys(&self, block: Block, will_be_read: bool) -> BlockKeys<'_> {
        let offset = if will_be_read { self.offset_of_keys(block) } else { None };
        BlockKeys { all: self.table(block.table).keys(), offset }
    }

    /// The same for several blocks of a table.
    #[inline]
    pub(crate) fn keys_of_blocks(
        &self,
        table: TableId,
        blocks: Range<usize>,
        will_be_read: bool,
    ) -> BlockKeys<'_> {
        let mut offsets = blocks.map(|it| self.offset_of_keys(Block { table, index: it as u32 }));
        let first = if will_be_read { offsets.next().flatten() } else { None };
        let offset = first.filter(|_| offsets.all(|offset| offset == first));
        BlockKeys { all: self.table(table).keys(), offset }
    }

    fn offset_of_keys(&self, block: Block) -> Option<u64> {
        let table = self.table(block.table);
        let first_key =
            self.first_of_consecutive_slots(block).and_then(|slot| match table.is_keyed() {
                true => Some(u64::from(slot))
                    .filter(|key| key + BLOCK_ROWS as u64 <= self.keys.in_own_slot()),
                false => Some(Entity::new(slot, 1).to_bits()),
            });
        let first_row = u64::from(block.index) * BLOCK_ROWS as u64;
        first_key.map(|key| key.wrapping_sub(first_row))
    }
}
