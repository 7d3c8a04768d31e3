//! criterion's output folder. Each benchmark's latest results are in its folder `new`.
//!
//! criterion never removes a folder, so some may be those of benchmarks that were deleted, or not run this time.

use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use super::modified;
use crate::history::{Better, Measurement, Run};
use crate::output::tell;
use crate::statistics::{median, quantile};
use crate::text::read_json;

pub(super) const SOURCE: &str = "criterion";
const FILES: [&str; 2] = ["estimates.json", "sample.json"];
const UNIT: &str = "ns/iter";
/// A result that was written this long before the next is of an earlier `cargo bench`.
const LONGEST_BENCHMARK: Duration = Duration::from_secs(3600);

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

/// The benchmarks anywhere below `folder` that have just been run, and when the last was written. `None` if the
/// `known` runs have all of them.
pub(super) fn read(folder: &Path, known: &[Run]) -> Result<Option<(Vec<Measurement>, SystemTime)>> {
    let mut results = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.ends_with("new/benchmark.json") {
            let (Benchmark { full_id }, (value, range)) = (read_json(&path)?, time(&path)?);
            let written = FILES
                .map(|it| path.with_file_name(it))
                .iter()
                .filter(|it| it.exists())
                .map(|it| modified(it))
                .fold(modified(&path), SystemTime::max);
            results.push((
                Measurement { range, ..Measurement::new(&full_id, value, UNIT, Better::Lower) },
                written,
            ));
        }
    }
    let mut times: Vec<_> = results.iter().map(|it| it.1).collect();
    times.sort_unstable();
    let last = *times.last().with_context(|| {
        format!("{} holds no new/benchmark.json, as criterion writes them", folder.display())
    })?;
    let start = times
        .array_windows()
        .rfind(|&&[a, b]| a + LONGEST_BENCHMARK < b)
        .map_or(times[0], |it| it[1]);

    let is_old = |(result, written): &(Measurement, SystemTime)| {
        // No two measurements have the same interval, so one that has is old even if its file was copied.
        let is_older =
            |run: &Run| jiff::Timestamp::try_from(*written).is_ok_and(|it| it <= run.time);
        let mut since = known
            .iter()
            .filter(|run| run.source == SOURCE && (result.range.is_some() || is_older(run)));
        let is_same = |it: &Measurement| {
            (&it.name, it.value, it.range) == (&result.name, result.value, result.range)
        };
        *written < start || since.any(|run| run.measurements.iter().any(is_same))
    };
    let (old, new): (Vec<_>, Vec<_>) = results.into_iter().partition(is_old);
    if !old.is_empty() {
        let names: Vec<_> = old.iter().map(|(it, _)| format!("`{}`", it.name)).collect();
        tell(
            "note",
            &format!("these results are of an earlier run, and are left out: {}", names.join(", ")),
        );
    }
    Ok((!new.is_empty()).then(|| (new.into_iter().map(|it| it.0).collect(), last)))
}

/// The estimate that criterion itself prints, or else the median of its sample.
fn time(benchmark: &Path) -> Result<(f64, Option<[f64; 2]>)> {
    let [estimates, sample] = FILES.map(|it| benchmark.with_file_name(it));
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
