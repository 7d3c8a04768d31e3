//! The [`Query`] that users hold, and its iterator.
//!
//! Invariant: while a query lives, it has the access that `D` declares to the selected rows, and its
//! selection and pointers are up to date.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::MutexGuard;

use super::picks::{Lowest, descending};
use super::walk::{Scope, TableRuns};
use super::{QueryData, QueryFilter, ReadOnlyData, SliceData, TableRef};
use crate::access::{Division, Runs};
use crate::base::{Entity, ExactSum, Key, Rng, vectorised};
use crate::storage::{Location, Locator};

type ReadItem<'a, D> = <<D as QueryData>::ReadOnly as QueryData>::Item<'a>;

/// The data `D` of every active entity that has it and passes the filter `F`.
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Health(f32);
/// # #[derive(Component, Clone)] struct Armour(f32);
/// # #[derive(Component, Clone)] struct Immortal;
/// fn wear(mut mortals: Query<(&mut Health, Option<&Armour>), Without<Immortal>>) {
///     for (health, armour) in &mut mortals {
///         health.0 -= 1.0 - armour.map_or(0.0, |armour| armour.0);
///     }
/// }
/// # Schedule::new().system(wear).step(&mut World::new()).unwrap();
/// ```
///
/// Serial iteration follows the order of rows. That order is reproducible, but depends on the world's
/// history, so prefer a row system or [`sum`](Self::sum) wherever order could show.
pub struct Query<'a, D: QueryData, F: QueryFilter = ()> {
    scope: Scope<'a>,
    ids: D::Ids,
    locator: Locator<'a>,
    whole: &'a [Whole<D::Columns>],
    division: &'a Division,
    pub(crate) is_baseline_only: bool,
    types: PhantomData<fn(D, F) -> D>,
    /// Two queries of one system may mark different rows in the same word of flags.
    sync_but_not_send: PhantomData<MutexGuard<'static, ()>>,
}

/// A table's columns, if all its rows are selected.
#[derive(Clone, Copy)]
pub(super) struct Whole<Columns>(pub(super) Option<Columns>);

// SAFETY: columns are only pointers, and every use of one is unsafe and states its own conditions.
unsafe impl<Columns> Send for Whole<Columns> {}
// SAFETY: as above.
unsafe impl<Columns> Sync for Whole<Columns> {}

impl<'a, D: QueryData, F: QueryFilter> Query<'a, D, F> {
    /// [`QueryState`](super::QueryState) is the only caller, and keeps the invariant of this module.
    #[inline]
    pub(super) fn new(
        scope: Scope<'a>,
        ids: D::Ids,
        whole: &'a [Whole<D::Columns>],
        division: &'a Division,
        is_baseline_only: bool,
    ) -> Self {
        let locator = scope.storage.entities.locator();
        Self {
            scope,
            ids,
            locator,
            whole,
            division,
            is_baseline_only,
            types: PhantomData,
            sync_but_not_send: PhantomData,
        }
    }

    /// Another handle to a query that only reads.
    #[inline(always)]
    pub(crate) fn duplicate(&self) -> Self
    where
        D: ReadOnlyData,
    {
        Self { ..*self }
    }

