//! A second simulation in the state of a first.

use throng::World;

use super::{AnySimulation, Simulation};
use crate::io::Result;

impl AnySimulation {
    /// What resuming a checkpoint of it would give.
    pub(crate) fn copy(&self) -> Result<Self> {
        let (mut model, mut world) = (self.model.model_type().default_model(), World::new());
        self.origin.parameters.iter().try_for_each(|(name, value)| model.set(name, value))?;
        world.restore(&self.world.snapshot()?)?;
        Ok(Simulation::assemble(&*model, world, self.origin.clone(), self.last_step)?.with(model))
    }
}
