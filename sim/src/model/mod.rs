//! What the author of a model implements, and the types that its methods take and return.

mod balance;
mod columns;
mod definition;
mod division;
mod erased;
mod metric;
pub(crate) mod parameters;
mod setup;

pub(crate) use self::balance::field_names;
pub(crate) use columns::{Column, Columns, FoundColumns};
pub use definition::Model;
pub use division::Division;
pub(crate) use erased::{AnyModel, ModelType};
pub use metric::Metric;
pub(crate) use metric::{Reading, percentile, quantile};
pub use parameters::{ParameterValue, Parameters};
pub use setup::{Options, Setup};
