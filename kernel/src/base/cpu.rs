//! Two instructions that safe Rust does not offer. Both are harmless for any argument.
#![allow(unsafe_code)]

/// Starts loading a value into the cache, so that many cache misses overlap. The pointer may dangle.
#[inline(always)]
pub fn prefetch<T>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    if size_of::<T>() != 0 {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has SSE, and a prefetch never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(value.cast()) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// The top bit of each byte.
#[inline]
pub(crate) fn top_bits(bytes: &[u8; 64]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    let sixteen = |bytes: &[u8; 16]| {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8};
        // SAFETY: every x86-64 has SSE2, and the load may be unaligned.
        unsafe { _mm_movemask_epi8(_mm_loadu_si128(bytes.as_ptr().cast())) as u64 }
    };
    #[cfg(not(target_arch = "x86_64"))]
    let sixteen =
        |bytes: &[u8; 16]| bytes.iter().rev().fold(0, |bits, &it| bits << 1 | u64::from(it >> 7));
    bytes.as_chunks().0.iter().rev().fold(0, |bits, bytes| bits << 16 | sixteen(bytes))
}
