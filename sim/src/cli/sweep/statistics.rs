//! What is said of one metric's values over the replicates. The definitions are the defaults of NumPy and SciPy.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};
use statrs::statistics::Statistics;

use crate::model::quantile;

/// From so many degrees of freedom on, Student's quantiles come from a series around the normal distribution's. The
/// search for them loses digits there.
const MANY_DEGREES: f64 = 2000.0;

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
    let second = (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / 96.0;
    z + (z.powi(3) + z) / 4.0 / degrees + second / degrees.powi(2)
}
