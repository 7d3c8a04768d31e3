//! github-action-benchmark's history, `data.js`, and its custom input, a JSON array of results.

use std::collections::HashMap;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::{Imported, check_count, direction, parse_number};
use crate::arguments::Import;
use crate::history::{Better, Measurement, Run, UNKNOWN_MACHINE, Unit};
use crate::output::{self, tell};

pub(super) const PREFIX: &str = "window.BENCHMARK_DATA";

#[derive(Deserialize)]
struct Data {
    entries: IndexMap<String, Vec<Entry>>,
}

#[derive(Deserialize)]
struct Entry {
    commit: Commit,
    /// In Unix milliseconds.
    date: i64,
    #[serde(default)]
    tool: String,
    benches: Vec<Item>,
}

#[derive(Deserialize)]
struct Commit {
    id: String,
    message: Option<String>,
}

#[derive(Deserialize)]
struct Item {
    name: String,
    /// The action writes `null` for what was not a number.
    #[serde(deserialize_with = "Option::deserialize")]
    value: Option<f64>,
    #[serde(default)]
    unit: String,
    #[serde(default)]
    range: Value,
}

pub(super) fn history(text: &str, call: &Import) -> Result<Vec<Imported>> {
    // Blanks in place of the prefix keep the line and column of an error right.
    let (prefix, object) = text.split_at(text.find('{').unwrap_or(text.len()));
    let blanks = prefix.replace(|letter| letter != '\n', " ");
    let data: Data = serde_json::from_str(&(blanks + object.trim_end().trim_end_matches(';')))?;

    check_count(data.entries.values().map(Vec::len).sum())?;
    let machine = call.machine.as_deref().unwrap_or(UNKNOWN_MACHINE);
    let mut imported = Vec::new();
    for (suite, entries) in data.entries {
        let (mut earliest, mut seen) = (Timestamp::MIN, HashMap::new());
        for Entry { commit, date, tool, benches } in entries {
            let place = || format!("the run of `{}` in `{suite}`", commit.id);
            // The order in the file holds, whatever the clocks said.
            let time = Timestamp::from_millisecond(date).with_context(place)?.max(earliest);
            earliest = time.checked_add(SignedDuration::from_nanos(1)).with_context(place)?;
            let better = |unit: &str| match &*tool {
                "benchmarkjs" | "pytest" | "customBiggerIsBetter" => Some(Better::Higher),
                "customSmallerIsBetter" => Some(Better::Lower),
                _ => Unit::of(unit).implied_direction().or(call.better).or(Some(Better::Lower)),
            };
            let run = Run::new("data.js", machine, measurements(benches, better)?);
            let identity = format!("{suite:?} {:?} {date}", commit.id);
            let repeat = seen.entry(identity.clone()).and_modify(|count| *count += 1).or_insert(0);
            let subject =
                commit.message.unwrap_or_default().lines().next().unwrap_or_default().into();
            imported.push(Imported {
                identity: format!("{identity} {repeat} {}", output::json(&run.measurements)),
                run: Run { time, commit: Some(commit.id), subject, suite: suite.clone(), ..run },
            });
        }
    }
    Ok(imported)
}

pub(super) fn custom(text: &str, better: Option<Better>) -> Result<Vec<Measurement>> {
    measurements(serde_json::from_str(text)?, |_| better)
}

fn measurements(
    items: Vec<Item>,
    better: impl Fn(&str) -> Option<Better>,
) -> Result<Vec<Measurement>> {
    let mut measurements = Vec::new();
    for Item { name, value, unit, range } in items {
        let Some(value) = value else {
            tell("note", &format!("a value of `{name}` is null, and is left out"));
            continue;
        };
        let better = direction(better(&unit), &name, &unit)?;
        let range = range.as_str().and_then(|range| spread(range, value));
        let range = range.map(|spread| [value - spread, value + spread]);
        measurements.push(Measurement { range, ..Measurement::new(&name, value, &unit, better) });
    }
    Ok(measurements)
}

/// `± 9,100`, `+/- 35` or `±1.5%`. One beyond the value is in some other unit, as Catch2's can be.
fn spread(range: &str, value: f64) -> Option<f64> {
    let size = range.strip_prefix('±').or_else(|| range.strip_prefix("+/-"))?.trim();
    let spread = match size.strip_suffix('%') {
        Some(percent) => parse_number(percent)? / 100.0 * value.abs(),
        None => parse_number(size)?,
    };
    (0.0..=value.abs()).contains(&spread).then_some(spread)
}
