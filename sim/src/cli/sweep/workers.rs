//! Doing some runs of a sweep side by side, and bringing reports of them to the first rank.
//!
//! Each worker has a pool of its own. In a shared one, a run that waits would take up further runs,
//! and hold the memory of all. Invariant: no worker ever waits for another rank.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Duration;
use std::{panic, thread};

use rayon::ThreadPool;
use throng::{Fields, Ranks};

use super::grid::{Grid, Outcome};
use super::restart::{Findings, Running};
use crate::cli::exhaustion::lock;
use crate::io::Result;

/// How often the ranks pass their reports on.
const TICK: Duration = Duration::from_millis(50);

#[derive(Fields)]
pub(super) enum Report {
    Note(String),
    Done(usize, Outcome),
    /// A run, with its exit status and its error. It stops no other.
    Failure(usize, u8, String),
}

/// The runs of this rank.
struct Queue<'a> {
    grid: &'a Grid<'a>,
    runs: &'a [usize],
    taken: AtomicUsize,
    is_cancelled: AtomicBool,
    running: Running,
    /// The runs that lacked memory beside others. It is `None` if there is only one worker.
    crowded_out: Option<Mutex<Vec<usize>>>,
}

/// Does the `runs`, one at a time in each pool. On the first rank, the reports of all ranks go to `on_report`.
/// If that fails, as on a full disk, all runs stop. It is collective.
///
/// Returns the runs that lacked memory while others were using it. They are not reported.
pub(super) fn work(
    grid: &Grid,
    runs: &[usize],
    pools: &[ThreadPool],
    ranks: &Ranks,
    findings: Option<&Findings>,
    on_report: impl FnMut(Report) -> Result<()>,
) -> Result<Vec<usize>> {
    let running = Running::watch(pools.len(), findings.cloned());
    let crowded_out = (pools.len() > 1).then(Mutex::default);
    let queue =
        &Queue { grid, runs, taken: 0.into(), is_cancelled: false.into(), running, crowded_out };
    let (sender, reports) = channel();
    thread::scope(|scope| {
        let workers =
            pools.iter().enumerate().map(move |(worker, pool)| (worker, pool, sender.clone()));
        let workers = workers.map(|(worker, pool, to)| {
            scope.spawn(move || pool.install(|| queue.do_runs(worker, &to)))
        });
        let workers: Vec<_> = workers.collect();
        let outcome = relay(&reports, ranks, &queue.is_cancelled, on_report);
        queue.is_cancelled.store(true, Relaxed);
        workers.into_iter().for_each(|it| it.join().unwrap_or_else(|it| panic::resume_unwind(it)));
        outcome
    })?;
    Ok(queue.crowded_out.as_ref().map(|runs| lock(runs).clone()).unwrap_or_default())
}

impl Queue<'_> {
    fn do_runs(&self, worker: usize, to: &Sender<Report>) {
        let _guard = CancelOnPanic(&self.is_cancelled);
        while let Some(&run) = self.runs.get(self.taken.fetch_add(1, Relaxed)) {
            let tell = |note| _ = to.send(Report::Note(note));
            self.running.set(worker, Some((run, self.grid.describe(run).into())));
            let outcome = self.grid.run(run, tell, &self.is_cancelled);
            self.running.set(worker, None);
            _ = to.send(match outcome {
                // Only its words tell this through a system's or a model's error. A false match costs a run.
                Err(error)
                    if let Some(runs) = &self.crowded_out
                        && error.to_string().contains("memory") =>
                {
                    lock(runs).push(run);
                    continue;
                }
                Ok(Some(outcome)) => Report::Done(run, outcome),
                Ok(None) => return,
                Err(error) => Report::Failure(run, error.exit_status(), error.to_string()),
            });
        }
    }
}

struct CancelOnPanic<'a>(&'a AtomicBool);

impl Drop for CancelOnPanic<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(thread::panicking(), Relaxed);
    }
}

/// Passes the reports on, until no rank has a worker left or one of this rank's has panicked.
fn relay(
    reports: &Receiver<Report>,
    ranks: &Ranks,
    is_cancelled: &AtomicBool,
    mut on_report: impl FnMut(Report) -> Result<()>,
) -> Result<()> {
    if !ranks.are_several() {
        return reports.iter().try_for_each(on_report);
    }
    loop {
        // All sleep alike. A rank that waited in the exchange would take its core from its workers.
        thread::sleep(TICK);
        let mut outgoing = Vec::from_iter((0..ranks.count()).map(|_| Vec::new()));
        let is_busy = loop {
            match reports.try_recv() {
                Ok(item) => outgoing[0].push(item),
                Err(reason) => break reason == TryRecvError::Empty,
            }
        };
        if is_cancelled.load(Relaxed) {
            return Ok(());
        }
        ranks
            .exchange("a sweep's rows", outgoing)?
            .into_iter()
            .flatten()
            .try_for_each(&mut on_report)?;
        if !ranks.any("a sweep's end", is_busy)? {
            return Ok(());
        }
    }
}
