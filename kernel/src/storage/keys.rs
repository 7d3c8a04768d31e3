//! From a `Key` component to the slot of the entity that has it.
//!
//! Models mostly number their agents from zero, so keys that are small for the population index an
//! array. The others go into a hash map, which is never iterated.

use rustc_hash::FxHashMap;

use super::Table;
use crate::Key;

const VACANT: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Keys {
    small: Vec<u32>,
    large: FxHashMap<Key, u32>,
    len: usize,
}

impl Keys {
    #[inline]
    pub(crate) fn get(&self, key: Key) -> Option<u32> {
        match self.small.get(position(key)) {
            Some(&slot) if slot != VACANT => Some(slot),
            _ => self.large.get(&key).copied(),
        }
    }

    /// Adds a key that is not there.
    #[inline]
    pub(crate) fn insert(&mut self, key: Key, slot: u32) {
        self.len += 1;
        let at = position(key);
        if at >= self.small.len() && at < 4 * self.len + 1024 {
            self.small.resize(at + 1, VACANT);
        }
        match self.small.get_mut(at) {
            Some(entry) => *entry = slot,
            None => _ = self.large.insert(key, slot),
        }
    }

    /// Points a key that is there at another slot.
    #[inline]
    pub(crate) fn assign(&mut self, key: Key, slot: u32) {
        match self.small.get_mut(position(key)) {
            Some(entry) if *entry != VACANT => *entry = slot,
            _ => _ = self.large.insert(key, slot),
        }
    }

    /// Removes a key that is there.
    #[inline]
    pub(crate) fn remove(&mut self, key: Key) {
        self.len -= 1;
        match self.small.get_mut(position(key)) {
            Some(entry) if *entry != VACANT => *entry = VACANT,
            _ => _ = self.large.remove(&key),
        }
    }

    /// Gives the entity in a row another `Key` component, which is free, or none.
    #[inline]
    pub(super) fn rekey(&mut self, table: &Table, row: usize, new: Option<Key>) {
        if table.is_keyed() {
            self.remove(table.keys()[row]);
        }
        if let Some(key) = new {
            self.insert(key, table.entities[row].index());
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }
}

#[inline]
fn position(key: Key) -> usize {
    usize::try_from(key.0).unwrap_or(usize::MAX)
}
