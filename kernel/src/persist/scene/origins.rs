//! What files have said of a world that no component holds: ids, templates and all that is unknown.
//!
//! It decides nothing in a run, so the state hash leaves it out.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Item;
use crate::base::Entity;
use crate::base::fields::Value;
use crate::model::EntityMap;
use crate::persist::checkpoint::SavedResource;
use crate::persist::schema::{Kept, unversioned};

/// Snapshots share the large parts until they change. Despawning does not look here, so an entry may be a
/// dead entity's.
#[derive(Clone, Default)]
pub(crate) struct Origins {
    /// Of each member of a scene whose file listed it.
    pub(super) ids: EntityMap<u64>,
    /// Of each member of a scene that is an instance of one of that scene's.
    pub(super) templates: EntityMap<u64>,
    /// By slot.
    pub(super) kept: Arc<BTreeMap<u32, (Entity, Vec<Kept>)>>,
    pub(super) scenes: BTreeMap<u32, LoadedScene>,
    pub(super) next_scene: u32,
    pub(crate) resources: Vec<SavedResource>,
}

#[derive(Clone)]
pub(super) struct LoadedScene {
    pub(super) name: String,
    pub(super) templates: Arc<Vec<Item>>,
    pub(super) extras: Arc<Vec<(String, Value)>>,
}

impl Origins {
    pub(crate) fn kept(&self, entity: Entity) -> &[Kept] {
        self.kept.get(&entity.index()).filter(|it| it.0 == entity).map_or(&[], |it| &it.1)
    }

    pub(crate) fn keep(&mut self, entity: Entity, kept: impl IntoIterator<Item = Kept>) {
        kept.into_iter().for_each(|kept| self.kept_mut(entity).push(kept));
    }

    pub(crate) fn kept_mut(&mut self, entity: Entity) -> &mut Vec<Kept> {
        let entry = Arc::make_mut(&mut self.kept).entry(entity.index());
        let (owner, kept) = entry.or_insert((entity, Vec::new()));
        if std::mem::replace(owner, entity) != entity {
            kept.clear();
        }
        kept
    }

    pub(crate) fn copy(&mut self, original: Entity, copy: Entity) {
        self.templates.set(copy, self.templates.get(original));
        self.keep(copy, self.kept(original).to_vec());
    }

    /// Drops what is kept under a component's name, with the switches that a scene could no longer
    /// have without it. Returns whether there was anything.
    pub(crate) fn forget(&mut self, entity: Entity, component: &str) -> bool {
        let name = unversioned(component).0;
        let is_it = |kept: &Kept| unversioned(&kept.component).0 == name;
        if !self.kept(entity).iter().any(is_it) {
            return false;
        }
        let all = self.kept_mut(entity);
        all.retain(|kept| !is_it(kept));
        let may_listen = all.iter().any(|kept| kept.path.is_empty());
        all.retain(|kept| match &*kept.component {
            "Disabled" => kept.value.as_str() != Some(name),
            "Muted" => may_listen,
            _ => true,
        });
        true
    }

    pub(crate) fn take_kept(&mut self, wanted: impl Fn(&Kept) -> bool) -> Vec<(Entity, Kept)> {
        let mut taken = Vec::new();
        if self.kept.values().flat_map(|(_, kept)| kept).any(&wanted) {
            for (entity, kept) in Arc::make_mut(&mut self.kept).values_mut() {
                taken.extend(kept.extract_if(.., |kept| wanted(kept)).map(|kept| (*entity, kept)));
            }
        }
        taken
    }

    /// Forgets an entity's id and template, which mean something only within its scene.
    pub(super) fn forget_place(&mut self, entity: Entity) {
        self.ids.set(entity, None);
        self.templates.set(entity, None);
    }

    pub(super) fn forget_entity(&mut self, entity: Entity) {
        self.forget_place(entity);
        if !self.kept(entity).is_empty() {
            Arc::make_mut(&mut self.kept).remove(&entity.index());
        }
    }
}
