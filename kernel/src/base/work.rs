//! The arithmetic of work and its critical path.
//!
//! Within a pass, all parallel work forks and joins, so any stretch is made of smaller ones that either
//! follow each other or may run side by side. A few sums describe a stretch, and no task has to be remembered.

use std::array::from_fn;
use std::time::Duration;

/// The machines for which a time is estimated. Work is judged by how the last would divide it.
pub(super) const CORES: [usize; 4] = [2, 4, 16, 64];

/// What a thread is doing in a step.
#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Systems,
    Routing,
    Commands,
    Sorting,
    Copies,
    Ranks,
    Other,
}

const PHASES: [&str; Phase::Other as usize + 1] =
    ["systems", "routing", "commands", "sorting", "copies", "ranks", "other"];

/// What a stretch of a step has cost, in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// By phase, added up over all threads.
    total: [f64; PHASES.len()],
    /// By phase, along the longest chain of tasks that wait for each other.
    critical: [f64; PHASES.len()],
    /// The least time that it would take on each of [`CORES`].
    on_cores: [f64; CORES.len()],
}

impl Work {
    /// The name of each phase, its work, and its part of the critical path.
    pub fn phases(&self) -> impl Iterator<Item = (&'static str, f64, f64)> {
        (0..PHASES.len()).map(|at| (PHASES[at], self.total[at], self.critical[at]))
    }

    /// The critical path over all the work, unless there was none.
    pub fn serial_share(&self) -> Option<f64> {
        (self.seconds() > 0.0).then(|| self.critical_seconds() / self.seconds())
    }

    /// Some numbers of cores, each with the most that they could gain over one. None without work.
    pub fn speed_ups(&self) -> impl Iterator<Item = (usize, f64)> {
        let times = CORES.into_iter().zip(self.on_cores).filter(|&(_, time)| time > 0.0);
        times.map(|(cores, time)| (cores, self.seconds() / time))
    }

    /// This, and after it `next`.
    #[must_use]
    pub fn then(&self, next: &Self) -> Self {
        Self {
            total: from_fn(|at| self.total[at] + next.total[at]),
            critical: from_fn(|at| self.critical[at] + next.critical[at]),
            on_cores: from_fn(|at| self.on_cores[at] + next.on_cores[at]),
        }
    }

    /// Adds a time that one thread spent at its end.
    pub(super) fn extend(&mut self, phase: Phase, time: Duration) {
        let seconds = time.as_secs_f64();
        self.total[phase as usize] += seconds;
        self.critical[phase as usize] += seconds;
        self.on_cores.iter_mut().for_each(|it| *it += seconds);
    }

    /// This and `other`, neither of which waits for the other.
    pub(super) fn beside(&self, other: &Self) -> Self {
        let longer = if self.critical_seconds() < other.critical_seconds() { other } else { self };
        Self {
            total: from_fn(|at| self.total[at] + other.total[at]),
            critical: longer.critical,
            on_cores: from_fn(|at| self.on_cores[at].max(other.on_cores[at])),
        }
        .limited_by_cores()
    }

    /// All of `works`, each of which comes before the later ones that `next` gives for its position.
    pub(crate) fn of_graph<'a>(works: &[Self], next: impl Fn(usize) -> &'a [usize]) -> Self {
        // A path has times but no total, so that paths with a common beginning can stand beside each other.
        let (mut paths_to, mut all) = (vec![Self::default(); works.len()], Self::default());
        for (at, work) in works.iter().enumerate() {
            let path = paths_to[at].then(&Self { total: Default::default(), ..*work });
            next(at).iter().for_each(|&later| paths_to[later] = paths_to[later].beside(&path));
            all = all.beside(&Self { total: work.total, ..path });
        }
        all
    }

    /// The same work, with each task cut into `parts` equal ones.
    pub(super) fn cut(&self, parts: f64) -> Self {
        Self {
            total: self.total,
            critical: self.critical.map(|time| time / parts),
            on_cores: self.on_cores.map(|time| time / parts),
        }
        .limited_by_cores()
    }

    fn limited_by_cores(self) -> Self {
        let seconds = self.seconds();
        Self { on_cores: from_fn(|at| self.on_cores[at].max(seconds / CORES[at] as f64)), ..self }
    }

    fn seconds(&self) -> f64 {
        self.total.iter().sum()
    }

    fn critical_seconds(&self) -> f64 {
        self.critical.iter().sum()
    }
}
