//! The data that systems run on, and reading it while none is running.
//!
//! Invariant: the only code that writes through a shared reference to this data holds a
//! [`WorldCell`](super::WorldCell), which borrows the core mutably and never gives out a `&Core`. So
//! whoever has a `&Core` knows that nobody is writing. That is why the reads here are safe to call.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::cell::Contended;
use super::{Division, Notes, SystemStates};
use crate::base::fields::{Encoder, Values};
use crate::base::{Busy, Entity, Result, Rng};
use crate::events::{Captures, Channels};
use crate::storage::{
    AnyResource, Change, Column, Component, ComponentId, ComponentRef, Declaration, EventId,
    Resource, ResourceCopies, Resources, StateSet, Storage, TableId,
};

/// All of a world that systems run on. The component model and what files have said lie beside it.
#[derive(Default)]
pub(crate) struct Core {
    /// What is cached about the world holds for as long as this stays the same.
    pub(crate) epoch: Epoch,
    pub(crate) seed: u64,
    pub(crate) steps: u64,
    pub(crate) stepping: Busy,
    /// Whether its schedule forbids wider vector instructions than the program was compiled for.
    pub(crate) is_baseline_only: bool,
    /// Whether every type of event arrives in random order.
    pub(crate) shuffles_events: bool,
    pub(crate) skipped_commands: u64,
    pub(crate) storage: Storage,
    pub(crate) resources: Resources,
    pub(crate) channels: Channels,
    pub(crate) systems: SystemStates,
    pub(crate) division: Division,
    pub(crate) notes: Notes,
    pub(crate) captures: Captures,
    /// The state of each type of query that was made outside a system.
    pub(crate) queries: FxHashMap<TypeId, Box<dyn Any + Send + Sync>>,
    /// How many cells have borrowed it.
    pub(super) loans: u64,
}

/// Each new one is unique in the process, so no two worlds share one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Epoch(u64);

impl Default for Epoch {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// One of a world's resources.
pub(crate) struct ResourceRef<'a> {
    pub(crate) name: &'a str,
    pub(crate) declaration: &'static Declaration,
    pub(crate) value: &'a dyn AnyResource,
}

impl Core {
    /// Makes every schedule bind its systems anew before it runs them on this world again.
    pub(crate) fn end_epoch(&mut self) {
        self.epoch = Epoch::default();
    }

    /// The random stream called `name` in the current step.
    pub(crate) fn rng(&self, name: &str) -> Rng {
        Rng::new(self.seed, self.steps, name)
    }

    /// A resource, a channel, a local or a queue of removals.
    #[inline]
    pub(crate) fn read<Id: Contended>(&self, id: Id) -> &Id::Value {
        // SAFETY: the invariant of this module.
        unsafe { id.find(self).read() }
    }

    pub(crate) fn resource<R: Resource>(&self) -> Result<&R> {
        Ok(self.read(self.resources.require::<R>()?).typed())
    }

