//! Taking the flags of a row along when it leaves its table: its switches, mutes, states and change marks.

use super::table::{Declared, Table};

impl Table {
    #[inline]
    pub(super) fn has_flags(&self) -> bool {
        self.any_switched_off() | self.watched | !self.declared.is_empty()
    }

    /// The same, but it looks whether any row is muted, if that is quicker than moving the flags of some `rows`.
    pub(super) fn may_have_a_flag_set(&self, rows: usize) -> bool {
        let may_be_muted = |it: &Declared| rows < self.blocks() || !it.muted.is_clear();
        self.any_switched_off() || self.watched || self.declared.iter().any(may_be_muted)
    }

    /// Gives them to the row that `target` is about to get, and fills the hole with the `last` row's.
    #[inline(never)]
    pub(super) fn take_flags(&mut self, row: usize, last: usize, mut target: Option<&mut Table>) {
        let new_row = target.as_ref().map_or(0, |target| target.len());
        if self.any_switched_off() {
            let columns = self.columns.iter_mut().map(|at| (Some(at.component), &mut at.disabled));
            for (component, disabled) in columns.chain([(None, &mut self.disabled)]) {
                if disabled.swap_remove(row, last) {
                    self.switched_off -= 1;
                    target
                        .as_mut()
                        .and_then(|target| target.set_disabled(new_row, component, true));
                }
            }
        }
        let target = target.as_deref();
        for declared in &mut self.declared {
            if declared.muted.swap_remove(row, last)
                && let Some(kept) = target.and_then(|target| target.declares(declared.event))
            {
                kept.muted.set(new_row, !kept.follows_state);
            }
        }
        for column in self.columns.iter_mut().filter(|column| self.watched && column.is_watched()) {
            if column.states.is_in_use() {
                let kept = target.and_then(|target| target.column(column.component));
                column.states.swap_remove(row, last, kept.map(|kept| (&kept.states, new_row)));
            }
            for (change, views) in column.views.iter().enumerate() {
                for (position, view) in views.iter().enumerate() {
                    if view.swap_remove(row, last)
                        && let Some(kept) =
                            target.and_then(|target| target.column(column.component))
                    {
                        kept.views[change][position].mark(new_row);
                    }
                }
            }
        }
    }
}
