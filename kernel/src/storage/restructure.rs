//! Changing which components an entity has, and despawning it.
//!
//! Each operation first does all that can fail, then moves the row and updates every index, and only
//! then drops the old values. So an error changes nothing, and a panic in `Drop` can at worst leak.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr;

use super::entities::Location;
use super::table::{Column, Table};
use super::transition::{CellMoves, SHORT_CELLS, Transition, TransitionId};
use super::watch::Change;
use super::{Bundle, ComponentId, Declaration, Storage, TableId};
use crate::base::fields::Values;
use crate::base::{Entity, Error, Key, Result};

/// A change to one entity's components: [`Replace`], [`InsertUntyped`] or [`RemoveUntyped`].
pub(crate) trait Edit {
    /// The values that the new ones took the place of.
    type Replaced;

    /// What it does to the entities of one table.
    fn transition(&self, storage: &mut Storage, source: TableId) -> Result<TransitionId>;

    /// The `Key` component that it adds, if any.
    fn key(&mut self) -> Option<Key>;

    /// Moves its values into a row. It runs no user code: what it replaces is returned, not dropped.
    ///
    /// # Safety
    /// The transition is this edit's, and the row exists in its target. Of the cells that the edit
    /// adds, exactly those that the source has columns for are occupied.
    unsafe fn write(
        self,
        transition: &Transition,
        target: &mut Table,
        row: usize,
    ) -> Self::Replaced;
}

/// Removes what the entity has of `Old`, and inserts `New`, in one move.
pub(crate) struct Replace<Old, New>(pub(crate) New, pub(crate) PhantomData<Old>);

/// Inserts a component whose type is known only at run time. There is exactly one value of it.
pub(crate) struct InsertUntyped(pub(crate) &'static Declaration, pub(crate) Box<dyn Values>);

/// Removes a component whose type is known only at run time.
pub(crate) struct RemoveUntyped(pub(crate) ComponentId);

/// An edit that can no longer fail. It holds the storage, so that no row moves before it is applied.
pub(crate) struct Approved<'s, E> {
    storage: &'s mut Storage,
    entity: Entity,
    from: Location,
    transition: TransitionId,
    edit: E,
}

impl<E: Edit> Approved<'_, E> {
    #[inline]
    pub(crate) fn storage(&self) -> &Storage {
        self.storage
    }

    #[inline]
    pub(crate) fn transition(&self) -> TransitionId {
        self.transition
    }

    #[inline]
    pub(crate) fn apply(self) {
        // SAFETY: `approve` made all the checks, and the storage has been borrowed since.
        unsafe { self.storage.restructure(self.entity, self.from, self.transition, self.edit) }
    }

    /// Gives the edit back instead of applying it.
    #[inline]
    pub(crate) fn postpone(self) -> E {
        self.edit
    }
}

