//! The gate's error rates on a simulated machine, with the gate's own order, looks and profiles.

use fastrand::Rng;

use super::*;
use crate::gate::pairs::orders;
use crate::gate::timing::is_decided;
use crate::sample::probe_for;
use crate::statistics::tests::normal;
use crate::suite::Settings;

const PAIRS: usize = 80;
/// Each system's share of the time. The slowdown goes into the smallest.
const SHARES: [(&str, f64); 3] = [("integrate", 0.6), ("collide", 0.3), ("drag", 0.1)];

/// A shared runner: jitter, outliers, a speed that wanders and slowly falls, and a warm second run.
struct Runner {
    rng: Rng,
    drift: f64,
}

impl Runner {
    fn run(&mut self, slowdown: f64, is_second: bool, is_profiled: bool) -> Sample {
        self.drift += 0.002 + 0.015 * normal(&mut self.rng);
        let warmth = if is_second { -0.03 } else { 0.0 };
        let pace = (self.drift + warmth + 0.035 * normal(&mut self.rng)).exp();
        let mut systems = SHARES.map(|(name, share)| {
            let share = if name == "drag" { share + slowdown } else { share };
            (name.to_owned(), pace * share * (0.03 * normal(&mut self.rng)).exp())
        });
        if self.rng.f64() < 0.08 {
            systems[self.rng.usize(..3)].1 += pace * 2.0 * self.rng.f64();
        }
        Sample {
            seconds: systems.iter().map(|(_, seconds)| seconds).sum(),
            systems: systems.into_iter().filter(|_| is_profiled).collect(),
            ..Sample::default()
        }
    }
}

fn trial(seed: u64, slowdown: f64, rules: &Rules) -> Comparison {
    let mut runner = Runner { rng: Rng::with_seed(seed), drift: 0.0 };
    let mut pairs = Vec::new();
    for order in orders(runner.rng.fork()).take(PAIRS) {
        let mut pair = <[Sample; 2]>::default();
        for side in order {
            let is_profiled = probe_for(pairs.len()) == "profile";
            pair[side] = runner.run(slowdown * side as f64, side == order[1], is_profiled);
        }
        pairs.push(pair);
        if is_decided(&pairs, rules.risk, rules.threshold) {
            break;
        }
    }
    Comparison::from_samples(&pairs, rules)
}

/// In how many of 200 comparisons the outcome is as described.
fn count(slowdown: f64, rules: &Rules, holds: impl Fn(&Comparison) -> bool) -> usize {
    (0..200).filter(|&seed| holds(&trial(seed, slowdown, rules))).count()
}

fn is_caught(comparison: &Comparison) -> bool {
    comparison.verdict == Verdict::Regression && comparison.systems[0].name == "drag"
}

#[test]
fn identical_builds_regress_at_most_once_in_forty() {
    let alarms =
        count(0.0, &Rules::new(&Settings::default(), 1), |it| it.verdict == Verdict::Regression);
    assert!(alarms <= 5, "{alarms} of 200");
}

#[test]
fn ten_percent_is_caught_and_named_nineteen_times_in_twenty() {
    let caught = count(0.10, &Rules::new(&Settings::default(), 1), is_caught);
    assert!(caught >= 190, "{caught} of 200");
}

#[test]
fn five_percent_is_caught_and_named_fifteen_times_in_twenty() {
    let caught = count(0.05, &Rules::new(&Settings::default(), 1), is_caught);
    assert!(caught >= 150, "{caught} of 200");
}

#[test]
fn slowdown_well_below_the_threshold_passes() {
    let rules =
        &Rules::new(&Settings { threshold: Some(Threshold(10.0)), ..Settings::default() }, 1);
    assert_eq!(count(0.04, rules, |it| it.verdict == Verdict::Regression), 0);
}

#[test]
fn more_workloads_widen_each_interval() {
    let [alone, among_many] = [1, 20].map(|workloads| {
        trial(0, 0.0, &Rules::new(&Settings::default(), workloads)).change.interval.unwrap()
    });
    assert!(among_many[0] < alone[0] && alone[1] < among_many[1]);
}

#[test]
fn either_side_goes_first_equally_often_and_in_no_fixed_pattern() {
    let firsts = |seed| orders(Rng::with_seed(seed)).take(40).map(|it| it[0]).collect::<Vec<_>>();
    assert_eq!(firsts(1).iter().sum::<usize>(), 20);
    assert_ne!(firsts(1), firsts(2));
}
