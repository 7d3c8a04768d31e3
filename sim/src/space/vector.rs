//! The kinds of position: two or three coordinates, in `f32` or `f64`.

use std::fmt::{Debug, Display};
use std::ops::{Add, Index, Mul, Neg, Sub};

use throng::Fields;
use throng::glam::{DVec2, DVec3, Vec2, Vec3};

mod sealed {
    pub trait Sealed {}
}

/// `f32` or `f64`. It is sealed.
pub trait Real:
    sealed::Sealed
    + Copy
    + Debug
    + Default
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + Send
    + Sync
    + 'static
{
    #[doc(hidden)]
    const EPSILON: f64;
    #[doc(hidden)]
    const MIN_POSITIVE: f64;

    /// The nearest value.
    #[doc(hidden)]
    fn from_f64(value: f64) -> Self;

    /// The value if `keep`, and otherwise 0, without a branch.
    #[doc(hidden)]
    fn or_zero(self, keep: bool) -> Self;

    /// The bits that are set in the value and in as many of the mask's.
    #[doc(hidden)]
    fn masked(self, mask: u64) -> Self;

    /// The value without its sign.
    #[doc(hidden)]
    fn abs(self) -> Self;
}

/// `Vec2`, `Vec3`, `DVec2` or `DVec3`. It is sealed.
pub trait Vector:
    sealed::Sealed
    + Fields
    + Copy
    + Debug
    + Default
    + Display
    + Index<usize, Output = Self::Real>
    + Sub<Output = Self>
    + Send
    + Sync
    + 'static
{
    /// The type of a coordinate.
    type Real: Real;
    /// How many coordinates it has.
    const AXES: usize;

    /// The vector that has `coordinate(axis)` along each axis.
    #[doc(hidden)]
    fn from_fn(coordinate: impl Fn(usize) -> Self::Real) -> Self;

    /// The squares of its coordinates, added from the first to the last.
    #[doc(hidden)]
    fn length_squared(self) -> Self::Real;

    /// Whether no coordinate is NaN or infinite.
    #[doc(hidden)]
    fn is_finite(self) -> bool;
}

/// The same point in three `f64`s.
#[inline(always)]
pub(crate) fn widened<V: Vector>(point: V) -> DVec3 {
    Vector::from_fn(|axis| if axis < V::AXES { point[axis].into() } else { 0.0 })
}

macro_rules! vectors {
    ($($real:ident: $($Vector:ident [$($axis:literal)+]),+;)+) => {$(
        impl sealed::Sealed for $real {}

        impl Real for $real {
            const EPSILON: f64 = $real::EPSILON as f64;
            const MIN_POSITIVE: f64 = $real::MIN_POSITIVE as f64;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn or_zero(self, keep: bool) -> Self {
                Self::from_bits(self.to_bits() & if keep { !0 } else { 0 })
            }

            #[inline(always)]
            fn masked(self, mask: u64) -> Self {
                Self::from_bits((self.to_bits() as u64 & mask) as _)
            }

            #[inline(always)]
            fn abs(self) -> Self {
                $real::abs(self)
            }
        }

        $(impl sealed::Sealed for $Vector {}

        impl Vector for $Vector {
            type Real = $real;
            const AXES: usize = [$($axis),+].len();

            #[inline(always)]
            fn from_fn(coordinate: impl Fn(usize) -> $real) -> Self {
                Self::new($(coordinate($axis)),+)
            }

            #[inline(always)]
            fn length_squared(self) -> $real {
                self.dot(self)
            }

            #[inline(always)]
            fn is_finite(self) -> bool {
                $Vector::is_finite(self)
            }
        })+
    )+};
}

vectors! {
    f32: Vec2 [0 1], Vec3 [0 1 2];
    f64: DVec2 [0 1], DVec3 [0 1 2];
}
