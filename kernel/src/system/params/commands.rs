//! Changes to the world's structure, put off to the end of the stage.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use crate::query::Source;
use crate::system::param::{GeneralParam, Param, Row, RowParam};
use crate::system::{Births, CommandBuffer, Setup, no_span};
use crate::{Bundle, Component, Entity, Event, Key, Result, World};

/// Asks for changes that take effect at the end of the stage.
///
/// They are applied in the order of issuing system, the issuing entity's key, and issuing. Each does
/// what the [`World`] call of its name does. One whose entity is gone by then is skipped and
/// [counted](World::skipped_commands); any other failure fails the step.
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Energy(f32);
/// # #[derive(Component, Clone)] struct Newborn;
/// fn divide(energy: &mut Energy, mut commands: Commands) {
///     energy.0 /= 2.0;
///     let child = commands.spawn(energy.clone());
///     commands.insert(child, Newborn);
/// }
/// # Schedule::new().each(divide).step(&mut World::new()).unwrap();
/// ```
pub struct Commands<'a> {
    buffer: &'a mut CommandBuffer,
    sender: Key,
    /// Whether the sender has a `Key` component, and so hands one down.
    keyed: bool,
    spawns: u32,
}

/// An entity that will be spawned. It has no id yet, but later commands of the same call can use it.
#[derive(Clone, Copy, Debug)]
pub struct Spawned<'a> {
    number: u32,
    commands: PhantomData<&'a ()>,
}

/// What a command applies to: an [`Entity`] or a [`Spawned`].
#[derive(Clone, Copy, Debug)]
pub struct Target<'a>(Whom, PhantomData<&'a ()>);

#[derive(Clone, Copy, Debug)]
enum Whom {
    Existing(Entity),
    Spawned(u32),
}

impl From<Entity> for Target<'_> {
    #[inline]
    fn from(entity: Entity) -> Self {
        Self(Whom::Existing(entity), PhantomData)
    }
}

impl<'a> From<Spawned<'a>> for Target<'a> {
    #[inline]
    fn from(spawned: Spawned<'a>) -> Self {
        Self(Whom::Spawned(spawned.number), PhantomData)
    }
}

impl Whom {
    /// The entity, if it exists. The call that issued the command had made `spawns` by then.
    #[inline]
    fn find(self, births: &Births, spawns: u32, world: &World) -> Option<Entity> {
        let entity = match self {
            Self::Existing(entity) => entity,
            Self::Spawned(number) => births.among_last(spawns, number)?,
        };
        world.contains(entity).then_some(entity)
    }
}

impl<'a> Commands<'a> {
    #[inline(always)]
    pub(crate) fn new(buffer: &'a mut CommandBuffer, sender: Key, keyed: bool) -> Self {
        Self { buffer, sender, keyed, spawns: 0 }
    }

    /// Makes an entity. If the issuing entity has a [`Key`] component and the bundle has none, the new
    /// one gets a key derived from its parent's, the step, the system and its place among the births.
    pub fn spawn(&mut self, bundle: impl Bundle) -> Spawned<'a> {
        let parent = self.keyed.then_some(self.sender);
        self.buffer.push(self.sender, None, move |births, world| {
            let entity = match parent.filter(|_| bundle.key().is_none()) {
                Some(parent) => world.spawn((births.offspring_key(parent, world), bundle))?,
                None => world.spawn(bundle)?,
            };
            births.entities.push(entity);
            Ok(())
        });
        self.spawns += 1;
        Spawned { number: self.spawns - 1, commands: PhantomData }
    }

    /// Removes an entity and its descendants.
    #[inline]
    pub fn despawn(&mut self, target: impl Into<Target<'a>>) {
        self.queue(target, World::despawn);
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

    /// Makes an entity the last child of another. It is skipped if either is gone.
    pub fn set_parent(&mut self, child: impl Into<Target<'a>>, parent: impl Into<Target<'a>>) {
        self.relate([child.into().0, parent.into().0], World::set_parent);
    }

    /// Makes an entity the sibling just before another. It is skipped if either is gone.
    pub fn place_before(&mut self, target: impl Into<Target<'a>>, sibling: impl Into<Target<'a>>) {
        self.relate([target.into().0, sibling.into().0], World::place_before);
    }

    fn relate(&mut self, pair: [Whom; 2], action: fn(&mut World, Entity, Entity) -> Result<()>) {
        let spawns = self.spawns;
        self.buffer.push(self.sender, None, move |births, world| {
            match pair.map(|whom| whom.find(births, spawns, world)) {
                [Some(first), Some(second)] => action(world, first, second)?,
                _ => world.skipped_commands += 1,
            }
            Ok(())
        });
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
        let (Target(whom, _), spawns) = (target.into(), self.spawns);
        let existing = if let Whom::Existing(entity) = whom { Some(entity) } else { None };
        self.buffer.push(self.sender, existing, move |births, world| {
            match whom.find(births, spawns, world) {
                Some(entity) => action(world, entity)?,
                None => world.skipped_commands += 1,
            }
            Ok(())
        });
    }
}

impl Param for Commands<'_> {
    type Item<'a> = Commands<'a>;
    type State = ();
    type Buffer = CommandBuffer;

    fn init(setup: &mut Setup<'_>) -> Result<()> {
        setup.once("Commands")
    }

    #[inline]
    fn commands(buffer: &mut CommandBuffer) -> Option<&mut CommandBuffer> {
        Some(buffer)
    }
}

impl GeneralParam for Commands<'_> {
    #[inline]
    unsafe fn get<'a>(_: &'a (), buffer: &'a mut CommandBuffer, _: &'a World) -> Self::Item<'a> {
        Commands::new(buffer, Key(0), false)
    }
}

impl RowParam for Commands<'_> {
    /// With whether the table is keyed.
    type Cursor<'w> = (&'w mut CommandBuffer, bool);
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        _: &'w (),
        buffer: &'w mut CommandBuffer,
        _: &'w World,
        source: Source<'w>,
    ) -> Self::Cursor<'w> {
        (buffer, source.table.is_keyed())
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(
        (buffer, keyed): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        row: Row,
    ) -> Self::Item<'a> {
        Commands::new(buffer, row.key, *keyed)
    }
}
