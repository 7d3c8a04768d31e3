//! The world's calls on scenes and their templates.

use super::World;
use crate::base::{Entity, Result};
use crate::persist::{Loaded, Scene, SceneId};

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

    /// Activates a scene that was left or only preloaded.
    pub fn enter_scene(&mut self, scene: SceneId) -> Result<()> {
        let roots = self.state.begin_entering(scene)?;
        self.for_each_living(roots, |world, root| world.set_enabled(root, true))
    }

    /// Deactivates a scene, by switching off its topmost entities. They keep their state.
    pub fn leave_scene(&mut self, scene: SceneId) -> Result<()> {
        let roots = self.state.begin_leaving(scene)?;
        self.for_each_living(roots.into_iter().rev(), |world, root| world.set_enabled(root, false))
    }

    /// Despawns a scene's entities with their descendants, and forgets its templates.
    pub fn unload_scene(&mut self, scene: SceneId) -> Result<()> {
        self.state.check_loaded(scene)?;
        let roots = self.state.scene_roots(scene);
        let outcome = self.for_each_living(roots.into_iter().rev(), Self::despawn);
        self.state.forget_scene(scene);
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
        self.state.templates()
    }

    /// Makes an instance of a template of the latest scene that has it, and returns its root. It belongs
    /// to that scene, and its hooks fire as they do on loading.
    pub fn spawn_template(&mut self, name: &str) -> Result<Entity> {
        let root = self.state.spawn_template(name)?;
        self.apply_hook_commands().map(|()| root)
    }

    /// One loaded scene as it is now, or with `None` all the world's entities.
    ///
    /// `saving` fires before, and `saved` after. Entities keep the ids that their file gave them, and a
    /// reference to an entity outside the scene becomes null. Resources are no part of a scene.
    pub fn save_scene(&mut self, scene: Option<SceneId>) -> Result<Scene> {
        scene.map(|scene| self.state.check_loaded(scene)).transpose()?;
        let entities = self.state.entities_of(scene);
        let saved =
            self.fire_saving_hooks(&entities, false).and_then(|()| self.state.write_scene(scene));
        self.fire_saving_hooks(&entities, true).and(saved)
    }

    fn fire_saving_hooks(&mut self, entities: &[Entity], is_done: bool) -> Result<()> {
        self.state.model.fire_saving_hooks(&mut self.state.core, entities, is_done);
        self.apply_hook_commands()
    }
}
