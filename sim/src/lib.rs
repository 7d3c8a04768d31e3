//! The command line that every Throng model gets.
//!
//! Implement [`Model`], and [`main`] gives it options, progress, a summary, metrics, profiles and
//! traces. A [`Catalog`] offers several models in one binary, a [`Simulation`] runs one from code,
//! and a [`Network`] is read from an edge list.

mod allocator;
mod cli;
mod error;
mod memory;
mod metric;
mod model;
mod network;
mod numbers;
mod output;
mod parameters;
mod setup;
mod sheet;
mod simulation;
pub mod space;
mod text;
mod words;

pub use allocator::CountingAllocator;
pub use cli::{Catalog, main};
pub use error::{Error, Result};
pub use metric::Metric;
pub use model::Model;
pub use network::Network;
pub use parameters::{Parameter, Parameters, Value};
pub use setup::{Options, Setup};
pub use simulation::Simulation;
