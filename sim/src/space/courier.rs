//! How the occupants of a grid travel between ranks.
//!
//! Only code that knows their data to be `Fields` can send them, and `Occupants::rebuild` does not ask for that.
//! Code that encodes or decodes an `Occupants` does know it, and leaves the function here.
//! Invariant: each one in a resource has it by the first step, since the ranks compare their resources before that.

use std::sync::OnceLock;

use throng::__private::{Decoder, Enclosing, Encoder, Fault, can_hold_an_id};
use throng::glam::UVec2;
use throng::{Fields, Key, Ranks, Shape};

use super::Grid;
use crate::io::{Error, Result};

pub(super) type Occupant<T> = (Key, UVec2, T);

/// One for each rank.
type Lists<T> = Vec<Vec<Occupant<T>>>;

/// What a rank sends.
pub(super) enum Mail<T> {
    ToAll(Vec<Occupant<T>>),
    ByRank(Lists<T>),
}

/// Returns what the other ranks have sent to this one. It is collective.
pub(super) type Courier<T> = fn(&Ranks, Mail<T>) -> Result<Vec<Occupant<T>>>;

/// In a file it is the grid alone.
#[derive(Clone)]
pub(super) struct GridWithCourier<T> {
    pub(super) grid: Grid,
    courier: OnceLock<Courier<T>>,
}

impl<T> GridWithCourier<T> {
    pub(super) fn new(grid: Grid) -> Self {
        Self { grid, courier: OnceLock::new() }
    }

    pub(super) fn courier(&self) -> Option<Courier<T>> {
        self.courier.get().copied()
    }
}

impl<T: Fields> GridWithCourier<T> {
    fn note_courier(&self) {
        self.courier
            .get_or_init(|| |ranks, mail| carry(ranks, mail, Ranks::exchange_on_one_thread));
    }
}

pub(super) fn carry_on_all_threads<T: Fields + Send + Sync>(
    ranks: &Ranks,
    mail: Mail<T>,
) -> Result<Vec<Occupant<T>>> {
    carry(ranks, mail, Ranks::exchange)
}

fn carry<T: Fields>(
    ranks: &Ranks,
    mail: Mail<T>,
    exchange: fn(&Ranks, &str, Lists<T>) -> throng::Result<Lists<T>>,
) -> Result<Vec<Occupant<T>>> {
    if can_hold_an_id::<T>() {
        let cause =
            "on several ranks, the data of `Occupants` cannot hold an `Entity`; use the key";
        return Err(Error::Usage(cause.into()));
    }
    let mut all = match mail {
        Mail::ToAll(own) => ranks.gather("all occupants", own)?,
        Mail::ByRank(outgoing) => exchange(ranks, "the occupants", outgoing)?,
    };
    all[ranks.number()] = Vec::new();
    Ok(all.into_iter().flatten().collect())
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
