//! The world as running systems see it.
//!
//! A cell shows the world's structure to anybody, since that does not change during a stage. For the
//! rest it asks for a *permit*, which only a [`Setup`](super::Setup) gives out, and only together with
//! the claim that keeps other systems away. Columns are reached through queries and spans instead.
#![allow(unsafe_code)]

use std::any::Any;

use super::system_states::AnyLocal;
use super::{Core, Division, Epoch, LocalId, Notes};
use crate::base::{Entity, Rng, SyncCell};
use crate::events::{Channel, RowWriter, Rows, Tap};
use crate::storage::{AnyResource, EventId, RemovalsId, Resource, ResourceId, Storage};

/// A world that is lent to the systems of a stage.
///
/// It does not dereference to the [`Core`], whose safe reads assume that no system is running.
#[derive(Clone, Copy)]
pub struct WorldCell<'w> {
    core: &'w Core,
    /// Behind a second reference, so that a cell is two words and is passed in registers.
    model: &'w AnyModel<'w>,
}

type AnyModel<'w> = &'w (dyn Any + Send + Sync);

/// Identifies one [`WorldCell`] among all that are ever made. No row moves while that cell lives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Loan(Epoch, u64);

/// The id of something that running systems contend for, other than a column.
pub(crate) trait Contended: Copy {
    type Value;

    fn find(self, core: &Core) -> &SyncCell<Self::Value>;
}

/// Lets its system read something through a [`WorldCell`].
pub struct ReadPermit<Id>(pub(super) Id);

/// Lets its system write something through a [`WorldCell`]. That takes `&mut`, so the tasks of a row
/// system, which share their parameters' state, cannot use it.
pub struct WritePermit<Id>(pub(super) Id);

impl<'w> WorldCell<'w> {
    /// Lends out a core, with the state of the component model that belongs to it.
    ///
    /// # Safety
    /// The cell is given only to systems that are bound to this core's epoch and this model. Two of
    /// them use it at the same time only if their claims do not conflict, or in the blocks of one
    /// fused pass.
    pub(crate) unsafe fn new(core: &'w mut Core, model: &'w AnyModel<'w>) -> Self {
        core.loans += 1;
        Self { core, model }
    }

    #[inline]
    pub(crate) fn storage(self) -> &'w Storage {
        &self.core.storage
    }

    #[inline]
    pub(crate) fn division(self) -> &'w Division {
        &self.core.division
    }

    pub(crate) fn notes(self) -> &'w Notes {
        &self.core.notes
    }

    /// It is `None` unless the tap's type is being captured.
    #[inline]
    pub(crate) fn row_writer(self, tap: Tap, rows: &'w mut Rows) -> Option<RowWriter<'w>> {
        self.core.captures.writer(tap, rows, self.storage())
    }

    #[inline]
    pub(crate) fn collect_rows(self, tap: Tap, rows: &mut Rows) {
        self.core.captures.collect(tap, rows, self.step());
    }

    /// The stream that shuffles the events of a type in this step, if they arrive in random order.
    #[inline]
    pub(crate) fn shuffle(self, event: EventId, is_always_shuffled: bool) -> Option<Rng> {
        let name = || self.storage().registry.event_name(event);
        (is_always_shuffled || self.core.shuffles_events)
            .then(|| self.core.rng(name()).fork_named("order of events"))
    }

    /// The state of the component model, whose type is `M`.
    #[inline]
    pub(crate) fn model<M: Any>(self) -> &'w M {
        (*self.model as &dyn Any).downcast_ref().expect("a world has one type of model")
    }

    #[inline]
    pub(crate) fn is_baseline_only(self) -> bool {
        self.core.is_baseline_only
    }

    #[inline]
    pub(crate) fn seed(self) -> u64 {
        self.core.seed
    }

    #[inline]
    pub(crate) fn step(self) -> u64 {
        self.core.steps
    }

    #[inline]
    pub(crate) fn loan(self) -> Loan {
        Loan(self.core.epoch, self.core.loans)
    }

    #[inline]
    pub(crate) fn read<'a, Id: Contended>(self, permit: &'a ReadPermit<Id>) -> &'a Id::Value
    where
        'w: 'a,
    {
        // SAFETY: the permit's system has claimed to read it, so by the promise made to `new` no other
        // writes it. `Setup` refuses a system that also writes it, except for a handler that sends its
        // own event, and a row system cannot use a `WritePermit` until its rows are done.
        unsafe { permit.0.find(self.core).read() }
    }

    #[inline]
    pub(crate) fn write<'a, Id: Contended>(
        self,
        permit: &'a mut WritePermit<Id>,
    ) -> &'a mut Id::Value
    where
        'w: 'a,
    {
        // SAFETY: the permit's system has claimed to write it, or is its only owner, so by the promise
        // made to `new` no other uses it now. The permit stays borrowed mutably.
        unsafe { permit.0.find(self.core).write() }
    }

    /// Reads a resource as its type. A system that runs in turn does so for each entity.
    #[inline]
    pub(crate) fn resource<'a, R: Resource>(self, permit: &'a ReadPermit<ResourceId>) -> &'a R
    where
        'w: 'a,
    {
        assert!(self.core.resources.is::<R>(permit.0), "ids are per type");
        // SAFETY: `Resources::insert` takes only a value of the declared type, which is `R`.
        unsafe { &*std::ptr::from_ref(&**self.read(permit)).cast() }
    }

    #[inline]
    pub(crate) fn resource_mut<'a, R: Resource>(
        self,
        permit: &'a mut WritePermit<ResourceId>,
    ) -> &'a mut R
    where
        'w: 'a,
    {
        assert!(self.core.resources.is::<R>(permit.0), "ids are per type");
        // SAFETY: as in `resource`.
        unsafe { &mut *std::ptr::from_mut(&mut **self.write(permit)).cast() }
    }
}

impl Contended for ResourceId {
    type Value = Box<dyn AnyResource>;

    #[inline]
    fn find(self, core: &Core) -> &SyncCell<Self::Value> {
        core.resources.cell(self)
    }
}

impl Contended for EventId {
    type Value = Channel;

    #[inline]
    fn find(self, core: &Core) -> &SyncCell<Channel> {
        core.channels.get(self)
    }
}

impl Contended for LocalId {
    type Value = Box<dyn AnyLocal>;

    #[inline]
    fn find(self, core: &Core) -> &SyncCell<Self::Value> {
        core.systems.local(self)
    }
}

impl Contended for RemovalsId {
    type Value = Vec<Entity>;

    #[inline]
    fn find(self, core: &Core) -> &SyncCell<Vec<Entity>> {
        &core.storage.watchers.removals(self).entities
    }
}
