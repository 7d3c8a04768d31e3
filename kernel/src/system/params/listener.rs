//! Muting and unmuting a row system's own entity.

use std::marker::PhantomData;

use crate::access::{Mode, Place, Predicate, Setup, WorldCell};
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, Bits};
use crate::base::{Result, prefetch};
use crate::query::TableRef;
use crate::storage::{Block, Declared, Event, EventId, Storage, Table};
use crate::system::{Param, Row, RowParam, no_span};

/// Mutes and unmutes a row system's own entity for the event `E`, at once.
///
/// The system runs only for entities with a component that declares `E`. A handler that mutes its
/// entity is not called for it again, not even for the events that are already waiting.
pub struct Listener<'a, E> {
    muted: &'a Bits,
    switched: &'a mut Vec<u32>,

    row: usize,
    /// It stays on its thread, which owns the word of flags that it writes.
    event: PhantomData<(E, *const ())>,
}

/// The rows of one block that have been muted or unmuted.
///
/// Their listening bits follow when the block is done. Nobody reads those meanwhile, and setting
/// one may take a cache miss and a locked instruction, which would stall the row loop.
pub struct Switched<'a> {
    rows: &'a mut Vec<u32>,
    storage: &'a Storage,
    table: &'a Table,
    declared: &'a Declared,
    listening: &'a Bits,
}

impl Drop for Switched<'_> {
    fn drop(&mut self) {
        let (Some(&any), table) = (self.rows.first(), self.table) else { return };
        let block = Block { table: table.id, index: any / BLOCK_ROWS as u32 };
        let first = self.storage.first_of_consecutive_slots(block);
        let rows = self.rows.iter().map(|&row| row as usize);
        match first.map(|first| first as usize) {
            // The block then owns whole words of these bits, as it does of its own.
            Some(first) if first % 64 == 0 => {
                let from = block.index as usize * BLOCK_WORDS;
                let words = table.listeners::<BLOCK_WORDS>(self.declared, from);
                for (at, word) in words.into_iter().enumerate() {
                    self.listening.update(first / 64 + at, |_| word);
                }
            }
            _ => {
                let ids = table.entities();
                rows.clone().for_each(|row| prefetch(&ids[row]));
                rows.for_each(|row| {
                    self.listening.set_contended(
                        ids[row].index() as usize,
                        table.is_listening(self.declared, row),
                    )
                });
            }
        }
        self.rows.clear();
    }
}

impl<E> Listener<'_, E> {
    /// Stops hearing `E`.
    #[inline]
    pub fn mute(&mut self) {
        self.set_muted(true);
    }

    /// Hears `E` again.
    #[inline]
    pub fn unmute(&mut self) {
        self.set_muted(false);
    }

    /// Whether the entity is muted.
    #[inline]
    pub fn is_muted(&self) -> bool {
        self.muted.get(self.row)
    }

    #[inline]
    fn set_muted(&mut self, muted: bool) {
        if self.is_muted() != muted {
            self.muted.set(self.row, muted);
            self.switched.push(self.row as u32);
        }
    }
}

impl<E: Event> Param for Listener<'_, E> {
    type Item<'a> = Listener<'a, E>;
    type State = EventId;
    type Buffer = Vec<u32>;

    fn init(setup: &mut Setup<'_>) -> Result<EventId> {
        let event = setup.event::<E>();
        setup.claim(Place::Listening(event), Mode::Write);
        setup.require(Predicate::Declares(event));
        Ok(event)
    }
}

impl<E: Event> RowParam for Listener<'_, E> {
    type Cursor<'w> = Switched<'w>;
    const MUTES: bool = true;
    no_span!();

    #[inline]
    fn open<'w>(
        &event: &'w EventId,
        rows: &'w mut Vec<u32>,
        _: WorldCell<'w>,
        source: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        let found = source.table.declares(event).zip(source.storage.listeners.of(event));
        let (declared, listening) = found.expect("the selection requires the event");
        Switched { rows, storage: source.storage, table: source.table, declared, listening }
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        block: &'a mut Switched<'w>,
        _: &'a mut (),
        row: Row<'_>,
    ) -> Self::Item<'a> {
        let (row, muted) = (row.number(), &block.declared.muted);

        Listener { muted, switched: block.rows, row, event: PhantomData }
    }
}
