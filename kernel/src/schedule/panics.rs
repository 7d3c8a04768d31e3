//! Which system of a step panicked, and for which entity.
//!
//! Several tasks may panic. The one that counts is the one that would have come first on one thread.

use std::sync::{Mutex, PoisonError};

use super::Schedule;
use crate::base::Key;
use crate::system::Call;

#[derive(Default)]
pub(super) struct Panics(Mutex<Option<(Order, String)>>);

/// The position of a pass's first system, and a task of that.
type Order = (usize, usize);

impl Panics {
    /// Keep it while a system runs. `keys` are those of its table, if it has one.
    #[inline(always)]
    pub(super) fn watch<'a>(&'a self, system: &'a str, order: Order, keys: &'a [Key]) -> Watch<'a> {
        Watch { panics: self, system, order, keys }
    }

    pub(super) fn take(&mut self) -> Option<String> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).take().map(|(_, place)| place)
    }
}

pub(super) struct Watch<'a> {
    panics: &'a Panics,
    system: &'a str,
    order: Order,
    keys: &'a [Key],
}

impl Drop for Watch<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.record();
        }
    }
}

impl Watch<'_> {
    #[cold]
    fn record(&self) {
        let key = Call::panicked().and_then(|call| match call {
            Call::Row(row) => self.keys.get(row).copied(),
            Call::Key(key) => Some(key),
        });
        let entity =
            key.map_or(String::new(), |Key(key)| format!(" for the entity with key {key}"));
        let mut first = self.panics.0.lock().unwrap_or_else(PoisonError::into_inner);
        if first.as_ref().is_none_or(|(order, _)| self.order < *order) {
            *first = Some((self.order, format!("system `{}` panicked{entity}", self.system)));
        }
    }
}

/// After a step that panicked: a sentence that names the system and its entity.
pub fn place_of_panic(schedule: &mut Schedule) -> Option<String> {
    schedule.panics.take()
}
