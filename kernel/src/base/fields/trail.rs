//! Finding out whether a value lies in memory just as it is encoded, so that its bytes can be copied.
//!
//! Invariant: only a number advances a trail, and only if it lies where the last one ended. So a trail that
//! covers a value proves that it has no padding, and that any bytes make a valid one.

use std::mem::needs_drop;
use std::ptr;

use super::Fields;

/// The address at which the next number has to lie.
pub struct Trail(usize);

impl Trail {
    /// Whether `value` is nothing but numbers, in the order and with the bytes of its encoding.
    pub(crate) fn covers<T: Fields>(value: &T) -> bool {
        let start = ptr::from_ref(value).addr();
        let end = value.follow_numbers(Self(start)).map(|trail| trail.0);
        cfg!(target_endian = "little") && !needs_drop::<T>() && end == Some(start + size_of::<T>())
    }

    /// Passes a primitive number, which is encoded as an `E`.
    #[inline]
    pub(super) fn past<E, T>(self, number: &T) -> Option<Self> {
        let is_next = ptr::from_ref(number).addr() == self.0 && size_of::<T>() == size_of::<E>();
        is_next.then_some(Self(self.0 + size_of::<T>()))
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, Mat2, Quat, Vec3, Vec3A};

    use super::*;
    use crate::base::Key;

    #[derive(Fields, Default)]
    #[repr(C)]
    struct Pair<A, B>(A, B);

    #[derive(Fields, Default)]
    #[expect(dead_code, reason = "only its layout matters")]
    struct Cached(u32, #[field(cache)] u32);

    #[derive(Fields, Default)]
    struct Started(u32, #[field(runtime)] u32);

    #[derive(Fields)]
    enum One {
        Only(u32),
    }

    fn is_covered<T: Fields + Default>() -> bool {
        Trail::covers(&T::default())
    }

    #[test]
    fn only_numbers_without_gaps_count_as_their_own_encoding() {
        assert!(is_covered::<Pair<Vec3, i32>>() && is_covered::<Pair<DVec2, Pair<f32, u32>>>());
        assert!(is_covered::<Quat>() && is_covered::<Mat2>() && Trail::covers(&Key(1)));
        assert!(!is_covered::<Pair<u8, u32>>() && !is_covered::<Pair<u32, u8>>());
        assert!(!is_covered::<Pair<u8, bool>>() && !is_covered::<Vec3A>());
        assert!(!is_covered::<Cached>() && !is_covered::<Started>());
        assert!(!is_covered::<[u8; 2]>() && !is_covered::<Box<u64>>());
        assert!(!Trail::covers(&One::Only(1)));
    }
}
