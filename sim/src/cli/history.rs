//! The course of one metric, in flat memory, for a plot.
//!
//! A cheap metric is sampled at a stride that doubles whenever the samples get too many. A costly
//! one is sampled only at steps that stay in the plot.

use super::watch::StepView;
use crate::io::Result;

/// How finely a plot needs its metrics.
#[derive(Clone, Copy)]
pub(super) enum Detail {
    Terminal,
    Chart,
}

#[derive(Clone)]
pub(super) struct History {
    /// Steps and values, in the order of the steps.
    pub(super) samples: Vec<(u64, f64)>,
    /// Without one, it samples the steps that are powers of two.
    stride: Option<u64>,
    most_samples: usize,
}

impl History {
    /// A metric that is measured at every step in any case does not count as costly.
    pub(super) fn new(is_costly: bool, detail: Detail, steps: Option<u64>) -> Self {
        let stride = match (is_costly, detail) {
            (false, _) => Some(1),
            (true, Detail::Terminal) => steps.map(|steps| steps.div_ceil(20).max(1)),
            (true, Detail::Chart) => Some(steps.unwrap_or(0).div_ceil(512).next_power_of_two()),
        };
        let most_samples = match detail {
            Detail::Terminal => 256,
            Detail::Chart => 2048,
        };
        Self { samples: Vec::new(), stride, most_samples }
    }

    /// Takes up the samples of the steps before a checkpoint, as if it had taken them itself.
    pub(super) fn resume(&mut self, samples: impl Iterator<Item = (u64, f64)>) {
        samples.for_each(|(step, value)| {
            if self.wants(step) {
                self.push(step, value);
            }
        });
        // They may have been thinned, and then the stride was their spacing.
        if let (Some(stride), [.., (before, _), (last, _)]) = (&mut self.stride, &self.samples[..])
        {
            *stride = last.saturating_sub(*before).max(*stride);
        }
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
        self.samples.is_empty()
            || self.stride.map_or(step.is_power_of_two(), |stride| step.is_multiple_of(stride))
    }

    fn push(&mut self, step: u64, value: f64) {
        if let (Some(stride), true) = (&mut self.stride, self.samples.len() >= self.most_samples) {
            *stride = stride.saturating_mul(2);
            let first = self.samples[0].0;
            self.samples.retain(|&(step, _)| step == first || step.is_multiple_of(*stride));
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
    fn long_run_keeps_few_evenly_spaced_samples() {
        let (_, kept) = sample(History::new(false, Detail::Terminal, None), 100_000);
        assert_eq!(kept, (0..=100_000).step_by(512).collect::<Vec<_>>());
    }

    #[test]
    fn costly_metric_is_measured_only_for_samples_that_are_kept() {
        for (last_step, expected) in [(Some(1000), 21), (None, 11)] {
            let (measured, kept) = sample(History::new(true, Detail::Terminal, last_step), 1000);
            assert_eq!((measured, kept.len()), (expected, expected));
        }
    }
}
