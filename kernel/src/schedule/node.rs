//! One system in a schedule, with all that was said of it.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::profile::Tally;
use crate::component::name_of;
use crate::system::{
    Access, CommandBuffer, CommandQueue, GeneralSystem, Kind, RowSystem, Setup, Verdict,
};
use crate::world::Code;
use crate::{Error, Result, World};

/// The stage of the components that update themselves.
pub(super) const UPDATE_STAGE: usize = 0;
/// The first stage that users add to.
pub(super) const FIRST_STAGE: usize = 1;

pub(super) enum Body {
    /// A row system or a handler.
    Rows(Box<dyn RowSystem>, Kind),
    General(Box<dyn GeneralSystem>),
    Exclusive(Box<dyn Fn(&mut World) -> Verdict + Send + Sync>),
}

impl Body {
    pub(super) fn for_each_command_buffer(&mut self, visit: &mut dyn FnMut(&mut CommandBuffer)) {
        match self {
            Self::Rows(system, _) => system.for_each_command_buffer(visit),
            Self::General(system) => system.for_each_command_buffer(visit),
            Self::Exclusive(_) => {}
        }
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
    pub(super) code: Code,
    pub(super) given_name: Arc<str>,
    /// Its name in the world, which no other system has.
    pub(super) name: Arc<str>,
    /// Its position as written.
    pub(super) written: usize,
    /// Its position once `before` and `after` are heeded.
    pub(super) rank: usize,
    pub(super) stage: usize,
    pub(super) before: Vec<Label>,
    pub(super) after: Vec<Label>,
    /// The ranks of the systems that `before` and `after` put ahead of it.
    pub(super) follows: Vec<usize>,
    /// With that of its conditions.
    pub(super) access: Access,
    pub(super) commands: Option<Box<CommandQueue>>,
    pub(super) tally: Tally,
}

impl Node {
    pub(super) fn new(
        body: Body,
        code: Code,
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
            rank: written,
            stage,
            before: Vec::new(),
            after: Vec::new(),
            follows: Vec::new(),
            access: Access::default(),
            commands: None,
            tally: Tally::default(),
        }
    }

    pub(super) fn bind(&mut self, world: &mut World) -> Result<()> {
        let kind = if let Body::Rows(_, kind) = self.body { kind } else { Kind::General };
        let mut setup = Setup::new(world, kind, self.name.clone());
        match &mut self.body {
            Body::Rows(system, _) => system.bind(&mut setup)?,
            Body::General(system) => system.bind(&mut setup)?,
            Body::Exclusive(_) => {}
        }
        self.access = setup.finish()?;
        for (number, condition) in (1..).zip(&mut self.conditions) {
            let mut setup = Setup::new(world, Kind::Condition(number), self.name.clone());
            condition.bind(&mut setup)?;
            let access = setup.finish()?;
            self.access.claims.extend(access.claims);
            self.access.previous.extend(access.previous);
        }
        self.commands =
            self.access.issues_commands.then(|| Box::new(CommandQueue::new(&self.name)));
        Ok(())
    }

    /// Calls its conditions, and sets and returns `due`.
    ///
    /// # Safety
    /// It is bound to this world's epoch, and the caller holds its access.
    #[inline]
    pub(super) unsafe fn is_due(&mut self, world: &World) -> bool {
        self.due = true;
        for condition in &mut self.conditions {
            // SAFETY: the node's access includes the condition's.
            self.due &= matches!(unsafe { condition.run(world) }, Ok(true));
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
