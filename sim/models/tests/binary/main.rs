//! The `throng` binary, called as a user calls it.

#[path = "../support/calls.rs"]
mod calls;
mod determinism;
mod epidemic;
mod flock;
mod lj;
mod outputs;
mod particles;
mod probes;
mod refusals;
mod wolf_sheep;