    pub(crate) fn division(&self) -> &'a Division {
        self.division
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Reads each entity.
    #[inline]
    pub fn iter(&self) -> Iter<'_, D::ReadOnly> {
        // SAFETY: the query holds the access, and nothing writes through it while it is borrowed.
        unsafe { Iter::new(self.scope, self.ids, self.is_baseline_only) }
    }

    /// Visits each entity.
    #[inline]
    pub fn iter_mut(&mut self) -> Iter<'_, D> {
        // SAFETY: the query holds the access, and is borrowed mutably.
        unsafe { Iter::new(self.scope, self.ids, self.is_baseline_only) }
    }

    /// Reads one entity, if it is in the query.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<ReadItem<'_, D>> {
        let (columns, row) = self.find(entity)?;
        // SAFETY: as in `iter`, and the row is selected.
        Some(unsafe { D::ReadOnly::item(D::read_only(columns), row) })
    }

    /// Reads the entity that has a key, if it is in the query.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Component, Clone)] struct Coins(u32);
    /// let mut world = World::new();
    /// world.spawn((Key(7), Coins(3)))?;
    /// let mut purses = world.query::<&mut Coins>()?;
    /// purses.by_key_mut(Key(7)).unwrap().0 += 1;
    /// assert_eq!(purses.by_key(Key(7)).unwrap().0, 4);
    /// assert!(purses.by_key(Key(8)).is_none());
    /// # Ok::<(), throng::Error>(())
    /// ```
    #[inline]
    pub fn by_key(&self, key: Key) -> Option<ReadItem<'_, D>> {
        self.get(self.scope.storage.find(key)?)
    }

    /// Visits the entity that has a key, if it is in the query.
    ///
    /// [`by_key`](Self::by_key) has an example.
    #[inline]
    pub fn by_key_mut(&mut self, key: Key) -> Option<D::Item<'_>> {
        self.get_mut(self.scope.storage.find(key)?)
    }

    /// Reads an entity's parent, if that is in the query.
    #[inline]
    pub fn on_parent(&self, entity: Entity) -> Option<ReadItem<'_, D>> {
        self.get(self.scope.storage.parent(entity)?)
    }

    /// Visits one entity, if it is in the query.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        let (columns, row) = self.find(entity)?;
        // SAFETY: as in `iter_mut`, and the row is selected.
        unsafe {
            D::touch(columns, row..row + 1);
            Some(D::item(columns, row))
        }
    }

    /// An entity's columns and row, if that is selected.
    ///
    /// What depends on the slot waits in the processor until that is loaded. The less does, the more look-ups overlap.
    #[inline]
    fn find(&self, entity: Entity) -> Option<(D::Columns, usize)> {
        let at = self.locator.locate_unless_dead(entity)?;
        // A vacant slot's table lies past the end.
        match self.whole.get(at.table.index())?.0 {
            Some(columns) => Some((columns, at.row())),
            None => Self::find_in_part(self.scope, self.ids, at),
        }
    }

    #[cold]
    #[inline(never)]
    fn find_in_part(scope: Scope<'_>, ids: D::Ids, at: Location) -> Option<(D::Columns, usize)> {
        let (table, row) = (scope.storage.table(at.table), at.row());
        scope.selection.contains(table, row).then(|| (D::columns(ids, scope.source(table)), row))
    }

    /// How many entities it has. It reads no component.
    pub fn count(&self) -> usize {
        self.scope.selection.count(self.scope.storage)
    }

    /// How many entities it has on all [`Ranks`](crate::Ranks) together. On several, it is collective.
    pub fn total_count(&self) -> u64 {
        self.division.count(self.count() as u64)
    }

    /// Visits each unbroken run of rows, as a slice for each part of `D`.
    pub fn slices(&mut self) -> impl Iterator<Item = D::Slices<'_>>
    where
        D: SliceData,
    {
        TableRuns::<D>::new(self.scope, self.ids).map(|(columns, rows)| {
            // SAFETY: as in `iter_mut`, and runs do not overlap.
            unsafe {
                D::touch(columns, rows.clone());
                D::slices(columns, rows)
            }
        })
    }

    /// Visits each entity, on all threads and in no particular order.
    pub fn par_for_each(&mut self, visit: impl Fn(D::Item<'_>) + Sync) {
        let (ids, is_baseline_only) = (self.ids, self.is_baseline_only);
        let piece = |source, runs: Runs<'_>| {
            let (columns, visit) = (D::columns(ids, source), &visit);
            vectorised(
                is_baseline_only,
                #[inline(always)]
                move || {
                    for rows in runs {
                        // SAFETY: as in `iter_mut`, and pieces do not overlap.
                        unsafe { D::touch(columns, rows.clone()) };
                        for row in rows {
                            // SAFETY: as above.
                            visit(unsafe { D::item(columns, row) });
                        }
                    }
                },
            );
        };
        self.scope.reduce(&piece, &|(), ()| ());
    }

    /// Reads each entity into one of `parts`, which are filled side by side on all threads. The first
    /// part gets the first rows, and so on, so merge them in a way that does not depend on order.
    ///
    /// # Panics
    /// If there is no part.
    pub fn par_fold<S: Send>(
        &self,
        parts: &mut [S],
        read: impl Fn(&mut S, ReadItem<'_, D>) + Sync,
    ) {
        assert!(!parts.is_empty(), "`par_fold` needs at least one part");
        let (ids, is_baseline_only) = (self.ids, self.is_baseline_only);
        self.scope.share_out(parts, &|part, source, runs: Runs<'_>| {
            let (columns, read) = (D::ReadOnly::columns(ids, source), &read);
            vectorised(
                is_baseline_only,
                #[inline(always)]
                move || {
                    for rows in runs {
                        for row in rows {
                            // SAFETY: as in `iter`.
                            read(part, unsafe { D::ReadOnly::item(columns, row) });
                        }
                    }
                },
            );
        });
    }

    /// Adds up a term for each entity, on all threads. The sum is exact and rounded once, so it does
    /// not depend on the order of rows. On several [`Ranks`](crate::Ranks) it is collective, and covers them all.
    pub fn sum(&self, term: impl Fn(ReadItem<'_, D>) -> f64 + Sync) -> f64 {
        let ids = self.ids;
        let piece = |source, runs: Runs<'_>| {
            let (columns, mut sum) = (D::ReadOnly::columns(ids, source), ExactSum::default());
            // SAFETY: as in `iter`.
            runs.flatten()
                .for_each(|row| sum.add(term(unsafe { D::ReadOnly::item(columns, row) })));
            sum
        };
        self.division.sum(self.scope.reduce(&piece, &ExactSum::merge).unwrap_or_default())
    }

    /// The `count` entities with the highest `value`, highest first, or all if there are fewer.
    ///
    /// Lower keys win a tie, and a NaN is below all numbers. It works on all threads, and does not depend on
    /// the order of rows. On several [`Ranks`](crate::Ranks) it is collective, and each gets its own part.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Component, Clone)] struct Age(f64);
    /// let mut world = World::new();
    /// let people = world.spawn_batch([31.0, 84.0, 7.0, 66.0].map(Age))?.to_vec();
    /// assert_eq!(world.query::<&Age>()?.top(2, |age| age.0), [people[1], people[3]]);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn top(&self, count: usize, value: impl Fn(ReadItem<'_, D>) -> f64 + Sync) -> Vec<Entity> {
        self.lowest(count, |_, item| descending(value(item)))
    }

    /// Any `count` different entities, each with the same chance and in random order, or all if there are
    /// fewer. It works as [`top`](Self::top) does, with a random value for each key.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Component, Clone)] struct Person;
    /// # #[derive(Component, Clone)] struct Tested;
    /// fn test(people: Query<&Person, Without<Tested>>, mut rng: Rng, mut commands: Commands) {
    ///     for person in people.sample(10, &mut rng) {
    ///         commands.insert(person, Tested);
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch(vec![Person; 100])?;
    /// Schedule::new().system(test).step(&mut world)?;
    /// assert_eq!(world.count::<Tested>(), 10);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn sample(&self, count: usize, rng: &mut Rng) -> Vec<Entity> {
        let draw = rng.bits();
        let stream = rng.fork(draw);
        self.lowest(count, |key, _| stream.fork(key.0).bits())
    }

    fn lowest(
        &self,
        count: usize,
        score: impl Fn(Key, ReadItem<'_, D>) -> u64 + Sync,
    ) -> Vec<Entity> {
        let ids = self.ids;
        let piece = |source: TableRef<'_>, runs: Runs<'_>| {
            let (columns, mut lowest) = (D::ReadOnly::columns(ids, source), Lowest::new(count));
            let (keys, entities) = (source.table.keys(), source.table.entities());
            for row in runs.flatten() {
                // SAFETY: as in `iter`.
                let score = score(keys[row], unsafe { D::ReadOnly::item(columns, row) });
                lowest.offer((score, keys[row]), &entities[row]);
            }
            lowest
        };
        let lowest = self.scope.reduce(&piece, &Lowest::merge);
        lowest.unwrap_or_else(|| Lowest::new(count)).finish(self.division)
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for Query<'a, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = Iter<'a, D>;

    #[inline]
    fn into_iter(self) -> Iter<'a, D> {
        // SAFETY: the query holds the access for `'a`, and is consumed.
        unsafe { Iter::new(self.scope, self.ids, self.is_baseline_only) }
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a Query<'_, D, F> {
    type Item = ReadItem<'a, D>;
    type IntoIter = Iter<'a, D::ReadOnly>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a mut Query<'_, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = Iter<'a, D>;

    #[inline]
    fn into_iter(self) -> Iter<'a, D> {
        self.iter_mut()
    }
}

