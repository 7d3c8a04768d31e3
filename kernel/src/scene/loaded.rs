//! The scenes of a world: loading, entering, leaving and unloading them, and spawning their templates.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::item::Templates;
use super::origins::LoadedScene;
use super::{Item, Scene};
use crate::model::Occasion;
use crate::schema::Unknowns;
use crate::words::{nearest, quoted, suggestion};
use crate::{Entity, Error, Result, Unknown, Value, World};

/// One loading of a scene into a world. A component or a resource can hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, crate::Fields)]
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

impl World {
    /// Adds a scene's entities, with fresh ids and the components that they require; or nothing, if that
    /// fails. When all are in place, `added`, `loaded` and `activated` fire.
    pub fn load_scene(&mut self, scene: &Scene) -> Result<Loaded> {
        self.load(scene, true)
    }

    /// The same, but nothing of it is active until it is [entered](Self::enter_scene).
    pub fn preload_scene(&mut self, scene: &Scene) -> Result<Loaded> {
        self.load(scene, false)
    }

    fn load(&mut self, scene: &Scene, is_entered: bool) -> Result<Loaded> {
        let (id, unknowns) = (self.origins.next_scene, self.check_templates(&scene.templates)?);
        let mut arrivals = self.read_items(&scene.entities, &scene.templates, id, unknowns)?;
        let resting = (!is_entered).then(|| {
            let roots = arrivals.standings.iter_mut().filter(|(_, it)| it.parent.is_none());
            roots
                .filter_map(|(root, it)| {
                    (!std::mem::replace(&mut it.switched_off, true)).then_some(*root)
                })
                .collect()
        });
        let entities = self.let_in(&mut arrivals)?;
        let (templates, extras) =
            (Arc::new(scene.templates.clone()), Arc::new(scene.extras.clone()));
        self.origins
            .scenes
            .insert(id, LoadedScene { name: scene.name.clone(), templates, extras, resting });
        self.origins.next_scene = id.wrapping_add(1);
        if let Err(error) = self.adopt(&entities, Occasion::Scene) {
            // The first failure is the one to report.
            let _ = self.unload_scene(SceneId(id));
            return Err(error);
        }
        Ok(Loaded { id: SceneId(id), entities, unknown: arrivals.unknowns.found })
    }

    /// The loaded scenes and their names, oldest first.
    pub fn scenes(&self) -> impl Iterator<Item = (SceneId, &str)> {
        self.origins.scenes.iter().map(|(&id, scene)| (SceneId(id), &*scene.name))
    }

    pub(super) fn loaded_scene(&mut self, SceneId(id): SceneId) -> Result<&mut LoadedScene> {
        self.origins
            .scenes
            .get_mut(&id)
            .ok_or_else(|| Error::Invalid("the scene is not loaded in this world".into()))
    }

    /// Its entities that have no ancestor in it. Whatever lies below them counts as the scene's too.
    pub(super) fn scene_roots(&self, SceneId(id): SceneId) -> Vec<Entity> {
        let is_member =
            |entity| self.origins.get(entity).is_some_and(|origin| origin.scene == Some(id));
        let members = self
            .origins
            .of_scene(id)
            .map(|origin| origin.entity)
            .filter(|&entity| self.contains(entity));
        members.filter(|&entity| !self.hierarchy().ancestors(entity).any(is_member)).collect()
    }

    /// Activates a scene that was left or only preloaded.
    pub fn enter_scene(&mut self, scene: SceneId) -> Result<()> {
        let resting = self.loaded_scene(scene)?.resting.take().unwrap_or_default();
        self.for_each_living(resting, |world, root| world.set_enabled(root, true))
    }

    /// Deactivates a scene, by switching off its topmost entities. They keep their state.
    pub fn leave_scene(&mut self, scene: SceneId) -> Result<()> {
        let mut roots = self.scene_roots(scene);
        roots.retain(|&root| self.is_enabled(root));
        self.loaded_scene(scene)?.resting.get_or_insert_default().extend(&roots);
        self.for_each_living(roots.into_iter().rev(), |world, root| world.set_enabled(root, false))
    }

    /// Despawns a scene's entities with their descendants, and forgets its templates.
    pub fn unload_scene(&mut self, scene: SceneId) -> Result<()> {
        self.loaded_scene(scene)?;
        let outcome =
            self.for_each_living(self.scene_roots(scene).into_iter().rev(), Self::despawn);
        self.origins.remove_scene(scene.0);
        outcome
    }

    /// It goes on after a hook's command has failed, and returns the first such error.
    fn for_each_living(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        action: fn(&mut Self, Entity) -> Result<()>,
    ) -> Result<()> {
        let outcomes = entities
            .into_iter()
            .map(|entity| if self.contains(entity) { action(self, entity) } else { Ok(()) });
        outcomes.fold(Ok(()), Result::and)
    }

    /// The templates of the loaded scenes, as [`spawn_template`](Self::spawn_template) takes them: by
    /// name, or by id where the name is missing or not unique.
    pub fn templates(&self) -> Vec<String> {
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

    /// Makes an instance of a template of the latest scene that has it, and returns its root. It belongs
    /// to that scene, and its hooks fire as they do on loading.
    pub fn spawn_template(&mut self, name: &str) -> Result<Entity> {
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
        let mut arrivals = self.read_items(&[item], &templates, scene, Unknowns::default())?;
        let entities = self.let_in(&mut arrivals)?;
        self.adopt(&entities, Occasion::Scene).map(|()| entities[0])
    }
}
