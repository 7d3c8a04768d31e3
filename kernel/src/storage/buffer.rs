//! The memory of one column: aligned, untyped and growable. Other long lists grow in the same way.
//!
//! A buffer does not know which of its cells hold a value. Its table does, and drops them.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::mem::{self, MaybeUninit};
use std::ptr::{self, NonNull};
use std::slice;

use crate::base::{fill, overwrite};

/// A cache line, and enough for any vector instruction.
const ALIGNMENT: usize = 64;
/// Addresses that are a multiple of this apart share a few lines of the first cache, and a load from one may wait for
/// a store to the other. Allocators start large blocks alike, so that would befall a row's cells in all its columns.
const PERIOD: usize = 4096;
/// Shorter buffers start where they are allocated, and so waste no memory.
const LEAST_STAGGERED: usize = 16 * PERIOD;

pub(crate) struct Buffer {
    data: NonNull<u8>,
    /// The size of a cell.
    stride: usize,
    /// What it was allocated with. If its size is zero, `data` dangles, but is aligned.
    allocation: Layout,
    /// The bytes of the allocation that lie before `data`.
    gap: usize,
}

// SAFETY: a buffer owns its memory, and holds only components, which are `Send`.
unsafe impl Send for Buffer {}
// SAFETY: components are `Sync`, and `&Buffer` gives out nothing but raw pointers.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub(crate) fn new(cell: Layout) -> Self {
        let allocation = Layout::from_size_align(0, cell.align().max(ALIGNMENT))
            .expect("the larger of two alignments is an alignment");
        Self { data: allocation.dangling_ptr(), stride: cell.size(), allocation, gap: 0 }
    }

    /// Makes room for `capacity` cells, keeping every byte. `None` if there is no such memory.
    ///
    /// Long buffers with near `number`s start at different places in a [`PERIOD`].
    pub(crate) fn grow(&mut self, capacity: usize, number: usize) -> Option<()> {
        let (size, bytes) = (self.stride.checked_mul(capacity)?, self.allocation.size() - self.gap);
        if size > bytes {
            let align = self.allocation.align();
            // An odd step reaches every line, and keeps near numbers far apart.
            let gap = if size < LEAST_STAGGERED { 0 } else { number % 64 * 11 * align % PERIOD };
            let allocation = Layout::from_size_align(size.checked_add(gap)?, align).ok()?;
            // SAFETY: the layout is valid, and longer than the gap.
            let data = unsafe { NonNull::new(alloc::alloc(allocation))?.add(gap) };
            let old = mem::replace(self, Self { data, stride: self.stride, allocation, gap });
            // SAFETY: the two allocations are apart, each has this many bytes, and both are ours.
            let (from, to): (&[MaybeUninit<u8>], &mut [MaybeUninit<u8>]) = unsafe {
                let (from, to) = (old.start().cast(), self.start().cast());
                (slice::from_raw_parts(from, bytes), slice::from_raw_parts_mut(to, bytes))
            };
            if is_in_pool() { overwrite(from, to) } else { to.copy_from_slice(from) }
        }
        Some(())
    }

    #[inline]
    pub(crate) fn first(&self) -> NonNull<u8> {
        self.data
    }

    #[inline]
    pub(crate) fn start(&self) -> *mut u8 {
        self.data.as_ptr()
    }

    #[inline]
    pub(crate) fn cell(&self, row: usize) -> *mut u8 {
        self.start().wrapping_add(row * self.stride)
    }

    /// The size of a cell.
    #[inline]
    pub(super) fn stride(&self) -> usize {
        self.stride
    }

    /// Copies the first cell of each pair to the second.
    ///
    /// # Safety
    /// All are within the capacity. Nobody else writes the former meanwhile, or uses the latter.
    #[inline]
    pub(super) unsafe fn copy_cells(&self, pairs: impl Iterator<Item = (usize, usize)>) {
        self.with_stride(|size| {
            // SAFETY: the caller's promise.
            pairs.for_each(|(from, to)| unsafe { ptr::copy(self.cell(from), self.cell(to), size) });
        });
    }

    /// A copy of a constant size compiles to a move or two, where a variable one calls `memmove`.
    #[inline(always)]
    fn with_stride(&self, copy: impl FnOnce(usize)) {
        match self.stride {
            0 => {}
            4 => copy(4),
            8 => copy(8),
            12 => copy(12),
            16 => copy(16),
            size => copy(size),
        }
    }

    /// # Safety
    /// Both rows are within the capacity.
    pub(crate) unsafe fn swap(&mut self, a: usize, b: usize) {
        if a != b {
            // SAFETY: different cells do not overlap.
            unsafe { ptr::swap_nonoverlapping(self.cell(a), self.cell(b), self.stride) }
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.allocation.size() != 0 {
            // SAFETY: `grow` allocated it with this layout, and `data` follows the gap.
            unsafe { alloc::dealloc(self.start().sub(self.gap), self.allocation) }
        }
    }
}

