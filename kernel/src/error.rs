//! Everything that can go wrong.

use crate::{Entity, Key};

/// A result whose error is Throng's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call or a step failed. A call that fails leaves the world as it was, unless what failed
/// was a command of a hook that it fired.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The entity was despawned, or belongs to another world.
    #[error("entity {0} does not exist")]
    Dead(Entity),

    /// The entity lacks a component that the call needs.
    #[error("entity {entity} has no `{component}`")]
    #[non_exhaustive]
    MissingComponent {
        /// The entity.
        entity: Entity,
        /// The component's name.
        component: String,
    },

    /// None of the entity's components declares the event, so there is nothing to mute.
    #[error("entity {entity} has no component that listens to `{event}`")]
    #[non_exhaustive]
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

    /// A component cannot be removed while another on its entity requires it.
    #[error("`{component}` cannot be removed while `{by}` requires it; remove both together")]
    #[non_exhaustive]
    Required {
        /// The component that was to be removed.
        component: String,
        /// One that requires it.
        by: String,
    },

    /// Components require each other, along this path.
    #[error("requirements form a cycle, `{}`; drop one of them", .0.join("` requires `"))]
    RequirementCycle(Vec<String>),

    /// An entity cannot be its own ancestor.
    #[error("entity {parent} cannot be the parent of {entity}, which would be its own ancestor")]
    #[non_exhaustive]
    HierarchyCycle {
        /// The entity that was to be moved.
        entity: Entity,
        /// It, or one of its descendants.
        parent: Entity,
    },

    /// A root has no siblings.
    #[error("entity {0} has no parent, so nothing can be placed before it")]
    NoParent(Entity),

    /// The commands of hooks kept firing hooks: for 1,000 rounds, or until one round had over 2²⁰
    /// commands and over 16 times as many as the first. The commands still waiting were dropped.
    #[error(
        "the hooks of `{component}` are still issuing commands after {rounds} rounds \
         ({commands} waiting); hooks that trigger each other must come to an end"
    )]
    #[non_exhaustive]
    RunawayHooks {
        /// The component whose hook issued the last command.
        component: String,
        /// The rounds that were applied.
        rounds: usize,
        /// The commands that were dropped.
        commands: usize,
    },

    /// The allocator refused, or the world would pass 2³² − 1 entities.
    #[error("out of memory while adding {0} to the rows of a table")]
    OutOfMemory(usize),

    /// A mistake in the program, such as conflicting access or a cycle in the ordering. The
    /// message names the system, the component and the fix.
    #[error("{0}")]
    Invalid(String),

    /// A name or a value does not fit the schema, or a value cannot be saved.
    #[error("{0}")]
    Value(String),

    /// A scene cannot be read or loaded.
    #[error("{}{cause}", line.map_or(String::new(), |line| format!("line {line}: ")))]
    #[non_exhaustive]
    Scene {
        /// The line of its text, counted from 1, unless the fault is the whole scene's.
        line: Option<usize>,
        /// What is wrong, with the entity, the component and the field.
        cause: String,
    },

    /// A checkpoint is damaged, or does not fit this program.
    #[error("{0}")]
    Checkpoint(String),

    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),

    /// A queue passed [`Settings::queue_limit`](crate::Settings::queue_limit). Nothing was dropped.
    #[error(
        "system `{system}` has {waiting} {what} waiting, over the limit of {limit}; \
         run it more often, raise `Settings::queue_limit`, or call `World::forget_system`"
    )]
    #[non_exhaustive]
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
    #[non_exhaustive]
    System {
        /// The system's name.
        system: String,
        /// Its error.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl Error {
    /// Why a checkpoint cannot be divided in another way than it was written.
    pub(crate) fn indivisible(cause: &str) -> Self {
        Self::Checkpoint(format!(
            "the checkpoint resumes only on as many ranks as wrote it: {cause}"
        ))
    }
}
