//! Throng's built-in models, written on its public API only.
//!
//! ```
//! use throng_models::Epidemic;
//! use throng_sim::{Options, Simulation};
//!
//! let model = Epidemic { transmit: 0.25, ..Epidemic::default() };
//! let options = Options { entities: Some(2000), seed: 1, ..Options::default() };
//! let mut simulation = Simulation::new(model, &options)?;
//! simulation.run()?;
//! assert!(simulation.metric("recovered")? > 1900.0);
//! # Ok::<(), throng_sim::Error>(())
//! ```

#![forbid(unsafe_code)]

mod epidemic;
mod particles;

pub use epidemic::Epidemic;
pub use particles::Particles;
