//! Spawning, editing, switching and despawning, with bindings and hooks told of each.
//!
//! Each operation first asks whether the model has a part in it. If not, storage does it alone.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Model;
use super::settle::PendingChanges;
use crate::access::Core;
use crate::base::fields::Values;
use crate::base::{Entity, Result};
use crate::storage::{
    Column, ComponentId, ComponentRef, Declaration, Edit, InsertUntyped, Location, Storage,
    TableId, Transition, TransitionId,
};

impl Model {
    /// Sets up new rows of a managed table, and returns their entities.
    pub(crate) fn set_up_rows(
        &mut self,
        core: &mut Core,
        table: TableId,
        rows: Range<usize>,
    ) -> Vec<Entity> {
        let storage = &core.storage;
        let entities = storage.table(table).entities()[rows].to_vec();
        let parts: Vec<ComponentRef> =
            entities.iter().flat_map(|&entity| self.parts(storage, entity)).collect();
        let mut changes = PendingChanges::default();
        parts.into_iter().for_each(|part| changes.add(self, storage, part));
        changes.settle(self, core);
        entities
    }

    /// Changes which components an entity has.
    #[inline]
    pub(crate) fn edit(&mut self, core: &mut Core, entity: Entity, edit: impl Edit) -> Result<()> {
        let approved = core.storage.approve(entity, edit)?;
        let transition = approved.transition();
        if self.surely_ignores(approved.storage(), transition) {
            approved.apply();
        } else {
            let mut edit = Some(approved.postpone());
            self.edit_managed(core, entity, transition, &mut |storage| {
                let approved = storage.approve(entity, edit.take().expect("it is applied once"));
                approved.expect("hooks move no row, and their commands are still waiting").apply();
            });
        }
        Ok(())
    }

    /// Whether the model has no part in a transition. It also says no until it has seen both tables.
    #[inline]
    fn surely_ignores(&self, storage: &Storage, transition: TransitionId) -> bool {
        let is_unmanaged = || {
            let &Transition { source, target, .. } = storage.transition(transition);
            let is_unmanaged =
                |table: TableId| self.managed.get(table.index()).is_some_and(Vec::is_empty);
            self.types.len() == storage.registry.len()
                && is_unmanaged(source)
                && is_unmanaged(target)
        };
        !self.disposals.has_components() && (self.is_plain(storage) || is_unmanaged())
    }

    /// It is compiled once, not for each kind of edit.
    fn edit_managed(
        &mut self,
        core: &mut Core,
        entity: Entity,
        transition: TransitionId,
        apply: &mut dyn FnMut(&mut Storage),
    ) {
        self.sync_with_storage(core);
        if self.surely_ignores(&core.storage, transition) {
            return apply(&mut core.storage);
        }
        let changes = self.before_edit(core, entity, transition);
        let outcome = catch_unwind(AssertUnwindSafe(|| apply(&mut core.storage)));
        self.hook_commands.hold_panic(outcome);
        self.after_edit(core, entity, transition, changes);
    }

    fn before_edit(
        &mut self,
        core: &mut Core,
        entity: Entity,
        transition: TransitionId,
    ) -> PendingChanges {
        let transition = core.storage.transition(transition);
        self.disposals.cancel(entity, transition);
        let (removes, changes_key) = (transition.removes.clone(), transition.changes_key);
        let ends = |part: &ComponentRef| {
            removes.contains(&part.component) || transition.adds.contains(&part.component)
        };
        let ending: Vec<ComponentRef> = self.parts(&core.storage, entity).filter(ends).collect();
        if !ending.is_empty() {
            PendingChanges::tear_down(self, core, &ending, |part| {
                removes.contains(&part.component)
            });
        }
        let mut changes = PendingChanges::default();
        if changes_key && !self.rules.is_empty() {
            self.parts(&core.storage, entity)
                .filter(|it| !removes.contains(&it.component))
                .for_each(|it| changes.touch(it));
            changes.withdraw(self, &core.storage, |rule| rule.follows_keys());
        }
        changes
    }

    fn after_edit(
        &mut self,
        core: &mut Core,
        entity: Entity,
        transition: TransitionId,
        mut changes: PendingChanges,
    ) {
        let (storage, transition) = (&core.storage, core.storage.transition(transition));
        let source = storage.table(transition.source);
        let is_new = |part: &ComponentRef| {
            // One that was to be removed is still there if a default has panicked.
            let mut torn_down = transition.adds.iter().chain(&transition.removes);
            torn_down.any(|&it| it == part.component) || source.column(part.component).is_none()
        };
        let new: Vec<ComponentRef> = self.parts(storage, entity).filter(is_new).collect();
        new.into_iter().for_each(|part| changes.add(self, storage, part));
        changes.settle(self, core);
    }

