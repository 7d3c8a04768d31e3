//! Names and tags.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::settle::PendingChanges;
use super::{Hierarchy, Model};
use crate::access::Core;
use crate::base::{Entity, Result};
use crate::storage::Component;

/// What people call an entity. It is an ordinary component, and need not be unique.
#[derive(Clone, Debug, Default, PartialEq, Eq, Component)]
pub struct Name(pub String);

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

/// Neither map has an empty entry.
#[derive(Default)]
pub(crate) struct Tags {
    /// Each entity's, sorted.
    by_entity: FxHashMap<Entity, Vec<Arc<str>>>,
    by_tag: FxHashMap<Arc<str>, BTreeSet<Entity>>,
}

impl Tags {
    #[inline]
    pub(super) fn of(&self, entity: Entity) -> &[Arc<str>] {
        self.by_entity.get(&entity).map_or(&[], Vec::as_slice)
    }

    pub(super) fn has(&self, entity: Entity, tag: &str) -> bool {
        self.of(entity).iter().any(|known| &**known == tag)
    }

    pub(crate) fn add(&mut self, entity: Entity, tag: &str) {
        let tag =
            self.by_tag.get_key_value(tag).map_or_else(|| tag.into(), |(known, _)| known.clone());
        if self.by_tag.entry(tag.clone()).or_default().insert(entity) {
            let tags = self.by_entity.entry(entity).or_default();
            tags.insert(tags.partition_point(|known| *known < tag), tag);
        }
    }

    /// Removes those of an entity's tags that `is_unwanted` picks.
    pub(super) fn remove(&mut self, entity: Entity, is_unwanted: impl Fn(&str) -> bool) {
        let Some(tags) = self.by_entity.get_mut(&entity) else { return };
        for tag in tags.extract_if(.., |tag| is_unwanted(tag)) {
            let carriers = self.by_tag.get_mut(&tag).expect("the two maps agree");
            carriers.remove(&entity);
            if carriers.is_empty() {
                self.by_tag.remove(&tag);
            }
        }
        if tags.is_empty() {
            self.by_entity.remove(&entity);
        }
    }

    /// Each tag with the entities that carry it, in order.
    pub(crate) fn all(&self) -> Vec<(Arc<str>, BTreeSet<Entity>)> {
        Vec::from_iter(BTreeMap::from_iter(self.by_tag.clone()))
    }
}

impl<'a> Hierarchy<'a> {
    /// Whether the entity carries the tag.
    pub fn has_tag(self, entity: Entity, tag: &str) -> bool {
        self.tags.has(entity, tag)
    }

    /// The entity's tags, sorted.
    pub fn tags(self, entity: Entity) -> impl Iterator<Item = &'a str> {
        self.tags.of(entity).iter().map(|tag| &**tag)
    }

    /// The entities that carry the tag, active or not, in the order of their ids.
    pub fn tagged(self, tag: &str) -> impl Iterator<Item = Entity> + use<'a> {
        self.tags.by_tag.get(tag).into_iter().flatten().copied()
    }
}

impl Model {
    /// Gives an entity a tag, or takes it away.
    pub(crate) fn set_tag(
        &mut self,
        core: &mut Core,
        entity: Entity,
        tag: &str,
        carried: bool,
    ) -> Result<()> {
        core.storage.locate(entity)?;
        self.sync_with_storage(core);
        match carried {
            true => self.tags.add(entity, tag),
            false => self.tags.remove(entity, |known| known == tag),
        }
        let mut changes = PendingChanges::default();
        changes.touch_entity(self, &core.storage, entity);
        changes.settle(self, core);
        Ok(())
    }
}
