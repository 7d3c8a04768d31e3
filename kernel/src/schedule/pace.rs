//! Whether a step is worth waking other threads for.
//!
//! Waking them takes tens of microseconds, and only running a step tells how long it is: ten entities
//! can be slow, and a million quick if nothing changed. So the last step decides. That is timing, but it
//! chooses only who does the work, never what comes of it.

use std::time::Duration;

/// A step with less work than this is quicker on one thread.
const SMALL: Duration = Duration::from_micros(40);

#[derive(Default)]
pub(super) struct Pace {
    /// If the last step was small, how many entities there were.
    small_with: Option<usize>,
}

impl Pace {
    pub(super) fn expects_small_step(&self, entities: usize) -> bool {
        self.small_with.is_some_and(|before| entities <= 2 * before)
    }

    pub(super) fn record(&mut self, took: Duration, parallel: bool, entities: usize) {
        let work = if parallel { took * 3 / 2 } else { took };
        self.small_with = (work < SMALL).then_some(entities);
    }
}
