//! How noisy a series is, and clipping its outliers.

use crate::statistics::{median, quantile};

/// No series counts as quieter than this, so that exact values have a scale too.
const LEAST: f64 = 1e-3;
/// The noise is also estimated for stretches this long, since a machine can be noisier for a while.
const STRETCH: usize = 40;
/// A stretch counts as noisier than the whole by what exceeds its estimate's own error.
const STRETCH_DISCOUNT: f64 = 0.8;
/// A value is clipped at this many standard deviations from its neighbours.
const CLIP: f64 = 2.0;

/// The noise's standard deviation at each value.
pub(super) fn deviations(values: &[f64]) -> Vec<f64> {
    let overall = deviation(values).max(LEAST);
    let around = |index: usize| {
        let start = index.saturating_sub(STRETCH / 2).min(values.len().saturating_sub(STRETCH));
        deviation(&values[start..values.len().min(start + STRETCH)])
    };
    // Neighbours have nearly the same stretch, so they share one estimate.
    let shared = STRETCH / 8;
    let starts = (0..values.len()).step_by(shared);
    let estimates = starts.map(|start| overall.max(STRETCH_DISCOUNT * around(start + shared / 2)));
    estimates.flat_map(|it| std::iter::repeat_n(it, shared)).take(values.len()).collect()
}

/// From the differences between neighbours, of which steps and outliers spoil only a few.
fn deviation(values: &[f64]) -> f64 {
    let differences = || values.array_windows().map(|[a, b]| b - a);
    let drift = median(differences());
    let sizes = || differences().map(|difference| (difference - drift).abs());
    let limit = 3.5 * quantile(sizes(), 2.0 / 3.0);
    let usual = || sizes().filter(|&size| size <= limit);
    (usual().map(|size| size * size).sum::<f64>() / (2 * usual().count()) as f64).sqrt()
}

/// Pulls each value towards the median of the five around it. That keeps steps and slopes as they are.
pub(super) fn clip(values: &[f64], noise: &[f64]) -> Vec<f64> {
    let last = values.len() - 1;
    let around = |index: usize| {
        let reach = index.min(last - index).min(2);
        median(values[index - reach..=index + reach].iter().copied())
    };
    // An end may continue the way of its neighbours, but no further.
    let at_end =
        |end: usize, next: f64, beyond: f64| median([values[end], next, 2.0 * next - beyond]);
    let clipped = (0..=last).map(|index| match index {
        0 => at_end(0, around(1), around(2)),
        _ if index == last => at_end(last, around(last - 1), around(last - 2)),
        _ => {
            let (expected, reach) = (around(index), CLIP * noise[index]);
            values[index].clamp(expected - reach, expected + reach)
        }
    });
    clipped.collect()
}
