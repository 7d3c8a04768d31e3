//! Resources: data that a world has one of.
//!
//! Each lies in a [`SyncCell`], which only the layer `access` opens through a shared reference.

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;

use super::{Declaration, Resource};
use crate::base::fields::{Encoder, Fields};
use crate::base::{Error, Result, SyncCell, name_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResourceId(usize);

#[derive(Default)]
pub(crate) struct Resources {
    slots: Vec<Slot>,
    ids: FxHashMap<TypeId, ResourceId>,
}

struct Slot {
    name: String,
    declaration: &'static Declaration,
    value: Option<SyncCell<Box<dyn AnyResource>>>,
}

/// A resource whose type only it knows.
pub(crate) trait AnyResource: Any + Send + Sync {
    fn encode(&self, out: &mut Encoder<'_>);
    fn copy(&self) -> Box<dyn AnyResource>;
    fn field(&self) -> Option<&dyn Any>;
    fn field_mut(&mut self) -> Option<&mut dyn Any>;
}

impl<R: Resource> AnyResource for R {
    fn encode(&self, out: &mut Encoder<'_>) {
        Fields::encode(self, out);
    }

    fn copy(&self) -> Box<dyn AnyResource> {
        Box::new(self.clone())
    }

    fn field(&self) -> Option<&dyn Any> {
        self.sole_field()
    }

    fn field_mut(&mut self) -> Option<&mut dyn Any> {
        self.sole_field_mut()
    }
}

impl dyn AnyResource {
    #[inline]
    pub(crate) fn typed<R: Resource>(&self) -> &R {
        (self as &dyn Any).downcast_ref().expect("ids are per type")
    }

    #[inline]
    pub(crate) fn typed_mut<R: Resource>(&mut self) -> &mut R {
        (self as &mut dyn Any).downcast_mut().expect("ids are per type")
    }
}

/// The resources of a snapshot, with the places of those that were removed.
pub(crate) type ResourceCopies = Vec<(&'static Declaration, Option<Box<dyn AnyResource>>)>;

impl Resources {
    pub(crate) fn from_copies(copies: &ResourceCopies) -> Self {
        let mut resources = Self::default();
        for (declaration, value) in copies {
            resources.slot(declaration);
            value.iter().for_each(|it| resources.insert(declaration, it.copy()));
        }
        resources
    }

    fn slot(&mut self, declaration: &'static Declaration) -> &mut Slot {
        let id = *self.ids.entry(declaration.id).or_insert_with(|| {
            self.slots.push(Slot { name: declaration.name(), declaration, value: None });
            ResourceId(self.slots.len() - 1)
        });
        &mut self.slots[id.0]
    }

    /// Adds a resource of the declared type, or overwrites it.
    pub(crate) fn insert(
        &mut self,
        declaration: &'static Declaration,
        value: Box<dyn AnyResource>,
    ) {
        assert!((&*value as &dyn Any).type_id() == declaration.id, "it has the declared type");
        self.slot(declaration).value.replace(SyncCell::new(value));
    }

    /// Systems that were bound to it must not run again until they are bound anew.
    pub(crate) fn remove(&mut self, id: ResourceId) -> Option<Box<dyn AnyResource>> {
        self.slots[id.0].value.take().map(SyncCell::into_inner)
    }

    /// `None` if the world has no `R` now.
    pub(crate) fn id<R: Resource>(&self) -> Option<ResourceId> {
        self.ids.get(&TypeId::of::<R>()).copied().filter(|id| self.slots[id.0].value.is_some())
    }

    pub(crate) fn require<R: Resource>(&self) -> Result<ResourceId> {
        self.id::<R>().ok_or_else(|| Error::MissingResource(name_of::<R>()))
    }

    pub(crate) fn get_mut<R: Resource>(&mut self) -> Result<&mut R> {
        let id = self.require::<R>()?;
        Ok(self.by_id_mut(id).typed_mut())
    }

    /// A resource that has not been removed.
    pub(crate) fn by_id_mut(&mut self, id: ResourceId) -> &mut dyn AnyResource {
        &mut **self.slots[id.0]
            .value
            .as_mut()
            .expect("removing a resource ends the epoch")
            .get_mut()
    }

    /// A resource that has not been removed.
    #[inline]
    pub(crate) fn cell(&self, id: ResourceId) -> &SyncCell<Box<dyn AnyResource>> {
        self.slots[id.0].value.as_ref().expect("removing a resource ends the epoch")
    }

    /// Whether a resource is an `R`. Unlike asking its value, this takes no call.
    #[inline]
    pub(crate) fn is<R: Resource>(&self, id: ResourceId) -> bool {
        self.slots[id.0].declaration.id == TypeId::of::<R>()
    }

    pub(crate) fn name(&self, id: ResourceId) -> &str {
        &self.slots[id.0].name
    }

    /// Each type that the world has had, in the order of meeting, with its id if it still has it.
    pub(crate) fn types(&self) -> impl Iterator<Item = (&'static Declaration, Option<ResourceId>)> {
        let slots = self.slots.iter().enumerate();
        slots.map(|(id, slot)| (slot.declaration, slot.value.as_ref().map(|_| ResourceId(id))))
    }
}
