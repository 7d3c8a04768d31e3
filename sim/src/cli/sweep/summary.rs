//! The file of `--summary`: a row for each combination, step and metric.

use std::io::{self, Write};

use super::ensemble::{Difference, Ensemble, Estimate};
use super::grid::Grid;
use super::steps::Steps;
use crate::io::sheet;
use crate::model::percentile;

const DIFFERENCE: [&str; 4] = ["difference", "difference_sd", "difference_low", "difference_high"];

pub(super) fn write(grid: &Grid, steps: &Steps, out: &mut dyn Write) -> io::Result<()> {
    let mut ensemble = Ensemble::new(grid, steps);
    let percentiles = Vec::from_iter(ensemble.shares.iter().map(|&share| percentile(share)));
    let names = (["step", "metric", "runs", "mean", "sd"].into_iter())
        .chain(percentiles.iter().map(String::as_str))
        .chain(DIFFERENCE.into_iter().filter(|_| grid.call.paired_seeds))
        .chain(["sweep"]);
    out.write_all(sheet::line(grid.header_with(names, "metric_")).as_bytes())?;

    let metrics = Vec::from_iter(grid.metrics.iter().map(|name| sheet::opening([name])));
    let ending = sheet::line([&grid.id]);
    for combination in 0..grid.combinations.len() {
        let values = sheet::opening(grid.combinations.values(combination));
        ensemble.for_each(combination, 0..ensemble.length(combination), |estimate| {
            let Estimate { step, metric, moments, quantiles, difference } = estimate;
            write!(out, "{values}{step},{}{},", metrics[metric], moments.count)?;
            let difference = difference.map(|Difference { moments, interval: [low, high] }| {
                [moments.mean, moments.deviation, low, high]
            });
            let own = [moments.mean, moments.deviation].into_iter().chain(quantiles);
            for number in own.chain(difference.into_iter().flatten()) {
                if number.is_nan() { out.write_all(b",") } else { write!(out, "{number:?},") }?;
            }
            out.write_all(ending.as_bytes())
        })?;
    }
    Ok(())
}
