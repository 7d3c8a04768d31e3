//! The files that the `throng` binary writes and reads back: crates, sweeps, plots, recordings,
//! checkpoints and scenes.

mod folder;
mod new;
mod plot;
mod sweep;
