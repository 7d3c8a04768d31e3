//! Changes to the world's structure, put off to the end of the stage.
//!
//! The methods that users call name the world, so they are in `world/commands.rs`.

use std::marker::PhantomData;

use crate::access::{Core, Setup, WorldCell};
use crate::base::{Entity, Key, Result};
use crate::query::TableRef;
use crate::storage::Bundle;
use crate::system::births::Births;
use crate::system::{
    CommandBuffer, CommandTarget, GeneralParam, Param, Row, RowParam, Turn, TurnParam, no_span,
};

/// Asks for changes that take effect at the end of the stage.
///
/// They are applied in the order of issuing system, the issuing entity's key, and issuing. Each does
/// what the [`World`](crate::World) call of its name does. One whose entity is gone by then is skipped and
/// [counted](crate::World::skipped_commands); any other failure fails the step.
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
    /// The ids of a row system's table, and the sender's row.
    own: (&'a [Entity], usize),
}

/// An entity that will be spawned. It has no id yet, but later commands of the same call can use it.
#[derive(Clone, Copy, Debug)]
pub struct Spawned<'a> {
    number: u32,
    commands: PhantomData<&'a ()>,
}

/// What a command applies to: an [`Entity`] or a [`Spawned`].
#[derive(Clone, Copy, Debug)]
pub struct Target<'a>(TargetId, PhantomData<&'a ()>);

#[derive(Clone, Copy, Debug)]
enum TargetId {
    Existing(Entity),
    Spawned(u32),
}

impl From<Entity> for Target<'_> {
    #[inline]
    fn from(entity: Entity) -> Self {
        Self(TargetId::Existing(entity), PhantomData)
    }
}

impl<'a> From<Spawned<'a>> for Target<'a> {
    #[inline]
    fn from(spawned: Spawned<'a>) -> Self {
        Self(TargetId::Spawned(spawned.number), PhantomData)
    }
}

impl TargetId {
    /// The entity, if it exists. The call that issued the command had made `spawns` by then.
    #[inline]
    fn find(self, births: &Births, spawns: u32, core: &Core) -> Option<Entity> {
        let entity = match self {
            Self::Existing(entity) => entity,
            Self::Spawned(number) => births.among_last(spawns, number)?,
        };
        core.storage.contains(entity).then_some(entity)
    }
}

impl<'a> Commands<'a> {
    #[inline(always)]
    pub(crate) fn new(buffer: &'a mut CommandBuffer, sender: Key, keyed: bool) -> Self {
        Self { buffer, sender, keyed, spawns: 0, own: (&[], 0) }
    }

    #[inline]
    pub(crate) fn push_spawn<W: CommandTarget>(&mut self, bundle: impl Bundle) -> Spawned<'a> {
        let inherits = self.keyed && bundle.key().is_none();
        self.buffer.push_spawn::<W>(self.sender, inherits, bundle);
        self.spawns += 1;
        Spawned { number: self.spawns - 1, commands: PhantomData }
    }

    #[inline]
    pub(crate) fn push_despawn<W: CommandTarget>(&mut self, target: Target<'a>) {
        match target.0 {
            TargetId::Existing(entity) => {
                let (ids, row) = self.own;
                self.buffer.push_despawn(self.sender, entity, ids.get(row) == Some(&entity));
            }
            TargetId::Spawned(_) => self.push(target, W::despawn),
        }
    }

    /// A command that is skipped if its entity is gone.
    #[inline]
    pub(crate) fn push<W: CommandTarget>(
        &mut self,
        Target(target, _): Target<'a>,
        action: impl FnOnce(&mut W, Entity) -> Result<()> + Send + 'static,
    ) {
        let spawns = self.spawns;
        let touches = if let TargetId::Existing(entity) = target { Some(entity) } else { None };
        self.buffer.push(self.sender, touches, move |births, world: &mut W| {
            match target.find(births, spawns, world.core()) {
                Some(entity) => action(world, entity)?,
                None => world.core().skipped_commands += 1,
            }
            Ok(())
        });
    }

    /// A command that is for no entity.
    pub(crate) fn push_for_world<W: CommandTarget>(
        &mut self,
        action: impl FnOnce(&mut W) -> Result<()> + Send + 'static,
    ) {
        self.buffer.push(self.sender, None, move |_, world: &mut W| action(world));
    }

    /// A command that is skipped if either of two entities is gone. If only the second is, the first is
    /// given to `left_alone`.
    pub(crate) fn push_pair<W: CommandTarget>(
        &mut self,
        pair: [Target<'a>; 2],
        action: fn(&mut W, Entity, Entity) -> Result<()>,
        left_alone: fn(&mut W, Entity),
    ) {
        let (pair, spawns) = (pair.map(|target| target.0), self.spawns);
        self.buffer.push(self.sender, None, move |births, world: &mut W| {
            match pair.map(|target| target.find(births, spawns, world.core())) {
                [Some(first), Some(second)] => action(world, first, second)?,
                [first, _] => {
                    world.core().skipped_commands += 1;
                    first.inspect(|&first| left_alone(world, first));
                }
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
    fn get<'a>(_: &'a mut (), buffer: &'a mut CommandBuffer, _: WorldCell<'a>) -> Self::Item<'a> {
        Commands::new(buffer, Key(0), false)
    }
}

impl TurnParam for Commands<'_> {
    #[inline]
    fn in_turn<'a>(
        _: &'a mut (),
        buffer: &'a mut CommandBuffer,
        _: WorldCell<'a>,
        turn: Turn<'a>,
    ) -> Self::Item<'a> {
        Commands::new(buffer, turn.key(), turn.source().table.is_keyed())
    }
}

impl RowParam for Commands<'_> {
    /// The task's buffer, whether the table has a `Key` column, and its ids.
    type Cursor<'w> = (&'w mut CommandBuffer, bool, &'w [Entity]);
    const READS_KEY: bool = true;
    no_span!();

    #[inline]
    fn open<'w>(
        _: &'w (),
        buffer: &'w mut CommandBuffer,
        _: WorldCell<'w>,
        source: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        (buffer, source.table.is_keyed(), source.table.entities())
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        (buffer, keyed, ids): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        row: Row<'_>,
    ) -> Self::Item<'a> {
        Commands { own: (ids, row.number()), ..Commands::new(buffer, row.key(), *keyed) }
    }
}
