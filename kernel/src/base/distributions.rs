//! Drawing from the usual distributions, with the same bits on every machine.
//!
//! The algorithms are those of `rand_distr`, run on [`Portable`] numbers. Its binomial and `rand`'s shuffle
//! cannot be made portable that way, so those two are here.

use rand_distr::{Distribution, Exp, Gamma, LogNormal, Normal, Poisson};

use super::Rng;
use super::portable::Portable;

/// Trials that are quicker to draw one by one than to halve.
const FEW_TRIALS: u64 = 32;
/// From this mean on, `rand_distr` draws from a Poisson distribution by rejection.
const SMALL_MEAN: f64 = 12.0;

/// Distributions. Each gives the same bits on every machine, and panics if a parameter is out of its range.
impl Rng {
    /// A normal number, with a mean and a standard deviation.
    ///
    /// ```
    /// # let mut rng = throng::World::new().rng("example");
    /// let height = rng.normal(170.0, 8.0);
    /// assert!((120.0..220.0).contains(&height));
    /// ```
    #[track_caller]
    pub fn normal(&mut self, mean: f64, deviation: f64) -> f64 {
        let normal = Normal::new(Portable(mean), Portable(deviation)).ok();
        let normal = normal.filter(|_| mean.is_finite() && deviation >= 0.0);
        self.draw(normal, "normal", &[mean, deviation], "a finite mean, and a deviation from 0")
    }

    /// A number whose natural logarithm is normal, with the mean `mu` and the standard deviation `sigma`.
    ///
    /// ```
    /// # let mut rng = throng::World::new().rng("example");
    /// let days = rng.lognormal(1.45, 0.32); // Their median is e^1.45, about 4.3.
    /// assert!(days > 0.0);
    /// ```
    #[track_caller]
    pub fn lognormal(&mut self, mu: f64, sigma: f64) -> f64 {
        let lognormal = LogNormal::new(Portable(mu), Portable(sigma)).ok();
        let lognormal = lognormal.filter(|_| mu.is_finite() && sigma >= 0.0);
        self.draw(lognormal, "lognormal", &[mu, sigma], "a finite mu, and a sigma from 0")
    }

    /// The time until something happens that does so at a `rate`. Its mean is 1 over that.
    ///
    /// ```
    /// # let mut rng = throng::World::new().rng("example");
    /// let hours_to_next_call = rng.exponential(4.0); // There are four calls an hour.
    /// assert!(hours_to_next_call >= 0.0);
    /// ```
    #[track_caller]
    pub fn exponential(&mut self, rate: f64) -> f64 {
        self.draw(Exp::new(Portable(rate)).ok(), "exponential", &[rate], "a rate from 0")
    }

    /// A gamma number, whose mean is `shape` times `scale`.
    ///
    /// ```
    /// # let mut rng = throng::World::new().rng("example");
    /// let days_in_hospital = rng.gamma(3.0, 2.0); // Their mean is 6.
    /// assert!(days_in_hospital > 0.0);
    /// ```
    #[track_caller]
    pub fn gamma(&mut self, shape: f64, scale: f64) -> f64 {
        let gamma = Gamma::new(Portable(shape), Portable(scale)).ok();
        self.draw(gamma, "gamma", &[shape, scale], "a shape and a scale above 0")
    }

    /// How often something happens that does so `mean` times on average.
    ///
    /// ```
    /// # let mut rng = throng::World::new().rng("example");
    /// let visitors = rng.poisson(900.0);
    /// assert!((750..1050).contains(&visitors));
    /// ```
    #[track_caller]
    pub fn poisson(&mut self, mean: f64) -> u64 {
        if mean == 0.0 {
            return 0;
        } else if (0.0..SMALL_MEAN).contains(&mean) {
            return self.small_poisson(mean);
        }
        let poisson = Poisson::new(Portable(mean)).ok();
        self.draw(poisson, "poisson", &[mean], "a mean from 0 to 10¹⁹") as u64
    }

