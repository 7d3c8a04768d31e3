//! Reading and changing the hierarchy.

use super::Model;
use super::settle::PendingChanges;
use super::tags::Tags;
use crate::access::{Core, Setup, WorldCell};
use crate::base::{Entity, Error, Result};
use crate::query::TableRef;
use crate::storage::{Component, Storage};
use crate::system::{GeneralParam, Param, Row, RowParam, no_span};

/// How entities are related, which are active, and what tags they carry.
///
/// Get it from [`World::hierarchy`](crate::World::hierarchy), or take it as a parameter of any system. None of this changes
/// within a stage, so it conflicts with nothing. A dead entity has no relatives and no tags.
///
/// ```
/// # use throng::prelude::*;
/// let mut world = World::new();
/// let (fleet, ship) = (world.spawn(())?, world.spawn(())?);
/// world.set_parent(ship, fleet)?;
/// world.set_enabled(fleet, false)?;
/// assert!(world.hierarchy().children(fleet).eq([ship]));
/// assert!(world.is_enabled(ship) && !world.hierarchy().is_active(ship));
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Hierarchy<'a> {
    storage: &'a Storage,
    pub(super) tags: &'a Tags,
}

impl<'a> Hierarchy<'a> {
    /// Whether the entity still exists.
    #[inline]
    pub fn contains(self, entity: Entity) -> bool {
        self.storage.contains(entity)
    }

    /// Whether the entity and all its ancestors are enabled, and none is in a scene that is left.
    pub fn is_active(self, entity: Entity) -> bool {
        self.storage.is_active(entity)
    }

    /// The entity's parent.
    #[inline]
    pub fn parent(self, entity: Entity) -> Option<Entity> {
        self.storage.parent(entity)
    }

    /// The entity's children, in order.
    pub fn children(self, entity: Entity) -> impl Iterator<Item = Entity> + 'a {
        self.walk(entity, move |slot| self.storage.tree.children(slot))
    }

    /// The entity's ancestors, nearest first.
    pub fn ancestors(self, entity: Entity) -> impl Iterator<Item = Entity> + 'a {
        self.walk(entity, move |slot| self.storage.tree.path(slot).skip(1))
    }

    /// The entity's descendants in tree order: each child, then its descendants, then the next child.
    pub fn descendants(self, entity: Entity) -> impl Iterator<Item = Entity> + 'a {
        self.walk(entity, move |slot| self.storage.tree.subtree(slot).skip(1))
    }

    /// The entities, which exist, each followed by its descendants.
    pub(crate) fn subtrees(self, roots: &[Entity]) -> Vec<Entity> {
        let slots = roots.iter().flat_map(|root| self.storage.tree.subtree(root.index()));
        slots.map(|slot| self.storage.entities.at(slot)).collect()
    }

    fn walk<I: Iterator<Item = u32> + 'a>(
        self,
        entity: Entity,
        slots: impl FnOnce(u32) -> I,
    ) -> impl Iterator<Item = Entity> {
        let slots = self.contains(entity).then(|| slots(entity.index()));
        slots.into_iter().flatten().map(move |slot| self.storage.entities.at(slot))
    }
}

/// No entity has it. A removal of it is recorded whenever an entity gets another parent or none, so that
/// a system can learn of that through `Removed<Parent>`.
#[derive(Clone, Component)]
#[component(name = "throng::Parent", hidden)]
pub(super) struct Parent;

impl Model {
    pub(crate) fn hierarchy<'a>(&'a self, storage: &'a Storage) -> Hierarchy<'a> {
        Hierarchy { storage, tags: &self.tags }
    }

