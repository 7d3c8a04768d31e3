//! github-action-benchmark's history, `data.js`, and its custom input, a JSON array of results.

use std::collections::HashMap;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::results::{direction, left_out, parse_number};
use super::{Imported, check_count};
use crate::arguments::Import;
use crate::history::{Better, Measurement, Run, UNKNOWN_MACHINE};
use crate::output;
use crate::web::web_address;

pub(super) const PREFIX: &str = "window.BENCHMARK_DATA";

#[derive(Deserialize)]
struct Data {
    #[serde(rename = "repoUrl")]
    repository: Option<String>,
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
    /// The action writes `null` for what was not a number, and passes on a number that came as a string.
    value: Value,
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
    let (mut imported, repository) = (Vec::new(), data.repository.as_deref().and_then(web_address));
    for (suite, entries) in data.entries {
        let (mut earliest, mut seen) = (Timestamp::MIN, HashMap::new());
        for Entry { commit, date, tool, benches } in entries {
            let place = || format!("the run of `{}` in `{suite}`", commit.id);
            // The order in the file holds, whatever the clocks said.
            let time = Timestamp::from_millisecond(date).with_context(place)?.max(earliest);
            earliest = time.checked_add(SignedDuration::from_nanos(1)).with_context(place)?;
            let better = |name: &str, unit: &str| match &*tool {
                "benchmarkjs" | "pytest" | "customBiggerIsBetter" => Ok(Better::Higher),
                "customSmallerIsBetter" => Ok(Better::Lower),
                _ => direction(call.better.or(Some(Better::Lower)), name, unit),
            };
            let is_signed =
                |it: &Item| it.range.as_str().is_some_and(|it| it.starts_with(['±', '+']));
            let signed: Vec<_> =
                benches.iter().filter(|it| !it.value.is_null()).map(is_signed).collect();
            let run =
                Run::new("data.js", machine, measurements(benches, better).with_context(place)?);
            let run = Run { repository: repository.clone(), ..run };
            let identity = format!("{suite:?} {:?} {date}", commit.id);
            let repeat = seen.entry(identity.clone()).and_modify(|count| *count += 1).or_insert(0);
            let subject =
                commit.message.unwrap_or_default().lines().next().unwrap_or_default().into();
            // Histories know their runs without the ranges that have no sign, and must not get them twice.
            let mut results = run.measurements.clone();
            results
                .iter_mut()
                .zip(signed)
                .for_each(|(it, is_signed)| it.range = it.range.filter(|_| is_signed));
            imported.push(Imported {
                identity: format!("{identity} {repeat} {}", output::json(&results)),
                run: Run { time, commit: Some(commit.id), subject, suite: suite.clone(), ..run },
            });
        }
    }
    Ok(imported)
}

pub(super) fn custom(text: &str, better: Option<Better>) -> Result<Vec<Measurement>> {
    measurements(serde_json::from_str(text)?, |name, unit| direction(better, name, unit))
}

fn measurements(
    items: Vec<Item>,
    better: impl Fn(&str, &str) -> Result<Better>,
) -> Result<Vec<Measurement>> {
    let mut measurements = Vec::new();
    for Item { name, value, unit, range } in items {
        if value.is_null() {
            left_out(&name, &value);
            continue;
        }
        let number = value.as_f64().or_else(|| parse_number(value.as_str()?.trim()));
        let value = number
            .with_context(|| format!("the value of `{name}` is {value}, and not a number"))?;
        let range = spread(&range.as_str().map_or_else(|| range.to_string(), Into::into), value);
        measurements
            .push(Measurement::new(&name, value, &unit, better(&name, &unit)?).give_or_take(range));
    }
    Ok(measurements)
}

/// `± 9,100`, `+/- 35`, `±1.5%` or `3`. One beyond the value is in some other unit, as Catch2's can be.
fn spread(range: &str, value: f64) -> Option<f64> {
    let size = range.trim().trim_start_matches('±').trim_start_matches("+/-").trim();
    let spread = match size.strip_suffix('%') {
        Some(percent) => parse_number(percent)? / 100.0 * value.abs(),
        None => parse_number(size)?,
    };
    (0.0..=value.abs()).contains(&spread).then_some(spread)
}
