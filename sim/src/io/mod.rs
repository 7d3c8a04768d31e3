//! The lowest layer: errors, the wording of messages, text and CSV, output files, and the machine's limits.
//!
//! Nothing here knows what a model is.

pub(crate) mod error;
pub(crate) mod machine;
pub(crate) mod memory;
pub(crate) mod numerals;
pub(crate) mod output;
pub(crate) mod panic_site;
pub(crate) mod pieces;
pub(crate) mod sheet;
pub(crate) mod text;
pub(crate) mod thinning;
pub(crate) mod words;

pub use error::{Error, Result};
