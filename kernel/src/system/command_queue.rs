//! Where commands wait, and how they are applied.
//!
//! Each task has a buffer. A command's closure or bundle lies in the buffer's arena, which is reset, not
//! freed, once the stage's commands are applied. Invariant: a [`Command`] never outlives its arena's contents.
//!
//! Commands are applied one by one, unless they are many and only spawn and despawn. Storage can then
//! take them as a batch, on all threads.
#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;
use std::mem;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bumpalo::Bump;

use super::births::{Births, OffspringKeys};
use super::command_order::CommandOrder;
use crate::access::Core;
use crate::base::{Entity, Key, Result, Threads, prefetch};
use crate::storage::{Bundle, Declined, IsPlain, Newborn, Request, Storage, Waiting, resize_list};

/// Births and deaths that are worth a batch.
const LEAST_BATCH: usize = 128;
/// After this many commands that cannot be part of a batch, the rest are taken to be alike.
const MOST_OBSTACLES: usize = 4;
/// Commands that are worth other threads.
const PARALLEL_COMMANDS: usize = 2048;
/// How many commands before its own each one's row is loaded.
const LOOK_AHEAD: usize = 6;

/// What commands are applied to. That is the world, which this layer cannot name.
pub(crate) trait CommandTarget: Any {
    fn core(&mut self) -> &mut Core;
    fn spawn(&mut self, bundle: impl Bundle) -> Result<Entity>;
    fn despawn(&mut self, entity: Entity) -> Result<()>;
    fn storage_and_what_is_plain(&mut self) -> (&mut Storage, impl IsPlain);
}

type Action = dyn FnMut(&mut Births, &mut dyn Any) -> Result<()> + Send;

/// A bundle that can be spawned by itself, or in a batch. Either takes it.
trait Spawn: Newborn {
    fn spawn(&mut self, world: &mut dyn Any, inherited: Option<Key>) -> Result<Entity>;
}

impl<B: Bundle, W: CommandTarget> Spawn for Waiting<B, W> {
    fn spawn(&mut self, world: &mut dyn Any, inherited: Option<Key>) -> Result<Entity> {
        let world: &mut W = world.downcast_mut().expect("there is one type of world");
        let bundle = self.0.take().expect("a command is applied once");
        match inherited {
            Some(key) => world.spawn((key, bundle)),
            None => world.spawn(bundle),
        }
    }
}

struct Command {
    sender: Key,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Despawn(Entity),
    Spawn {
        inherits: bool,
        bundle: NonNull<dyn Spawn>,
    },
    /// The slot of the entity that it applies to is loaded ahead. It need not exist.
    Other {
        slot: u32,
        action: NonNull<Action>,
    },
}

// SAFETY: a command owns its action or bundle, which is `Send`.
unsafe impl Send for Command {}
// SAFETY: only the queue reaches those, and no two of its tasks reach the same.
unsafe impl Sync for Command {}

impl Drop for Command {
    fn drop(&mut self) {
        // SAFETY: the command owns them, and its arena has not been reset.
        unsafe {
            match self.kind {
                Kind::Despawn(_) => {}
                Kind::Spawn { bundle, .. } => bundle.drop_in_place(),
                Kind::Other { action, .. } => action.drop_in_place(),
            }
        }
    }
}

#[derive(Default)]
pub struct CommandBuffer {
    /// Declared first, so that they are dropped before the arena.
    commands: Vec<Command>,
    /// Whether any neither spawns nor despawns.
    has_others: bool,
    /// Whether any may despawn another entity than its sender.
    has_killings: bool,
    /// Whether the queue took its list, the last time that it applied commands.
    is_lent: bool,
    arena: Bump,
}

// SAFETY: `&CommandBuffer` gives no access to the arena.
unsafe impl Sync for CommandBuffer {}

/// What pushes is out of line, so that a short system that calls it stays short enough to be inlined.
impl CommandBuffer {
    pub(crate) fn len(&self) -> usize {
        self.commands.len()
    }

