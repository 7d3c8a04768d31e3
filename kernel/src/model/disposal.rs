//! Removing things at the end of the step.

use std::collections::BTreeSet;

use crate::storage::{ComponentId, Route};
use crate::{Component, Entity, Result, World};

#[derive(Default)]
pub(crate) struct Disposals {
    pub(crate) entities: BTreeSet<Entity>,
    pub(crate) components: BTreeSet<(Entity, ComponentId)>,
}

impl Disposals {
    #[inline]
    pub(super) fn has_components(&self) -> bool {
        !self.components.is_empty()
    }

    /// Forgets the components that an edit removes or overwrites, so that their successors stay.
    pub(super) fn cancel(&mut self, entity: Entity, route: &Route) {
        for &component in route.adds.iter().chain(&route.removes) {
            self.components.remove(&(entity, component));
        }
    }
}

impl World {
    /// Despawns an entity at the end of this step, or of the next if none is running. Until then
    /// nothing about it changes.
    pub fn dispose(&mut self, entity: Entity) -> Result<()> {
        self.storage.locate(entity)?;
        self.model.disposals.entities.insert(entity);
        Ok(())
    }

    /// Removes the entity's `C`, if it has one, at the end of this step, or of the next if none is
    /// running. The entity stays, and so does a new `C` that has taken this one's place by then.
    pub fn dispose_component<C: Component>(&mut self, entity: Entity) -> Result<()> {
        self.storage.locate(entity)?;
        if let Some((column, _)) = self.storage.cell::<C>(entity) {
            self.model.disposals.components.insert((entity, column.component));
        }
        Ok(())
    }

    /// Ends a step: entities first, then components, by key and in the order of teardown. What their
    /// hooks dispose of waits for the next step.
    #[inline]
    pub(crate) fn remove_disposed(&mut self) -> Result<()> {
        let disposals = &self.model.disposals;
        if disposals.entities.is_empty() && !disposals.has_components() {
            Ok(())
        } else {
            self.remove_all_disposed()
        }
    }

    fn remove_all_disposed(&mut self) -> Result<()> {
        self.catch_up();
        let (storage, model) = (&self.storage, &self.model);
        let mut entities: Vec<_> = model.disposals.entities.iter().copied().collect();
        let mut components: Vec<_> = model.disposals.components.iter().copied().collect();
        entities.sort_by_key(|&entity| storage.key(entity));
        components.sort_by_key(|&(entity, id)| {
            (storage.key(entity), std::cmp::Reverse(model.kind(id).order()))
        });
        for entity in entities {
            if self.model.disposals.entities.remove(&entity) && self.contains(entity) {
                self.despawn(entity)?;
            }
        }
        for part @ (entity, component) in components {
            if self.model.disposals.components.remove(&part) && self.contains(entity) {
                (self.storage.registry.component(component).ops.remove)(self, entity)?;
            }
        }
        Ok(())
    }
}
