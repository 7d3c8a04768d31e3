//! Undo and redo, at the price of one snapshot however many edits there are.
//!
//! The kernel is deterministic, so going back is restoring the world as it was before the first
//! edit and applying all but the last again. That is exact, whatever hooks did: ids come back too.
//! Invariant: the world is `base` with `done` applied.

use throng::Entity;

use super::document::{Document, Version};
use super::edits::Edit;
use super::protocol::{Refusal, catching_panics};

/// The edits since the last step.
pub(super) struct History {
    /// It is taken just before the first edit, so merely watching costs no memory.
    base: Option<Version>,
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
        document: &mut Document,
    ) -> Result<Option<Entity>, Refusal> {
        if self.base.is_none() {
            self.base = Some(document.version()?);
        }
        let mut is_untouched = false;
        let outcome = catching_panics(|| {
            edit.apply(document).map_err(|failure| {
                is_untouched = failure.is_harmless;
                failure.refusal
            })
        });
        if outcome.is_ok() {
            self.saved = self.saved.filter(|&saved| saved <= self.done.len());
            self.done.push(edit);
            self.undone.clear();
        } else if !is_untouched {
            self.replay(document)?;
        }
        outcome
    }

    pub(super) fn undo(&mut self, document: &mut Document) -> Result<(), Refusal> {
        let edit = self.done.pop().ok_or_else(|| Refusal::conflict("there is nothing to undo"))?;
        self.undone.push(edit);
        self.replay(document)
    }

    pub(super) fn redo(&mut self, document: &mut Document) -> Result<(), Refusal> {
        let edit =
            self.undone.pop().ok_or_else(|| Refusal::conflict("there is nothing to redo"))?;
        let outcome = edit.apply(document);
        self.done.push(edit);
        outcome.map(drop).map_err(|it| it.refusal)
    }

    fn replay(&self, document: &mut Document) -> Result<(), Refusal> {
        self.base.iter().try_for_each(|base| document.go_back(base))?;
        self.done
            .iter()
            .try_for_each(|edit| edit.apply(document).map(drop).map_err(|it| it.refusal))
    }

    /// What undoing and redoing would each be about.
    pub(super) fn next_undo_and_redo(&self) -> [Option<String>; 2] {
        [&self.done, &self.undone].map(|edits| edits.last().map(Edit::describe))
    }

    pub(super) fn has_edits(&self) -> bool {
        !self.done.is_empty()
    }

    /// Whether there is nothing to undo or to redo.
    pub(super) fn is_blank(&self) -> bool {
        self.done.is_empty() && self.undone.is_empty()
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
