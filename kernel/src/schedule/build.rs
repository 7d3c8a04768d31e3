//! Preparing a schedule for one world: naming, ordering and binding its systems, and laying them out.

use rustc_hash::FxHashMap;

use super::node::{Body, Node, UPDATE_STAGE, sort_nodes};
use super::plan::Layout;
use super::{Schedule, divided, notes, order};
use crate::access::{Identity, SystemKind};
use crate::base::{Error, Result};
use crate::world::World;

impl Schedule {
    #[cold]
    pub(super) fn build(&mut self, world: &mut World, within_step: bool) -> Result<()> {
        self.prepared = None;
        if let Some(mistake) = &self.mistake {
            return Err(Error::Invalid(mistake.clone()));
        }
        // Binding can bring new component types to light, which change what others must claim.
        loop {
            let known = (world.state.core.epoch, world.state.model.updaters.len());
            if !within_step {
                self.add_updaters(world);
            }
            sort_nodes(&mut self.nodes, &|node| (node.stage, node.written));
            self.name_systems(world);
            order::sort(&mut self.nodes)?;
            world.state.core.captures.begin_binding();
            self.nodes.iter_mut().try_for_each(|node| node.bind(world))?;
            world.state.model.sync_with_storage(&mut world.state.core);
            if known == (world.state.core.epoch, world.state.model.updaters.len()) {
                break;
            }
        }
        if world.ranks().are_several() {
            self.nodes.iter().try_for_each(|node| divided::check(node, world))?;
        }
        notes::add_notes(&self.nodes, &world.state.core);
        self.layout = Layout::new(&mut self.nodes, self.settings.fuse);
        self.prepared = Some((world.state.core.epoch, self.settings.fuse));
        Ok(())
    }

    /// Makes the first stage hold a system for each of the world's components that update themselves.
    fn add_updaters(&mut self, world: &World) {
        let known = self.nodes.extract_if(.., |node| node.stage == UPDATE_STAGE);
        let mut known: FxHashMap<_, _> = known.map(|node| (node.code, node)).collect();
        for (written, updater) in world.state.model.updaters.iter().enumerate() {
            let node = known.remove(&updater.code).unwrap_or_else(|| {
                let body = Body::Rows((updater.system)().0, SystemKind::Row);
                Node::new(body, updater.code, updater.name.clone(), written, UPDATE_STAGE)
            });
            self.nodes.push(Node { written, ..node });
        }
    }

    fn name_systems(&mut self, world: &mut World) {
        let mut seen = FxHashMap::default();
        for node in &mut self.nodes {
            let (code, name) = (node.code, node.given_name.clone());
            let occurrence = seen.entry((code, name.clone())).or_insert(0);
            node.name =
                world.state.core.systems.name(Identity { code, name, occurrence: *occurrence });
            *occurrence += 1;
        }
    }
}
