//! Taking samples in pairs, within a budget.
//!
//! The two runs of a pair follow each other, so a machine that drifts slows both. Of every two pairs
//! the base goes first in one, chosen at random, so going first favours neither side.

use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow};

use super::SIDES;
use super::comparison::Rules;
use super::timing::is_decided;
use crate::figures::{number, seconds};
use crate::sample::{Sample, probe_for};
use crate::shell::{Job, OutOfTime};
use crate::statistics::fewest_differences;

const MOST_PAIRS: usize = 512;
/// A run that the deadline stops is said to hang if it took this many times its side's slowest.
const HANG_FACTOR: u32 = 10;
/// And at least this long, since a busy machine can stall a short run.
const SHORTEST_HANG: Duration = Duration::from_secs(1);

/// The order of the sides in each pair.
pub(super) fn orders(mut rng: fastrand::Rng) -> impl Iterator<Item = [usize; 2]> {
    let two_pairs = move || if rng.bool() { [[0, 1], [1, 0]] } else { [[1, 0], [0, 1]] };
    std::iter::repeat_with(two_pairs).flatten()
}

pub(super) struct Pairs<'a> {
    jobs: &'a [Job; 2],
    rules: Rules,
    pub(super) deadline: Instant,
    orders: Box<dyn Iterator<Item = [usize; 2]>>,
    pub(super) samples: Vec<[Sample; 2]>,
    /// How long each process took, with its start-up.
    durations: Vec<[Duration; 2]>,
}

impl<'a> Pairs<'a> {
    /// Takes the first pair.
    pub(super) fn begin(jobs: &'a [Job; 2], rules: Rules) -> Result<Self> {
        let mut pairs = Self {
            jobs,
            rules,
            deadline: Instant::now() + rules.budget,
            orders: Box::new(orders(fastrand::Rng::new())),
            samples: Vec::new(),
            durations: Vec::new(),
        };
        pairs.add()?;
        Ok(pairs)
    }

    /// Takes pairs until the verdict is sure or the time is up, or until enough cannot be had.
    pub(super) fn complete(&mut self) -> Result<()> {
        while self.wants_more() && self.add()? {}
        Ok(())
    }

    pub(super) fn seconds(&self) -> Vec<[f64; 2]> {
        self.samples.iter().map(|pair| pair.each_ref().map(|sample| sample.seconds)).collect()
    }

    /// The error to give if there are too few pairs for an interval.
    pub(super) fn too_slow(&self) -> Option<Error> {
        let fewest = fewest_differences(self.rules.risk);
        (self.samples.len() < fewest).then(|| {
            let pair = self.pair_times().min().unwrap_or_default();
            let spent: Duration = self.pair_times().sum();
            let needed = spent + pair * (fewest - self.samples.len()) as u32;
            anyhow!(
                "the workload is too slow for a budget of {}: a pair of runs takes {}, and a \
                 verdict takes {fewest} pairs, so it needs --budget {}",
                seconds(self.rules.budget.as_secs_f64()),
                seconds(pair.as_secs_f64()),
                with_margin(needed.max(self.rules.budget)),
            )
        })
    }

    fn pair_times(&self) -> impl Iterator<Item = Duration> {
        self.durations.iter().map(|pair| pair[0] + pair[1])
    }

    fn wants_more(&self) -> bool {
        let taken = self.samples.len();
        let left = self.deadline.saturating_duration_since(Instant::now());
        let fastest = self.pair_times().min().unwrap_or_default();
        match fewest_differences(self.rules.risk).saturating_sub(taken) {
            // The first pair may have built something or filled a cache, so it predicts nothing.
            _ if taken == 1 => !left.is_zero(),
            0 if taken == MOST_PAIRS || left < fastest => false,
            0 => !is_decided(&self.seconds(), self.rules.risk, self.rules.threshold),
            missing => fastest * missing as u32 <= left,
        }
    }

    /// Returns whether the pair was complete before the deadline.
    fn add(&mut self) -> Result<bool> {
        let probe = probe_for(self.samples.len());
        let (mut samples, mut durations) = (<[Sample; 2]>::default(), [Duration::ZERO; 2]);
        for side in self.orders.next().expect("the orders never end") {
            let start = Instant::now();
            let outcome = Sample::take(&self.jobs[side], probe, self.deadline);
            durations[side] = start.elapsed();
            let error = match outcome {
                Ok(sample) => {
                    samples[side] = sample;
                    continue;
                }
                Err(error) if !error.is::<OutOfTime>() => error,
                Err(_) => match self.overrun(side, durations) {
                    Some(error) => error,
                    None => return Ok(false),
                },
            };
            return Err(error.context(format!("the {} command {}", SIDES[side], self.jobs[side])));
        }
        self.samples.push(samples);
        self.durations.push(durations);
        Ok(true)
    }

    /// What is wrong with a run that the deadline stopped, unless it merely began late.
    fn overrun(&self, side: usize, durations: [Duration; 2]) -> Option<Error> {
        let ran = seconds(durations[side].as_secs_f64());
        let Some(slowest) = self.durations.iter().map(|pair| pair[side]).max() else {
            let pair = durations[0].max(durations[1]) * 2;
            return Some(anyhow!(
                "it did not finish within the budget, and was stopped after {ran}; unless it hangs, \
                 it needs at least --budget {}",
                with_margin(pair * fewest_differences(self.rules.risk) as u32)
            ));
        };
        let before = seconds(slowest.as_secs_f64());
        (durations[side] > SHORTEST_HANG.max(slowest * HANG_FACTOR)).then(|| {
            anyhow!("it hangs: it was stopped after {ran}, and took at most {before} before")
        })
    }
}

/// In whole seconds, as an option takes them.
fn with_margin(budget: Duration) -> String {
    number((budget.as_secs_f64() * 1.25).ceil()).replace(',', "")
}
