//! Whether a step is worth waking other threads for.
//!
//! Waking them takes tens of microseconds, and only running a step tells how long it is: ten entities
//! can be slow, and a million quick if nothing changed. So a step that comes soon after a small one starts on
//! the calling thread, and wakes the others if it turns out long, as where a system runs in every tenth step.
//! That is timing, but it chooses only who does the work, never what comes of it.

use std::ops::Range;
use std::time::Duration;

/// A step with less work than this is quicker on one thread.
const SMALL: Duration = Duration::from_micros(40);
/// The same for a caller inside the pool, who need not sleep while others work.
const SMALL_INSIDE: Duration = Duration::from_micros(12);
/// How long a step that was expected to be small stays on one thread.
pub(super) const PATIENCE: Duration = Duration::from_micros(100);
/// A small step that wakes the pool can seem large for that very reason. So short steps with these numbers in each
/// round are tried alone. It takes several, since the first finds its data in other cores' caches.
const TRIAL: Range<u32> = 124..128;

pub(super) struct Pace {
    /// The work of the last two steps. The shorter counts, since the system may have interrupted one.
    work: [Duration; 2],
    /// How many entities there were after the last.
    entities: usize,
    /// How many steps ago the last trial ended.
    since_trial: u32,
}

impl Default for Pace {
    fn default() -> Self {
        Self { work: [Duration::MAX; 2], entities: 0, since_trial: 0 }
    }
}

impl Pace {
    pub(super) fn expects_small_step(&self, entities: usize, is_inside_pool: bool) -> bool {
        let small = match is_inside_pool {
            true => SMALL_INSIDE,
            false if TRIAL.contains(&self.since_trial) => PATIENCE,
            false => SMALL,
        };
        self.work.iter().any(|&work| work < small) && entities <= 2 * self.entities
    }

    pub(super) fn record(&mut self, took: Duration, was_shared: bool, entities: usize) {
        self.work = [if was_shared { took * 3 / 2 } else { took }, self.work[0]];
        self.entities = entities;
        self.since_trial = (self.since_trial + 1) % TRIAL.end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 1,000 steps are shared. `micros` gives a step's time alone and shared.
    fn shared_steps(is_inside_pool: bool, micros: impl Fn(usize) -> [u64; 2]) -> usize {
        let mut pace = Pace::default();
        let steps = (0..1000).filter(|&step| {
            let is_shared = !pace.expects_small_step(10, is_inside_pool);
            pace.record(Duration::from_micros(micros(step)[usize::from(is_shared)]), is_shared, 10);
            is_shared
        });
        steps.count()
    }

    #[test]
    fn a_step_that_is_slow_only_when_shared_returns_to_one_thread() {
        assert_eq!(shared_steps(false, |_| [5, 20]), 1);
        assert_eq!(shared_steps(false, |_| [30, 50]), 124);
    }

    #[test]
    fn one_slow_step_does_not_wake_the_pool_but_two_do() {
        let slow_for =
            |steps| move |step| if (1..=steps).contains(&(step % 100)) { [900; 2] } else { [5; 2] };
        assert_eq!(shared_steps(false, slow_for(1)), 1);
        assert_eq!(shared_steps(false, slow_for(2)), 11);
    }

    #[test]
    fn a_step_that_gains_from_threads_is_seldom_or_never_tried_alone() {
        assert_eq!(shared_steps(false, |_| [80, 50]), 972);
        assert_eq!(shared_steps(false, |_| [200, 110]), 1000);
        assert_eq!(shared_steps(true, |_| [30, 18]), 1000);
    }
}
