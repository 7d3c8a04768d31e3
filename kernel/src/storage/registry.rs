//! The component and event types that a world has met, numbered in the order of meeting.
//!
//! The numbers only index arrays. No result may depend on them.

use std::any::TypeId;

use rustc_hash::FxHashMap;

use super::ops::ComponentOps;
use super::{Component, Declaration, EventType};
use crate::base::{Entity, Key};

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

/// One component of one entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ComponentRef {
    pub(crate) entity: Entity,
    pub(crate) component: ComponentId,
}

impl ComponentRef {
    pub(crate) fn slot(self) -> usize {
        self.entity.index() as usize
    }
}

pub(crate) struct ComponentType {
    pub(crate) name: String,
    pub(crate) declaration: &'static Declaration,
    pub(crate) ops: &'static ComponentOps,
    pub(crate) listens: Vec<EventId>,
}

pub struct Registry {
    components: Vec<ComponentType>,
    component_ids: FxHashMap<TypeId, ComponentId>,
    events: Vec<(String, &'static Declaration)>,
    event_ids: FxHashMap<TypeId, EventId>,
}

impl Registry {
    pub(crate) fn new() -> Self {
        let mut registry = Self {
            components: Vec::new(),
            component_ids: FxHashMap::default(),
            events: Vec::new(),
            event_ids: FxHashMap::default(),
        };
        assert_eq!(registry.register::<Key>(), ComponentId::KEY);
        registry
    }

    #[inline]
    pub(crate) fn id<C: Component>(&self) -> Option<ComponentId> {
        self.component_ids.get(&TypeId::of::<C>()).copied()
    }

    pub(crate) fn id_of(&self, component: &Declaration) -> Option<ComponentId> {
        self.component_ids.get(&component.id).copied()
    }

    pub(crate) fn register<C: Component>(&mut self) -> ComponentId {
        self.declare(const { &Declaration::component::<C>() })
    }

    pub(crate) fn declare(&mut self, declaration: &'static Declaration) -> ComponentId {
        self.id_of(declaration).unwrap_or_else(|| {
            let (id, ops) = (ComponentId(self.components.len() as u32), declaration.ops());
            let listens = ops.listens.iter().map(|&event| self.register_event(event)).collect();
            self.components.push(ComponentType {
                name: declaration.name(),
                declaration,
                ops,
                listens,
            });
            self.component_ids.insert(declaration.id, id);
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

    /// The events that some states of a component declare.
    pub(crate) fn events_of_states(&self, id: ComponentId) -> impl Iterator<Item = EventId> {
        let ComponentType { listens, ops, .. } = self.component(id);
        listens.iter().copied().filter(|&event| ops.states_that_hear(self.event(event)).is_some())
    }

    #[inline]
    pub(crate) fn event_id(&self, EventType(event): EventType) -> Option<EventId> {
        self.event_ids.get(&event.id).copied()
    }

    #[inline]
    pub(crate) fn register_event(&mut self, EventType(event): EventType) -> EventId {
        *self.event_ids.entry(event.id).or_insert_with(|| {
            self.events.push((event.name(), event));
            EventId(self.events.len() as u32 - 1)
        })
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = (EventId, &'static Declaration)> {
        (0..).zip(&self.events).map(|(id, &(_, declaration))| (EventId(id), declaration))
    }

    pub(crate) fn event(&self, id: EventId) -> &'static Declaration {
        self.events[id.index()].1
    }

    pub(crate) fn event_name(&self, id: EventId) -> &str {
        &self.events[id.index()].0
    }
}
