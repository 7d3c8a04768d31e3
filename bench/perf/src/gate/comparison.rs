//! All that comparing two commands finds. It is also the shape of `compare --json`.

use std::time::Instant;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use super::divergence::{Work, first_different_step};
use super::instructions::Counter as InstructionCounter;
use super::pairs::Pairs;
use super::rules::Rules;
use super::side::{FailedSide, SIDES, Side};
use super::timing::{Change, Verdict, both};
use super::{limits, plan};
use crate::figures::percent_between;
use crate::sample::Sample;
use crate::shell::OutOfTime;
use crate::statistics::Shift;
use crate::suite::{Limits, Measure, Threshold};

/// A slowdown is put down to lost parallelism if idle threads explain this share of it.
const SHARE_OF_IDLENESS: f64 = 2.0 / 3.0;

#[derive(Serialize)]
pub(super) struct Comparison {
    pub(super) verdict: Verdict,
    pub(super) measure: Measure,
    /// Of `run_seconds`, or of the instructions.
    #[serde(flatten)]
    pub(super) change: Change,
    pub(super) confidence: f64,
    pub(super) detectable_percent: Option<f64>,
    pub(super) threshold_percent: f64,
    pub(super) pairs: usize,
    pub(super) elapsed_seconds: f64,
    pub(super) lock_step: bool,
    /// The sides that kept the runs from going in lock step.
    pub(super) take_no_turns: Vec<&'static str>,
    /// Of each side's code.
    pub(super) layouts: usize,
    pub(super) counted_by: Option<InstructionCounter>,
    pub(super) work: Work,
    /// The largest slowdown first.
    pub(super) systems: Vec<SystemChange>,
    pub(super) cpu_seconds: Change,
    /// Whether that is of the steps alone, and not of the whole processes.
    pub(super) cpu_is_of_steps: bool,
    pub(super) serial_share: Option<Change>,
    pub(super) lost_parallelism: bool,
    pub(super) setup_seconds: Option<Change>,
    pub(super) peak_bytes: Change,
    pub(super) counters: Vec<Counter>,
    /// The figures that have grown by more than their limits allow.
    pub(super) over_limits: Limits,
    /// Those with a limit that a side does not report.
    pub(super) unjudged_limits: Vec<String>,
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
    pub(super) fn of(sides: &[Side; 2], rules: &Rules) -> Result<Self> {
        let start = Instant::now();
        let mut pairs = Pairs::begin(sides, rules)?;
        limits::check_names(&rules.own_limits, &pairs.samples[0][1])?;
        let is_different = |pairs: &Pairs| Work::of(&pairs.samples).same == Some(false);
        let has_limits_to_time = rules.limits.keys().any(|name| limits::needs_interval(name));
        // With different work the step matters more than the timing, so the search for it gets the budget first.
        let left = pairs.deadline.saturating_duration_since(Instant::now());
        let deadline =
            if has_limits_to_time { pairs.deadline - left * 2 / 3 } else { pairs.deadline };
        let step = is_different(&pairs)
            .then(|| first_different_step(sides, &pairs.samples[0], deadline))
            .flatten();
        let counts =
            (rules.measure == Measure::Instructions).then(|| count(sides, &pairs)).transpose()?;
        match counts {
            Some(_) => pairs.take_fewest()?,
            None => pairs.complete()?,
        }
        let needs_interval = has_limits_to_time || counts.is_none() && !is_different(&pairs);
        if let Some(error) = pairs.too_slow().filter(|_| needs_interval) {
            return Err(error);
        }
        let mut comparison = Self::from_samples(&pairs.samples, rules);
        if let Some((counter, counts)) = counts {
            comparison.go_by_counts(counter, counts);
        }
        for (name, &limit) in &rules.limits {
            match comparison.is_over(name, limit) {
                Some(true) => _ = comparison.over_limits.insert(name.clone(), limit),
                Some(false) => {}
                None => comparison.unjudged_limits.push(name.clone()),
            }
        }
        comparison.work.first_different_step =
            step.filter(|_| comparison.work.unrepeatable.is_none());
        comparison.take_no_turns =
            (0..2).filter(|&it| pairs.take_no_turns[it]).map(|it| SIDES[it]).collect();
        comparison.layouts =
            sides.iter().map(|side| side.layouts.count()).fold(pairs.samples.len(), usize::min);
        comparison.elapsed_seconds = start.elapsed().as_secs_f64();
        Ok(comparison)
    }