    #[inline(never)]
    pub(super) fn push_despawn(&mut self, sender: Key, entity: Entity, is_sender: bool) {
        self.has_killings |= !is_sender;
        self.commands.push(Command { sender, kind: Kind::Despawn(entity) });
    }

    /// If it `inherits`, the new entity gets a key from its sender's.
    #[inline(never)]
    pub(super) fn push_spawn<W: CommandTarget>(
        &mut self,
        sender: Key,
        inherits: bool,
        bundle: impl Bundle,
    ) {
        let bundle: &mut dyn Spawn = self.arena.alloc(Waiting::<_, W>(Some(bundle), PhantomData));
        self.commands
            .push(Command { sender, kind: Kind::Spawn { inherits, bundle: bundle.into() } });
    }

    #[inline(never)]
    pub(super) fn push<W: CommandTarget>(
        &mut self,
        sender: Key,
        touches: Option<Entity>,
        action: impl FnOnce(&mut Births, &mut W) -> Result<()> + Send + 'static,
    ) {
        let mut action = Some(action);
        let action: &mut Action =
            self.arena.alloc(move |births: &mut Births, world: &mut dyn Any| {
                let world = world.downcast_mut().expect("there is one type of world");
                action.take().map_or(Ok(()), |action| action(births, world))
            });
        let slot = touches.map_or(u32::MAX, Entity::index);
        self.commands.push(Command { sender, kind: Kind::Other { slot, action: action.into() } });
        self.has_others = true;
    }

    /// Takes its list back. All the commands in that have been applied.
    fn reset(&mut self, mut applied: Vec<Command>) {
        // SAFETY: any list can be cut short. It skips dropping the commands, which hold nothing any more.
        unsafe { applied.set_len(0) };
        (self.commands, self.has_others, self.has_killings) = (applied, false, false);
        self.arena.reset();
    }
}

/// Applies one system's buffers.
pub(crate) struct CommandQueue {
    /// Empty except during `apply`.
    lists: Vec<Vec<Command>>,
    births: Births,
}

/// The memory for applying commands. A schedule's systems share it, so it is mostly in the cache.
#[derive(Default)]
pub(crate) struct CommandScratch {
    order: CommandOrder,
    /// What lies past the current batch means nothing.
    requests: Vec<Request>,
}

impl CommandQueue {
    pub(crate) fn new(system: &str) -> Self {
        Self { lists: Vec::new(), births: Births::new(system) }
    }

    /// `for_each_buffer` visits the buffers in the order of their rows. After a command fails, the
    /// rest are dropped.
    pub(crate) fn apply(
        &mut self,
        world: &mut impl CommandTarget,
        CommandScratch { order, requests }: &mut CommandScratch,
        threads: Threads,
        mut for_each_buffer: impl FnMut(&mut dyn FnMut(&mut CommandBuffer)),
    ) -> Result<()> {
        // A local, so that a panic drops the commands while their arenas are still borrowed.
        let mut lists = mem::take(&mut self.lists);
        let (mut has_others, mut has_killings) = (false, false);
        for_each_buffer(&mut |buffer| {
            buffer.is_lent = buffer.len() != 0;
            if buffer.is_lent {
                has_others |= buffer.has_others;
                has_killings |= buffer.has_killings;
                lists.push(mem::take(&mut buffer.commands));
            }
        });
        let threads =
            threads.only_if(lists.iter().map(Vec::len).sum::<usize>() >= PARALLEL_COMMANDS);
        order.sort(&lists, |command| command.sender, threads);
        let (command, count) = (order.of(&lists), order.len());
        if has_others || count < LEAST_BATCH {
            one_by_one(command, 0..count, &mut self.births, world)?;
        } else {
            resize_list(requests, count.max(requests.len()), Request::Despawn(Entity::NOBODY));
            let (requests, keys) = (&mut requests[..count], self.births.keys(world.core().steps));
            let may_repeat = list_requests(command, requests, &keys, threads) || has_killings;
            let births = &mut self.births;
            // SAFETY: the requests are those of the commands. Without killings, each entity is despawned only
            // by itself, so of two such commands one would not be its first.
            unsafe { in_batches(command, (requests, may_repeat), births, world, threads) }?;
        }
        let mut applied = lists.drain(..);
        for_each_buffer(&mut |buffer| {
            if buffer.is_lent {
                buffer.reset(applied.next().expect("each gave a list"));
            }
        });
        drop(applied);
        self.lists = lists;
        Ok(())
    }

