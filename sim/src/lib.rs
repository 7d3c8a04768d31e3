//! The command line that every Throng model gets.
//!
//! Implement [`Model`], and [`main`] gives it options, progress, a summary, metrics, plots,
//! recordings, checkpoints, scenes, sweeps and profiles. A [`Catalog`] offers several models in one
//! binary, a [`Simulation`] runs one from code, a [`Recorder`] writes its entities, and a
//! [`Network`] is read from an edge list. With a [`Division`] and the feature `mpi`, it runs on a cluster.

mod allocator;
mod bounds;
mod cli;
mod cluster;
mod error;
#[cfg(feature = "inspector")]
mod inspect;
mod memory;
mod metric;
mod model;
mod network;
mod numbers;
mod output;
mod parameters;
mod population;
mod record;
mod scene_file;
mod setup;
mod sheet;
mod simulation;
pub mod space;
mod text;
mod words;

pub use allocator::CountingAllocator;
pub use bounds::Bounds;
pub use cli::{Catalog, main};
pub use cluster::{Division, on_ranks};
pub use error::{Error, Result};
#[cfg(feature = "inspector")]
pub use inspect::Inspector;
pub use metric::Metric;
pub use model::Model;
pub use network::Network;
pub use parameters::{ParameterValue, Parameters};
pub use record::Recorder;
pub use setup::{Options, Setup};
pub use simulation::Simulation;

/// What the macros' output names. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::parameters::Parameter;
}
