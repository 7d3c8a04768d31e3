//! Instructions that safe Rust does not offer: some that are harmless for any argument, and wider vectors.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::LazyLock;

pub(crate) const LINE_BYTES: usize = 64;
/// How many numbers [`Wide::list_ones`] may write past its last: the `u16`s in a vector of AVX-512.
pub(crate) const SPARE_NUMBERS: usize = 32;

/// Starts loading a value into the cache, so that many cache misses overlap. The pointer may dangle.
#[inline(always)]
pub fn prefetch<T>(value: *const T) {
    prefetch_into::<T, true>(value);
}

/// The same, but only into the second-level cache. That leaves the first to what is in use, and is quicker for long
/// runs of loads from memory. It does nothing for a value that is already there.
#[inline(always)]
pub(crate) fn prefetch_far<T>(value: *const T) {
    prefetch_into::<T, false>(value);
}

#[inline(always)]
fn prefetch_into<T, const FIRST_LEVEL: bool>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    if size_of::<T>() != 0 {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 has SSE, and a prefetch never faults.
        let load = |byte| unsafe {
            match FIRST_LEVEL {
                true => _mm_prefetch::<_MM_HINT_T0>(value.cast::<i8>().wrapping_add(byte)),
                false => _mm_prefetch::<_MM_HINT_T1>(value.cast::<i8>().wrapping_add(byte)),
            }
        };
        load(0);
        // In an array, such values may lie across two lines.
        if !size_of::<T>().is_power_of_two() {
            load(size_of::<T>() - 1);
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// Starts taking a cache line from other cores that have read it. A write would wait for that, and writes
/// overlap little. The pointer may dangle.
#[inline(always)]
fn prefetch_to_write(byte: *const u8) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: it changes no memory, and no address makes it fault. Since 2006, x86-64 processors that lack it skip it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) byte, options(nostack, preserves_flags, readonly));
    }
    #[cfg(not(all(target_arch = "x86_64", not(miri))))]
    let _ = byte;
}

/// Gets ready to overwrite values that other threads have read.
#[inline]
pub(crate) fn reclaim<T>(values: &[T]) {
    let start = values.as_ptr().cast::<u8>();
    (0..size_of_val(values))
        .step_by(LINE_BYTES)
        .for_each(|at| prefetch_to_write(start.wrapping_add(at)));
}

