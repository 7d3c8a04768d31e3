//! Changing which components an entity has, and despawning it.
//!
//! Each operation first does all that can fail, then moves the row and updates every index, and only
//! then drops the old values. So an error changes nothing, and a panic in `Drop` can at worst leak.
#![allow(unsafe_code)]

use super::Storage;
use super::edit::{Route, RouteId};
use super::entities::Location;
use super::table::{Column, Table};
use super::watch::Change;
use crate::{Bundle, Entity, Error, Result};

/// A change to one entity's components that can no longer fail.
pub(crate) struct Approved<New> {
    entity: Entity,
    from: Location,
    pub(crate) route: RouteId,
    new: New,
}

impl Storage {
    /// Prepares to remove what the entity has of `Old`, and to insert `new`, in one move.
    #[inline]
    pub(crate) fn approve<Old: Bundle, New: Bundle>(
        &mut self,
        entity: Entity,
        new: New,
    ) -> Result<Approved<New>> {
        let from = self.locate(entity)?;
        let route = self.find_route::<Old, New>(from.table)?;
        if let Some(key) = new.key()
            && self.keys.get(key).is_some_and(|slot| slot != entity.index())
        {
            return Err(Error::DuplicateKey(key));
        }
        let found = self.edits.route(route);
        if found.target != found.source {
            self.tables[found.target.index()].reserve(1)?;
        }
        Ok(Approved { entity, from, route, new })
    }

    /// # Safety
    /// This storage approved the change, and no row has been added, moved or removed since.
    #[inline]
    pub(crate) unsafe fn restructure<New: Bundle>(&mut self, change: Approved<New>) {
        let Approved { entity, from, route, new } = change;
        let route = self.edits.route(route);
        for missing in &route.defaults {
            // SAFETY: `approve` made room, and the cell past the end is vacant.
            unsafe { missing.write_defaults(&mut self.tables[route.target.index()], 1) };
        }
        if route.changes_key {
            self.keys.rekey(&self.tables[from.table.index()], from.row(), new.key());
        }
        let Ok([source, target]) =
            self.tables.get_disjoint_mut([route.source.index(), route.target.index()])
        else {
            // SAFETY: the route stays in its table, so every cell is occupied.
            return drop(unsafe {
                route.write(new, &mut self.tables[from.table.index()], from.row())
            });
        };

        let to = Location::new(target.id, target.len());
        // SAFETY: the row is a living entity's and there is room. The move and the defaults leave vacant
        // exactly those cells of `new` that the source lacks.
        let _replaced = unsafe {
            source.move_row(from.row(), target, &route.kept);
            route.write(new, target, to.row())
        };
        if let Some(&filler) = source.entities.get(from.row()) {
            self.entities.relocate(filler, from);
        }
        self.entities.relocate(entity, to);
        for missing in &route.defaults {
            target
                .column(missing.component)
                .inspect(|column| column.mark_inserted(to.row(), false));
        }
        self.audiences.leave(source, entity);
        self.audiences.refresh(target, to.row());
        route.removes.iter().for_each(|&component| self.watchers.record_removal(component, entity));
        self.previous.moved(from, Some(target));

        let end = source.len();
        for &component in &route.removes {
            let column = source.column_mut(component).expect("a route removes what its source has");
            // SAFETY: `move_row` left the values that the target has no column for at `end`.
            unsafe { column.drop_values(end, 1) }
        }
    }

    /// The entity must have no children.
    pub(crate) fn despawn(&mut self, entity: Entity) -> Result<()> {
        let from = self.locate(entity)?;
        let table = &mut self.tables[from.table.index()];
        self.keys.rekey(table, from.row(), None);
        self.tree.unlink(entity.index());
        table.remove_row(from.row());
        if let Some(&filler) = table.entities.get(from.row()) {
            self.entities.relocate(filler, from);
        }
        self.entities.free(entity);
        self.audiences.leave(table, entity);
        table.components().for_each(|component| self.watchers.record_removal(component, entity));
        self.previous.moved(from, None);
        let end = table.len();
        for column in &mut table.columns {
            // SAFETY: `remove_row` left all the row's values at `end`.
            unsafe { column.drop_values(end, 1) }
        }
        Ok(())
    }
}

impl Route {
    /// Writes the route's bundle into a row of its target, and returns the values that were there.
    ///
    /// # Safety
    /// The row exists. Of the bundle's cells, exactly those that the source has columns for are occupied.
    #[inline]
    unsafe fn write<New: Bundle>(&self, new: New, target: &mut Table, row: usize) -> New::Replaced {
        let mut cells = self.cells.iter();
        let mut mark_and_tell_if_occupied = || {
            let &(position, occupied) = cells.next().expect("a cell for each component");
            target.columns[position as usize].mark_inserted(row, occupied);
            occupied
        };
        // SAFETY: the table is borrowed mutably; the rest is the caller's promise.
        unsafe { new.write(self.columns::<New>(target), row, &mut mark_and_tell_if_occupied) }
    }

    /// The target's columns for the route's bundle, `B`.
    #[inline]
    pub(super) fn columns<B: Bundle>(&self, target: &Table) -> B::Columns {
        let mut cells = self.cells.iter();
        B::columns(&mut || {
            target.columns[cells.next().expect("a cell for each component").0 as usize]
                .buffer
                .start()
        })
    }
}

impl Column {
    #[inline]
    fn mark_inserted(&self, row: usize, overwrote: bool) {
        if self.is_watched() {
            let added = if overwrote { &[] } else { self.views(Change::Added) };
            self.views(Change::Changed).iter().chain(added).for_each(|view| view.mark(row));
        }
    }
}
