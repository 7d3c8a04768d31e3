//! A sorted list in which an edit costs its distance from the last one.
//!
//! A subtree is one stretch of a list in tree order, so adding or removing a whole subtree, one entry
//! at a time, stays linear.

use std::cmp::Ordering;

pub(super) struct GapList<T> {
    before: Vec<T>,
    /// Backwards.
    after: Vec<T>,
}

impl<T: Copy + PartialEq> GapList<T> {
    pub(super) fn new(sorted: Vec<T>) -> Self {
        Self { before: sorted, after: Vec::new() }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = T> {
        self.before.iter().chain(self.after.iter().rev()).copied()
    }

    /// Adds an entry that is not there, or removes one that is.
    pub(super) fn set(&mut self, entry: T, present: bool, compare: impl Fn(T, T) -> Ordering) {
        let precedes = |other: &T| compare(*other, entry).is_lt();
        if self.before.last().is_some_and(|last| !precedes(last)) {
            let stay = self.before.partition_point(precedes);
            self.after.extend(self.before.drain(stay..).rev());
        } else if self.after.last().is_some_and(precedes) {
            let stay = self.after.partition_point(|other| !precedes(other));
            self.before.extend(self.after.drain(stay..).rev());
        }
        match present {
            true => self.before.push(entry),
            false => {
                assert!(self.after.pop() == Some(entry), "the list is sorted, and has the entry")
            }
        }
    }
}
