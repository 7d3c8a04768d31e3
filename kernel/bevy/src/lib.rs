//! Runs a Throng simulation inside a `bevy_ecs` world.
//!
//! The resource [`Simulation`] owns a Throng world and its schedule, and the system [`step`] advances
//! it. Chosen components are [mirrored](Simulation::mirror) into Bevy entities, and Bevy messages go
//! back as events through [`send`] and [`publish`].
//!
//! ```
#![doc = include_str!("../examples/campfires.rs")]
//! ```

mod messages;
mod mirror;
mod simulation;

pub use messages::{Recipient, publish, send};
pub use mirror::MirrorOf;
pub use simulation::{Simulation, step};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
