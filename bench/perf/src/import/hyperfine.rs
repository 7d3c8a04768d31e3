//! What `hyperfine --export-json` writes. Its times are in seconds, whatever `--time-unit` says.

use anyhow::Result;
use serde::Deserialize;

use crate::history::{Better, Measurement};
use crate::output::tell;

#[derive(Deserialize)]
struct Export {
    results: Vec<Outcome>,
}

#[derive(Deserialize)]
struct Outcome {
    /// Or the name that it was given.
    command: String,
    mean: f64,
    stddev: Option<f64>,
    /// `null` for a run that a signal ended.
    #[serde(default)]
    exit_codes: Vec<Option<i64>>,
}

pub(super) fn read(text: &str) -> Result<Vec<Measurement>> {
    let measurement = |Outcome { command, mean, stddev, exit_codes }| {
        if exit_codes.iter().any(|&code| code != Some(0)) {
            tell(
                "note",
                &format!("`{command}` failed while it was timed, and is kept all the same"),
            );
        }
        Measurement::new(&command, mean, "s", Better::Lower).give_or_take(stddev)
    };
    Ok(serde_json::from_str::<Export>(text)?.results.into_iter().map(measurement).collect())
}
