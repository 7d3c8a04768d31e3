//! Hash tables from keys to slots, whose memory can be asked for ahead.
//!
//! The keys of offspring are random, so each look-up misses the cache. A general map takes two misses and
//! cannot overlap them with other work. Here a key's hash gives its *home*, a bucket of one cache line, which is
//! searched with no branch to guess. If that is full, the key passes on to the next one that has room.
//! The top bits of the hash choose one of [`TABLES`] tables, so that threads can each change their own.
//!
//! Invariant: at most half of a table's entries are used, and each bucket counts the keys that have passed it.

use crate::base::bits::ones;
use crate::base::{Key, prefetch_far};

pub(super) const TABLES: usize = 64;
const BUCKET_KEYS: usize = 5;

#[inline]
fn hash(key: u64) -> u64 {
    (key ^ key >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The number of the table that a key belongs in.
#[inline]
pub(super) fn table_of(Key(key): Key) -> usize {
    (hash(key) >> (64 - TABLES.ilog2())) as usize
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Bucket {
    keys: [u64; BUCKET_KEYS],
    slots: [u32; BUCKET_KEYS],
    /// A bit for each entry that is in use.
    used: u8,
    /// Once that has reached its maximum, it stays there.
    passed: u16,
}

impl Bucket {
    #[inline]
    fn position(&self, key: u64) -> Option<usize> {
        let equal = self.keys.iter().rev().fold(0, |bits, &it| bits << 1 | u8::from(it == key));
        ones((equal & self.used).into()).next()
    }
}

#[derive(Default)]
#[repr(align(64))]
pub(super) struct KeyTable {
    /// None, or a power of two of them.
    buckets: Vec<Bucket>,
    len: usize,
}

impl KeyTable {
    #[inline]
    fn home(&self, key: u64) -> usize {
        ((u128::from(hash(key) << TABLES.ilog2()) * self.buckets.len() as u128) >> 64) as usize
    }

    #[inline]
    fn after(&self, bucket: usize) -> usize {
        (bucket + 1) & (self.buckets.len() - 1)
    }

    /// A key's bucket, and its position in that.
    #[inline]
    fn find(&self, key: u64) -> Option<(usize, usize)> {
        let mut at = self.home(key);
        for _ in 0..self.buckets.len() {
            match self.buckets[at].position(key) {
                Some(position) => return Some((at, position)),
                None if self.buckets[at].passed == 0 => break,
                None => at = self.after(at),
            }
        }
        None
    }

    #[inline]
    pub(super) fn prefetch(&self, Key(key): Key) {
        prefetch_far(self.buckets.as_ptr().wrapping_add(self.home(key)));
    }

    #[inline]
    pub(super) fn get(&self, Key(key): Key) -> Option<u32> {
        self.find(key).map(|(at, position)| self.buckets[at].slots[position])
    }

    /// Adds a key that is not there.
    #[inline]
    pub(super) fn insert(&mut self, Key(key): Key, slot: u32) {
        if 2 * (self.len + 1) > BUCKET_KEYS * self.buckets.len() {
            self.grow();
        }
        let mut at = self.home(key);
        while self.buckets[at].used.trailing_ones() as usize == BUCKET_KEYS {
            self.buckets[at].passed = self.buckets[at].passed.saturating_add(1);
            at = self.after(at);
        }
        let bucket = &mut self.buckets[at];
        let position = bucket.used.trailing_ones() as usize;
        (bucket.keys[position], bucket.slots[position]) = (key, slot);
        bucket.used |= 1 << position;
        self.len += 1;
    }

    /// Gives a key that is there another slot.
    #[inline]
    pub(super) fn assign(&mut self, Key(key): Key, slot: u32) {
        let (at, position) = self.find(key).expect("the key is there");
        self.buckets[at].slots[position] = slot;
    }

    #[cold]
    fn grow(&mut self) {
        let buckets = vec![Bucket::default(); (2 * self.buckets.len()).max(2)];
        for old in std::mem::replace(self, Self { buckets, len: 0 }).buckets {
            ones(old.used.into()).for_each(|at| self.insert(Key(old.keys[at]), old.slots[at]));
        }
    }

    /// Removes a key that is there.
    #[inline]
    pub(super) fn remove(&mut self, Key(key): Key) {
        let (found, position) = self.find(key).expect("the key is there");
        self.buckets[found].used &= !(1 << position);
        self.len -= 1;
        let mut at = self.home(key);
        while at != found {
            let passed = &mut self.buckets[at].passed;
            *passed -= u16::from(*passed != u16::MAX);
            at = self.after(at);
        }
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
                } else if map.insert(changed, slot).is_some() {
                    table.assign(changed, slot);
                } else {
                    table.insert(changed, slot);
                }
                let asked = key(rng.below(count));
                assert_eq!((table.get(asked), table.len), (map.get(&asked).copied(), map.len()));
            }
            map.keys().for_each(|&key| table.remove(key));
            assert!(table.buckets.iter().all(|bucket| (bucket.used, bucket.passed) == (0, 0)));
        }
    }
}
