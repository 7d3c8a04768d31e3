//! An allocator that counts, for `--profile`.
//!
//! Until a profile asks for the count, an allocation costs one more load and branch. Only the
//! threads of a rayon pool count, each in a cache line of its own, so the progress bar adds nothing.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// Wraps a binary's allocator, so that `--profile` can report the allocations per step.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: throng_sim::CountingAllocator = throng_sim::CountingAllocator(std::alloc::System);
/// ```
pub struct CountingAllocator<A = System>(pub A);

#[repr(align(128))]
struct Counter(AtomicU64);

static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static COUNTERS: [Counter; 64] = [const { Counter(AtomicU64::new(0)) }; 64];

#[inline]
fn count() {
    #[cold]
    fn add_one() {
        if let Some(worker) = rayon::current_thread_index() {
            COUNTERS[worker % COUNTERS.len()].0.fetch_add(1, Relaxed);
        }
    }
    if IS_COUNTING.load(Relaxed) {
        add_one();
    }
}

// SAFETY: every call is passed on unchanged, and `count` neither allocates nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for CountingAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: the caller's promise.
        unsafe { self.0.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: the caller's promise.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count();
        // SAFETY: the caller's promise, and the block came from the wrapped allocator.
        unsafe { self.0.realloc(block, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise, and the block came from the wrapped allocator.
        unsafe { self.0.dealloc(block, layout) }
    }
}

/// Proof that allocations are being counted.
#[derive(Clone, Copy)]
pub(crate) struct Allocations(());

impl Allocations {
    /// To be called within a pool. `None` if the binary has no [`CountingAllocator`].
    pub(crate) fn start_counting() -> Option<Self> {
        IS_COUNTING.store(true, Relaxed);
        drop(black_box(Box::new(0_u8)));
        Some(Self(())).filter(|allocations| allocations.so_far() > 0)
    }

    pub(crate) fn so_far(self) -> u64 {
        COUNTERS.iter().map(|counter| counter.0.load(Relaxed)).sum()
    }
}
