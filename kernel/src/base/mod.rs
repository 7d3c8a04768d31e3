//! The bottom layer: ids, keys, errors, bitsets, random streams, exact sums, the field visitor, and
//! the rounds in which ranks talk.
//!
//! Nothing here knows of tables or systems.

mod bin_totals;
pub(crate) mod bits;
mod busy;
mod combining;
mod copying;
mod cpu;
mod distributions;
mod entity;
mod error;
mod exact_sum;
pub(crate) mod fields;
mod groups;
mod link;
mod meter;
mod packing;
mod pairing;
mod parallel;
mod parts;
mod portable;
mod ranks;
mod rng;
mod sorter;
mod sync_cell;
mod tuples;
mod words;
mod work;

pub(crate) use bin_totals::{BinTotal, BinTotals};
pub(crate) use busy::Busy;
pub use combining::{Combiner, Comparable, Condenser, Summable};
pub(crate) use copying::{copy_slice, fill, overwrite};
pub(crate) use cpu::{
    LINE_BYTES, SPARE_NUMBERS, Wide, keep_to_baseline, prefetch_far, push_reclaiming, reclaim,
    top_bits,
};
pub use cpu::{is_baseline_only, prefetch, vectorised, vectorised_widest};
pub use entity::{Entity, Key};
pub use error::{Error, Result};
pub(crate) use exact_sum::ExactSum;
pub use groups::Grouped;
pub(crate) use groups::Groups;
pub use link::{Failure, Lane, Message, Traffic, Transport};
pub use meter::measure;
#[cfg(test)]
pub(crate) use meter::spend;
pub(crate) use meter::{Divisible, add_work, is_measuring, now};
pub use packing::Packer;
pub(crate) use packing::map;
pub(crate) use pairing::pair_up;
pub use parallel::Threads;
pub(crate) use parallel::{Padded, share};
pub use ranks::Ranks;
pub use rng::Rng;
pub(crate) use rng::scramble;
pub(crate) use sorter::Sorter;
pub(crate) use sync_cell::SyncCell;
pub(crate) use tuples::for_each_tuple;
pub(crate) use words::{listed, name_of, suggestion, without_paths};
pub use words::{nearest, quoted};
pub(crate) use work::Phase;
pub use work::Work;
