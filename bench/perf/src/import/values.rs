//! One series as a JSON list, oldest first: `{"values": [100, 103], "better": "lower"}`.

use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::IgnoredAny;
use xxhash_rust::xxh3::xxh3_128;

use super::{Imported, check_count, origin};
use crate::arguments::Import;
use crate::history::{Better, Measurement, Run, UNKNOWN_MACHINE};

#[derive(Deserialize)]
struct List {
    values: Vec<f64>,
    #[serde(alias = "direction")]
    better: Option<String>,
    name: Option<String>,
    #[serde(default)]
    unit: String,
    commits: Option<Vec<String>>,
}

/// Whether a JSON object is such a list. If not, it is a `data.js` without its prefix.
pub(super) fn is_list(text: &str) -> Result<bool> {
    let fields: IndexMap<String, IgnoredAny> = serde_json::from_str(text)?;
    let is_list = fields.contains_key("values");
    ensure!(
        is_list || fields.contains_key("entries"),
        "expected `values`, or the `entries` of a data.js"
    );
    Ok(is_list)
}

pub(super) fn read(text: &str, call: &Import, written: SystemTime) -> Result<Vec<Imported>> {
    let List { values, better, name, unit, commits } = serde_json::from_str(text)?;
    check_count(values.len())?;
    let stated = better.map(|word| {
        Better::from_str(&word.replace(['_', ' '], "-"), true)
            .map_err(|_| anyhow!("its direction is {word:?}; expected \"lower\" or \"higher\""))
    });
    let better = call.better.map(Ok).or(stated).context(
        "which way is better? Give --better lower or --better higher, or put \"better\" in the file",
    )??;
    let stem = || call.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let name = call.name.clone().or(name).unwrap_or_else(stem);
    let commits = commits
        .unwrap_or_else(|| Vec::from_iter(call.commit.clone().filter(|_| values.len() == 1)));
    ensure!(
        commits.is_empty() || commits.len() == values.len(),
        "it has {} values, but {} commits",
        values.len(),
        commits.len()
    );

    let machine = call.machine.as_deref().unwrap_or(UNKNOWN_MACHINE);
    let list = format!(
        "{} {name:?} {better:?} {:x}",
        origin(&call.path, written),
        xxh3_128(text.as_bytes())
    );
    let now = Timestamp::now();
    let imported = values.iter().enumerate().map(|(index, &value)| {
        let measurement = Measurement::new(&name, value, &unit, better);
        let commit = commits.get(index).cloned();
        // A value that has a commit stays the same run when the list grows.
        let identity = match &commit {
            Some(commit) => format!("{name:?} {better:?} {commit:?} {index} {value}"),
            None => format!("{list} {index}"),
        };
        let run = Run::new(&format!("values of {name}"), machine, vec![measurement]);
        let time = now + SignedDuration::from_nanos(index as i64);
        Imported { identity, run: Run { time, commit, ..run } }
    });
    Ok(imported.collect())
}
