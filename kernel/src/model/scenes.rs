//! Which scene each entity belongs to, and which scenes are left.
//!
//! A *member* has a scene of its own. Any other entity belongs to the scene of its nearest ancestor that
//! is a member, if it has one. Invariant: a member of a scene that is left is inactive, whatever its
//! switch says.

use std::collections::BTreeSet;

use super::binding::Rule;
use super::entity_map::EntityMap;
use super::settle::PendingChanges;
use super::{AddedBy, Model};
use crate::access::Core;
use crate::base::Entity;
use crate::storage::Storage;

/// Scenes go by number.
#[derive(Clone, Default)]
pub(crate) struct Scenes {
    pub(crate) members: EntityMap<u32>,
    /// Also those that are only preloaded.
    pub(crate) left: BTreeSet<u32>,
}

impl Scenes {
    /// Whether the entity is a member of a scene that is left.
    #[inline]
    pub(crate) fn holds_back(&self, entity: Entity) -> bool {
        !self.left.is_empty() && self.members.get(entity).is_some_and(|it| self.left.contains(&it))
    }

    /// In the order of slots. Some may be dead.
    pub(crate) fn members_of(&self, scene: u32) -> impl Iterator<Item = Entity> {
        self.members.iter().filter(move |it| it.1 == scene).map(|it| it.0)
    }

    /// The scene of a living entity. The search ends at `known`, an entity with its scene.
    pub(crate) fn of(
        &self,
        storage: &Storage,
        entity: Entity,
        known: Option<(Entity, Option<u32>)>,
    ) -> Option<u32> {
        if self.members.is_empty() {
            return None;
        }
        let answer = |it| match known {
            Some((known, scene)) if known == it => Some(scene),
            _ => self.members.get(it).map(Some),
        };
        storage.tree.path(entity.index()).find_map(|slot| answer(storage.entities.at(slot)))?
    }

    /// Whether a living entity is a member, and has no ancestor that is one of the same scene.
    pub(crate) fn is_root(&self, storage: &Storage, entity: Entity) -> bool {
        let (own, mut above) =
            (self.members.get(entity), storage.tree.path(entity.index()).skip(1));
        own.is_some() && above.all(|slot| self.members.get(storage.entities.at(slot)) != own)
    }
}

impl Model {
    /// Removes all the members of a new scene, which were inserted but not yet set up. They come parents
    /// first. They are never active meanwhile, so nothing binds to them.
    pub(crate) fn take_back(&mut self, core: &mut Core, members: &[Entity], scene: u32) {
        self.scenes.left.insert(scene);
        self.set_up(core, members, AddedBy::Other);
        let is_root = |&entity: &Entity| core.storage.parent(entity).is_none();
        let roots: Vec<Entity> = members.iter().copied().filter(is_root).collect();
        self.despawn_subtrees(core, &roots);
        members.iter().for_each(|&entity| self.scenes.members.set(entity, None));
        self.scenes.left.remove(&scene);
    }

    /// Changes the scenes of entities at or below `roots`, or whether those are left, and tells bindings
    /// and hooks of the whole change at once. No root lies below another.
    pub(crate) fn change_scenes(
        &mut self,
        core: &mut Core,
        roots: &[Entity],
        change: impl FnOnce(&mut Scenes),
    ) {
        self.sync_with_storage(core);
        let (storage, mut changes) = (&mut core.storage, PendingChanges::default());
        let entities = self.hierarchy(storage).subtrees(roots);
        for &entity in &entities {
            let enabled = self.is_enabled(storage, entity);
            self.switched_off.replace(entity.index() as usize, !enabled);
            changes.touch_entity(self, storage, entity);
        }
        changes.withdraw(self, storage, Rule::follows_scenes);
        change(&mut self.scenes);
        for entity in entities {
            let active = !self.switched_off.get(entity.index() as usize)
                && self.may_be_active(storage, entity);
            if active != storage.is_active(entity) {
                storage.set_enabled(storage.entities.slot(entity.index()).location, None, active);
            }
        }
        changes.settle(self, core);
    }
}
