//! The course of one metric, in flat memory, for a plot.
//!
//! A chart gets a cheap metric at every step, and keeps its extremes. Any other is measured at a stride that
//! grows with the run. Invariant: the samples do not depend on where the run was resumed.

use super::watch::StepView;
use crate::io::Result;
use crate::io::thinning::{stretch, thin};

/// How finely a plot needs its metrics.
#[derive(Clone, Copy)]
pub(super) enum Detail {
    Terminal,
    Chart,
}

#[derive(Clone)]
pub(super) struct History {
    /// Steps and values, in the order of the steps.
    samples: Vec<(u64, f64)>,
    pace: Pace,
    /// Each keeps two samples.
    stretches: u64,
}

/// Which steps are measured.
#[derive(Clone, Copy)]
enum Pace {
    All,
    /// Two of each stretch, but at least so many steps apart.
    Stride(u64),
    PowersOfTwo,
}

impl History {
    /// A metric that is measured at every step in any case does not count as costly.
    pub(super) fn new(is_costly: bool, detail: Detail, steps: Option<u64>) -> Self {
        let pace = match (is_costly, detail) {
            (false, Detail::Chart) => Pace::All,
            (false, Detail::Terminal) => Pace::Stride(1),
            (true, Detail::Terminal) => {
                steps.map_or(Pace::PowersOfTwo, |steps| Pace::Stride(steps.div_ceil(20).max(1)))
            }
            (true, Detail::Chart) => {
                Pace::Stride(steps.unwrap_or(0).div_ceil(512).next_power_of_two())
            }
        };
        let stretches = match detail {
            Detail::Terminal => 128,
            Detail::Chart => 1024,
        };
        Self { samples: Vec::new(), pace, stretches }
    }

    /// What a checkpoint keeps.
    pub(super) fn samples(&self) -> &[(u64, f64)] {
        &self.samples
    }

    /// What is drawn.
    pub(super) fn curve(&self) -> Vec<(u64, f64)> {
        let mut curve = self.samples.clone();
        thin(&mut curve, self.stretches);
        curve
    }

    /// Takes up the samples of the steps before a checkpoint, as if it had taken them itself.
    pub(super) fn resume(&mut self, samples: impl Iterator<Item = (u64, f64)>) {
        samples.for_each(|(step, value)| {
            if self.wants(step) {
                self.push(step, value);
            }
        });
    }

    /// Gives each metric's history this step's reading, if it wants that.
    pub(super) fn observe_all(histories: &mut [Self], view: &mut StepView) -> Result<()> {
        let step = view.world.steps();
        for (metric, history) in histories.iter_mut().enumerate() {
            if view.is_last || history.wants(step) {
                history.push(step, view.reading(metric)?.as_f64());
            }
        }
        Ok(())
    }

    fn wants(&self, step: u64) -> bool {
        self.samples.first().is_none_or(|&(first, _)| match self.pace {
            Pace::All => true,
            Pace::Stride(least) => {
                step.is_multiple_of(least.max(stretch(first, step, self.stretches) / 2))
            }
            Pace::PowersOfTwo => step.is_power_of_two(),
        })
    }

    fn push(&mut self, step: u64, value: f64) {
        if self.samples.len() as u64 >= 4 * self.stretches {
            thin(&mut self.samples, self.stretches);
        }
        self.samples.push((step, value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many steps were measured, and the steps that are kept.
    fn sample(mut history: History, last_step: u64) -> (usize, Vec<u64>) {
        let mut measured = 0;
        for step in 0..=last_step {
            if history.wants(step) {
                history.push(step, 0.0);
                measured += 1;
            }
        }
        (measured, history.samples.iter().map(|&(step, _)| step).collect())
    }

    #[test]
    fn long_run_measures_and_keeps_few_samples_for_the_terminal() {
        let (measured, kept) = sample(History::new(false, Detail::Terminal, None), 100_000);
        assert!(measured < 1500 && (128..=512).contains(&kept.len()));
    }

    #[test]
    fn chart_of_a_long_run_has_a_spike_of_one_step() {
        let mut history = History::new(false, Detail::Chart, None);
        history.resume((0..100_000).map(|step| (step, f64::from(step == 54_321))));
        assert!(history.curve().contains(&(54_321, 1.0)) && history.curve().len() <= 2050);
    }

    #[test]
    fn costly_metric_is_measured_only_for_samples_that_are_kept() {
        for (last_step, expected) in [(Some(1000), 21), (None, 11)] {
            let (measured, kept) = sample(History::new(true, Detail::Terminal, last_step), 1000);
            assert_eq!((measured, kept.len()), (expected, expected));
        }
    }
}
