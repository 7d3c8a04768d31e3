//! The world's calls on entities and their components.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::iter;

use super::World;
use crate::component::{EventType, name_of};
use crate::query::QueryState;
use crate::storage::Change;
use crate::system::Setup;
use crate::{
    Bundle, Component, Entity, Error, Event, Key, Mutable, Query, QueryData, QueryFilter, Result,
};

impl World {
    /// How many entities exist, enabled or not.
    pub fn len(&self) -> usize {
        self.storage.entities.len()
    }

    /// Whether no entity exists.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity exists.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.storage.entities.locate(entity).is_some()
    }

    /// Makes an entity.
    pub fn spawn(&mut self, bundle: impl Bundle) -> Result<Entity> {
        Ok(self.storage.spawn(iter::once(bundle))?[0])
    }

    /// Makes an entity of each bundle, or none if that fails. It is much faster than one at a time.
    #[inline]
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<&[Entity]> {
        self.storage.spawn(bundles.into_iter())
    }

    /// Removes an entity and drops its components.
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        self.storage.despawn(entity)
    }

    /// Adds components to an entity, overwriting those that it has.
    #[inline]
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) -> Result<()> {
        self.storage.restructure::<(), _>(entity, bundle)
    }

    /// Removes those of the components that the entity has.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<()> {
        self.storage.restructure::<B, _>(entity, ())
    }

    /// Removes `Old` and inserts `new` in one move. A component in both is overwritten.
    #[inline]
    pub fn replace<Old: Bundle>(&mut self, entity: Entity, new: impl Bundle) -> Result<()> {
        self.storage.restructure::<Old, _>(entity, new)
    }

    /// An entity's component.
    #[inline]
    pub fn get<C: Component>(&self, entity: Entity) -> Option<&C> {
        let (column, row) = self.storage.cell::<C>(entity)?;
        // SAFETY: the cell holds a `C`. Systems write columns only while a schedule has `&mut World`.
        Some(unsafe { &*column.buffer.start().cast::<C>().add(row) })
    }

    /// An entity's component, which now counts as changed.
    #[inline]
    pub fn get_mut<C: Mutable>(&mut self, entity: Entity) -> Option<&mut C> {
        let (column, row) = self.storage.cell::<C>(entity)?;
        column.views(Change::Changed).iter().for_each(|view| view.mark(row));
        // SAFETY: the cell holds a `C`, and the world is borrowed mutably.
        Some(unsafe { &mut *column.buffer.start().cast::<C>().add(row) })
    }

    /// An entity's key: its [`Key`] component, or else its id.
    pub fn key(&self, entity: Entity) -> Option<Key> {
        self.storage.key(entity)
    }

    /// The entity that has this key.
    pub fn find(&self, key: Key) -> Option<Entity> {
        self.storage.find(key)
    }

    /// A query over the active entities that have `D`.
    pub fn query<D: QueryData + 'static>(&mut self) -> Result<Query<'_, D>> {
        self.query_filtered()
    }

    /// A query with a filter. `Added`, `Changed` and `Previous` need a system, and are refused here.
    pub fn query_filtered<D, F>(&mut self) -> Result<Query<'_, D, F>>
    where
        D: QueryData + 'static,
        F: QueryFilter + 'static,
    {
        let id = TypeId::of::<(D, F)>();
        if !self.queries.contains_key(&id) {
            let mut setup = Setup::outside_systems(self);
            let state = QueryState::new::<D, F>(&mut setup)?;
            setup.finish()?;
            self.queries.insert(id, Box::new(state));
        }
        let state = self.queries.get_mut(&id).and_then(|state| state.downcast_mut());
        let state: &mut QueryState<D::Ids> = state.expect("it is filed under its type");
        state.selection.refresh(&self.storage);
        // SAFETY: the state is for these types and this world, which stays borrowed mutably.
        Ok(unsafe { state.query(&self.storage) })
    }

    /// Enables or disables an entity. Queries, systems and events skip a disabled one. No row moves.
    #[inline]
    pub fn set_enabled(&mut self, entity: Entity, enabled: bool) -> Result<()> {
        self.storage.set_enabled(self.storage.locate(entity)?, None, enabled);
        Ok(())
    }

    /// Whether the entity exists and is enabled.
    pub fn is_enabled(&self, entity: Entity) -> bool {
        let location = self.storage.entities.locate(entity);
        location.is_some_and(|at| !self.storage.table(at.table).disabled.get(at.row()))
    }

    /// Enables or disables one component. To queries and systems, a disabled one is absent.
    #[inline]
    pub fn set_component_enabled<C: Component>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<()> {
        let (at, component) = (self.storage.locate(entity)?, self.storage.registry.id::<C>());
        component
            .and_then(|component| self.storage.set_enabled(at, Some(component), enabled))
            .ok_or_else(|| Error::MissingComponent { entity, component: name_of::<C>() })
    }

    /// Whether the entity has the component, and the component's own switch is on.
    pub fn is_component_enabled<C: Component>(&self, entity: Entity) -> bool {
        self.storage.cell::<C>(entity).is_some_and(|(column, row)| !column.disabled.get(row))
    }

    /// Mutes or unmutes an entity for one event. It stays muted while it has a component that declares
    /// the event. No row moves.
    pub fn set_muted<E: Event>(&mut self, entity: Entity, muted: bool) -> Result<()> {
        let at = self.storage.locate(entity)?;
        let event = self.storage.registry.event_id(EventType::of::<E>());
        event
            .and_then(|event| self.storage.set_muted(at, event, muted))
            .ok_or_else(|| Error::NotAListener { entity, event: name_of::<E>() })
    }

    /// Whether the entity has an active component that declares the event, and is not muted.
    pub fn is_listening<E: Event>(&self, entity: Entity) -> bool {
        let event = self.storage.registry.event_id(EventType::of::<E>());
        let audience = event.and_then(|event| self.storage.audiences.of(event));
        self.contains(entity) && audience.is_some_and(|bits| bits.get(entity.index() as usize))
    }
}
