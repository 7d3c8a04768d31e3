//! Steps and drifts in made-up series, and in real ones.

use std::path::PathBuf;

use fastrand::Rng;
use serde_json::Value;

use super::*;
use crate::history::Better;
use crate::statistics::tests::normal;

fn changes_in(values: &[f64]) -> Vec<Change> {
    Trend::of(values, Threshold::default()).changes
}

/// Each change's kind, index and whole percent.
fn outline(values: &[f64]) -> Vec<(Kind, usize, f64)> {
    changes_in(values).iter().map(|it| (it.kind, it.index, it.percent().unwrap().round())).collect()
}

fn noisy(seed: u64, noise: f64, levels: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut rng = Rng::with_seed(seed);
    levels.into_iter().map(|level| level * (noise * normal(&mut rng)).exp()).collect()
}

/// Ten commits of +3% each, between two flat stretches.
fn creep(flat: i32) -> impl Iterator<Item = f64> {
    (-flat..=10 + flat).map(|commit| 100.0 * 1.03_f64.powi(commit.clamp(0, 10)))
}

#[test]
fn exact_step_is_found_at_its_first_value() {
    for length in [3, 5, 600] {
        let values = [vec![100.0; length], vec![125.0; length]].concat();
        assert_eq!(outline(&values), [(Kind::Step, length, 25.0)]);
    }
}

#[test]
fn single_outlier_is_no_change_wherever_it_lies() {
    for (length, noise) in [(6, 0.0), (7, 0.01), (30, 0.0), (30, 0.02)] {
        for (index, factor) in (0..length).flat_map(|index| [(index, 3.0), (index, 0.0)]) {
            let mut values = noisy(index as u64, noise, vec![100.0; length]);
            values[index] *= factor;
            assert_eq!(changes_in(&values).len(), 0, "{values:?}");
        }
    }
}

#[test]
fn burst_that_returns_is_no_lasting_change_and_hides_no_step() {
    let levels = |parts: &[(f64, usize)]| {
        Vec::from_iter(parts.iter().flat_map(|&(it, runs)| vec![it; runs]))
    };
    for seed in 0..20 {
        let one = levels(&[(100.0, 32), (160.0, 1), (220.0, 2), (100.0, 32)]);
        assert_eq!(outline(&noisy(seed, 0.01, one)), []);
        let calm_then_burst =
            |runs| [(100.0, 25), (if runs % 2 == 0 { 170.0 } else { 60.0 }, runs)];
        let many =
            Vec::from_iter((2..14).flat_map(calm_then_burst).chain([(100.0, 25), (130.0, 25)]));
        let found = outline(&noisy(seed, 0.01, levels(&many)));
        assert!(matches!(found[..], [(Kind::Step, 415, 28.0..=32.0)]), "{found:?}");
    }
}

#[test]
fn what_a_burst_leaves_begins_with_the_burst() {
    let values = [vec![100.0; 10], vec![200.0; 3], vec![115.0; 10]].concat();
    assert_eq!(outline(&values), [(Kind::Step, 10, 15.0)]);
}

#[test]
fn short_series_stays_unconfirmed_for_as_long_as_it_is_far_worse() {
    let (values, threshold) = ([100.0, 1000.0, 1000.0, 1000.0, 1000.0], Threshold::default());
    let found =
        Trend::of(&values, threshold).unconfirmed(&values, Better::Lower, threshold).unwrap();
    assert_eq!((found.expected, found.index), (100.0, 1));
}

#[test]
fn what_is_outstanding_is_measured_from_the_best_level() {
    for (levels, expected) in [
        (&[100.0, 200.0, 103.0][..], Some((true, 3.0, 10))),
        (&[100.0, 200.0, 150.0], Some((true, 50.0, 10))),
        (&[100.0, 120.0, 144.0], Some((true, 44.0, 10))),
        (&[100.0, 80.0, 100.0], Some((true, 25.0, 20))),
        (&[100.0, 200.0, 101.0, 150.0], Some((true, 49.0, 30))),
        (&[100.0, 200.0, 150.0, 80.0], Some((false, -20.0, 30))),
        (&[100.0, 200.0, 100.0], None),
    ] {
        // A rate that falls is as a time that rises.
        for (better, power) in [(Better::Lower, 1), (Better::Higher, -1)] {
            let values = Vec::from_iter(levels.iter().flat_map(|it: &f64| [it.powi(power); 10]));
            let standing = Standing::of(
                &Trend::of(&values, Threshold::default()),
                better,
                Threshold::default(),
            );
            let percent = |it: Standing| (100.0 * (it.now / it.before).powi(power) - 100.0).round();
            assert_eq!(
                standing.map(|it| (it.is_worse, percent(it), it.first.index)),
                expected,
                "{levels:?}"
            );
        }
    }
}

#[test]
fn mended_regression_in_a_noisy_series_is_seldom_outstanding() {
    let outstanding = (0..100).filter_map(|seed| {
        let values = noisy(seed, 0.06, [100.0, 200.0, 100.0].into_iter().flat_map(|it| [it; 12]));
        Standing::of(&Trend::of(&values, Threshold::default()), Better::Lower, Threshold::default())
    });
    assert!(outstanding.count() <= 10);
}

