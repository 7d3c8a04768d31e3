//! The scenes of a world: which are loaded and entered, and spawning their templates.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::item::Templates;
use super::origins::LoadedScene;
use super::{Contents, Item, outline_of};
use crate::base::fields::{Fields, Value};
use crate::base::{Entity, Error, Result, nearest, quoted, suggestion};
use crate::model::AddedBy;
use crate::persist::schema::Unknowns;
use crate::persist::{State, Unknown};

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
    /// Adds a scene's entities and fires their hooks, or adds none.
    pub(crate) fn add_scene(&mut self, contents: Contents<'_>, is_entered: bool) -> Result<Loaded> {
        let Contents { head: scene, outline, instances, items } = contents;
        let (id, mut unknowns) = (self.origins.next_scene, Unknowns::default());
        self.check_templates(&scene.templates, &mut unknowns)?;
        let entities =
            self.insert_items((outline, instances, items), &scene.templates, id, &mut unknowns)?;
        let (templates, extras) =
            (Arc::new(scene.templates.clone()), Arc::new(scene.extras.clone()));
        self.origins.scenes.insert(id, LoadedScene { name: scene.name.clone(), templates, extras });
        self.model.scenes.left.extend((!is_entered).then_some(id));
        self.origins.next_scene = id.wrapping_add(1);
        self.model.set_up(&mut self.core, &entities, AddedBy::Scene);
        Ok(Loaded { id: SceneId(id), entities, unknown: unknowns.found })
    }

    /// The loaded scenes and their names, oldest first.
    pub(crate) fn scenes(&self) -> impl Iterator<Item = (SceneId, &str)> {
        self.origins.scenes.iter().map(|(&id, scene)| (SceneId(id), &*scene.name))
    }

    pub(crate) fn check_loaded(&self, SceneId(id): SceneId) -> Result<()> {
        match self.origins.scenes.contains_key(&id) {
            true => Ok(()),
            false => Err(Error::Invalid("the scene is not loaded in this world".into())),
        }
    }

    /// Its members that have no ancestor in it, by slot. Whatever lies below them counts as the scene's too.
    pub(super) fn scene_roots(&self, SceneId(id): SceneId) -> Vec<Entity> {
        let (scenes, storage) = (&self.model.scenes, &self.core.storage);
        let is_root =
            |&entity: &Entity| storage.contains(entity) && scenes.is_root(storage, entity);
        scenes.members_of(id).filter(is_root).collect()
    }

    pub(crate) fn scene_of(&self, entity: Entity) -> Option<SceneId> {
        self.core.storage.entities.locate(entity)?;
        self.model.scenes.of(&self.core.storage, entity, None).map(SceneId)
    }

    pub(crate) fn is_entered(&self, scene: SceneId) -> bool {
        self.check_loaded(scene).is_ok() && !self.model.scenes.left.contains(&scene.0)
    }

    pub(crate) fn set_entered(&mut self, scene: SceneId, is_entered: bool) -> Result<()> {
        self.check_loaded(scene)?;
        let roots = self.scene_roots(scene);
        self.model.change_scenes(&mut self.core, &roots, |scenes| match is_entered {
            true => _ = scenes.left.remove(&scene.0),
            false => _ = scenes.left.insert(scene.0),
        });
        Ok(())
    }

    /// Makes an entity and its descendants members of a scene.
    pub(crate) fn add_to_scene(&mut self, root: Entity, scene: SceneId) -> Result<()> {
        self.core.storage.locate(root)?;
        self.check_loaded(scene)?;
        let mut newcomers = self.hierarchy().subtrees(&[root]);
        newcomers.retain(|&entity| self.model.scenes.members.get(entity) != Some(scene.0));
        newcomers.iter().for_each(|&entity| self.origins.forget_place(entity));
        self.model.change_scenes(&mut self.core, &[root], |scenes| {
            newcomers.iter().for_each(|&entity| scenes.members.set(entity, Some(scene.0)));
        });
        Ok(())
    }

    pub(crate) fn despawn_scene(&mut self, scene: SceneId) {
        let roots = self.scene_roots(scene);
        self.model.despawn_subtrees(&mut self.core, &roots);
    }

    /// Any members that it still has, such as those that its last hooks spawned, stay in the world.
    pub(crate) fn forget_scene(&mut self, scene: SceneId) {
        let roots = self.scene_roots(scene);
        let members: Vec<Entity> = self.model.scenes.members_of(scene.0).collect();
        self.origins.scenes.remove(&scene.0);
        for &entity in &members {
            match self.core.storage.contains(entity) {
                true => self.origins.forget_place(entity),
                false => self.origins.forget_entity(entity),
            }
        }
        self.model.change_scenes(&mut self.core, &roots, |scenes| {
            members.iter().for_each(|&entity| scenes.members.set(entity, None));
            scenes.left.remove(&scene.0);
        });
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

    /// Makes an instance of a template, and returns its root. Of the scenes that have one of that name,
    /// those that are entered come first, and among those the latest.
    pub(crate) fn spawn_template(&mut self, name: &str) -> Result<Entity> {
        let find = |(&id, scene): (&u32, &LoadedScene)| {
            Some((
                id,
                scene.templates.clone(),
                Templates::new(&*scene.templates).find(&Value::from(name)).ok()?,
            ))
        };
        let (left, entered): (Vec<_>, _) = self
            .origins
            .scenes
            .iter()
            .rev()
            .partition(|(id, _)| self.model.scenes.left.contains(id));
        let (scene, templates, template) =
            entered.into_iter().chain(left).find_map(find).ok_or_else(|| {
                let hint = suggestion(nearest(name, self.templates().iter().map(String::as_str)));
                Error::Value(format!("no loaded scene has one template {}{hint}", quoted(name)))
            })?;
        // Its id need only differ from the templates'.
        let known = Templates::new(&*templates);
        let id = (0..).find(|&id| known.get(id).is_none()).expect("there are ids enough");
        let items = [Item { id, template: Some(template), ..Item::default() }];
        let (outline, instances) = outline_of(&items, &templates)?;
        let items = (&outline, &instances, Box::new(&items[..]) as _);
        let entities = self.insert_items(items, &templates, scene, &mut Unknowns::default())?;
        self.model.set_up(&mut self.core, &entities, AddedBy::Scene);
        Ok(entities[0])
    }
}
