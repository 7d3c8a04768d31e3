//! The part of a batch that depends on its order: who gets which slot, and which row.
//!
//! It runs on one thread, so it touches only bitsets and short lists, and no slot or value.

use super::{Request, Tail};
use crate::base::bits::Bits;
use crate::storage::listeners::Listeners;
use crate::storage::watch::Watchers;
use crate::storage::{Entities, Location, Storage, Table, TableId};

/// What a request comes to.
#[derive(Clone, Copy)]
pub(super) enum Turn {
    /// Its entity is gone.
    Skipped,
    Death {
        slot: u32,
        at: Location,
    },
    /// The slot is filled in by [`Planner::plan`].
    Birth {
        slot: u32,
        table: TableId,
    },
}

impl Turn {
    #[inline]
    pub(super) fn slot_of_newborn(self) -> u32 {
        let Self::Birth { slot, .. } = self else { unreachable!("it is a birth") };
        slot
    }
}

/// Counts each table's births and deaths into its tail, and skips every death but an entity's first.
/// It marks the slots of the `dying`, and returns how many turns are skipped.
pub(super) fn count(turns: &mut [Turn], tails: &mut [Tail], dying: &mut Bits) -> u64 {
    tails.iter_mut().for_each(|tail| (tail.deaths, tail.births) = (0, 0));
    let mut skipped = 0;
    for turn in turns {
        match *turn {
            Turn::Death { slot, at } if !dying.replace(slot as usize, true) => {
                tails[at.table.index()].deaths += 1;
            }
            Turn::Birth { table, .. } => tails[table.index()].births += 1,
            _ => (*turn, skipped) = (Turn::Skipped, skipped + 1),
        }
    }
    skipped
}

impl Storage {
    /// Makes sure that there is memory for the births. `None` if there is not.
    pub(super) fn reserve_for_births(&mut self, tails: &[Tail]) -> Option<()> {
        for (table, tail) in self.tables.iter_mut().zip(tails) {
            table.reserve(tail.births).ok()?;
        }
        self.entities.reserve(tails.iter().map(|tail| tail.births).sum()).ok()
    }
}

/// The parts of the storage that a plan changes.
pub(super) struct Planner<'a> {
    pub(super) tables: &'a mut [Table],
    pub(super) entities: &'a mut Entities,
    pub(super) listeners: &'a mut Listeners,
    pub(super) watchers: &'a mut Watchers,
}

impl Planner<'_> {
    /// Takes the turns in order, as far as slots, flags, listeners and removals are concerned, and lets
    /// the tails follow the rows. It clears the marks of the `dying`.
    pub(super) fn plan(
        self,
        requests: &[Request],
        turns: &mut [Turn],
        tails: &mut [Tail],
        dying: &Bits,
    ) {
        let mut are_removals_read = false;
        for (table, tail) in self.tables.iter().zip(&mut *tails).filter(|(_, it)| it.is_in_use()) {
            tail.begin(table.len());
            self.entities.disturb_all(&table.entities[table.len() - tail.movable()..]);
            are_removals_read |= table.components().any(|it| self.watchers.are_removals_read(it));
        }
        for (number, turn) in turns.iter_mut().enumerate() {
            match turn {
                Turn::Skipped => {}
                &mut Turn::Death { slot, at } => {
                    let (table, tail) =
                        (&mut self.tables[at.table.index()], &mut tails[at.table.index()]);
                    dying.set(slot as usize, false);
                    self.entities.give_back(slot);
                    let row = tail.remove(at.row());
                    if table.has_flags() {
                        table.take_flags(row, tail.len(), None);
                        self.listeners.leave(table, slot);
                    }
                    if are_removals_read && let Request::Despawn(entity) = requests[number] {
                        table.components().for_each(|it| self.watchers.record_removal(it, entity));
                    }
                }
                Turn::Birth { slot, table } => {
                    *slot = self.entities.give_out();
                    let (row, table) =
                        (tails[table.index()].push(number), &self.tables[table.index()]);
                    self.listeners.enter(table, *slot);
                    if table.watched {
                        table
                            .columns
                            .iter()
                            .flat_map(|it| it.views_of_additions())
                            .for_each(|it| it.mark(row));
                    }
                }
            }
        }
    }
}
