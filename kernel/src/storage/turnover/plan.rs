//! The part of a batch that depends on its order: who gets which slot, and which row.
//!
//! Slots, rows and the traces of the dead do not depend on each other, so a thread takes each. They touch only
//! bitsets and short lists, and no slot or value.

use super::{Request, Tail};
use crate::base::bits::Bits;
use crate::storage::listeners::Listeners;
use crate::storage::transition::TransitionId;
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
    Birth {
        table: TableId,
        transition: TransitionId,
    },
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

/// Frees slots and gives them out. It notes those of the newborn in `given`, by their turns.
pub(super) fn slots(turns: &[Turn], entities: &mut Entities, given: &mut [u32]) {
    for (&turn, given) in turns.iter().zip(given) {
        match turn {
            Turn::Skipped => {}
            Turn::Death { slot, .. } => entities.give_back(slot),
            Turn::Birth { .. } => *given = entities.give_out(),
        }
    }
}

/// Lets the tails follow the rows.
pub(super) fn rows(turns: &[Turn], tails: &mut [Tail], tables: &[Table]) {
    for (table, tail) in tables.iter().zip(&mut *tails).filter(|(_, it)| it.is_in_use()) {
        tail.begin(table.len());
    }
    for (number, &turn) in turns.iter().enumerate() {
        match turn {
            Turn::Skipped => {}
            Turn::Death { at, .. } => tails[at.table.index()].remove(at.row()),
            Turn::Birth { table, .. } => tails[table.index()].push(number),
        }
    }
}

/// Takes the dead from the listeners and the `dying`, and tells those who read removals, in order.
pub(super) fn forget_the_dead(
    (requests, turns): (&[Request], &[Turn]),
    tables: &[Table],
    (listeners, watchers, dying): (&mut Listeners, &mut Watchers, &Bits),
    are_removals_read: bool,
) {
    for (request, &turn) in requests.iter().zip(turns) {
        let Turn::Death { slot, at } = turn else { continue };
        let table = &tables[at.table.index()];
        dying.set(slot as usize, false);
        listeners.leave(table, slot);
        if are_removals_read && let &Request::Despawn(entity) = request {
            table.components().for_each(|it| watchers.record_removal(it, entity));
        }
    }
}

impl Table {
    /// Moves the flags as its tail says that the rows move, and marks the newborn as added.
    pub(super) fn follow_with_flags(&mut self, tail: &Tail) {
        let newborn = (0..tail.born.len()).map(|nth| tail.row_of_newborn(nth));
        if tail.deaths != 0 && self.may_have_a_flag_set(tail.deaths) {
            tail.moves(0..tail.movable()).for_each(|(from, to)| self.take_flags(to, from, None));
            for row in newborn.clone().chain(tail.len()..self.len()) {
                self.take_flags(row, row, None);
            }
        }
        for view in self.columns.iter().flat_map(|column| column.views_of_additions()) {
            newborn.clone().for_each(|row| view.mark(row));
        }
    }
}