impl Storage {
    /// Makes every check and allocation that an edit needs, so that applying it returns no error.
    #[inline(always)]
    pub(crate) fn approve<E: Edit>(
        &mut self,
        entity: Entity,
        mut edit: E,
    ) -> Result<Approved<'_, E>> {
        let from = self.locate(entity)?;
        let transition = edit.transition(self, from.table)?;
        if let Some(key) = edit.key()
            && self.keys.get(key).is_some_and(|slot| slot != entity.index())
        {
            return Err(Error::DuplicateKey(key));
        }
        let found = self.transitions.get(transition);
        if found.target != found.source {
            self.tables[found.target.index()].reserve(1)?;
        }
        Ok(Approved { storage: self, entity, from, transition, edit })
    }

    /// # Safety
    /// The entity is at `from`, the transition is the edit's from there, and its target has room.
    #[inline]
    unsafe fn restructure(
        &mut self,
        entity: Entity,
        from: Location,
        transition: TransitionId,
        mut edit: impl Edit,
    ) {
        let (id, only_moves) = (transition, self.transitions.get(transition).only_moves);
        if !only_moves {
            // SAFETY: the caller's promise.
            unsafe { self.before_move(from, id, edit.key()) };
        }
        let transition = self.transitions.get(id);
        let Ok([source, target]) =
            self.tables.get_disjoint_mut([transition.source.index(), transition.target.index()])
        else {
            // SAFETY: the transition stays in its table, so every cell is occupied.
            return drop(unsafe {
                edit.write(transition, &mut self.tables[from.table.index()], from.row())
            });
        };

        let to = Location::new(target.id, target.len());
        // SAFETY: the row is a living entity's and there is room. The move and the defaults leave vacant
        // exactly those cells of the edit that the source lacks.
        let _replaced = unsafe {
            source.move_row(from.row(), target, &transition.moves);
            edit.write(transition, target, to.row())
        };
        if let Some(&filler) = source.entities.get(from.row()) {
            self.entities.relocate(filler, from);
        }
        self.entities.append(entity, to);
        transition
            .removes
            .iter()
            .for_each(|&component| self.watchers.record_removal(component, entity));
        if only_moves {
            self.previous.moved(from, Some(target));
        } else {
            // SAFETY: the row has just moved.
            unsafe { self.after_move(entity, from, id) };
        }
    }

    /// Writes the defaults of a transition past the end of its target, and gives the row its new `key`.
    ///
    /// # Safety
    /// As for `restructure`.
    #[inline(never)]
    unsafe fn before_move(&mut self, from: Location, transition: TransitionId, key: Option<Key>) {
        let transition = self.transitions.get(transition);
        for missing in &transition.defaults {
            // SAFETY: there is room, and the cell past the end is vacant.
            unsafe { self.tables[transition.target.index()].write_defaults(*missing, 1) };
        }
        if transition.changes_key {
            self.keys.rekey(&self.tables[from.table.index()], from.row(), key);
        }
    }

    /// Brings the remaining indexes up to date, and then drops what the entity has lost.
    ///
    /// # Safety
    /// `move_row` has just taken the entity through the transition, and it is called once for that.
    #[inline(never)]
    unsafe fn after_move(&mut self, entity: Entity, from: Location, transition: TransitionId) {
        let transition = self.transitions.get(transition);
        let tables = [transition.source.index(), transition.target.index()];
        let [source, target] = self.tables.get_disjoint_mut(tables).expect("the row has moved");
        let row = target.len() - 1;
        for missing in &transition.defaults {
            target.column(missing.component).inspect(|column| column.mark_inserted(row, false));
        }
        self.listeners.leave(source, [entity.index()]);
        self.listeners.refresh(target, row);
        self.previous.moved(from, Some(target));

        let end = source.len();
        for &position in &transition.moves.left {
            // SAFETY: `move_row` left the values that the target has no column for at `end`.
            unsafe { source.columns[position as usize].drop_values(end, 1) }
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
        self.listeners.leave(table, [entity.index()]);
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

impl<Old: Bundle, New: Bundle> Edit for Replace<Old, New> {
    type Replaced = New::Replaced;

    #[inline]
    fn transition(&self, storage: &mut Storage, source: TableId) -> Result<TransitionId> {
        storage.find_transition::<Old, New>(source)
    }

    #[inline]
    fn key(&mut self) -> Option<Key> {
        self.0.key()
    }

    #[inline(always)]
    unsafe fn write(
        self,
        transition: &Transition,
        target: &mut Table,
        row: usize,
    ) -> New::Replaced {
        let mut cells = transition.cells.iter();
        let mut mark_and_tell_if_occupied = || {
            let &(position, occupied) = cells.next().expect("a cell for each component");
            if target.watched {
                target.columns[position as usize].mark_inserted(row, occupied);
            }
            occupied
        };
        // SAFETY: the table is borrowed mutably; the rest is the caller's promise.
        unsafe {
            self.0.write(transition.columns::<New>(target), row, &mut mark_and_tell_if_occupied)
        }
    }
}

impl Edit for InsertUntyped {
    type Replaced = Box<dyn Values>;

    fn transition(&self, storage: &mut Storage, source: TableId) -> Result<TransitionId> {
        assert!(self.1.item_type() == self.0.id && self.1.len() == 1);
        let component = storage.registry.declare(self.0);
        storage.find_untyped_transition(component, true, source)
    }

    fn key(&mut self) -> Option<Key> {
        (self.0.id == std::any::TypeId::of::<Key>()).then(|| self.1.typed()[0])
    }

    unsafe fn write(
        self,
        transition: &Transition,
        target: &mut Table,
        row: usize,
    ) -> Self::Replaced {
        let (Self(declaration, mut value), (position, occupied)) = (self, transition.cells[0]);
        let (column, ops) = (&target.columns[position as usize], declaration.ops());
        column.mark_inserted(row, occupied);
        // SAFETY: `transition` checked that there is one value, of the column's type. It is either
        // exchanged for the cell's, or moved into a vacant cell and forgotten where it was.
        unsafe {
            if occupied {
                (ops.swap)(column.buffer.cell(row), 1, &mut *value, 0);
            } else {
                ptr::copy_nonoverlapping(value.start(), column.buffer.cell(row), ops.layout.size());
                value.forget();
            }
        }
        value
    }
}

impl Edit for RemoveUntyped {
    type Replaced = ();

    fn transition(&self, storage: &mut Storage, source: TableId) -> Result<TransitionId> {
        storage.find_untyped_transition(self.0, false, source)
    }

    fn key(&mut self) -> Option<Key> {
        None
    }

    unsafe fn write(self, _: &Transition, _: &mut Table, _: usize) {}
}

impl Transition {
    /// The target's columns for the transition's bundle, `B`.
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
            match overwrote {
                true => self.views(Change::Changed).iter().for_each(|view| view.mark(row)),
                false => self.views_of_additions().for_each(|view| view.mark(row)),
            }
        }
    }
}

