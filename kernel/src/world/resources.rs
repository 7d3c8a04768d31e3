//! Resources: data that a world has one of.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;

use super::{Epoch, World};
use crate::component::name_of;
use crate::sync_cell::SyncCell;
use crate::{Error, Fields, Resource, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResourceId(usize);

#[derive(Default)]
pub(crate) struct Resources {
    slots: Vec<Slot>,
    ids: FxHashMap<TypeId, ResourceId>,
}

struct Slot {
    name: String,
    value: Option<Box<dyn AnyResource>>,
}

trait AnyResource: Any + Send + Sync {
    /// # Safety
    /// No system is writing the resource.
    unsafe fn fields(&self) -> &dyn Fields;
}

impl<R: Resource> AnyResource for SyncCell<R> {
    unsafe fn fields(&self) -> &dyn Fields {
        // SAFETY: the caller's promise.
        unsafe { self.read() }
    }
}

impl Resources {
    /// `None` if the world has no `R` now.
    pub(crate) fn id<R: Resource>(&self) -> Option<ResourceId> {
        self.ids.get(&TypeId::of::<R>()).copied().filter(|id| self.slots[id.0].value.is_some())
    }

    /// The resource that `id` gave for `R` in this epoch.
    #[inline]
    pub(crate) fn cell<R: Resource>(&self, id: ResourceId) -> &SyncCell<R> {
        let value = self.slots[id.0].value.as_deref().map(|value| value as &dyn Any);
        value.and_then(|value| value.downcast_ref()).expect("removing a resource ends the epoch")
    }

    pub(crate) fn name(&self, id: ResourceId) -> &str {
        &self.slots[id.0].name
    }

    fn require<R: Resource>(&self) -> Result<&SyncCell<R>> {
        self.id::<R>().map(|id| self.cell(id)).ok_or_else(|| Error::MissingResource(name_of::<R>()))
    }
}

impl World {
    /// Adds a resource, or overwrites it.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) {
        let Resources { slots, ids } = &mut self.resources;
        let id = *ids.entry(TypeId::of::<R>()).or_insert_with(|| {
            slots.push(Slot { name: name_of::<R>(), value: None });
            ResourceId(slots.len() - 1)
        });
        slots[id.0].value.replace(Box::new(SyncCell::new(resource)));
    }

    /// Takes a resource out of the world.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        let id = self.resources.id::<R>()?;
        self.epoch = Epoch::new();
        let value: Box<dyn Any> = self.resources.slots[id.0].value.take()?;
        value.downcast::<SyncCell<R>>().ok().map(|cell| cell.into_inner())
    }

    /// Reads a resource.
    pub fn resource<R: Resource>(&self) -> Result<&R> {
        // SAFETY: systems write resources only while a schedule has `&mut World`.
        Ok(unsafe { self.resources.require()?.read() })
    }

    /// Changes a resource.
    pub fn resource_mut<R: Resource>(&mut self) -> Result<&mut R> {
        // SAFETY: the world is borrowed mutably.
        Ok(unsafe { self.resources.require()?.write() })
    }

    /// Each resource, with its name.
    pub(super) fn all_resources(&self) -> impl Iterator<Item = (&str, &dyn Fields)> {
        self.resources.slots.iter().filter_map(|slot| {
            // SAFETY: as in `resource`.
            Some((&*slot.name, unsafe { slot.value.as_deref()?.fields() }))
        })
    }
}
