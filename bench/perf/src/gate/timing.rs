//! From pairs of measurements to a change, and from a change to a verdict.

use serde::Serialize;

use super::turn_times;
use crate::sample::Sample;
use crate::statistics::{Shift, median};

/// A comparison that is decided at one of these counts of pairs ends there.
const EARLY_STOPS: [usize; 4] = [32, 64, 128, 256];
/// Pairs in lock step are sharper and slower, so they get an earlier one.
const EARLY_STOP_IN_LOCK_STEP: usize = 16;
/// Each early stop is a further chance to be wrong, so it may take only this share of the risk.
const RISK_OF_AN_EARLY_STOP: f64 = 0.01;
/// What a time of zero counts as, in a ratio.
const LEAST: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Verdict {
    Regression,
    Improvement,
    Unchanged,
    Inconclusive,
    DifferentWork,
}

/// How one quantity differs between base and head.
#[derive(Serialize)]
pub(super) struct Change {
    /// The median.
    pub(super) base: f64,
    pub(super) head: f64,
    /// `None` for something that grew from nothing.
    pub(super) percent: Option<f64>,
    /// In percent. `None` if there are too few pairs.
    pub(super) interval: Option<[f64; 2]>,
    /// Of the ratios' logarithms.
    #[serde(skip)]
    shift: Shift,
}

impl Change {
    pub(super) fn of(pairs: &[[f64; 2]], risk: f64) -> Self {
        let log_ratio = |[base, head]: &[f64; 2]| (head.max(LEAST) / base.max(LEAST)).ln();
        let shift = Shift::of(&pairs.iter().map(log_ratio).collect::<Vec<_>>(), risk);
        Self::with_shift(pairs, shift)
    }

    /// It goes turn by turn if all the runs took the same turns.
    pub(super) fn of_run_time(pairs: &[[Sample; 2]], risk: f64) -> Self {
        let totals = both(pairs, |sample| Some(sample.seconds));
        let turns: Vec<_> =
            pairs.iter().map(|pair| pair.each_ref().map(|it| &it.turn_seconds[..])).collect();
        match turn_times::log_ratios(&turns) {
            Some(ratios) => Self::with_shift(&totals, Shift::of(&ratios, risk)),
            None => Self::of(&totals, risk),
        }
    }

    /// From two counts of each side. The interval spans every ratio between them.
    pub(super) fn of_counts([base, head]: [[f64; 2]; 2]) -> Self {
        let ratios = base.map(|base| head.map(|head| (head.max(LEAST) / base.max(LEAST)).ln()));
        Self::with_shift(
            &[[base[0], head[0]], [base[1], head[1]]],
            Shift::spanning(ratios.as_flattened()),
        )
    }

    fn with_shift(pairs: &[[f64; 2]], shift: Shift) -> Self {
        let [base, head] = [0, 1].map(|side| median(pairs.iter().map(|pair| pair[side])));
        let has_ratio = base > 0.0 || head == 0.0;
        Self {
            base,
            head,
            percent: has_ratio.then(|| as_percent(shift.centre)),
            interval: shift.interval.filter(|_| has_ratio).map(|ends| ends.map(as_percent)),
            shift,
        }
    }

    /// The smallest change that this many pairs, this noisy, tell from none.
    pub(super) fn detectable_percent(&self) -> Option<f64> {
        self.shift.detectable().map(as_percent)
    }

    pub(super) fn log_ratio(&self) -> f64 {
        self.shift.centre
    }

    /// Whether the interval holds this logarithm of a ratio, or there is none.
    pub(super) fn may_be(&self, log_ratio: f64) -> bool {
        self.shift.interval.is_none_or(|[low, high]| (low..=high).contains(&log_ratio))
    }

    pub(super) fn is_surely_above(&self, threshold: f64) -> bool {
        self.verdict(threshold) == Verdict::Regression
    }

    /// A change counts if it is surely there, and is estimated to lie beyond the threshold.
    pub(super) fn verdict(&self, threshold: f64) -> Verdict {
        let Some([low, high]) = self.ends() else { return Verdict::Inconclusive };
        match as_percent(self.shift.centre) {
            centre if low > 0.0 && centre > threshold => Verdict::Regression,
            centre if high < 0.0 && centre < -threshold => Verdict::Improvement,
            _ if -threshold <= low && high <= threshold => Verdict::Unchanged,
            _ => Verdict::Inconclusive,
        }
    }

    fn ends(&self) -> Option<[f64; 2]> {
        self.shift.interval.map(|ends| ends.map(as_percent))
    }
}

/// Whether more pairs would be wasted: a far wider interval is wholly beyond or within the threshold.
pub(super) fn is_decided(pairs: &[[Sample; 2]], risk: f64, threshold: f64) -> bool {
    let is_in_lock_step = !pairs[0][0].turn_seconds.is_empty();
    (EARLY_STOPS.contains(&pairs.len())
        || is_in_lock_step && pairs.len() == EARLY_STOP_IN_LOCK_STEP)
        && Change::of_run_time(pairs, risk * RISK_OF_AN_EARLY_STOP).ends().is_some_and(
            |[low, high]| {
                low > threshold || high < -threshold || (-threshold <= low && high <= threshold)
            },
        )
}

/// One figure from each pair whose samples both have it.
pub(super) fn both(
    pairs: &[[Sample; 2]],
    figure: impl Fn(&Sample) -> Option<f64>,
) -> Vec<[f64; 2]> {
    pairs.iter().filter_map(|[base, head]| Some([figure(base)?, figure(head)?])).collect()
}

fn as_percent(log_ratio: f64) -> f64 {
    100.0 * log_ratio.exp_m1()
}
