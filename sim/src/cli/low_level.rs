//! What the command line needs from beneath the standard library: an allocator that counts for
//! `--profile` and notices a refusal, one that saves addresses, and calls about signals and the C library's heap.
//!
//! Until a profile asks for the count, an allocation costs one more load and branch. Only the
//! threads of a rayon pool count, each in a cache line of its own, so the progress bar adds nothing.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::thread::Thread;

use crate::io::memory;

/// Wraps a binary's allocator, so that `--profile` can report the allocations per step.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: throng_sim::CountingAllocator = throng_sim::CountingAllocator(std::alloc::System);
/// ```
pub struct CountingAllocator<A = System>(pub A);

#[repr(align(128))]
struct Counter(AtomicU64);

static HAS_REFUSED: AtomicBool = AtomicBool::new(false);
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

#[inline]
fn noticed(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        HAS_REFUSED.store(true, Relaxed);
    }
    block
}

// SAFETY: every call is passed on unchanged, and `count` and `noticed` neither allocate nor unwind.
unsafe impl<A: GlobalAlloc> GlobalAlloc for CountingAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: the caller's promise.
        noticed(unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count();
        // SAFETY: the caller's promise.
        noticed(unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count();
        // SAFETY: the caller's promise, and the block came from the wrapped allocator.
        noticed(unsafe { self.0.realloc(block, layout, size) })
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

/// Wraps a binary's allocator, and uses the system's instead in a process that starts under `ulimit -v` or `-d`.
///
/// Those limits count addresses, also those that are only set aside. A fast allocator such as mimalloc
/// sets large ranges aside and keeps them, so that a run can fail with half of its limit unused.
///
/// ```standalone_crate
/// use mimalloc::MiMalloc;
/// use throng_sim::{CountingAllocator, FrugalAllocator};
///
/// #[global_allocator]
/// static ALLOCATOR: CountingAllocator<FrugalAllocator<MiMalloc>> = CountingAllocator(FrugalAllocator(MiMalloc));
/// # fn main() {}
/// ```
pub struct FrugalAllocator<A>(pub A);

/// The answer is the same for the life of the process.
#[inline]
fn is_limited() -> bool {
    const UNKNOWN: u8 = 2;
    static IS_LIMITED: AtomicU8 = AtomicU8::new(UNKNOWN);

    #[cold]
    fn find_out() -> u8 {
        let found = u8::from(memory::resource_limit().is_some());
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        if found == 1 {
            // Otherwise blocks of up to 32 MB come from a heap, in which they leave holes.
            set_heap_option(nix::libc::M_MMAP_THRESHOLD, 1 << 20);
        }
        IS_LIMITED.compare_exchange(UNKNOWN, found, Relaxed, Relaxed).err().unwrap_or(found)
    }
    match IS_LIMITED.load(Relaxed) {
        0 => false,
        UNKNOWN => find_out() == 1,
        _ => true,
    }
}

// SAFETY: all calls of a process go unchanged to the same allocator, and `is_limited` neither allocates
// nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for FrugalAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { if is_limited() { System.alloc(layout) } else { self.0.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe {
            if is_limited() { System.alloc_zeroed(layout) } else { self.0.alloc_zeroed(layout) }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise, and the block came from the same allocator.
        unsafe {
            if is_limited() {
                System.realloc(block, layout, size)
            } else {
                self.0.realloc(block, layout, size)
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise, and the block came from the same allocator.
        unsafe {
            if is_limited() { System.dealloc(block, layout) } else { self.0.dealloc(block, layout) }
        }
    }
}

/// A thread that aborts for lack of memory will set `flag`, wake `helper`, and wait for that to end
/// the process. Any other abort goes on. Without a [`CountingAllocator`], `errno` tells the two apart.
#[cfg(unix)]
pub(super) fn on_refused_allocation(flag: &'static AtomicBool, helper: Thread) {
    use std::io::{Error, ErrorKind};
    use std::time::Duration;

    use signal_hook::low_level::{exit, register};

    let on_abort = move || {
        if Error::last_os_error().kind() == ErrorKind::OutOfMemory || HAS_REFUSED.load(Relaxed) {
            flag.store(true, Relaxed);
            helper.unpark();
            // The helper may lack memory too. Rust has then told of the allocation that failed.
            std::thread::sleep(Duration::from_secs(10));
            exit(1);
        }
    };
    // SAFETY: the handler does not allocate or panic. Its one lock, where `unpark` needs any, is that
    // of the helper's parking, and no thread aborts while it holds that.
    let _ = unsafe { register(signal_hook::consts::SIGABRT, on_abort) };
}

#[cfg(not(unix))]
pub(super) fn on_refused_allocation(_: &'static AtomicBool, _: Thread) {}

/// Whether a signal is neither ignored, as SIGHUP is under `nohup`, nor caught by the program itself.
#[cfg(unix)]
pub(super) fn has_default_action(signal: i32) -> bool {
    use nix::libc;
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills that in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
    }
}

/// glibc sets 64 MB of addresses aside for each further thread's heap. This leaves it one heap for each
/// 4 GB of a `limit` on them.
pub(super) fn ration_heaps(limit: u64) {
    let _heaps = (limit >> 32).clamp(1, 1024) as i32;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    set_heap_option(nix::libc::M_ARENA_MAX, _heaps);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn set_heap_option(option: i32, value: i32) {
    // SAFETY: it sets a number under glibc's own lock, and ignores one that it does not allow.
    unsafe { nix::libc::mallopt(option, value) };
}
