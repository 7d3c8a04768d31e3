//! From the times of each turn to one difference for each pair of runs.
//!
//! A pair of processes keeps a bias of its own, from where its memory happens to lie, so the pair is the sample.
//! But most of the noise is a few turns that something interrupted. Each turn has the same work in every pair,
//! so its median over the pairs tells those apart from a turn that is always slow, such as every twentieth.

use crate::statistics::{median, weighted_median};

/// A turn's ratio is clipped this many times the median distance from what its number and its pair predict.
const CLIP: f64 = 2.0;
/// What a time of zero counts as, in a ratio.
const LEAST: f64 = 1e-9;

/// The logarithm of the head's time over the base's, for each pair. `None` unless all took the same turns.
pub(super) fn log_ratios(pairs: &[[&[f64]; 2]]) -> Option<Vec<f64>> {
    let turns = pairs.first()?[0].len();
    if turns == 0 || pairs.as_flattened().iter().any(|times| times.len() != turns) {
        return None;
    }
    let logs = |pair: &[&[f64]; 2], turn: usize| pair.map(|times| times[turn].max(LEAST).ln());
    let typical = |of: fn([f64; 2]) -> f64| {
        Vec::from_iter((0..turns).map(|turn| median(pairs.iter().map(|pair| of(logs(pair, turn))))))
    };
    let ratio = |[base, head]: [f64; 2]| head - base;
    let (ratios, lengths) = (typical(ratio), typical(|[base, head]| (base.midpoint(head)).exp()));
    let total = |side: f64| {
        lengths.iter().zip(&ratios).map(|(it, ratio)| it * (side * ratio).exp()).sum::<f64>()
    };
    let (overall, length) = ((total(0.5) / total(-0.5)).ln(), total(0.0));

    let deviation = |pair| {
        let deviations =
            Vec::from_iter((0..turns).map(|turn| ratio(logs(pair, turn)) - ratios[turn]));
        let weighted = || deviations.iter().copied().zip(lengths.iter().copied());
        let bias = weighted_median(weighted());
        let reach =
            CLIP * weighted_median(weighted().map(|(it, weight)| ((it - bias).abs(), weight)));
        weighted().map(|(it, weight)| it.clamp(bias - reach, bias + reach) * weight).sum::<f64>()
            / length
    };
    Some(pairs.iter().map(|pair| overall + deviation(pair)).collect())
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::log_ratios;
    use crate::statistics::Shift;
    use crate::statistics::tests::normal;

    /// The interval, in percent, from 24 pairs on a machine with weather, interruptions and a bias for each process.
    fn interval(seed: u64, base: fn(usize) -> f64, head: fn(usize) -> f64) -> [f64; 2] {
        let mut rng = Rng::with_seed(seed);
        let pair = |_| {
            let weather: Vec<_> = (0..60).map(|_| 0.3 * normal(&mut rng)).collect();
            [base, head].map(|time| {
                let bias = 0.02 * normal(&mut rng);
                Vec::from_iter(weather.iter().enumerate().map(|(turn, weather)| {
                    let interruption = if rng.f64() < 0.05 { 20.0 * rng.f64() } else { 0.0 };
                    time(turn) * (weather + bias + 0.08 * normal(&mut rng)).exp() + interruption
                }))
            })
        };
        let pairs: Vec<_> = (0..24).map(pair).collect();
        let pairs: Vec<_> = pairs.iter().map(|[base, head]| [&base[..], head]).collect();
        Shift::of(&log_ratios(&pairs).unwrap(), 0.01)
            .interval
            .unwrap()
            .map(|it| 100.0 * it.exp_m1())
    }

    fn peaked(turn: usize) -> f64 {
        0.01 + 10.0 * (-(turn as f64 - 30.0).powi(2) / 50.0).exp()
    }

    #[test]
    fn interval_holds_the_change_of_the_whole_run_wherever_the_time_is_added() {
        type Times = fn(usize) -> f64;
        let cases: [(Times, Times, f64); 5] = [
            (|_| 1.0, |_| 1.0, 0.0),
            (|_| 1.0, |_| 1.05, 5.0),
            (|_| 1.0, |turn| if turn % 20 == 19 { 3.0 } else { 1.0 }, 10.0),
            (peaked, |turn| 1.1 * peaked(turn), 10.0),
            (peaked, |turn| peaked(turn) + 0.01, 0.5),
        ];
        for (base, head, truth) in cases {
            let holds = |&seed: &u64| {
                let [low, high] = interval(seed, base, head);
                (low..high).contains(&truth) && high - low < 7.0
            };
            let held = (0..40).filter(holds).count();
            assert!(held >= 37, "{held} of 40 hold {truth}%");
        }
    }

    #[test]
    fn runs_with_different_turns_have_no_ratio_by_turn() {
        assert_eq!(log_ratios(&[[&[1.0, 1.0], &[1.0]]]), None);
        assert_eq!(log_ratios(&[[&[], &[]]]), None);
    }
}
