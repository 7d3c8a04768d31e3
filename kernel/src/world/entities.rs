//! The world's calls on entities and their components.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::iter;
use std::ops::Range;

use super::World;
use crate::component::{EventType, name_of};
use crate::fields::Encoder;
use crate::query::StateOf;
use crate::storage::{ComponentId, Location, Table};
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

    /// Every entity, enabled or not, in the order of their rows.
    pub fn entities(&self) -> impl Iterator<Item = Entity> + '_ {
        self.storage.tables.iter().flat_map(|table| table.entities()).copied()
    }

    /// Makes an entity.
    pub fn spawn(&mut self, bundle: impl Bundle) -> Result<Entity> {
        Ok(self.spawn_batch(iter::once(bundle))?[0])
    }

    /// Makes an entity of each bundle, or none if that fails; only if a hook's command fails do they
    /// stay. It is much faster than one at a time.
    #[inline]
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<&[Entity]> {
        let (table, rows) = self.storage.spawn(bundles.into_iter())?;
        if self.manages(table) {
            self.welcome(table, rows)
        } else {
            Ok(&self.storage.table(table).entities()[rows])
        }
    }

    /// Removes an entity and all its descendants.
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        match self.manages_entity(entity, self.storage.locate(entity)?) || self.is_tagged(entity) {
            true => self.despawn_subtree(entity),
            false => self.storage.despawn(entity),
        }
    }

    /// Adds components to an entity, overwriting those that it has, with what they require.
    #[inline]
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) -> Result<()> {
        self.replace::<()>(entity, bundle)
    }

    /// Removes those of the components that the entity has, unless one that stays requires them.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<()> {
        self.replace::<B>(entity, ())
    }

    /// Removes `Old` and inserts `new` in one move. A component in both is overwritten.
    #[inline]
    pub fn replace<Old: Bundle>(&mut self, entity: Entity, new: impl Bundle) -> Result<()> {
        let change = self.storage.approve::<Old, _>(entity, new)?;
        // SAFETY: no row has moved since the change was approved.
        unsafe {
            if self.manages_route(change.route) {
                return self.restructure_managed(entity, change);
            }
            self.storage.restructure(change);
        }
        Ok(())
    }

    /// Encodes some rows of one of its columns.
    #[inline]
    pub(crate) fn encode(
        &self,
        table: &Table,
        component: ComponentId,
        rows: Range<usize>,
        out: &mut Encoder<'_>,
    ) {
        // SAFETY: systems write columns only while a schedule has `&mut World`.
        unsafe { self.storage.encode(table, component, rows, out) }
    }

    /// Whether the entity exists and has the component.
    pub fn has<C: Component>(&self, entity: Entity) -> bool {
        self.storage.cell::<C>(entity).is_some()
    }

    /// An entity's component.
    #[inline]
    pub fn get<C: Component>(&self, entity: Entity) -> Option<&C> {
        // SAFETY: systems write columns only while a schedule has `&mut World`.
        unsafe { self.storage.get(entity) }
    }

    /// An entity's component, which now counts as changed.
    #[inline]
    pub fn get_mut<C: Mutable>(&mut self, entity: Entity) -> Option<&mut C> {
        self.storage.get_mut(entity)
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
            let state = StateOf::<D>::new::<D, F>(&mut setup)?;
            setup.finish()?;
            self.queries.insert(id, Box::new(state));
        }
        let state = self.queries.get_mut(&id).and_then(|state| state.downcast_mut());
        let state: &mut StateOf<D> = state.expect("it is filed under its type");
        state.refresh::<D>(&self.storage);
        // SAFETY: the state is for these types and this world, which stays borrowed mutably.
        Ok(unsafe { state.query(&self.storage) })
    }

    /// Sets an entity's own switch. Queries, systems and events skip an entity unless it and all its
    /// ancestors are enabled. No row moves.
    #[inline]
    pub fn set_enabled(&mut self, entity: Entity, enabled: bool) -> Result<()> {
        let at = self.storage.locate(entity)?;
        if self.manages_entity(entity, at) {
            return self.set_subtree_enabled(entity, enabled);
        }
        self.storage.set_enabled(at, None, enabled);
        Ok(())
    }

    /// Sets one component's own switch. To queries and systems, a disabled one is absent.
    #[inline]
    pub fn set_component_enabled<C: Component>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<()> {
        let at = self.storage.locate(entity)?;
        let missing = || Error::MissingComponent { entity, component: name_of::<C>() };
        let component = self.storage.cell::<C>(entity).ok_or_else(missing)?.0.component;
        self.switch_component(entity, at, component, enabled)
    }

    #[inline]
    pub(crate) fn switch_component(
        &mut self,
        entity: Entity,
        at: Location,
        component: ComponentId,
        enabled: bool,
    ) -> Result<()> {
        if self.manages(at.table) {
            return self.set_part_enabled(entity, component, enabled);
        }
        self.storage.set_enabled(at, Some(component), enabled);
        Ok(())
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
