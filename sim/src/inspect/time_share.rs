//! A share of the wall clock, for work that would otherwise slow a run.

use std::time::{Duration, Instant};

/// How far ahead of its share work may get, so that a few small requests need not wait a step each.
const ADVANCE: Duration = Duration::from_millis(100);

pub(super) struct TimeShare {
    /// Its share is one part in this many.
    parts: u32,
    /// The time at which the work done so far will be within its share.
    earned_at: Instant,
}

impl TimeShare {
    pub(super) fn of_one_part_in(parts: u32) -> Self {
        Self { parts, earned_at: Instant::now() }
    }

    pub(super) fn is_open(&self, now: Instant) -> bool {
        self.earned_at <= now + ADVANCE
    }

    pub(super) fn charge(&mut self, start: Instant, end: Instant) {
        self.earned_at = self.earned_at.max(start) + (end - start) * self.parts;
    }

    pub(super) fn reset(&mut self) {
        self.earned_at = Instant::now();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greedy_work_gets_its_share_and_no_more() {
        let [step, work] = [50, 7].map(Duration::from_millis);
        let mut time_share = TimeShare::of_one_part_in(25);
        let start = time_share.earned_at;
        let (mut now, mut spent) = (start, Duration::ZERO);
        for _ in 0..1000 {
            now += step;
            while time_share.is_open(now) {
                time_share.charge(now, now + work);
                (now, spent) = (now + work, spent + work);
            }
        }
        let share = spent.div_duration_f64(now - start);
        assert!((0.039..0.041).contains(&share), "{share}");
    }
}