    /// Whether it fails the gate, whatever the work was.
    pub(super) fn is_regression(&self) -> bool {
        self.verdict == Verdict::Regression || !self.over_limits.is_empty()
    }

    fn from_samples(pairs: &[[Sample; 2]], rules: &Rules) -> Self {
        let change_of = |figure: fn(&Sample) -> Option<f64>| {
            Some(both(pairs, figure))
                .filter(|it| !it.is_empty())
                .map(|it| Change::of(&it, rules.risk))
        };
        let (change, work) = (Change::of_run_time(pairs, rules.risk), Work::of(pairs));
        let cpu_is_of_steps = pairs.as_flattened().iter().all(|it| it.cpu_seconds.is_some());
        let cpu: fn(&Sample) -> Option<f64> = match cpu_is_of_steps {
            true => |it| it.cpu_seconds,
            false => |it| Some(it.process_cpu_seconds),
        };
        let idleness = change_of(|it| Some(it.seconds / it.cpu_seconds.filter(|&cpu| cpu > 0.0)?));
        let is_idler = |idleness: Change| {
            idleness.is_surely_above(0.0)
                && idleness.log_ratio() >= SHARE_OF_IDLENESS * change.log_ratio()
        };
        Self {
            verdict: verdict(&work, &change, rules.threshold),
            measure: Measure::Time,
            confidence: 1.0 - rules.risk,
            detectable_percent: change.detectable_percent(),
            threshold_percent: rules.threshold,
            pairs: pairs.len(),
            elapsed_seconds: 0.0,
            lock_step: pairs.as_flattened().iter().all(|it| !it.turn_seconds.is_empty()),
            take_no_turns: Vec::new(),
            layouts: 1,
            counted_by: None,
            work,
            systems: systems(pairs, rules.risk),
            cpu_seconds: change_of(cpu).expect("every sample has it"),
            cpu_is_of_steps,
            serial_share: change_of(|it| it.serial_share),
            lost_parallelism: change.is_surely_above(rules.threshold)
                && idleness.is_some_and(is_idler),
            setup_seconds: change_of(|it| it.setup_seconds),
            peak_bytes: change_of(|it| Some(it.peak_bytes as f64)).expect("every sample has it"),
            counters: counters(pairs),
            over_limits: Limits::default(),
            unjudged_limits: Vec::new(),
            plan_changes: plan::changes(&pairs[0][0].plan, &pairs[0][1].plan),
            change,
        }
    }

    /// Puts instructions in the place of time. What little was timed says nothing of the systems.
    fn go_by_counts(&mut self, counter: InstructionCounter, counts: [[f64; 2]; 2]) {
        self.change = Change::of_counts(counts);
        self.verdict = verdict(&self.work, &self.change, self.threshold_percent);
        (self.measure, self.counted_by) = (Measure::Instructions, Some(counter));
        (self.detectable_percent, self.lost_parallelism) = (None, false);
        self.systems.clear();
    }

    /// Whether a figure has grown past a limit. `None` unless both sides report it.
    fn is_over(&self, name: &str, Threshold(limit): Threshold) -> Option<bool> {
        let change = match name {
            limits::PEAK_MEMORY => &self.peak_bytes,
            limits::SETUP_TIME => self.setup_seconds.as_ref()?,
            limits::CPU_TIME => &self.cpu_seconds,
            _ => {
                let &Counter { base, head, changed, .. } =
                    self.counters.iter().find(|it| it.name == name)?;
                return Some(
                    changed
                        && head > base
                        && percent_between(base, head).is_none_or(|it| it > limit),
                );
            }
        };
        Some(change.is_surely_above(limit))
    }
}

fn verdict(work: &Work, change: &Change, threshold: f64) -> Verdict {
    if work.same == Some(false) { Verdict::DifferentWork } else { change.verdict(threshold) }
}

/// Two counts of each side's instructions.
fn count(sides: &[Side; 2], pairs: &Pairs) -> Result<(InstructionCounter, [[f64; 2]; 2])> {
    let counter = InstructionCounter::find()?;
    let count = |side: usize| {
        let counts = counter.count_twice(&sides[side].job, &pairs.samples[0][side], pairs.deadline);
        counts.map_err(|error| match error.is::<OutOfTime>() {
            true => anyhow::anyhow!(
                "counting takes longer than the budget; raise that, or make the workload smaller"
            ),
            false => error.context(FailedSide::new(sides, side)),
        })
    };
    // A fault that both have must not pass for the base's alone.
    let head = count(1)?;
    Ok((counter, [count(0)?, head]))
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