#[test]
fn last_value_is_unconfirmed_only_if_it_is_far_worse() {
    for length in [2, 5, 6, 40] {
        for (factor, is_unconfirmed) in [(10.0, true), (1.5, true), (1.03, false), (0.1, false)] {
            let mut values = noisy(1, 0.01, vec![100.0; length]);
            values[length - 1] *= factor;
            let expected = Trend::of(&values, Threshold::default()).unconfirmed(
                &values,
                Better::Lower,
                Threshold::default(),
            );
            assert_eq!(
                expected.is_some_and(|it| (97.0..103.0).contains(&it.expected)),
                is_unconfirmed,
                "{values:?}"
            );
        }
    }
}

#[test]
fn noise_with_outliers_seldom_raises_an_alert() {
    for length in [6, 8, 12, 20, 50, 200] {
        let alarmed = (0..200).filter(|&seed| {
            let mut rng = Rng::with_seed(!seed);
            let levels = (0..length).map(|_| if rng.f64() < 0.03 { 150.0 } else { 100.0 });
            !changes_in(&noisy(seed, 0.05, levels)).is_empty()
        });
        let alarmed = alarmed.count();
        assert!(alarmed <= 8, "{alarmed} of 200 series of {length}");
    }
}

#[test]
fn noisy_months_after_quiet_ones_are_no_change() {
    let alarmed = (0..40).filter(|&seed| {
        let values = [noisy(seed, 0.005, [100.0; 150]), noisy(!seed, 0.08, [100.0; 50])].concat();
        !changes_in(&values).is_empty()
    });
    assert!(alarmed.count() <= 6);
}

#[test]
fn ten_commits_of_three_percent_are_one_drift() {
    for flat in [0, 1, 4, 30] {
        let [(kind, index, percent)] = outline(&creep(flat).collect::<Vec<_>>())[..] else {
            panic!("{flat}")
        };
        assert!(
            kind == Kind::Drift && index.abs_diff(flat as usize + 1) <= 1,
            "{flat}: {kind:?} {index}"
        );
        assert!((percent - 34.0).abs() <= if flat == 1 { 4.0 } else { 0.0 }, "{flat}: {percent}");
    }
    let found = (0..50).filter(|&seed| {
        matches!(outline(&noisy(seed, 0.01, creep(20)))[..], [(Kind::Drift, 18..=24, 31.0..=38.0)])
    });
    let found = found.count();
    assert!(found >= 45, "{found} of 50");
}

#[test]
fn steps_below_the_threshold_add_up_to_a_drift() {
    let values: Vec<_> = creep(0).flat_map(|level| [level; 8]).collect();
    let [drift] = Trend::of(&values, Threshold(10.0)).changes[..] else { panic!() };
    assert_eq!((drift.kind, drift.index, drift.last_index), (Kind::Drift, 8, 80));
    assert_eq!(drift.percent().map(f64::round), Some(34.0));
}

#[test]
fn step_within_a_drift_stands_by_itself() {
    let values: Vec<_> =
        (0..40).map(|run| 1.01_f64.powi(run) * if run < 20 { 1.0 } else { 1.5 }).collect();
    let kinds: Vec<_> = changes_in(&values).iter().map(|it| (it.kind, it.index)).collect();
    assert_eq!(kinds, [(Kind::Drift, 1), (Kind::Step, 20), (Kind::Drift, 21)]);
}

#[test]
fn step_from_zero_has_no_ratio() {
    assert!(changes_in(&[0.0; 8]).is_empty());
    let [step] = changes_in(&[0.0, 0.0, 0.0, 0.0, 3.0, 3.0, 3.0])[..] else { panic!() };
    assert_eq!((step.index, step.before, step.after, step.percent()), (4, 0.0, 3.0, None));
}

#[test]
fn small_step_is_found_late_in_a_long_series() {
    let values = noisy(0, 0.05, (0..3000).map(|run| if run < 2500 { 100.0 } else { 104.0 }));
    assert!(
        matches!(outline(&values)[..], [(Kind::Step, 2480..=2520, 3.0..=5.0)]),
        "{:?}",
        outline(&values)
    );
}

#[test]
#[ignore = "needs the folder of real data in THRONG_TEST_DATA"]
fn unchanged_rust_series_are_quiet_and_a_step_put_anywhere_is_located() {
    let data = PathBuf::from(std::env::var_os("THRONG_TEST_DATA").expect("THRONG_TEST_DATA"));
    let text = std::fs::read_to_string(data.join("perf/action-examples.data.js")).unwrap();
    let history: Value = serde_json::from_str(&text[text.find('{').unwrap()..]).unwrap();
    let runs = history["entries"]["Rust Benchmark"].as_array().unwrap();
    for benchmark in 0..2 {
        let values: Vec<_> =
            runs.iter().map(|run| run["benches"][benchmark]["value"].as_f64().unwrap()).collect();
        assert!(values.len() == 168 && changes_in(&values).len() <= 2, "{:?}", outline(&values));
        let missed = (10..=157).filter_map(|start| {
            let mut stepped = values.clone();
            stepped[start..].iter_mut().for_each(|value| *value *= 1.25);
            let is_it =
                |it: &Change| it.kind == Kind::Step && it.rises() && it.index.abs_diff(start) <= 3;
            (!changes_in(&stepped).iter().any(is_it)).then(|| (start, outline(&stepped)))
        });
        assert_eq!(missed.collect::<Vec<_>>(), []);
    }
}
