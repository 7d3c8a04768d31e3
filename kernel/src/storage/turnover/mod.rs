//! A batch of births and deaths, carried out on all threads.
//!
//! The result is that of spawning and despawning one by one: the same ids, keys and order of rows.
//!
//! 1. Each request is looked up, and becomes a [`Turn`].
//! 2. The keys of the newborn are claimed, and each table's turns are noted in its [`Series`].
//! 3. Three threads go through the series in order, and [plan] slots and rows. The others meanwhile remove the
//!    keys of the dead.
//! 4. The rows that fill the holes are moved, and the newborn are written to their final rows.
//!
//! Invariant: no hook, default or `Drop` runs in it, since their order would show. A batch that needs one, or
//! that would fail, is declined before anything has changed, and the caller applies its commands. The only
//! user code is the `Clone` for last step's copies, which has no order anywhere, and it comes last.
#![allow(unsafe_code)]

mod counts;
mod plan;
mod series;
mod tail;

use std::marker::PhantomData;
use std::mem;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use counts::Counts;
use plan::Turn;
use series::Series;
pub(super) use tail::Tail;

use super::keys::{KeyGroups, Keys};
use super::listeners::Listeners;
use super::transition::{TransitionId, Transitions};
use super::{
    Bundle, Entities, Location, Locator, Slot, Storage, Table, TableId, Transition, resize_list,
};
use crate::base::bits::Bits;
use crate::base::{Entity, Key, SyncCell, Threads, prefetch_far};

/// Births or deaths that are worth a task.
const TASK_TURNS: usize = 256;
/// How many turns before its own each one's slot and bundle are loaded.
const LOOK_AHEAD: usize = 64;

#[derive(Clone, Copy)]
pub(crate) enum Request {
    /// It is skipped if the entity is gone.
    Despawn(Entity),
    /// With the key that the new entity inherits, if any.
    Spawn(NonNull<dyn Newborn>, Option<Key>),
}

// SAFETY: a bundle is `Send`, and is reached only by `turn_over`, whose caller lends it.
unsafe impl Send for Request {}
// SAFETY: as above, and no two tasks reach one request's bundle at a time.
unsafe impl Sync for Request {}

/// Why a batch was declined: the number of the first request that cannot be part of one, if that is the cause.
pub(crate) struct Declined(pub(crate) Option<usize>);

/// Whether the layers above have no part in a birth in a table, or in the death of an entity there.
pub(crate) trait IsPlain: Fn(TableId, Option<Entity>) -> bool + Sync {}

impl<F: Fn(TableId, Option<Entity>) -> bool + Sync> IsPlain for F {}

/// A bundle of any type that waits to be spawned.
pub(crate) trait Newborn: Send {
    fn key(&self) -> Option<Key>;

    /// `None` unless such a bundle has been spawned before.
    fn transition(&self, known: &Transitions, inherits: bool) -> Option<TransitionId>;

    /// Moves the bundle into a row, with the key that it inherits.
    ///
    /// # Safety
    /// The transition is its own, and the table is the target of that. The row is within its capacity, is
    /// vacant, and is used by nobody else.
    unsafe fn write(&mut self, to: (&Transition, &Table), key: Option<Key>, row: usize);
}

/// A bundle that waits to be spawned in a `Target`, until it is taken.
pub(crate) struct Waiting<B, Target>(pub(crate) Option<B>, pub(crate) PhantomData<fn(Target)>);

impl<B: Bundle, Target> Newborn for Waiting<B, Target> {
    fn key(&self) -> Option<Key> {
        self.0.as_ref()?.key()
    }

    fn transition(&self, known: &Transitions, inherits: bool) -> Option<TransitionId> {
        if inherits { known.of_spawning::<(Key, B)>() } else { known.of_spawning::<B>() }
    }

    unsafe fn write(&mut self, to: (&Transition, &Table), key: Option<Key>, row: usize) {
        let ((transition, table), bundle) = (to, self.0.take().expect("it is written once"));
        let vacant = &mut || false;
        // SAFETY: the columns are those of the bundle's own transition; the rest is the caller's promise.
        unsafe {
            match key {
                Some(key) => {
                    _ = (key, bundle).write(transition.columns::<(Key, B)>(table), row, vacant)
                }
                None => _ = bundle.write(transition.columns::<B>(table), row, vacant),
            }
        }
    }
}

