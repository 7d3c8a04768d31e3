//! Undo and redo, at the price of one snapshot however many edits there are.
//!
//! The kernel is deterministic, so going back is restoring the world as it was before the first
//! edit and applying all but the last again. That is exact, whatever hooks did: ids come back too.
//! Invariant: the world is `base` with `done` applied.

use throng::{Entity, Error, Snapshot, World};

use super::edits::Edit;
use super::protocol::{Refusal, catching_panics};

/// The edits since the last step.
pub(super) struct History {
    /// It is taken just before the first edit, so merely watching costs no memory.
    base: Option<Snapshot>,
    done: Vec<Edit>,
    undone: Vec<Edit>,
    /// How many edits the saved file has, unless undoing and redoing cannot lead there.
    saved: Option<usize>,
}

impl History {
    pub(super) fn new() -> Self {
        Self { base: None, done: Vec::new(), undone: Vec::new(), saved: Some(0) }
    }

    /// An edit that fails leaves nothing behind, also if it was a hook that failed.
    pub(super) fn apply(
        &mut self,
        edit: Edit,
        world: &mut World,
    ) -> Result<Option<Entity>, Refusal> {
        if self.base.is_none() {
            self.base = Some(world.snapshot()?);
        }
        let mut is_untouched = false;
        let outcome = catching_panics(|| {
            let outcome = edit.apply(world);
            is_untouched = matches!(outcome, Err(Error::Value(_)));
            Ok(outcome?)
        });
        if outcome.is_ok() {
            self.saved = self.saved.filter(|&saved| saved <= self.done.len());
            self.done.push(edit);
            self.undone.clear();
        } else if !is_untouched {
            self.replay(world)?;
        }
        outcome
    }

    pub(super) fn undo(&mut self, world: &mut World) -> Result<(), Refusal> {
        let edit = self.done.pop().ok_or_else(|| Refusal::conflict("there is nothing to undo"))?;
        self.undone.push(edit);
        self.replay(world)
    }

    pub(super) fn redo(&mut self, world: &mut World) -> Result<(), Refusal> {
        let edit =
            self.undone.pop().ok_or_else(|| Refusal::conflict("there is nothing to redo"))?;
        let outcome = edit.apply(world);
        self.done.push(edit);
        Ok(outcome.map(drop)?)
    }

    fn replay(&self, world: &mut World) -> Result<(), Refusal> {
        self.base.iter().try_for_each(|base| world.restore(base))?;
        Ok(self.done.iter().try_for_each(|edit| edit.apply(world).map(drop))?)
    }

    /// What undoing and redoing would each be about.
    pub(super) fn next_undo_and_redo(&self) -> [Option<String>; 2] {
        [&self.done, &self.undone].map(|edits| edits.last().map(Edit::describe))
    }

    pub(super) fn is_saved(&self) -> bool {
        self.saved == Some(self.done.len())
    }

    pub(super) fn mark_saved(&mut self) {
        self.saved = Some(self.done.len());
    }

    /// The file has been overwritten with some other state.
    pub(super) fn mark_overwritten(&mut self) {
        self.saved = self.done.is_empty().then_some(0);
    }
}
