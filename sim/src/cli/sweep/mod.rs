//! `throng sweep`: the runs of a `grid` that its `table` lacks, side by side on the cores.
//!
//! Each worker has a pool of its own. In a shared one, a run that waits would take up further runs,
//! and hold the memory of all. Invariant: the finished file depends on neither threads nor kills.

mod grid;
mod range;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use std::{thread, vec};

use indicatif::ProgressBar;

use self::grid::Grid;
use self::table::Table;
use super::arguments::Sweep;
use super::{pool, progress};
use crate::numbers::{counted, grouped, seconds};
use crate::{Error, Model, Result, memory, output};

/// What the workers share.
struct Work {
    waiting: vec::IntoIter<usize>,
    table: Table,
    failures: BTreeMap<usize, Error>,
    /// Most runs have the same to say, and it is told once.
    notes: BTreeSet<String>,
}

/// Returns what is to be printed.
pub(super) fn sweep<M: Model>(call: &Sweep) -> Result<String> {
    let start = Instant::now();
    let grid = Grid::<M>::new(call)?;
    output::check_distinct(&call.start.files(), &[("--out", &call.out)])?;
    let table = Table::open(&call.out, &grid)?;
    let waiting: Vec<_> = (0..grid.len()).filter(|&run| !table.has(run)).collect();
    let missing = waiting.len();

    let threads = call.start.threads();
    let fitting = usize::try_from(memory::available() / grid.bytes_per_run()?).unwrap_or(threads);
    let workers = threads.min(missing).min(fitting).max(1);
    let pools = (0..workers).map(|worker| pool((threads + worker) / workers));
    let pools = pools.collect::<Result<Vec<_>>>()?;

    let bar = progress::setting_up(M::NAME);
    progress::start_runs(&bar, missing);
    let (failures, notes) = Default::default();
    let work = Mutex::new(Work { waiting: waiting.into_iter(), table, failures, notes });
    let toil = || toil(&grid, &work, &bar);
    thread::scope(|scope| {
        let workers = pools.iter().map(|pool| scope.spawn(move || pool.install(toil)));
        let workers: Vec<_> = workers.collect();
        workers.into_iter().try_for_each(|worker| {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })?;

    let Work { mut table, mut failures, .. } =
        work.into_inner().unwrap_or_else(PoisonError::into_inner);
    let failed = failures.len();
    if failed < missing || missing == 0 {
        table.write_all()?;
    }
    if let Some((run, error)) = failures.pop_first() {
        let count =
            format!("{} of {} runs failed", grouped(failed as u64), grouped(missing as u64));
        return Err(error.within(&format!("{count}, first that with {}", grid.describe(run))));
    }
    if output::is_device(&call.out) {
        return Ok(String::new());
    }
    Ok(format!(
        "{}: {} in {}, {} done before; {} has {}\n",
        M::NAME,
        counted(missing as u64, "run", "runs"),
        seconds(start.elapsed().as_secs_f64()),
        grouped((grid.len() - missing) as u64),
        call.out.display(),
        counted(table.len() as u64, "row", "rows"),
    ))
}

/// Does waiting runs until none is left. One that fails stops no other, but a full disk stops all.
fn toil<M: Model>(grid: &Grid<M>, work: &Mutex<Work>, bar: &ProgressBar) -> Result<()> {
    let lock = || -> MutexGuard<Work> { work.lock().unwrap_or_else(PoisonError::into_inner) };
    let tell = |note: String| {
        if lock().notes.insert(note.clone()) {
            progress::note(bar, &note);
        }
    };
    for run in std::iter::from_fn(|| lock().waiting.next()) {
        let outcome = grid.run(run, tell);
        let work = &mut *lock();
        match outcome {
            Ok(row) => {
                work.table.add(run, &row).inspect_err(|_| work.waiting = Default::default())?
            }
            Err(error) => _ = work.failures.insert(run, error),
        }
        bar.inc(1);
    }
    Ok(())
}
