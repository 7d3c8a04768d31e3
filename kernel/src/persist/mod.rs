//! A whole world as data: its hash, its types by name, editing by name, scenes, snapshots and checkpoints.
//!
//! A snapshot or a checkpoint holds the rows, the resources and a `Ledger` of everything else. Whatever
//! follows from those is left out and worked out again: slots, indexes, listening bits, bindings and
//! what is active.

mod hash;
mod schema;
mod state;

pub(crate) use schema::find_exactly;
pub use schema::{Schema, Unknown};
pub(crate) use state::State;

#[cfg(feature = "saving")]
mod checkpoint;
#[cfg(feature = "saving")]
mod difference;
#[cfg(feature = "saving")]
mod edit;
#[cfg(feature = "saving")]
mod ledger;
#[cfg(feature = "saving")]
mod moving_rows;
#[cfg(feature = "saving")]
mod rebuild;
#[cfg(feature = "saving")]
mod scene;
#[cfg(feature = "saving")]
mod sections;
#[cfg(feature = "saving")]
mod snapshot;
#[cfg(feature = "saving")]
pub use self::scene::TableCopy;
#[cfg(feature = "saving")]
pub(crate) use self::{
    checkpoint::indivisible,
    moving_rows::{Flag, Flags, MovingRows},
    scene::{Contents, TableReader},
};
#[cfg(feature = "saving")]
pub use self::{
    checkpoint::{Checkpoint, Unpacking, Wanted},
    difference::Difference,
    edit::{ColumnEdit, EntityView, KeyOrder, LeafReader, ResourceEdit, Strand},
    scene::{Loaded, Scene, SceneFile, SceneFormat, SceneId},
    snapshot::Snapshot,
};
