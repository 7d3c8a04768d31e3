//! Throng's built-in models, written on the public API of `throng` and `throng-sim`.
//!
//! ```
//! use throng_models::Epidemic;
//! use throng_sim::{Options, Simulation};
//!
//! let mut model = Epidemic::default();
//! model.transmit = 0.25;
//! let options = Options::new().entities(2000).seed(1);
//! let mut simulation = Simulation::new(model, &options)?;
//! simulation.run()?;
//! assert!(simulation.metric("recovered")? > 1900.0);
//! # Ok::<(), throng_sim::Error>(())
//! ```

#![forbid(unsafe_code)]

mod ants;
mod epidemic;
mod flock;
mod lj;
mod particles;
mod schelling;
mod town;
mod wolf_sheep;

pub use ants::Ants;
pub use epidemic::Epidemic;
pub use flock::{BirdPosition, BirdVelocity, Flock};
pub use lj::{AtomPosition, AtomVelocity, Lj, Sample};
pub use particles::Particles;
pub use schelling::Schelling;
pub use town::Town;
pub use wolf_sheep::WolfSheep;