    /// Gives an entity another parent, or none. It becomes the last child, unless it has a `next` sibling.
    pub(crate) fn relink(
        &mut self,
        core: &mut Core,
        entity: Entity,
        parent: Option<Entity>,
        next: Option<Entity>,
    ) -> Result<()> {
        let (slot, storage) = (entity.index(), &core.storage);
        storage.locate(entity)?;
        if let Some(parent) = parent {
            storage.locate(parent)?;
            // Only an entity with children can be an ancestor, so a tree grows in linear time.
            let tree = &storage.tree;
            let reach = if tree.has_children(slot) { usize::MAX } else { 1 };
            if tree.path(parent.index()).take(reach).any(|ancestor| ancestor == slot) {
                return Err(Error::HierarchyCycle { entity, parent });
            }
        }
        self.sync_with_storage(core);
        let storage = &mut core.storage;
        let mut changes = PendingChanges::default();
        if !self.rules.is_empty() {
            changes.touch_subtree(self, storage, entity);
            changes.withdraw(self, storage, |rule| rule.follows_tree());
        }

        let enabled = self.is_enabled(storage, entity);
        storage.tree.unlink(slot);
        if let Some(parent) = parent {
            storage.tree.link_under(slot, parent.index(), next.map(Entity::index));
        }
        self.rules.iter_mut().for_each(|rule| rule.moved(storage, entity));
        if let Some(watched) = storage.registry.id::<Parent>() {
            storage.watchers.record_removal(watched, entity);
        }
        self.switch_subtree(storage, entity, enabled, &mut changes);
        changes.settle(self, core);
        Ok(())
    }

    /// Sets an entity's own switch, and passes the outcome down as far as it changes anything.
    pub(super) fn switch_subtree(
        &mut self,
        storage: &mut Storage,
        root: Entity,
        enabled: bool,
        changes: &mut PendingChanges,
    ) {
        let is_kept = self.keeps_switch(storage, root);
        self.switched_off.replace(root.index() as usize, !enabled && is_kept);
        let active = enabled && self.may_be_active(storage, root);
        let mut next = (active != storage.is_active(root)).then_some(root.index());
        while let Some(slot) = next {
            let entity = storage.entities.at(slot);
            let follows = entity == root
                || !(self.switched_off.get(slot as usize) || self.scenes.holds_back(entity));
            if follows {
                storage.set_enabled(storage.entities.slot(slot).location, None, active);
                changes.touch_entity(self, storage, entity);
            }
            next = storage.tree.after(slot, root.index(), follows);
        }
    }

    /// Whether its parent and its scene let an entity be active.
    pub(super) fn may_be_active(&self, storage: &Storage, entity: Entity) -> bool {
        storage.parent(entity).is_none_or(|parent| storage.is_active(parent))
            && !self.scenes.holds_back(entity)
    }

    /// Whether the model keeps an entity's own switch, since more than that decides its row's bit.
    pub(super) fn keeps_switch(&self, storage: &Storage, entity: Entity) -> bool {
        storage.parent(entity).is_some()
            || (self.scenes.holds_back(entity) && storage.contains(entity))
    }

    /// Whether the entity exists and its own switch is on, whatever its ancestors' and its scene's.
    pub(crate) fn is_enabled(&self, storage: &Storage, entity: Entity) -> bool {
        match self.keeps_switch(storage, entity) {
            true => !self.switched_off.get(entity.index() as usize),
            false => storage.is_active(entity),
        }
    }
}

impl Param for Hierarchy<'_> {
    type Item<'a> = Hierarchy<'a>;
    type State = ();
    type Buffer = ();

    fn init(_: &mut Setup<'_>) -> Result<()> {
        Ok(())
    }
}

impl GeneralParam for Hierarchy<'_> {
    #[inline]
    fn get<'a>(_: &'a mut (), _: &'a mut (), world: WorldCell<'a>) -> Self::Item<'a> {
        world.model::<Model>().hierarchy(world.storage())
    }
}

crate::system::same_in_turn!([] Hierarchy<'_>);

impl RowParam for Hierarchy<'_> {
    type Cursor<'w> = Hierarchy<'w>;
    no_span!();

    #[inline]
    fn open<'w>(
        _: &'w (),
        _: &'w mut (),
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        world.model::<Model>().hierarchy(world.storage())
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        hierarchy: &'a mut Hierarchy<'w>,
        _: &'a mut (),
        _: Row<'_>,
    ) -> Self::Item<'a> {
        *hierarchy
    }
}
