//! Medians, and the interval that the gate rests on.
//!
//! The centre of paired differences is estimated after Hodges and Lehmann, as the median of the
//! means of every two, with the interval of Wilcoxon's signed-rank test. Outliers barely move it, and
//! it assumes no distribution: a random order within each pair is what makes the test valid.

use statrs::distribution::{ContinuousCDF, Normal};

/// Up to this many differences, the ranks' distribution is counted and not approximated.
const MOST_COUNTED: usize = 64;
/// How often a change of the size that is called detectable is detected.
const POWER: f64 = 0.8;

/// The value below which `share` of the values lie, interpolated. There must be some.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    let position = share * (values.len() - 1) as f64;
    let (_, &mut below, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    match above.iter().copied().reduce(f64::min) {
        Some(above) if above != below => {
            below * (1.0 - position.fract()) + above * position.fract()
        }
        _ => below,
    }
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// The value that has half of the weight on either side. There must be some.
pub(crate) fn weighted_median(values_and_weights: impl Iterator<Item = (f64, f64)>) -> f64 {
    let mut all: Vec<_> = values_and_weights.collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = all.iter().map(|it| it.1).sum::<f64>() / 2.0;
    let middle = all.iter().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    middle.unwrap_or(&all[0]).0
}

/// The centre of some paired differences.
#[derive(Clone, Copy)]
pub(crate) struct Shift {
    pub(crate) centre: f64,
    /// `None` if there are too few differences for the risk.
    pub(crate) interval: Option<[f64; 2]>,
    risk: f64,
}

impl Shift {
    /// `risk` is the chance that the interval misses the true centre.
    pub(crate) fn of(differences: &[f64], risk: f64) -> Self {
        let means_with = |(index, a): (usize, &f64)| {
            let a = *a;
            differences[index..].iter().map(move |b| (a + b) / 2.0)
        };
        let mut means: Vec<_> = differences.iter().enumerate().flat_map(means_with).collect();
        let last = means.len() - 1;
        let mut nth_least = |position| *means.select_nth_unstable_by(position, f64::total_cmp).1;
        let position = critical_sum(differences.len(), risk);
        let interval = position.map(|position| [nth_least(position), nth_least(last - position)]);
        Self { centre: median(means), interval, risk }
    }

    /// For differences that repeat so well that their own range is the interval.
    pub(crate) fn spanning(differences: &[f64]) -> Self {
        let [least, centre, most] =
            [0.0, 0.5, 1.0].map(|it| quantile(differences.iter().copied(), it));
        Self { centre, interval: Some([least, most]), risk: 0.5 }
    }

    /// The smallest true centre whose interval would leave out zero four times in five.
    pub(crate) fn detectable(self) -> Option<f64> {
        let [low, high] = self.interval?;
        let [significance, power] =
            [1.0 - self.risk / 2.0, POWER].map(|chance| Normal::standard().inverse_cdf(chance));
        Some((high - low) / 2.0 * (1.0 + power / significance))
    }
}

/// How many differences an interval needs.
pub(crate) fn fewest_differences(risk: f64) -> usize {
    (2.0 / risk).log2().ceil() as usize
}

/// The greatest sum of ranks that chance alone reaches, or stays below, at most `risk / 2` of the time.
fn critical_sum(count: usize, risk: f64) -> Option<usize> {
    let most = count * (count + 1) / 2;
    if count > MOST_COUNTED {
        let deviation = ((most * (2 * count + 1)) as f64 / 12.0).sqrt();
        let tail = Normal::standard().inverse_cdf(risk / 2.0);
        return Some((most as f64 / 2.0 + tail * deviation - 0.5) as usize);
    }
    let mut chances = vec![0.0; most / 2 + 1];
    chances[0] = 0.5_f64.powi(count as i32);
    for rank in 1..=count {
        (rank..chances.len()).rev().for_each(|sum| chances[sum] += chances[sum - rank]);
    }
    let mut total = 0.0;
    let in_tail = chances.iter().take_while(|&chance| {
        total += chance;
        total <= risk / 2.0
    });
    in_tail.count().checked_sub(1)
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// A draw from the standard normal distribution.
    pub(crate) fn normal(rng: &mut fastrand::Rng) -> f64 {
        Normal::standard().inverse_cdf(rng.f64().max(1e-12))
    }

    #[test]
    fn critical_sums_are_those_of_the_published_tables() {
        let cases = [(6, 0.05, 0), (10, 0.05, 8), (8, 0.01, 0), (20, 0.01, 37), (30, 0.01, 109)];
        for (count, risk, rank) in cases {
            assert_eq!(critical_sum(count, risk), Some(rank), "{count} at {risk}");
        }
    }

    #[test]
    fn fewest_differences_are_just_enough() {
        for risk in [0.05, 0.01, 0.01 / 7.0, 1e-4] {
            let fewest = fewest_differences(risk);
            assert_eq!([fewest - 1, fewest].map(|it| critical_sum(it, risk)), [None, Some(0)]);
        }
    }

    #[test]
    fn interval_covers_the_truth_as_often_as_it_says() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [12, MOST_COUNTED + 1] {
            let misses = (0..600).filter(|_| {
                let heavy_tailed = |_| 3.0 + normal(&mut rng) / rng.f64().sqrt();
                let differences: Vec<_> = (0..count).map(heavy_tailed).collect();
                let [low, high] = Shift::of(&differences, 0.1).interval.unwrap();
                !(low..=high).contains(&3.0)
            });
            let misses = misses.count();
            assert!((35..=80).contains(&misses), "{misses} of 600 with {count} differences");
        }
    }

    #[test]
    fn detectable_change_is_detected_four_times_in_five() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut trial = |centre: f64| {
            Shift::of(&(0..40).map(|_| centre + normal(&mut rng)).collect::<Vec<_>>(), 0.01)
        };
        let detectable = median((0..100).map(|_| trial(0.0).detectable().unwrap()));
        let detected = (0..300).filter(|_| trial(detectable).interval.unwrap()[0] > 0.0).count();
        assert!((220..=265).contains(&detected), "{detected} of 300");
    }
}
