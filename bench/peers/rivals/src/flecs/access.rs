//! One entity's position, through the C library's own `ecs_get_id` and `ecs_get_mut_id`.
//!
//! Do not use the binding's `EntityView::get` instead. It does more work, and without the
//! `flecs_safety_locks` feature it crashes, since its bindings assume a struct that has the locks.

#![expect(unsafe_code, reason = "the C library returns untyped pointers")]

use flecs_ecs::prelude::*;

use super::view;
use crate::components::Position;

/// The positions of a world.
pub(super) struct Positions<'a> {
    world: &'a World,
    id: Entity,
}

impl<'a> Positions<'a> {
    pub(super) fn of(world: &'a World) -> Self {
        Self { world, id: world.component_id::<Position>() }
    }

    pub(super) fn get(&self, entity: Entity) -> Position {
        let pointer = view(self.world, entity).get_untyped(self.id).cast::<Position>();
        // SAFETY: `id` is the component `Position`, and no query is running that could write it.
        *unsafe { pointer.as_ref() }.expect("it has a position")
    }

    /// Adds 1 to `x`, without telling observers.
    pub(super) fn nudge(&self, entity: Entity) {
        let pointer = view(self.world, entity).get_untyped_mut(self.id).cast::<Position>();
        // SAFETY: `id` is the component `Position`, and no query is running that could borrow it.
        unsafe { pointer.as_mut() }.expect("it has a position").0.x += 1.0;
    }

    /// Tells observers of a write.
    pub(super) fn announce(&self, entity: Entity) {
        view(self.world, entity).modified(self.id);
    }
}
