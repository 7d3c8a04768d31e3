//! What Throng's packages share for reading and writing files and numbers.
//!
//! This crate is not part of Throng's API. Anything in it may change in any release, so the other
//! packages ask for its exact version.

pub mod digits;
pub mod files;
pub mod numbers;
pub mod text;
