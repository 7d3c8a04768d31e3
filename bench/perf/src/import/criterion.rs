//! criterion's output folder. Each benchmark's latest results are in its folder `new`.

use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use super::modified;
use crate::history::{Better, Measurement};
use crate::statistics::{median, quantile};
use crate::text::read_json;

const UNIT: &str = "ns/iter";

#[derive(Deserialize)]
struct Benchmark {
    full_id: String,
}

/// Early versions wrote the names with capitals.
#[derive(Deserialize)]
struct Estimates {
    #[serde(alias = "Slope")]
    slope: Option<Estimate>,
    #[serde(alias = "Mean")]
    mean: Option<Estimate>,
    #[serde(alias = "Median")]
    median: Option<Estimate>,
}

#[derive(Deserialize)]
struct Estimate {
    point_estimate: f64,
    confidence_interval: Option<Interval>,
}

#[derive(Deserialize)]
struct Interval {
    lower_bound: f64,
    upper_bound: f64,
}

#[derive(Deserialize)]
struct Sample {
    iters: Vec<f64>,
    times: Vec<f64>,
}

/// The benchmarks anywhere below `folder`, and when the last was written.
pub(super) fn read(folder: &Path) -> Result<(Vec<Measurement>, SystemTime)> {
    let (mut measurements, mut written) = (Vec::new(), SystemTime::UNIX_EPOCH);
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.ends_with("new/benchmark.json") {
            let Benchmark { full_id } = read_json(&path)?;
            let (value, range) = time(&path)?;
            measurements.push(Measurement {
                range,
                ..Measurement::new(&full_id, value, UNIT, Better::Lower)
            });
            written = written.max(modified(&path));
        }
    }
    let folder = folder.display();
    ensure!(
        !measurements.is_empty(),
        "{folder} holds no new/benchmark.json, as criterion writes them"
    );
    Ok((measurements, written))
}

/// The estimate that criterion itself prints, or else the median of its sample.
fn time(benchmark: &Path) -> Result<(f64, Option<[f64; 2]>)> {
    let [estimates, sample] =
        ["estimates.json", "sample.json"].map(|it| benchmark.with_file_name(it));
    if estimates.exists() || !sample.exists() {
        let Estimates { slope, mean, median } = read_json(&estimates)?;
        let estimate = slope.or(mean).or(median);
        let estimate =
            estimate.with_context(|| format!("{} holds no estimate", estimates.display()))?;
        let range = estimate.confidence_interval.map(|it| [it.lower_bound, it.upper_bound]);
        return Ok((estimate.point_estimate, range));
    }
    let Sample { iters, times } = read_json(&sample)?;
    let each =
        || times.iter().zip(&iters).map(|(time, count)| time / count).filter(|it| it.is_finite());
    ensure!(each().next().is_some(), "{} holds no time", sample.display());
    Ok((median(each()), Some([0.25, 0.75].map(|share| quantile(each(), share)))))
}
