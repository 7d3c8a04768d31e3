//! Ctrl-C, SIGTERM and their kin: the run stops between two steps, completes its files, and ends by that signal.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::io::{Error, Result};

/// Wrappers such as `timeout` send a signal twice, so one that follows this soon is not a second.
const REPEAT_WINDOW: Duration = Duration::from_millis(500);

/// The last signal's number, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on a signal only makes [`is_received`] true. A later Ctrl-C ends the process at once.
pub(super) fn catch() -> Result<()> {
    let ends_at_once = Arc::new(AtomicBool::new(false));
    let start = || {
        flag::register_conditional_default(SIGINT, ends_at_once.clone())?;
        for signal in [SIGINT, SIGTERM].into_iter().chain(warnings()) {
            flag::register_usize(signal, RECEIVED.clone(), signal as usize)?;
        }
        thread::Builder::new().spawn(move || {
            while !is_received() {
                thread::sleep(REPEAT_WINDOW);
            }
            thread::sleep(REPEAT_WINDOW);
            ends_at_once.store(true, Ordering::Relaxed);
        })
    };
    start().map(drop).map_err(|error| Error::Failure(format!("cannot catch signals: {error}")))
}

/// What a terminal sends when it closes, and a batch system before a job's time is up. Those that the
/// caller or the program has made other arrangements for are left out.
fn warnings() -> Vec<i32> {
    #[cfg(unix)]
    return {
        use signal_hook::consts::{SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
        let all = [SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU].into_iter();
        all.filter(|&signal| super::low_level::has_default_action(signal)).collect()
    };
    #[cfg(not(unix))]
    Vec::new()
}

pub(super) fn is_received() -> bool {
    RECEIVED.load(Ordering::Relaxed) != 0
}

/// Ends the process by the signal that was caught, if any, so that a shell's loop stops too.
pub(super) fn pass_on() {
    if is_received() {
        let _ = low_level::emulate_default_handler(RECEIVED.load(Ordering::Relaxed) as i32);
    }
}
