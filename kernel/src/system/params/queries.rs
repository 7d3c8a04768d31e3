//! Other entities: [`Query`] as a parameter, and [`Removed`].
#![allow(unsafe_code)]

use std::iter::Copied;
use std::marker::PhantomData;
use std::slice;

use crate::query::{QueryState, Source, StateOf};
use crate::storage::{ComponentId, Storage};
use crate::system::param::{GeneralParam, Param, Row, RowParam};
use crate::system::{Setup, no_span};
use crate::{Component, Entity, Query, QueryData, QueryFilter, ReadOnlyData, Result, World};

impl<D: QueryData, F: QueryFilter> Param for Query<'_, D, F> {
    type Item<'a> = Query<'a, D, F>;
    type State = StateOf<D>;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        QueryState::new::<D, F>(setup)
    }

    #[inline]
    fn begin(state: &mut Self::State, world: &World) {
        state.refresh::<D>(&world.storage);
    }

    #[inline]
    unsafe fn finish(state: &mut Self::State, world: &World) {
        state.selection.consume_all(&world.storage);
    }

    fn rows(state: &Self::State, world: &World) -> usize {
        state.selection.count(&world.storage)
    }
}

impl<D: QueryData, F: QueryFilter> GeneralParam for Query<'_, D, F> {
    #[inline]
    unsafe fn get<'a>(state: &'a Self::State, _: &'a mut (), world: &'a World) -> Self::Item<'a> {
        // SAFETY: `begin` refreshed the state, and the caller holds the access.
        unsafe { state.query(&world.storage) }
    }
}

impl<D: ReadOnlyData, F: QueryFilter> RowParam for Query<'_, D, F> {
    type Cursor<'w> = (&'w Self::State, &'w Storage);
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        state: &'w Self::State,
        _: &'w mut (),
        world: &'w World,
        _: Source<'w>,
    ) -> Self::Cursor<'w> {
        (state, &world.storage)
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(
        &mut (state, storage): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        _: Row,
    ) -> Self::Item<'a> {
        // SAFETY: as in `get`. It only reads, so all tasks may have it at once.
        unsafe { state.query(storage) }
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
    type State = (ComponentId, usize);
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        let (component, owner) = (setup.component::<C>(), setup.owner());
        Ok((component, setup.world.storage.watchers.watch_removals(component, owner)))
    }

    unsafe fn finish(&mut (component, queue): &mut Self::State, world: &World) {
        // SAFETY: the queue is this parameter's own, and grows only under `&mut World`.
        unsafe { world.storage.watchers.removals(component, queue).entities.write() }.clear();
    }
}

impl<C: Component> GeneralParam for Removed<'_, C> {
    unsafe fn get<'a>(
        &(component, queue): &'a Self::State,
        _: &'a mut (),
        world: &'a World,
    ) -> Self::Item<'a> {
        // SAFETY: as in `finish`.
        Removed(
            unsafe { world.storage.watchers.removals(component, queue).entities.read() },
            PhantomData,
        )
    }
}
