//! From pairs of measurements to a change, and from a change to a verdict.

use serde::Serialize;

use crate::statistics::{Shift, median};

/// A comparison that is decided at one of these counts of pairs ends there.
const EARLY_STOPS: [usize; 4] = [32, 64, 128, 256];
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
pub(super) fn is_decided(pairs: &[[f64; 2]], risk: f64, threshold: f64) -> bool {
    EARLY_STOPS.contains(&pairs.len())
        && Change::of(pairs, risk * RISK_OF_AN_EARLY_STOP).ends().is_some_and(|[low, high]| {
            low > threshold || high < -threshold || (-threshold <= low && high <= threshold)
        })
}

fn as_percent(log_ratio: f64) -> f64 {
    100.0 * log_ratio.exp_m1()
}
