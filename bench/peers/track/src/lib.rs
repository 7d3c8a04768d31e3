//! The race track: what every side must do, how it is timed, and how the result is reported.
//!
//! A [`Workload`] names a [`Job`] and the ratios that Throng must reach on it. A [`Side`] answers a
//! job with its [`Form`]s, the ways in which it can do that job. This crate knows no side, so
//! neither it nor the peers are rebuilt when the kernel changes.

mod cli;
mod data;
mod job;
pub mod medley;
mod memory;
mod motion;
mod report;
mod rounds;
mod side;
mod tree;
mod workloads;

pub use cli::main;
pub use data::{Body, Laps, Tally, digest, mix, scattered};
pub use glam::Vec3;
pub use job::{Changes, Classic, Events, Job, Law, Motion, Writes};
pub use motion::DT;
pub use rounds::{Entrant, entrants};
pub use side::{Clock, Form, Side, THREADS, Trial, start_global_pool};
pub use tree::{BRANCHING, Pose, transform_digest};
pub use workloads::{Size, Workload, workloads};
