//! Giving the parts of a slice to threads, a task for each.
//!
//! The parts wait in a few queues of neighbours. A thread begins with a queue of its own, so that it tends to get the
//! same memory each time, and then helps with the others. So work forks once for each thread that comes to help, and not
//! for each task, and a thread that the system has interrupted holds up only the task that it is running.
//!
//! Invariant: even if tasks panic, all before the first that does are run.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{array, iter};

use super::{Padded, Threads, is_measuring, share};

/// More threads than this share queues.
const MOST_QUEUES: usize = 8;

/// It is called with a part's number and its items.
type Task<'a, T> = &'a (dyn Fn(usize, &mut [T]) + Sync);

impl Threads {
    /// Calls `task` with each item and its position, counted from `first`.
    pub fn for_each<T: Send>(
        self,
        items: &mut [T],
        first: usize,
        task: &(impl Fn(usize, &mut T) + Sync),
    ) {
        match items {
            [] => {}
            [item] => task(first, item),
            _ => self.for_each_part(items, items.len(), &|at| at, &|at, item| {
                task(first + at, &mut item[0]);
            }),
        }
    }

    /// Calls `task` with each chunk of `size` items, and the position of the chunk's first.
    pub fn for_each_chunk<T: Send>(
        self,
        items: &mut [T],
        size: usize,
        task: &(dyn Fn(usize, &mut [T]) + Sync),
    ) {
        let chunks = items.len().div_ceil(size.max(1));
        self.for_each_part(items, chunks, &|at| at * size, &|at, chunk| task(at * size, chunk));
    }

    /// Calls `task` with consecutive ranges that cover `0..len`. `least` items are worth a task.
    pub(crate) fn for_each_range(
        self,
        len: usize,
        least: usize,
        task: &(dyn Fn(Range<usize>) + Sync),
    ) {
        let size = self.chunk_size(len, least);
        self.for_each_chunk(&mut vec![(); len], size, &|first, it| task(first..first + it.len()));
    }

    /// Cuts `items` into `count` parts of any sizes, and calls `task` with the number and the items of each
    /// that has some. `start` gives the position of a part's first item.
    pub(crate) fn for_each_part<T: Send>(
        self,
        items: &mut [T],
        count: usize,
        start: &(dyn Fn(usize) -> usize + Sync),
        task: Task<'_, T>,
    ) {
        let mut parts = Parts { items, numbers: 0..count, first: 0, start };
        if is_measuring() {
            return parts.fork_for_each(self, task);
        }
        // A task may take less time than asking whether to share, which can read the clock.
        for done in 0_usize.. {
            if done.count_ones() <= 1 && parts.numbers.len() > 1 && self.are_shared() {
                return parts.queue(self.count, task);
            }
            let Some((number, items)) = parts.next() else { return };
            task(number, items);
        }
    }
}

/// The parts that are still to be given out.
struct Parts<'a, T> {
    items: &'a mut [T],
    numbers: Range<usize>,
    /// Where the items begin, as `start` counts.
    first: usize,
    start: &'a (dyn Fn(usize) -> usize + Sync),
}

impl<'a, T: Send> Parts<'a, T> {
    /// Takes the first few away.
    fn split_off(&mut self, count: usize) -> Self {
        let (first, numbers) = (self.first, self.numbers.start..self.numbers.start + count);
        let is_all = numbers == self.numbers;
        let len = if is_all { self.items.len() } else { (self.start)(numbers.end) - first };
        (self.first, self.numbers.start) = (first + len, numbers.end);
        let items = self.items.split_off_mut(..len).expect("the parts lie among the items");
        Self { items, numbers, first, start: self.start }
    }

    /// The number and the items of the first that has some.
    fn next(&mut self) -> Option<(usize, &'a mut [T])> {
        let parts = iter::from_fn(|| (!self.items.is_empty()).then(|| self.split_off(1)));
        parts.map(|part| (part.numbers.start, part.items)).find(|(_, items)| !items.is_empty())
    }

