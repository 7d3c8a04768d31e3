//! The part of a batch that depends on its order: who gets which slot, and which row.
//!
//! Slots, rows and the traces of the dead do not depend on each other, so a thread takes each. They touch only
//! bitsets and short lists, and no slot or value.

use super::{Batch, Request, Scratch, Series, Tail};
use crate::base::Threads;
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

impl Storage {
    /// Makes sure that there is memory for the births. `None` if there is not.
    pub(super) fn reserve_for_births(&mut self, series: &[Series]) -> Option<()> {
        for (table, series) in self.tables.iter_mut().zip(series) {
            table.reserve(series.births).ok()?;
        }
        self.entities.reserve(series.iter().map(|it| it.births).sum()).ok()
    }

    /// Takes the turns in order, once they are noted. Meanwhile it removes the old keys, if it `has_old_keys`.
    pub(super) fn plan(
        &mut self,
        Batch { requests, may_repeat, threads }: Batch<'_>,
        scratch: &mut Scratch,
        has_old_keys: bool,
    ) {
        let Self { tables, entities, listeners, watchers, keys, .. } = self;
        let Scratch { turns, given, series, tails, dying, old_keys, .. } = scratch;
        let (turns, given) = (&turns[..requests.len()], &mut given[..requests.len()]);
        let (tables, series) = (&tables[..], &series[..]);
        let mut follow_rows = || {
            for ((table, series), tail) in tables.iter().zip(series).zip(&mut *tails) {
                tail.follow(series, table.len());
            }
        };
        let mut share_slots = || slots(turns, (tables, series), entities, given, threads);
        if series.iter().all(|it| it.deaths == 0) {
            follow_rows();
            return share_slots();
        }
        let forget = || {
            for (table, series) in tables.iter().zip(series) {
                listeners.leave(table, series.slots(0));
                if may_repeat {
                    series.slots(0).for_each(|slot| dying.set(slot as usize, false));
                }
            }
            tell_of_removals(requests.iter().zip(turns), (tables, series), watchers);
        };
        let remove_keys = || has_old_keys.then(|| keys.remove_all(old_keys, threads));
        threads.join(
            || threads.join(share_slots, follow_rows),
            || threads.only_if(has_old_keys).join(forget, remove_keys),
        );
    }
}

/// Frees slots and gives them out. It notes those of the newborn in `given`, by their turns.
fn slots(
    turns: &[Turn],
    (tables, series): (&[Table], &[Series]),
    entities: &mut Entities,
    given: &mut [u32],
    threads: Threads,
) {
    for (table, series) in tables.iter().zip(series) {
        entities.disturb_all(&table.entities[table.len() - series.deaths..]);
    }
    // A newborn may get a slot that was freed before it. So births among other turns are taken one at a time.
    match series.iter().map(|it| it.births).sum() {
        0 => series.iter().for_each(|it| entities.give_back(it.slots(0))),
        births if births == turns.len() => entities.give_out_all(given, threads),
        _ => turns.iter().zip(given).for_each(|(&turn, given)| match turn {
            Turn::Skipped => {}
            Turn::Death { slot, .. } => entities.give_back([slot]),
            Turn::Birth { .. } => *given = entities.give_out(),
        }),
    }
}

/// Tells the readers of removals, if there are any, of each death in order.
fn tell_of_removals<'a>(
    turns: impl Iterator<Item = (&'a Request, &'a Turn)>,
    (tables, series): (&[Table], &[Series]),
    readers: &mut Watchers,
) {
    let losing = tables.iter().zip(series).filter(|(_, it)| it.deaths != 0);
    if !losing.flat_map(|(table, _)| table.components()).any(|it| readers.are_removals_read(it)) {
        return;
    }
    for turn in turns {
        if let (&Request::Despawn(entity), Turn::Death { at, .. }) = turn {
            tables[at.table.index()].components().for_each(|it| readers.record_removal(it, entity));
        }
    }
}

impl Table {
    /// Moves the flags as its tail says that the rows move, and marks the newborn as added.
    pub(super) fn follow_with_flags(&mut self, tail: &Tail) {
        let newborn = tail.rows_of_newborn();
        if tail.movable() != 0 && self.may_have_a_flag_set(tail.movable()) {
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