/// Starts loading as much as most bundles have.
#[inline]
fn load_bundle(bundle: NonNull<dyn Newborn>) {
    prefetch_far(bundle.as_ptr().cast::<[u8; 48]>());
}

/// The memory for a batch, which is kept for the next.
#[derive(Default)]
pub(super) struct Scratch {
    turns: Vec<Turn>,
    /// By turn: the slot of its newborn.
    given: Vec<u32>,
    counts: Counts,
    /// By table, as are the tails.
    series: Vec<Series>,
    tails: Vec<Tail>,
    /// By slot, if deaths may repeat. It is clear between batches.
    dying: Bits,
    new_keys: KeyGroups,
    old_keys: KeyGroups,
}

impl Storage {
    /// Carries out all the requests, and returns how many were skipped. Or it declines, and does nothing.
    ///
    /// # Safety
    /// Each request to spawn has a bundle of its own, which has not been taken and which nobody else uses.
    /// No two despawn the same entity, unless they `may_repeat`.
    pub(crate) unsafe fn turn_over(
        &mut self,
        requests: &[Request],
        may_repeat: bool,
        is_plain: &impl IsPlain,
        threads: Threads,
    ) -> Result<u64, Declined> {
        let mut scratch = mem::take(&mut self.turnover);
        let most = scratch.turns.len().max(requests.len());
        resize_list(&mut scratch.turns, most, Turn::Skipped);
        resize_list(&mut scratch.given, most, 0);
        scratch.series.resize_with(self.tables.len(), Series::default);
        scratch.tails.resize_with(self.tables.len(), Tail::default);
        let skipped =
            Batch { requests, may_repeat, threads }.carry_out(self, is_plain, &mut scratch);
        if skipped.is_err() {
            scratch.dying = Bits::default();
        }
        self.turnover = scratch;
        skipped
    }
}

/// Only `turn_over` makes one, and so shows that it may use the requests' bundles.
#[derive(Clone, Copy)]
struct Batch<'a> {
    requests: &'a [Request],
    may_repeat: bool,
    threads: Threads,
}

