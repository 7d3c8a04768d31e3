//! State that is not an entity's: resources, sums into them, and a system's locals.

use std::any::Any;
use std::marker::PhantomData;
use std::mem;
use std::ops::{AddAssign, Deref, DerefMut};
use std::sync::Arc;

use crate::access::{LocalId, ReadPermit, Setup, WorldCell, WritePermit};
use crate::base::fields::Fields;
use crate::base::{ExactSum, Result, name_of};
use crate::query::TableRef;
use crate::storage::{Resource, ResourceId};
use crate::system::{GeneralParam, Param, Row, RowParam, SpanRows, no_span, same_in_turn};

/// Reads a resource.
#[derive(Debug)]
pub struct Res<'a, R>(&'a R);

/// Changes a resource. Only general systems take it, and those that run in turn.
#[derive(Debug)]
pub struct ResMut<'a, R>(&'a mut R);

/// A general system's own state, which starts as the default. It lives in the world.
#[derive(Debug)]
pub struct Local<'a, T>(&'a mut T);

macro_rules! derefs {
    ($($Wrapper:ident),+; mut $($Mutable:ident),+) => {
        $(impl<T> Deref for $Wrapper<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        })+
        $(impl<T> DerefMut for $Mutable<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut T {
                self.0
            }
        })+
    };
}

derefs!(Res, ResMut, Local; mut ResMut, Local);

impl<R: Resource> Param for Res<'_, R> {
    type Item<'a> = Res<'a, R>;
    /// With the system's name, and how often it has found a part unbuilt.
    type State = (ReadPermit<ResourceId>, (Arc<str>, u8));
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        Ok((setup.read_resource::<R>()?, (setup.name(), 0)))
    }

    /// The first time is no fault: a system may want only the grid or the box of what a later one builds.
    #[inline]
    fn begin((permit, (system, times)): &mut Self::State, world: WorldCell<'_>) {
        let Some(part) = world.resource::<R>(permit).unbuilt_part() else { return };
        *times = times.saturating_add(1);
        if *times == 2 {
            let name = name_of::<R>();
            world.notes().add(format!(
                "system `{system}` reads `{name}`, whose `{part}` is empty because nothing has built it; \
                 build it in an earlier system"
            ));
        }
    }
}

impl<R: Resource> GeneralParam for Res<'_, R> {
    #[inline]
    fn get<'a>(
        (permit, _): &'a mut Self::State,
        _: &'a mut (),
        world: WorldCell<'a>,
    ) -> Self::Item<'a> {
        Res(world.resource(permit))
    }
}

impl<R: Resource> RowParam for Res<'_, R> {
    type Cursor<'w> = &'w R;
    type Span<'w> = &'w R;

    #[inline]
    fn open<'w>(
        (permit, _): &'w Self::State,
        _: &'w mut (),
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        world.resource(permit)
    }

    #[inline(always)]
    fn span<'w>(resource: &Self::Cursor<'w>, _: SpanRows) -> Self::Span<'w> {
        resource
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(_: &'a mut &'w R, resource: &'a mut &'w R, _: Row<'_>) -> Self::Item<'a> {
        Res(resource)
    }
}

impl<R: Resource> Param for ResMut<'_, R> {
    type Item<'a> = ResMut<'a, R>;
    type State = WritePermit<ResourceId>;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        setup.write_resource::<R>()
    }
}

impl<R: Resource> GeneralParam for ResMut<'_, R> {
    #[inline]
    fn get<'a>(permit: &'a mut Self::State, _: &'a mut (), world: WorldCell<'a>) -> Self::Item<'a> {
        ResMut(world.resource_mut(permit))
    }
}

impl<T: Fields + Default + Send + Sync + 'static> Param for Local<'_, T> {
    type Item<'a> = Local<'a, T>;
    type State = WritePermit<LocalId>;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        setup.local::<T>()
    }
}

impl<T: Fields + Default + Send + Sync + 'static> GeneralParam for Local<'_, T> {
    #[inline]
    fn get<'a>(permit: &'a mut Self::State, _: &'a mut (), world: WorldCell<'a>) -> Self::Item<'a> {
        let local: &mut dyn Any = &mut **world.write(permit);
        Local(local.downcast_mut().expect("ids are per type"))
    }
}

same_in_turn! {
    [R: Resource] Res<'_, R>,
    [R: Resource] ResMut<'_, R>,
    [T: Fields + Default + Send + Sync + 'static] Local<'_, T>,
}

/// Adds up numbers from all the rows of a row system. When the system ends, the resource `R` is set
/// to the total, which is exact and rounded once, and so does not depend on the order of rows.
/// For a total that several systems add to, take a [`Tally`](crate::Tally).
///
/// ```
/// # use throng::prelude::*;
/// # #[derive(Component, Clone)] struct Mass(f64);
/// #[derive(Resource, Clone, Default)]
/// struct TotalMass(f64);
///
/// impl From<f64> for TotalMass {
///     fn from(total: f64) -> Self { Self(total) }
/// }
///
/// fn weigh(mass: &Mass, mut total: Sum<TotalMass>) {
///     total += mass.0;
/// }
///
/// let mut world = World::new();
/// world.insert_resource(TotalMass::default());
/// world.spawn_batch([Mass(1e100), Mass(1.0), Mass(-1e100)])?;
/// Schedule::new().each(weigh).step(&mut world)?;
/// assert_eq!(world.resource::<TotalMass>()?.0, 1.0);
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Sum<'a, R>(&'a mut ExactSum, PhantomData<R>);

impl<R> AddAssign<f64> for Sum<'_, R> {
    #[inline(always)]
    fn add_assign(&mut self, value: f64) {
        self.0.add(value);
    }
}

impl<R: Resource + From<f64>> Param for Sum<'_, R> {
    type Item<'a> = Sum<'a, R>;
    type State = (WritePermit<ResourceId>, ExactSum);
    type Buffer = ExactSum;

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        Ok((setup.sum_into::<R>()?, ExactSum::default()))
    }

    fn collect((_, total): &mut Self::State, part: &mut ExactSum, _: WorldCell<'_>) {
        *total = mem::take(total).merge(mem::take(part));
    }

    fn finish((permit, total): &mut Self::State, world: WorldCell<'_>) {
        let total = world.division().sum(mem::take(total));
        *world.resource_mut::<R>(permit) = total.into();
    }
}

impl<R: Resource + From<f64>> RowParam for Sum<'_, R> {
    type Cursor<'w> = &'w mut ExactSum;
    no_span!();

    #[inline]
    fn open<'w>(
        _: &'w Self::State,
        part: &'w mut ExactSum,
        _: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        part
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        part: &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        _: Row<'_>,
    ) -> Self::Item<'a> {
        Sum(part, PhantomData)
    }
}
