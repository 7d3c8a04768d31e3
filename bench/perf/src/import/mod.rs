//! `import`: other tools' results, as runs of a history.
//!
//! Invariant: the whole input is understood before anything is added, and importing it again adds
//! nothing. A `data.js` knows the time of each run; any other run is known by its file's path and time.

mod action;
mod criterion;
mod libtest;
mod units;
mod values;

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use throng_common::digits::first_group;
use throng_common::numbers::counted;

use self::units::KnownUnits;
use crate::arguments::Import;
use crate::git::Repository;
use crate::history::{Better, Measurement, Run, Series, Store, Unit, this_machine};
use crate::output::{self, tell};
use crate::text;

/// Each run becomes a file.
const MOST_RUNS: usize = 100_000;

/// A run, and what tells it from every other.
pub(crate) struct Imported {
    pub(crate) run: Run,
    identity: String,
}

pub(crate) fn import(call: &Import) -> Result<()> {
    let imported = understand(call)?;
    let store = Store::create(&call.history)?;
    let mut units = KnownUnits::of(&store.runs()?);
    let mut added = 0;
    for Imported { run, identity } in &imported {
        if store.add(run, format!("{:?} {identity}", run.machine).as_bytes())? {
            units.note_new(run).iter().for_each(|note| tell("note", note));
            added += 1;
        }
    }
    let runs: Vec<_> = imported.into_iter().map(|it| it.run).collect();
    let benchmarks = counted(Series::all(&runs).len() as u64, "benchmark", "benchmarks");
    let known = match runs.len() - added {
        0 => String::new(),
        known => format!("; the history already had {}", counted(known as u64, "run", "runs")),
    };
    output::print(&format!(
        "Imported {} of {benchmarks}{known}.\n",
        counted(added as u64, "run", "runs")
    ))
}

/// The runs that the call would add.
pub(crate) fn understand(call: &Import) -> Result<Vec<Imported>> {
    let mut imported = read(call)?;
    let place = || call.path.display().to_string();
    ensure!(
        imported.iter().any(|it| !it.run.measurements.is_empty()),
        "{} holds no result",
        place()
    );
    for Imported { run, .. } in &mut imported {
        run.measurements.iter().try_for_each(Measurement::check).with_context(place)?;
        let are_named = run.measurements.iter().all(|it| !it.name.is_empty());
        ensure!(are_named, "{}: a benchmark's name is empty", place());
        number_repeated_names(&mut run.measurements);
    }
    apply_aliases(&call.alias, &mut imported).map(|()| imported)
}

fn check_count(runs: usize) -> Result<()> {
    ensure!(runs <= MOST_RUNS, "it has {runs} runs, and one import adds at most {MOST_RUNS}");
    Ok(())
}

fn read(call: &Import) -> Result<Vec<Imported>> {
    let path = &call.path;
    if path.is_dir() {
        let (measurements, written) = criterion::read(path)?;
        return Ok(vec![single_run(call, "criterion", measurements, written)]);
    }
    let text = text::read(path)?;
    let written = modified(path);
    let start = text.trim_start();
    let parse = || match start.as_bytes() {
        _ if start.starts_with(action::PREFIX) => action::history(&text, call),
        [b'{', ..] if values::is_list(&text)? => values::read(&text, call, written),
        [b'{', ..] => action::history(&text, call),
        [b'[', ..] if start[1..].trim_start().starts_with(['{', ']']) => {
            Ok(vec![single_run(call, "custom", action::custom(&text, call.better)?, written)])
        }
        _ => Ok(vec![single_run(call, "libtest", libtest::read(&text, call.better)?, written)]),
    };
    parse().with_context(|| path.display().to_string())
}

/// Standard input is new every time.
fn modified(path: &Path) -> SystemTime {
    let file = path.metadata().ok().filter(|metadata| metadata.is_file());
    file.and_then(|metadata| metadata.modified().ok()).unwrap_or_else(SystemTime::now)
}

fn origin(path: &Path, written: SystemTime) -> String {
    format!("{:?} {written:?}", path.canonicalize().unwrap_or_else(|_| path.into()))
}

/// A run that was measured here, of the commit that is checked out, unless the call says otherwise.
fn single_run(
    call: &Import,
    source: &str,
    measurements: Vec<Measurement>,
    written: SystemTime,
) -> Imported {
    let mut run =
        Run::new(source, &call.machine.clone().unwrap_or_else(this_machine), measurements);
    let revision = call.commit.as_deref().unwrap_or("HEAD");
    match Repository::around(Path::new(".")).and_then(|it| it.commit(revision)) {
        Ok(commit) => (run.commit, run.subject) = (Some(commit.id), commit.subject),
        Err(_) => run.commit = call.commit.clone(),
    }
    let results = output::json(&run.measurements);
    Imported {
        identity: format!("{} {:?} {results}", origin(&call.path, written), call.commit),
        run,
    }
}

/// The direction that was stated, or else the one that the unit implies.
fn direction(stated: Option<Better>, name: &str, unit: &str) -> Result<Better> {
    stated.or_else(|| Unit::of(unit).implied_direction()).with_context(|| {
        format!(
            "is more or less `{unit}` better for `{name}`? Give --better lower or --better higher"
        )
    })
}

/// A number with or without commas between its groups of three, and a point before its decimals.
fn parse_number(text: &str) -> Option<f64> {
    let whole = text.split('.').next().unwrap_or_default();
    let is_lead = |first: &str| (1..=3).contains(&first.len()) && first != "0";
    let is_grouped = first_group(whole, |letter| letter == ',').is_some_and(is_lead);
    let is_sound = (is_grouped || !whole.contains(',')) && !text[whole.len()..].contains(',');
    text.replace(',', "").parse().ok().filter(|number: &f64| is_sound && number.is_finite())
}

/// Two test binaries may each have a benchmark of one name.
fn number_repeated_names(measurements: &mut [Measurement]) {
    let mut seen = HashMap::new();
    for measurement in measurements {
        let key = (measurement.name.clone(), Unit::of(&measurement.unit).kind().to_owned());
        let count = seen.entry(key).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            let numbered = format!("{} #{count}", measurement.name);
            tell(
                "note",
                &format!("`{}` occurs again in one run, as `{numbered}`", measurement.name),
            );
            measurement.name = numbered;
        }
    }
}

/// `aliases` are an old name, its new one, and so on.
fn apply_aliases(aliases: &[String], imported: &mut [Imported]) -> Result<()> {
    for [old, new] in aliases.as_chunks().0 {
        let measurements = imported.iter_mut().flat_map(|it| &mut it.run.measurements);
        let mut renamed = measurements.filter(|it| it.name == *new).peekable();
        ensure!(renamed.peek().is_some(), "--alias: no benchmark of the import is called `{new}`");
        renamed.for_each(|measurement| measurement.aliases.push(old.clone()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comma_is_read_only_between_groups_of_three() {
        assert_eq!(
            ["18,794.12", "1,000", "0.5"].map(parse_number),
            [18_794.12, 1000.0, 0.5].map(Some)
        );
        assert_eq!(["1,5", "0,125", "1.234,5", "1234,567", "NaN", ""].map(parse_number), [None; 6]);
    }
}