impl Batch<'_> {
    fn carry_out(
        self,
        storage: &mut Storage,
        is_plain: &impl IsPlain,
        scratch: &mut Scratch,
    ) -> Result<u64, Declined> {
        let (Scratch { turns, counts, series, dying, new_keys, old_keys, .. }, threads) =
            (&mut *scratch, self.threads);
        let turns = &mut turns[..self.requests.len()];
        self.look_up(storage, is_plain, turns, counts)?;
        if self.may_repeat {
            counts.skip_repeats(turns, dying);
        }
        counts.add_up(series);
        let skipped = turns.len() - series.iter().map(Series::len).sum::<usize>();
        storage.reserve_for_births(series).ok_or(Declined(None))?;

        let keyed = || storage.tables.iter().zip(&*series).filter(|(table, _)| table.is_keyed());
        let has_new_keys = keyed().any(|(_, series)| series.births != 0);
        let has_old_keys = keyed().any(|(_, series)| series.deaths != 0);
        if has_new_keys {
            self.group(new_keys, |_| (), move |number| self.key_of_newborn(number));
            storage.keys.claim_all(new_keys, threads).ok_or(Declined(None))?;
        }
        if has_old_keys {
            let (turns, tables) = (&*turns, &storage.tables[..]);
            let key_of = move |number: usize| {
                let Turn::Death { at, .. } = *turns.get(number)? else { return None };
                let table = &tables[at.table.index()];
                table.is_keyed().then(|| &table.keys()[at.row()])
            };
            let load = move |number| _ = key_of(number).inspect(|&key| prefetch_far(key));
            self.group(old_keys, load, move |number| key_of(number).copied());
        }

        counts.list(turns, series, threads);
        storage.plan(self, scratch, has_old_keys);
        let Storage { tables, entities, listeners, keys, transitions, .. } = storage;
        let Scratch { given, tails, new_keys, .. } = &*scratch;
        threads.only_if(has_new_keys).join(
            || self.write((tables, entities, listeners), transitions, scratch),
            || has_new_keys.then(|| keys.assign_all(new_keys, threads, |it| given[it as usize])),
        );
        storage.entities.index_pages(usize::MAX);
        for (table, tail) in storage.tables.iter_mut().zip(tails).filter(|it| it.1.is_in_use()) {
            storage.previous.turned_over(table, tail);
        }
        Ok(skipped as u64)
    }

    /// Gives each request its turn, and counts those.
    fn look_up(
        self,
        storage: &Storage,
        is_plain: &impl IsPlain,
        turns: &mut [Turn],
        counts: &mut Counts,
    ) -> Result<(), Declined> {
        let obstacle = AtomicUsize::new(usize::MAX);
        counts.cut(turns.len(), storage.tables.len(), self.threads);
        let (size, stride, shared) =
            (counts.size, counts.stride, SyncCell::each_of(&mut counts.all));
        self.threads.for_each_chunk(turns, size, &|first, turns| {
            let (requests, locator) =
                (&self.requests[first..][..turns.len()], storage.entities.locator());
            let load = |request: &Request| match request {
                Request::Despawn(entity) => storage.entities.prefetch(entity.index()),
                &Request::Spawn(bundle, None) => load_bundle(bundle),
                Request::Spawn(_, Some(_)) => {}
            };
            requests.iter().take(LOOK_AHEAD).for_each(load);
            for (nth, turn) in turns.iter_mut().enumerate() {
                requests.get(nth + LOOK_AHEAD).inspect(|later| load(later));
                match self.turn((storage, locator), is_plain, requests[nth]) {
                    Some(found) if first < obstacle.load(Relaxed) => *turn = found,
                    _ => {
                        obstacle.fetch_min(first + nth, Relaxed);
                        return;
                    }
                }
            }
            let own = &shared[first / size * stride..][..storage.tables.len()];
            // SAFETY: each chunk has counts of its own.
            counts::count(turns, unsafe { SyncCell::write_all(own) });
        });
        match obstacle.into_inner() {
            usize::MAX => Ok(()),
            first => Err(Declined(Some(first))),
        }
    }

    #[inline]
    fn turn(
        self,
        (storage, locator): (&Storage, Locator<'_>),
        is_plain: &impl IsPlain,
        request: Request,
    ) -> Option<Turn> {
        match request {
            Request::Despawn(entity) => {
                let Some(at) = locator.locate(entity) else {
                    return storage.entities.has_outlived(entity).then_some(Turn::Skipped);
                };
                let is_simple = Entities::is_reusable(entity)
                    && !storage.tree.is_linked(entity.index())
                    && !storage.table(at.table).needs_drop
                    && is_plain(at.table, Some(entity));
                is_simple.then_some(Turn::Death { slot: entity.index(), at })
            }
            Request::Spawn(bundle, key) => {
                // SAFETY: the batch may use the bundle, and one task looks a request up.
                let transition =
                    unsafe { bundle.as_ref() }.transition(&storage.transitions, key.is_some())?;
                let found = storage.transition(transition);
                let is_simple = found.defaults.is_empty() && is_plain(found.target, None);
                is_simple.then_some(Turn::Birth { table: found.target, transition })
            }
        }
    }

    #[inline]
    fn key_of_newborn(self, number: usize) -> Option<Key> {
        let Request::Spawn(bundle, inherited) = self.requests[number] else { return None };
        // SAFETY: the batch may use the bundle, and one task groups a request.
        inherited.or_else(|| unsafe { bundle.as_ref() }.key())
    }

    /// Groups the keys that the requests have, by their numbers. `load` starts loading one, which need not exist.
    fn group(
        self,
        keys: &mut KeyGroups,
        load: impl Fn(usize) + Copy + Sync,
        key_of: impl Fn(usize) -> Option<Key> + Copy + Sync,
    ) {
        keys.fill(
            self.threads,
            (self.requests.len(), Keys::GROUPS),
            move |number| {
                load(number + LOOK_AHEAD);
                key_of(number).map(Keys::group_of)
            },
            move |number| (key_of(number).expect("it has a group"), number as u32),
        );
    }

    /// Brings slots, listeners and tables into line with the plan.
    fn write(
        self,
        (tables, entities, listeners): (&mut [Table], &mut Entities, &mut Listeners),
        known: &Transitions,
        Scratch { turns, given, series, tails, .. }: &Scratch,
    ) {
        let (turns, slots) =
            (&turns[..self.requests.len()], SyncCell::each_of(entities.slots_mut()));
        for series in series {
            self.threads.for_each_range(series.deaths, 4 * TASK_TURNS, &|some| {
                let mut later = series.slots(some.start + LOOK_AHEAD);
                for slot in series.slots(some.start).take(some.len()) {
                    later.next().inspect(|&later| prefetch_far(&slots[later as usize]));
                    // SAFETY: an entity has one turn to die.
                    unsafe { slots[slot as usize].write() }.vacate();
                }
            });
        }
        for ((table, series), tail) in
            tables.iter_mut().zip(series).zip(tails).filter(|it| it.1.is_in_use())
        {
            table.follow_with_flags(tail);
            let mut ids = mem::take(&mut table.entities);
            let most = ids.len().max(tail.len());
            resize_list(&mut ids, most, Entity::NOBODY);
            let rows = Rows { table, series, tail, ids: SyncCell::each_of(&mut ids), slots };
            let newborn = (0..series.births).map(|nth| given[series.request(nth)]);
            self.threads.only_if(series.births != 0 && !table.declared.is_empty()).join(
                || listeners.enter(table, newborn, slots.len()),
                || {
                    rows.fill_holes(self.threads);
                    rows.add_newborn(self, (turns, given), known);
                },
            );
            ids.truncate(tail.len());
            table.entities = ids;
        }
    }
}

