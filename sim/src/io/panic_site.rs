//! Where a panic happened, for processes that tell of it only in their error message.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::panic;
use std::sync::Mutex;

/// That of the first panic that has not been told.
static SITE: Mutex<Option<String>> = Mutex::new(None);

/// From now on a panic prints nothing, and its site is kept.
pub(crate) fn keep() {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!(" (at {place})")).unwrap_or_default();
        let site = match Backtrace::capture() {
            trace if trace.status() == BacktraceStatus::Captured => format!("{place}\n{trace}"),
            _ => place,
        };
        _ = SITE.lock().map(|mut first| _ = first.get_or_insert(site));
    }));
}

/// The words to put after a panic's message. There are none if it has printed its own.
pub(crate) fn take() -> String {
    SITE.lock().ok().and_then(|mut site| site.take()).unwrap_or_default()
}
