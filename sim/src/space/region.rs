//! The box in which positions lie, and the way from one to another.

use throng::Fields;

use super::{Real, Vector};
use crate::io::{Error, Result};

/// A box, each of whose axes is periodic or bounded.
///
/// Along a periodic axis, a position outside the box stands for its image inside. Along a bounded
/// one it stands for itself: searches still find it, though slowly if many lie far outside.
#[derive(Fields, Clone, Copy, Debug, Default, PartialEq)]
pub struct Space<V> {
    low: V,
    high: V,
    periodic: [bool; 3],
}

impl<V: Vector> Space<V> {
    /// The box between two corners, periodic along every axis.
    pub fn periodic(low: V, high: V) -> Result<Self> {
        Self::new(low, high, &[true; 3][..V::AXES])
    }

    /// The box between two corners, periodic along no axis.
    pub fn bounded(low: V, high: V) -> Result<Self> {
        Self::new(low, high, &[false; 3][..V::AXES])
    }

    /// The box between two corners, with whether each axis is periodic.
    pub fn new(low: V, high: V, periodic: &[bool]) -> Result<Self> {
        if periodic.len() != V::AXES {
            let (axes, given) = (V::AXES, periodic.len());
            return Err(Error::Usage(format!("a box has {axes} axes, but {given} were given")));
        }
        let periodic = std::array::from_fn(|axis| periodic.get(axis) == Some(&true));
        let sides = high - low;
        if !sides.is_finite() || (0..V::AXES).any(|axis| sides[axis].into() <= 0.0) {
            return Err(Error::Usage(format!(
                "a box from {low} to {high} has no finite, positive length along some axis"
            )));
        }
        Ok(Self { low, high, periodic })
    }

    /// The corner with the lowest coordinates.
    #[inline(always)]
    pub fn low(&self) -> V {
        self.low
    }

    /// The corner with the highest coordinates.
    #[inline(always)]
    pub fn high(&self) -> V {
        self.high
    }

    /// The length along each axis.
    #[inline(always)]
    pub fn sides(&self) -> V {
        self.high - self.low
    }

    /// Whether the axis, counted from 0, is periodic.
    #[inline(always)]
    pub fn is_periodic(&self, axis: usize) -> bool {
        self.periodic.get(axis) == Some(&true)
    }

    /// The image of `position` that lies from `low` to below `high` along the periodic axes.
    #[inline(always)]
    pub fn wrap(&self, position: V) -> V {
        V::from_fn(
            #[inline(always)]
            |axis| {
                let (value, low, high) = (position[axis], self.low[axis], self.high[axis]);
                let is_outside = value < low || value >= high;
                if is_outside && self.periodic[axis] { wrapped(value, low, high) } else { value }
            },
        )
    }

    /// The shortest way from one position to another. Swapping them negates it exactly.
    #[inline(always)]
    pub fn offset(&self, from: V, to: V) -> V {
        self.image_finder(self.wrap(from)).offset_to(self.wrap(to))
    }

    #[inline(always)]
    pub(super) fn image_finder(&self, wrapped: V) -> ImageFinder<V> {
        let (real, sides) = (V::Real::from_f64, self.sides());
        let half = V::from_fn(|axis| match self.periodic[axis] {
            true => sides[axis] * real(0.5),
            false => real(f64::INFINITY),
        });
        let is_high = |axis| wrapped[axis] - self.low[axis] > half[axis];
        let period = V::from_fn(|axis| if is_high(axis) { -sides[axis] } else { sides[axis] });
        ImageFinder { position: wrapped, half, period }
    }
}

/// A value just below `low` may round to `high`, which is outside again.
#[cold]
#[inline(never)]
fn wrapped<R: Real>(value: R, low: R, high: R) -> R {
    let above_low = (value.into() - low.into()).rem_euclid((high - low).into());
    let image = R::from_f64(low.into() + above_low);
    if image >= high { low } else { image }
}

/// A wrapped position, with what it takes to find the nearest image of another without a branch.
#[derive(Clone, Copy)]
pub(super) struct ImageFinder<V> {
    position: V,
    /// Half of each side, or infinity along a bounded axis.
    half: V,
    /// Each side, with the sign of the way to whatever is further than half of it.
    period: V,
}

impl<V: Vector> ImageFinder<V> {
    #[inline(always)]
    pub(super) fn offset_to(&self, wrapped: V) -> V {
        let straight = wrapped - self.position;
        let is_far = |axis| straight[axis].abs() > self.half[axis];
        straight - V::from_fn(|axis| self.period[axis].or_zero(is_far(axis)))
    }
}
