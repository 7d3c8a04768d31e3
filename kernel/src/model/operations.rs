//! The world's operations on entities that the model has a part in.
#![allow(unsafe_code)]

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Part;
use super::settle::Settlement;
use crate::fields::Values;
use crate::storage::bits::Bits;
use crate::storage::{Approved, Column, ComponentId, Location, Route, RouteId, TableId};
use crate::{Bundle, Component, Entity, Result, World};

impl World {
    /// Sets up new rows of a managed table.
    pub(crate) fn welcome(&mut self, table: TableId, rows: Range<usize>) -> Result<&[Entity]> {
        let entities = self.storage.table(table).entities()[rows].to_vec();
        let parts: Vec<Part> = entities.iter().flat_map(|&entity| self.parts(entity)).collect();
        let mut settlement = Settlement::default();
        parts.into_iter().for_each(|part| settlement.add(self, part));
        self.conclude(settlement)?;
        self.model.spawned = entities;
        Ok(&self.model.spawned)
    }

    /// Whether the model must know when an entity takes a route.
    #[inline]
    pub(crate) fn manages_route(&mut self, route: RouteId) -> bool {
        self.model.disposals.has_components()
            || (!self.is_plain() && {
                let &Route { source, target, .. } = self.storage.route(route);
                self.manages(source) || self.manages(target)
            })
    }

    /// # Safety
    /// As for `Storage::restructure`.
    #[inline(never)]
    pub(crate) unsafe fn restructure_managed(
        &mut self,
        entity: Entity,
        change: Approved<impl Bundle>,
    ) -> Result<()> {
        let route = change.route;
        let settlement = self.before_restructuring(entity, route);
        // SAFETY: the caller's promise. Hooks cannot move rows, and their commands are still waiting.
        let outcome =
            catch_unwind(AssertUnwindSafe(|| unsafe { self.storage.restructure(change) }));
        self.hold_panic(outcome);
        self.after_restructuring(entity, route, settlement)
    }

    fn before_restructuring(&mut self, entity: Entity, route: RouteId) -> Settlement {
        self.catch_up();
        let route = self.storage.route(route);
        self.model.disposals.cancel(entity, route);
        let (removes, changes_key) = (route.removes.clone(), route.changes_key);
        let ends =
            |part: &Part| removes.contains(&part.component) || route.adds.contains(&part.component);
        let ending: Vec<Part> = self.parts(entity).filter(ends).collect();
        if !ending.is_empty() {
            Settlement::tear_down(self, &ending, |part| removes.contains(&part.component));
        }
        let mut settlement = Settlement::default();
        if changes_key && !self.model.rules.is_empty() {
            self.parts(entity)
                .filter(|it| !removes.contains(&it.component))
                .for_each(|it| settlement.touch(it));
            settlement.withdraw(self, |rule| rule.follows_keys());
        }
        settlement
    }

    fn after_restructuring(
        &mut self,
        entity: Entity,
        route: RouteId,
        mut settlement: Settlement,
    ) -> Result<()> {
        let route = self.storage.route(route);
        let source = self.storage.table(route.source);
        let is_new = |part: &Part| {
            // One that was to be removed is still there if a default has panicked.
            let mut torn_down = route.adds.iter().chain(&route.removes);
            torn_down.any(|&it| it == part.component) || source.column(part.component).is_none()
        };
        let new: Vec<Part> = self.parts(entity).filter(is_new).collect();
        new.into_iter().for_each(|part| settlement.add(self, part));
        self.conclude(settlement)
    }

    /// Whether despawning or switching an entity is more than storage's business.
    #[inline]
    pub(crate) fn manages_entity(&mut self, entity: Entity, at: Location) -> bool {
        self.storage.tree.is_linked(entity.index()) || self.manages(at.table)
    }

    #[inline]
    pub(crate) fn is_tagged(&self, entity: Entity) -> bool {
        !self.model.tags.of(entity).is_empty()
    }

    pub(crate) fn despawn_subtree(&mut self, root: Entity) -> Result<()> {
        self.catch_up();
        let subtree: Vec<Entity> =
            [root].into_iter().chain(self.hierarchy().descendants(root)).collect();
        let parts: Vec<Part> = subtree.iter().flat_map(|&entity| self.parts(entity)).collect();
        Settlement::tear_down(self, &parts, |_| true);
        for entity in subtree.into_iter().rev() {
            self.model.tags.remove(entity, |_| true);
            self.model.switched_off.replace(entity.index() as usize, false);
            let despawn = || self.storage.despawn(entity).expect("the subtree is alive");
            let outcome = catch_unwind(AssertUnwindSafe(despawn));
            self.hold_panic(outcome);
        }
        self.apply_hook_commands()
    }

    pub(crate) fn set_subtree_enabled(&mut self, root: Entity, enabled: bool) -> Result<()> {
        self.catch_up();
        let mut settlement = Settlement::default();
        self.switch_subtree(root, enabled, &mut settlement);
        self.conclude(settlement)
    }

    /// Gives a component the last of some `values`, as writing it in place would. An immutable one is
    /// inserted instead.
    pub(crate) fn assign(
        &mut self,
        entity: Entity,
        component: ComponentId,
        values: &mut dyn Values,
    ) -> Result<()> {
        self.catch_up();
        if !self.model.kind(component).behaviour.mutable {
            return (self.storage.registry.component(component).ops.insert)(self, entity, values);
        }
        let part = Part { entity, component };
        self.storage.swap_cell(entity, component, values);
        self.open_bindings(part);
        self.write_bindings([part].into_iter());
        Ok(())
    }

    /// Switches a component that the entity has, in a managed table.
    pub(crate) fn set_part_enabled(
        &mut self,
        entity: Entity,
        component: ComponentId,
        enabled: bool,
    ) -> Result<()> {
        let (part, kind) = (Part { entity, component }, &mut self.model.kinds[component.index()]);
        if kind.rules.is_empty() {
            self.storage.set_enabled(self.storage.locate(entity)?, Some(component), enabled);
        } else {
            kind.switched_off.replace(part.slot(), !enabled);
        }
        let mut settlement = Settlement::default();
        settlement.touch(part);
        self.conclude(settlement)
    }

    /// Whether the entity has the component, and the component's own switch is on.
    pub fn is_component_enabled<C: Component>(&self, entity: Entity) -> bool {
        self.storage
            .cell::<C>(entity)
            .is_some_and(|(column, row)| !self.is_switched_off(entity, column, row))
    }

    /// Whether the own switch of the component in an entity's row is off.
    #[inline]
    pub(crate) fn is_switched_off(&self, entity: Entity, column: &Column, row: usize) -> bool {
        self.own_switch(column.component)
            .map_or(column.disabled.get(row), |off| off.get(entity.index() as usize))
    }

    /// Whether systems see the component: it is enabled and attached, and its entity is active.
    pub fn is_component_active<C: Component>(&self, entity: Entity) -> bool {
        self.is_active(entity)
            && self.storage.cell::<C>(entity).is_some_and(|(column, row)| !column.disabled.get(row))
    }

    /// The slots in which a component is switched off, if it has bindings; else its column says.
    fn own_switch(&self, component: ComponentId) -> Option<&Bits> {
        let kind = self.model.kinds.get(component.index()).filter(|kind| !kind.rules.is_empty());
        kind.map(|kind| &kind.switched_off)
    }
}
