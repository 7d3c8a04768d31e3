//! Bencher Metric Format. Version 0 gives each benchmark its measures, and version 1 a list of variants.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::results::{direction, with_parameters};
use crate::history::{Better, Measurement};

/// By measure, and then by the metric's name.
type Measures = IndexMap<String, IndexMap<String, Option<f64>>>;

#[derive(Deserialize)]
struct Variant {
    #[serde(default)]
    parameters: Map<String, Value>,
    measures: Measures,
}

/// Whether a benchmark's value has the shape of either version.
pub(super) fn is_benchmark(value: &Value) -> bool {
    let is_measure = |measure: &Value| measure.get("value").is_some();
    value[0].get("measures").is_some()
        || value.as_object().is_some_and(|it| it.values().any(is_measure))
}

pub(super) fn read(
    benchmarks: &Map<String, Value>,
    better: Option<Better>,
) -> Result<Vec<Measurement>> {
    let mut measurements = Vec::new();
    for (benchmark, value) in benchmarks {
        let variants = match value {
            Value::Array(_) => Vec::deserialize(value),
            _ => Measures::deserialize(value)
                .map(|measures| vec![Variant { parameters: Map::new(), measures }]),
        };
        for Variant { parameters, measures } in
            variants.with_context(|| format!("in `{benchmark}`"))?
        {
            let name = with_parameters(benchmark, &parameters);
            for (measure, mut metrics) in measures {
                let [low, high] =
                    ["lower_value", "upper_value"].map(|it| metrics.shift_remove(it).flatten());
                let unit = unit_of(&measure);
                for (metric, value) in
                    metrics.into_iter().filter_map(|(it, value)| Some((it, value?)))
                {
                    let name =
                        if metric == "value" { name.clone() } else { format!("{name} {metric}") };
                    let range = low.zip(high).filter(|_| metric == "value").map(Into::into);
                    let better = direction(better, &name, unit)?;
                    measurements.push(Measurement {
                        range,
                        ..Measurement::new(&name, value, unit, better)
                    });
                }
            }
        }
    }
    Ok(measurements)
}

/// Those of Bencher's own measures. Any other is its own unit, as `export` writes it.
fn unit_of(measure: &str) -> &str {
    match &*measure.to_lowercase().replace(' ', "-") {
        "latency" => "ns",
        "throughput" => "ops/s",
        "build-time" => "s",
        "file-size" => "B",
        "value" => "",
        _ => measure,
    }
}
