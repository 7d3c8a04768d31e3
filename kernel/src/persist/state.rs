//! All that a world consists of.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::access::Core;
use crate::base::Entity;
use crate::model::{Hierarchy, Model};

/// The layers below, side by side. A [`World`](crate::World) is a thin shell around it.
///
/// Its methods may fire hooks, and leave their commands waiting for the world to apply.
#[derive(Default)]
pub(crate) struct State {
    pub(crate) core: Core,
    pub(crate) model: Model,
    /// What loaded files held besides known components: their ids, templates and unknown values.
    #[cfg(feature = "saving")]
    pub(crate) origins: super::scene::Origins,
}

impl State {
    pub(crate) fn hierarchy(&self) -> Hierarchy<'_> {
        self.model.hierarchy(&self.core.storage)
    }

    /// Whether the entity exists and its own switch is on.
    pub(crate) fn is_enabled(&self, entity: Entity) -> bool {
        self.model.is_enabled(&self.core.storage, entity)
    }

    /// Whether the entity is a root of a scene that is left. Where scenes are not known, as in the state
    /// hash and on another rank, it counts as switched off.
    pub(crate) fn is_left_root(&self, entity: Entity) -> bool {
        let scenes = &self.model.scenes;
        scenes.holds_back(entity) && scenes.is_root(&self.core.storage, entity)
    }

    /// Runs `act` with hooks off, and then drops the removals that it recorded, so no system sees them.
    pub(crate) fn unobserved<T>(&mut self, act: impl FnOnce(&mut Model, &mut Core) -> T) -> T {
        let Self { core, model, .. } = self;
        let queues = core.storage.watchers.all_removals();
        let lengths: Vec<usize> = queues.map(|it| it.entities.get_mut().len()).collect();
        let were_off = std::mem::replace(&mut model.hooks_off, true);
        let outcome = catch_unwind(AssertUnwindSafe(|| act(model, core)));
        model.hooks_off = were_off;
        let queues = core.storage.watchers.all_removals();
        queues.zip(lengths).for_each(|(it, length)| it.entities.get_mut().truncate(length));
        model.hook_commands.resume_panic();
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }
}
