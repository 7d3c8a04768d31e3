//! The command line that every Throng model gets.
//!
//! Implement [`Model`], and [`main`] gives it options, progress, a summary, metrics, plots,
//! recordings, checkpoints, scenes, sweeps and profiles. A [`Catalog`] offers several models in one
//! binary, a [`Simulation`] runs one from code, a [`Recorder`] writes its entities, and a
//! [`Network`] from a file or a generator gives them the edges of a [`layer!`]. With a [`Division`] and the feature `mpi`, it runs on a cluster.

// Each folder is a layer, and imports only from those to its left:
// io → space, network → formats → model → simulation → record, cluster, inspect → cli → python
mod cli;
mod cluster;
mod formats;
#[cfg(feature = "inspector")]
mod inspect;
mod io;
mod model;
mod network;
#[cfg(feature = "python")]
mod python;
mod record;
mod simulation;
pub mod space;

pub use cli::{Catalog, CountingAllocator, FrugalAllocator, main};
pub use cluster::on_ranks;
pub use formats::{InputFormat, Network};
#[cfg(feature = "inspector")]
pub use inspect::Inspector;
pub use io::{Error, Result};
pub use model::{Division, Metric, Model, Options, ParameterValue, Parameters, Setup};
pub use network::{EdgeData, EdgeTime, Edges, Layer, LinkCommands, Links};
pub use record::Recorder;
pub use simulation::Simulation;
pub use space::bounds::Bounds;

/// What the macros' output names. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "python")]
    pub use pyo3;
    pub use throng::World;

    pub use crate::model::parameters::{Finder, NoResource, Parameter};
    pub use crate::network::{Carries, End, drop_edges};
    #[cfg(feature = "python")]
    pub use crate::python::fill_module;
}
