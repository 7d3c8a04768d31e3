//! Making entities.
//!
//! Values are first written past the end of their table, where nobody sees them. Only when all are
//! there, and nothing more can fail, do they become rows. So a batch is spawned whole or not at all.
#![allow(unsafe_code)]

use std::{mem, slice};

use super::Storage;
use super::keys::Keys;
use super::registry::ComponentId;
use super::table::{Table, TableId};
use crate::{Bundle, Entity, Error, Key, Result};

impl Storage {
    #[inline]
    pub(crate) fn spawn<B: Bundle>(
        &mut self,
        bundles: impl Iterator<Item = B>,
    ) -> Result<&[Entity]> {
        let (edit, id) = self.route::<(), B>(TableId::EMPTY)?;
        let mut staged = Staged { table: &mut self.tables[id.index()], count: 0 };
        // SAFETY: `adds` lists the components of `B`, which are exactly the table's.
        unsafe { staged.fill(bundles, &self.edits.all[edit].adds)? };
        self.entities.reserve(staged.count)?;
        staged.claim_keys(&mut self.keys)?;
        let count = staged.count;
        mem::forget(staged);
        Ok(self.commit(id, count))
    }

    /// Turns the `count` staged values of a table into rows.
    fn commit(&mut self, id: TableId, count: usize) -> &[Entity] {
        let table = &mut self.tables[id.index()];
        let rows = table.len()..table.len() + count;
        self.entities.allocate(count, id, &mut table.entities);
        if table.is_keyed() {
            for row in rows.clone() {
                self.keys.assign(table.keys()[row], table.entities[row].index());
            }
        }
        for view in table.columns.iter().flat_map(|column| column.all_views()) {
            view.mark_range(rows.clone());
        }
        if !table.declared.is_empty() {
            rows.clone().for_each(|row| self.audiences.refresh(table, row));
        }
        self.previous.appended(table);
        &table.entities[rows]
    }
}

/// Values past the end of a table. They are dropped with this, unless it is forgotten.
struct Staged<'a> {
    table: &'a mut Table,
    count: usize,
}

impl Staged<'_> {
    /// # Safety
    /// `components` is what `B` registers, and the table has no other column.
    #[inline]
    unsafe fn fill<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        components: &[ComponentId],
    ) -> Result<()> {
        // The iterator's length is only a hint: room is checked for every value.
        while let Some(first) = bundles.next() {
            let expected = bundles.size_hint().0.saturating_add(self.count + 1);
            self.table.reserve(expected)?;
            let columns = self.table.columns_of::<B>(components);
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

    /// Reserves the staged keys, or none of them if one is taken.
    #[inline]
    fn claim_keys(&self, keys: &mut Keys) -> Result<()> {
        let Some(column) = self.table.column(ComponentId::KEY) else { return Ok(()) };
        let first = column.buffer.cell(self.table.len()).cast::<Key>();
        // SAFETY: `fill` wrote `count` values into each column, from `len` on.
        let staged = unsafe { slice::from_raw_parts(first, self.count) };
        for (at, &key) in staged.iter().enumerate() {
            if keys.get(key).is_some() {
                staged[..at].iter().for_each(|&claimed| keys.remove(claimed));
                return Err(Error::DuplicateKey(key));
            }
            keys.insert(key, 0);
        }
        Ok(())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        let len = self.table.len();
        for column in &mut self.table.columns {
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

impl Table {
    /// The columns of a bundle whose `components` are all in this table.
    #[inline]
    pub(super) fn columns_of<B: Bundle>(&self, components: &[ComponentId]) -> B::Columns {
        let mut components = components.iter();
        B::columns(&mut || {
            let column = components.next().and_then(|&component| self.column(component));
            column.expect("the table has the bundle's components").buffer.start()
        })
    }
}
