//! Who listens to each event: one bit per entity slot.
//!
//! With it, an event to an entity that does not listen is dropped without finding the entity's row.
//! Invariant: an entity's bit is set exactly if [`Table::is_listening`] says so of its row.

use super::registry::EventId;
use super::{Block, Declared, Storage, Table};
use crate::base::bits::{BLOCK_WORDS, Bits, ones};
use crate::base::prefetch;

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

    /// Sets the bits of new entities in `table`, which are not muted, switched off or yet in any state.
    /// Their `slots` are below `slot_count`.
    pub(super) fn enter(
        &mut self,
        table: &Table,
        slots: impl Iterator<Item = u32> + Clone,
        slot_count: usize,
    ) {
        for declared in &table.declared {
            let listening = &mut self.0[declared.event.index()];
            listening.grow(slot_count);
            if declared.columns.iter().any(|(_, states)| states.is_none()) {
                slots.clone().for_each(|slot| listening.set(slot as usize, true));
            }
        }
    }

    /// Clears the bits of entities that leave `table`.
    #[inline]
    pub(super) fn leave(&mut self, table: &Table, slots: impl IntoIterator<Item = u32> + Clone) {
        for declared in &table.declared {
            let listening = &self.0[declared.event.index()];
            slots.clone().into_iter().for_each(|slot| listening.set(slot as usize, false));
        }
    }
}

impl Storage {
    /// Brings the bits of some `rows` of a block up to date, while other threads do so for other blocks.
    pub(crate) fn follow_listeners(
        &self,
        block: Block,
        declared: &Declared,
        rows: &[u64; BLOCK_WORDS],
    ) {
        let (table, from) = (self.table(block.table), block.index as usize * BLOCK_WORDS);
        let listening = self.listeners.of(declared.event).expect("a table declares it");
        let now = table.listeners::<BLOCK_WORDS>(declared, from);
        match self.first_of_consecutive_slots(block) {
            Some(first) => listening.store_run(first as usize, now),
            None => {
                let ids = &table.entities[64 * from..];
                let rows =
                    (0..BLOCK_WORDS).flat_map(|word| ones(rows[word]).map(move |bit| (word, bit)));
                rows.clone().for_each(|(word, bit)| prefetch(&ids[64 * word + bit]));
                for (word, bit) in rows {
                    let slot = ids[64 * word + bit].index() as usize;
                    listening.set_contended(slot, now[word] >> bit & 1 != 0);
                }
            }
        }
    }
}