    /// In the order in which the world met them.
    pub(crate) fn all_resources(&self) -> impl Iterator<Item = ResourceRef<'_>> {
        self.resources.types().filter_map(|(declaration, id)| {
            Some(ResourceRef {
                name: self.resources.name(id?),
                declaration,
                value: &**self.read(id?),
            })
        })
    }

    pub(crate) fn copy_resources(&self) -> ResourceCopies {
        let types = self.resources.types();
        types.map(|(declaration, id)| (declaration, id.map(|id| self.read(id).copy()))).collect()
    }

    #[inline]
    pub(crate) fn get<C: Component>(&self, entity: Entity) -> Option<&C> {
        let (column, row) = self.storage.cell::<C>(entity)?;
        // SAFETY: the cell holds a `C`, and by the invariant of this module nobody writes it.
        Some(unsafe { &*column.buffer.start().cast::<C>().add(row) })
    }

    /// The rows of a word whose values are in some states, even if the column's index is stale.
    pub(crate) fn rows_in(
        &self,
        table: TableId,
        component: ComponentId,
        states: StateSet,
        word: usize,
    ) -> u64 {
        let column = self.storage.table(table).column(component).expect("the table has the column");
        // SAFETY: only stale rows are classified, and by the invariant of this module nobody writes them.
        column.rows_in(states, (word, !0), unsafe { column.classifier() })
    }

    pub(crate) fn is_listening(&self, entity: Entity, event: EventId) -> bool {
        let Some(at) = self.storage.entities.locate(entity) else { return false };
        // SAFETY: by the invariant of this module nobody writes a column.
        unsafe { self.storage.table(at.table).listens_by_values(event, at.row()) }
    }

    /// Encodes some rows of a column.
    #[inline]
    pub(crate) fn encode(
        &self,
        table: TableId,
        component: ComponentId,
        rows: Range<usize>,
        out: &mut Encoder<'_>,
    ) {
        let (column, count) = self.column(table, component, rows.clone());
        // SAFETY: the rows exist, and by the invariant of this module nobody writes them.
        unsafe { (column.declaration.ops().encode)(column.buffer.cell(rows.start), count, out) }
    }

    /// The bytes of a column that has rows, if its component is nothing but numbers. They are its encoding.
    pub(crate) fn numbers(&self, table: TableId, component: ComponentId) -> Option<&[u8]> {
        let (column, count) = self.column(table, component, 0..self.storage.table(table).len());
        let (ops, first) = (column.declaration.ops(), column.buffer.start());
        // SAFETY: as in `encode`, and numbers have no padding.
        unsafe {
            (count != 0 && (ops.is_numbers)(first))
                .then(|| std::slice::from_raw_parts(first, count * ops.layout.size()))
        }
    }

    /// Makes `copy` a copy of a column.
    pub(crate) fn copy_column(
        &self,
        table: TableId,
        component: ComponentId,
        copy: &mut dyn Values,
    ) {
        let (column, count) = self.column(table, component, 0..self.storage.table(table).len());
        // SAFETY: as in `encode`.
        unsafe { (column.declaration.ops().copy)(column.buffer.start(), count, copy) }
    }

    /// A column, and how many the `rows` are. It panics unless all of them exist.
    #[inline]
    fn column(
        &self,
        table: TableId,
        component: ComponentId,
        rows: Range<usize>,
    ) -> (&Column, usize) {
        let table = self.storage.table(table);
        (table.column(component).expect("the table has the column"), table.entities()[rows].len())
    }

    /// A view that hides nothing.
    pub(crate) fn view(&self) -> CoreView<'_> {
        CoreView { core: self, hidden: None }
    }

    /// A component that exists and now counts as changed, with a view of everything else.
    pub(crate) fn split_off(&mut self, part: ComponentRef) -> (&mut dyn Any, CoreView<'_>) {
        let (_, column, row) = self.storage.part(part.entity, part.component).expect("it exists");
        column.views(Change::Changed).iter().for_each(|view| view.mark(row));
        let value = (column.declaration.ops().as_any)(column.buffer.cell(row));
        // SAFETY: the cell holds a value, the core is borrowed mutably, and the view hides this cell.
        (unsafe { &mut *value }, CoreView { core: self, hidden: Some(part) })
    }
}

/// Reads a core, except for one component that somebody else may be writing.
#[derive(Clone, Copy)]
pub(crate) struct CoreView<'a> {
    core: &'a Core,
    hidden: Option<ComponentRef>,
}

impl<'a> CoreView<'a> {
    pub(crate) fn storage(self) -> &'a Storage {
        &self.core.storage
    }

    pub(crate) fn hidden(self) -> Option<ComponentRef> {
        self.hidden
    }

    pub(crate) fn get<C: Component>(self, entity: Entity) -> Option<&'a C> {
        let component = self.core.storage.registry.id::<C>()?;
        if self.hidden == Some(ComponentRef { entity, component }) {
            None
        } else {
            self.core.get(entity)
        }
    }

    pub(crate) fn resource<R: Resource>(self) -> Result<&'a R> {
        self.core.resource()
    }

    pub(crate) fn rng(self, name: &str) -> Rng {
        self.core.rng(name)
    }
}