/// Makes room for `capacity` values in a list. `None` if there is no such memory.
pub(super) fn grow_list<T: Copy + Send + Sync>(list: &mut Vec<T>, capacity: usize) -> Option<()> {
    let (mut grown, len) = (Vec::new(), list.len());
    // A list may be able to grow where there is no room for a second.
    if !is_in_pool() || grown.try_reserve_exact(capacity).is_err() {
        return list.try_reserve_exact(capacity - len).ok();
    }
    // SAFETY: a value is also a `MaybeUninit`, and the new list has `len` of them once they are copied.
    unsafe {
        let values = slice::from_raw_parts(list.as_ptr().cast(), len);
        overwrite(values, &mut grown.spare_capacity_mut()[..len]);
        grown.set_len(len);
    }
    *list = grown;
    Some(())
}

/// Does what [`Vec::resize`] does, on all threads if there is much to copy or to fill.
pub fn resize_list<T: Copy + Send + Sync>(list: &mut Vec<T>, len: usize, filler: T) {
    if len <= list.len() || !is_in_pool() {
        return list.resize(len, filler);
    }
    if len > list.capacity() && grow_list(list, len.max(2 * list.capacity())).is_none() {
        list.reserve_exact(len - list.len());
    }
    let more = len - list.len();
    fill(&mut list.spare_capacity_mut()[..more], MaybeUninit::new(filler));
    // SAFETY: all the new values were just written.
    unsafe { list.set_len(len) };
}

/// Whether other threads may help to fill new memory, whose first touch is slow. Outside a step, starting the global
/// pool would keep the user from setting it up.
fn is_in_pool() -> bool {
    rayon::current_thread_index().is_some() && rayon::current_num_threads() > 1
}

#[cfg(test)]
mod tests {
    use super::{grow_list, resize_list};

    #[test]
    fn a_list_is_resized_as_a_vector_would_be() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let long = if cfg!(miri) { 99 } else { 300_001 };
        let (mut list, mut expected) = (Vec::new(), Vec::new());
        for (filler, len) in
            [0, 9, long, long + 1, 5, 2 * long, 2 * long, 5 * long].iter().enumerate()
        {
            pool.install(|| resize_list(&mut list, *len, filler));
            expected.resize(*len, filler);
            assert!(list == expected);
        }
    }

    #[test]
    fn a_list_that_grows_keeps_its_values_even_if_there_is_no_room() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        for len in [0, 9, if cfg!(miri) { 99 } else { 300_001 }] {
            let mut list = Vec::from_iter(0..len);
            assert_eq!(pool.install(|| grow_list(&mut list, 2 * len + 1)), Some(()));
            assert_eq!(pool.install(|| grow_list(&mut list, usize::MAX / 2)), None);
            assert!(list.capacity() > 2 * len && list.into_iter().eq(0..len));
        }
    }
}
