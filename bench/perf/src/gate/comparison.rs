//! All that comparing two commands finds. It is also the shape of `compare --json`.

use std::time::{Duration, Instant};

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use super::divergence::{Work, first_different_step};
use super::pairs::Pairs;
use super::plan;
use super::timing::{Change, Verdict};
use crate::sample::Sample;
use crate::shell::Job;
use crate::statistics::Shift;
use crate::suite::{Budget, Threshold};

/// The chance that any interval of a call's verdicts misses the truth.
const RISK: f64 = 0.01;

#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) budget: Duration,
    /// In percent.
    pub(super) threshold: f64,
    /// The chance that this comparison's interval misses the truth.
    pub(super) risk: f64,
}

impl Rules {
    /// The `comparisons` of one call share the risk, after Bonferroni.
    pub(super) fn new(
        budget: Option<Budget>,
        threshold: Option<Threshold>,
        comparisons: usize,
    ) -> Self {
        Self {
            budget: budget.unwrap_or_default().0,
            threshold: threshold.unwrap_or_default().0,
            risk: RISK / comparisons as f64,
        }
    }
}

#[derive(Serialize)]
pub(super) struct Comparison {
    pub(super) verdict: Verdict,
    /// Of `run_seconds`.
    #[serde(flatten)]
    pub(super) time: Change,
    pub(super) confidence: f64,
    pub(super) detectable_percent: Option<f64>,
    pub(super) threshold_percent: f64,
    pub(super) pairs: usize,
    pub(super) elapsed_seconds: f64,
    pub(super) work: Work,
    /// The largest slowdown first.
    pub(super) systems: Vec<SystemChange>,
    pub(super) peak_bytes: Change,
    pub(super) counters: Vec<Counter>,
    pub(super) plan_changes: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct SystemChange {
    pub(super) name: String,
    pub(super) added_seconds: f64,
    #[serde(flatten)]
    pub(super) time: Change,
}

/// Each side's least count.
#[derive(Serialize)]
pub(super) struct Counter {
    pub(super) name: String,
    pub(super) base: f64,
    pub(super) head: f64,
    /// Whether every run of one side counted more than every run of the other.
    pub(super) changed: bool,
}

impl Comparison {
    pub(super) fn of(jobs: &[Job; 2], rules: Rules) -> Result<Self> {
        let start = Instant::now();
        let mut pairs = Pairs::begin(jobs, rules)?;
        let is_different = |pairs: &Pairs| Work::of(&pairs.samples).same == Some(false);
        // With different work the step matters more than the timing, so the search for it gets the budget first.
        let step = is_different(&pairs)
            .then(|| first_different_step(jobs, &pairs.samples[0], pairs.deadline))
            .flatten();
        pairs.complete()?;
        if let Some(error) = pairs.too_slow().filter(|_| !is_different(&pairs)) {
            return Err(error);
        }
        let mut comparison = Self::from_samples(&pairs.samples, rules);
        comparison.work.first_different_step =
            step.filter(|_| comparison.work.unrepeatable.is_none());
        comparison.elapsed_seconds = start.elapsed().as_secs_f64();
        Ok(comparison)
    }

    fn from_samples(pairs: &[[Sample; 2]], rules: Rules) -> Self {
        let time = Change::of(&both(pairs, |it| Some(it.seconds)), rules.risk);
        let work = Work::of(pairs);
        Self {
            verdict: match work.same {
                Some(false) => Verdict::DifferentWork,
                _ => time.verdict(rules.threshold),
            },
            confidence: 1.0 - rules.risk,
            detectable_percent: time.detectable_percent(),
            time,
            threshold_percent: rules.threshold,
            pairs: pairs.len(),
            elapsed_seconds: 0.0,
            work,
            systems: systems(pairs, rules.risk),
            peak_bytes: Change::of(&both(pairs, |it| Some(it.peak_bytes as f64)), rules.risk),
            counters: counters(pairs),
            plan_changes: plan::changes(&pairs[0][0].plan, &pairs[0][1].plan),
        }
    }
}

/// One figure from each pair whose samples both have it.
fn both(pairs: &[[Sample; 2]], figure: impl Fn(&Sample) -> Option<f64>) -> Vec<[f64; 2]> {
    pairs.iter().filter_map(|[base, head]| Some([figure(base)?, figure(head)?])).collect()
}

/// They are ordered by the time that they added, since a tiny system can double and mean nothing.
fn systems(pairs: &[[Sample; 2]], risk: f64) -> Vec<SystemChange> {
    let names: IndexSet<_> = pairs.iter().flatten().flat_map(|it| it.systems.keys()).collect();
    let change = |name: &String| {
        let times = both(pairs, |sample| {
            (!sample.systems.is_empty()).then(|| sample.systems.get(name).copied().unwrap_or(0.0))
        });
        let added: Vec<_> = times.iter().map(|[base, head]| head - base).collect();
        (!times.is_empty()).then(|| SystemChange {
            name: name.clone(),
            added_seconds: Shift::of(&added, risk).centre,
            time: Change::of(&times, risk),
        })
    };
    let mut systems: Vec<_> = names.into_iter().filter_map(change).collect();
    systems.sort_by(|a, b| b.added_seconds.total_cmp(&a.added_seconds));
    systems
}

fn counters(pairs: &[[Sample; 2]]) -> Vec<Counter> {
    let counter = |name: &String| {
        let counts = both(pairs, |sample| sample.counters.get(name).copied());
        let extreme = |side: usize, pick| counts.iter().map(|pair| pair[side]).reduce(pick);
        let (least, most): (fn(_, _) -> _, fn(_, _) -> _) = (f64::min, f64::max);
        let (base, head) = (extreme(0, least)?, extreme(1, least)?);
        let changed = head > extreme(0, most)? || base > extreme(1, most)?;
        Some(Counter { name: name.clone(), base, head, changed })
    };
    pairs[0][0].counters.keys().filter_map(counter).collect()
}

#[cfg(test)]
mod tests;