/// A table whose tail is planned, and whose dead need no dropping. It has room for its births.
struct Rows<'a> {
    table: &'a Table,
    series: &'a Series,
    tail: &'a Tail,
    ids: &'a [SyncCell<Entity>],
    slots: &'a [SyncCell<Slot>],
}

impl Rows<'_> {
    fn fill_holes(&self, threads: Threads) {
        threads.for_each_range(self.tail.movable(), TASK_TURNS, &|some| {
            for first in some.clone().step_by(TASK_TURNS) {
                let moves = &mut [(0, 0); TASK_TURNS];
                let moves = self.tail.list_moves(first..some.end.min(first + TASK_TURNS), moves);
                let moves = moves.iter().map(|&(from, to)| (from as usize, to as usize));
                // Stores that miss the cache wait for each other, and prefetches do not.
                for (from, to) in moves.clone() {
                    self.table.columns.iter().for_each(|it| prefetch_far(it.buffer.cell(to)));
                    prefetch_far(&self.ids[to]);
                    // SAFETY: nobody writes a row that is moved from.
                    prefetch_far(&self.slots[unsafe { self.ids[from].read() }.index() as usize]);
                }
                // SAFETY: by the invariant of a tail, a row is in one move at most. Each has its own slot.
                unsafe {
                    self.table.columns.iter().for_each(|it| it.buffer.copy_cells(moves.clone()));
                    for (from, to) in moves {
                        let id = *self.ids[from].read();
                        *self.ids[to].write() = id;
                        self.slots[id.index() as usize].write().location =
                            Location::new(self.table.id, to);
                    }
                }
            }
        });
    }

    fn add_newborn(
        &self,
        batch: Batch<'_>,
        (turns, given): (&[Turn], &[u32]),
        known: &Transitions,
    ) {
        batch.threads.for_each_range(self.series.births, TASK_TURNS, &|some| {
            for nth in some {
                if nth + LOOK_AHEAD < self.series.births {
                    let later = self.series.request(nth + LOOK_AHEAD);
                    prefetch_far(&self.slots[given[later] as usize]);
                    if let Request::Spawn(bundle, _) = batch.requests[later] {
                        load_bundle(bundle);
                    }
                }
                let (number, row) = (self.series.request(nth), self.tail.row_of_newborn(nth));
                let (Request::Spawn(mut bundle, key), Turn::Birth { transition, .. }) =
                    (batch.requests[number], turns[number])
                else {
                    unreachable!("it is a birth")
                };
                // SAFETY: each birth has its own bundle, slot and row, which is vacant now that the
                // holes are filled. Its transition leads to this table, and needs no defaults.
                unsafe {
                    bundle.as_mut().write((known.get(transition), self.table), key, row);
                    self.place(given[number], row);
                }
            }
        });
    }

    /// Links a slot and a row.
    ///
    /// # Safety
    /// Nobody else uses either.
    #[inline]
    unsafe fn place(&self, index: u32, row: usize) {
        // SAFETY: the caller's promise.
        let (slot, id) = unsafe { (self.slots[index as usize].write(), self.ids[row].write()) };
        slot.location = Location::new(self.table.id, row);
        *id = Entity::new(index, slot.generation);
    }
}
