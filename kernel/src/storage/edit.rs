//! Which table an entity moves to when components are added and removed.
//!
//! An edit is a pair of bundle types. It remembers its answer for each table, so that a move costs
//! one look-up by type and one by index.

use std::any::TypeId;

use rustc_hash::FxHashMap;

use super::Storage;
use super::registry::ComponentId;
use super::table::{Table, TableId};
use crate::{Bundle, Error, Result};

pub(super) struct Edit {
    /// In the bundle's order.
    pub(super) adds: Vec<ComponentId>,
    /// Without those that are also added.
    pub(super) removes: Vec<ComponentId>,
    /// By source table; `TableId::NONE` until it is needed.
    targets: Vec<TableId>,
}

#[derive(Default)]
pub(super) struct Edits {
    pub(super) all: Vec<Edit>,
    by_type: FxHashMap<TypeId, usize>,
    tables: FxHashMap<Vec<ComponentId>, TableId>,
}

impl Storage {
    /// The number of the edit that removes `Old` and adds `New`, and where it leads from `source`.
    #[inline]
    pub(super) fn route<Old: Bundle, New: Bundle>(
        &mut self,
        source: TableId,
    ) -> Result<(usize, TableId)> {
        let edit = match self.edits.by_type.get(&TypeId::of::<(Old, New)>()) {
            Some(&edit) => edit,
            None => self.register_edit::<Old, New>()?,
        };
        match self.edits.all[edit].targets.get(source.index()) {
            Some(&target) if target != TableId::NONE => Ok((edit, target)),
            _ => Ok((edit, self.find_target(edit, source))),
        }
    }

    #[cold]
    fn register_edit<Old: Bundle, New: Bundle>(&mut self) -> Result<usize> {
        let (mut removes, mut adds) = (Vec::new(), Vec::new());
        Old::register(&mut self.registry, &mut removes);
        New::register(&mut self.registry, &mut adds);
        for ids in [&removes, &adds] {
            if let Some(at) = (0..ids.len()).find(|&at| ids[..at].contains(&ids[at])) {
                let name = &self.registry.component(ids[at]).name;
                return Err(Error::DuplicateComponent(name.clone()));
            }
        }
        removes.retain(|component| !adds.contains(component));
        self.edits.by_type.insert(TypeId::of::<(Old, New)>(), self.edits.all.len());
        self.edits.all.push(Edit { adds, removes, targets: Vec::new() });
        Ok(self.edits.all.len() - 1)
    }

    #[cold]
    fn find_target(&mut self, edit: usize, source: TableId) -> TableId {
        let Edit { adds, removes, .. } = &self.edits.all[edit];
        let had = self.table(source).columns.iter().map(|column| column.component);
        let mut components: Vec<_> = had.filter(|id| !removes.contains(id)).collect();
        components.extend(adds);
        components.sort_unstable();
        components.dedup();
        let target = self.table_for(components);
        let targets = &mut self.edits.all[edit].targets;
        targets.resize(targets.len().max(source.index() + 1), TableId::NONE);
        targets[source.index()] = target;
        target
    }

    /// Finds or makes the table for a sorted set of components.
    pub(super) fn table_for(&mut self, components: Vec<ComponentId>) -> TableId {
        *self.edits.tables.entry(components).or_insert_with_key(|components| {
            let id = TableId(self.tables.len() as u32);
            let table = Table::new(id, components, &self.registry, &self.watchers);
            self.audiences.include(&table);
            self.tables.push(table);
            id
        })
    }
}
