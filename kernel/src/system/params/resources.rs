//! State that is not an entity's: resources, sums into them, and a system's locals.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem;
use std::ops::{AddAssign, Deref, DerefMut, Range};

use crate::exact_sum::ExactSum;
use crate::query::Source;
use crate::system::param::{GeneralParam, Param, Row, RowParam};
use crate::system::{Mode, Setup, no_span};
use crate::world::ResourceId;
use crate::{Fields, Resource, Result, World};

/// Reads a resource.
#[derive(Debug)]
pub struct Res<'a, R>(&'a R);

/// Changes a resource. Only general systems take it.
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
    type State = ResourceId;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<ResourceId> {
        setup.resource::<R>(Mode::ReadAny)
    }
}

impl<R: Resource> GeneralParam for Res<'_, R> {
    #[inline]
    unsafe fn get<'a>(id: &'a ResourceId, _: &'a mut (), world: &'a World) -> Self::Item<'a> {
        // SAFETY: the caller holds read access.
        Res(unsafe { world.resources.cell(*id).read() })
    }
}

impl<R: Resource> RowParam for Res<'_, R> {
    type Cursor<'w> = &'w R;
    type Span<'w> = &'w R;

    #[inline]
    unsafe fn open<'w>(
        id: &'w ResourceId,
        buffer: &'w mut (),
        world: &'w World,
        _: Source<'w>,
    ) -> Self::Cursor<'w> {
        // SAFETY: the caller's promise.
        unsafe { Self::get(id, buffer, world) }.0
    }

    #[inline(always)]
    unsafe fn span<'w>(resource: &Self::Cursor<'w>, _: Range<usize>) -> Self::Span<'w> {
        resource
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(
        _: &'a mut &'w R,
        resource: &'a mut &'w R,
        _: Row,
    ) -> Self::Item<'a> {
        Res(resource)
    }
}

impl<R: Resource> Param for ResMut<'_, R> {
    type Item<'a> = ResMut<'a, R>;
    type State = ResourceId;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<ResourceId> {
        setup.resource::<R>(Mode::Write)
    }
}

impl<R: Resource> GeneralParam for ResMut<'_, R> {
    #[inline]
    unsafe fn get<'a>(id: &'a ResourceId, _: &'a mut (), world: &'a World) -> Self::Item<'a> {
        // SAFETY: the caller holds write access.
        ResMut(unsafe { world.resources.cell(*id).write() })
    }
}

impl<T: Fields + Default + Send + Sync + 'static> Param for Local<'_, T> {
    type Item<'a> = Local<'a, T>;
    type State = usize;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<usize> {
        let owner = setup.owner();
        setup.world.systems.local_id::<T>(owner)
    }
}

impl<T: Fields + Default + Send + Sync + 'static> GeneralParam for Local<'_, T> {
    #[inline]
    unsafe fn get<'a>(id: &'a usize, _: &'a mut (), world: &'a World) -> Self::Item<'a> {
        // SAFETY: no other parameter of the running schedule has this one's owner.
        Local(unsafe { world.systems.local(*id).write() })
    }
}

/// Adds up numbers from all the rows of a row system. When the system ends, the resource `R` is set
/// to the total, which is exact and rounded once, and so does not depend on the order of rows.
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
    type State = (ResourceId, ExactSum);
    type Buffer = ExactSum;

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        Ok((setup.resource::<R>(Mode::Write)?, ExactSum::default()))
    }

    unsafe fn collect((_, total): &mut Self::State, part: &mut ExactSum, _: &World) {
        *total = mem::take(total).merge(mem::take(part));
    }

    unsafe fn finish((id, total): &mut Self::State, world: &World) {
        let total = mem::take(total).total(world.ranks());
        // SAFETY: the caller holds write access, and a system that reads `R` is never fused with it.
        *unsafe { world.resources.cell::<R>(*id).write() } = total.into();
    }
}

impl<R: Resource + From<f64>> RowParam for Sum<'_, R> {
    type Cursor<'w> = &'w mut ExactSum;
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        _: &'w Self::State,
        part: &'w mut ExactSum,
        _: &'w World,
        _: Source<'w>,
    ) -> Self::Cursor<'w> {
        part
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(
        part: &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        _: Row,
    ) -> Self::Item<'a> {
        Sum(part, PhantomData)
    }
}
