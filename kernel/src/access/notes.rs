//! What a modeller should be told of a program that runs, but may not do what was meant.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// Each sentence is kept once, and they are sorted, so it cannot show which thread added one.
#[derive(Default)]
pub(crate) struct Notes(Mutex<BTreeSet<String>>);

impl Notes {
    #[cold]
    pub(crate) fn add(&self, note: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(note);
    }

    pub(crate) fn all(&self) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}
