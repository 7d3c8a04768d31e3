//! The parameters that systems take.

mod bubbled;
mod columns;
mod commands;
mod events;
mod listener;
mod queries;
mod resources;
mod step;

pub use bubbled::Bubbled;
pub use commands::{Commands, Spawned, Target};
pub use events::{On, Sender};
pub use listener::Listener;
pub use queries::Removed;
pub use resources::{Local, Res, ResMut, Sum};
pub use step::Step;
