//! Making entities.
//!
//! Values are first written past the end of their table, where nobody sees them. Only when all are
//! there, and nothing more can fail, do they become rows. So a batch is spawned whole or not at all.
#![allow(unsafe_code)]

use std::ops::Range;
use std::{mem, slice};

use super::entities::FreshIds;
use super::keys::Keys;
use super::registry::ComponentId;
use super::requirements::Missing;
use super::table::{Table, TableId};
use super::transition::Transition;
use super::{Bundle, Storage};
use crate::base::{Key, Result, Threads};

impl Storage {
    /// Returns the new rows.
    #[inline]
    pub(crate) fn spawn<B: Bundle>(
        &mut self,
        bundles: impl Iterator<Item = B>,
    ) -> Result<(TableId, Range<usize>)> {
        let transition = self.find_transition::<(), B>(TableId::EMPTY)?;
        let transition @ &Transition { target: id, ref defaults, .. } =
            self.transitions.get(transition);
        let (table, entities) = (&mut self.tables[id.index()], &self.entities);
        let mut fresh = FreshIds::new(entities, table, bundles.size_hint().0);
        let mut staged = Staged { table, count: 0, vacant: defaults };
        // SAFETY: the transition is `B`'s, and leads to the table.
        let fill = || unsafe { staged.fill(bundles, transition) };
        match &mut fresh {
            Some(fresh) => Threads::of_current_pool().beside(|| fresh.write(entities), fill)?,
            None => fill()?,
        }
        staged.fill_defaults();
        let (count, fresh) = (staged.count, fresh.filter(|it| it.len() == staged.count));
        if fresh.is_none() {
            self.entities.reserve(count)?;
        }
        staged.claim_keys(&mut self.keys)?;
        mem::forget(staged);
        let rows = match fresh {
            Some(fresh) => {
                self.entities.adopt(fresh, &mut self.tables[id.index()].entities);
                self.enter(id, 0..count)
            }
            None => self.commit(id, count),
        };
        Ok((id, rows))
    }

    /// Turns the `count` staged values of a table into rows.
    fn commit(&mut self, id: TableId, count: usize) -> Range<usize> {
        let table = &mut self.tables[id.index()];
        let rows = table.len()..table.len() + count;
        self.entities.allocate(count, id, &mut table.entities);
        self.enter(id, rows)
    }

    /// Makes rows known that have just been given their ids, and returns them.
    #[inline]
    fn enter(&mut self, id: TableId, rows: Range<usize>) -> Range<usize> {
        let table = &self.tables[id.index()];
        if table.is_keyed() {
            for row in rows.clone() {
                self.keys.assign(table.keys()[row], table.entities[row].index());
            }
        }
        self.mark_new_rows(id, rows.clone());
        rows
    }

    /// Tells readers, listeners and last step's copies of new rows.
    #[inline]
    pub(super) fn mark_new_rows(&mut self, id: TableId, rows: Range<usize>) {
        let table = &mut self.tables[id.index()];
        for view in table.columns.iter().flat_map(|column| column.views_of_additions()) {
            view.mark_range(rows.clone());
        }
        let slots = table.entities[rows].iter().map(|entity| entity.index());
        self.listeners.enter(table, slots, self.entities.slot_count());
        self.previous.appended(table);
    }
}

/// Values past the end of a table. They are dropped with this, unless it is forgotten.
struct Staged<'a> {
    table: &'a mut Table,
    count: usize,
    /// The columns that have no values yet.
    vacant: &'a [Missing],
}

impl Staged<'_> {
    /// # Safety
    /// The transition adds `B` to the empty table, and leads to this one.
    #[inline]
    unsafe fn fill<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        transition: &Transition,
    ) -> Result<()> {
        // The iterator's length is only a hint: room is checked for every value.
        while let Some(first) = bundles.next() {
            let expected = bundles.size_hint().0.saturating_add(self.count + 1);
            self.table.reserve(expected)?;
            let columns = transition.columns::<B>(self.table);
            let (len, room) = (self.table.len(), self.table.capacity() - self.table.len());
            let rest = bundles.by_ref().take(room - self.count - 1);
            let mut count = Count { current: self.count, total: &mut self.count };
            let mut write = |bundle: B| {
                // SAFETY: the cells past `len + count` are vacant, and `take` keeps within `room`.
                unsafe { bundle.write(columns, len + count.current, &mut || false) };
                count.current += 1;
            };
            write(first);
            rest.for_each(write);
            if count.current < room {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn fill_defaults(&mut self) {
        while let [missing, rest @ ..] = self.vacant {
            // SAFETY: `fill` made room for `count` rows.
            unsafe { self.table.write_defaults(*missing, self.count) };
            self.vacant = rest;
        }
    }

    /// Reserves the staged keys, or none of them if one is taken.
    #[inline]
    fn claim_keys(&self, keys: &mut Keys) -> Result<()> {
        let Some(column) = self.table.column(ComponentId::KEY) else { return Ok(()) };
        let first = column.buffer.cell(self.table.len()).cast::<Key>();
        // SAFETY: `fill` wrote `count` values into each column, from `len` on.
        keys.claim(unsafe { slice::from_raw_parts(first, self.count) }.iter().copied())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        let len = self.table.len();
        let is_filled = |component| self.vacant.iter().all(|it| it.component != component);
        for column in self.table.columns.iter_mut().filter(|it| is_filled(it.component)) {
            // SAFETY: these values were written, and never became rows.
            unsafe { column.drop_values(len, self.count) }
        }
    }
}

/// A count that lives in a register, and is stored when its loop ends or panics.
struct Count<'a> {
    current: usize,
    total: &'a mut usize,
}

impl Drop for Count<'_> {
    #[inline]
    fn drop(&mut self) {
        *self.total = self.current;
    }
}
