//! Queries: which rows ([`Selection`]), and what of each ([`QueryData`]).

mod data;
mod filter;
mod guards;
mod handle;
mod iter;
mod predicate;
mod selection;

pub(crate) use data::{OneComponent, Source, Values};
pub use data::{QueryData, ReadOnlyData, SliceData};
pub use filter::{Added, Changed, IncludeDisabled, Or, QueryFilter, With, Without};
pub(crate) use guards::Mark;
pub use guards::{Mut, Previous};
pub use handle::Query;
pub(crate) use handle::{QueryState, StateOf};
pub use iter::Iter;
pub(crate) use predicate::{Extent, Predicate};
pub(crate) use selection::Selection;
