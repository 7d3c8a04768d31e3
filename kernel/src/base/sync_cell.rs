//! A cell whose borrows are kept apart by a plan that is made beforehand, instead of by a lock.
//!
//! Everything in a world that a running system may write, other than columns and flags, lies in one.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;

#[derive(Default)]
#[repr(transparent)]
pub(crate) struct SyncCell<T>(UnsafeCell<T>);

// SAFETY: every access through `&self` is unsafe, and its caller rules out races.
unsafe impl<T: Send + Sync> Sync for SyncCell<T> {}

impl<T> SyncCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// Lets several threads each write some of the values.
    pub(crate) fn each_of(values: &mut [T]) -> &[Self] {
        // SAFETY: a cell has the layout of its value, and the values stay borrowed mutably.
        unsafe { &*(std::ptr::from_mut(values) as *const [Self]) }
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner()
    }

    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    /// # Safety
    /// Nobody writes the value while the result lives.
    #[inline]
    pub(crate) unsafe fn read(&self) -> &T {
        // SAFETY: the caller's promise.
        unsafe { &*self.0.get() }
    }

    /// # Safety
    /// As for `write`, for each of the cells.
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "that is what the cell is for")]
    pub(crate) unsafe fn write_all(cells: &[Self]) -> &mut [T] {
        let first = UnsafeCell::raw_get(cells.as_ptr().cast());
        // SAFETY: a cell has the layout of its value; the rest is the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(first, cells.len()) }
    }

    /// # Safety
    /// Nobody else reads or writes the value while the result lives.
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "that is what the cell is for")]
    pub(crate) unsafe fn write(&self) -> &mut T {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.0.get() }
    }
}
