//! Changing which components an entity has, and despawning it.
//!
//! Each operation first does all that can fail, then moves the row and updates every index, and only
//! then drops the old values. So an error changes nothing, and a panic in `Drop` can at worst leak.
#![allow(unsafe_code)]

use super::Storage;
use super::entities::Location;
use super::registry::ComponentId;
use super::table::TableId;
use super::watch::Change;
use crate::{Bundle, Entity, Error, Key, Result};

impl Storage {
    /// Removes what the entity has of `Old` and inserts `new`, in one move.
    #[inline]
    pub(crate) fn restructure<Old: Bundle, New: Bundle>(
        &mut self,
        entity: Entity,
        new: New,
    ) -> Result<()> {
        let from = self.locate(entity)?;
        let (edit, target) = self.route::<Old, New>(from.table)?;
        let moves = target != from.table;
        if moves {
            self.tables[target.index()].reserve(1)?;
        }
        if new.key().is_some() || self.edits.all[edit].removes.contains(&ComponentId::KEY) {
            self.rekey(entity, from, new.key())?;
        }
        // SAFETY: there is room, and the cells that the move leaves vacant are `new`'s, written below.
        let row = if moves { unsafe { self.move_row(entity, from, target) } } else { from.row() };

        let (source, table) = (self.table(from.table), self.table(target));
        let adds = &self.edits.all[edit].adds;
        let mut components = adds.iter();
        let mut mark_and_tell_if_occupied = || {
            let component = *components.next().expect("one id for each component");
            let occupied = source.column(component).is_some();
            if let Some(column) = table.column(component).filter(|column| column.is_watched()) {
                let added = if occupied { &[] } else { column.views(Change::Added) };
                column.views(Change::Changed).iter().chain(added).for_each(|view| view.mark(row));
            }
            occupied
        };
        let columns = table.columns_of::<New>(adds);
        // SAFETY: `self` is borrowed mutably, and a cell holds a value if the source had its column.
        let _replaced = unsafe { new.write(columns, row, &mut mark_and_tell_if_occupied) };
        if moves {
            self.finish_move(entity, from, Location::new(target, row), edit);
        }
        Ok(())
    }

    /// Gives an entity another `Key` component, or none.
    fn rekey(&mut self, entity: Entity, location: Location, new: Option<Key>) -> Result<()> {
        if let Some(key) = new
            && self.keys.get(key).is_some_and(|slot| slot != entity.index())
        {
            return Err(Error::DuplicateKey(key));
        }
        let table = &self.tables[location.table.index()];
        if table.is_keyed() {
            self.keys.remove(table.keys()[location.row()]);
        }
        if let Some(key) = new {
            self.keys.insert(key, entity.index());
        }
        Ok(())
    }

    /// Moves an entity's row to the end of another table, and returns its new number.
    ///
    /// # Safety
    /// `target` has room. The caller fills the new row's vacant cells, then calls `finish_move`.
    unsafe fn move_row(&mut self, entity: Entity, from: Location, target: TableId) -> usize {
        let tables = self.tables.get_disjoint_mut([from.table.index(), target.index()]);
        let [source, target] = tables.expect("a move is between two tables");
        let row = target.len();
        // SAFETY: the row is a living entity's; the rest is the caller's promise.
        unsafe { source.take_row(from.row(), Some(target)) };
        if let Some(&filler) = source.entities.get(from.row()) {
            self.entities.relocate(filler, from);
        }
        self.entities.relocate(entity, Location::new(target.id, row));
        row
    }

    /// Updates what follows a moved row, and drops the values that it left behind.
    fn finish_move(&mut self, entity: Entity, from: Location, to: Location, edit: usize) {
        let tables = self.tables.get_disjoint_mut([from.table.index(), to.table.index()]);
        let [source, target] = tables.expect("a move is between two tables");
        self.audiences.leave(source, entity);
        self.audiences.refresh(target, to.row());
        let removes = &self.edits.all[edit].removes;
        for &component in removes.iter().filter(|&&id| source.column(id).is_some()) {
            self.watchers.record_removal(component, entity);
        }
        self.previous.moved(from, Some(target));
        let end = source.len();
        for &component in removes {
            if let Some(column) = source.column_mut(component) {
                // SAFETY: `take_row` left the values that the target has no column for at `end`.
                unsafe { column.drop_values(end, 1) }
            }
        }
    }

    pub(crate) fn despawn(&mut self, entity: Entity) -> Result<()> {
        let from = self.locate(entity)?;
        self.rekey(entity, from, None)?;
        let table = &mut self.tables[from.table.index()];
        // SAFETY: the row is a living entity's.
        unsafe { table.take_row(from.row(), None) };
        if let Some(&filler) = table.entities.get(from.row()) {
            self.entities.relocate(filler, from);
        }
        self.entities.free(entity);
        self.audiences.leave(table, entity);
        for column in &table.columns {
            self.watchers.record_removal(column.component, entity);
        }
        self.previous.moved(from, None);
        let end = table.len();
        for column in &mut table.columns {
            // SAFETY: `take_row` left all the row's values at `end`.
            unsafe { column.drop_values(end, 1) }
        }
        Ok(())
    }
}
