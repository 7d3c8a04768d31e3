//! How a library takes part.

use std::time::{Duration, Instant};

use rayon::ThreadPoolBuilder;

use crate::Job;

/// The threads that every side may use.
pub const THREADS: usize = 2;

pub(crate) const THRONG: &str = "throng";
pub(crate) const HAND: &str = "hand";
/// Throng again, on the job that a workload is compared with.
pub(crate) const CONTROL: &str = "control";
/// The hand-written side again, on one thread. It shows what the machine's second core is worth for a job.
pub(crate) const HAND_ALONE: &str = "hand-alone";

/// Gives rayon's global pool [`THREADS`] threads. Call it once, first.
pub fn start_global_pool() {
    ThreadPoolBuilder::new().num_threads(THREADS).build_global().expect("no pool has started yet");
}

/// A library in the race.
#[derive(Clone, Copy)]
pub struct Side {
    /// `throng`, `hand` for the hand-written limit, or the name of a peer.
    pub name: &'static str,
    /// The ways in which it can do a job; none if it lacks the feature.
    pub forms: fn(Job) -> Vec<Form>,
}

/// One way of doing a job.
pub struct Form {
    /// What the report calls it.
    pub name: String,
    pub(crate) pool: Option<usize>,
    enter: Box<dyn Fn(Clock) + Send + Sync>,
}

impl Form {
    /// `enter` sets up a world and hands it to the clock.
    pub fn new(name: impl Into<String>, enter: impl Fn(Clock) + Send + Sync + 'static) -> Self {
        Self { name: name.into(), pool: None, enter: Box::new(enter) }
    }

    /// Runs the whole measurement inside a rayon pool, which saves entering one on every run.
    #[must_use]
    pub fn in_pool(self) -> Self {
        self.in_pool_of(THREADS)
    }

    pub(crate) fn in_pool_of(self, threads: usize) -> Self {
        Self { pool: Some(threads), ..self }
    }

    /// Sets up a new world, lends it to `measure` and drops it.
    pub fn start<R: Send>(&self, measure: impl FnOnce(&mut dyn Trial) -> R + Send) -> R {
        let run = || {
            let mut result = None;
            (self.enter)(Clock(Box::new(|trial| result = Some(measure(trial)))));
            result.expect("every form hands its world to the clock")
        };
        match self.pool {
            None => run(),
            Some(threads) => {
                let pool = ThreadPoolBuilder::new().num_threads(threads).build();
                pool.expect("the system can start threads").install(run)
            }
        }
    }
}

/// A world that is ready to be timed.
pub trait Trial {
    /// Does the job `runs` times, and returns how long that took.
    fn time(&mut self, runs: u64) -> Duration;

    /// What the runs so far have computed.
    fn checksum(&mut self) -> u64;

    /// Whether every run starts from a new state, so that the first is as good as any.
    fn is_fresh(&self) -> bool {
        false
    }
}

type Measure<'a> = Box<dyn FnOnce(&mut dyn Trial) + 'a>;

/// Takes over from a form once its set-up is done.
pub struct Clock<'a>(Measure<'a>);

impl Clock<'_> {
    /// Times `run` again and again on one state.
    pub fn time<S>(self, state: S, run: impl FnMut(&mut S), checksum: impl FnMut(&mut S) -> u64) {
        (self.0)(&mut Steady { state, run, checksum });
    }

    /// Times making a change to every entity and undoing it. `change` and `undo` are told to take every
    /// `n`th entity, and the checksum is taken while every third is changed.
    pub fn time_flicker<S>(
        self,
        state: S,
        change: impl Fn(&mut S, usize),
        undo: impl Fn(&mut S, usize),
        checksum: impl Fn(&mut S) -> u64,
    ) {
        let run = |state: &mut S| {
            change(state, 1);
            undo(state, 1);
        };
        self.time(state, run, |state| {
            change(state, 3);
            let checksum = checksum(state);
            undo(state, 3);
            checksum
        });
    }

    /// Times `run` on a new state each time. Making and dropping the state is not timed.
    pub fn time_fresh<S>(
        self,
        make: impl FnMut() -> S,
        run: impl FnMut(&mut S),
        checksum: impl FnMut(&mut S) -> u64,
    ) {
        (self.0)(&mut Fresh { state: None, make, run, checksum });
    }

    /// Takes the time and the checksum that `run` reports, for a side that is another program.
    pub fn time_reported(self, run: impl FnMut() -> (Duration, u64)) {
        (self.0)(&mut Reported { run, checksum: 0 });
    }
}

struct Steady<S, R, C> {
    state: S,
    run: R,
    checksum: C,
}

impl<S, R: FnMut(&mut S), C: FnMut(&mut S) -> u64> Trial for Steady<S, R, C> {
    fn time(&mut self, runs: u64) -> Duration {
        let start = Instant::now();
        for _ in 0..runs {
            (self.run)(std::hint::black_box(&mut self.state));
        }
        start.elapsed()
    }

    fn checksum(&mut self) -> u64 {
        (self.checksum)(&mut self.state)
    }
}

struct Fresh<S, M, R, C> {
    state: Option<S>,
    make: M,
    run: R,
    checksum: C,
}

impl<S, M: FnMut() -> S, R: FnMut(&mut S), C: FnMut(&mut S) -> u64> Trial for Fresh<S, M, R, C> {
    fn time(&mut self, runs: u64) -> Duration {
        let once = |_| {
            self.state = None;
            let state = self.state.insert((self.make)());
            let start = Instant::now();
            (self.run)(std::hint::black_box(state));
            start.elapsed()
        };
        (0..runs).map(once).sum()
    }

    fn checksum(&mut self) -> u64 {
        (self.checksum)(self.state.as_mut().expect("a checksum is taken after a run"))
    }

    fn is_fresh(&self) -> bool {
        true
    }
}

struct Reported<R> {
    run: R,
    checksum: u64,
}

impl<R: FnMut() -> (Duration, u64)> Trial for Reported<R> {
    fn time(&mut self, runs: u64) -> Duration {
        let once = |_| {
            let time;
            (time, self.checksum) = (self.run)();
            time
        };
        (0..runs).map(once).sum()
    }

    fn checksum(&mut self) -> u64 {
        self.checksum
    }

    fn is_fresh(&self) -> bool {
        true
    }
}
