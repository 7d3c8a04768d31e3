//! What hooks leave for the end of the operation that fired them: their commands, or a panic.
//!
//! Applying commands fires more hooks. Their commands wait for the next round, so that a long chain of
//! hooks is a loop and not a recursion.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use crate::base::{Busy, Error, Result};
use crate::system::{CommandBuffer, CommandQueue, CommandTarget};

/// How often in a row the commands of hooks may make hooks issue commands.
const MOST_ROUNDS: usize = 1000;
/// A later round may have this many commands, or 16 times as many as the first if that is more.
const MOST_COMMANDS: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct HookCommands {
    /// Taken out while a hook fills it.
    pub(super) waiting: Option<CommandBuffer>,
    /// An emptied one, for the round after.
    spare: Option<CommandBuffer>,
    /// The name of the component whose hook last issued one.
    pub(super) last_issuer: Option<Arc<str>>,
    /// Whether a call further up the stack is applying them.
    applying: Busy,
    /// The lock only makes it `Sync`.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl HookCommands {
    pub(crate) fn are_being_applied(&self) -> bool {
        self.applying.is_entered()
    }

    /// Whether [`apply`](Self::apply) has anything to do.
    #[inline]
    pub(crate) fn are_waiting(&mut self) -> bool {
        self.len() != 0 || self.held_panic().is_some()
    }

    #[inline]
    fn len(&self) -> usize {
        self.waiting.as_ref().map_or(0, CommandBuffer::len)
    }

    #[inline]
    fn held_panic(&mut self) -> &mut Option<Box<dyn Any + Send>> {
        self.panic.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Puts off a panic of user code until the operation is complete, so that the model stays whole.
    pub(super) fn hold_panic(&mut self, outcome: thread::Result<()>) {
        let held = self.held_panic();
        *held = held.take().or(outcome.err());
    }

    /// Goes on with a panic that was put off. The waiting commands are dropped then.
    pub(crate) fn resume_panic(&mut self) {
        if let Some(panic) = self.held_panic().take() {
            self.waiting = None;
            resume_unwind(panic);
        }
    }

    /// Ends an operation: applies the commands of its hooks, and of the hooks that those fire. A command
    /// may replace the whole world, so `of` is called to find the world's `HookCommands` at every use.
    #[cold]
    pub(crate) fn apply<W: CommandTarget>(
        world: &mut W,
        of: fn(&mut W) -> &mut Self,
    ) -> Result<()> {
        of(world).resume_panic();
        let most_commands = MOST_COMMANDS.max(16 * of(world).len());
        let Some(_applying) = of(world).applying.enter() else { return Ok(()) };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let (mut queue, mut round) = (CommandQueue::new("hooks"), 0);
            while let Some(mut buffer) = of(world).next_round(round, most_commands)? {
                queue.apply_as_issued(world, &mut buffer)?;
                (of(world).spare, round) = (Some(buffer), round + 1);
            }
            Ok(())
        }));
        if !matches!(outcome, Ok(Ok(()))) {
            of(world).waiting = None;
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn next_round(&mut self, round: usize, most_commands: usize) -> Result<Option<CommandBuffer>> {
        let Some(buffer) = self.waiting.take_if(|waiting| waiting.len() != 0) else {
            return Ok(None);
        };
        if round == MOST_ROUNDS || buffer.len() > most_commands {
            let component = self.last_issuer.as_deref().expect("a hook issued them").into();
            return Err(Error::RunawayHooks { component, rounds: round, commands: buffer.len() });
        }
        self.waiting = self.spare.take();
        Ok(Some(buffer))
    }
}
