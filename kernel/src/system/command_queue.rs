//! Where commands wait, and the order in which they are applied.
//!
//! Each task has a buffer. A command's closure lies in the buffer's arena, which is reset, not freed,
//! once the stage's commands are applied. Invariant: a [`Command`] never outlives its arena's contents.
#![allow(unsafe_code)]

use std::any::Any;
use std::ptr::NonNull;

use bumpalo::Bump;
use rayon::slice::ParallelSliceMut;

use crate::access::Core;
use crate::base::{Entity, Key, Result, Rng, Threads, prefetch};

/// Commands that are worth sorting on all threads.
const PARALLEL_SORT: usize = 4096;
/// How many commands before its own each one's row is loaded.
const LOOK_AHEAD: usize = 6;

/// What commands are applied to. That is the world, which this layer cannot name.
pub(crate) trait CommandTarget: Any {
    fn core(&mut self) -> &mut Core;
}

type Action = dyn FnMut(&mut Births, &mut dyn Any) -> Result<()> + Send;

struct Command {
    sender: Key,
    /// Keeps one sender's commands in order under an unstable sort, which does not allocate.
    position: u32,
    /// What to load ahead: the slot of the entity that it applies to, or one of the two constants below.
    slot: u32,
    action: NonNull<Action>,
}

/// It concerns no entity that exists yet.
const NO_SLOT: u32 = u32::MAX;
/// It spawns an entity that gets a key from its sender's.
const OFFSPRING: u32 = u32::MAX - 1;

/// What a command will touch, so that it can be loaded ahead. A wrong guess costs only time.
pub(super) enum Touches {
    Entity(Entity),
    Offspring,
    Unknown,
}

// SAFETY: a command owns its action, which is `Send`.
unsafe impl Send for Command {}
// SAFETY: `&Command` gives no access to the action.
unsafe impl Sync for Command {}

impl Drop for Command {
    fn drop(&mut self) {
        // SAFETY: the command owns the action, and its arena has not been reset.
        unsafe { self.action.drop_in_place() }
    }
}

#[derive(Default)]
pub struct CommandBuffer {
    /// Declared first, so that they are dropped before the arena.
    commands: Vec<Command>,
    arena: Bump,
}

// SAFETY: `&CommandBuffer` gives no access to the arena.
unsafe impl Sync for CommandBuffer {}

impl CommandBuffer {
    pub(crate) fn len(&self) -> usize {
        self.commands.len()
    }

    /// Out of line, so that a short system that calls it stays short enough to be inlined.
    #[inline(never)]
    pub(super) fn push<W: CommandTarget>(
        &mut self,
        sender: Key,
        touches: Touches,
        action: impl FnOnce(&mut Births, &mut W) -> Result<()> + Send + 'static,
    ) {
        let mut action = Some(action);
        let action: &mut Action =
            self.arena.alloc(move |births: &mut Births, world: &mut dyn Any| {
                let world = world.downcast_mut().expect("there is one type of world");
                action.take().map_or(Ok(()), |action| action(births, world))
            });
        self.commands.push(Command {
            sender,
            position: 0,
            slot: match touches {
                Touches::Entity(entity) => entity.index(),
                Touches::Offspring => OFFSPRING,
                Touches::Unknown => NO_SLOT,
            },
            action: action.into(),
        });
    }
}

/// What one sender has spawned in this run of its system.
pub(crate) struct Births {
    pub(crate) entities: Vec<Entity>,
    /// Named after the system.
    stream: Rng,
    /// Its fork for a step, which is not worked out again for each birth.
    in_step: (u64, Rng),
}

impl Births {
    /// Entity `number` of the last `count`.
    #[inline]
    pub(crate) fn among_last(&self, count: u32, number: u32) -> Option<Entity> {
        let first = self.entities.len().checked_sub(count as usize)?;
        self.entities.get(first + number as usize).copied()
    }