    /// Applies one buffer's commands without sorting them. It is left empty, however that ends.
    pub(crate) fn apply_as_issued(
        &mut self,
        world: &mut impl CommandTarget,
        buffer: &mut CommandBuffer,
    ) -> Result<()> {
        let list = mem::take(&mut buffer.commands);
        one_by_one(|number| &list[number], 0..list.len(), &mut self.births, world)?;
        buffer.reset(list);
        Ok(())
    }
}

/// Applies `some` commands. `command` gives a different one for each number, which nobody else uses.
///
/// The commands before `some` have been applied, but the ids that they spawned are no longer known. So `some` may
/// start after 0 only if no command refers to such an id.
fn one_by_one<'a>(
    command: impl Fn(usize) -> &'a Command,
    some: Range<usize>,
    births: &mut Births,
    world: &mut impl CommandTarget,
) -> Result<()> {
    let mut last_sender = some.start.checked_sub(1).map(|last| command(last).sender);
    let earlier = last_sender.map_or(0, |sender| births_before(&command, some.start, sender));
    births.entities.resize(earlier, Entity::NOBODY);
    for number in some.clone() {
        // Keys are in no order in memory, so each command would wait for several cache misses.
        if number + 3 * LOOK_AHEAD < some.end {
            prefetch(command(number + 3 * LOOK_AHEAD));
            command(number + 2 * LOOK_AHEAD).load_indexes(births, world.core());
            world.core().storage.prefetch_row(command(number + LOOK_AHEAD).slot());
        }
        let &Command { sender, kind } = command(number);
        if last_sender.replace(sender) != Some(sender) {
            births.entities.clear();
        }
        match kind {
            Kind::Despawn(entity) if world.core().storage.contains(entity) => {
                world.despawn(entity)?
            }
            Kind::Despawn(_) => world.core().skipped_commands += 1,
            Kind::Spawn { inherits, mut bundle } => {
                let key = inherits.then(|| births.next_key(sender, world.core()));
                // SAFETY: the command owns the bundle, and its arena is reset only after this call.
                births.entities.push(unsafe { bundle.as_mut() }.spawn(world, key)?);
            }
            // SAFETY: as above.
            Kind::Other { mut action, .. } => (unsafe { action.as_mut() })(births, world)?,
        }
    }
    Ok(())
}

impl Command {
    #[inline]
    fn slot(&self) -> u32 {
        match self.kind {
            Kind::Despawn(entity) => entity.index(),
            Kind::Spawn { .. } => u32::MAX,
            Kind::Other { slot, .. } => slot,
        }
    }

    /// Starts loading the slot and the key that it will look up. A wrong guess costs only time.
    #[inline]
    fn load_indexes(&self, births: &Births, core: &Core) {
        core.storage.entities.prefetch(self.slot());
        match self.kind {
            // Mostly a sender despawns itself.
            Kind::Despawn(_) => core.storage.keys.prefetch(self.sender),
            Kind::Spawn { inherits, bundle } => {
                prefetch(bundle.as_ptr().cast::<u8>());
                if inherits {
                    core.storage.keys.prefetch(births.keys(core.steps).likely(self.sender, 0));
                }
            }
            Kind::Other { action, .. } => prefetch(action.as_ptr().cast::<u8>()),
        }
    }
}

