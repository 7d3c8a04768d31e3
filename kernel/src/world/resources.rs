//! Resources: data that a world has one of.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;

use super::{Epoch, World};
use crate::component::name_of;
use crate::fields::Encoder;
use crate::schema::Declaration;
use crate::sync_cell::SyncCell;
use crate::{Error, Resource, Result};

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
    value: Option<Box<dyn AnyResource>>,
}

/// # Safety
/// No system is writing the resource.
trait AnyResource: Any + Send + Sync {
    unsafe fn encode(&self, out: &mut Encoder<'_>);
    unsafe fn copy(&self) -> Box<dyn AnyResource>;
}

impl<R: Resource> AnyResource for SyncCell<R> {
    unsafe fn encode(&self, out: &mut Encoder<'_>) {
        // SAFETY: the caller's promise.
        unsafe { self.read() }.encode(out);
    }

    unsafe fn copy(&self) -> Box<dyn AnyResource> {
        // SAFETY: the caller's promise.
        Box::new(Self::new(unsafe { self.read() }.clone()))
    }
}

/// One resource, outside any step.
pub(crate) struct ResourceRef<'a> {
    pub(crate) name: &'a str,
    pub(crate) declaration: &'static Declaration,
    value: &'a dyn AnyResource,
}

impl ResourceRef<'_> {
    pub(crate) fn encode(&self, out: &mut Encoder<'_>) {
        // SAFETY: systems write resources only while a schedule has `&mut World`.
        unsafe { self.value.encode(out) }
    }
}

impl Clone for Resources {
    fn clone(&self) -> Self {
        // SAFETY: only snapshots clone resources, through a `&World` or their own copy, which no system has.
        let copy = |value: &dyn AnyResource| unsafe { value.copy() };
        let slot = |slot: &Slot| Slot {
            name: slot.name.clone(),
            value: slot.value.as_deref().map(copy),
            ..*slot
        };
        Self { slots: self.slots.iter().map(slot).collect(), ids: self.ids.clone() }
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
            let declaration = const { &Declaration::resource::<R>() };
            slots.push(Slot { name: declaration.name(), declaration, value: None });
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

    pub(crate) fn all_resources(&self) -> impl Iterator<Item = ResourceRef<'_>> {
        self.resources.slots.iter().filter_map(|Slot { name, declaration, value }| {
            Some(ResourceRef { name, declaration, value: value.as_deref()? })
        })
    }
}
