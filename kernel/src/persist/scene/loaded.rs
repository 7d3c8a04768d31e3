//! The scenes of a world: which are loaded and entered, and spawning their templates.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Item;
use super::item::Templates;
use super::origins::LoadedScene;
use crate::base::fields::{Fields, Value};
use crate::base::{Entity, Error, Result, nearest, quoted, suggestion};
use crate::model::AddedBy;
use crate::persist::schema::Unknowns;
use crate::persist::{Scene, State, Unknown};

/// One loading of a scene into a world. A component or a resource can hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Fields)]
pub struct SceneId(pub(super) u32);

/// What loading a scene has made.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// To enter, leave, save or unload it.
    pub id: SceneId,
    /// Its entities, in tree order.
    pub entities: Vec<Entity>,
    /// What it holds that the program does not know, each name once. It is kept.
    pub unknown: Vec<Unknown>,
}

impl State {
    /// Adds a scene's entities and fires their hooks, or changes nothing.
    pub(crate) fn add_scene(&mut self, scene: &Scene, is_entered: bool) -> Result<Loaded> {
        let (id, unknowns) = (self.origins.next_scene, self.check_templates(&scene.templates)?);
        let mut new = self.read_items(&scene.entities, &scene.templates, id, unknowns)?;
        let suspended = (!is_entered).then(|| {
            let roots = new.attributes.iter_mut().filter(|(_, it)| it.parent.is_none());
            roots
                .filter_map(|(root, it)| {
                    (!std::mem::replace(&mut it.switched_off, true)).then_some(*root)
                })
                .collect()
        });
        let entities = self.insert_entities(&mut new)?;
        let (templates, extras) =
            (Arc::new(scene.templates.clone()), Arc::new(scene.extras.clone()));
        self.origins
            .scenes
            .insert(id, LoadedScene { name: scene.name.clone(), templates, extras, suspended });
        self.origins.next_scene = id.wrapping_add(1);
        self.model.set_up(&mut self.core, &entities, AddedBy::Scene);
        Ok(Loaded { id: SceneId(id), entities, unknown: new.unknowns.found })
    }

    /// The loaded scenes and their names, oldest first.
    pub(crate) fn scenes(&self) -> impl Iterator<Item = (SceneId, &str)> {
        self.origins.scenes.iter().map(|(&id, scene)| (SceneId(id), &*scene.name))
    }

    fn loaded_scene(&mut self, SceneId(id): SceneId) -> Result<&mut LoadedScene> {
        self.origins
            .scenes
            .get_mut(&id)
            .ok_or_else(|| Error::Invalid("the scene is not loaded in this world".into()))
    }

    /// Its entities that have no ancestor in it. Whatever lies below them counts as the scene's too.
    pub(crate) fn scene_roots(&self, SceneId(id): SceneId) -> Vec<Entity> {
        let is_member =
            |entity| self.origins.get(entity).is_some_and(|origin| origin.scene == Some(id));
        let members = self
            .origins
            .of_scene(id)
            .map(|origin| origin.entity)
            .filter(|&entity| self.core.storage.contains(entity));
        members.filter(|&entity| !self.hierarchy().ancestors(entity).any(is_member)).collect()
    }

    /// Counts a scene as entered, and returns the entities that are to be switched on for that.
    pub(crate) fn begin_entering(&mut self, scene: SceneId) -> Result<Vec<Entity>> {
        Ok(self.loaded_scene(scene)?.suspended.take().unwrap_or_default())
    }

    /// Counts a scene as left, and returns the entities that are to be switched off for that.
    pub(crate) fn begin_leaving(&mut self, scene: SceneId) -> Result<Vec<Entity>> {
        let mut roots = self.scene_roots(scene);
        roots.retain(|&root| self.is_enabled(root));
        self.loaded_scene(scene)?.suspended.get_or_insert_default().extend(&roots);
        Ok(roots)
    }

    pub(crate) fn check_loaded(&mut self, scene: SceneId) -> Result<()> {
        self.loaded_scene(scene).map(drop)
    }

    pub(crate) fn forget_scene(&mut self, scene: SceneId) {
        self.origins.remove_scene(scene.0);
    }

    /// Names each template of the loaded scenes, by its id where its name is missing or not unique.
    pub(crate) fn templates(&self) -> Vec<String> {
        let references = self.origins.scenes.values().flat_map(|scene| {
            let known = Templates::new(&*scene.templates);
            scene
                .templates
                .iter()
                .filter(|item| item.parent.is_none())
                .map(move |root| known.reference(root.id))
        });
        Vec::from_iter(
            references.filter_map(|it| it.spelling().map(String::from)).collect::<BTreeSet<_>>(),
        )
    }

    /// Makes an instance of a template of the latest scene that has it, and returns its root.
    pub(crate) fn spawn_template(&mut self, name: &str) -> Result<Entity> {
        let find = |(&id, scene): (&u32, &LoadedScene)| {
            Some((
                id,
                scene.templates.clone(),
                Templates::new(&*scene.templates).find(&Value::from(name)).ok()?,
            ))
        };
        let (scene, templates, template) =
            self.origins.scenes.iter().rev().find_map(find).ok_or_else(|| {
                let hint = suggestion(nearest(name, self.templates().iter().map(String::as_str)));
                Error::Value(format!("no loaded scene has one template {}{hint}", quoted(name)))
            })?;
        let item = Item { template: Some(template), ..Item::default() };
        let mut new = self.read_items(&[item], &templates, scene, Unknowns::default())?;
        let entities = self.insert_entities(&mut new)?;
        self.model.set_up(&mut self.core, &entities, AddedBy::Scene);
        Ok(entities[0])
    }
}
