//! The memory of one column: aligned, untyped and growable.
//!
//! A buffer does not know which of its cells hold a value. Its table does, and drops them.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};

/// A cache line, and enough for any vector instruction.
const ALIGNMENT: usize = 64;

pub(crate) struct Buffer {
    data: NonNull<u8>,
    /// The size of a cell.
    stride: usize,
    /// What `data` was allocated with. If its size is zero, `data` dangles, but is aligned.
    allocation: Layout,
}

// SAFETY: a buffer owns its memory, and holds only components, which are `Send`.
unsafe impl Send for Buffer {}
// SAFETY: components are `Sync`, and `&Buffer` gives out nothing but raw pointers.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub(crate) fn new(cell: Layout) -> Self {
        let allocation = Layout::from_size_align(0, cell.align().max(ALIGNMENT))
            .expect("the larger of two alignments is an alignment");
        Self { data: allocation.dangling_ptr(), stride: cell.size(), allocation }
    }

    /// Makes room for `capacity` cells, keeping every byte. `None` if there is no such memory.
    pub(crate) fn grow(&mut self, capacity: usize) -> Option<()> {
        let size = self.stride.checked_mul(capacity)?;
        if size > self.allocation.size() {
            let grown = Layout::from_size_align(size, self.allocation.align()).ok()?;
            // SAFETY: `grown` is a valid layout that is not empty, and `data` was allocated with
            // `allocation` if that is not empty either.
            self.data = NonNull::new(unsafe {
                match self.allocation.size() {
                    0 => alloc::alloc(grown),
                    _ => alloc::realloc(self.data.as_ptr(), self.allocation, size),
                }
            })?;
            self.allocation = grown;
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

    /// Copies cell `row` to `target`, then cell `last` to `row`.
    ///
    /// # Safety
    /// Both rows are within the capacity, and `target` is a cell of the same type, perhaps `row`'s own.
    #[inline]
    pub(crate) unsafe fn pass_on(&mut self, row: usize, last: usize, target: *mut u8) {
        let (hole, filler) = (self.cell(row), self.cell(last));
        // SAFETY: all three cells are valid for `stride` bytes.
        let copy = |size| unsafe {
            ptr::copy(hole, target, size);
            ptr::copy(filler, hole, size);
        };
        // A constant size compiles to a move or two, where a variable one calls `memmove`.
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
            // SAFETY: `grow` allocated `data` with this layout.
            unsafe { alloc::dealloc(self.data.as_ptr(), self.allocation) }
        }
    }
}
