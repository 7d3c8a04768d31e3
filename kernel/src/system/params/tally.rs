//! Adding to counts and sums by label, from any number of threads.

use std::marker::PhantomData;

use crate::access::{Division, Setup, WorldCell, WritePermit};
use crate::base::{BinTotal, BinTotals, Result, name_of};
use crate::query::TableRef;
use crate::storage::{Bins, ResourceId, Tallied};
use crate::system::{GeneralParam, Param, Row, RowParam, no_span, same_in_turn};

/// Adds to the [`Bins`] of the resource `R`: counts and sums by label, or a histogram.
///
/// What a system adds is there when it ends. Its sums are exact and rounded once, so they do not depend on
/// the order of rows. Any number of systems can add to one tally, which is set to zero when a step begins.
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Person { age: f64, income: f64 }
/// #[derive(Resource, Clone)]
/// #[resource(tally)]
/// struct Earnings(Bins);
///
/// fn survey(person: &Person, mut earnings: Tally<Earnings>) {
///     earnings.add(earnings.bin_of(person.age), person.income);
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Earnings(Bins::cut_at([30.0, 60.0])));
/// world.spawn_batch([(25.0, 20.0), (41.0, 50.0), (58.0, 35.0)].map(|(age, income)| Person { age, income }))?;
/// Schedule::new().each(survey).step(&mut world)?;
/// let Earnings(by_age) = world.resource()?;
/// assert_eq!((by_age.count(1), by_age.sum(1)), (2, 85.0));
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Tally<'a, R> {
    totals: &'a mut [BinTotal],
    bins: &'a Bins,
    resource: PhantomData<R>,
}

impl<'a, R> Tally<'a, R> {
    #[inline]
    fn new(bins: &'a Bins, totals: &'a mut BinTotals) -> Self {
        totals.0.resize_with(bins.labels().len(), BinTotal::default);
        Self { totals: &mut totals.0, bins, resource: PhantomData }
    }

    /// Counts one more in a bin. It panics if there is no such bin.
    #[inline(always)]
    #[track_caller]
    pub fn increment(&mut self, bin: usize) {
        self.bin(bin).count += 1;
    }

    /// Counts one more in a bin, and adds an amount to its sum. It panics if there is no such bin.
    #[inline(always)]
    #[track_caller]
    pub fn add(&mut self, bin: usize, amount: f64) {
        let BinTotal { count, sum } = self.bin(bin);
        *count += 1;
        match sum {
            Some(sum) => sum.add(amount),
            None => first_sum(sum).add(amount),
        }
    }

    /// The number of the bin that a value falls into, as [`Bins::bin_of`] gives it.
    #[inline(always)]
    #[track_caller]
    pub fn bin_of(&self, value: f64) -> usize {
        self.bins.bin_of(value)
    }

    #[inline(always)]
    #[track_caller]
    fn bin(&mut self, bin: usize) -> &mut BinTotal {
        let bins = self.totals.len();
        match self.totals.get_mut(bin) {
            Some(total) => total,
            None => no_such_bin(name_of::<R>, bin, bins),
        }
    }
}

#[cold]
fn first_sum<T: Default>(sum: &mut Option<T>) -> &mut T {
    sum.insert(T::default())
}

#[cold]
#[track_caller]
fn no_such_bin(name: fn() -> String, bin: usize, bins: usize) -> ! {
    panic!("`{}` has no bin {bin}; its {bins} bins are numbered from 0", name())
}

pub struct TallyState {
    permit: WritePermit<ResourceId>,
    /// The resource's as the system began, for its tasks to share.
    bins: Bins,
    totals: BinTotals,
}

impl<R: Tallied> Param for Tally<'_, R> {
    type Item<'a> = Tally<'a, R>;
    type State = TallyState;
    type Buffer = BinTotals;

    fn init(setup: &mut Setup<'_>) -> Result<TallyState> {
        let permit = setup.tally_into::<R>(|it| it.typed_mut::<R>().bins_mut().begin_step())?;
        Ok(TallyState { permit, bins: Bins::default(), totals: BinTotals::default() })
    }

    fn begin(TallyState { permit, bins, .. }: &mut TallyState, world: WorldCell<'_>) {
        bins.take_shape_of(world.resource_mut::<R>(permit).bins());
    }

    fn collect(state: &mut TallyState, part: &mut BinTotals, _: WorldCell<'_>) {
        state.totals.take_from(part);
    }

    fn finish(TallyState { permit, totals, .. }: &mut TallyState, world: WorldCell<'_>) {
        if let Division { ranks, is_common: false, .. } = world.division()
            && ranks.are_several()
        {
            *totals = ranks.merged("a tally", std::mem::take(totals), |mut all, mut part| {
                all.take_from(&mut part);
                all
            });
        }
        world.resource_mut::<R>(permit).bins_mut().take_from(totals);
    }
}

impl<R: Tallied> GeneralParam for Tally<'_, R> {
    #[inline]
    fn get<'a>(
        state: &'a mut TallyState,
        part: &'a mut BinTotals,
        _: WorldCell<'a>,
    ) -> Self::Item<'a> {
        Tally::new(&state.bins, part)
    }
}

same_in_turn!([R: Tallied] Tally<'_, R>);

impl<R: Tallied> RowParam for Tally<'_, R> {
    type Cursor<'w> = Tally<'w, R>;
    no_span!();

    #[inline]
    fn open<'w>(
        state: &'w TallyState,
        part: &'w mut BinTotals,
        _: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        Tally::new(&state.bins, part)
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(block: &'a mut Tally<'w, R>, _: &'a mut (), _: Row<'_>) -> Self::Item<'a> {
        Tally { totals: block.totals, bins: block.bins, resource: PhantomData }
    }
}
