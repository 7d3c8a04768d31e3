//! Where a series stands now: what is left of all its changes, and whether its last value is out of line.

use super::{BAND, Change, Trend};
use crate::figures::{percent_between, ratio_between};
use crate::history::Better;
use crate::suite::Threshold;

/// Two levels differ if they are this many of their standard errors apart.
const ERRORS_APART: f64 = 2.5;
/// A last value is out of line at this many standard deviations from its level.
const SURPRISE: f64 = 4.0;
/// And at this ratio, in a series that is long enough to have a level, and in one that is not.
const LEAST_SURPRISE: [f64; 2] = [1.05, 1.25];

/// How much worse the series is than at its best, or else how much better than at its start.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub(crate) is_worse: bool,
    pub(crate) before: f64,
    pub(crate) now: f64,
    /// Of the changes that way since the level was `before`.
    pub(crate) first: Change,
    pub(crate) largest: Change,
    pub(crate) latest: Change,
    /// How many changes there have been since, either way.
    pub(crate) changes: usize,
}

/// The last values, where they are far worse than before but too few to be a step.
#[derive(Clone, Copy)]
pub(crate) struct Unconfirmed {
    pub(crate) expected: f64,
    /// That of the first of them.
    pub(crate) index: usize,
}

impl Standing {
    /// `None` if it is where it began, or has come back there.
    pub(crate) fn of(trend: &Trend, better: Better, threshold: Threshold) -> Option<Self> {
        let (changes, now) = (&trend.changes, trend.band.last()?[1]);
        let differs = |a: f64, b: f64| {
            a != b && percent_between(a, b).is_none_or(|it| it.abs() >= threshold.0)
        };
        let is_worse = |change: &Change| better.is_worse(change.before, change.after);
        // From the level before the change `origin`, by the changes from `start` on.
        let since = |origin: usize, start: usize| {
            let (first, before, since) =
                (changes[start], changes[origin].before, &changes[start..]);
            let worse = is_worse(&first);
            let that_way = || since.iter().copied().filter(|it| is_worse(it) == worse);
            let is_one_way = changes[origin..].iter().all(|it| is_worse(it) == worse);
            let is_left = differs(before, now) && better.is_worse(before, now) == worse;
            (is_left && (is_one_way || trend.tells_from_now(origin))).then_some(Self {
                is_worse: worse,
                before,
                now,
                first,
                largest: that_way().max_by(|a, b| a.ratio().total_cmp(&b.ratio()))?,
                latest: that_way().next_back()?,
                changes: since.len(),
            })
        };
        // The last change that leaves a level, for the worse or the better, from no further that way than it.
        let leaving = |level: f64, worse: bool| {
            let is_beyond = |it: &Change| {
                differs(level, it.before) && better.is_worse(level, it.before) == worse
            };
            changes.iter().rposition(|it| is_worse(it) == worse && !is_beyond(it))
        };
        let best = changes
            .iter()
            .map(|it| it.before)
            .reduce(|a, b| if better.is_worse(a, b) { a } else { b })?;
        let worse = leaving(best, true).and_then(|start| since(start, start));
        worse.or_else(|| since(0, leaving(changes[0].before, false)?))
    }

    pub(crate) fn ratio(&self) -> f64 {
        ratio_between(self.before, self.now)
    }
}

impl Trend {
    /// Whether the level before one of the changes differs from the last level by more than noise would.
    fn tells_from_now(&self, change: usize) -> bool {
        let (Change { index, .. }, end) = (self.changes[change], self.band.len());
        let starts = [self.changes[..change].last(), self.changes.last()]
            .map(|it| it.map_or(0, |it| it.last_index));
        let variance = |start: usize, end: usize| {
            self.deviation(end - 1).powi(2) / end.saturating_sub(start).max(1) as f64
        };
        let error = (variance(starts[0], index) + variance(starts[1], end)).sqrt();
        (self.band[end - 1][1] - self.band[index - 1][1]).abs() > ERRORS_APART * error
    }

    fn deviation(&self, index: usize) -> f64 {
        (self.band[index][2] - self.band[index][0]) / (2.0 * BAND)
    }

    /// A series that is too short to have a level is expected at its best value.
    pub(crate) fn unconfirmed(
        &self,
        values: &[f64],
        better: Better,
        threshold: Threshold,
    ) -> Option<Unconfirmed> {
        let best =
            values.iter().copied().reduce(|a, b| if better.is_worse(a, b) { a } else { b })?;
        let (expected, reach, least) = match self.band.last() {
            Some(&[_, level, _]) => {
                (level, SURPRISE * self.deviation(values.len() - 1), LEAST_SURPRISE[0])
            }
            None => (best, 0.0, LEAST_SURPRISE[1]),
        };
        let is_far_worse = |&value: &f64| {
            better.is_worse(expected, value)
                && (value - expected).abs() > reach
                && ratio_between(expected, value) >= least.max(1.0 + threshold.0 / 100.0)
        };
        let index = values.iter().rposition(|it| !is_far_worse(it))? + 1;
        (index < values.len()).then_some(Unconfirmed { expected, index })
    }
}
