//! The world's calls that enable and disable entities and components.

use super::World;
use crate::base::{Entity, Error, Result, name_of};
use crate::persist::State;
use crate::storage::{Component, ComponentRef, Location};

impl World {
    /// Sets an entity's own switch. Queries, systems and events skip an entity unless it and all its
    /// ancestors are enabled. No row moves.
    #[inline]
    pub fn set_enabled(&mut self, entity: Entity, enabled: bool) -> Result<()> {
        let at = self.storage().locate(entity)?;
        let State { model, core, .. } = &mut self.state;
        if model.manages_entity(core, entity, at) {
            model.set_subtree_enabled(core, entity, enabled);
            return self.apply_hook_commands();
        }
        core.storage.set_enabled(at, None, enabled);
        Ok(())
    }

    /// Sets one component's own switch. To queries and systems, a disabled one is absent.
    #[inline]
    pub fn set_component_enabled<C: Component>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<()> {
        let at = self.storage().locate(entity)?;
        let missing = || Error::MissingComponent { entity, component: name_of::<C>() };
        let component = self.storage().cell::<C>(entity).ok_or_else(missing)?.0.component;
        self.switch_component(ComponentRef { entity, component }, at, enabled)
    }

    #[inline]
    pub(super) fn switch_component(
        &mut self,
        part: ComponentRef,
        at: Location,
        enabled: bool,
    ) -> Result<()> {
        self.state.model.set_component_enabled(&mut self.state.core, part, at, enabled);
        self.apply_hook_commands()
    }

    /// Whether the entity exists and its own switch is on, whatever its ancestors'.
    pub fn is_enabled(&self, entity: Entity) -> bool {
        self.state.is_enabled(entity)
    }

    /// Whether the entity exists, it and all its ancestors are enabled, and none is in a scene that is left.
    pub fn is_active(&self, entity: Entity) -> bool {
        self.storage().is_active(entity)
    }

    /// Whether the entity has the component, and the component's own switch is on.
    pub fn is_component_enabled<C: Component>(&self, entity: Entity) -> bool {
        let cell = self.storage().cell::<C>(entity);
        cell.is_some_and(|(column, row)| !self.state.model.is_switched_off(entity, column, row))
    }

    /// Whether systems see the component: it is enabled and attached, and its entity is active.
    pub fn is_component_active<C: Component>(&self, entity: Entity) -> bool {
        let cell = self.storage().cell::<C>(entity);
        self.is_active(entity) && cell.is_some_and(|(column, row)| !column.disabled.get(row))
    }
}
