//! All that an edit can change, and going back to how it was.
//!
//! Invariant: going back leaves the parameters as they are now, in the model and in the world.

use indexmap::IndexMap;
use throng::{Scene, Schema, Snapshot, World};

use super::protocol::{Refusal, catching_panics};
use super::root_order::RootOrder;
use super::subject::Subject;
use crate::io::words::unknown;

pub(super) struct Document<'a> {
    pub(super) subject: &'a mut dyn Subject,
    pub(super) root_order: RootOrder,
}

/// A copy to go back to.
pub(super) struct Version {
    world: Snapshot,
    parameters: IndexMap<String, String>,
    root_order: RootOrder,
}

impl Document<'_> {
    pub(super) fn world(&self) -> &World {
        self.subject.world()
    }

    pub(super) fn world_mut(&mut self) -> &mut World {
        self.subject.parts().0
    }

    pub(super) fn version(&self) -> Result<Version, Refusal> {
        let parameters = self.subject.simulation().map(|it| it.origin.parameters.clone());
        let (world, root_order) = (self.world().snapshot()?, self.root_order.clone());
        Ok(Version { world, parameters: parameters.unwrap_or_default(), root_order })
    }

    pub(super) fn go_back(&mut self, version: &Version) -> Result<(), Refusal> {
        self.root_order = version.root_order.clone();
        match self.subject.simulation_mut() {
            Some(simulation) => Ok(simulation.go_back(&version.world, &version.parameters)?),
            None => Ok(self.world_mut().restore(&version.world)?),
        }
    }

    /// Saving fires hooks, whose effects are taken back.
    pub(super) fn scene(&mut self) -> Result<Scene, Refusal> {
        let before = self.world().snapshot()?;
        let mut scene = catching_panics(|| Ok(self.subject.save_scene()?));
        scene.iter_mut().for_each(|scene| self.root_order.arrange(scene, self.world()));
        self.world_mut().restore(&before)?;
        scene
    }

    /// The parameters are not among them, since the model has to know when those change.
    pub(super) fn resources(&self) -> Vec<&'static Schema> {
        let parameters = self.subject.simulation().map(|it| it.model.struct_id());
        let all = self.world().resource_schemas().into_iter();
        all.filter(|&(id, it)| Some(id) != parameters && !it.is_hidden())
            .map(|(_, it)| it)
            .collect()
    }

    pub(super) fn resource(&self, name: &str) -> Result<&'static Schema, Refusal> {
        let all = self.resources();
        let names = Vec::from_iter(all.iter().map(|it| it.name()));
        let found = all.iter().find(|it| it.name() == name);
        found.copied().ok_or_else(|| Refusal::bad(unknown("resource", name, &names)))
    }
}
