//! An `f64` whose functions give the same bits on every machine, for `rand_distr` to compute with.
//!
//! On a plain `f64` that crate calls the system's own `exp` and `ln`, as soon as any crate of the program
//! turns on the feature `std` of `num-traits`. Here they are always those of `libm`, which is plain Rust.

use std::num::FpCategory;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use rand_core::Rng;
use rand_distr::num_traits::{Float, FloatConst, Num, NumCast, One, ToPrimitive, Zero};
use rand_distr::{Distribution, Exp1, Open01, StandardNormal, StandardUniform};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Portable(pub(super) f64);

impl Distribution<Portable> for StandardUniform {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Portable {
        Portable((rng.next_u64() >> 11) as f64 / (1u64 << 53) as f64)
    }
}

impl Distribution<Portable> for Open01 {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Portable {
        Portable(((rng.next_u64() >> 12) as f64 + 0.5) / (1u64 << 52) as f64)
    }
}

impl Distribution<Portable> for Exp1 {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Portable {
        -Distribution::<Portable>::sample(&Open01, rng).ln()
    }
}

/// Marsaglia's polar method.
impl Distribution<Portable> for StandardNormal {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Portable {
        loop {
            let [x, y] =
                [(); 2].map(|()| 2.0 * Distribution::<Portable>::sample(&Open01, rng).0 - 1.0);
            let square = x * x + y * y;
            if square < 1.0 {
                return Portable(x * (-2.0 * libm::log(square) / square).sqrt());
            }
        }
    }
}

/// Methods of one number, or of two, that hand the work to a function of `f64`s.
macro_rules! forward {
    (one: $($name:ident $function:path),+) => {$(
        fn $name(self) -> Self { Self($function(self.0)) }
    )+};
    (two: $($name:ident $function:path),+) => {$(
        fn $name(self, other: Self) -> Self { Self($function(self.0, other.0)) }
    )+};
    (tests: $($name:ident),+) => {$(
        fn $name(self) -> bool { self.0.$name() }
    )+};
    (constants from $Trait:ident: $($name:ident),+) => {$(
        fn $name() -> Self { Self(<f64 as $Trait>::$name()) }
    )+};
    (operators: $($Trait:ident $name:ident),+) => {$(
        impl $Trait for Portable {
            type Output = Self;
            forward!(two: $name $Trait::$name);
        }
    )+};
}

forward!(operators: Add add, Sub sub, Mul mul, Div div, Rem rem);

impl Neg for Portable {
    type Output = Self;
    forward!(one: neg Neg::neg);
}

impl Float for Portable {
    forward!(constants from Float: nan, infinity, neg_infinity, neg_zero, min_value, min_positive_value, max_value, epsilon);
    forward!(tests: is_nan, is_infinite, is_finite, is_normal, is_sign_positive, is_sign_negative);
    forward!(one: floor f64::floor, ceil f64::ceil, round f64::round, trunc f64::trunc, fract f64::fract);
    forward!(one: abs f64::abs, signum f64::signum, recip f64::recip, sqrt f64::sqrt, cbrt libm::cbrt);
    forward!(one: exp libm::exp, exp2 libm::exp2, exp_m1 libm::expm1);
    forward!(one: ln libm::log, log2 libm::log2, log10 libm::log10, ln_1p libm::log1p);
    forward!(one: sin libm::sin, cos libm::cos, tan libm::tan, asin libm::asin, acos libm::acos, atan libm::atan);
    forward!(one: sinh libm::sinh, cosh libm::cosh, tanh libm::tanh, asinh libm::asinh, acosh libm::acosh, atanh libm::atanh);
    forward!(two: powf libm::pow, max libm::fmax, min libm::fmin, abs_sub libm::fdim, hypot libm::hypot, atan2 libm::atan2);

    fn powi(self, exponent: i32) -> Self {
        self.powf(Self(exponent.into()))
    }

    fn log(self, base: Self) -> Self {
        self.ln() / base.ln()
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(libm::fma(self.0, factor.0, term.0))
    }

    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    fn classify(self) -> FpCategory {
        self.0.classify()
    }

    fn integer_decode(self) -> (u64, i16, i8) {
        Float::integer_decode(self.0)
    }
}

impl FloatConst for Portable {
    forward!(constants from FloatConst: E, PI, SQRT_2, LN_2, LN_10, LOG2_E, LOG10_E, FRAC_1_SQRT_2, FRAC_2_SQRT_PI);
    forward!(constants from FloatConst: FRAC_1_PI, FRAC_2_PI, FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, FRAC_PI_8);
}

impl Zero for Portable {
    forward!(constants from Zero: zero);

    fn is_zero(&self) -> bool {
        self.0 == 0.0
    }
}

impl One for Portable {
    forward!(constants from One: one);
}

impl Num for Portable {
    type FromStrRadixErr = <f64 as Num>::FromStrRadixErr;

    fn from_str_radix(text: &str, radix: u32) -> Result<Self, Self::FromStrRadixErr> {
        f64::from_str_radix(text, radix).map(Self)
    }
}

impl NumCast for Portable {
    fn from<T: ToPrimitive>(number: T) -> Option<Self> {
        number.to_f64().map(Self)
    }
}

impl ToPrimitive for Portable {
    fn to_i64(&self) -> Option<i64> {
        self.0.to_i64()
    }

    fn to_u64(&self) -> Option<u64> {
        self.0.to_u64()
    }

    fn to_f64(&self) -> Option<f64> {
        Some(self.0)
    }
}