    /// Counts how many uniform numbers can be multiplied before their product falls to e^-mean, as `rand_distr` would.
    /// Most draws of a rare event end at the first, and since e^-mean is over 1 - mean, they need not work it out.
    #[inline]
    fn small_poisson(&mut self, mean: f64) -> u64 {
        let (mut product, mut count) = (self.uniform(), 0);
        // The margin is far more than any rounding.
        if product + mean > 0.999_999 {
            let least = libm::exp(-mean);
            while product > least {
                (product, count) = (product * self.uniform(), count + 1);
            }
        }
        count
    }

    /// How many of some `trials` succeed, if each does with a `chance`.
    ///
    /// ```
    /// # let mut rng = throng::World::new().rng("example");
    /// let survivors = rng.binomial(1000, 0.9);
    /// assert!((850..950).contains(&survivors));
    /// ```
    #[track_caller]
    pub fn binomial(&mut self, mut trials: u64, mut chance: f64) -> u64 {
        if !(0.0..=1.0).contains(&chance) {
            refuse("binomial", &[trials as f64, chance], "a chance from 0 to 1");
        }
        // Each trial is a uniform number, which succeeds below the chance. The median of those has a beta
        // distribution, and settles half of them.
        let mut successes = 0;
        while trials > FEW_TRIALS {
            let (below, above) = (trials / 2, (trials - 1) / 2);
            let [low, high] = [below, above].map(|count| self.gamma(count as f64 + 1.0, 1.0));
            let median = low / (low + high);
            (trials, chance) = if median < chance {
                successes += below + 1;
                (above, (chance - median) / (1.0 - median))
            } else {
                (below, chance / median)
            };
        }
        successes + (0..trials).filter(|_| self.chance(chance)).count() as u64
    }

    /// The position of one of the `weights`, each with a chance in proportion to it.
    ///
    /// ```
    /// # let mut rng = throng::World::new().rng("example");
    /// assert_ne!(["walk", "fly", "ride"][rng.weighted(&[3.0, 0.0, 1.0])], "fly");
    /// ```
    #[track_caller]
    pub fn weighted(&mut self, weights: &[f64]) -> usize {
        let total: f64 = weights.iter().sum();
        if !(total > 0.0 && total.is_finite()) || weights.iter().any(|&weight| weight < 0.0) {
            refuse("weighted", weights, "finite weights from 0, and one above 0");
        }
        // The running sum ends at the total, which lies above the point.
        let (point, mut sum) = ((self.uniform() * total).min(total.next_down()), 0.0);
        let passes = |weight: &f64| {
            sum += weight;
            sum > point
        };
        weights.iter().position(passes).expect("the last weight passes it")
    }

    /// Puts the items in random order, each order with the same chance.
    ///
    /// ```
    /// # let mut rng = throng::World::new().rng("example");
    /// let mut queue = ["Ada", "Alan", "Grace"];
    /// rng.shuffle(&mut queue);
    /// assert!(queue.contains(&"Alan"));
    /// ```
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }

    #[track_caller]
    fn draw(
        &mut self,
        from: Option<impl Distribution<Portable>>,
        name: &str,
        given: &[f64],
        needs: &str,
    ) -> f64 {
        match from {
            Some(distribution) => distribution.sample(self).0,
            None => refuse(name, given, needs),
        }
    }
}

#[cold]
#[track_caller]
fn refuse(name: &str, given: &[f64], needs: &str) -> ! {
    panic!("`{name}` needs {needs}, but was given {given:?}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_mean_gives_the_counts_of_rand_distr_and_uses_as_many_numbers() {
        let (mut ours, mut theirs) = (Rng::new(0, 0, "poisson"), Rng::new(0, 0, "poisson"));
        for mean in [1e-300, 1e-7, 0.01, 0.25, 0.999_999, 1.0, 5.0, 11.999, SMALL_MEAN] {
            let reference = Poisson::new(Portable(mean)).unwrap();
            for _ in 0..if cfg!(miri) { 10 } else { 5000 } {
                assert_eq!(ours.poisson(mean), reference.sample(&mut theirs).0 as u64);
            }
        }
        assert_eq!(ours.bits(), theirs.bits());
    }
}
