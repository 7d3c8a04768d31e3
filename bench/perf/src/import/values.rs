//! One series as a JSON list, oldest first: `{"values": [100, 103], "better": "lower"}`.

use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_128;

use super::{Imported, check_count, origin};
use crate::arguments::Import;
use crate::history::{Better, Measurement, Run, UNKNOWN_MACHINE, Unit};
use crate::output::tell;

#[derive(Deserialize)]
struct List {
    /// `null` is a run that has no value.
    values: Vec<Option<f64>>,
    #[serde(alias = "direction")]
    better: Option<String>,
    name: Option<String>,
    #[serde(default)]
    unit: String,
    commits: Option<Vec<String>>,
}

pub(super) fn read(text: &str, call: &Import, written: SystemTime) -> Result<Vec<Imported>> {
    let List { values, better, name, unit, commits } = serde_json::from_str(text)?;
    check_count(values.len())?;
    let stated = better.map(|word| {
        Better::from_str(&word.replace(['_', ' '], "-"), true)
            .map_err(|_| anyhow!("its direction is {word:?}; expected \"lower\" or \"higher\""))
    });
    let (stated, implied) = (stated.transpose(), Unit::of(&unit).implied_direction());
    let better = match implied {
        None if call.better.is_some() => call.better,
        _ => stated?.or(implied),
    };
    let better = better.context(
        "which way is better? Give --better lower or --better higher, or put \"better\" in the file",
    )?;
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
    let gaps = Vec::from_iter((0..values.len()).filter(|&at| values[at].is_none()));
    if let [first, others @ ..] = &gaps[..] {
        let others = if others.is_empty() {
            String::new()
        } else {
            format!(", as are {} more", others.len())
        };
        tell(
            "note",
            &format!("the value at index {first} of `{name}` is null and is left out{others}"),
        );
    }
    let present = values.iter().enumerate().filter_map(|(index, &value)| Some((index, value?)));
    let imported = present.map(|(index, value)| {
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
