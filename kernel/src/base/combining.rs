//! Sums and comparisons of the fields of events that are combined.
//!
//! Invariant: no result depends on the order of the values, so the events need not be put in one.

use std::cmp::Ordering;

use glam::{DVec2, DVec3, IVec2, IVec3, UVec2, UVec3, Vec2, Vec3};

use super::{Entity, ExactSum, Key};

/// Makes one event of a number of them, at least one, which a function gives by position.
pub type Combiner<E> = for<'a> fn(usize, &dyn Fn(usize) -> &'a E) -> E;

/// The same, but makes one or two events that can be combined with further ones, and give what the
/// originals would. `None` if there are no such.
pub type Condenser<E> = for<'a> fn(usize, &dyn Fn(usize) -> &'a E) -> Option<(E, Option<E>)>;

/// A field of an event with `combine = sum`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be added up in an event with `combine = sum`",
    note = "its fields must be numbers, or vectors or arrays of numbers"
)]
pub trait Summable: Copy {
    /// `None` if the type cannot hold it.
    fn sum(terms: impl Iterator<Item = Self> + Clone) -> Option<Self>;

    /// Two terms with exactly that sum, and whether the second is anything but 0. `None` if there are no such.
    fn split(terms: impl Iterator<Item = Self> + Clone) -> Option<([Self; 2], bool)>;
}

/// A field of an event with `combine = min` or `max`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared in an event with `combine = min` or `max`",
    note = "its fields must be numbers, `bool`s, `Key`s or `Entity`s, or vectors or arrays of those"
)]
pub trait Comparable: Copy {
    /// Only values that nobody can tell apart are equal.
    fn compare(self, other: Self) -> Ordering;
}

macro_rules! summable_integers {
    ($($T:ty),*) => {$(
        impl Summable for $T {
            #[inline]
            fn sum(terms: impl Iterator<Item = Self> + Clone) -> Option<Self> {
                terms.map(|term| term as i128).sum::<i128>().try_into().ok()
            }

            fn split(terms: impl Iterator<Item = Self> + Clone) -> Option<([Self; 2], bool)> {
                Some(([Summable::sum(terms)?, 0], false))
            }
        }
    )*};
}

summable_integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

macro_rules! comparable_by_order {
    ($($T:ty),*) => {$(
        impl Comparable for $T {
            #[inline]
            fn compare(self, other: Self) -> Ordering {
                self.cmp(&other)
            }
        }
    )*};
}

comparable_by_order!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, bool, Key, Entity);

macro_rules! floats {
    ($($T:ty),*) => {$(
        impl Summable for $T {
            #[inline]
            fn sum(terms: impl Iterator<Item = Self> + Clone) -> Option<Self> {
                Some(exact_sum(terms.map(f64::from)) as Self)
            }

            fn split(terms: impl Iterator<Item = Self> + Clone) -> Option<([Self; 2], bool)> {
                let less = |taken: [Self; 2]| {
                    exact_sum(terms.clone().chain(taken.map(|it| -it)).map(f64::from))
                };
                let high = less([0.0; 2]) as Self;
                let low = less([high, 0.0]) as Self;
                (less([high, low]) == 0.0).then_some(([high, low], low != 0.0))
            }
        }

        /// The sign of a NaN differs between processors, so any NaN is above all numbers.
        impl Comparable for $T {
            #[inline]
            fn compare(self, other: Self) -> Ordering {
                match (self.is_nan(), other.is_nan()) {
                    (false, false) => self.total_cmp(&other),
                    (ours, theirs) => ours.cmp(&theirs),
                }
            }
        }
    )*};
}

floats!(f32, f64);

impl<T: Summable, const N: usize> Summable for [T; N] {
    #[inline]
    fn sum(terms: impl Iterator<Item = Self> + Clone) -> Option<Self> {
        let mut sums = terms.clone().next()?;
        for (at, sum) in sums.iter_mut().enumerate() {
            *sum = T::sum(terms.clone().map(move |term| term[at]))?;
        }
        Some(sums)
    }

    fn split(terms: impl Iterator<Item = Self> + Clone) -> Option<([Self; 2], bool)> {
        let (mut both, mut needs_both) = ([terms.clone().next()?; 2], false);
        for at in 0..N {
            let ([high, low], is_split) = T::split(terms.clone().map(move |term| term[at]))?;
            (both[0][at], both[1][at], needs_both) = (high, low, needs_both | is_split);
        }
        Some((both, needs_both))
    }
}

impl<T: Comparable, const N: usize> Comparable for [T; N] {
    #[inline]
    fn compare(self, other: Self) -> Ordering {
        (0..N).fold(Ordering::Equal, |order, at| order.then_with(|| self[at].compare(other[at])))
    }
}

macro_rules! vectors {
    ($($T:ty),*) => {$(
        impl Summable for $T {
            #[inline]
            fn sum(terms: impl Iterator<Item = Self> + Clone) -> Option<Self> {
                Summable::sum(terms.map(|term| term.to_array())).map(Self::from_array)
            }

            fn split(terms: impl Iterator<Item = Self> + Clone) -> Option<([Self; 2], bool)> {
                let (both, needs_both) = Summable::split(terms.map(|term| term.to_array()))?;
                Some((both.map(Self::from_array), needs_both))
            }
        }

        impl Comparable for $T {
            #[inline]
            fn compare(self, other: Self) -> Ordering {
                self.to_array().compare(other.to_array())
            }
        }
    )*};
}

vectors!(Vec2, Vec3, DVec2, DVec3, IVec2, IVec3, UVec2, UVec3);

/// The value of an [`ExactSum`]. A few terms mostly add up exactly in two floats, which is far quicker.
#[inline]
fn exact_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let (mut high, mut low, mut is_exact) = (0.0, 0.0, true);
    for term in terms.clone() {
        let (error, lost);
        (high, error) = two_sum(high, term);
        (low, lost) = two_sum(low, error);
        is_exact &= lost == 0.0;
    }
    if is_exact {
        return high + low;
    }
    let mut sum = ExactSum::default();
    terms.for_each(|term| sum.add(term));
    sum.value()
}

/// The rounded sum, and exactly what the rounding took from it (Knuth's method). An overflow gives a NaN.
#[inline]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn the_quick_sum_has_the_bits_of_the_exact_one() {
        let mut rng = Rng::new(0, 0, "terms");
        let rare = [0.0, -0.0, f64::MAX, -f64::MAX, f64::INFINITY, 5e-324];
        for _ in 0..if cfg!(miri) { 20 } else { 20_000 } {
            let (count, spread) = (1 + rng.below(6), 1 + rng.below(200));
            let term = |_| match rng.below(60) as usize {
                at @ ..6 => rare[at],
                _ => (rng.uniform() - 0.5) * 2f64.powi(rng.below(spread) as i32),
            };
            let terms: Vec<f64> = (0..count).map(term).collect();
            let mut exact = ExactSum::default();
            terms.iter().for_each(|&term| exact.add(term));
            let quick = exact_sum(terms.iter().copied());
            assert_eq!(quick.to_bits(), exact.value().to_bits(), "{terms:?}");
        }
    }
}
