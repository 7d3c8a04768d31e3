//! Which system of a step panicked, and for which entity.
//!
//! Several tasks may panic. The one that counts is the one that would have come first on one thread.

use std::sync::{Arc, Mutex, PoisonError};

use super::Schedule;
use crate::base::Key;
use crate::storage::Table;
use crate::system::Call;

#[derive(Default)]
pub(super) struct Panics(Mutex<Option<(Order, String)>>);

/// The position of a pass's first system, and a task of that.
type Order = (usize, usize);

impl Panics {
    /// Keep it while a system runs, in a `table` if it has one.
    #[inline(always)]
    pub(super) fn watch<'a>(
        &'a self,
        system: &'a Arc<str>,
        order: Order,
        table: Option<&'a Table>,
    ) -> Watch<'a> {
        Watch { panics: self, system, order, table }
    }

    #[cold]
    fn record(&self, system: &str, order: Order, table: Option<&Table>) {
        let key = Call::panicked().and_then(|call| match call {
            Call::Row(row) => table?.keys().get(row).copied(),
            Call::Key(key) => Some(key),
        });
        let entity =
            key.map_or(String::new(), |Key(key)| format!(" for the entity with key {key}"));
        let mut first = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if first.as_ref().is_none_or(|(earlier, _)| order < *earlier) {
            *first = Some((order, format!("system `{system}` panicked{entity}")));
        }
    }

    pub(super) fn take(&mut self) -> Option<String> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).take().map(|(_, place)| place)
    }
}

/// One is made for each block, so it only points to what a panic would need.
pub(super) struct Watch<'a> {
    panics: &'a Panics,
    system: &'a Arc<str>,
    order: Order,
    table: Option<&'a Table>,
}

impl Drop for Watch<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.panics.record(self.system, self.order, self.table);
        }
    }
}

/// After a step that panicked: a sentence that names the system and its entity.
pub fn place_of_panic(schedule: &mut Schedule) -> Option<String> {
    schedule.panics.take()
}
