//! Saving a whole world, and building it again: in memory as a snapshot, or in a file as a checkpoint.
//!
//! Both hold the rows, the resources and a [`Ledger`] of everything else. Whatever follows from those
//! is left out and worked out again: slots, indexes, audiences, bindings and what is active.

mod checkpoint;
mod ledger;
mod rebuild;
mod snapshot;

pub(crate) use checkpoint::SavedResource;
pub use checkpoint::{Checkpoint, Unpacking};
use ledger::Ledger;
pub(crate) use ledger::{CHANGES, Flags};
pub use snapshot::Snapshot;
