//! What JMH writes with `-rf json`. It spells what is no number as the string `"NaN"`.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::results::{direction, left_out, with_parameters};
use crate::history::{Better, Measurement};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    benchmark: String,
    mode: Option<String>,
    threads: Option<u64>,
    #[serde(default)]
    params: Map<String, Value>,
    primary_metric: Metric,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    score: Value,
    #[serde(default)]
    score_error: Value,
    score_unit: String,
}

pub(super) fn read(text: &str, better: Option<Better>) -> Result<Vec<Measurement>> {
    let mut measurements = Vec::new();
    for Outcome { benchmark, mode, threads, mut params, primary_metric } in
        serde_json::from_str::<Vec<_>>(text)?
    {
        // Throughput and average time differ in their units. These two would pass for the latter.
        params.extend(
            mode.filter(|it| it == "sample" || it == "ss").map(|it| ("mode".into(), it.into())),
        );
        params.extend(threads.filter(|&it| it > 1).map(|it| ("threads".into(), it.into())));
        let (name, Metric { score, score_error, score_unit }) =
            (with_parameters(&benchmark, &params), primary_metric);
        let Some(score) = score.as_f64() else {
            left_out(&name, &score);
            continue;
        };
        let better = direction(better, &name, &score_unit)?;
        measurements.push(
            Measurement::new(&name, score, &score_unit, better).give_or_take(score_error.as_f64()),
        );
    }
    Ok(measurements)
}
