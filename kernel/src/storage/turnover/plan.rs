//! The part of a batch that depends on its order: who gets which slot, and which row.
//!
//! Slots, rows and the traces of the dead do not depend on each other, so a thread takes each. They touch only
//! bitsets and short lists, and no slot or value.

use super::{Batch, Request, Scratch, Tail};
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

/// How many die in a table, and how many are born.
#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    deaths: u32,
    births: u32,
}

/// Counts some turns, by table.
pub(super) fn count(turns: &[Turn], counts: &mut [Count]) {
    counts.fill(Count::default());
    for turn in turns {
        match *turn {
            Turn::Skipped => {}
            Turn::Death { at, .. } => counts[at.table.index()].deaths += 1,
            Turn::Birth { table, .. } => counts[table.index()].births += 1,
        }
    }
}

/// Gives each table's tail the sum of what the `tasks` have counted.
pub(super) fn add_up<'a>(tasks: impl Iterator<Item = &'a [Count]>, tails: &mut [Tail]) {
    tails.iter_mut().for_each(|tail| (tail.deaths, tail.births) = (0, 0));
    for counts in tasks {
        for (tail, count) in tails.iter_mut().zip(counts) {
            tail.deaths += count.deaths as usize;
            tail.births += count.births as usize;
        }
    }
}

/// Skips every death but an entity's first, and takes it off the count. It marks the slots of the `dying`.
pub(super) fn skip_repeats(turns: &mut [Turn], tails: &mut [Tail], dying: &mut Bits) {
    for turn in turns {
        if let Turn::Death { slot, at } = *turn
            && dying.replace(slot as usize, true)
        {
            tails[at.table.index()].deaths -= 1;
            *turn = Turn::Skipped;
        }
    }
}

impl Storage {
    /// Makes sure that there is memory for the births. `None` if there is not.
    pub(super) fn reserve_for_births(&mut self, tails: &[Tail]) -> Option<()> {
        for (table, tail) in self.tables.iter_mut().zip(tails) {
            table.reserve(tail.births).ok()?;
        }
        self.entities.reserve(tails.iter().map(|tail| tail.births).sum()).ok()
    }

    /// Takes the turns in order, once they are counted. Meanwhile it removes the old keys, if it `has_old_keys`.
    pub(super) fn plan(
        &mut self,
        Batch { requests, may_repeat, threads }: Batch<'_>,
        scratch: &mut Scratch,
        has_old_keys: bool,
    ) {
        let Self { tables, entities, listeners, watchers, keys, .. } = self;
        let Scratch { turns, given, tails, dying, old_keys, .. } = scratch;
        let (turns, mut has_deaths, mut are_removals_read) =
            (&turns[..requests.len()], false, false);
        for (table, tail) in tables.iter().zip(&*tails).filter(|(_, tail)| tail.deaths != 0) {
            entities.disturb_all(&table.entities[table.len() - tail.movable()..]);
            are_removals_read |= table.components().any(|it| watchers.are_removals_read(it));
            has_deaths = true;
        }
        let (readers, dying) =
            (are_removals_read.then_some(watchers), may_repeat.then_some(&*dying));
        let plan = || threads.join(|| slots(turns, entities, given), || rows(turns, tails, tables));
        let forget = || {
            threads.only_if(has_old_keys).join(
                || forget_the_dead(requests.iter().zip(turns), tables, (listeners, dying), readers),
                || has_old_keys.then(|| keys.remove_all(old_keys, threads)),
            )
        };
        threads.only_if(has_deaths).join(plan, || has_deaths.then(forget));
    }
}

/// Frees slots and gives them out. It notes those of the newborn in `given`, by their turns.
fn slots(turns: &[Turn], entities: &mut Entities, given: &mut [u32]) {
    for (&turn, given) in turns.iter().zip(given) {
        match turn {
            Turn::Skipped => {}
            Turn::Death { slot, .. } => entities.give_back(slot),
            Turn::Birth { .. } => *given = entities.give_out(),
        }
    }
}

/// Lets the tails follow the rows.
fn rows(turns: &[Turn], tails: &mut [Tail], tables: &[Table]) {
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

/// Takes the dead from the listeners and any `dying`, and tells any `readers` of removals, in order.
fn forget_the_dead<'a>(
    turns: impl Iterator<Item = (&'a Request, &'a Turn)>,
    tables: &[Table],
    (listeners, dying): (&mut Listeners, Option<&Bits>),
    mut readers: Option<&mut Watchers>,
) {
    for (request, &turn) in turns {
        let Turn::Death { slot, at } = turn else { continue };
        let table = &tables[at.table.index()];
        dying.inspect(|dying| dying.set(slot as usize, false));
        listeners.leave(table, slot);
        if let Some(readers) = &mut readers
            && let &Request::Despawn(entity) = request
        {
            table.components().for_each(|it| readers.record_removal(it, entity));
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
