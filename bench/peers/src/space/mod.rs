//! The models `lj` and `flock` without Throng. They start from the state that Throng sets up.
//!
//! Floats are added in another order there, so the checksum covers the final metrics, rounded.

pub(crate) mod gromacs;
pub(crate) mod krabmaga;
pub(crate) mod lammps;

use std::f64::consts::PI;

use throng_models::{Flock, Lj};
use throng_sim::space::Rebuild;
use throng_track::mix;

/// The metrics of `lj`, in the order in which LAMMPS is asked to print them.
pub(crate) const THERMO: [&str; 4] = ["temperature", "pair_energy", "total_energy", "pressure"];
/// Steps from one neighbour list to the next, as in LAMMPS's own benchmark.
const REBUILD: u64 = 20;

pub(crate) fn melt() -> Lj {
    let mut melt = Lj::default();
    melt.rebuild = Rebuild::Every(REBUILD);
    melt
}

pub(crate) fn flock(dense: bool) -> Flock {
    let mut flock = Flock::default();
    if dense {
        flock.density = 30.0 / (PI * flock.sight * flock.sight);
    }
    flock
}

/// Covers each metric to seven decimals.
pub(crate) fn checksum(metrics: impl IntoIterator<Item = f64>) -> u64 {
    metrics.into_iter().map(|metric| (metric * 1e7).round() as i64 as u64).fold(0, mix)
}