/// Applies commands that only spawn and despawn, in batches as far as the storage takes them.
///
/// # Safety
/// `command` is as for [`one_by_one`], and each has its request. Two despawn one entity only if they `may_repeat`.
unsafe fn in_batches<'a>(
    command: impl Fn(usize) -> &'a Command + Copy + Sync,
    (requests, may_repeat): (&[Request], bool),
    births: &mut Births,
    world: &mut impl CommandTarget,
    threads: Threads,
) -> Result<()> {
    let (mut start, end) = (0, requests.len());
    for _ in 0..MOST_OBSTACLES {
        // SAFETY: the caller's promise, and no request from `start` on has been applied.
        let Err(Declined(obstacle)) =
            (unsafe { offer(&requests[start..], may_repeat, world, threads) })
        else {
            return Ok(());
        };
        let Some(obstacle) = obstacle.map(|number| start + number) else { break };
        let before = &requests[start..obstacle];
        if before.len() >= LEAST_BATCH
            // SAFETY: as above.
            && unsafe { offer(before, may_repeat, world, threads) }.is_ok()
        {
            start = obstacle;
        }
        one_by_one(command, start..obstacle + 1, births, world)?;
        start = obstacle + 1;
    }
    one_by_one(command, start..end, births, world)
}

/// # Safety
/// As for [`Storage::turn_over`].
unsafe fn offer(
    requests: &[Request],
    may_repeat: bool,
    world: &mut impl CommandTarget,
    threads: Threads,
) -> Result<(), Declined> {
    let (storage, is_plain) = world.storage_and_what_is_plain();
    // SAFETY: the caller's promise.
    let skipped = unsafe { storage.turn_over(requests, may_repeat, &is_plain, threads) }?;
    drop(is_plain);
    world.core().skipped_commands += skipped;
    Ok(())
}

/// How many commands of a `sender` spawn, of those just before the one with this `number`.
#[inline]
fn births_before<'a>(command: impl Fn(usize) -> &'a Command, number: usize, sender: Key) -> usize {
    let own = (0..number).rev().map(command).take_while(|it| it.sender == sender);
    own.filter(|it| matches!(it.kind, Kind::Spawn { .. })).count()
}

/// Gives each command its request. Returns whether any that despawns is not its sender's first.
fn list_requests<'a>(
    command: impl Fn(usize) -> &'a Command + Copy + Sync,
    requests: &mut [Request],
    keys: &OffspringKeys,
    threads: Threads,
) -> bool {
    const AHEAD: usize = 64;
    let has_late_death = AtomicBool::new(false);
    threads.for_each_chunk(
        requests,
        threads.chunk_size(requests.len(), 512),
        &|first, requests| {
            // A copy stays in registers.
            let (end, command) = (first + requests.len(), command);
            (first..end).take(AHEAD).for_each(|number| prefetch(command(number)));
            // The first sender may have many births before this chunk, so those are counted only if need be.
            let (mut last_sender, mut earlier) =
                (first.checked_sub(1).map(|it| command(it).sender), None);
            let mut is_any_late = false;
            for (request, number) in requests.iter_mut().zip(first..) {
                prefetch(command((number + AHEAD).min(end - 1)));
                let &Command { sender, kind } = command(number);
                let is_first = last_sender.replace(sender) != Some(sender);
                if is_first {
                    earlier = Some(0);
                }
                *request = match kind {
                    Kind::Despawn(entity) => {
                        is_any_late |= !is_first;
                        Request::Despawn(entity)
                    }
                    Kind::Spawn { inherits, bundle } => {
                        let key = inherits.then(|| {
                            let count = || births_before(command, number, sender);
                            keys.likely(sender, *earlier.get_or_insert_with(count))
                        });
                        earlier = earlier.map(|count| count + 1);
                        Request::Spawn(bundle, key)
                    }
                    Kind::Other { .. } => unreachable!("the caller has checked"),
                };
            }
            has_late_death.fetch_or(is_any_late, Relaxed);
        },
    );
    has_late_death.into_inner()
}
