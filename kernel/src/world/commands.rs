//! The commands that systems and hooks can issue. Each puts off the [`World`] call of its name.

use super::World;
use crate::access::Core;
use crate::base::{Entity, Result};
use crate::persist::State;
use crate::storage::{Bundle, Component, Event, IsPlain, Storage};
use crate::system::{CommandTarget, Commands, Spawned, Target};

impl CommandTarget for World {
    #[inline]
    fn core(&mut self) -> &mut Core {
        &mut self.state.core
    }

    #[inline]
    fn spawn(&mut self, bundle: impl Bundle) -> Result<Entity> {
        Self::spawn(self, bundle)
    }

    #[inline]
    fn despawn(&mut self, entity: Entity) -> Result<()> {
        Self::despawn(self, entity)
    }

    fn storage_and_what_is_plain(&mut self) -> (&mut Storage, impl IsPlain) {
        let State { core, model, .. } = &mut self.state;
        model.sync_with_storage(core);
        (&mut core.storage, |table, entity| model.has_no_part_in(table, entity))
    }
}

impl World {
    /// How often a command left an entity without a parent, because the one that it was to get was gone.
    ///
    /// That happens when one system despawns an entity, and a later one of the stage spawns a child for
    /// it. [`dispose`](Self::dispose) takes such a child along.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Component, Clone)] struct Hen;
    /// fn die(hen: Entity, _: With<Hen>, mut commands: Commands) { commands.despawn(hen); }
    /// fn lay(hen: Entity, _: With<Hen>, mut commands: Commands) {
    ///     let egg = commands.spawn(());
    ///     commands.set_parent(egg, hen);
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn(Hen)?;
    /// Schedule::new().each(die).each(lay).step(&mut world)?;
    /// assert_eq!(world.orphans(), 1);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn orphans(&self) -> u64 {
        self.state.model.orphans
    }

    fn count_orphan(&mut self, child: Entity) {
        let orphans = self.orphans().saturating_add(self.storage().parent(child).is_none().into());
        self.state.model.orphans = orphans;
    }
}

impl<'a> Commands<'a> {
    /// Makes an entity. If the issuing entity has a [`Key`](crate::Key) component and the bundle has none, the new
    /// one gets a key derived from its parent's, the step, the system and its place among the births.
    pub fn spawn(&mut self, bundle: impl Bundle) -> Spawned<'a> {
        self.push_spawn::<World>(bundle)
    }

    /// Removes an entity and its descendants.
    #[inline]
    pub fn despawn(&mut self, target: impl Into<Target<'a>>) {
        self.push_despawn::<World>(target.into());
    }

    /// Adds or overwrites components.
    #[inline]
    pub fn insert(&mut self, target: impl Into<Target<'a>>, bundle: impl Bundle) {
        self.queue(target, |world, entity| world.insert(entity, bundle));
    }

    /// Removes components.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, target: impl Into<Target<'a>>) {
        self.queue(target, World::remove::<B>);
    }

    /// Removes `Old` and inserts `new` in one move.
    #[inline]
    pub fn replace<Old: Bundle>(&mut self, target: impl Into<Target<'a>>, new: impl Bundle) {
        self.queue(target, |world, entity| world.replace::<Old>(entity, new));
    }

    /// Enables or disables an entity.
    #[inline]
    pub fn set_enabled(&mut self, target: impl Into<Target<'a>>, enabled: bool) {
        self.queue(target, move |world, entity| world.set_enabled(entity, enabled));
    }

    /// Enables or disables one component.
    #[inline]
    pub fn set_component_enabled<C: Component>(
        &mut self,
        target: impl Into<Target<'a>>,
        enabled: bool,
    ) {
        self.queue(target, move |world, entity| world.set_component_enabled::<C>(entity, enabled));
    }

    /// Mutes or unmutes an entity for one event.
    #[inline]
    pub fn set_muted<E: Event>(&mut self, target: impl Into<Target<'a>>, muted: bool) {
        self.queue(target, move |world, entity| world.set_muted::<E>(entity, muted));
    }

    /// Makes an entity the last child of another. It is skipped if either is gone, and a child that so
    /// stays without any parent is [counted](World::orphans).
    pub fn set_parent(&mut self, child: impl Into<Target<'a>>, parent: impl Into<Target<'a>>) {
        self.push_pair([child.into(), parent.into()], World::set_parent, World::count_orphan);
    }

    /// Makes an entity the sibling just before another. It is skipped, and counted, as
    /// [`set_parent`](Self::set_parent) is.
    pub fn place_before(&mut self, target: impl Into<Target<'a>>, sibling: impl Into<Target<'a>>) {
        self.push_pair([target.into(), sibling.into()], World::place_before, World::count_orphan);
    }

    /// Makes an entity a root.
    pub fn remove_parent(&mut self, target: impl Into<Target<'a>>) {
        self.queue(target, World::remove_parent);
    }

    /// Gives an entity a tag, or takes it away.
    pub fn set_tag(
        &mut self,
        target: impl Into<Target<'a>>,
        tag: impl AsRef<str> + Send + 'static,
        carried: bool,
    ) {
        self.queue(target, move |world, entity| world.set_tag(entity, tag.as_ref(), carried));
    }

    /// Despawns an entity at the end of the step.
    pub fn dispose(&mut self, target: impl Into<Target<'a>>) {
        self.queue(target, World::dispose);
    }

    /// Removes a component at the end of the step, if the entity has it.
    pub fn dispose_component<C: Component>(&mut self, target: impl Into<Target<'a>>) {
        self.queue(target, World::dispose_component::<C>);
    }

    /// Any other change: calls `action` with the world and the target's id. It is the way to store the
    /// id of a new entity.
    #[inline]
    pub fn queue(
        &mut self,
        target: impl Into<Target<'a>>,
        action: impl FnOnce(&mut World, Entity) -> Result<()> + Send + 'static,
    ) {
        self.push(target.into(), action);
    }
}
