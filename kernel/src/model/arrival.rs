//! Taking in entities that come complete with relatives, tags and switches: from a scene, as copies,
//! or from a saved world. All are in place before any binding resolves or any hook fires.

use std::sync::Arc;

use super::Part;
use super::hooks::Moment;
use super::settle::{Settlement, in_set_up_order};
use crate::storage::{ComponentId, EventId, Rows};
use crate::{Entity, Result, World};

/// All that there is to an entity besides its components' values.
#[derive(Clone, Default)]
pub(crate) struct Standing {
    pub(crate) parent: Option<Entity>,
    /// The sibling that it comes before, unless it is the last so far.
    pub(crate) before: Option<Entity>,
    pub(crate) switched_off: bool,
    pub(crate) disabled: Vec<ComponentId>,
    pub(crate) muted: Vec<EventId>,
    pub(crate) tags: Vec<Arc<str>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    Scene,
    Other,
}

impl World {
    /// Without `before`. The entity exists.
    pub(crate) fn standing(&self, entity: Entity) -> Standing {
        let at = self.storage.entities.slot(entity.index()).location;
        let (table, row) = (self.storage.table(at.table), at.row());
        let disabled =
            table.columns.iter().filter(|column| self.is_switched_off(entity, column, row));
        Standing {
            parent: self.storage.parent(entity),
            before: None,
            switched_off: !self.is_enabled(entity),
            disabled: disabled.map(|column| column.component).collect(),
            muted: table
                .declared
                .iter()
                .filter(|it| it.muted.get(row))
                .map(|it| it.event)
                .collect(),
            tags: self.model.tags.of(entity).to_vec(),
        }
    }

    /// Adds rows whose ids are the upcoming ones, or nothing if that fails. `standings` has each of the
    /// entities, parents first. [`adopt`](Self::adopt) must follow.
    pub(crate) fn receive(
        &mut self,
        groups: &mut [Rows],
        standings: &[(Entity, Standing)],
    ) -> Result<()> {
        self.storage.entities.reserve(standings.len())?;
        let tables = self.storage.admit(groups)?;
        self.catch_up();
        self.storage.entities.take_upcoming(standings.len());
        for (table, rows) in tables.into_iter().zip(groups) {
            self.storage.append(table, rows);
        }
        self.storage.entities.index_pages(usize::MAX);
        for (entity, Standing { parent, before, switched_off, disabled, muted, tags }) in standings
        {
            let at = self.storage.entities.slot(entity.index()).location;
            self.storage.set_enabled(at, None, !switched_off);
            disabled
                .iter()
                .for_each(|&component| _ = self.storage.set_enabled(at, Some(component), false));
            muted.iter().for_each(|&event| _ = self.storage.set_muted(at, event, true));
            tags.iter().for_each(|tag| self.add_tag_quietly(*entity, tag));
            if let Some(parent) = parent {
                self.storage.tree.link_under(
                    entity.index(),
                    parent.index(),
                    before.map(Entity::index),
                );
            }
        }
        Ok(())
    }

    pub(crate) fn add_tag_quietly(&mut self, entity: Entity, tag: &str) {
        self.model.tags.add(entity, tag);
    }

    /// Sets up new entities, parents first, whose rows' bits so far hold their own switches.
    pub(crate) fn adopt(&mut self, entities: &[Entity], occasion: Occasion) -> Result<()> {
        let mut parts = Vec::new();
        for &entity in entities {
            let at = self.storage.entities.slot(entity.index()).location;
            if let Some(parent) = self.storage.parent(entity) {
                let enabled = self.is_active(entity);
                self.model.switched_off.replace(entity.index() as usize, !enabled);
                self.storage.set_enabled(at, None, enabled && self.is_active(parent));
            }
            parts.extend(self.parts(entity));
        }
        let mut settlement = Settlement::default();
        settlement.loaded = occasion == Occasion::Scene;
        for part in parts {
            let (_, column, row) =
                self.storage.part(part.entity, part.component).expect("it exists");
            let kind = &mut self.model.kinds[part.component.index()];
            if !kind.rules.is_empty() {
                kind.switched_off.replace(part.slot(), column.disabled.get(row));
            }
            settlement.add(self, part);
        }
        self.conclude(settlement)
    }

    /// Fires `saving` on those of the entities that exist, or else `saved` in the reverse order.
    pub(crate) fn tell_of_saving(&mut self, entities: &[Entity], is_done: bool) -> Result<()> {
        self.catch_up();
        let living = entities.iter().filter(|&&entity| self.contains(entity));
        let parts: Vec<Part> =
            in_set_up_order(self, living.flat_map(|&entity| self.parts(entity)).collect());
        match is_done {
            false => parts.into_iter().for_each(|part| self.fire(part, Moment::Saving)),
            true => parts.into_iter().rev().for_each(|part| self.fire(part, Moment::Saved)),
        }
        self.apply_hook_commands()
    }
}
