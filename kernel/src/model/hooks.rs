//! Lifecycle hooks, and calling them.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Hierarchy, Model, Through};
use crate::access::{Core, CoreView};
use crate::base::{Entity, Key, Result, Rng};
use crate::storage::{Component, ComponentRef, Description, Mutable, Resource};
use crate::system::Commands;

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
    /// It has been added to its entity, and its bindings point at what is active now. Even a required one
    /// may still be empty; it has its target by `activated`.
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
    others: CoreView<'a>,
    model: &'a Model,
}

impl<'a> Hook<'a> {
    /// A component of any entity, active or not.
    pub fn get<C: Component>(&self, entity: Entity) -> Option<&'a C> {
        self.others.get(entity)
    }

    /// The key of the component's entity.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Component, Clone)] struct Widowed { of: Key }
    /// #[derive(Component, Clone)]
    /// struct Spouse(Key);
    ///
    /// impl Hooks for Spouse {
    ///     fn removing(&mut self, mut hook: Hook) {
    ///         if let Some(spouse) = hook.find(self.0) {
    ///             let of = hook.key();
    ///             hook.commands.insert(spouse, Widowed { of });
    ///         }
    ///     }
    /// }
    /// ```
    pub fn key(&self) -> Key {
        self.others.storage().key(self.entity).expect("a hook's entity is alive")
    }

    /// The entity that has a key.
    ///
    /// [`key`](Self::key) has an example.
    pub fn find(&self, key: Key) -> Option<Entity> {
        self.others.storage().find(key)
    }

    /// A resource.
    pub fn resource<R: Resource>(&self) -> Result<&'a R> {
        self.others.resource()
    }

    /// How entities are related, and their tags.
    pub fn hierarchy(&self) -> Hierarchy<'a> {
        self.model.hierarchy(self.others.storage())
    }

    /// Reads through bindings to `T`.
    pub fn through<T: ?Sized + 'static>(&self) -> Through<'a, T> {
        self.model.through(self.others)
    }

    /// The entity's random stream called `name` in the current step.
    pub fn rng(&self, name: &str) -> Rng {
        self.others.rng(name).fork(self.key().0)
    }
}

#[derive(Clone, Copy)]
pub(super) enum HookKind {
    Added,
    Activated,
    Deactivated,
    Removing,
    Loaded,
    Saving,
    Saved,
}

/// Calls one of the hooks of a component of one type.
#[derive(Clone, Copy)]
pub(super) struct CallHook(fn(&mut dyn Any, HookKind, Hook<'_>));

impl<C: Hooks> Description<C> {
    /// It has hooks.
    pub fn detect_hooks(&mut self) {
        self.extend(CallHook(call_hook::<C>));
    }
}

fn call_hook<C: Hooks>(component: &mut dyn Any, kind: HookKind, hook: Hook<'_>) {
    let component: &mut C = component.downcast_mut().expect("hooks are per type");
    match kind {
        HookKind::Added => component.added(hook),
        HookKind::Activated => component.activated(hook),
        HookKind::Deactivated => component.deactivated(hook),
        HookKind::Removing => component.removing(hook),
        HookKind::Loaded => component.loaded(hook),
        HookKind::Saving => component.saving(hook),
        HookKind::Saved => component.saved(hook),
    }
}

impl Model {
    /// Calls one hook of a component, if it has hooks. That counts as a write to it.
    pub(super) fn fire(&mut self, core: &mut Core, part: ComponentRef, kind: HookKind) {
        let hooks = self.info(part.component).hooks;
        let Some(CallHook(call)) = hooks.filter(|_| !self.hooks_off) else { return };
        let mut buffer = self.hook_commands.waiting.take().unwrap_or_default();
        let issued_before = buffer.len();
        let (table, _, row) = core.storage.part(part.entity, part.component).expect("it exists");
        let commands = Commands::new(&mut buffer, table.keys()[row], table.is_keyed());
        let (component, others) = core.split_off(part);
        let hook = Hook { entity: part.entity, commands, others, model: self };
        let outcome = catch_unwind(AssertUnwindSafe(|| call(component, kind, hook)));
        self.hook_commands.hold_panic(outcome);
        if buffer.len() > issued_before {
            self.hook_commands.last_issuer = Some(self.info(part.component).name.clone());
        }
        self.hook_commands.waiting = Some(buffer);
    }
}
