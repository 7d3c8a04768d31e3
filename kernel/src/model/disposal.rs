//! Removing things at the end of the step.

use std::collections::BTreeSet;

use super::Model;
use crate::access::Core;
use crate::base::Entity;
use crate::storage::{ComponentId, Transition};

#[derive(Default)]
pub(crate) struct Disposals {
    pub(crate) entities: BTreeSet<Entity>,
    pub(crate) components: BTreeSet<(Entity, ComponentId)>,
}

impl Disposals {
    #[inline]
    pub(super) fn has_components(&self) -> bool {
        !self.components.is_empty()
    }

    /// Forgets the components that an edit removes or overwrites, so that their successors stay.
    pub(super) fn cancel(&mut self, entity: Entity, transition: &Transition) {
        for &component in transition.adds.iter().chain(&transition.removes) {
            self.components.remove(&(entity, component));
        }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.entities.is_empty() && self.components.is_empty()
    }
}

impl Model {
    /// What waits to be disposed of: entities by key, and components by key and in the order of teardown.
    pub(crate) fn disposals_in_order(
        &mut self,
        core: &mut Core,
    ) -> (Vec<Entity>, Vec<(Entity, ComponentId)>) {
        self.sync_with_storage(core);
        let mut entities: Vec<_> = self.disposals.entities.iter().copied().collect();
        let mut components: Vec<_> = self.disposals.components.iter().copied().collect();
        entities.sort_by_key(|&entity| core.storage.key(entity));
        components.sort_by_key(|&(entity, id)| {
            (core.storage.key(entity), std::cmp::Reverse(self.info(id).order()))
        });
        (entities, components)
    }
}
