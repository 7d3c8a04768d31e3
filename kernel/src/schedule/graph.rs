//! Running passes as soon as those that they wait for have ended.
//!
//! Whoever ends the last pass that another waits for goes on with that one, so no thread watches for it.
//!
//! Invariant: in a run, a pass is started at most once, and only after all that it waits for have succeeded.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::base::{Error, Result, Threads, Work, add_work, is_measuring, measure};

pub(super) struct Graph {
    /// The number of its first pass. All others here are counted from that.
    first: usize,
    passes: Vec<Vertex>,
    /// Those that wait for none.
    roots: Vec<usize>,
    /// Whether each waits for the one before it.
    is_chain: bool,
}

#[derive(Default)]
struct Vertex {
    /// How many passes it waits for, and how many of those have ended in this run.
    awaited: usize,
    ended: AtomicUsize,
    /// The passes that wait for it.
    next: Vec<usize>,
}

/// A pass that has failed, and why.
type Failure = Option<Box<(usize, Error)>>;

impl Graph {
    /// Takes what each pass from `first` on waits for. Those are earlier ones. Any before `first` is
    /// left to the caller.
    pub(super) fn new(first: usize, awaited: impl Iterator<Item: Iterator<Item = usize>>) -> Self {
        let mut graph = Self { first, passes: Vec::new(), roots: Vec::new(), is_chain: true };
        for (pass, awaited) in awaited.enumerate() {
            let mut vertex = Vertex::default();
            for earlier in awaited.filter_map(|it| it.checked_sub(first)) {
                let next = &mut graph.passes[earlier].next;
                if next.last() != Some(&pass) {
                    next.push(pass);
                    vertex.awaited += 1;
                }
            }
            graph.is_chain &= graph.passes.last().is_none_or(|it| it.next.last() == Some(&pass));
            graph.roots.extend((vertex.awaited == 0).then_some(pass));
            graph.passes.push(vertex);
        }
        graph
    }

    /// Calls `run` with the number of each pass. A failure stops only the passes that wait for it, and
    /// the first by number is returned, so that the outcome does not depend on timing.
    #[inline]
    pub(super) fn run(
        &self,
        threads: Threads,
        run: &(dyn Fn(usize) -> Result<()> + Sync),
    ) -> Result<()> {
        if self.is_chain {
            return (self.first..self.first + self.passes.len()).try_for_each(run);
        }
        self.passes.iter().for_each(|pass| pass.ended.store(0, Relaxed));
        let failure = match is_measuring() {
            true => self.run_measured(threads, run),
            false => self.reach(&self.roots, threads, run),
        };
        failure.map_or(Ok(()), |failure| Err(failure.1))
    }

    /// Which thread goes on with a pass is chance, so each is measured by itself and they are added up
    /// by what waits for what.
    #[cold]
    fn run_measured(
        &self,
        threads: Threads,
        run: &(dyn Fn(usize) -> Result<()> + Sync),
    ) -> Failure {
        let works = Mutex::new(vec![Work::default(); self.passes.len()]);
        let failure = self.reach(&self.roots, threads, &|pass| {
            let mut result = Ok(());
            let work = measure(&mut || result = run(pass));
            works.lock().unwrap_or_else(PoisonError::into_inner)[pass - self.first] = work;
            result
        });
        let works = works.into_inner().unwrap_or_else(PoisonError::into_inner);
        add_work(&Work::of_graph(&works, |pass| &self.passes[pass].next));
        failure
    }

    /// Tells these passes that one more has ended for them, and runs those that waited for no other.
    fn reach(
        &self,
        passes: &[usize],
        threads: Threads,
        run: &(dyn Fn(usize) -> Result<()> + Sync),
    ) -> Failure {
        match *passes {
            [] => None,
            [pass] => {
                let Vertex { awaited, ended, next } = &self.passes[pass];
                if *awaited > 1 && ended.fetch_add(1, AcqRel) + 1 < *awaited {
                    return None;
                }
                match run(self.first + pass) {
                    Ok(()) => self.reach(next, threads, run),
                    Err(error) => Some(Box::new((pass, error))),
                }
            }
            _ => {
                let (left, right) = passes.split_at(passes.len() / 2);
                let (left, right) = threads
                    .join(|| self.reach(left, threads, run), || self.reach(right, threads, run));
                left.into_iter().chain(right).min_by_key(|failure| failure.0)
            }
        }
    }
}
