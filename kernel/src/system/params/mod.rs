//! The parameters that systems take.

mod bubbled;
mod columns;
mod commands;
mod contribution;
mod events;
mod groups;
mod inbox;
mod listener;
mod log;
mod pair;
mod queries;
mod resources;
mod step;
mod tally;

pub use bubbled::Bubbled;
pub use commands::{Commands, Spawned, Target};
pub use contribution::{Contribution, Gathers};
pub use events::{On, Sender};
pub use groups::Groups;
pub use inbox::Inbox;
pub use listener::Listener;
pub use log::Log;
pub use pair::Pair;
pub use queries::Removed;
pub use resources::{Local, Res, ResMut, Sum};
pub use step::Step;
pub use tally::Tally;
