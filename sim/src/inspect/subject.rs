//! What is inspected: a simulation with its model's type erased, or a scene by itself.

use throng::{Scene, Schedule, World};

use crate::output::Replacement;
use crate::{Bounds, Error, Metric, Model, Result, Simulation};

pub(super) trait Subject {
    fn title(&self) -> &str;
    fn has_model(&self) -> bool;
    fn world(&self) -> &World;
    fn parts(&mut self) -> (&mut World, &mut Schedule);
    fn metrics(&self) -> &'static [Metric];
    fn bounds(&self) -> Option<Bounds>;
    fn is_finished(&self) -> Result<bool>;
    fn save_scene(&mut self) -> Result<Scene>;
    fn save_checkpoint(&self, file: &Replacement) -> Result<()>;
}

impl<M: Model> Subject for Simulation<M> {
    fn title(&self) -> &str {
        M::NAME
    }

    fn has_model(&self) -> bool {
        true
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn parts(&mut self) -> (&mut World, &mut Schedule) {
        (&mut self.world, &mut self.schedule)
    }

    fn metrics(&self) -> &'static [Metric] {
        M::METRICS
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
    world: World,
    schedule: Schedule,
}

impl OpenScene {
    pub(super) fn new(scene: &Scene) -> Result<Self> {
        let mut world = World::new();
        world.load_scene(scene)?;
        let bounds = scene.extras.iter().find(|(key, _)| key == "Bounds");
        let bounds = bounds.and_then(|(_, value)| Bounds::from_value(value).ok());
        Ok(Self { name: scene.name.clone(), bounds, world, schedule: Schedule::new() })
    }
}

impl Subject for OpenScene {
    fn title(&self) -> &str {
        if self.name.is_empty() { "scene" } else { &self.name }
    }

    fn has_model(&self) -> bool {
        false
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn parts(&mut self) -> (&mut World, &mut Schedule) {
        (&mut self.world, &mut self.schedule)
    }

    fn metrics(&self) -> &'static [Metric] {
        &[]
    }

    fn bounds(&self) -> Option<Bounds> {
        self.bounds
    }

    fn is_finished(&self) -> Result<bool> {
        Ok(false)
    }

    fn save_scene(&mut self) -> Result<Scene> {
        Ok(self.world.save_scene(None)?)
    }

    fn save_checkpoint(&self, _: &Replacement) -> Result<()> {
        Err(Error::Usage("a checkpoint needs a model".into()))
    }
}
