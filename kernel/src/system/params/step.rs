//! The parameters that follow from the step's number: [`Step`] and [`Rng`].
#![allow(unsafe_code)]

use crate::query::Source;
use crate::system::param::{GeneralParam, Param, Row, RowParam};
use crate::system::{Setup, no_span};
use crate::{Result, Rng, World};

/// The number of the current step. The first is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step(pub u64);

impl Param for Step {
    type Item<'a> = Self;
    type State = ();
    type Buffer = ();

    fn init(_: &mut Setup<'_>) -> Result<()> {
        Ok(())
    }
}

impl GeneralParam for Step {
    #[inline]
    unsafe fn get<'a>(_: &'a (), _: &'a mut (), world: &'a World) -> Self::Item<'a> {
        Self(world.steps())
    }
}

impl RowParam for Step {
    type Cursor<'w> = Self;
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        _: &'w (),
        _: &'w mut (),
        world: &'w World,
        _: Source<'w>,
    ) -> Self::Cursor<'w> {
        Self(world.steps())
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(step: &'a mut Self, _: &'a mut (), _: Row) -> Self::Item<'a> {
        *step
    }
}

impl Param for Rng {
    type Item<'a> = Self;
    /// The system's stream before the seed and the step.
    type State = Self;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self> {
        setup.once("Rng")?;
        Ok(setup.stream())
    }
}

impl GeneralParam for Rng {
    #[inline]
    unsafe fn get<'a>(named: &'a Self, _: &'a mut (), world: &'a World) -> Self::Item<'a> {
        named.at(world.seed(), world.steps())
    }
}

impl RowParam for Rng {
    type Cursor<'w> = Self;
    const DRAWS: bool = true;
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        named: &'w Self,
        _: &'w mut (),
        world: &'w World,
        _: Source<'w>,
    ) -> Self::Cursor<'w> {
        named.at(world.seed(), world.steps())
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(stream: &'a mut Self, _: &'a mut (), row: Row) -> Self::Item<'a> {
        let stream = stream.fork(row.key.0);
        match row.event {
            Some((_, call)) => stream.fork(call),
            None => stream,
        }
    }
}