impl Table {
    /// Takes `row` out, and fills the hole with the last row.
    ///
    /// The row is appended to `target`, with the values and flags that it has columns for. The other
    /// values are left just past this table's new end, for the caller to drop.
    ///
    /// # Safety
    /// `row` exists, `target` has room for it, and the `moves` are from this table to that. The caller fills
    /// the target's other cells.
    #[inline(always)]
    unsafe fn move_row(&mut self, row: usize, target: &mut Table, moves: &CellMoves) {
        let (last, new_row) = (self.len() - 1, target.len());
        if self.has_flags() {
            self.take_flags(row, last, Some(target));
        }
        let (sources, targets) = (&*self.columns, &*target.columns);
        for (list, kept) in moves.kept.iter().enumerate() {
            for &[from, to] in kept {
                // SAFETY: both columns exist and have one type, `row` and `last` exist, and `new_row` fits.
                unsafe {
                    let from = &sources.get_unchecked(from as usize).buffer;
                    let size = SHORT_CELLS.get(list).copied().unwrap_or(from.stride());
                    let (from, to) =
                        (from.start(), targets.get_unchecked(to as usize).buffer.start());
                    ptr::copy_nonoverlapping(from.add(row * size), to.add(new_row * size), size);
                    ptr::copy(from.add(last * size), from.add(row * size), size);
                }
            }
        }
        for &position in &moves.left {
            // SAFETY: both rows exist.
            unsafe { self.columns[position as usize].leave_behind(row, last) }
        }
        target.entities.push(self.entities.swap_remove(row));
        self.moved_out += 1;
    }

    /// Takes `row` out, and fills the hole with the last row. Its values are left just past the new
    /// end, for the caller to drop.
    fn remove_row(&mut self, row: usize) {
        let last = self.len() - 1;
        if self.has_flags() {
            self.take_flags(row, last, None);
        }
        self.entities.swap_remove(row);
        // SAFETY: `swap_remove` has checked that `row` existed.
        self.columns.iter_mut().for_each(|column| unsafe { column.leave_behind(row, last) });
    }
}
