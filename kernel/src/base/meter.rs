//! Measuring the [`Work`] of a step as it forks and joins.
//!
//! A thread that is measured has a *strand*: the work that it has done since its task began. A fork sets
//! the strand aside, gives each side a new one on whichever thread runs it, and adds both at the join.
//! Where nothing is measured, each function here only finds that the thread has no strand.
//!
//! Invariant: a thread has no strand while it waits at a join. So waiting is never work, and what the
//! thread takes from the pool meanwhile is charged to the step that it belongs to, or to none.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::work::{Phase, Work};

pub(super) type Task<'a> = &'a mut (dyn FnMut() + Send);

struct Strand {
    work: Work,
    phase: Phase,
    /// The time up to which `work` is counted.
    since: Instant,
}

thread_local! {
    static STRAND: RefCell<Option<Strand>> = const { RefCell::new(None) };
}

#[cfg(test)]
pub(crate) use test_clock::{now, spend};

/// The clock of all profiles.
#[cfg(not(test))]
pub(crate) fn now() -> Instant {
    Instant::now()
}

impl Strand {
    fn count_until(&mut self, time: Instant) {
        self.work.extend(self.phase, time - self.since);
        self.since = self.since.max(time);
    }
}

#[inline]
pub(crate) fn is_measuring() -> bool {
    STRAND.with_borrow(Option::is_some)
}

fn with_strand<T>(change: impl FnOnce(&mut Strand) -> T) -> Option<T> {
    STRAND.with_borrow_mut(|strand| strand.as_mut().map(change))
}

/// Runs `task`, and measures it with all that it forks. The passes of a schedule are measured block by
/// block only if its `Settings::profile` is on.
pub fn measure(task: &mut dyn FnMut()) -> Work {
    measure_as(Phase::Other, task)
}

/// Adds work that was measured by itself to the end of this thread's strand.
pub(crate) fn add_work(work: &Work) {
    with_strand(|strand| strand.work = strand.work.then(work));
}

fn measure_as(phase: Phase, task: &mut dyn FnMut()) -> Work {
    let _outer = SetAside::new();
    STRAND.set(Some(Strand { work: Work::default(), phase, since: now() }));
    task();
    take_work(now())
}

/// The strand's work until `time`. It goes on from nothing.
fn take_work(time: Instant) -> Work {
    let take = |strand: &mut Strand| {
        strand.count_until(time);
        std::mem::take(&mut strand.work)
    };
    with_strand(take).unwrap_or_default()
}

/// Has `join` run two tasks, and adds them to this thread's strand as being side by side.
#[cold]
pub(super) fn fork(first: Task<'_>, second: Task<'_>, join: impl FnOnce(Task<'_>, Task<'_>)) {
    let mut outer = SetAside::new();
    let strand = outer.0.as_mut().expect("the caller is being measured");
    let (phase, mut a, mut b) = (strand.phase, Work::default(), Work::default());
    join(&mut || a = measure_as(phase, first), &mut || b = measure_as(phase, second));
    strand.work = strand.work.then(&a.beside(&b));
}

/// Gives the thread its strand back when it is dropped, also in a panic.
struct SetAside(Option<Strand>);

impl SetAside {
    fn new() -> Self {
        with_strand(|strand| strand.count_until(now()));
        Self(STRAND.take())
    }
}

impl Drop for SetAside {
    fn drop(&mut self) {
        STRAND.set(self.0.take().map(|strand| Strand { since: now(), ..strand }));
    }
}

/// Holds the phase that the thread goes back to when it is dropped.
#[must_use]
pub(crate) struct InPhase(Option<Phase>);

impl Phase {
    /// Charges this phase with what the thread does and forks, for as long as the result lives.
    #[inline]
    pub(crate) fn enter(self) -> InPhase {
        InPhase(if is_measuring() { self.replace_current() } else { None })
    }

    #[cold]
    fn replace_current(self) -> Option<Self> {
        with_strand(|strand| {
            strand.count_until(now());
            std::mem::replace(&mut strand.phase, self)
        })
    }
}

impl Drop for InPhase {
    #[inline]
    fn drop(&mut self) {
        if let Some(outer) = self.0 {
            outer.replace_current();
        }
    }
}

/// While it lives, the thread does work that more threads would cut into more tasks.
#[must_use]
pub struct Divisible(Option<Pieces>);

struct Pieces {
    before: Work,
    finished: Work,
    /// How many equal parts each task of a piece counts as.
    parts: f64,
}

impl Divisible {
    /// Work whose pieces this thread runs in turn, though none waits for another.
    pub(crate) fn in_pieces() -> Self {
        Self::evenly(1.0)
    }

    /// Work whose tasks are each taken to be `parts` equal ones.
    pub(super) fn evenly(parts: f64) -> Self {
        let pieces = || Pieces { before: take_work(now()), finished: Work::default(), parts };
        Self(is_measuring().then(pieces))
    }

    /// Ends a piece and begins the next.
    #[inline]
    pub(crate) fn end_piece(&mut self) {
        if let Some(pieces) = &mut self.0 {
            pieces.finished = pieces.finished.beside(&take_work(now()));
        }
    }

    /// Ends pieces that the caller has timed, which costs less than ending each.
    pub(crate) fn end_timed_pieces(mut self, longest: Duration, all: Duration) {
        if let Some(pieces) = self.0.as_mut().filter(|_| !longest.is_zero()) {
            pieces.parts = all.div_duration_f64(longest);
        }
    }
}

impl Drop for Divisible {
    fn drop(&mut self) {
        self.end_piece();
        if let Some(Pieces { before, finished, parts }) = &self.0 {
            with_strand(|strand| strand.work = before.then(&finished.cut(*parts)));
        }
    }
}

/// A clock for each thread that moves only when a test says so, which makes every measurement exact.
#[cfg(test)]
mod test_clock {
    use std::cell::Cell;
    use std::time::{Duration, Instant};

    thread_local! {
        static TIME: Cell<Instant> = Cell::new(Instant::now());
    }

    pub(crate) fn now() -> Instant {
        TIME.get()
    }

    pub(crate) fn spend(seconds: u64) {
        TIME.set(now() + Duration::from_secs(seconds));
    }
}
