//! The `throng` binary, called as a user calls it.

mod determinism;
mod epidemic;
mod flock;
#[path = "../support/folder.rs"]
mod folder;
mod lj;
mod outputs;
mod particles;
mod probes;
mod refusals;
mod wolf_sheep;

use folder::{Folder, assert_failed, messages};
