//! Who listens to each event: one bit per entity slot.
//!
//! With it, an event to an entity that does not listen is dropped without finding the entity's row.
//! Invariant: an entity's bit is set exactly if [`Table::is_listening`] says so of its row.

use super::registry::EventId;
use super::table::Table;
use crate::base::bits::Bits;

#[derive(Default)]
pub(crate) struct Listeners(Vec<Bits>);

impl Listeners {
    /// Makes room for the events that a new table declares.
    pub(super) fn include(&mut self, table: &Table) {
        let events = table.declared.last().map_or(0, |last| last.event.index() + 1);
        self.0.resize_with(events.max(self.0.len()), Bits::default);
    }

    /// `None` if no table declares the event. The set has room for every entity whose table does.
    #[inline]
    pub(crate) fn of(&self, event: EventId) -> Option<&Bits> {
        self.0.get(event.index())
    }

    /// Brings the bits of one row's entity up to date.
    #[inline]
    pub(super) fn refresh(&mut self, table: &Table, row: usize) {
        if !table.declared.is_empty() {
            self.refresh_listener(table, row);
        }
    }

    fn refresh_listener(&mut self, table: &Table, row: usize) {
        for declared in &table.declared {
            let (listening, slot) =
                (&mut self.0[declared.event.index()], table.entities[row].index());
            listening.grow(slot as usize + 1);
            listening.set(slot as usize, table.is_listening(declared, row));
        }
    }

    /// Sets the bits of a new entity in `table`, which is neither muted nor switched off.
    #[inline]
    pub(super) fn enter(&mut self, table: &Table, slot: u32) {
        for declared in &table.declared {
            self.0[declared.event.index()].replace(slot as usize, true);
        }
    }

    /// Clears the bits of an entity that leaves `table`.
    #[inline]
    pub(super) fn leave(&mut self, table: &Table, slot: u32) {
        for declared in &table.declared {
            self.0[declared.event.index()].set(slot as usize, false);
        }
    }
}
