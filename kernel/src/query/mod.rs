//! Queries: what to fetch from each of the rows that a [`Selection`](crate::access::Selection) picks.

mod data;
mod filter;
mod guards;
mod handle;
mod members;
mod picks;
mod shared_groups;
mod state;
mod walk;

pub(crate) use data::{ColumnPtr, OneComponent, TableRef};
pub use data::{QueryData, ReadOnlyData, SliceData};
pub use filter::{Added, Changed, IncludeDisabled, Or, QueryFilter, With, Without, Written};
pub(crate) use guards::Mark;
pub use guards::{Mut, Previous};
pub use handle::{Iter, Query};
pub use members::Group;
pub(crate) use members::Members;
pub(crate) use shared_groups::SharedGroups;
pub(crate) use state::{QueryState, StateOf, query_outside_systems};
