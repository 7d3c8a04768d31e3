//! What a system may touch, and the only two ways to the data of a world.
//!
//! Outside a stage, whoever has the [`Core`] reads it freely. During a stage the core is borrowed by a
//! [`WorldCell`], through which each running system reaches just what it has claimed: its parameters
//! declare that to a [`Setup`], which refuses a system that conflicts with itself, and the schedule
//! keeps apart the systems that conflict with each other. `docs/safety.md` has the whole argument.

mod cell;
mod census;
mod claim;
mod core;
mod division;
mod notes;
mod predicate;
mod refusals;
mod row_set;
mod selection;
mod setup;
mod system_states;

pub(crate) use cell::{Loan, ReadPermit, WorldCell, WritePermit};
pub(crate) use claim::{Access, Claim, Mode, Place, Reset};
pub(crate) use division::Division;
pub use division::{Spread, Territory};
pub(crate) use notes::Notes;
pub(crate) use predicate::{Extent, Predicate};
pub(crate) use row_set::RowSet;
pub(crate) use selection::{Runs, Selection};
pub(crate) use setup::{Setup, SystemKind};
pub(crate) use system_states::{Identity, LocalId, SavedSystems, SystemStates, SystemType};

pub(crate) use self::core::{Core, CoreView, Epoch, ResourceRef};
