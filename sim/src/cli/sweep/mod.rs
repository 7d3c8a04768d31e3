//! `throng sweep`: the runs of a `grid` that its `results` lack, done by the `workers` of all ranks.
//!
//! The first rank keeps the results, and the ranks take the runs in turn.
//! Invariant: the finished files depend on neither threads, ranks, shards nor kills.

mod combinations;
mod design;
mod ensemble;
mod grid;
mod plot;
mod range;
mod restart;
mod results;
mod rows;
mod sample;
mod series;
mod settings;
mod source;
mod statistics;
mod steps;
mod summary;
mod table;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use throng::Ranks;
use throng_common::files::is_device;
use throng_common::numbers::{counted, grouped, seconds};

use self::grid::Grid;
use self::restart::Findings;
use self::results::Results;
use self::workers::Report;
use super::arguments::Sweep;
use super::{pool, progress};
use crate::io::{Error, Result, machine};
use crate::model::ModelType;

/// How far a sweep has got.
pub(crate) enum News {
    Note(String),
    /// So many runs are to be done.
    Runs(usize),
    RunEnded,
    Writing,
}

/// Returns what is to be printed.
pub(super) fn sweep(model_type: &ModelType, call: &Sweep, ranks: &Ranks) -> Result<String> {
    let never = &AtomicBool::new(false);
    if ranks.number() > 0 {
        let grid = Grid::new(model_type, call, never, &mut Vec::new())?;
        return do_share(call, &grid, ranks, Vec::new(), None, |_| Ok(())).map(|()| String::new());
    }
    let bar = progress::setting_up(model_type.name);
    lead(model_type, call, ranks, never, &|news| match news {
        News::Note(note) => progress::note(&bar, &note),
        News::Runs(count) => progress::start_runs(&bar, count),
        News::RunEnded => bar.inc(1),
        News::Writing => progress::start_writing(&bar),
    })
}

/// What the first rank does. Once it `is_abandoned`, all runs stop before their next step.
pub(super) fn lead(
    model_type: &ModelType,
    call: &Sweep,
    ranks: &Ranks,
    is_abandoned: &AtomicBool,
    announce: &dyn Fn(News),
) -> Result<String> {
    let (start, mut notes) = (Instant::now(), Vec::new());
    let tell = |notes: &mut Vec<String>| notes.drain(..).map(News::Note).for_each(announce);
    let grid = Grid::new(model_type, call, is_abandoned, &mut notes);
    tell(&mut notes);
    let grid = grid?;
    let mut results = Results::open(&grid, &mut notes)?;
    let merged = if call.merge.is_empty() { Ok(()) } else { results.merge(&mut notes) };
    tell(&mut notes);
    merged?;

    let mut waiting: Vec<_> = grid.wanted().filter(|&run| !results.has(run)).collect();
    let findings = Findings::inherited().unwrap_or_else(|| Findings::none(waiting.len()));
    waiting.retain(|run| !findings.out_of_memory.contains(run));
    let missing = findings.missing;

    announce(News::Runs(waiting.len()));
    let out_of_memory = |&run| (run, Error::Failure("out of memory".into()));
    let mut failures = BTreeMap::from_iter(findings.out_of_memory.iter().map(out_of_memory));
    let mut notes = BTreeSet::new();
    let findings = Some(&findings).filter(|_| !ranks.are_several());
    do_share(call, &grid, ranks, waiting, findings, |report| {
        if !matches!(report, Report::Note(_)) {
            announce(News::RunEnded);
        }
        match report {
            // Most runs have the same to say, but for a count at its start, and it is told once.
            Report::Note(note)
                if notes.insert(note.trim_start_matches(char::is_numeric).to_owned()) =>
            {
                announce(News::Note(note))
            }
            Report::Note(_) => {}
            Report::Done(run, outcome) => results.add(run, &outcome)?,
            Report::Failure(run, status, why) => {
                _ = failures.insert(run, Error::with_status(status, why))
            }
        }
        Ok(())
    })?;

    grid.check_still_wanted()?;
    let failed = failures.len();
    if failed < missing || missing == 0 {
        announce(News::Writing);
        results.write(failed == 0)?;
    }
    if let Some((run, error)) = failures.pop_first() {
        let count =
            format!("{} of {} runs failed", grouped(failed as u64), grouped(missing as u64));
        return Err(error.within(&format!("{count}, first that with {}", grid.describe(run))));
    }
    if call.outputs().iter().any(|(_, path)| is_device(path)) {
        return Ok(String::new());
    }
    let (time, before) = (seconds(start.elapsed().as_secs_f64()), grid.wanted().count() - missing);
    let work = match call.merge.len() {
        0 => format!(
            "{} in {time}, {} done before",
            counted(missing as u64, "run", "runs"),
            grouped(before as u64)
        ),
        parts => format!("merged {} in {time}", counted(parts as u64, "part", "parts")),
    };
    Ok(format!("{}: {work}; {}\n", model_type.name, results.describe()))
}

/// Does this rank's share of the runs that are `waiting` on the first, as many at once as fit.
/// Those that lack memory beside others are done again alone.
fn do_share(
    call: &Sweep,
    grid: &Grid,
    ranks: &Ranks,
    waiting: Vec<usize>,
    findings: Option<&Findings>,
    mut on_report: impl FnMut(Report) -> Result<()>,
) -> Result<()> {
    let share = |rank| waiting.iter().copied().skip(rank).step_by(ranks.count()).collect();
    let runs = ranks.exchange("a sweep's runs", (0..ranks.count()).map(share).collect())?.concat();

    let threads = call.start.threads(ranks)?;
    let fitting = machine::memory(ranks)? / grid.bytes_per_run()?;
    let mut work = |runs: &[usize], most: usize| {
        let workers = threads.min(most).max(1).min(runs.len());
        let pools = (0..workers).map(|worker| pool((threads + worker) / workers));
        let pools = pools.collect::<Result<Vec<_>>>()?;
        workers::work(grid, runs, &pools, ranks, findings, &mut on_report)
    };
    let is_suspect = |run: &usize| findings.is_some_and(|it| it.to_do_alone.contains(run));
    let (suspects, others): (Vec<_>, Vec<_>) = runs.into_iter().partition(is_suspect);
    work(&suspects, 1)?;
    let crowded_out = work(&others, fitting.try_into().unwrap_or(threads))?;
    work(&crowded_out, 1).map(drop)
}
