//! Muting and unmuting a row system's own entity.

use std::marker::PhantomData;

use crate::access::{Setup, WorldCell};
use crate::base::Result;
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, Bits};
use crate::query::TableRef;
use crate::storage::{Block, Declared, Event, EventId, Storage, TableId};
use crate::system::{Param, Row, RowParam, no_span};

/// Mutes and unmutes a row system's own entity for the event `E`, at once.
///
/// The system runs only for entities with a component that declares `E`. A handler that mutes its
/// entity is not called for it again, not even for the events that are already waiting. Where listening
/// follows from a value, give its enum [`States`](crate::States) instead.
pub struct Listener<'a, E> {
    muted: &'a Bits,
    switched: &'a mut Vec<u32>,

    row: usize,
    /// It stays on its thread, which owns the word of flags that it writes.
    event: PhantomData<(E, *const ())>,
}

/// The rows that have been muted or unmuted, in some blocks of one table.
///
/// Their listening bits follow when those blocks are done. Nobody reads those meanwhile, and setting
/// one may take a cache miss and a locked instruction, which would stall the row loop.
pub struct Switched<'a> {
    rows: &'a mut Vec<u32>,
    storage: &'a Storage,
    table: TableId,
    declared: &'a Declared,
}

impl Drop for Switched<'_> {
    fn drop(&mut self) {
        let block_of = |row: &u32| Block { table: self.table, index: row / BLOCK_ROWS as u32 };
        for some in self.rows.chunk_by(|a, b| block_of(a).index == block_of(b).index) {
            let mut rows = [0; BLOCK_WORDS];
            some.iter().for_each(|&row| rows[row as usize % BLOCK_ROWS / 64] |= 1 << (row % 64));
            self.storage.follow_listeners(block_of(&some[0]), self.declared, &rows);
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
        setup.mute::<E>()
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
        let declared = source.table.declares(event).expect("the selection requires the event");
        Switched { rows, storage: source.storage, table: source.table.id, declared }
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
