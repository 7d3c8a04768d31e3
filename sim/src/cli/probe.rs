//! What a tool asks of a run through the variable `THRONG_PROBE`.
//!
//! A variable reaches the model through any wrapper, which an added option would not. Every probe
//! turns `--json` on, and none changes a state.

use std::env;

use crate::io::{Error, Result};

const VARIABLE: &str = "THRONG_PROBE";

#[derive(Clone, Copy)]
pub(super) enum Probe {
    /// `json`: nothing more.
    Json,
    /// `profile`: also `--profile`.
    Profile,
    /// `hashes FIRST STRIDE LAST`: the state hash at those steps. The run stops at `last`.
    Hashes { first: u64, stride: u64, last: u64 },
}

impl Probe {
    pub(super) fn from_environment() -> Result<Option<Self>> {
        let text = env::var_os(VARIABLE).unwrap_or_default();
        let text = text.to_string_lossy();
        let probe = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [] => return Ok(None),
            ["json"] => Some(Self::Json),
            ["profile"] => Some(Self::Profile),
            ["hashes", first, stride, last] => match [first, stride, last].map(str::parse) {
                [Ok(first), Ok(stride @ 1..), Ok(last)] => {
                    Some(Self::Hashes { first, stride, last })
                }
                _ => None,
            },
            _ => None,
        };
        let expected = "json, profile or hashes FIRST STRIDE LAST";
        let mistake = || Error::Usage(format!("{VARIABLE}={text:?}: expected {expected}"));
        probe.map(Some).ok_or_else(mistake)
    }

    pub(super) fn wants_hash(self, step: u64) -> bool {
        matches!(self, Self::Hashes { first, stride, .. }
            if step.checked_sub(first).is_some_and(|since| since.is_multiple_of(stride)))
    }

    pub(super) fn stops_at(self, step: u64) -> bool {
        matches!(self, Self::Hashes { last, .. } if step >= last)
    }
}
