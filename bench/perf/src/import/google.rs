//! What Google Benchmark writes with `--benchmark_format=json` or `--benchmark_out`.
//!
//! A benchmark has an entry for each repetition, and may have more for their mean, median and spread.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Deserialize;

use crate::history::{Better, Measurement};
use crate::output::tell;
use crate::statistics::{median, quantile};

#[derive(Deserialize)]
struct Report {
    benchmarks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    /// The name without that of the aggregate.
    run_name: Option<String>,
    aggregate_name: Option<String>,
    real_time: Option<f64>,
    time_unit: Option<String>,
    #[serde(alias = "skip_message")]
    error_message: Option<String>,
}

/// The median wall time of each.
pub(super) fn read(text: &str) -> Result<Vec<Measurement>> {
    let mut benchmarks: IndexMap<String, Vec<Entry>> = IndexMap::new();
    for entry in serde_json::from_str::<Report>(text)?.benchmarks {
        if matches!(entry.aggregate_name.as_deref(), None | Some("median")) {
            benchmarks
                .entry(entry.run_name.as_ref().unwrap_or(&entry.name).clone())
                .or_default()
                .push(entry);
        }
    }
    let mut measurements = Vec::new();
    for (name, mut entries) in benchmarks {
        if let Some(message) = entries.iter().find_map(|it| it.error_message.as_ref()) {
            tell("note", &format!("`{name}` was skipped, and is left out: {message}"));
            continue;
        } else if entries.iter().any(|it| it.aggregate_name.is_none()) {
            entries.retain(|it| it.aggregate_name.is_none());
        }
        let times: Option<Vec<_>> = entries.iter().map(|it| it.real_time).collect();
        let times = times.with_context(|| format!("`{name}` has no `real_time`"))?;
        let unit = format!("{}/iter", entries[0].time_unit.as_deref().unwrap_or("ns"));
        let range = (times.len() > 1)
            .then(|| [0.25, 0.75].map(|share| quantile(times.iter().copied(), share)));
        measurements.push(Measurement {
            range,
            ..Measurement::new(&name, median(times), &unit, Better::Lower)
        });
    }
    Ok(measurements)
}
