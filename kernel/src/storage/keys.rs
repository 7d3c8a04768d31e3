//! From a `Key` component to the slot of the entity that has it.
//!
//! Models mostly number their agents from zero, so keys that are small for the population index an
//! array. The others go into hash tables, which are never iterated.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::Table;
use super::key_table::{KeyTable, TABLES, table_of};
use crate::base::{Error, Groups, Key, Result, Threads, prefetch_far};

const VACANT: u32 = u32::MAX;

/// How many keys' entries are loaded at a time, ahead of their use.
const LOOK_AHEAD: usize = 32;
/// No population is so large that a key from here on is small for it.
const ALWAYS_LARGE: u64 = 1 << 35;

/// Keys, each with a number of the caller's, by [`Keys::group_of`].
pub(super) type KeyGroups = Groups<(Key, u32)>;

pub(crate) struct Keys {
    small: Vec<u32>,
    large: Box<[KeyTable; TABLES]>,
    len: usize,
    /// Each key below this is in the slot of the same number, as when agents are spawned first and in
    /// order. Those need no look-up.
    in_own_slot: u64,
}

impl Default for Keys {
    fn default() -> Self {
        let large = Box::new(std::array::from_fn(|_| KeyTable::default()));
        Self { small: Vec::new(), large, len: 0, in_own_slot: 0 }
    }
}

impl Keys {
    #[inline]
    pub(crate) fn get(&self, key: Key) -> Option<u32> {
        if key.0 < self.in_own_slot {
            return Some(key.0 as u32);
        }
        match self.small.get(position(key)) {
            Some(&slot) if slot != VACANT => Some(slot),
            _ => self.large[table_of(key)].get(key),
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
            Some(entry) => prefetch_far(entry),
            None => self.large[table_of(key)].prefetch(key),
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
            None => self.large[table_of(key)].insert(key, slot),
        }
    }

    /// Adds all the keys, with no slot yet, or none of them if one is taken.
    #[inline]
    pub(super) fn claim(&mut self, keys: impl Iterator<Item = Key> + Clone) -> Result<()> {
        for (at, key) in keys.clone().enumerate() {
            if self.get(key).is_some() {
                keys.take(at).for_each(|claimed| self.remove(claimed));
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
            _ => self.large[table_of(key)].assign(key, slot),
        }
    }

    /// Removes a key that is there.
    #[inline]
    pub(crate) fn remove(&mut self, key: Key) {
        self.len -= 1;
        self.in_own_slot = self.in_own_slot.min(key.0);
        match self.small.get_mut(position(key)) {
            Some(entry) if *entry != VACANT => *entry = VACANT,
            _ => self.large[table_of(key)].remove(key),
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

/// The same for many keys at once. Each hash table has a group of keys, and a task of its own. The keys
/// that may be small are one more group.
impl Keys {
    pub(super) const GROUPS: usize = TABLES + 1;

    #[inline]
    pub(super) fn group_of(key: Key) -> usize {
        if key.0 < ALWAYS_LARGE { TABLES } else { table_of(key) }
    }

    /// Adds all the keys, with no slot yet, or none of them if one is taken.
    pub(super) fn claim_all(&mut self, keys: &KeyGroups, threads: Threads) -> Option<()> {
        let of = |group| keys.of(group).flatten().map(|&(key, _)| key);
        let refusing = AtomicU64::new(0);
        threads.for_each(&mut *self.large, 0, &|group, table| {
            let mut claimed = 0;
            if !ahead(table, keys, group, |table, key, _| {
                let is_new = table.get(key).is_none();
                if is_new {
                    table.insert(key, 0);
                    claimed += 1;
                }
                is_new
            }) {
                of(group).take(claimed).for_each(|key| table.remove(key));
                refusing.fetch_or(1 << group, Relaxed);
            }
        });
        let refusing = refusing.into_inner();
        if refusing != 0 || self.claim(of(TABLES)).is_err() {
            for group in (0..TABLES).filter(|group| refusing >> group & 1 == 0) {
                of(group).for_each(|key| self.large[group].remove(key));
            }
            return None;
        }
        self.len += keys.start(TABLES);
        Some(())
    }

    /// Gives keys that were just claimed the slots that their numbers stand for.
    pub(super) fn assign_all(
        &mut self,
        keys: &KeyGroups,
        threads: Threads,
        slot_of: impl Fn(u32) -> u32 + Sync,
    ) {
        self.change_large(keys, threads, |table, key, number| table.assign(key, slot_of(number)));
        keys.of(TABLES).flatten().for_each(|&(key, number)| self.assign(key, slot_of(number)));
    }

    /// Removes keys that are there.
    pub(super) fn remove_all(&mut self, keys: &KeyGroups, threads: Threads) {
        self.change_large(keys, threads, |table, key, _| table.remove(key));
        self.len -= keys.start(TABLES);
        keys.of(TABLES).flatten().for_each(|&(key, _)| self.remove(key));
    }

    fn change_large(
        &mut self,
        keys: &KeyGroups,
        threads: Threads,
        change: impl Fn(&mut KeyTable, Key, u32) + Sync,
    ) {
        threads.for_each(&mut *self.large, 0, &|group, table| {
            ahead(table, keys, group, |table, key, number| {
                change(table, key, number);
                true
            });
        });
    }
}

/// Calls `change` for each key of a group until it returns false, and loads their entries ahead.
#[inline]
fn ahead(
    table: &mut KeyTable,
    keys: &KeyGroups,
    group: usize,
    mut change: impl FnMut(&mut KeyTable, Key, u32) -> bool,
) -> bool {
    let mut loaded: &[(Key, u32)] = &[];
    for next in keys.of(group).flat_map(|some| some.chunks(LOOK_AHEAD)).chain([&[][..]]) {
        next.iter().for_each(|&(key, _)| table.prefetch(key));
        for &(key, number) in std::mem::replace(&mut loaded, next) {
            if !change(table, key, number) {
                return false;
            }
        }
    }
    true
}

#[inline]
fn position(key: Key) -> usize {
    usize::try_from(key.0).unwrap_or(usize::MAX)
}
