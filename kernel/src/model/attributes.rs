//! Adding entities that come complete with relatives, tags and switches: from a scene, as copies, or
//! from a saved world. All are in place before any binding resolves or any hook fires.

use std::sync::Arc;

use super::Model;
use super::hooks::HookKind;
use super::settle::{PendingChanges, in_set_up_order};
use crate::access::Core;
use crate::base::{Entity, Result};
use crate::storage::{ComponentId, ComponentRef, EventId, Storage, UntypedRows};

/// All that there is to an entity besides its components' values.
#[derive(Clone, Default)]
pub(crate) struct Attributes {
    pub(crate) parent: Option<Entity>,
    /// The sibling that it comes before, unless it is the last so far.
    pub(crate) before: Option<Entity>,
    /// The scene that it is a member of.
    pub(crate) scene: Option<u32>,
    pub(crate) switched_off: bool,
    pub(crate) disabled: Vec<ComponentId>,
    pub(crate) muted: Vec<EventId>,
    pub(crate) tags: Vec<Arc<str>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AddedBy {
    Scene,
    Other,
}

impl Model {
    /// The attributes of an entity that exists. `before` is left as `None`.
    pub(crate) fn attributes(&self, storage: &Storage, entity: Entity) -> Attributes {
        let at = storage.entities.slot(entity.index()).location;
        let (table, row) = (storage.table(at.table), at.row());
        let disabled =
            table.columns.iter().filter(|column| self.is_switched_off(entity, column, row));
        Attributes {
            parent: storage.parent(entity),
            before: None,
            scene: self.scenes.members.get(entity),
            switched_off: !self.is_enabled(storage, entity),
            disabled: disabled.map(|column| column.component).collect(),
            muted: table
                .declared
                .iter()
                .filter(|it| it.muted.get(row))
                .map(|it| it.event)
                .collect(),
            tags: self.tags.of(entity).to_vec(),
        }
    }

    /// Adds rows whose ids are the upcoming ones, or nothing if that fails. `attributes` has each of the
    /// entities, parents first. [`set_up`](Self::set_up) must follow.
    pub(crate) fn insert_rows(
        &mut self,
        core: &mut Core,
        groups: &mut [UntypedRows],
        attributes: &[(Entity, Attributes)],
    ) -> Result<()> {
        self.insert_plain_rows(core, groups, attributes.len())?;
        let storage = &mut core.storage;
        for (entity, Attributes { parent, before, scene, switched_off, disabled, muted, tags }) in
            attributes
        {
            let at = storage.entities.slot(entity.index()).location;
            storage.set_enabled(at, None, !switched_off);
            disabled
                .iter()
                .for_each(|&component| _ = storage.set_enabled(at, Some(component), false));
            muted.iter().for_each(|&event| _ = storage.set_muted(at, event, true));
            tags.iter().for_each(|tag| self.tags.add(*entity, tag));
            self.scenes.members.set(*entity, *scene);
            if let Some(parent) = parent {
                storage.tree.link_under(entity.index(), parent.index(), before.map(Entity::index));
            }
        }
        Ok(())
    }

    /// The same for so many entities that all have the default attributes.
    pub(crate) fn insert_plain_rows(
        &mut self,
        core: &mut Core,
        groups: &mut [UntypedRows],
        count: usize,
    ) -> Result<()> {
        core.storage.entities.reserve(count)?;
        let tables = core.storage.reserve_rows(groups)?;
        self.sync_with_storage(core);
        let storage = &mut core.storage;
        storage.entities.take_upcoming(count);
        for (table, rows) in tables.into_iter().zip(groups) {
            storage.append(table, rows);
        }
        storage.entities.index_pages(usize::MAX);
        Ok(())
    }

    /// Resolves the bindings of new entities, and fires their hooks. They come parents first, and the
    /// `disabled` bits of their rows so far hold only their own switches.
    pub(crate) fn set_up(&mut self, core: &mut Core, entities: &[Entity], added_by: AddedBy) {
        let (storage, mut parts) = (&mut core.storage, Vec::new());
        for &entity in entities {
            let at = storage.entities.slot(entity.index()).location;
            if self.keeps_switch(storage, entity) {
                let enabled = storage.is_active(entity);
                self.switched_off.replace(entity.index() as usize, !enabled);
                storage.set_enabled(at, None, enabled && self.may_be_active(storage, entity));
            }
            parts.extend(self.parts(storage, entity));
        }
        let mut changes = PendingChanges::default();
        changes.loaded = added_by == AddedBy::Scene;
        for part in parts {
            let (_, column, row) = storage.part(part.entity, part.component).expect("it exists");
            let info = &mut self.types[part.component.index()];
            if !info.rules.is_empty() {
                info.switched_off.replace(part.slot(), column.disabled.get(row));
            }
            changes.add(self, storage, part);
        }
        changes.settle(self, core);
    }

    /// Fires `saving` on those of the entities that exist, or else `saved` in the reverse order.
    pub(crate) fn fire_saving_hooks(
        &mut self,
        core: &mut Core,
        entities: &[Entity],
        is_done: bool,
    ) {
        self.sync_with_storage(core);
        let storage = &core.storage;
        let living = entities.iter().filter(|&&entity| storage.contains(entity));
        let parts: Vec<ComponentRef> =
            in_set_up_order(self, living.flat_map(|&entity| self.parts(storage, entity)).collect());
        match is_done {
            false => parts.into_iter().for_each(|part| self.fire(core, part, HookKind::Saving)),
            true => parts.into_iter().rev().for_each(|part| self.fire(core, part, HookKind::Saved)),
        }
    }
}
