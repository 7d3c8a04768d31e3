//! Splitting work over rayon's threads with `join`, which never allocates.

use std::ops::Range;

/// Tasks for each thread, so that one that finishes early finds more.
const TASKS_PER_THREAD: usize = 8;

/// How a step uses the current pool. No result depends on it.
#[derive(Clone, Copy, Debug)]
pub struct Threads {
    pub(crate) count: usize,
    /// If false, the tasks are the same, but the calling thread runs them all.
    pub(crate) parallel: bool,
}

impl Threads {
    /// All the threads of the pool that the caller is in, or else of the global one.
    pub fn of_current_pool() -> Self {
        let count = rayon::current_num_threads();
        Self { count, parallel: count > 1 }
    }

    /// The most tasks that a piece of work is cut into.
    pub fn tasks(self) -> usize {
        self.count * TASKS_PER_THREAD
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

    /// It is compiled once, where rayon's would be for each pair of closures.
    #[inline(never)]
    fn join_erased(self, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        if self.parallel {
            rayon::join(first, second);
        } else {
            first();
            second();
        }
    }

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
            _ => {
                let (left, right) = items.split_at_mut(items.len() / 2);
                let middle = first + left.len();
                self.join(
                    || self.for_each(left, first, task),
                    || self.for_each(right, middle, task),
                );
            }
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

/// Makes `copy` equal to `values`, reusing its memory, on all threads if there is enough to do.
pub(crate) fn copy_slice<T: Clone + Send + Sync>(values: &[T], copy: &mut Vec<T>) {
    fn overwrite<T: Clone + Send + Sync>(values: &[T], copy: &mut [T]) {
        if size_of_val(values) <= 1 << 18 || values.len() < 2 {
            return copy.clone_from_slice(values);
        }
        let (values, copy) = (values.split_at(values.len() / 2), copy.split_at_mut(copy.len() / 2));
        Threads::of_current_pool()
            .join_erased(&mut || overwrite(values.0, copy.0), &mut || overwrite(values.1, copy.1));
    }
    copy.truncate(values.len());
    let (overwritten, new) = values.split_at(copy.len());
    overwrite(overwritten, copy);
    copy.extend_from_slice(new);
}
