//! The course of one metric, in flat memory, for the plot.
//!
//! A cheap metric is sampled at a stride that doubles whenever the samples get too many. A costly
//! one is sampled only at steps that stay in the plot.

use crate::Metric;

const MOST_SAMPLES: usize = 256;
/// Into how many parts the samples of a costly metric cut a run of known length.
const COSTLY_PARTS: u64 = 20;

pub(super) struct History {
    /// Steps and values, in the order of the steps.
    pub(super) samples: Vec<(u64, f64)>,
    /// Without one, it samples the steps that are powers of two.
    stride: Option<u64>,
}

impl History {
    /// `is_written` says that the metric is measured at every step in any case.
    pub(super) fn new(metric: &Metric, last_step: Option<u64>, is_written: bool) -> Self {
        let stride = match metric.is_costly && !is_written {
            true => last_step.map(|last| last.div_ceil(COSTLY_PARTS).max(1)),
            false => Some(1),
        };
        Self { samples: Vec::new(), stride }
    }

    pub(super) fn wants(&self, step: u64) -> bool {
        step == 0
            || self.stride.map_or(step.is_power_of_two(), |stride| step.is_multiple_of(stride))
    }

    pub(super) fn push(&mut self, step: u64, value: f64) {
        if let (Some(stride), MOST_SAMPLES) = (&mut self.stride, self.samples.len()) {
            *stride *= 2;
            self.samples.retain(|(step, _)| step.is_multiple_of(*stride));
        }
        self.samples.push((step, value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const METRIC: Metric = Metric::count("zero", |_| Ok(0));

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
        let (_, kept) = sample(History::new(&METRIC, None, false), 100_000);
        assert_eq!(kept, (0..=100_000).step_by(512).collect::<Vec<_>>());
    }

    #[test]
    fn costly_metric_is_measured_only_for_samples_that_are_kept() {
        for (last_step, expected) in [(Some(1000), 21), (None, 11)] {
            let (measured, kept) = sample(History::new(&METRIC.costly(), last_step, false), 1000);
            assert_eq!((measured, kept.len()), (expected, expected));
        }
    }
}
