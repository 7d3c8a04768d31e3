//! The [`Query`] that users hold.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::MutexGuard;

use super::iter::{Scope, Spans};
use super::selection::Runs;
use super::{Iter, QueryData, QueryFilter, Selection, SliceData};
use crate::exact_sum::ExactSum;
use crate::storage::Storage;
use crate::system::Setup;
use crate::{Entity, Result};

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
    types: PhantomData<fn(D, F) -> D>,
    /// Two queries of one system may mark different rows in the same word of flags.
    sync_but_not_send: PhantomData<MutexGuard<'static, ()>>,
}

/// What a query keeps between uses.
pub struct QueryState<Ids> {
    pub(crate) selection: Selection,
    ids: Ids,
}

impl<Ids: Copy> QueryState<Ids> {
    pub(crate) fn new<D: QueryData<Ids = Ids>, F: QueryFilter>(
        setup: &mut Setup<'_>,
    ) -> Result<Self> {
        let (ids, selection) = setup.query(|setup| {
            let (ids, filter) = (D::init(setup)?, F::predicate(setup)?);
            setup.require(filter);
            Ok(ids)
        })?;
        Ok(Self { selection, ids })
    }

    /// # Safety
    /// The state was made for `D`, `F` and this storage, and its selection is refreshed. The caller
    /// holds the access that it declared, and lends it to the query.
    #[inline]
    pub(crate) unsafe fn query<'a, D: QueryData<Ids = Ids>, F: QueryFilter>(
        &'a self,
        storage: &'a Storage,
    ) -> Query<'a, D, F> {
        let scope = Scope { storage, selection: &self.selection };
        Query { scope, ids: self.ids, types: PhantomData, sync_but_not_send: PhantomData }
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Reads each entity.
    #[inline]
    pub fn iter(&self) -> Iter<'_, D::ReadOnly> {
        // SAFETY: the query holds the access, and nothing writes through it while it is borrowed.
        unsafe { Iter::new(self.scope, self.ids) }
    }

    /// Visits each entity.
    #[inline]
    pub fn iter_mut(&mut self) -> Iter<'_, D> {
        // SAFETY: the query holds the access, and is borrowed mutably.
        unsafe { Iter::new(self.scope, self.ids) }
    }

    /// Reads one entity, if it is in the query.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<ReadItem<'_, D>> {
        // SAFETY: as in `iter`.
        unsafe { self.fetch::<D::ReadOnly>(entity) }
    }

    /// Visits one entity, if it is in the query.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        // SAFETY: as in `iter_mut`.
        unsafe { self.fetch::<D>(entity) }
    }

    /// # Safety
    /// The caller may lend the access of `Data`, which is `D` or less.
    #[inline]
    unsafe fn fetch<Data: QueryData<Ids = D::Ids>>(
        &self,
        entity: Entity,
    ) -> Option<Data::Item<'_>> {
        let at = self.scope.storage.entities.locate(entity)?;
        let (table, row) = (self.scope.storage.table(at.table), at.row());
        self.scope.selection.contains(table, row).then(|| {
            let columns = Data::columns(self.ids, self.scope.source(table));
            Data::touch(columns, row..row + 1);
            // SAFETY: the row is selected, so the access covers it.
            unsafe { Data::item(columns, row) }
        })
    }

    /// How many entities it has. It reads no component.
    pub fn count(&self) -> usize {
        self.scope.selection.count(self.scope.storage)
    }

    /// Visits each unbroken run of rows, as a slice for each part of `D`.
    pub fn slices(&mut self) -> impl Iterator<Item = D::Slices<'_>>
    where
        D: SliceData,
    {
        Spans::<D>::new(self.scope, self.ids).map(|(columns, rows)| {
            D::touch(columns, rows.clone());
            // SAFETY: as in `iter_mut`, and runs do not overlap.
            unsafe { D::slices(columns, rows) }
        })
    }

    /// Visits each entity, on all threads and in no particular order.
    pub fn par_for_each(&mut self, visit: impl Fn(D::Item<'_>) + Sync) {
        let ids = self.ids;
        let piece = |source, runs: Runs<'_>| {
            let columns = D::columns(ids, source);
            for rows in runs {
                D::touch(columns, rows.clone());
                // SAFETY: as in `iter_mut`, and pieces do not overlap.
                rows.for_each(|row| visit(unsafe { D::item(columns, row) }));
            }
        };
        self.scope.reduce(&piece, &|(), ()| ());
    }

    /// Adds up a term for each entity, on all threads. The sum is exact and rounded once, so it does
    /// not depend on the order of rows.
    pub fn sum(&self, term: impl Fn(ReadItem<'_, D>) -> f64 + Sync) -> f64 {
        let ids = self.ids;
        let piece = |source, runs: Runs<'_>| {
            let (columns, mut sum) = (D::ReadOnly::columns(ids, source), ExactSum::default());
            // SAFETY: as in `iter`.
            runs.flatten()
                .for_each(|row| sum.add(term(unsafe { D::ReadOnly::item(columns, row) })));
            sum
        };
        self.scope.reduce(&piece, &ExactSum::merge).map_or(0.0, ExactSum::value)
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for Query<'a, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = Iter<'a, D>;

    #[inline]
    fn into_iter(self) -> Iter<'a, D> {
        // SAFETY: the query holds the access for `'a`, and is consumed.
        unsafe { Iter::new(self.scope, self.ids) }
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