    /// A free key for the next birth. In the rare case that it is taken, the stream goes on.
    #[inline]
    pub(crate) fn offspring_key(&mut self, parent: Key, core: &Core) -> Key {
        let mut keys = self.offspring_keys(parent, self.entities.len(), core);
        keys.find(|&key| core.storage.keys.get(key).is_none()).expect("the stream has no end")
    }

    #[inline]
    fn offspring_keys(
        &mut self,
        parent: Key,
        nth: usize,
        core: &Core,
    ) -> impl Iterator<Item = Key> + use<> {
        if self.in_step.0 != core.steps {
            self.in_step = (core.steps, self.stream.fork(core.steps));
        }
        let mut stream = self.in_step.1.fork(parent.0).fork(nth as u64);
        std::iter::repeat_with(move || Key(stream.bits() | 1 << 63))
    }
}

/// Merges and applies one system's buffers.
pub(crate) struct CommandQueue {
    /// Empty except during `apply`.
    merged: Vec<Command>,
    births: Births,
}

impl CommandQueue {
    pub(crate) fn new(system: &str) -> Self {
        let stream = Rng::named(system);
        Self {
            merged: Vec::new(),
            births: Births { entities: Vec::new(), in_step: (0, stream.fork(0)), stream },
        }
    }

    /// `for_each_buffer` visits the buffers in the order of their rows. After a command fails, the
    /// rest are dropped.
    pub(crate) fn apply(
        &mut self,
        world: &mut impl CommandTarget,
        threads: Threads,
        mut for_each_buffer: impl FnMut(&mut dyn FnMut(&mut CommandBuffer)),
    ) -> Result<()> {
        // A local, so that a panic drops the commands while their arenas are still borrowed.
        let mut merged = std::mem::take(&mut self.merged);
        for_each_buffer(&mut |buffer| merged.append(&mut buffer.commands));
        if !merged.is_sorted_by_key(|command| command.sender) {
            (0..).zip(&mut merged).for_each(|(position, it)| it.position = position);
            let order = |command: &Command| {
                u128::from(command.sender.0) << 64 | u128::from(command.position)
            };
            match threads.parallel && merged.len() >= PARALLEL_SORT {
                true => merged.par_sort_unstable_by_key(order),
                false => merged.sort_unstable_by_key(order),
            }
        }
        self.run(&mut merged, world)?;
        for_each_buffer(&mut |buffer| buffer.arena.reset());
        self.merged = merged;
        Ok(())
    }

    /// Applies one buffer's commands without sorting them.
    pub(crate) fn apply_as_issued(
        &mut self,
        world: &mut impl CommandTarget,
        buffer: &mut CommandBuffer,
    ) -> Result<()> {
        self.run(&mut buffer.commands, world)?;
        buffer.arena.reset();
        Ok(())
    }

    /// Leaves `commands` empty, however it ends.
    fn run(&mut self, commands: &mut Vec<Command>, world: &mut impl CommandTarget) -> Result<()> {
        let mut sender = None;
        let mut commands = commands.drain(..);
        while let Some(mut command) = commands.next() {
            // Keys are in no order in memory, so each command would wait for several cache misses.
            if let Some(later) = commands.as_slice().get(2 * LOOK_AHEAD) {
                prefetch(later.action.as_ptr().cast::<u8>());
                let core = &*world.core();
                match later.slot {
                    NO_SLOT => {}
                    OFFSPRING => {
                        let key = self.births.offspring_keys(later.sender, 0, core).next();
                        key.into_iter().for_each(|key| core.storage.keys.prefetch(key));
                    }
                    slot => {
                        core.storage.entities.prefetch(slot);
                        // Mostly it is the sender itself.
                        core.storage.keys.prefetch(later.sender);
                    }
                }
                core.storage.prefetch_row(commands.as_slice()[LOOK_AHEAD].slot);
            }
            if sender.replace(command.sender) != Some(command.sender) {
                self.births.entities.clear();
            }
            // SAFETY: the command owns the action, and its arena is reset only after this call.
            (unsafe { command.action.as_mut() })(&mut self.births, world)?;
        }
        Ok(())
    }
}
