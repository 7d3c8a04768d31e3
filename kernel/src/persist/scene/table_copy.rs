//! The rows of a table as they went into one world, to give them to others without reading the table again.

use super::table::InsertedRows;
use crate::base::Entity;
use crate::base::fields::Values;
use crate::persist::State;
use crate::storage::{Declaration, UntypedRows};

/// The components of a table's entities, in the batches in which they were added.
#[derive(Default)]
pub struct TableCopy {
    pub(super) batches: Vec<BatchCopy>,
    /// The ids that the rows got, if they may refer to each other by those.
    pub(super) ids: Option<Vec<Entity>>,
}

pub(super) struct BatchCopy {
    rows: usize,
    has_small_key: bool,
    groups: Vec<GroupCopy>,
}

struct GroupCopy {
    /// The positions of its rows in the batch.
    rows: Vec<u32>,
    columns: Vec<(&'static Declaration, Box<dyn Values>)>,
}

impl TableCopy {
    pub(crate) fn rows(&self) -> usize {
        self.batches.iter().map(|batch| batch.rows).sum()
    }

    /// Whether the references among its rows would hold in a world.
    pub(crate) fn fits(&self, state: &State) -> bool {
        let upcoming = || state.core.storage.entities.upcoming();
        self.ids.as_ref().is_none_or(|ids| upcoming().take(ids.len()).eq(ids.iter().copied()))
    }
}

impl BatchCopy {
    pub(super) fn of(state: &State, batch: &InsertedRows) -> Self {
        let copy = |group: &UntypedRows| {
            let mut rest = group.entities.iter().peekable();
            let rows = (0..).zip(&batch.entities).filter(|(_, it)| rest.next_if_eq(it).is_some());
            let columns = group.columns.iter().map(|(component, values)| {
                let declaration = state.core.storage.registry.component(*component).declaration;
                (declaration, cloned(declaration, &**values))
            });
            GroupCopy { rows: rows.map(|(row, _)| row).collect(), columns: columns.collect() }
        };
        let groups = batch.groups.iter().map(copy).collect();
        Self { rows: batch.entities.len(), has_small_key: batch.has_small_key, groups }
    }

    /// The batch with the ids that a world gives out next.
    pub(super) fn for_world(&self, state: &mut State) -> InsertedRows {
        let storage = &mut state.core.storage;
        let entities = Vec::from_iter(storage.entities.upcoming().take(self.rows));
        let groups = self.groups.iter().map(|GroupCopy { rows, columns }| {
            let columns = columns
                .iter()
                .map(|&(it, ref values)| (storage.registry.declare(it), cloned(it, &**values)));
            let own = rows.iter().map(|&row| entities[row as usize]);
            UntypedRows { entities: own.collect(), columns: columns.collect() }
        });
        InsertedRows { groups: groups.collect(), entities, has_small_key: self.has_small_key }
    }
}

fn cloned(declaration: &Declaration, values: &dyn Values) -> Box<dyn Values> {
    let mut copy = values.another();
    declaration.copy_part(values, 0..values.len(), &mut *copy);
    copy
}
