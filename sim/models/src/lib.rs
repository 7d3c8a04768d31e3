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

/// All of them, as the `throng` command and the Python package offer them. Add your own to have both in one program.
///
/// ```
/// # fn example<Mine: throng_sim::Model>() -> std::process::ExitCode {
/// throng_models::catalog().with::<Mine>().main()
/// # }
/// ```
pub fn catalog() -> throng_sim::Catalog {
    throng_sim::Catalog::new()
        .with::<Epidemic>()
        .with::<Particles>()
        .with::<Lj>()
        .with::<Flock>()
        .with::<WolfSheep>()
        .with::<Town>()
        .with::<Schelling>()
        .with::<Ants>()
}
