//! Splitting work over rayon's threads with `join`, which never allocates.
//!
//! A step forks only through [`Threads`], since a profile takes any other parallel work for serial.

use std::ops::Range;
use std::sync::OnceLock;
use std::time::Instant;

use super::meter::{self, Divisible, Task};
use super::work::CORES;

/// Tasks for each thread, so that one that finishes early finds more.
const TASKS_PER_THREAD: usize = 8;
/// Long work has up to this many. At its end, a thread waits for half of another's task on average.
const MOST_TASKS_PER_THREAD: usize = 32;
/// Work is cut more finely only while each task has this many pieces that are worth one.
const PIECES_PER_FINE_TASK: usize = 16;

/// How a step uses the current pool. No result depends on it.
#[derive(Clone, Copy, Debug)]
pub struct Threads {
    pub(crate) count: usize,
    sharing: Sharing,
}

/// Whether other threads get tasks, or the calling one runs them all. The tasks are the same.
#[derive(Clone, Copy, Debug)]
enum Sharing {
    Never,
    Always,
    After(Instant),
}

impl Threads {
    /// All the threads of the pool that the caller is in, or else of the global one.
    pub fn of_current_pool() -> Self {
        // Asking rayon from outside takes a tenth of a step that has nothing to do.
        static GLOBAL: OnceLock<usize> = OnceLock::new();
        Self::new(match rayon::current_thread_index() {
            Some(_) => rayon::current_num_threads(),
            None => *GLOBAL.get_or_init(rayon::current_num_threads),
        })
    }

    pub(super) fn new(count: usize) -> Self {
        Self { count, sharing: if count > 1 { Sharing::Always } else { Sharing::Never } }
    }

    /// How many tasks keep the threads busy.
    pub fn tasks(self) -> usize {
        self.count * TASKS_PER_THREAD
    }

    /// The same for some `pieces` of work that are each worth a task, if it costs little to have more tasks.
    pub(crate) fn tasks_for(self, pieces: usize) -> usize {
        let most = if self.count == 1 { self.tasks() } else { self.count * MOST_TASKS_PER_THREAD };
        (pieces / PIECES_PER_FINE_TASK).max(self.tasks()).min(most).min(pieces)
    }

    /// The same for work that keeps nothing for each task. A profile cuts that as a large machine would.
    pub(crate) fn stateless_tasks(self, pieces: usize) -> usize {
        let count = if meter::is_measuring() { self.of_large_machine() } else { self.count };
        Self { count, ..self }.tasks_for(pieces).max(1)
    }

    fn of_large_machine(self) -> usize {
        self.count.max(CORES[CORES.len() - 1])
    }

    /// How many tasks to cut some even work into, which is worth at most `most`. Keep the second value
    /// just as long as the tasks run: it tells a profile that more threads would have had smaller ones.
    pub fn shares(self, most: usize) -> (usize, Divisible) {
        self.shares_for_each_thread(TASKS_PER_THREAD, most)
    }

    /// The same, with at most `count` tasks for each thread.
    pub(crate) fn shares_for_each_thread(self, count: usize, most: usize) -> (usize, Divisible) {
        let [here, there] =
            [self.count, self.of_large_machine()].map(|threads| most.clamp(1, count * threads));
        (here, Divisible::evenly(there as f64 / here as f64))
    }

    /// The size of the chunks to cut `len` items into, of which `least` are worth a task.
    pub fn chunk_size(self, len: usize, least: usize) -> usize {
        len.div_ceil(self.stateless_tasks(len.div_ceil(least.max(1)))).max(least)
    }

    /// These threads, or only the calling one for work that is not worth waking others for.
    #[must_use]
    pub(crate) fn only_if(self, is_worth_it: bool) -> Self {
        if is_worth_it { self } else { Self { sharing: Sharing::Never, ..self } }
    }

    /// Only the calling thread until some `time`, for work that will probably have ended by then.
    #[must_use]
    pub(crate) fn only_after(self, time: Instant) -> Self {
        Self { sharing: Sharing::After(time), ..self }.only_if(self.count > 1)
    }

    /// Whether work that forks now is offered to other threads.
    pub(crate) fn are_shared(self) -> bool {
        match self.sharing {
            Sharing::Never => false,
            Sharing::Always => true,
            Sharing::After(time) => Instant::now() >= time,
        }
    }

    /// Runs both, side by side if a thread is free.
    pub fn join<A: Send, B: Send>(
        self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        let (mut first, mut second, mut a, mut b) = (Some(first), Some(second), None, None);
        self.join_erased(&mut || a = first.take().map(|it| it()), &mut || {
            b = second.take().map(|it| it())
        });
        a.zip(b).expect("both have run")
    }

    /// Runs `other` beside `own`, which stays on the calling thread. A profile runs one after the other.
    pub(crate) fn beside<T>(self, other: impl FnOnce() + Send, own: impl FnOnce() -> T) -> T {
        let (mut other, mut own, mut result) = (Some(other), Some(own), None);
        self.beside_erased(&mut || _ = other.take().map(|it| it()), &mut || {
            result = own.take().map(|it| it())
        });
        result.expect("it has run")
    }

    #[inline(never)]
    fn beside_erased(self, other: Task<'_>, own: &mut dyn FnMut()) {
        if self.are_shared() && !meter::is_measuring() {
            rayon::in_place_scope(|scope| {
                rayon::Scope::spawn(scope, |_| other());
                own();
            });
        } else {
            own();
            other();
        }
    }

    /// It is compiled once, where rayon's would be for each pair of closures.
    #[inline(never)]
    fn join_erased(self, first: Task<'_>, second: Task<'_>) {
        if meter::is_measuring() {
            // The thread is not measured while it forks, so the inner call goes on below.
            meter::fork(first, second, |first, second| self.join_erased(first, second));
        } else if self.are_shared() {
            rayon::join(first, second);
        } else {
            first();
            second();
        }
    }
}

/// Share number `part` of `total` things, cut into `parts` nearly equal shares.
pub(crate) fn share(total: usize, part: usize, parts: usize) -> Range<usize> {
    if parts == 1 { 0..total } else { total * part / parts..total * (part + 1) / parts }
}

/// Keeps one task's state off the cache lines of the next.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Padded<T>(pub(crate) T);

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn work_that_outlasts_its_time_goes_to_other_threads_and_no_other_does() {
        // Outside a pool, rayon runs all that it is given on the global one.
        let is_in_pool = || rayon::current_thread_index().is_some();
        for (wait, is_shared) in [(0, true), (1_000_000, false)] {
            let threads = Threads::new(2).only_after(Instant::now() + Duration::from_secs(wait));
            assert_eq!(threads.join(is_in_pool, is_in_pool), (is_shared, is_shared));
            let mut items = [(0, false); 7];
            threads.for_each(&mut items, 3, &|at, item| *item = (item.0 + at, is_in_pool()));
            assert!(items.into_iter().eq((3..10).map(|at| (at, is_shared))));
        }
    }

    #[test]
    fn only_long_work_on_several_threads_gets_more_tasks() {
        let tasks = |count, pieces| Threads::new(count).tasks_for(pieces);
        assert_eq!([0, 5, 100, 500, 100_000].map(|pieces| tasks(2, pieces)), [0, 5, 16, 31, 64]);
        assert_eq!(tasks(1, 100_000), 8);
    }
}
