//! The parameters that follow from the step's number: [`Step`] and [`Rng`].

use crate::access::{Setup, WorldCell};
use crate::base::{Result, Rng};
use crate::query::TableRef;
use crate::system::{GeneralParam, Param, Row, RowParam, Turn, TurnParam, no_span, same_in_turn};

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
    fn get<'a>(_: &'a mut (), _: &'a mut (), world: WorldCell<'a>) -> Self::Item<'a> {
        Self(world.step())
    }
}

same_in_turn!([] Step);

impl RowParam for Step {
    type Cursor<'w> = Self;
    no_span!();

    #[inline]
    fn open<'w>(
        _: &'w (),
        _: &'w mut (),
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        Self(world.step())
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(step: &'a mut Self, _: &'a mut (), _: Row<'_>) -> Self::Item<'a> {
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
    fn get<'a>(named: &'a mut Self, _: &'a mut (), world: WorldCell<'a>) -> Self::Item<'a> {
        named.at(world.seed(), world.step())
    }
}

impl TurnParam for Rng {
    #[inline]
    fn in_turn<'a>(
        _: &'a mut Self,
        _: &'a mut (),
        _: WorldCell<'a>,
        turn: Turn<'a>,
    ) -> Self::Item<'a> {
        turn.rng()
    }
}

impl RowParam for Rng {
    type Cursor<'w> = Self;
    const DRAWS: bool = true;
    no_span!();

    #[inline]
    fn open<'w>(
        named: &'w Self,
        _: &'w mut (),
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        named.at(world.seed(), world.step())
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(stream: &'a mut Self, _: &'a mut (), row: Row<'_>) -> Self::Item<'a> {
        if let Some(ready) = row.stream() {
            return ready.clone();
        }
        let stream = stream.fork(row.key().0);
        match row.event() {
            Some((_, call)) => stream.fork(call),
            None => stream,
        }
    }

    #[inline(always)]
    fn stream(stream: &Self) -> Option<Self> {
        Some(stream.clone())
    }
}
