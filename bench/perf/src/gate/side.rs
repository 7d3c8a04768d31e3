//! The two sides of a comparison.

use super::layouts::Layouts;
use crate::shell::Job;

/// Of the two things in an array, the first is the base's and the second the head's.
pub(super) const SIDES: [&str; 2] = ["base", "head"];

pub(super) struct Side<'a> {
    pub(super) job: Job,
    pub(super) layouts: &'a Layouts,
}

/// The context of an error that one side's command caused.
#[derive(Debug, thiserror::Error)]
#[error("the {} command {command}", SIDES[*side])]
pub(super) struct FailedSide {
    pub(super) side: usize,
    command: String,
}

impl FailedSide {
    pub(super) fn new(sides: &[Side; 2], side: usize) -> Self {
        Self { side, command: sides[side].job.to_string() }
    }
}
