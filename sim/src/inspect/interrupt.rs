//! Ctrl-C ends the process at once, unless that would lose edits: then the first one only warns.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use signal_hook::consts::SIGINT;
use signal_hook::flag;

use crate::io::{Error, Result};

pub(super) struct Interrupt {
    is_fatal: Arc<AtomicBool>,
    is_received: Arc<AtomicBool>,
    has_warned: bool,
    warn: fn(&str),
}

impl Interrupt {
    pub(super) fn catch(warn: fn(&str)) -> Result<Self> {
        let [is_fatal, is_received] = [true, false].map(|it| Arc::new(AtomicBool::new(it)));
        flag::register_conditional_default(SIGINT, is_fatal.clone())
            .and_then(|_| flag::register(SIGINT, is_received.clone()))
            .map_err(|error| Error::Failure(format!("cannot catch signals: {error}")))?;
        Ok(Self { is_fatal, is_received, has_warned: false, warn })
    }

    pub(super) fn update(&mut self, has_unsaved_edits: bool) {
        let is_received = self.is_received.swap(false, Relaxed);
        self.has_warned = has_unsaved_edits && (self.has_warned || is_received);
        self.is_fatal.store(self.has_warned || !has_unsaved_edits, Relaxed);
        if is_received {
            (self.warn)("there are unsaved edits; save them in the page, or press Ctrl-C again");
        }
    }
}
