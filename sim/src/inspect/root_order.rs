//! The order of the entities without a parent.
//!
//! A world keeps none, and a scene lists its roots by their slots. So the inspector keeps one, for its list and
//! for the scenes that it saves.

use throng::{Entity, Scene, World};

/// The roots as they were when one was last moved. Newer ones follow those.
#[derive(Clone, Default)]
pub(super) struct RootOrder(Vec<Entity>);

impl RootOrder {
    pub(super) fn roots(&self, world: &World) -> Vec<Entity> {
        let mut roots = roots_by_slot(world);
        if !self.0.is_empty() {
            let mut places = self.places(&roots).into_iter();
            roots.sort_by_cached_key(|_| places.next());
        }
        roots
    }

    /// Both are roots.
    pub(super) fn put_before(&mut self, world: &World, root: Entity, other: Entity) {
        self.0 = self.roots(world);
        if root != other {
            self.0.retain(|&it| it != root);
            self.0.insert(self.0.iter().take_while(|&&it| it != other).count(), root);
        }
    }

    /// `scene` is what `world` has saved.
    pub(super) fn arrange(&self, scene: &mut Scene, world: &World) {
        if !self.0.is_empty() {
            scene.reorder_roots(&self.places(&roots_by_slot(world)));
        }
    }

    fn places(&self, roots: &[Entity]) -> Vec<usize> {
        let mut known = Vec::from_iter(self.0.iter().copied().zip(0..));
        known.sort_unstable();
        let place =
            |root| known.binary_search_by_key(root, |it| it.0).map_or(usize::MAX, |at| known[at].1);
        roots.iter().map(place).collect()
    }
}

/// Slots are dense, so this sorts in linear time.
fn roots_by_slot(world: &World) -> Vec<Entity> {
    let slots = world.entities().map(Entity::index).max().map_or(0, |last| last as usize + 1);
    let (mut by_slot, hierarchy) = (vec![None; slots], world.hierarchy());
    for root in world.entities().filter(|&it| hierarchy.parent(it).is_none()) {
        by_slot[root.index() as usize] = Some(root);
    }
    by_slot.into_iter().flatten().collect()
}
