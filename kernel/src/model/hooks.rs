//! Lifecycle hooks, and the commands that they issue.
#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::{Hierarchy, Part, Through};
use crate::busy::Busy;
use crate::storage::{Change, ComponentId};
use crate::system::{CommandBuffer, CommandQueue};
use crate::{Commands, Component, Entity, Error, Mutable, Resource, Result, Rng, World};

/// How often in a row the commands of hooks may make hooks issue commands.
const MOST_ROUNDS: usize = 1000;
/// A later round may have this many commands, or 16 times as many as the first if that is more.
const MOST_COMMANDS: usize = 1 << 20;

/// What a component does when its circumstances change. Implementing the trait is all it takes.
///
/// A component hears `added`, then `activated` and `deactivated` in strict alternation, then
/// `removing`. Overwriting it with `insert` ends one such life and begins another.
///
/// Set-up goes from parents to children, and a component comes after those that it requires and after
/// the target of a required single binding. Teardown is the mirror image.
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Glow;
/// #[derive(Component, Clone)]
/// struct Lamp;
///
/// impl Hooks for Lamp {
///     fn activated(&mut self, mut hook: Hook) {
///         hook.commands.insert(hook.entity, Glow);
///     }
///
///     fn deactivated(&mut self, mut hook: Hook) {
///         hook.commands.remove::<Glow>(hook.entity);
///     }
/// }
///
/// let mut world = World::new();
/// let lamp = world.spawn(Lamp)?;
/// assert!(world.has::<Glow>(lamp));
/// # Ok::<(), throng::Error>(())
/// ```
///
/// For a generic component, implement it for all the type arguments that the type itself allows.
#[expect(unused_variables, reason = "the names are the documentation's")]
pub trait Hooks: Mutable {
    /// It has been added to its entity, and its bindings are resolved.
    fn added(&mut self, hook: Hook<'_>) {}
    /// It has become active.
    fn activated(&mut self, hook: Hook<'_>) {}
    /// It is no longer active. Its single bindings still have their last targets.
    fn deactivated(&mut self, hook: Hook<'_>) {}
    /// It is about to be removed, or its entity to be despawned.
    fn removing(&mut self, hook: Hook<'_>) {}
    /// The scene that it is part of has been loaded, whole. This comes between `added` and `activated`.
    fn loaded(&mut self, hook: Hook<'_>) {}
    /// It is about to be saved in a scene.
    fn saving(&mut self, hook: Hook<'_>) {}
    /// It has been saved in a scene.
    fn saved(&mut self, hook: Hook<'_>) {}
}

/// What a hook can see and do. Its view of the world leaves out the component that it holds.
pub struct Hook<'a> {
    /// The component's entity.
    pub entity: Entity,
    /// They are applied as they were issued, before the call that fired the hook returns.
    pub commands: Commands<'a>,
    world: &'a World,
    held: Part,
}

impl<'a> Hook<'a> {
    /// A component of any entity, active or not.
    pub fn get<C: Component>(&self, entity: Entity) -> Option<&'a C> {
        let component = self.world.storage.registry.id::<C>()?;
        if (Part { entity, component }) == self.held { None } else { self.world.get(entity) }
    }

    /// A resource.
    pub fn resource<R: Resource>(&self) -> Result<&'a R> {
        self.world.resource()
    }

    /// How entities are related, and their tags.
    pub fn hierarchy(&self) -> Hierarchy<'a> {
        self.world.hierarchy()
    }

    /// Reads through bindings to `T`.
    pub fn through<T: ?Sized + 'static>(&self) -> Through<'a, T> {
        self.world.through().without(self.held)
    }

    /// The entity's random stream called `name` in the current step.
    pub fn rng(&self, name: &str) -> Rng {
        self.world.rng(name).fork(self.world.key(self.entity).map_or(0, |key| key.0))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Moment {
    Added,
    Activated,
    Deactivated,
    Removing,
    Loaded,
    Saving,
    Saved,
}

/// # Safety
/// The cell holds the component that the function is for, and nothing else can reach it.
pub(super) type CallHook = unsafe fn(*mut u8, Moment, Hook<'_>);

pub(super) unsafe fn call_hook<C: Hooks>(cell: *mut u8, moment: Moment, hook: Hook<'_>) {
    // SAFETY: the promise of `CallHook`'s caller.
    let component = unsafe { &mut *cell.cast::<C>() };
    match moment {
        Moment::Added => component.added(hook),
        Moment::Activated => component.activated(hook),
        Moment::Deactivated => component.deactivated(hook),
        Moment::Removing => component.removing(hook),
        Moment::Loaded => component.loaded(hook),
        Moment::Saving => component.saving(hook),
        Moment::Saved => component.saved(hook),
    }
}

#[derive(Default)]
pub(super) struct HookCommands {
    /// Taken out while a hook fills it.
    waiting: Option<CommandBuffer>,
    /// An emptied one, for the round after.
    spare: Option<CommandBuffer>,
    last_issuer: Option<ComponentId>,
    /// Whether a call further up the stack is applying them.
    applying: Busy,
    /// The lock only makes it `Sync`.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl World {
    /// Calls one hook of a component, if it has hooks. That counts as a write to it.
    pub(super) fn fire(&mut self, part: Part, moment: Moment) {
        let hooks = self.model.kind(part.component).behaviour.hooks;
        let Some(call) = hooks.filter(|_| !self.model.muffled) else { return };
        let mut buffer = self.model.hook_commands.waiting.take().unwrap_or_default();
        let issued_before = buffer.len();
        let (table, column, row) =
            self.storage.part(part.entity, part.component).expect("it exists");
        column.views(Change::Changed).iter().for_each(|view| view.mark(row));
        let commands = Commands::new(&mut buffer, table.keys()[row], table.is_keyed());
        let hook = Hook { entity: part.entity, commands, world: self, held: part };
        // SAFETY: the world is borrowed mutably, and the hook's view of it leaves out this cell.
        let panic = catch_unwind(AssertUnwindSafe(|| unsafe {
            call(column.buffer.cell(row), moment, hook)
        }));
        self.hold_panic(panic);
        if buffer.len() > issued_before {
            self.model.hook_commands.last_issuer = Some(part.component);
        }
        self.model.hook_commands.waiting = Some(buffer);
    }

    /// Whether the commands of hooks are being applied.
    pub(crate) fn is_applying_hook_commands(&self) -> bool {
        self.model.hook_commands.applying.is_entered()
    }

    /// Puts off a panic of user code until the operation is complete, so that the model stays whole.
    pub(super) fn hold_panic(&mut self, outcome: thread::Result<()>) {
        let held = self.model.hook_commands.panic.get_mut().unwrap_or_else(PoisonError::into_inner);
        *held = held.take().or(outcome.err());
    }

    /// Ends an operation: applies the commands of its hooks, and of the hooks that those fire, in a loop
    /// and not by recursion.
    pub(super) fn apply_hook_commands(&mut self) -> Result<()> {
        let commands = &mut self.model.hook_commands;
        if let Some(panic) = commands.panic.get_mut().unwrap_or_else(PoisonError::into_inner).take()
        {
            commands.waiting = None;
            resume_unwind(panic);
        }
        let first_round = commands.waiting.as_ref().map_or(0, CommandBuffer::len);
        let Some(_applying) = (first_round != 0).then(|| commands.applying.enter()).flatten()
        else {
            return Ok(());
        };
        let most_commands = MOST_COMMANDS.max(16 * first_round);
        let outcome = catch_unwind(AssertUnwindSafe(|| self.apply_rounds(most_commands)));
        if !matches!(outcome, Ok(Ok(()))) {
            self.model.hook_commands.waiting = None;
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn apply_rounds(&mut self, most_commands: usize) -> Result<()> {
        let mut queue = CommandQueue::new("hooks");
        for round in 0.. {
            let commands = &mut self.model.hook_commands;
            let Some(mut buffer) = commands.waiting.take_if(|waiting| waiting.len() != 0) else {
                break;
            };
            if round == MOST_ROUNDS || buffer.len() > most_commands {
                let issuer = commands.last_issuer.expect("a hook issued them");
                let component = self.model.kind(issuer).name.to_string();
                return Err(Error::RunawayHooks {
                    component,
                    rounds: round,
                    commands: buffer.len(),
                });
            }
            commands.waiting = commands.spare.take();
            queue.apply_as_issued(self, &mut buffer)?;
            self.model.hook_commands.spare = Some(buffer);
        }
        Ok(())
    }
}
