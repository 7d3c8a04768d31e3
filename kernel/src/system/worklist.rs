//! The blocks that a pass visits: the union of what its systems ask for.

use crate::storage::{Block, Storage, TableId};

#[derive(Default)]
pub(crate) struct Worklist {
    /// The tables that are visited whole.
    tables: Vec<TableId>,
    /// By table: whether it is among those.
    whole: Vec<bool>,
    blocks: Vec<Block>,
}

impl Worklist {
    pub(crate) fn clear(&mut self, storage: &Storage) {
        self.tables.drain(..).for_each(|table| self.whole[table.index()] = false);
        self.whole.resize(storage.tables.len(), false);
        self.blocks.clear();
    }

    #[inline]
    pub(crate) fn add_table(&mut self, table: TableId) {
        if !std::mem::replace(&mut self.whole[table.index()], true) {
            self.tables.push(table);
        }
    }

    #[inline]
    pub(crate) fn add_block(&mut self, block: Block) {
        self.blocks.push(block);
    }

    /// Each block that was asked for, once.
    pub(crate) fn finish(&mut self, storage: &Storage) -> &[Block] {
        self.blocks.retain(|block| !self.whole[block.table.index()]);
        self.blocks.sort_unstable();
        self.blocks.dedup();
        for &table in &self.tables {
            let indexes = 0..storage.table(table).blocks() as u32;
            self.blocks.extend(indexes.map(|index| Block { table, index }));
        }
        &self.blocks
    }
}
