//! The component and event types that a world has met, numbered in the order of meeting.
//!
//! The numbers only index arrays. No result may depend on them.
#![allow(unsafe_code)]

use std::alloc::Layout;
use std::any::TypeId;
use std::mem::needs_drop;
use std::ptr;

use rustc_hash::FxHashMap;

use super::Requirement;
use crate::component::{EventType, name_of};
use crate::model::Behaviour;
use crate::{Component, Fields, Key};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(u32);

impl ComponentId {
    pub(crate) const KEY: Self = Self(0);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(u32);

impl EventId {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Drops this many consecutive values.
pub(crate) type DropValues = unsafe fn(*mut u8, usize);

/// What untyped code needs to know of a component type.
pub(crate) struct ComponentType {
    pub(crate) name: String,
    /// With its modules. It only tells types of one name apart.
    pub(crate) path: &'static str,
    pub(crate) layout: Layout,
    pub(crate) drop: Option<DropValues>,
    pub(crate) as_fields: fn(*const u8) -> *const dyn Fields,
    pub(crate) listens: Vec<EventId>,
    pub(super) requires: &'static [Requirement],
    /// Storage only keeps it for the component model.
    pub(crate) behaviour: fn() -> Behaviour,
}

pub struct Registry {
    components: Vec<ComponentType>,
    component_ids: FxHashMap<TypeId, ComponentId>,
    event_names: Vec<String>,
    event_ids: FxHashMap<TypeId, EventId>,
}

impl Registry {
    pub(crate) fn new() -> Self {
        let mut registry = Self {
            components: Vec::new(),
            component_ids: FxHashMap::default(),
            event_names: Vec::new(),
            event_ids: FxHashMap::default(),
        };
        assert_eq!(registry.register::<Key>(), ComponentId::KEY);
        registry
    }

    #[inline]
    pub(crate) fn id<C: Component>(&self) -> Option<ComponentId> {
        self.component_ids.get(&TypeId::of::<C>()).copied()
    }

    pub(crate) fn register<C: Component>(&mut self) -> ComponentId {
        unsafe fn drop_values<C>(first: *mut u8, count: usize) {
            // SAFETY: the caller owns `count` values of `C` from `first` on.
            unsafe { ptr::slice_from_raw_parts_mut(first.cast::<C>(), count).drop_in_place() }
        }
        self.id::<C>().unwrap_or_else(|| {
            let id = ComponentId(self.components.len() as u32);
            let listens = C::LISTENS.iter().map(|&event| self.register_event(event)).collect();
            self.components.push(ComponentType {
                name: name_of::<C>(),
                path: std::any::type_name::<C>(),
                layout: Layout::new::<C>(),
                drop: needs_drop::<C>().then_some(drop_values::<C>),
                as_fields: |value| value.cast::<C>(),
                listens,
                requires: C::REQUIRES,
                behaviour: Behaviour::of::<C>,
            });
            self.component_ids.insert(TypeId::of::<C>(), id);
            id
        })
    }

    /// How many component types there are.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.components.len()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = ComponentId> + use<> {
        (0..self.len() as u32).map(ComponentId)
    }

    pub(crate) fn component(&self, id: ComponentId) -> &ComponentType {
        &self.components[id.index()]
    }

    #[inline]
    pub(crate) fn event_id(&self, event: EventType) -> Option<EventId> {
        self.event_ids.get(&event.id).copied()
    }

    #[inline]
    pub(crate) fn register_event(&mut self, event: EventType) -> EventId {
        *self.event_ids.entry(event.id).or_insert_with(|| {
            self.event_names.push((event.name)());
            EventId(self.event_names.len() as u32 - 1)
        })
    }

    pub(crate) fn event_name(&self, id: EventId) -> &str {
        &self.event_names[id.index()]
    }
}
