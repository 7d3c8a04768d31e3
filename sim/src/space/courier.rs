//! How the occupants of a grid travel between ranks.
//!
//! Only code that knows their data to be `Fields` can send them, and `Occupants::rebuild` does not ask for that.
//! Code that encodes or decodes an `Occupants` does know it, and leaves the way to make a courier here.
//! Invariant: each one in a resource has it by the first step, since the ranks compare their resources before that.

use std::sync::OnceLock;

use throng::__private::{Decoder, Enclosing, Encoder, Fault, Packer, can_hold_an_id};
use throng::glam::UVec2;
use throng::{Fields, Key, Ranks, Shape};

use super::Grid;
use crate::io::{Error, Result};

pub(super) type Occupant<T> = (Key, UVec2, T);

/// What a rank sends.
pub(super) enum Mail<T> {
    ToAll(Vec<Occupant<T>>),
    ByRank(Vec<Vec<Occupant<T>>>),
}

/// What has to be known of the data to send it.
pub(super) struct Courier<T> {
    packer: Packer<Occupant<T>>,
    can_hold_an_id: bool,
}

impl<T: Fields> Courier<T> {
    pub(super) fn new() -> Self {
        Self { packer: Packer::default(), can_hold_an_id: can_hold_an_id::<T>() }
    }
}

impl<T: Send + Sync> Courier<T> {
    /// Returns what the other ranks have sent to this one. It is collective.
    pub(super) fn carry(&self, ranks: &Ranks, mail: Mail<T>) -> Result<Vec<Occupant<T>>> {
        if self.can_hold_an_id {
            let cause =
                "on several ranks, the data of `Occupants` cannot hold an `Entity`; use the key";
            return Err(Error::Usage(cause.into()));
        }
        let mut all = match mail {
            Mail::ToAll(own) => ranks.gather_by(&self.packer, "all occupants", &own)?,
            Mail::ByRank(lists) => ranks.exchange_by(&self.packer, "the occupants", lists)?.0,
        };
        all[ranks.number()] = Vec::new();
        Ok(all.into_iter().flatten().collect())
    }
}

/// In a file it is the grid alone.
#[derive(Clone)]
pub(super) struct GridWithCourier<T> {
    pub(super) grid: Grid,
    courier: OnceLock<fn() -> Courier<T>>,
}

impl<T> GridWithCourier<T> {
    pub(super) fn new(grid: Grid) -> Self {
        Self { grid, courier: OnceLock::new() }
    }

    pub(super) fn courier(&self) -> Option<fn() -> Courier<T>> {
        self.courier.get().copied()
    }
}

impl<T: Fields> GridWithCourier<T> {
    fn note_courier(&self) {
        self.courier.get_or_init(|| Courier::new);
    }
}

impl<T: Fields> Fields for GridWithCourier<T> {
    fn shape(enclosing: &mut Enclosing) -> Shape {
        Grid::shape(enclosing)
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        self.note_courier();
        self.grid.encode(out);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, Fault> {
        Grid::decode(input).map(Self::new).inspect(Self::note_courier)
    }
}
