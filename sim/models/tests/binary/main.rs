//! The `throng` binary, called as a user calls it.

mod ants;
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
mod schelling;
mod town;
mod wolf_sheep;
