//! What is inspected: a simulation with its model's type erased, or a scene by itself.

use throng::{Scene, Schedule, Unknown, World};

use crate::io::output::Replacement;
use crate::io::{Error, Result};
use crate::model::Columns;
use crate::simulation::AnySimulation;
use crate::space::Bounds;

pub(super) trait Subject {
    fn title(&self) -> &str;
    fn simulation(&self) -> Option<&AnySimulation>;
    fn simulation_mut(&mut self) -> Option<&mut AnySimulation>;
    fn world(&self) -> &World;
    fn parts(&mut self) -> (&mut World, &mut Schedule);
    fn metrics(&self) -> Columns;
    fn bounds(&self) -> Option<Bounds>;
    fn is_finished(&self) -> Result<bool>;
    fn save_scene(&mut self) -> Result<Scene>;
    fn save_checkpoint(&self, file: &Replacement) -> Result<()>;
}

impl Subject for AnySimulation {
    fn title(&self) -> &str {
        self.model.model_type().name
    }

    fn simulation(&self) -> Option<&AnySimulation> {
        Some(self)
    }

    fn simulation_mut(&mut self) -> Option<&mut AnySimulation> {
        Some(self)
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn parts(&mut self) -> (&mut World, &mut Schedule) {
        (&mut self.world, &mut self.schedule)
    }

    fn metrics(&self) -> Columns {
        self.columns.clone()
    }

    fn bounds(&self) -> Option<Bounds> {
        self.model.bounds(&self.world)
    }

    fn is_finished(&self) -> Result<bool> {
        self.model.is_finished(&self.world)
    }

    fn save_scene(&mut self) -> Result<Scene> {
        self.scene()
    }

    fn save_checkpoint(&self, file: &Replacement) -> Result<()> {
        self.write_checkpoint(file, serde_json::Value::Null)
    }
}

pub(super) struct OpenScene {
    name: String,
    bounds: Option<Bounds>,
    /// Another program's components that share a name with one of ours, and so go by an [`alias`].
    name_clashes: Vec<String>,
    world: World,
    schedule: Schedule,
}

impl OpenScene {
    pub(super) fn new(mut scene: Scene, unknown: &[Unknown]) -> Result<Self> {
        let is_clash =
            |it: &&Unknown| it.field.is_none() && it.nearest.as_ref() == Some(&it.component);
        let name_clashes = unknown.iter().filter(is_clash).map(|it| it.component.clone());
        let name_clashes =
            name_clashes.filter(|it| scene.rename_component(it, &alias(it))).collect();
        let mut world = World::new();
        world.load_scene(&scene)?;
        let bounds = scene.extras.iter().find(|(key, _)| key == "Bounds");
        let bounds = bounds.and_then(|(_, value)| Bounds::from_value(value).ok());
        Ok(Self { name: scene.name, bounds, name_clashes, world, schedule: Schedule::new() })
    }
}

fn alias(name: &str) -> String {
    format!("{name} (foreign)")
}

impl Subject for OpenScene {
    fn title(&self) -> &str {
        if self.name.is_empty() { "scene" } else { &self.name }
    }

    fn simulation(&self) -> Option<&AnySimulation> {
        None
    }

    fn simulation_mut(&mut self) -> Option<&mut AnySimulation> {
        None
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn parts(&mut self) -> (&mut World, &mut Schedule) {
        (&mut self.world, &mut self.schedule)
    }

    fn metrics(&self) -> Columns {
        Columns::default()
    }

    fn bounds(&self) -> Option<Bounds> {
        self.bounds
    }

    fn is_finished(&self) -> Result<bool> {
        Ok(false)
    }

    fn save_scene(&mut self) -> Result<Scene> {
        let mut scene = self.world.save_scene(None)?;
        // If ours has been added meanwhile, the alias stays, and keeps the two apart.
        self.name_clashes.iter().for_each(|it| _ = scene.rename_component(&alias(it), it));
        Ok(scene)
    }

    fn save_checkpoint(&self, _: &Replacement) -> Result<()> {
        Err(Error::Usage("a checkpoint needs a model".into()))
    }
}