    fn queue(mut self, threads: usize, task: Task<'_, T>) {
        let (total, helpers) = (self.numbers.len(), self.numbers.len().min(threads));
        let count = helpers.min(MOST_QUEUES);
        let queues: [_; MOST_QUEUES] = array::from_fn(|queue| {
            let len = if queue < count { share(total, queue, count).len() } else { 0 };
            Padded(Mutex::new(self.split_off(len)))
        });
        until_one_ends(0..helpers, &AtomicBool::new(false), &|helper| {
            let own = helper * count / helpers;
            for queue in (own..count).chain(0..own) {
                let next = || queues[queue].0.lock().expect("no task runs under the lock").next();
                iter::from_fn(next).for_each(|(number, items)| task(number, items));
            }
        });
    }

    /// For a profile, which learns from the forks that the tasks do not wait for each other.
    #[cold]
    fn fork_for_each(mut self, threads: Threads, task: Task<'_, T>) {
        if self.numbers.len() > 1 && !self.items.is_empty() {
            let left = self.split_off(self.numbers.len() / 2);
            threads
                .only_if(!left.items.is_empty() && !self.items.is_empty())
                .join(|| left.fork_for_each(threads, task), || self.fork_for_each(threads, task));
        } else if let Some((number, items)) = self.next() {
            task(number, items);
        }
    }
}

/// Offers some `helpers` to other threads. Once one has ended, there is nothing left for any that has not begun.
fn until_one_ends(helpers: Range<usize>, has_ended: &AtomicBool, help: &(dyn Fn(usize) + Sync)) {
    if has_ended.load(Relaxed) {
        return;
    }
    let middle = helpers.start.midpoint(helpers.end);
    if middle == helpers.start {
        help(middle);
        has_ended.store(true, Relaxed);
    } else {
        rayon::join(
            || until_one_ends(helpers.start..middle, has_ended, help),
            || until_one_ends(middle..helpers.end, has_ended, help),
        );
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

    use super::*;
    use crate::base::measure;

    /// Runs it on one thread, on fewer threads than queues and on more, and each time as a profile would too.
    fn in_every_way(check: impl Fn(Threads)) {
        for threads in [1, 2, 3, MOST_QUEUES + 3].map(Threads::new) {
            check(threads);
            measure(&mut || check(threads));
        }
    }

    #[test]
    fn chunks_cover_each_item_once_at_its_position() {
        in_every_way(|threads| {
            for len in [0, 1, 7, 8, 14, 15, 100] {
                let mut items = vec![0; len];
                threads.for_each_chunk(&mut items, 7, &|first, chunk| {
                    assert_eq!((first % 7, chunk.len()), (0, 7.min(len - first)));
                    chunk.iter_mut().zip(first..).for_each(|(item, at)| *item += at + 1);
                });
                assert!(items.into_iter().eq(1..=len));
            }
        });
    }

    #[test]
    fn parts_cover_each_item_once_whatever_their_sizes() {
        in_every_way(|threads| {
            let (starts, mut items) = ([0, 0, 3, 4, 4, 4, 9], [0; 9]);
            threads.for_each_part(&mut items, 7, &|it| starts[it], &|part, its| {
                assert!(!its.is_empty());
                its.iter_mut().for_each(|item| *item += part);
            });
            assert_eq!(items, [1, 1, 1, 2, 5, 5, 5, 5, 5]);
        });
    }

    #[test]
    fn all_tasks_before_the_first_that_panics_are_run() {
        in_every_way(|threads| {
            for first_to_panic in [0, 5, 20, 39] {
                let mut have_run = [false; 40];
                let task = |at, has_run: &mut bool| {
                    *has_run = true;
                    if at >= first_to_panic {
                        resume_unwind(Box::new(()));
                    }
                };
                catch_unwind(AssertUnwindSafe(|| threads.for_each(&mut have_run, 0, &task)))
                    .unwrap_err();
                assert!(!have_run[..=first_to_panic].contains(&false));
            }
        });
    }
}
