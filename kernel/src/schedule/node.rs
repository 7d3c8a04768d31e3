//! One system in a schedule, with all that was said of it.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::profile::Cost;
use crate::access::{Access, Setup, SystemKind, SystemType, WorldCell};
use crate::base::{Error, Result, name_of};
use crate::persist::State;
use crate::system::{
    CommandBuffer, CommandQueue, GeneralSystem, RowSystem, SystemResult, TurnSystem,
};
use crate::world::World;

/// The stage of the components that update themselves.
pub(super) const UPDATE_STAGE: usize = 0;
/// The first stage that users add to.
pub(super) const FIRST_STAGE: usize = 1;

pub(super) enum Body {
    /// A row system or a handler.
    Rows(Box<dyn RowSystem>, SystemKind),
    General(Box<dyn GeneralSystem>),
    InTurn(Box<dyn TurnSystem>),
    Exclusive(Box<dyn Fn(&mut World) -> SystemResult + Send + Sync>),
}

impl Body {
    pub(super) fn for_each_command_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer)) {
        match self {
            Self::Rows(system, _) => system.for_each_command_buffer(visit),
            Self::General(system) => system.for_each_command_buffer(visit),
            Self::InTurn(_) | Self::Exclusive(_) => {}
        }
    }

    /// Whether it has a stage to itself.
    pub(super) fn is_alone(&self) -> bool {
        matches!(self, Self::InTurn(_) | Self::Exclusive(_))
    }
}

/// How `before` and `after` refer to systems.
pub(super) struct Label {
    /// `None` if it was given by name.
    pub(super) code: Option<TypeId>,
    pub(super) name: String,
}

impl Label {
    pub(super) fn of<S: Any>(system: S) -> Self {
        let system: &dyn Any = &system;
        let name = system.downcast_ref::<&str>().map(|&name| name.to_owned());
        match name.or_else(|| system.downcast_ref().cloned()) {
            Some(name) => Self { code: None, name },
            None => Self { code: Some(TypeId::of::<S>()), name: name_of::<S>() },
        }
    }
}

pub(super) struct Node {
    pub(super) body: Body,
    pub(super) conditions: Vec<Box<dyn GeneralSystem>>,
    /// Whether its conditions hold in this step.
    pub(super) due: bool,
    pub(super) code: SystemType,
    pub(super) given_name: Arc<str>,
    /// Its name in the world, which no other system has.
    pub(super) name: Arc<str>,
    /// Its position as written.
    pub(super) written: usize,
    /// Its position once `before` and `after` are heeded.
    pub(super) sequence: usize,
    pub(super) stage: usize,
    pub(super) before: Vec<Label>,
    pub(super) after: Vec<Label>,
    /// The `sequence` of each of the systems that `before` and `after` put ahead of it.
    pub(super) follows: Vec<usize>,
    /// With that of its conditions.
    pub(super) access: Access,
    pub(super) commands: Option<Box<CommandQueue>>,
    /// The component whose copy for `Previous` it takes anew.
    pub(super) remembers: Option<TypeId>,
    pub(super) cost: Cost,
}

impl Node {
    pub(super) fn new(
        body: Body,
        code: SystemType,
        name: Arc<str>,
        written: usize,
        stage: usize,
    ) -> Self {
        Self {
            body,
            conditions: Vec::new(),
            due: false,
            code,
            given_name: name.clone(),
            name,
            written,
            sequence: written,
            stage,
            before: Vec::new(),
            after: Vec::new(),
            follows: Vec::new(),
            access: Access::default(),
            commands: None,
            remembers: None,
            cost: Cost::default(),
        }
    }

    pub(super) fn bind(&mut self, world: &mut World) -> Result<()> {
        let State { core, model, .. } = &mut world.state;
        let kind = match self.body {
            Body::Rows(_, kind) => kind,
            Body::InTurn(_) => SystemKind::InTurn,
            Body::General(_) | Body::Exclusive(_) => SystemKind::General,
        };
        let mut setup = Setup::new(core, model, kind, self.name.clone());
        match &mut self.body {
            Body::Rows(system, _) => system.bind(&mut setup)?,
            Body::General(system) => system.bind(&mut setup)?,
            Body::InTurn(system) => system.bind(&mut setup)?,
            Body::Exclusive(_) => {}
        }
        self.access = setup.finish()?;
        for (number, condition) in (1..).zip(&mut self.conditions) {
            let mut setup =
                Setup::new(core, model, SystemKind::Condition(number), self.name.clone());
            condition.bind(&mut setup)?;
            self.access.include(setup.finish()?);
        }
        self.commands =
            self.access.issues_commands.then(|| Box::new(CommandQueue::new(&self.name)));
        Ok(())
    }

    /// Calls its conditions, and sets and returns `due`.
    #[inline]
    pub(super) fn is_due(&mut self, world: WorldCell<'_>) -> bool {
        self.due = true;
        for condition in &mut self.conditions {
            self.due &= matches!(condition.run(world), Ok(true));
        }
        self.due
    }

    #[cold]
    pub(super) fn failure(
        &self,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Error {
        Error::System { system: self.name.to_string(), cause: cause.into() }
    }
}

/// A sort takes long to compile, so all who sort nodes share this one.
pub(super) fn sort_nodes(nodes: &mut [Node], key: &dyn Fn(&Node) -> (usize, usize)) {
    nodes.sort_unstable_by_key(key);
}
