//! Taking a row out of its table, with its values and all the flags beside them.
#![allow(unsafe_code)]

use super::table::Table;

impl Table {
    /// Takes `row` out, and fills the hole with the last row.
    ///
    /// The row is appended to `target`, with the values and flags that it has columns for. The other
    /// values are left just past this table's new end, for the caller to drop.
    ///
    /// # Safety
    /// `row` exists and `target` has room for it. `positions` gives the position of each of this table's
    /// columns in `target`, or a number past their end. The caller fills the target's other cells.
    #[inline(always)]
    pub(super) unsafe fn move_row(&mut self, row: usize, target: &mut Table, positions: &[u32]) {
        let (last, new_row) = (self.len() - 1, target.len());
        if self.has_flags() {
            self.take_flags(row, Some(target));
        }
        for (column, &position) in self.columns.iter_mut().zip(positions) {
            // SAFETY: `row` and `last` exist, `new_row` fits, and both columns have one type.
            unsafe {
                match target.columns.get(position as usize) {
                    Some(kept) => column.buffer.pass_on(row, last, kept.buffer.cell(new_row)),
                    None => column.leave_behind(row, last),
                }
            }
        }
        target.entities.push(self.entities.swap_remove(row));
        self.moved_out += 1;
    }

    /// Takes `row` out, and fills the hole with the last row. Its values are left just past the new
    /// end, for the caller to drop.
    pub(super) fn remove_row(&mut self, row: usize) {
        let last = self.len() - 1;
        if self.has_flags() {
            self.take_flags(row, None);
        }
        self.entities.swap_remove(row);
        // SAFETY: `swap_remove` has checked that `row` existed.
        self.columns.iter_mut().for_each(|column| unsafe { column.leave_behind(row, last) });
    }

    #[inline]
    fn has_flags(&self) -> bool {
        self.any_switched_off() | self.watched | !self.declared.is_empty()
    }

    #[inline(never)]
    fn take_flags(&mut self, row: usize, mut target: Option<&mut Table>) {
        let (last, new_row) = (self.len() - 1, target.as_ref().map_or(0, |target| target.len()));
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
                kept.muted.set(new_row, true);
            }
        }
        for column in self.columns.iter().filter(|column| self.watched && column.is_watched()) {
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