/// The items of a [`Query`], in the order of their rows.
pub struct Iter<'a, D: QueryData> {
    runs: TableRuns<'a, D>,
    /// What is left of the current run.
    rows: Range<usize>,
    is_baseline_only: bool,
}

impl<'a, D: QueryData> Iter<'a, D> {
    /// # Safety
    /// The caller holds `D`'s access to the selected rows for `'a`, and lends it to the iterator.
    #[inline]
    unsafe fn new(scope: Scope<'a>, ids: D::Ids, is_baseline_only: bool) -> Self {
        Self { runs: TableRuns::new(scope, ids), rows: 0..0, is_baseline_only }
    }
}

impl<'a, D: QueryData> Iterator for Iter<'a, D> {
    type Item = D::Item<'a>;

    #[inline]
    fn next(&mut self) -> Option<D::Item<'a>> {
        if self.rows.is_empty() {
            (_, self.rows) = self.runs.next()?;
        }
        let (columns, row) = (self.runs.current.as_ref()?.0, self.rows.next()?);
        // SAFETY: `new`'s promise, and each selected row comes up once.
        unsafe {
            D::touch(columns, row..row + 1);
            Some(D::item(columns, row))
        }
    }

    #[inline]
    fn fold<B, F: FnMut(B, D::Item<'a>) -> B>(self, init: B, mut step: F) -> B {
        let begun = self.runs.current.as_ref().map(|&(columns, _)| (columns, self.rows));
        let runs = begun.into_iter().chain(self.runs);
        vectorised(
            self.is_baseline_only,
            #[inline(always)]
            move || {
                let mut folded = init;
                for (columns, rows) in runs {
                    // SAFETY: as in `next`.
                    unsafe { D::touch(columns, rows.clone()) };
                    for row in rows {
                        // SAFETY: as in `next`.
                        folded = step(folded, unsafe { D::item(columns, row) });
                    }
                }
                folded
            },
        )
    }
}
