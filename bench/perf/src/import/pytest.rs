//! What pytest-benchmark writes with `--benchmark-json` or `--benchmark-save`. Its times are in seconds.

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::history::{Better, Measurement};

#[derive(Deserialize)]
struct Report {
    benchmarks: Vec<Benchmark>,
}

#[derive(Deserialize)]
struct Benchmark {
    name: Option<String>,
    /// With its file, since two may have tests of one name.
    fullname: Option<String>,
    stats: Statistics,
}

#[derive(Deserialize)]
struct Statistics {
    median: Option<f64>,
    mean: Option<f64>,
    q1: Option<f64>,
    q3: Option<f64>,
}

pub(super) fn read(text: &str) -> Result<Vec<Measurement>> {
    let measurement = |Benchmark { name, fullname, stats }| {
        let name = fullname.or(name).unwrap_or_default();
        let time =
            stats.median.or(stats.mean).with_context(|| format!("`{name}` has no `median`"))?;
        let range = stats.q1.zip(stats.q3).map(Into::into);
        Ok(Measurement { range, ..Measurement::new(&name, time, "s/iter", Better::Lower) })
    };
    serde_json::from_str::<Report>(text)?.benchmarks.into_iter().map(measurement).collect()
}
