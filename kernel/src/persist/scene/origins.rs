//! What files have said of a world that no component holds: ids, templates and all that is unknown.
//!
//! It decides nothing in a run, so the state hash leaves it out. A checkpoint holds it in this encoding.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Item;
use crate::base::Entity;
use crate::base::fields::{Fields, Value};
use crate::persist::checkpoint::SavedResource;
use crate::persist::schema::{Kept, unversioned};

/// Snapshots share the large parts until they change.
#[derive(Clone, Default, Fields)]
pub(crate) struct Origins {
    /// By slot. Despawning does not look here, so an entry may be a dead entity's.
    entities: Arc<BTreeMap<u32, Origin>>,
    pub(super) scenes: BTreeMap<u32, LoadedScene>,
    pub(super) next_scene: u32,
    pub(crate) resources: Vec<SavedResource>,
}

#[derive(Clone, Fields)]
pub(crate) struct Origin {
    pub(super) entity: Entity,
    pub(super) scene: Option<u32>,
    /// Its id in the file, if that listed it.
    pub(super) id: Option<u64>,
    pub(super) template: Option<u64>,
    pub(crate) kept: Vec<Kept>,
}

#[derive(Clone, Fields)]
pub(super) struct LoadedScene {
    pub(super) name: String,
    pub(super) templates: Arc<Vec<Item>>,
    pub(super) extras: Arc<Vec<(String, Value)>>,
    /// While it is not entered: the entities that were switched off for that.
    pub(super) suspended: Option<Vec<Entity>>,
}

impl Origins {
    pub(crate) fn get(&self, entity: Entity) -> Option<&Origin> {
        self.entities.get(&entity.index()).filter(|origin| origin.entity == entity)
    }

    /// Some may be dead.
    pub(super) fn of_scene(&self, scene: u32) -> impl Iterator<Item = &Origin> {
        self.entities.values().filter(move |origin| origin.scene == Some(scene))
    }

    pub(super) fn set(&mut self, origin: Origin) {
        Arc::make_mut(&mut self.entities).insert(origin.entity.index(), origin);
    }

    pub(crate) fn entry(&mut self, entity: Entity) -> &mut Origin {
        if self.get(entity).is_none() {
            self.set(Origin { entity, scene: None, id: None, template: None, kept: Vec::new() });
        }
        Arc::make_mut(&mut self.entities).get_mut(&entity.index()).expect("it was just set")
    }

    pub(crate) fn copy(&mut self, original: Entity, copy: Entity) {
        if let Some(origin) = self.get(original) {
            self.set(Origin { entity: copy, id: None, ..origin.clone() });
        }
    }

    /// Drops what is kept under a component's name, with the switches that a scene could no longer
    /// have without it. Returns whether there was anything.
    pub(crate) fn forget(&mut self, entity: Entity, component: &str) -> bool {
        let name = unversioned(component).0;
        let is_it = |kept: &Kept| unversioned(&kept.component).0 == name;
        if !self.get(entity).is_some_and(|origin| origin.kept.iter().any(is_it)) {
            return false;
        }
        let all = &mut self.entry(entity).kept;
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
        if self.entities.values().flat_map(|origin| &origin.kept).any(&wanted) {
            for Origin { entity, kept, .. } in Arc::make_mut(&mut self.entities).values_mut() {
                taken.extend(kept.extract_if(.., |kept| wanted(kept)).map(|kept| (*entity, kept)));
            }
        }
        taken
    }

    pub(crate) fn keeps_anything(&self) -> bool {
        self.entities.values().any(|origin| !origin.kept.is_empty())
    }

    pub(crate) fn forget_entities(&mut self) {
        self.entities = Arc::default();
    }

    pub(super) fn remove_scene(&mut self, scene: u32) {
        self.scenes.remove(&scene);
        Arc::make_mut(&mut self.entities).retain(|_, origin| origin.scene != Some(scene));
    }
}
