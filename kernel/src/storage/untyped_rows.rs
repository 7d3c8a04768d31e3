//! Adding rows whose types are known only at run time.
//!
//! First all that can fail is done, and then the values are moved in. So rows arrive whole or not at all.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{ComponentId, Location, Storage, TableId};
use crate::base::fields::Values;
use crate::base::{Entity, Error, Key, Result};

/// Entities that have the same components, with a value of each for each entity.
#[derive(Default)]
pub(crate) struct UntypedRows {
    pub(crate) entities: Vec<Entity>,
    pub(crate) columns: Vec<(ComponentId, Box<dyn Values>)>,
}

impl UntypedRows {
    fn keys(&mut self) -> &[Key] {
        let column = self.columns.iter_mut().find(|(component, _)| *component == ComponentId::KEY);
        column.map_or(&[], |(_, keys)| keys.typed())
    }
}

impl Storage {
    /// Adds the components that the rows require, and finds or makes their table.
    pub(crate) fn add_required(&mut self, rows: &mut UntypedRows) -> Result<TableId> {
        let mut components: Vec<_> = rows.columns.iter().map(|&(component, _)| component).collect();
        for missing in self.registry.missing(&components, &[])? {
            components.push(missing.component);
            rows.columns
                .push((missing.component, missing.requirement.defaults(rows.entities.len())));
        }
        components.sort_unstable();
        if let Some(twice) = components.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::DuplicateComponent(self.registry.component(twice[0]).name.clone()));
        }
        Ok(self.table_for(components))
    }

    pub(crate) fn make_room(&mut self, table: TableId, rows: usize) -> Result<()> {
        self.tables[table.index()].reserve(rows)
    }

    /// Adds what each group requires, makes room for it and claims its keys. If that fails, no key is claimed.
    pub(crate) fn reserve_rows(&mut self, groups: &mut [UntypedRows]) -> Result<Vec<TableId>> {
        let (mut tables, mut wanted) = (Vec::new(), FxHashMap::<usize, usize>::default());
        for rows in groups.iter_mut() {
            let table = self.add_required(rows)?;
            let wanted = wanted.entry(table.index()).or_default();
            *wanted += rows.entities.len();
            self.make_room(table, *wanted)?;
            tables.push(table);
        }
        self.keys.claim(
            groups.iter_mut().flat_map(|rows| rows.keys()).copied().collect::<Vec<_>>().into_iter(),
        )?;
        Ok(tables)
    }

    /// Moves rows that `reserve_rows` has accepted, and whose ids have been taken, to the end of their table.
    pub(crate) fn append(&mut self, id: TableId, rows: &mut UntypedRows) -> Range<usize> {
        let table = &mut self.tables[id.index()];
        let (first, count) = (table.len(), rows.entities.len());
        table.append(rows);
        for row in first..first + count {
            self.entities.place(table.entities[row], Location::new(id, row));
            if table.is_keyed() {
                self.keys.assign(table.keys()[row], table.entities[row].index());
            }
        }
        self.mark_new_rows(id, first..first + count);
        first..first + count
    }
}
