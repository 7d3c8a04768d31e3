//! Each distribution has the moments that it should, and draws the same bits in every release.

use std::panic::catch_unwind;

use xxhash_rust::xxh3::xxh3_64;

use crate::*;

const DRAWS: usize = 20_000;

/// A way to draw, its mean and variance, and a hash of its draws.
type Case = (fn(&mut Rng) -> f64, f64, f64, u64);

fn first_of_shuffled(rng: &mut Rng) -> f64 {
    let mut items = [0.0, 1.0, 2.0, 3.0, 4.0];
    rng.shuffle(&mut items);
    items[0]
}

/// Each branch of each algorithm has a case.
const CASES: [Case; 14] = [
    (|it| it.normal(3.0, 2.0), 3.0, 4.0, 0xd5d0_bafd_a6e6_3418),
    (|it| it.lognormal(1.45, 0.32), 4.48707, 2.17095, 0x1f71_2b01_c0a1_88aa),
    (|it| it.exponential(4.0), 0.25, 0.0625, 0x1016_7fc2_82b8_17d7),
    (|it| it.gamma(0.5, 2.0), 1.0, 2.0, 0x2072_6ee0_dbbf_ed80),
    (|it| it.gamma(1.0, 2.0), 2.0, 4.0, 0x8012_3226_acb0_ca7a),
    (|it| it.gamma(7.5, 2.0), 15.0, 30.0, 0x72a4_9d61_c372_9ac7),
    (|it| it.poisson(2.5) as f64, 2.5, 2.5, 0xa571_2e7f_23ef_18de),
    (|it| it.poisson(14.0) as f64, 14.0, 14.0, 0x9971_f685_394d_6cbe),
    (|it| it.poisson(1e6) as f64, 1e6, 1e6, 0x2f09_0ced_a5ed_33e0),
    (|it| it.binomial(20, 0.3) as f64, 6.0, 4.2, 0xc379_e0a1_eb0b_fac5),
    (|it| it.binomial(1001, 0.998) as f64, 998.998, 1.997996, 0x33a8_75be_ad15_d2e9),
    (|it| it.binomial(10_000_000, 0.25) as f64, 2.5e6, 1.875e6, 0x866e_142c_2b48_cdbc),
    (|it| it.weighted(&[0.0, 1.0, 0.0, 3.0, 0.0]) as f64, 2.5, 0.75, 0xe8cc_7546_bcf9_3e2f),
    (first_of_shuffled, 2.0, 2.0, 0x68a3_13b2_6ce8_1dc0),
];

#[test]
fn draws_have_the_right_moments_and_the_pinned_bits() {
    let mut hashes = Vec::new();
    for (number, (draw, mean, variance, _)) in CASES.into_iter().enumerate() {
        let mut rng = Rng::new(1, 2, "distributions");
        let draws = Vec::from_iter((0..DRAWS).map(|_| draw(&mut rng)));
        let moment =
            |power| draws.iter().map(|it| (it - mean).powi(power)).sum::<f64>() / DRAWS as f64;
        let standard_error = |variance: f64| (variance / DRAWS as f64).sqrt();
        assert!(moment(1).abs() < 4.0 * standard_error(variance), "the mean of case {number}");
        let error = standard_error(moment(4) - variance * variance);
        assert!((moment(2) - variance).abs() < 4.0 * error, "the variance of case {number}");
        hashes.push(xxh3_64(&Vec::from_iter(draws.iter().flat_map(|it| it.to_le_bytes()))));
    }
    assert_eq!(hashes, CASES.map(|case| case.3));
}

#[test]
fn certain_outcomes_are_exact() {
    let rng = &mut Rng::new(0, 0, "edges");
    assert_eq!([rng.poisson(0.0), rng.binomial(0, 0.5), rng.binomial(999, 0.0)], [0; 3]);
    assert_eq!(rng.binomial(u64::MAX, 1.0), u64::MAX);
    assert_eq!([rng.normal(2.0, 0.0), rng.exponential(0.0)], [2.0, f64::INFINITY]);
    assert_eq!(rng.weighted(&[0.0, 5e-324, 0.0]), 1);
}

#[test]
fn a_parameter_out_of_range_is_a_panic_that_names_it() {
    let calls: [fn(&mut Rng); 9] = [
        |it| _ = it.normal(0.0, -1.0),
        |it| _ = it.lognormal(f64::NAN, 1.0),
        |it| _ = it.exponential(f64::NAN),
        |it| _ = it.gamma(0.0, 1.0),
        |it| _ = it.poisson(-1.0),
        |it| _ = it.binomial(5, 1.5),
        |it| _ = it.weighted(&[]),
        |it| _ = it.weighted(&[2.0, -1.0]),
        |it| _ = it.weighted(&[1.0, f64::NAN]),
    ];
    for call in calls {
        let panic = catch_unwind(|| call(&mut Rng::new(0, 0, "wrong"))).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains("but was given ["));
    }
}
