//! A parallel, deterministic, data-oriented simulation kernel.

mod rng;

pub use rng::Rng;
