//! Everything that can go wrong.

use crate::{Entity, Key};

/// A result whose error is Throng's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call or a step failed. A call that fails leaves the world as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The entity was despawned, or belongs to another world.
    #[error("entity {0} does not exist")]
    Dead(Entity),

    /// The entity lacks a component that the call needs.
    #[error("entity {entity} has no `{component}`")]
    MissingComponent {
        /// The entity.
        entity: Entity,
        /// The component's name.
        component: String,
    },

    /// None of the entity's components declares the event, so there is nothing to mute.
    #[error("entity {entity} has no component that listens to `{event}`")]
    NotAListener {
        /// The entity.
        entity: Entity,
        /// The event's name.
        event: String,
    },

    /// The world has no such resource.
    #[error("the world has no resource `{0}`; add it with `World::insert_resource`")]
    MissingResource(String),

    /// Another entity has this key.
    #[error("two entities cannot share the key {}", .0.0)]
    DuplicateKey(Key),

    /// A bundle holds one component type twice.
    #[error("a bundle holds `{0}` twice; an entity has at most one component of a type")]
    DuplicateComponent(String),

    /// The allocator refused, or the world would pass 2³² − 1 entities.
    #[error("there is no room for {0} more entities")]
    OutOfMemory(usize),

    /// A mistake in the program, such as conflicting access or a cycle in the ordering. The
    /// message names the system, the component and the fix.
    #[error("{0}")]
    Invalid(String),

    /// A queue passed [`Settings::queue_limit`](crate::Settings::queue_limit). Nothing was dropped.
    #[error(
        "system `{system}` has {waiting} {what} waiting, over the limit of {limit}; \
         run it more often, raise `Settings::queue_limit`, or call `World::forget_system`"
    )]
    Backlog {
        /// The system that fell behind.
        system: String,
        /// What is in the queue.
        what: String,
        /// The queue's length.
        waiting: usize,
        /// The limit.
        limit: usize,
    },

    /// A system returned an error, or one of its commands failed.
    #[error("system `{system}` failed: {cause}")]
    System {
        /// The system's name.
        system: String,
        /// Its error.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}
