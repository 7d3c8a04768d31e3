//! The end of memory: a message and status 1, where the process would abort or be killed.
//!
//! Under `ulimit` an allocation is refused, and Rust aborts. Under a control group's limit, or the
//! machine's, none is refused, and the system kills the process. A thread stands by for both: the
//! abort wakes it, and it looks at what is left more often the less that is.
//! Nothing is saved then, since a step may be half done. The last checkpoint stays as it is.

use std::hint::black_box;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::Duration;

use signal_hook::low_level::exit;
use throng_common::numbers::{bytes, grouped};

use super::{low_level, tell_error};
use crate::cluster;
use crate::io::memory::{self, Usage};

/// What the thread gives back, to have room for its last words.
const RESERVE: usize = 1 << 20;
/// How long other threads get to be refused too. One that still asks for memory would take the reserve.
const SETTLING: Duration = Duration::from_millis(200);
const STACK: usize = 256 << 10;
/// More bytes than one thread can touch for the first time in a second.
const FASTEST_GROWTH: f64 = 4e9;
/// With less than this left, the process ends.
const MARGIN: u64 = 16 << 20;

static IS_REFUSED: AtomicBool = AtomicBool::new(false);
/// The step that is being taken, or 0.
static STEP: AtomicU64 = AtomicU64::new(0);
static LAST_RESORT: Mutex<Option<LastResort>> = Mutex::new(None);

/// Runs when memory has ended. If it returns, it gives what to add to the message.
type LastResort = Box<dyn Fn() -> String + Send>;

/// Starts the thread. It only `looks` if asked to, and so many `ranks` may share what it sees.
pub(super) fn stand_by(looks: bool, ranks: usize) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        memory::address_limit().into_iter().for_each(low_level::ration_heaps);
        let share = looks.then(|| memory::unused() / ranks as u64);
        let thread = thread::Builder::new().stack_size(STACK).spawn(move || wait(share));
        // Without it the process ends less gracefully, which is no reason not to start.
        let Ok(thread) = thread else { return };
        low_level::on_refused_allocation(&IS_REFUSED, thread.thread().clone());
    });
}

pub(super) fn set_step(step: u64) {
    STEP.store(step, Relaxed);
}

pub(super) fn set_checkpoint(path: &Path, step: u64) {
    let advice = format!("; {} holds step {}", path.display(), grouped(step));
    set_last_resort(move || advice.clone());
}

pub(super) fn set_last_resort(last_resort: impl Fn() -> String + Send + 'static) {
    let new: LastResort = Box::new(last_resort);
    *lock(&LAST_RESORT) = Some(new);
}

/// Whoever holds a lock that the last resort needs must not allocate.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wait(share: Option<u64>) {
    let reserve = black_box(Vec::<u8>::with_capacity(RESERVE));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut left = share;
    let in_use = loop {
        match left {
            Some(left) => thread::park_timeout(safe_time(left, cores)),
            None => thread::park(),
        }
        if IS_REFUSED.load(Relaxed) {
            thread::sleep(SETTLING);
            break None;
        }
        let usage = share.and_then(|_| Usage::now());
        left = usage.map(|it| it.left);
        if let Some((usage, _)) = usage.zip(share).filter(|&(it, share)| is_at_its_end(it, share)) {
            break Some(usage.own);
        }
    };
    // Until here there may be no memory even for a few words.
    drop(reserve);
    let cause = match in_use {
        Some(own) => Some(format!(" with {} in use", bytes(own as f64))),
        None => memory::resource_limit()
            .map(|limit| format!(" at the limit of {} that ulimit sets", bytes(limit as f64))),
    };
    let advice = lock(&LAST_RESORT).as_ref().map(|it| it()).unwrap_or_default();
    let place = match STEP.load(Relaxed) {
        0 => String::new(),
        step => format!("step {step}: "),
    };
    tell_error(&format!("{place}out of memory{}{advice}", cause.unwrap_or_default()));
    cluster::abort(1);
    exit(1);
}

/// How long it takes at least to use up what is `left`.
fn safe_time(left: u64, cores: usize) -> Duration {
    let seconds = left as f64 / (FASTEST_GROWTH * cores as f64);
    Duration::from_secs_f64(seconds.clamp(0.002, 10.0))
}

/// Where another program has taken the memory, it is for the system to choose between the two.
fn is_at_its_end(usage: Usage, share: u64) -> bool {
    // Page tables count against a limit too.
    usage.left < MARGIN + usage.own / 256 && usage.own > share / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    const GB: u64 = 1 << 30;

    #[test]
    fn process_that_grows_as_fast_as_it_can_is_stopped_just_before_its_limit() {
        for limit in [GB / 4, 8 * GB, 500 * GB] {
            let mut own = 0;
            while !is_at_its_end(Usage { own, left: limit - own }, limit) {
                own += (safe_time(limit - own, 2).as_secs_f64() * FASTEST_GROWTH) as u64;
                assert!(own < limit);
            }
            assert!(own > limit / 10 * 9);
        }
    }

    #[test]
    fn small_process_does_not_end_because_another_took_the_memory() {
        assert!(!is_at_its_end(Usage { own: GB, left: 0 }, 8 * GB));
    }
}
