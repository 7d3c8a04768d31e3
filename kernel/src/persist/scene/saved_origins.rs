//! A world's scenes and origins as its ledger holds them. These fields and their order are part of the
//! checkpoint's format.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Item;
use super::origins::{LoadedScene, Origins};
use crate::base::Entity;
use crate::base::fields::{Decoder, Enclosing, Encoder, Fault, Fields, Shape, Value};
use crate::model::{EntityMap, Scenes};
use crate::persist::State;
use crate::persist::checkpoint::SavedResource;
use crate::persist::schema::Kept;

#[derive(Clone, Default, Fields)]
pub(crate) struct SavedOrigins {
    entities: SavedEntities,
    scenes: BTreeMap<u32, SavedScene>,
    next_scene: u32,
    resources: Vec<SavedResource>,
}

#[derive(Clone, Fields)]
struct SavedScene {
    name: String,
    templates: Arc<Vec<Item>>,
    extras: Arc<Vec<(String, Value)>>,
    /// While it is left: the entities whose switches are saved as off only for that. Only format 1 has any.
    left: Option<Vec<Entity>>,
}

/// It shares the world's memory, and is encoded as a list of [`SavedEntity`].
#[derive(Clone, Default)]
struct SavedEntities {
    members: EntityMap<u32>,
    /// Only what it has by entity.
    origins: Origins,
}

#[derive(Fields)]
struct SavedEntity {
    slot: u32,
    entity: Entity,
    scene: Option<u32>,
    id: Option<u64>,
    template: Option<u64>,
    kept: Vec<Kept>,
}

impl SavedOrigins {
    pub(crate) fn of(state: &State) -> Self {
        let (mut origins, Scenes { members, left }) =
            (state.origins.clone(), state.model.scenes.clone());
        let saved = |(id, LoadedScene { name, templates, extras })| {
            (id, SavedScene { name, templates, extras, left: left.contains(&id).then(Vec::new) })
        };
        Self {
            scenes: std::mem::take(&mut origins.scenes).into_iter().map(saved).collect(),
            next_scene: origins.next_scene,
            resources: std::mem::take(&mut origins.resources),
            entities: SavedEntities { members, origins },
        }
    }

    /// For a world that is being rebuilt, whose rows so far hold only their own switches.
    pub(crate) fn restore(&self, state: &mut State) {
        let Self { entities, scenes, next_scene, resources } = self.clone();
        state.origins = Origins { next_scene, resources, ..entities.origins };
        state.model.scenes.members = entities.members;
        let storage = &mut state.core.storage;
        for (id, SavedScene { name, templates, extras, left }) in scenes {
            state.origins.scenes.insert(id, LoadedScene { name, templates, extras });
            state.model.scenes.left.extend(left.is_some().then_some(id));
            for entity in left.into_iter().flatten() {
                storage.entities.locate(entity).map(|at| storage.set_enabled(at, None, true));
            }
        }
    }

    pub(crate) fn keeps_anything(&self) -> bool {
        self.entities.origins.kept.values().any(|(_, kept)| !kept.is_empty())
    }

    pub(crate) fn has_left_scenes(&self) -> bool {
        self.scenes.values().any(|scene| scene.left.is_some())
    }

    pub(crate) fn forget_entities(&mut self) {
        self.entities = SavedEntities::default();
    }
}

impl Fields for SavedEntities {
    fn shape(enclosing: &mut Enclosing) -> Shape {
        Vec::<SavedEntity>::shape(enclosing)
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        let Self { members, origins } = self;
        let entities = || {
            let others =
                origins.kept.values().map(|it| it.0).filter(|&it| members.get(it).is_none());
            members.iter().map(|it| it.0).chain(others)
        };
        out.count(entities().count());
        for entity in entities() {
            let (id, template) = (origins.ids.get(entity), origins.templates.get(entity));
            let (scene, kept) = (members.get(entity), origins.kept(entity).to_vec());
            SavedEntity { slot: entity.index(), entity, scene, id, template, kept }.encode(out);
        }
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, Fault> {
        let mut all = Self::default();
        for _ in 0..input.count()? {
            let SavedEntity { entity, scene, id, template, kept, .. } = Fields::decode(input)?;
            all.members.set(entity, scene);
            all.origins.ids.set(entity, id);
            all.origins.templates.set(entity, template);
            all.origins.keep(entity, kept);
        }
        Ok(all)
    }
}
