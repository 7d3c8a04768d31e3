//! The command line that every Throng model gets.

mod error;
mod memory;
mod network;
mod numbers;
mod parameters;
mod words;

pub use error::{Error, Result};
pub use network::Network;
pub use parameters::{Parameter, Parameters, Value};
