//! Doing some runs of a sweep side by side, and bringing the news of them to the first rank.
//!
//! Each worker has a pool of its own. In a shared one, a run that waits would take up further runs,
//! and hold the memory of all. Invariant: no worker ever waits for another rank.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Duration;
use std::{panic, thread};

use rayon::ThreadPool;
use throng::{Fields, Ranks};

use super::grid::Grid;
use crate::io::Result;

/// How often the ranks pass their news on.
const TICK: Duration = Duration::from_millis(50);

#[derive(Fields)]
pub(super) enum News {
    Note(String),
    /// A run, and its row of the table.
    Row(usize, Vec<String>),
    /// A run, with its exit status and its error. It stops no other.
    Failure(usize, u8, String),
}

/// The runs of this rank.
struct Queue<'a> {
    grid: &'a Grid<'a>,
    runs: &'a [usize],
    taken: AtomicUsize,
    is_cancelled: AtomicBool,
}

/// Does the `runs`, one at a time in each pool. On the first rank, the news of all ranks goes to `hear`.
/// If that fails, as on a full disk, all runs stop. It is collective.
pub(super) fn work(
    grid: &Grid,
    runs: &[usize],
    pools: &[ThreadPool],
    ranks: &Ranks,
    hear: impl FnMut(News) -> Result<()>,
) -> Result<()> {
    let queue = &Queue { grid, runs, taken: 0.into(), is_cancelled: false.into() };
    let (sender, news) = channel();
    thread::scope(|scope| {
        let workers = pools.iter().map(move |pool| (pool, sender.clone()));
        let workers =
            workers.map(|(pool, to)| scope.spawn(move || pool.install(|| queue.toil(&to))));
        let workers: Vec<_> = workers.collect();
        let outcome = relay(&news, ranks, &queue.is_cancelled, hear);
        queue.is_cancelled.store(true, Relaxed);
        workers.into_iter().for_each(|it| it.join().unwrap_or_else(|it| panic::resume_unwind(it)));
        outcome
    })
}

impl Queue<'_> {
    fn toil(&self, to: &Sender<News>) {
        let _alarm = CancelOnPanic(&self.is_cancelled);
        while let Some(&run) = self.runs.get(self.taken.fetch_add(1, Relaxed)) {
            let tell = |note| _ = to.send(News::Note(note));
            _ = to.send(match self.grid.run(run, tell, &self.is_cancelled) {
                Ok(Some(row)) => News::Row(run, row),
                Ok(None) => return,
                Err(error) => News::Failure(run, error.exit_status(), error.to_string()),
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

/// Passes the news on, until no rank has a worker left or one of this rank's has panicked.
fn relay(
    news: &Receiver<News>,
    ranks: &Ranks,
    is_cancelled: &AtomicBool,
    mut hear: impl FnMut(News) -> Result<()>,
) -> Result<()> {
    if !ranks.are_several() {
        return news.iter().try_for_each(hear);
    }
    loop {
        // All sleep alike. A rank that waited in the exchange would take its core from its workers.
        thread::sleep(TICK);
        let mut outgoing = Vec::from_iter((0..ranks.count()).map(|_| Vec::new()));
        let is_busy = loop {
            match news.try_recv() {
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
            .try_for_each(&mut hear)?;
        if !ranks.any("a sweep's end", is_busy)? {
            return Ok(());
        }
    }
}
