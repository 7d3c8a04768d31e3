//! `export`: the latest value of each benchmark of one machine, in another tool's format.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use crate::arguments::{Export, Format};
use crate::history::{Series, Store, Unit};
use crate::output;

pub(crate) fn export(call: &Export) -> Result<()> {
    let store = Store::at(&call.history);
    let out = call.out.as_deref().map(|path| store.claim_output(path)).transpose()?;
    let runs = store.read()?.runs;
    let latest = runs.last().with_context(|| format!("{} holds no run", call.history.display()))?;
    let machine = call.machine.as_ref().unwrap_or(&latest.machine);
    let machines: BTreeSet<_> = runs.iter().map(|run| &run.machine).collect();
    ensure!(
        machines.contains(machine),
        "no run is of the machine {machine:?}; there are {machines:?}"
    );

    let own_runs: Vec<_> = runs.iter().filter(|run| run.machine == *machine).cloned().collect();
    let mut series = Series::all(&own_runs);
    series.retain(|it| {
        !it.is_removed && !it.is_failing && call.better.is_none_or(|better| it.better == better)
    });
    let text = output::json(&match call.format {
        Format::Action => action(&series)?,
        Format::Bencher => bencher(&series, |measures| measures),
        Format::BencherV1 => bencher(&series, |it| json!([{"parameters": {}, "measures": it}])),
    });
    out.map_or_else(|| output::print(&text), |out| out.write(&text))
}

fn action(series: &[Series]) -> Result<Value> {
    ensure!(
        series.iter().map(|series| series.better).collect::<HashSet<_>>().len() <= 1,
        "github-action-benchmark takes one direction a file, and the history has both; \
         export twice, with --better lower and --better higher"
    );
    let item = |series: &Series| {
        let last = series.last();
        let mut item = json!({"name": series.label, "value": last.value(), "unit": series.unit});
        if let Some([low, high]) = last.range() {
            item["range"] = format!("± {}", (high - low) as f32 / 2.0).into();
        }
        if let Some(hash) = &last.measurement.state_hash {
            item["extra"] = format!("hash {hash}").into();
        }
        item
    };
    Ok(series.iter().map(item).collect())
}

fn bencher(series: &[Series], wrap: fn(Value) -> Value) -> Value {
    let benchmark = |series: &Series| {
        let (last, unit) = (series.last(), Unit::of(&series.unit));
        let mut metric = json!({"value": last.value()});
        if let Some([low, high]) = last.range() {
            (metric["lower_value"], metric["upper_value"]) = (low.into(), high.into());
        }
        let measure = match unit.kind() {
            _ if unit.is_time() => "latency",
            "ops/s" => "throughput",
            "" => "value",
            other => other,
        };
        (series.label.clone(), wrap(json!({measure: metric})))
    };
    series.iter().map(benchmark).collect::<Map<_, _>>().into()
}
