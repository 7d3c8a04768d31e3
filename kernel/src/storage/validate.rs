//! A check of every invariant of the storage, for tests.

use super::{Block, Location, Storage, Table};
use crate::base::bits::{BLOCK_ROWS, Bits};

impl Storage {
    /// Panics if any index disagrees with the tables.
    pub(crate) fn validate(&self) {
        self.tables.iter().for_each(|table| self.validate_table(table));
        self.entities.validate();
        self.tree.validate(|slot| self.entities.locate(self.entities.at(slot)).is_some());
        assert_eq!(self.entities.len(), self.tables.iter().map(Table::len).sum());
        let keyed = self.tables.iter().filter(|table| table.is_keyed());
        assert_eq!(self.keys.len(), keyed.map(Table::len).sum());
    }

    fn validate_table(&self, table: &Table) {
        assert!(table.entities.capacity() >= table.capacity(), "less room for ids than for rows");
        let count = |bits: &Bits| {
            assert!(!(table.len()..table.capacity()).any(|row| bits.get(row)), "a stray flag");
            (0..table.len()).filter(|&row| bits.get(row)).count()
        };
        let switches = table.columns.iter().map(|column| &column.disabled).chain([&table.disabled]);
        assert_eq!(table.switched_off, switches.map(count).sum());
        for view in table.columns.iter().flat_map(|column| column.all_views()) {
            view.validate(table.len());
        }
        for column in table.columns.iter().filter(|column| column.states.is_in_use()) {
            for (number, state) in column.states.0.iter().enumerate() {
                assert_eq!(column.states.count(1 << number), count(&state.rows));
            }
            for row in (0..table.len()).filter(|&row| !column.stale().get(row)) {
                assert_eq!(column.states.0.iter().filter(|state| state.rows.get(row)).count(), 1);
            }
        }
        for (row, &entity) in table.entities.iter().enumerate() {
            assert_eq!(self.entities.locate(entity), Some(Location::new(table.id, row)));
            assert!(!table.is_keyed() || self.find(table.keys()[row]) == Some(entity));
        }
        for index in 0..table.blocks() {
            let keys = self.block_keys(Block { table: table.id, index: index as u32 }, true);
            let mut rows = index * BLOCK_ROWS..table.len().min((index + 1) * BLOCK_ROWS);
            assert!(rows.all(|row| keys.get(row) == table.keys()[row]), "a wrong guess of keys");
        }
        for declared in self.tables.iter().flat_map(|any| &any.declared) {
            let listening = self.listeners.of(declared.event).expect("a table declares it");
            let ours = table.declares(declared.event).inspect(|ours| _ = count(&ours.muted));
            for (row, entity) in table.entities.iter().enumerate() {
                let listens = ours.is_some_and(|ours| table.is_listening(ours, row));
                assert_eq!(listening.get(entity.index() as usize), listens);
            }
        }
    }
}
