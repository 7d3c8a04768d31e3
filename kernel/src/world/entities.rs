//! The world's calls on entities and their components.

use std::iter;
use std::marker::PhantomData;
use std::ops::Range;

use super::World;
use crate::base::{Entity, Key, Result};
use crate::persist::State;
use crate::query::{Query, QueryData, QueryFilter, query_outside_systems};
use crate::storage::{
    Bundle, Component, Mutable, Property, RemoveUntyped, Replace, Selector, States, TableId,
};

impl World {
    /// How many entities exist, enabled or not.
    pub fn len(&self) -> usize {
        self.storage().entities.len()
    }

    /// How many active entities have a component, or are in one of its [`States`](crate::States), which has an
    /// example. It reads only the values that were written since the last step, and the switches of a table in
    /// which something is disabled. On several [`Ranks`](crate::Ranks) it is collective, and covers them all.
    pub fn count<P: Property>(&self) -> u64 {
        self.count_selected(P::SELECTOR)
    }

    /// For `throng-sim`: the same for each state of a component, with the name of its variant.
    #[doc(hidden)]
    pub fn count_states<C: States>(&self) -> Vec<(&'static str, u64)> {
        let count = |number| self.count_selected(Selector::state::<C>(number));
        C::STATES.iter().enumerate().map(|(number, state)| (state.name, count(number))).collect()
    }

    fn count_selected(&self, selector: Selector) -> u64 {
        self.state.core.division.count(self.state.core.count(selector) as u64)
    }

    /// Whether no entity exists.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity exists.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.storage().contains(entity)
    }

    /// Every entity, enabled or not, in the order of their rows.
    pub fn entities(&self) -> impl Iterator<Item = Entity> + '_ {
        self.storage().all_entities()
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
        let State { core, model, .. } = &mut self.state;
        let (table, rows) = core.storage.spawn(bundles.into_iter())?;
        if model.manages(core, table) {
            self.set_up_rows(table, rows)
        } else {
            Ok(&self.storage().table(table).entities()[rows])
        }
    }

    fn set_up_rows(&mut self, table: TableId, rows: Range<usize>) -> Result<&[Entity]> {
        let entities = self.state.model.set_up_rows(&mut self.state.core, table, rows);
        self.apply_hook_commands()?;
        self.spawned = entities;
        Ok(&self.spawned)
    }

    /// Removes an entity and all its descendants.
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        self.operate(|model, core| model.despawn(core, entity))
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
        self.operate(|model, core| model.edit(core, entity, Replace::<Old, _>(new, PhantomData)))
    }

    /// Despawns an entity at the end of this step, or of the next if none is running. Until then
    /// nothing about it changes.
    pub fn dispose(&mut self, entity: Entity) -> Result<()> {
        self.storage().locate(entity)?;
        self.state.model.disposals.entities.insert(entity);
        Ok(())
    }

    /// Removes the entity's `C`, if it has one, at the end of this step, or of the next if none is
    /// running. The entity stays, and so does a new `C` that has taken this one's place by then.
    pub fn dispose_component<C: Component>(&mut self, entity: Entity) -> Result<()> {
        self.storage().locate(entity)?;
        if let Some((column, _)) = self.state.core.storage.cell::<C>(entity) {
            self.state.model.disposals.components.insert((entity, column.component));
        }
        Ok(())
    }

    /// Ends a step. What the hooks of the removed dispose of waits for the next one.
    #[cold]
    pub(crate) fn remove_disposed(&mut self) -> Result<()> {
        let (entities, components) = self.state.model.disposals_in_order(&mut self.state.core);
        for entity in entities {
            if self.state.model.disposals.entities.remove(&entity) && self.contains(entity) {
                self.despawn(entity)?;
            }
        }
        for part @ (entity, component) in components {
            if self.state.model.disposals.components.remove(&part) && self.contains(entity) {
                self.operate(|model, core| model.edit(core, entity, RemoveUntyped(component)))?;
            }
        }
        Ok(())
    }

    /// Whether the entity exists and has the component.
    pub fn has<C: Component>(&self, entity: Entity) -> bool {
        self.storage().cell::<C>(entity).is_some()
    }

    /// An entity's component.
    #[inline]
    pub fn get<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.state.core.get(entity)
    }

    /// An entity's component, which now counts as changed.
    #[inline]
    pub fn get_mut<C: Mutable>(&mut self, entity: Entity) -> Option<&mut C> {
        self.state.core.storage.get_mut(entity)
    }

    /// An entity's key: its [`Key`] component, or else its id.
    pub fn key(&self, entity: Entity) -> Option<Key> {
        self.storage().key(entity)
    }

    /// The entity that has this key.
    pub fn find(&self, key: Key) -> Option<Entity> {
        self.storage().find(key)
    }

    /// A query over the active entities that have `D`.
    pub fn query<D: QueryData + 'static>(&mut self) -> Result<Query<'_, D>> {
        self.query_filtered()
    }

    /// A query with a filter. `Added`, `Changed`, `Written` and `Previous` need a system, and are refused here.
    pub fn query_filtered<D, F>(&mut self) -> Result<Query<'_, D, F>>
    where
        D: QueryData + 'static,
        F: QueryFilter + 'static,
    {
        query_outside_systems(&mut self.state.core).map(|(query, _)| query)
    }

    /// Sorts the rows of every table that has `C` by `key`, lowest first, so that entities which are
    /// used together lie together in memory. Rows with equal keys keep their order.
    ///
    /// Nothing counts as changed, and only serial iteration shows the difference. An exclusive system
    /// may call it in the middle of a step.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Floor(u64);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([3, 1, 2].map(Floor))?;
    /// let before = world.state_hash();
    /// world.sort_rows(|floor: &Floor| floor.0)?;
    /// assert!(world.query::<&Floor>()?.iter().map(|floor| floor.0).eq([1, 2, 3]));
    /// assert_eq!(world.state_hash(), before);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn sort_rows<C: Component>(&mut self, key: impl Fn(&C) -> u64 + Sync) -> Result<()> {
        self.state.core.storage.sort_rows(key)
    }

    /// How often an entity has moved to another table, by gaining or losing components.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u8);
    /// # #[derive(Component, Clone)] struct Burning;
    /// let mut world = World::new();
    /// let tree = world.spawn(Health(9))?;
    /// world.insert(tree, Burning)?;
    /// world.insert(tree, Health(8))?;
    /// assert_eq!(world.rows_moved(), 1);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn rows_moved(&self) -> u64 {
        self.storage().tables.iter().map(|table| table.moved_out).sum()
    }
}
