//! Other entities: [`Query`] as a parameter, and [`Removed`].

use std::iter::Copied;
use std::marker::PhantomData;
use std::slice;

use crate::access::{Setup, WorldCell, WritePermit};
use crate::base::{Entity, Result};
use crate::query::{Query, QueryData, QueryFilter, QueryState, ReadOnlyData, StateOf, TableRef};
use crate::storage::{Component, RemovalsId};
use crate::system::{GeneralParam, Param, Row, RowParam, Turn, TurnParam, no_span};

impl<D: QueryData, F: QueryFilter> Param for Query<'_, D, F> {
    type Item<'a> = Query<'a, D, F>;
    type State = StateOf<D>;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        QueryState::new::<D, F>(setup)
    }

    #[inline]
    fn begin(state: &mut Self::State, world: WorldCell<'_>) {
        state.begin::<D>(world);
    }

    #[inline]
    fn finish(state: &mut Self::State, world: WorldCell<'_>) {
        state.selection.consume_all(world.storage());
    }

    fn rows(state: &Self::State, world: WorldCell<'_>) -> usize {
        state.selection.count(world.storage())
    }
}

impl<D: QueryData, F: QueryFilter> GeneralParam for Query<'_, D, F> {
    #[inline]
    fn get<'a>(state: &'a mut Self::State, _: &'a mut (), world: WorldCell<'a>) -> Self::Item<'a> {
        state.query(world)
    }
}

impl<D: QueryData, F: QueryFilter> TurnParam for Query<'_, D, F> {
    #[inline]
    fn in_turn<'a>(
        state: &'a mut Self::State,
        _: &'a mut (),
        world: WorldCell<'a>,
        turn: Turn<'a>,
    ) -> Self::Item<'a> {
        state.selection.leave_out(turn.at());
        state.query(world)
    }
}

impl<D: ReadOnlyData, F: QueryFilter> RowParam for Query<'_, D, F> {
    type Cursor<'w> = Query<'w, D, F>;
    no_span!();

    #[inline]
    fn open<'w>(
        state: &'w Self::State,
        _: &'w mut (),
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        state.shared_query(world)
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        query: &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        _: Row<'_>,
    ) -> Self::Item<'a> {
        query.duplicate()
    }
}

/// The entities that lost their `C` since this general system last ran, by removal or despawning, in
/// the order in which that happened.
pub struct Removed<'a, C>(&'a [Entity], PhantomData<C>);

impl<'a, C> Removed<'a, C> {
    /// The entities. One that lost its `C` twice comes twice.
    pub fn iter(&self) -> Copied<slice::Iter<'a, Entity>> {
        self.0.iter().copied()
    }

    /// How many removals there were.
    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl<'a, C> IntoIterator for Removed<'a, C> {
    type Item = Entity;
    type IntoIter = Copied<slice::Iter<'a, Entity>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<C: Component> Param for Removed<'_, C> {
    type Item<'a> = Removed<'a, C>;
    type State = WritePermit<RemovalsId>;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        Ok(setup.removals::<C>())
    }

    fn finish(queue: &mut Self::State, world: WorldCell<'_>) {
        world.write(queue).clear();
    }
}

impl<C: Component> GeneralParam for Removed<'_, C> {
    fn get<'a>(queue: &'a mut Self::State, _: &'a mut (), world: WorldCell<'a>) -> Self::Item<'a> {
        Removed(world.write(queue), PhantomData)
    }
}
