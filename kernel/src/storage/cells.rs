//! Looking up one component of one entity.
#![allow(unsafe_code)]

use std::ops::Range;

use super::{Change, Column, ComponentId, Storage, Table};
use crate::fields::{Encoder, Values};
use crate::prefetch::prefetch;
use crate::{Component, Entity, Mutable};

impl Storage {
    /// Encodes some rows of one of its columns.
    ///
    /// # Safety
    /// Nobody writes the column meanwhile.
    #[inline]
    pub(crate) unsafe fn encode(
        &self,
        table: &Table,
        component: ComponentId,
        rows: Range<usize>,
        out: &mut Encoder<'_>,
    ) {
        let (first, count) = cells(table, component, rows);
        // SAFETY: the cells hold values of this component; the rest is the caller's promise.
        unsafe { (self.registry.component(component).ops.encode)(first, count, out) }
    }

    /// Makes `copy` a copy of a column.
    ///
    /// # Safety
    /// Nobody writes the column meanwhile.
    pub(crate) unsafe fn copy(&self, table: &Table, component: ComponentId, copy: &mut dyn Values) {
        let (first, count) = cells(table, component, 0..table.len());
        // SAFETY: as in `encode`.
        unsafe { (self.registry.component(component).ops.copy)(first, count, copy) }
    }

    /// Exchanges a component that the entity has, and that is not its key, for the last of `values`.
    pub(crate) fn swap_cell(
        &mut self,
        entity: Entity,
        component: ComponentId,
        values: &mut dyn Values,
    ) {
        let (_, column, row) = self.part(entity, component).expect("the entity has it");
        column.views(Change::Changed).iter().for_each(|view| view.mark(row));
        // SAFETY: the cell holds a value of this component, and the storage is borrowed mutably.
        unsafe { (self.registry.component(component).ops.swap)(column.buffer.cell(row), values) }
    }

    /// The table, column and row in which an entity has a component.
    #[inline]
    pub(crate) fn part(
        &self,
        entity: Entity,
        component: ComponentId,
    ) -> Option<(&Table, &Column, usize)> {
        let location = self.entities.locate(entity)?;
        let table = self.table(location.table);
        Some((table, table.column(component)?, location.row()))
    }

    /// Starts loading the row of the entity in a slot, if there is one.
    #[inline]
    pub(crate) fn prefetch_row(&self, slot: u32) {
        let Some(at) = self.entities.locator().slot(slot).map(|slot| slot.location) else { return };
        if let Some(table) = self.tables.get(at.table.index()) {
            prefetch(table.entities.as_ptr().wrapping_add(at.row()));
            table.columns.iter().for_each(|column| prefetch(column.buffer.cell(at.row())));
        }
    }

    /// The column and row in which an entity has its `C`.
    #[inline]
    pub(crate) fn cell<C: Component>(&self, entity: Entity) -> Option<(&Column, usize)> {
        self.part(entity, self.registry.id::<C>()?).map(|(_, column, row)| (column, row))
    }

    /// # Safety
    /// Nobody writes the value while the result lives.
    #[inline]
    pub(crate) unsafe fn get<C: Component>(&self, entity: Entity) -> Option<&C> {
        let (column, row) = self.cell::<C>(entity)?;
        // SAFETY: the cell holds a `C`; the rest is the caller's promise.
        Some(unsafe { &*column.buffer.start().cast::<C>().add(row) })
    }

    /// The value now counts as changed.
    #[inline]
    pub(crate) fn get_mut<C: Mutable>(&mut self, entity: Entity) -> Option<&mut C> {
        let (column, row) = self.cell::<C>(entity)?;
        column.views(Change::Changed).iter().for_each(|view| view.mark(row));
        // SAFETY: the cell holds a `C`, and the storage is borrowed mutably.
        Some(unsafe { &mut *column.buffer.start().cast::<C>().add(row) })
    }
}

#[inline]
fn cells(table: &Table, component: ComponentId, rows: Range<usize>) -> (*const u8, usize) {
    let column = table.column(component).expect("the table has the column");
    (column.buffer.cell(rows.start), table.entities()[rows].len())
}
