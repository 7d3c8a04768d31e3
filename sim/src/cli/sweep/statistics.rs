//! What is said of one metric's values over the replicates. The definitions are the defaults of NumPy and SciPy.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};
use statrs::function::evaluate::polynomial;
use statrs::statistics::Statistics;

use crate::model::quantile;

/// From so many degrees of freedom on, Student's quantiles come from a series around the normal distribution's. The
/// search for them loses digits there.
const MANY_DEGREES: f64 = 200.0;

/// That series, by Cornish and Fisher: for each power of 1 / degrees, the factors of z, z³ and so on, and their divisor.
const SERIES: [(&[f64], f64); 4] = [
    (&[1.0, 1.0], 4.0),
    (&[3.0, 16.0, 5.0], 96.0),
    (&[-15.0, 17.0, 19.0, 3.0], 384.0),
    (&[-945.0, -1920.0, 1482.0, 776.0, 79.0], 92160.0),
];

/// What cannot be known from so few values is NaN.
#[derive(Clone, Copy)]
pub(super) struct Moments {
    pub(super) count: usize,
    pub(super) mean: f64,
    /// The sample's standard deviation.
    pub(super) deviation: f64,
}

impl Moments {
    pub(super) fn of(values: &[f64]) -> Self {
        let count = values.len();
        match values {
            // Rounding must not make a spread where there is none.
            [first, others @ ..] if !others.is_empty() && others.iter().all(|it| it == first) => {
                Self { count, mean: *first, deviation: 0.0 }
            }
            _ => Self {
                count,
                mean: values.iter().sum::<f64>() / count as f64,
                deviation: values.std_dev(),
            },
        }
    }
}

/// It leaves the values in another order.
pub(super) fn quantiles(values: &mut [f64], shares: &[f64]) -> Vec<f64> {
    shares.iter().map(|&share| quantile(values, share)).collect()
}

/// Student's confidence intervals of a mean, at one level.
pub(super) struct Confidence {
    level: f64,
    /// By the number of values: half the interval's width, in standard errors.
    factors: BTreeMap<usize, f64>,
}

impl Confidence {
    pub(super) fn at(level: f64) -> Self {
        Self { level, factors: BTreeMap::new() }
    }

    pub(super) fn interval(&mut self, Moments { count, mean, deviation }: Moments) -> [f64; 2] {
        let share = 0.5 + self.level / 2.0;
        let factor =
            self.factors.entry(count).or_insert_with(|| student(count as f64 - 1.0, share));
        let half = *factor * deviation / (count as f64).sqrt();
        [mean - half, mean + half]
    }
}

fn student(degrees: f64, share: f64) -> f64 {
    if degrees < MANY_DEGREES {
        return StudentsT::new(0.0, 1.0, degrees).map_or(f64::NAN, |it| it.inverse_cdf(share));
    }
    let z = Normal::standard().inverse_cdf(share);
    let terms = SERIES.iter().zip(1..).map(|(&(odd_powers, divisor), order)| {
        z * polynomial(z * z, odd_powers) / divisor / degrees.powi(order)
    });
    z + terms.sum::<f64>()
}

/// The expected numbers are those of SciPy 1.17 and its NumPy.
#[cfg(test)]
mod tests {
    use super::*;

    const WITHOUT: [f64; 11] = [412., 388., 530., 97., 455., 601., 388., 274., 519., 463., 350.5];
    const WITH: [f64; 11] = [371., 380., 466., 102., 398., 512., 341., 270., 431., 440., 299.25];

    #[track_caller]
    fn assert_close(found: &[f64], expected: &[f64]) {
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-8 * b.abs();
        assert!(
            found.len() == expected.len() && found.iter().zip(expected).all(is_close),
            "{found:?}"
        );
    }

    #[test]
    fn mean_deviation_and_quantiles_are_numpys() {
        let Moments { mean, deviation, .. } = Moments::of(&WITHOUT);
        assert_close(&[mean, deviation], &[407.04545454545456, 137.28700858884181]);
        let found = quantiles(&mut WITHOUT.clone(), &[0.0, 0.025, 0.25, 0.5, 0.9, 1.0]);
        assert_close(&found, &[97.0, 141.25, 369.25, 412.0, 530.0, 601.0]);
    }

    #[test]
    fn interval_is_that_of_scipys_paired_test() {
        let differences =
            Moments::of(&Vec::from_iter(WITH.iter().zip(WITHOUT).map(|(a, b)| a - b)));
        let interval = |level| Confidence::at(level).interval(differences);
        assert_close(&interval(0.95), &[-64.05171682119513, -20.90282863335032]);
        assert_close(&interval(0.8), &[-55.76374238572299, -29.19080306882246]);
    }

    #[test]
    fn students_quantiles_are_scipys_from_two_replicates_to_a_million() {
        for (degrees, expected) in [
            (1, [1.0, 12.706204736174694, 636.6192487687897]),
            (2, [0.8164965809277261, 4.302652729749462, 31.599054576445365]),
            (9, [0.7027221467513264, 2.262157162798205, 4.780912585931217]),
            (99, [0.6769759855461531, 1.9842169515864174, 3.391528833363685]),
            (199, [0.6757245956106454, 1.9719565442517533, 3.3400865561614634]),
            (200, [0.6757184114042201, 1.9718962236339088, 3.3398354062757107]),
            (1999, [0.6746124989153225, 1.9611514201705613, 3.295400576927409]),
            (2000, [0.6746124375310217, 1.9611508260994377, 3.2953981367297707]),
            (999_999, [0.6744899955313326, 1.9599663568164791, 3.290536461258452]),
        ] {
            assert_close(&[0.75, 0.975, 0.9995].map(|it| student(degrees.into(), it)), &expected);
        }
    }

    #[test]
    fn too_few_values_give_no_number_and_equal_ones_no_spread() {
        assert!(Moments::of(&[]).mean.is_nan() && Moments::of(&[3.0]).deviation.is_nan());
        assert!(Confidence::at(0.95).interval(Moments::of(&[3.0]))[0].is_nan());
        assert_eq!(Confidence::at(0.95).interval(Moments::of(&[0.1; 3])), [0.1; 2]);
    }
}
