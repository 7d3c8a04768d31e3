//! The files that the `throng` binary writes and reads back: crates, sweeps, plots, recordings,
//! checkpoints and scenes.

#[path = "../support/calls.rs"]
mod calls;
mod checkpoints;
mod designs;
mod ensembles;
mod fixtures;
#[cfg(target_os = "linux")]
mod memory;
mod networks;
mod new;
mod packed;
mod plot;
mod populations;
mod python;
mod read_once;
mod recording;
mod scenes;
mod sweep;
mod town;
