//! Everything that can go wrong.

use std::{fmt, io};

use super::{Entity, Key};

/// A result whose error is Throng's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call or a step failed. A call that fails leaves the world as it was, unless what failed
/// was a command of a hook that it fired.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The entity was despawned, or belongs to another world.
    Dead(Entity),

    /// The entity lacks a component that the call needs.
    #[non_exhaustive]
    MissingComponent {
        /// The entity.
        entity: Entity,
        /// The component's name.
        component: String,
    },

    /// None of the entity's components declares the event, so there is nothing to mute.
    #[non_exhaustive]
    NotAListener {
        /// The entity.
        entity: Entity,
        /// The event's name.
        event: String,
    },

    /// The world has no such resource.
    MissingResource(String),

    /// Another entity has this key.
    DuplicateKey(Key),

    /// A bundle holds one component type twice.
    DuplicateComponent(String),

    /// A component cannot be removed while another on its entity requires it.
    #[non_exhaustive]
    Required {
        /// The component that was to be removed.
        component: String,
        /// One that requires it.
        by: String,
    },

    /// Components require each other, along this path.
    RequirementCycle(Vec<String>),

    /// An entity cannot be its own ancestor.
    #[non_exhaustive]
    HierarchyCycle {
        /// The entity that was to be moved.
        entity: Entity,
        /// It, or one of its descendants.
        parent: Entity,
    },

    /// A root has no siblings.
    NoParent(Entity),

    /// The commands of hooks kept firing hooks: for 1,000 rounds, or until one round had over 2²⁰
    /// commands and over 16 times as many as the first. The commands still waiting were dropped.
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
    OutOfMemory(usize),

    /// A mistake in the program, such as conflicting access or a cycle in the ordering. The
    /// message names the system, the component and the fix.
    Invalid(String),

    /// A name or a value does not fit the schema, or a value cannot be saved.
    Value(String),

    /// A scene cannot be read or loaded.
    #[non_exhaustive]
    Scene {
        /// The line of its text, counted from 1, unless the fault is the whole scene's.
        line: Option<usize>,
        /// What is wrong, with the entity, the component and the field.
        cause: String,
    },

    /// A checkpoint is damaged, or does not fit this program.
    Checkpoint(String),

    /// Reading or writing failed.
    Io(io::Error),

    /// A queue passed [`Settings::queue_limit`](crate::Settings::queue_limit). Nothing was dropped.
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
    #[non_exhaustive]
    System {
        /// The system's name.
        system: String,
        /// Its error.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

// These three are written out because a derive crate would add to the kernel's build time.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dead(entity) => write!(f, "entity {entity} does not exist"),
            Self::MissingComponent { entity, component } => {
                write!(f, "entity {entity} has no `{component}`")
            }
            Self::NotAListener { entity, event } => {
                write!(f, "entity {entity} has no component that listens to `{event}`")
            }
            Self::MissingResource(name) => write!(
                f,
                "the world has no resource `{name}`; add it with `World::insert_resource`"
            ),
            Self::DuplicateKey(Key(key)) => write!(f, "two entities cannot share the key {key}"),
            Self::DuplicateComponent(name) => write!(
                f,
                "a bundle holds `{name}` twice; an entity has at most one component of a type"
            ),
            Self::Required { component, by } => write!(
                f,
                "`{component}` cannot be removed while `{by}` requires it; remove both together"
            ),
            Self::RequirementCycle(path) => write!(
                f,
                "requirements form a cycle, `{}`; drop one of them",
                path.join("` requires `")
            ),
            Self::HierarchyCycle { entity, parent } => write!(
                f,
                "entity {parent} cannot be the parent of {entity}, which would be its own ancestor"
            ),
            Self::NoParent(entity) => {
                write!(f, "entity {entity} has no parent, so nothing can be placed before it")
            }
            Self::RunawayHooks { component, rounds, commands } => write!(
                f,
                "the hooks of `{component}` are still issuing commands after {rounds} rounds \
                 ({commands} waiting); hooks that trigger each other must come to an end"
            ),
            Self::OutOfMemory(rows) => {
                write!(f, "out of memory while adding {rows} to the rows of a table")
            }
            Self::Invalid(cause)
            | Self::Value(cause)
            | Self::Checkpoint(cause)
            | Self::Scene { line: None, cause } => f.write_str(cause),
            Self::Scene { line: Some(line), cause } => write!(f, "line {line}: {cause}"),
            Self::Io(cause) => cause.fmt(f),
            Self::Backlog { system, what, waiting, limit } => write!(
                f,
                "system `{system}` has {waiting} {what} waiting, over the limit of {limit}; \
                 run it more often, raise `Settings::queue_limit`, or call `World::forget_system`"
            ),
            Self::System { system, cause } => write!(f, "system `{system}` failed: {cause}"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Io(cause) = self { cause.source() } else { None }
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}
