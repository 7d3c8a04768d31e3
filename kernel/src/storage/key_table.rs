//! Hash tables from keys to slots, whose memory can be asked for ahead.
//!
//! The keys of offspring are random, so each look-up misses the cache. A general map takes two misses and
//! cannot overlap them with other work. Here a key lies at the position that its hash gives, or soon after.
//! The top bits of the hash choose one of [`TABLES`] tables, so that threads can each change their own.
//!
//! Invariant: at most half of a table's entries are used, and none is vacant between a key's home and the key.

use crate::base::{Key, prefetch};

const VACANT: u32 = u32::MAX;
pub(super) const TABLES: usize = 64;

#[inline]
fn hash(key: u64) -> u64 {
    (key ^ key >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The number of the table that a key belongs in.
#[inline]
pub(super) fn table_of(Key(key): Key) -> usize {
    (hash(key) >> (64 - TABLES.ilog2())) as usize
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry {
    key: u64,
    slot: u32,
}

const NO_ENTRY: Entry = Entry { key: 0, slot: VACANT };

#[derive(Default)]
#[repr(align(64))]
pub(super) struct KeyTable {
    /// None, or a power of two of them.
    entries: Vec<Entry>,
    len: usize,
}

impl KeyTable {
    #[inline]
    fn home(&self, key: u64) -> usize {
        ((u128::from(hash(key) << TABLES.ilog2()) * self.entries.len() as u128) >> 64) as usize
    }

    /// The position of a key, or else of the vacant entry that ends the search. There must be entries.
    #[inline]
    fn position(&self, key: u64) -> usize {
        let mut at = self.home(key);
        while self.entries[at].slot != VACANT && self.entries[at].key != key {
            at = (at + 1) & (self.entries.len() - 1);
        }
        at
    }

    #[inline]
    pub(super) fn prefetch(&self, Key(key): Key) {
        let home = self.entries.as_ptr().wrapping_add(self.home(key));
        prefetch(home);
        prefetch(home.wrapping_add(2));
    }

    #[inline]
    pub(super) fn get(&self, Key(key): Key) -> Option<u32> {
        (self.len != 0)
            .then(|| self.entries[self.position(key)].slot)
            .filter(|&slot| slot != VACANT)
    }

    /// Adds a key and returns true, unless it is there.
    #[inline]
    pub(super) fn add(&mut self, key: Key) -> bool {
        let is_new = self.get(key).is_none();
        if is_new {
            self.insert(key, 0);
        }
        is_new
    }

    /// Adds a key, or gives it another slot.
    #[inline]
    pub(super) fn insert(&mut self, Key(key): Key, slot: u32) {
        if 2 * self.len >= self.entries.len() {
            self.grow();
        }
        let at = self.position(key);
        self.len += usize::from(self.entries[at].slot == VACANT);
        self.entries[at] = Entry { key, slot };
    }

    #[cold]
    fn grow(&mut self) {
        let entries = vec![NO_ENTRY; (2 * self.entries.len()).max(16)];
        for entry in std::mem::replace(&mut self.entries, entries) {
            if entry.slot != VACANT {
                let at = self.position(entry.key);
                self.entries[at] = entry;
            }
        }
    }

    /// Removes a key that is there, and moves those after it back as far as their homes allow.
    #[inline]
    pub(super) fn remove(&mut self, Key(key): Key) {
        let (mut hole, mask) = (self.position(key), self.entries.len() - 1);
        let mut at = (hole + 1) & mask;
        while self.entries[at].slot != VACANT {
            let from_home = at.wrapping_sub(self.home(self.entries[at].key)) & mask;
            if from_home >= at.wrapping_sub(hole) & mask {
                (self.entries[hole], hole) = (self.entries[at], at);
            }
            at = (at + 1) & mask;
        }
        self.entries[hole] = NO_ENTRY;
        self.len -= 1;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::KeyTable;
    use crate::base::{Key, Rng};

    #[test]
    fn it_agrees_with_a_map_as_it_grows_and_keys_come_and_go() {
        let mut rng = Rng::new(0, 0, "keys");
        for (count, stride) in [(7, 1), (3000, 1), (3000, 1 << 32), (3000, 0x1234_5678_9abc_def1)] {
            let (mut table, mut map) = (KeyTable::default(), BTreeMap::new());
            let key = |number: u64| Key(number.wrapping_mul(stride));
            for slot in 0..20_000 {
                let changed = key(rng.below(count));
                if rng.chance(0.4) && map.remove(&changed).is_some() {
                    table.remove(changed);
                } else {
                    table.insert(changed, slot);
                    map.insert(changed, slot);
                }
                let asked = key(rng.below(count));
                assert_eq!((table.get(asked), table.len), (map.get(&asked).copied(), map.len()));
            }
        }
    }
}
