//! One run on several processes, its *ranks*. `docs/clusters.md` is the manual.
//!
//! The kernel carries sums, events and entities between ranks. Here a model's `division` says who holds
//! what, with `bricks` for space; a `manifest` joins the ranks' checkpoints, which `regroup` deals out
//! anew; and the ranks start and end `together`, over `mpi` or as `threads`.
//! Invariant: no result depends on the number of ranks, and no rank holds the whole world.

mod bricks;
mod division;
pub(crate) mod machine;
mod manifest;
#[cfg(feature = "mpi")]
mod mpi;
mod regroup;
mod threads;
mod together;

pub(crate) use bricks::Bricks;
pub use division::Division;
pub(crate) use manifest::Shards;
#[cfg(feature = "mpi")]
pub(crate) use mpi::launch;
pub(crate) use regroup::{open_checkpoint, restore};
pub use threads::on_ranks;
pub(crate) use together::together_in_processes;

/// Does `work` as the only rank.
#[cfg(not(feature = "mpi"))]
pub(crate) fn launch<T>(work: impl FnOnce(&throng::Ranks) -> T) -> crate::Result<T> {
    Ok(work(&throng::Ranks::default()))
}
