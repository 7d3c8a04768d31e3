//! From a `Key` component to the slot of the entity that has it.
//!
//! Models mostly number their agents from zero, so keys that are small for the population index an
//! array. The others go into a hash table, which is never iterated.

use super::Table;
use super::key_table::KeyTable;
use crate::base::{Error, Key, Result, prefetch};

const VACANT: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Keys {
    small: Vec<u32>,
    large: KeyTable,
    len: usize,
    /// Each key below this is in the slot of the same number, as when agents are spawned first and in
    /// order. Those need no look-up.
    in_own_slot: u64,
}

impl Keys {
    #[inline]
    pub(crate) fn get(&self, key: Key) -> Option<u32> {
        if key.0 < self.in_own_slot {
            return Some(key.0 as u32);
        }
        match self.small.get(position(key)) {
            Some(&slot) if slot != VACANT => Some(slot),
            _ => self.large.get(key),
        }
    }

    /// Each key below this is in the slot of the same number.
    #[inline]
    pub(crate) fn in_own_slot(&self) -> u64 {
        self.in_own_slot
    }

    /// Starts loading what a look-up of the key will read.
    #[inline]
    pub(crate) fn prefetch(&self, key: Key) {
        match self.small.get(position(key)) {
            Some(entry) => prefetch(entry),
            None => self.large.prefetch(key),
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
            None => self.large.insert(key, slot),
        }
    }

    /// Adds all the keys, with no slot yet, or none of them if one is taken.
    #[inline]
    pub(super) fn claim(&mut self, keys: &[Key]) -> Result<()> {
        for (at, &key) in keys.iter().enumerate() {
            if self.get(key).is_some() {
                keys[..at].iter().for_each(|&claimed| self.remove(claimed));
                return Err(Error::DuplicateKey(key));
            }
            self.insert(key, 0);
        }
        Ok(())
    }

    /// Prepares for this many small keys, in any order.
    pub(crate) fn expect(&mut self, count: usize) {
        self.small.resize(count.max(self.small.len()), VACANT);
    }

    /// Gives a key that was just inserted its real slot.
    #[inline]
    pub(crate) fn assign(&mut self, key: Key, slot: u32) {
        self.in_own_slot += u64::from(key.0 == self.in_own_slot && key.0 == u64::from(slot));
        match self.small.get_mut(position(key)) {
            Some(entry) if *entry != VACANT => *entry = slot,
            _ => self.large.insert(key, slot),
        }
    }

    /// Removes a key that is there.
    #[inline]
    pub(crate) fn remove(&mut self, key: Key) {
        self.len -= 1;
        self.in_own_slot = self.in_own_slot.min(key.0);
        match self.small.get_mut(position(key)) {
            Some(entry) if *entry != VACANT => *entry = VACANT,
            _ => self.large.remove(key),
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
