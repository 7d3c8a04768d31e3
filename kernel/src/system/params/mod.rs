//! The parameters that systems take.

mod columns;
mod commands;
mod events;
mod hierarchy;
mod queries;
mod resources;
mod step;

pub use commands::{Commands, Spawned, Target};
pub use events::{Listener, On, Sender};
pub use hierarchy::Bubbled;
pub use queries::Removed;
pub use resources::{Local, Res, ResMut, Sum};
pub use step::Step;
