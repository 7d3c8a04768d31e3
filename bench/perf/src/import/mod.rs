//! `import`: other tools' results, as runs of a history.
//!
//! Invariant: the whole input is understood before anything is added, and importing it again adds
//! nothing. A `data.js` knows the time of each run; any other run is known by its file's path and time.

mod action;
mod bencher;
mod criterion;
mod criterion_console;
mod divan;
mod format;
mod google;
mod hyperfine;
mod jmh;
mod libtest;
mod pytest;
mod results;
mod units;
mod values;

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use throng_common::numbers::counted;

use self::format::Contents;
use self::units::KnownUnits;
use crate::arguments::Import;
use crate::git::Repository;
use crate::history::{Measurement, Run, Series, Store, Unit, this_machine};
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
    let known =
        if call.history.is_dir() { Store::at(&call.history).read()?.runs } else { Vec::new() };
    let imported = understand(call, &known)?;
    let (store, mut units) = (Store::create(&call.history)?, KnownUnits::of(&known));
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

/// The runs that the call would add to those that are `known`.
pub(crate) fn understand(call: &Import, known: &[Run]) -> Result<Vec<Imported>> {
    let Some(mut imported) = read(call, known)? else { return Ok(Vec::new()) };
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

/// `None` if the history has all of it.
fn read(call: &Import, known: &[Run]) -> Result<Option<Vec<Imported>>> {
    let path = &call.path;
    if path.is_dir() {
        let new = criterion::read(path, known)?;
        return Ok(new.map(|(results, written)| {
            vec![single_run(call, criterion::SOURCE, results, written)]
        }));
    }
    let (text, written) = (text::read(path)?, modified(path));
    let parse = || match format::recognise(&text, call.better)? {
        Contents::History => action::history(&text, call),
        Contents::Values => values::read(&text, call, written),
        Contents::Run(source, results) => Ok(vec![single_run(call, source, results, written)]),
    };
    parse().map(Some).with_context(|| path.display().to_string())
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
    match Repository::around(Path::new("."))
        .and_then(|it| Ok((it.commit(revision)?, it.web_address())))
    {
        Ok((commit, address)) => {
            (run.commit, run.subject, run.repository) = (Some(commit.id), commit.subject, address)
        }
        Err(_) => run.commit = call.commit.clone(),
    }
    let results = output::json(&run.measurements);
    Imported {
        identity: format!("{} {:?} {results}", origin(&call.path, written), call.commit),
        run,
    }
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
