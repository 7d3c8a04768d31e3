//! Ending together: whatever stops one rank stops all.
//!
//! Invariant: every rank returns the same error, so that one of them can tell it for all.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;
use std::{process, thread};

use throng::__private::Failure;
use throng::Ranks;

use crate::io::words::panic_message;
use crate::io::{Error, Result, panic_site};

/// How long a rank that has failed waits for the others to come to a round.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Does `work`, and then waits for the other ranks. If this one has failed, it holds a watchdog
/// while it waits.
pub(super) fn together<T, Watchdog>(
    ranks: &Ranks,
    work: impl FnOnce() -> Result<T>,
    start_watchdog: impl FnOnce(&Failure) -> Watchdog,
) -> Result<T> {
    if !ranks.are_several() {
        return work();
    }
    let outcome = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic_message(&*panic);
        Err(Error::Failure(format!("panicked: {text}{}", panic_site::take())))
    });
    let failure =
        |error: &Error| Failure { status: error.exit_status(), message: error.to_string() };
    let own = outcome.as_ref().err().map(failure);
    let _watchdog = own.as_ref().map(start_watchdog);
    match ranks.part(own) {
        Some(Failure { status, message }) => Err(Error::with_status(status, message)),
        None => outcome,
    }
}

/// The same where each rank is a process. A panic is told once, as an error. If the others are too
/// busy to hear of a failure, this rank will `tell` it itself and abort them.
pub(crate) fn together_in_processes<T>(
    ranks: &Ranks,
    work: impl FnOnce() -> Result<T>,
    tell: fn(&str),
) -> Result<T> {
    if ranks.are_several() {
        panic_site::keep();
    }
    together(ranks, work, |Failure { status, message }| -> Sender<()> {
        let (status, message) = (*status, format!("rank {}: {message}", ranks.number()));
        // Should many have failed, the lowest rank reports first.
        let timeout = TIMEOUT + Duration::from_secs((ranks.number() + 1).ilog2().into());
        let (watchdog, is_over) = channel();
        thread::spawn(move || {
            if is_over.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                tell(&message);
                super::abort(status);
                process::exit(status.into());
            }
        });
        watchdog
    })
}
