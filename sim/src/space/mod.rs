//! Who is near whom.
//!
//! | to find | keep in a resource |
//! | --- | --- |
//! | the entities within a radius of a point in a [`Space`] | [`Neighbours`] |
//! | the few that are nearest to a point, however far | [`Nearest`] |
//! | the sum of a function over each entity's close pairs, step after step | [`VerletLists`] |
//! | the entities in a cell of a [`Grid`] | [`Occupants`] |
//! | which of several entities gets what they all want | [`Claims`] |
//!
//! A general system fills each from a query, on all threads, and row systems then read it. What they return, and
//! in what order, follows from positions and keys alone: not from the order of rows, the number of threads, the
//! size of the population or who else is present.
//!
//! A model that runs in turn changes a [`Lattice`], [`Piles`] or a [`Crowd`] move by move instead.
//! A [`Field`] has a number in each cell, such as a scent.

pub(crate) mod bounds;
mod bricks;
mod cells;
mod claims;
mod courier;
mod crowd;
mod field;
mod grid;
mod halo;
mod lanes;
mod lattice;
mod lists;
mod nearest;
mod neighbours;
mod occupants;
mod places;
mod region;
mod sieve;
mod sorted;
mod strips;
mod tiles;
mod vector;
mod verlet;
mod window;

pub(crate) use bounds::Bounds;
pub(crate) use bricks::Bricks;
pub use cells::Cells;
pub use claims::Claims;
pub use crowd::Crowd;
pub use field::{Deposit, Depositor, Field};
pub use grid::Grid;
pub(crate) use halo::fold;
pub use lanes::Pair;
pub use lattice::{Lattice, Piles};
pub use nearest::Nearest;
pub use neighbours::{Neighbour, Neighbours};
pub use occupants::Occupants;
pub use region::Space;
use throng::{Entity, Key, Step};
pub(crate) use vector::widened;
pub use vector::{Real, Vector};
pub use verlet::{Anchor, Listed, Rebuild, VerletLists};

use crate::io::Error;

/// The error for an entity that cannot be placed.
#[cold]
fn position_error(
    key: Key,
    position: impl std::fmt::Display,
    Step(step): Step,
    why: &str,
) -> Error {
    let is_id = (1 << 32..1 << 63).contains(&key.0);
    let who = match Entity::from_bits(key.0).filter(|_| is_id) {
        Some(entity) => format!("entity {entity}"),
        None => format!("the entity with key {}", key.0),
    };
    Error::Failure(format!("in step {step}, {who} is at {position}, which is {why}"))
}
