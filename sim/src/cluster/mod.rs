//! Starting and ending the processes of one run, its *ranks*. `docs/clusters.md` is the manual.
//!
//! Ranks are processes that talk over `mpi`, or `threads` of one process, and they end `together`.
//! The lower layers see only the kernel's [`Ranks`](throng::Ranks), and know nothing of how it talks.

#[cfg(feature = "mpi")]
mod mpi;
mod threads;
mod together;

#[cfg(feature = "mpi")]
pub(crate) use mpi::{abort, launch};
pub use threads::on_ranks;
pub(crate) use together::together_in_processes;

/// Does `work` as the only rank.
#[cfg(not(feature = "mpi"))]
pub(crate) fn launch<T>(work: impl FnOnce(&throng::Ranks) -> T) -> crate::io::Result<T> {
    Ok(work(&throng::Ranks::default()))
}

/// There is no other rank to end.
#[cfg(not(feature = "mpi"))]
pub(crate) fn abort(_status: u8) {}
