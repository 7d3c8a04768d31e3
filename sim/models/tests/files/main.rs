//! The files that the `throng` binary writes and reads back: crates, sweeps, plots, recordings,
//! checkpoints and scenes.

mod checkpoints;
mod fixtures;
#[path = "../support/folder.rs"]
mod folder;
mod new;
mod plot;
mod populations;
mod python;
mod recording;
mod scenes;
mod sweep;
