//! Whether a step is worth waking other threads for.
//!
//! Waking them takes tens of microseconds, and only running a step tells how long it is: ten entities
//! can be slow, and a million quick if nothing changed. So a step that follows a small one starts on
//! the calling thread, and wakes the others if it turns out long, as where a system runs in every tenth step.
//! That is timing, but it chooses only who does the work, never what comes of it.

use std::time::Duration;

/// A step with less work than this is quicker on one thread.
const SMALL: Duration = Duration::from_micros(40);
/// The same for a caller inside the pool, who need not sleep while others work.
const SMALL_INSIDE: Duration = Duration::from_micros(15);
/// How long a step that was expected to be small stays on one thread.
pub(super) const PATIENCE: Duration = Duration::from_micros(100);

#[derive(Default)]
pub(super) struct Pace {
    /// The last step's work, and how many entities there were.
    last: Option<(Duration, usize)>,
}

impl Pace {
    pub(super) fn expects_small_step(&self, entities: usize, is_inside_pool: bool) -> bool {
        let small = if is_inside_pool { SMALL_INSIDE } else { SMALL };
        self.last.is_some_and(|(work, before)| work < small && entities <= 2 * before)
    }

    pub(super) fn record(&mut self, took: Duration, parallel: bool, entities: usize) {
        self.last = Some((if parallel { took * 3 / 2 } else { took }, entities));
    }
}
