//! A sum of floats that does not depend on their order.
//!
//! Every finite `f64` is a whole multiple of 2⁻¹⁰⁷⁵, so the sum is kept as one long integer and
//! rounded once, when it is read (Neal's "small superaccumulator"). Each digit holds 32 bits in an
//! `i64`; the spare bits absorb carries, which are propagated only every thousand additions.

use crate::base::fields::Fields;

const DIGITS: usize = 68;
/// An addition moves a digit by less than 2⁵², so this many cannot overflow one.
const ADDITIONS_BETWEEN_CARRIES: u32 = 1 << 10;

#[derive(Clone, Fields)]
pub struct ExactSum {
    digits: [i64; DIGITS],
    additions: u32,
    /// The sum of the infinities and NaNs, in which order does not matter.
    non_finite: f64,
}

impl Default for ExactSum {
    fn default() -> Self {
        Self { digits: [0; DIGITS], additions: 0, non_finite: 0.0 }
    }
}

impl ExactSum {
    #[inline]
    pub(crate) fn add(&mut self, value: f64) {
        if !value.is_finite() {
            self.non_finite += value;
            return;
        }
        let bits = value.to_bits();
        let exponent = (bits >> 52 & 0x7ff) as usize;
        let mantissa = bits & ((1 << 52) - 1) | u64::from(exponent != 0) << 52;
        let (digit, shift) = (exponent.max(1) / 32, exponent.max(1) % 32);
        let sign = bits as i64 >> 63;
        let signed = |magnitude: u64| (magnitude as i64 ^ sign) - sign;
        self.digits[digit] += signed(mantissa << shift & 0xffff_ffff);
        self.digits[digit + 1] += signed(mantissa >> (32 - shift));
        self.additions += 1;
        if self.additions == ADDITIONS_BETWEEN_CARRIES {
            self.carry();
        }
    }

    pub(crate) fn merge(mut self, mut other: Self) -> Self {
        other.carry();
        self.digits.iter_mut().zip(other.digits).for_each(|(ours, theirs)| *ours += theirs);
        self.non_finite += other.non_finite;
        self.carry();
        self
    }

    /// Brings every digit but the top one, which keeps the sign, into 0..2³².
    fn carry(&mut self) {
        for digit in 0..DIGITS - 1 {
            self.digits[digit + 1] += self.digits[digit] >> 32;
            self.digits[digit] &= 0xffff_ffff;
        }
        self.additions = 0;
    }

    /// The nearest `f64`, ties to even.
    pub(crate) fn value(mut self) -> f64 {
        if self.non_finite != 0.0 {
            return if self.non_finite.is_nan() { f64::NAN } else { self.non_finite };
        }
        self.carry();
        if self.digits[DIGITS - 1] < 0 {
            self.digits.iter_mut().for_each(|digit| *digit = -*digit);
            return -self.value();
        }
        let Some(top) = self.digits.iter().rposition(|&digit| digit != 0) else { return 0.0 };

        // The top three digits hold the 53 bits to keep; the rest can only break a tie.
        let (below, leading) = self.digits[..=top].split_at(top.saturating_sub(2));
        let leading = leading.iter().rev().fold(0, |bits, &digit| bits << 32 | digit as u128);
        let dropped = (u128::BITS - leading.leading_zeros()).saturating_sub(53).max(1);
        let (kept, rest) = ((leading >> dropped) as u64, leading & ((1 << dropped) - 1));
        let half = 1 << (dropped - 1);
        let breaks_tie = kept & 1 == 1 || below.iter().any(|&digit| digit != 0);
        let rounded = kept + u64::from(rest > half || (rest == half && breaks_tie));

        // Adding, not or-ing, lets the mantissa's leading bit complete the exponent.
        let exponent = 32 * below.len() as u64 + u64::from(dropped);
        f64::from_bits((((exponent - 1) << 52) + rounded).min(f64::INFINITY.to_bits()))
    }
}

#[cfg(test)]
mod tests {
    use super::ExactSum;
    use crate::base::Rng;

    fn sum(values: &[f64]) -> ExactSum {
        let mut sum = ExactSum::default();
        values.iter().for_each(|&value| sum.add(value));
        sum
    }

    #[test]
    fn two_values_round_as_the_hardware_does() {
        let mut rng = Rng::new(0, 0, "pairs");
        for _ in 0..50_000 {
            let a = f64::from_bits(rng.bits() >> (rng.below(8) / 7 * 11));
            let b = a * (rng.uniform() - 0.5) * 0.5f64.powi(rng.below(70) as i32 - 3);
            if a.is_finite() {
                assert_eq!(sum(&[a, b]).value(), a + b, "{a:e} + {b:e}");
            }
        }
    }

    #[test]
    fn many_values_equal_an_integer_sum_however_they_are_split() {
        let mut rng = Rng::new(0, 0, "many");
        let whole: Vec<i128> =
            (0..10_000).map(|_| i128::from(rng.bits() as i64 >> 11) << rng.below(50)).collect();
        let values: Vec<f64> = whole.iter().map(|&value| value as f64).collect();
        for split in [0, 1, 1023, 5000] {
            let total = sum(&values[split..]).merge(sum(&values[..split])).value();
            assert_eq!(total, whole.iter().sum::<i128>() as f64);
        }
    }

    #[test]
    fn extremes_are_exact() {
        assert_eq!(sum(&[f64::MAX, f64::MAX, 5e-324, -f64::MAX, -f64::MAX]).value(), 5e-324);
        assert_eq!(sum(&[1.0, 2f64.powi(-53), 1e-300]).value(), 1.0 + f64::EPSILON);
        assert_eq!(sum(&[-f64::MAX; 5000]).value(), f64::NEG_INFINITY);
        assert_eq!(sum(&[f64::INFINITY, 1.0]).value(), f64::INFINITY);
        assert!(sum(&[f64::INFINITY, f64::NEG_INFINITY]).value().is_nan());
    }
}
