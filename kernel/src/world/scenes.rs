//! The world's calls on scenes and their templates.

use std::io::Write;

use super::World;
use crate::base::fields::Value;
use crate::base::{Entity, Result};
use crate::persist::{Contents, Loaded, Scene, SceneFile, SceneFormat, SceneId, State};

impl World {
    /// Adds a scene's entities, with fresh ids and the components that they require; or nothing, if that
    /// fails. When all are in place, `added`, `loaded` and `activated` fire.
    pub fn load_scene(&mut self, scene: &Scene) -> Result<Loaded> {
        self.load(scene.contents(&scene.outline()?), true)
    }

    /// The same, but nothing of it is active until it is [entered](Self::enter_scene).
    pub fn preload_scene(&mut self, scene: &Scene) -> Result<Loaded> {
        self.load(scene.contents(&scene.outline()?), false)
    }

    /// As [`load_scene`](Self::load_scene), but straight from the file, in little more memory than the
    /// entities take. If it fails, it may have used up ids, as spawning and despawning does.
    ///
    /// [`SceneFile`] has an example.
    pub fn load_scene_file(&mut self, file: &SceneFile<'_>) -> Result<Loaded> {
        self.load(file.contents()?, true)
    }

    /// The same, but nothing of it is active until it is [entered](Self::enter_scene).
    ///
    /// [`SceneFile`] has an example.
    pub fn preload_scene_file(&mut self, file: &SceneFile<'_>) -> Result<Loaded> {
        self.load(file.contents()?, false)
    }

    fn load(&mut self, scene: Contents<'_>, is_entered: bool) -> Result<Loaded> {
        let loaded = self.state.add_scene(scene, is_entered)?;
        if let Err(error) = self.apply_hook_commands() {
            // The first failure is the one to report.
            let _ = self.unload_scene(loaded.id);
            return Err(error);
        }
        Ok(loaded)
    }

    /// The loaded scenes and their names, oldest first.
    pub fn scenes(&self) -> impl Iterator<Item = (SceneId, &str)> {
        self.state.scenes()
    }

    /// The scene that an entity belongs to: the one that it was loaded with or
    /// [added to](Self::add_to_scene), and else its parent's.
    ///
    /// [`add_to_scene`](Self::add_to_scene) has an example.
    pub fn scene_of(&self, entity: Entity) -> Option<SceneId> {
        self.state.scene_of(entity)
    }

    /// Makes an entity and its descendants part of a scene, in place of any other. They are then
    /// entered, left, saved and unloaded with it.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// let mut world = World::new();
    /// let yard = world.preload_scene(&"Scene: Yard\nEntities: []".parse()?)?.id;
    /// let cat = world.spawn(Name::from("Cat"))?;
    /// world.add_to_scene(cat, yard)?;
    /// assert_eq!(world.scene_of(cat), Some(yard));
    /// assert!(!world.is_scene_entered(yard) && !world.is_active(cat));
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn add_to_scene(&mut self, entity: Entity, scene: SceneId) -> Result<()> {
        self.state.add_to_scene(entity, scene)?;
        self.apply_hook_commands()
    }

    /// Whether a scene is loaded, and neither left nor only preloaded.
    ///
    /// [`add_to_scene`](Self::add_to_scene) has an example.
    pub fn is_scene_entered(&self, scene: SceneId) -> bool {
        self.state.is_entered(scene)
    }

    /// Activates a scene that was left or only preloaded. All of it is active before any hook fires.
    pub fn enter_scene(&mut self, scene: SceneId) -> Result<()> {
        self.state.set_entered(scene, true)?;
        self.apply_hook_commands()
    }

    /// Deactivates a scene, and whatever joins it until it is entered again. Its entities keep their
    /// state, and their own switches.
    pub fn leave_scene(&mut self, scene: SceneId) -> Result<()> {
        self.state.set_entered(scene, false)?;
        self.apply_hook_commands()
    }

    /// Despawns a scene's entities with their descendants, and forgets its templates. All `deactivated`
    /// hooks fire before any `removing`.
    pub fn unload_scene(&mut self, scene: SceneId) -> Result<()> {
        self.state.check_loaded(scene)?;
        self.state.despawn_scene(scene);
        // The hooks' commands may still spawn its templates.
        let outcome = self.apply_hook_commands();
        self.state.forget_scene(scene);
        outcome.and(self.apply_hook_commands())
    }

    /// The templates of the loaded scenes, as [`spawn_template`](Self::spawn_template) takes them: by
    /// name, or by id where the name is missing or not unique.
    pub fn templates(&self) -> Vec<String> {
        self.state.templates()
    }

    /// Makes an instance of a template, and returns its root. It belongs to the template's scene, and its
    /// hooks fire as they do on loading. Of several scenes that have the template, it takes the latest
    /// that is entered, and else the latest.
    pub fn spawn_template(&mut self, name: &str) -> Result<Entity> {
        let root = self.state.spawn_template(name)?;
        self.apply_hook_commands().map(|()| root)
    }

    /// One loaded scene as it is now, or with `None` all the world's entities.
    ///
    /// `saving` fires before, and `saved` after. Entities keep the ids that their file gave them, and a
    /// reference to an entity outside the scene becomes null. Resources are no part of a scene.
    pub fn save_scene(&mut self, scene: Option<SceneId>) -> Result<Scene> {
        self.save(scene, |state| state.to_scene(scene))
    }

    /// Writes the text of what [`save_scene`](Self::save_scene) would give, an entity at a time, in little
    /// memory. `label` may first change the scene's name and its other top-level entries.
    /// [`SceneFile`] has an example.
    ///
    /// [`SceneFile`] has an example.
    pub fn write_scene(
        &mut self,
        scene: Option<SceneId>,
        mut out: impl Write,
        format: SceneFormat,
        label: impl FnOnce(&mut String, &mut Vec<(String, Value)>),
    ) -> Result<()> {
        self.save(scene, |state| state.write_scene(scene, (&mut out, format), label))
    }

    fn save<T>(
        &mut self,
        scene: Option<SceneId>,
        save: impl FnOnce(&State) -> Result<T>,
    ) -> Result<T> {
        scene.map(|scene| self.state.check_loaded(scene)).transpose()?;
        let mut entities = self.state.entities_of(scene);
        let State { model, core, .. } = &mut self.state;
        entities
            .retain(|&it| core.storage.locate(it).is_ok_and(|at| model.manages(core, at.table)));
        entities.shrink_to_fit();
        let saved = self.fire_saving_hooks(&entities, false).and_then(|()| save(&self.state));
        self.fire_saving_hooks(&entities, true).and(saved)
    }

    fn fire_saving_hooks(&mut self, entities: &[Entity], is_done: bool) -> Result<()> {
        self.state.model.fire_saving_hooks(&mut self.state.core, entities, is_done);
        self.apply_hook_commands()
    }
}