/// Pushes to a list that other threads have read before it was cleared, and gets ready for later pushes.
#[inline(always)]
pub(crate) fn push_reclaiming<T>(list: &mut Vec<T>, value: T) {
    #[cold]
    fn reclaim_later<T>(list: &mut Vec<T>, stride: usize) {
        let room = list.spare_capacity_mut();
        reclaim(&room[room.len().min(2 * stride)..room.len().min(3 * stride)]);
    }
    list.push(value);
    let stride = (16 * LINE_BYTES / size_of::<T>().max(1)).next_power_of_two();
    if size_of::<T>() != 0 && list.len().is_multiple_of(stride) {
        reclaim_later(list, stride);
    }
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

/// Proof that the processor has AVX2 with the instructions on bits that came with it, and perhaps AVX-512 too.
#[derive(Clone, Copy)]
pub(crate) struct Wide {
    has_avx512: bool,
}

impl Wide {
    /// `None` if the processor lacks AVX2.
    #[inline]
    pub(crate) fn widest() -> Option<Self> {
        static WIDEST: LazyLock<Option<Wide>> = LazyLock::new(Wide::detect);
        *WIDEST
    }

    /// The same, without AVX-512.
    #[cfg(test)]
    pub(crate) fn up_to_avx2() -> Option<Self> {
        Self::widest().map(|_| Self { has_avx512: false })
    }

    /// AVX-512 from before VBMI2 is left out, since it lowers the clock for all code.
    fn detect() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        return (is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt"))
        .then(|| Self {
            has_avx512: is_x86_feature_detected!("avx512vbmi2")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl"),
        });
        #[cfg(not(target_arch = "x86_64"))]
        None
    }

    /// Whether it has `avx512vbmi2`, `avx512dq` and `avx512vl`. Then vectors multiply 64-bit numbers.
    #[inline]
    pub(crate) fn has_avx512(self) -> bool {
        self.has_avx512
    }

    /// Lists the numbers of the set bits of some `words`, counted from `first`, and returns how many. `None` without
    /// AVX-512. The `list` needs room for [`SPARE_NUMBERS`] more, which it overwrites.
    #[inline]
    pub(crate) fn list_ones(self, words: &[u64], first: u16, list: &mut [u16]) -> Option<usize> {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx512 {
            // SAFETY: `Wide` is proof of the instructions.
            return Some(unsafe { compress(words, first, list) });
        }
        let _ = (words, first, list);
        None
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512vbmi2,popcnt")]
fn compress(words: &[u64], first: u16, list: &mut [u16]) -> usize {
    use std::arch::x86_64::{
        _mm512_add_epi16, _mm512_loadu_epi16, _mm512_maskz_compress_epi16, _mm512_set1_epi16,
        _mm512_storeu_epi16,
    };
    let positions: [i16; SPARE_NUMBERS] = std::array::from_fn(|at| at as i16);
    // SAFETY: it has the 64 bytes of a vector, which need no alignment.
    let positions = unsafe { _mm512_loadu_epi16(positions.as_ptr()) };
    let (mut numbers, mut count) =
        (_mm512_add_epi16(positions, _mm512_set1_epi16(first as i16)), 0);
    for &word in words {
        for bits in [word as u32, (word >> 32) as u32] {
            let room = list[count..][..SPARE_NUMBERS].as_mut_ptr().cast();
            // SAFETY: as above.
            unsafe { _mm512_storeu_epi16(room, _mm512_maskz_compress_epi16(bits, numbers)) };
            numbers = _mm512_add_epi16(numbers, _mm512_set1_epi16(32));
            count += bits.count_ones() as usize;
        }
    }
    count
}

thread_local! {
    static IS_BASELINE_ONLY: Cell<bool> = const { Cell::new(false) };
}

/// Tells code that is given no world what the system which is about to run on this thread may use.
#[inline]
pub(crate) fn keep_to_baseline(is_baseline_only: bool) {
    IS_BASELINE_ONLY.set(is_baseline_only);
}

/// Whether the last system to begin on this thread was kept from wider vectors.
pub fn is_baseline_only() -> bool {
    IS_BASELINE_ONLY.get()
}

/// Calls `work`, which is compiled twice: for the baseline, and for AVX2. Mark it `#[inline(always)]`.
/// What the compiler does not inline into it stays on the baseline.
#[inline(always)]
pub fn vectorised<T>(is_baseline_only: bool, work: impl FnOnce() -> T) -> T {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
    if !is_baseline_only && Wide::widest().is_some() {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has all four.
        return unsafe { with_avx2(work) };
    }
    let _ = is_baseline_only;
    work()
}

/// The same, with AVX-512 too. That suits a loop over whole runs of numbers, and is the only way to multiply
/// 64-bit ones in vectors. It slows a loop that writes numbers some way apart.
#[inline(always)]
pub fn vectorised_widest<T>(is_baseline_only: bool, work: impl FnOnce() -> T) -> T {
    with_widest(Wide::widest().filter(|_| !is_baseline_only), work)
}

#[inline(always)]
pub(super) fn with_widest<T>(wide: Option<Wide>, work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if wide.is_some_and(|wide| wide.has_avx512) {
        #[target_feature(enable = "avx512dq,avx512vl,bmi1,bmi2,popcnt")]
        fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `Wide` is proof of them all.
        return unsafe { with_avx512(work) };
    }
    vectorised(wide.is_none(), work)
}

#[cfg(test)]
mod tests {
    use super::{SPARE_NUMBERS, Wide};
    use crate::base::bits::ones;

    #[test]
    fn vectors_list_the_same_bits_as_a_loop_up_to_the_last_number() {
        let words = [0, u64::MAX, 1, 0x8000_0001_8000_0000, 0x1234_5678_9abc_def1, 1 << 63];
        let first = u16::MAX - (64 * words.len() as u16 - 1);
        let numbers =
            (0..).zip(words).flat_map(|(at, word)| ones(word).map(move |bit| 64 * at + bit));
        let expected = Vec::from_iter(numbers.map(|number| first + number as u16));
        for wide in [Wide::up_to_avx2(), Wide::widest()].into_iter().flatten() {
            let mut list = vec![0; expected.len() + SPARE_NUMBERS];
            let listed = wide.list_ones(&words, first, &mut list).map(|count| &list[..count]);
            assert_eq!(listed, wide.has_avx512().then_some(&expected[..]));
        }
    }
}
