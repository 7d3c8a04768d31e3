//! `throng sweep`: the runs of a `grid` that its `table` lacks, done by the `workers` of all ranks.
//!
//! The first rank keeps the table, and the ranks take the runs in turn.
//! Invariant: the finished file depends on neither threads, ranks nor kills.

mod grid;
mod range;
mod restart;
mod table;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use throng::Ranks;
use throng_common::files::is_device;
use throng_common::numbers::{counted, grouped, seconds};

use self::grid::Grid;
use self::restart::Findings;
use self::table::Table;
use self::workers::Report;
use super::arguments::Sweep;
use super::{pool, progress};
use crate::io::{Error, Result, machine, output};
use crate::model::ModelType;

/// Returns what is to be printed.
pub(super) fn sweep(model_type: &ModelType, call: &Sweep, ranks: &Ranks) -> Result<String> {
    let start = Instant::now();
    let grid = Grid::new(model_type, call)?;
    if ranks.number() > 0 {
        return do_share(call, &grid, ranks, Vec::new(), None, |_| Ok(())).map(|()| String::new());
    }
    output::check_distinct(&call.start.files(), &[("--out", &call.out)])?;
    let mut table = Table::open(&call.out, &grid)?;
    let mut waiting: Vec<_> = (0..grid.len()).filter(|&run| !table.has(run)).collect();
    let findings = Findings::inherited().unwrap_or_else(|| Findings::none(waiting.len()));
    waiting.retain(|run| !findings.out_of_memory.contains(run));
    let missing = findings.missing;

    let bar = progress::setting_up(model_type.name);
    progress::start_runs(&bar, waiting.len());
    let out_of_memory = |&run| (run, Error::Failure("out of memory".into()));
    let mut failures = BTreeMap::from_iter(findings.out_of_memory.iter().map(out_of_memory));
    let mut notes = BTreeSet::new();
    let findings = Some(&findings).filter(|_| !ranks.are_several());
    do_share(call, &grid, ranks, waiting, findings, |report| {
        bar.inc(u64::from(!matches!(report, Report::Note(_))));
        match report {
            // Most runs have the same to say, but for a count at its start, and it is told once.
            Report::Note(note)
                if notes.insert(note.trim_start_matches(char::is_numeric).to_owned()) =>
            {
                progress::note(&bar, &note)
            }
            Report::Note(_) => {}
            Report::Row(run, row) => table.add(run, &row)?,
            Report::Failure(run, status, why) => {
                _ = failures.insert(run, Error::with_status(status, why))
            }
        }
        Ok(())
    })?;

    let failed = failures.len();
    if failed < missing || missing == 0 {
        table.write_all()?;
    }
    if let Some((run, error)) = failures.pop_first() {
        let count =
            format!("{} of {} runs failed", grouped(failed as u64), grouped(missing as u64));
        return Err(error.within(&format!("{count}, first that with {}", grid.describe(run))));
    }
    if is_device(&call.out) {
        return Ok(String::new());
    }
    Ok(format!(
        "{}: {} in {}, {} done before; {} has {}\n",
        model_type.name,
        counted(missing as u64, "run", "runs"),
        seconds(start.elapsed().as_secs_f64()),
        grouped((grid.len() - missing) as u64),
        call.out.display(),
        counted(table.len() as u64, "row", "rows"),
    ))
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
