//! Whether a step is worth waking other threads for.
//!
//! Waking them takes tens of microseconds, and only running a step tells how long it is: ten entities
//! can be slow, and a million quick if nothing changed. So the last step that had work to share decides. That is
//! timing, but it chooses only who does the work, never what comes of it.

use std::time::Duration;

/// A step with less work than this is quicker on one thread.
const SMALL: Duration = Duration::from_micros(40);
/// The same for a caller inside the pool, who need not sleep while others work.
const SMALL_INSIDE: Duration = Duration::from_micros(15);

#[derive(Default)]
pub(super) struct Pace {
    /// The work of the last step that forked, and how many entities there were.
    last: Option<(Duration, usize)>,
    /// Whether the very last step had nothing to share out. The next then enters the pool only where it forks.
    pub(super) never_forked: bool,
}

impl Pace {
    pub(super) fn expects_small_step(&self, entities: usize, is_inside_pool: bool) -> bool {
        let small = if is_inside_pool { SMALL_INSIDE } else { SMALL };
        self.last.is_some_and(|(work, before)| work < small && entities <= 2 * before)
    }

    /// `took` is the time from a step's first fork, if it had one.
    pub(super) fn record(&mut self, took: Option<Duration>, parallel: bool, entities: usize) {
        self.never_forked = took.is_none();
        if let Some(took) = took {
            self.last = Some((if parallel { took * 3 / 2 } else { took }, entities));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Duration, Pace};

    #[test]
    fn steps_with_nothing_to_share_do_not_keep_a_long_one_from_other_threads() {
        for (micros, is_small) in [(1, true), (1000, false)] {
            let mut pace = Pace::default();
            pace.record(Some(Duration::from_micros(micros)), false, 100);
            (0..9).for_each(|_| pace.record(None, false, 100));
            assert_eq!(pace.expects_small_step(100, false), is_small);
        }
    }
}