    /// Gives an entity a component of a type that is known only at run time. One that it has is written
    /// in place, unless it is immutable. There is exactly one `value`.
    pub(crate) fn assign(
        &mut self,
        core: &mut Core,
        entity: Entity,
        declaration: &'static Declaration,
        mut value: Box<dyn Values>,
    ) -> Result<()> {
        self.sync_with_storage(core);
        let storage = &mut core.storage;
        let present =
            storage.registry.id_of(declaration).filter(|&it| storage.part(entity, it).is_some());
        let Some(component) = present.filter(|&it| self.info(it).traits.mutable) else {
            return self.edit(core, entity, InsertUntyped(declaration, value));
        };
        let part = ComponentRef { entity, component };
        storage.swap_cells(&[entity], component, &mut *value);
        self.open_bindings(storage, part);
        self.write_bindings(storage, [part].into_iter());
        Ok(())
    }

    /// Whether [`assign`](Self::assign) does no more than write the cell.
    pub(crate) fn is_written_plainly(&mut self, core: &mut Core, component: ComponentId) -> bool {
        self.sync_with_storage(core);
        self.info(component).traits.mutable && self.info(component).rules.is_empty()
    }

    /// Whether despawning or switching an entity concerns the model.
    #[inline]
    pub(crate) fn manages_entity(&mut self, core: &mut Core, entity: Entity, at: Location) -> bool {
        core.storage.tree.is_linked(entity.index())
            || self.manages(core, at.table)
            || self.scenes.holds_back(entity)
    }

    /// Whether storage can spawn a row of a table alone, or despawn an entity there that has no relatives.
    /// The model must be in sync with it.
    #[inline]
    pub(crate) fn has_no_part_in(&self, table: TableId, entity: Option<Entity>) -> bool {
        self.managed[table.index()].is_empty()
            && entity.is_none_or(|it| self.tags.of(it).is_empty())
    }

    /// Removes an entity and all its descendants.
    pub(crate) fn despawn(&mut self, core: &mut Core, entity: Entity) -> Result<()> {
        let at = core.storage.locate(entity)?;
        if !self.manages_entity(core, entity, at) && self.tags.of(entity).is_empty() {
            return core.storage.despawn(entity);
        }
        self.despawn_subtrees(core, &[entity]);
        Ok(())
    }

    /// Removes entities and their descendants in one teardown. No root lies below another.
    pub(crate) fn despawn_subtrees(&mut self, core: &mut Core, roots: &[Entity]) {
        self.sync_with_storage(core);
        let storage = &core.storage;
        let subtree = self.hierarchy(storage).subtrees(roots);
        let parts: Vec<ComponentRef> =
            subtree.iter().flat_map(|&entity| self.parts(storage, entity)).collect();
        PendingChanges::tear_down(self, core, &parts, |_| true);
        for entity in subtree.into_iter().rev() {
            self.tags.remove(entity, |_| true);
            self.switched_off.replace(entity.index() as usize, false);
            let despawn = || core.storage.despawn(entity).expect("the subtree is alive");
            self.hook_commands.hold_panic(catch_unwind(AssertUnwindSafe(despawn)));
        }
    }

    pub(crate) fn set_subtree_enabled(&mut self, core: &mut Core, root: Entity, enabled: bool) {
        self.sync_with_storage(core);
        let mut changes = PendingChanges::default();
        self.switch_subtree(&mut core.storage, root, enabled, &mut changes);
        changes.settle(self, core);
    }

    /// Sets the own switch of a component that exists. Its entity is `at` this place.
    #[inline]
    pub(crate) fn set_component_enabled(
        &mut self,
        core: &mut Core,
        part: ComponentRef,
        at: Location,
        enabled: bool,
    ) {
        if self.manages(core, at.table) {
            self.set_managed_enabled(core, part, at, enabled);
        } else {
            core.storage.set_enabled(at, Some(part.component), enabled);
        }
    }

    fn set_managed_enabled(
        &mut self,
        core: &mut Core,
        part: ComponentRef,
        at: Location,
        enabled: bool,
    ) {
        let info = &mut self.types[part.component.index()];
        if info.rules.is_empty() {
            core.storage.set_enabled(at, Some(part.component), enabled);
        } else {
            info.switched_off.replace(part.slot(), !enabled);
        }
        let mut changes = PendingChanges::default();
        changes.touch(part);
        changes.settle(self, core);
    }

    /// Whether the own switch of the component in an entity's row is off. The model keeps that for a
    /// component with bindings, and the column for any other.
    #[inline]
    pub(crate) fn is_switched_off(&self, entity: Entity, column: &Column, row: usize) -> bool {
        match self.types.get(column.component.index()).filter(|info| !info.rules.is_empty()) {
            Some(info) => info.switched_off.get(entity.index() as usize),
            None => column.disabled.get(row),
        }
    }
}
