//! Whom events are sent to, and how a buffer keeps that in few bytes: events are bound by memory traffic.

use std::ops::Range;

use crate::base::fields::retain_flagged;
use crate::base::{Entity, Key, push_reclaiming, reclaim};
use crate::storage::Storage;

/// Whom an event is sent to: an [`Entity`] or a [`Key`].
///
/// A key is looked up when the event is delivered, not when it is sent.
#[derive(Clone, Copy, Debug)]
pub struct Recipient(pub(crate) Address);

impl From<Entity> for Recipient {
    #[inline]
    fn from(entity: Entity) -> Self {
        Self(Address::Entity(entity))
    }
}

impl From<Key> for Recipient {
    #[inline]
    fn from(key: Key) -> Self {
        Self(Address::Key(key))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    Entity(Entity),
    Key(Key),
    Listeners,
}

/// An address in nine bytes instead of sixteen.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(super) struct PackedAddress {
    pub(super) bits: u64,
    pub(super) is_key: bool,
}

impl PackedAddress {
    #[inline]
    pub(super) fn unpack(self) -> Address {
        match self.is_key {
            true => Address::Key(Key(self.bits)),
            false => Entity::from_bits(self.bits).map_or(Address::Listeners, Address::Entity),
        }
    }

    #[inline(always)]
    fn prefix(self) -> Prefix {
        Prefix(self.bits >> 32 | u64::from(!self.is_key) << 32)
    }
}

/// All of an address but its lowest 32 bits. Small keys have the same one, and so have entities of one generation.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Prefix(u64);

impl Prefix {
    pub(super) const OF_SMALL_KEYS: Self = Self(0);

    #[inline]
    pub(super) fn before(self, rest: u32) -> PackedAddress {
        PackedAddress { bits: self.0 << 32 | u64::from(rest), is_key: self.0 >> 32 == 0 }
    }
}

impl Address {
    #[inline]
    pub(super) fn pack(self) -> PackedAddress {
        match self {
            Self::Entity(entity) => PackedAddress { bits: entity.to_bits(), is_key: false },
            Self::Key(key) => PackedAddress { bits: key.0, is_key: true },
            Self::Listeners => PackedAddress { bits: 0, is_key: false },
        }
    }

    /// What the timers to it are cancelled by.
    pub(super) fn key(self, storage: &Storage) -> Key {
        match self {
            Self::Entity(entity) => storage.key(entity).unwrap_or(Key(entity.to_bits())),
            Self::Key(key) => key,
            Self::Listeners => Key(0),
        }
    }

    /// The one living entity that it stands for.
    pub(crate) fn resolve(self, storage: &Storage) -> Option<Entity> {
        match self {
            Self::Entity(entity) => storage.entities.locate(entity).map(|_| entity),
            Self::Key(key) => storage.find(key),
            Self::Listeners => None,
        }
    }
}

/// The most short addresses that `push` makes room for at a time.
const ROOM: usize = 256;

/// A list of addresses. As long as all have the first one's prefix, each takes four bytes.
#[derive(Default)]
pub(super) struct Addresses {
    prefix: Prefix,
    /// The short addresses, and then room for more. There is no room once there is a long one, so one test
    /// tells whether an address can just be stored.
    cells: Vec<u32>,
    /// How many of the cells are addresses.
    filled: usize,
    /// The first that has another prefix, and all after it.
    long: Vec<PackedAddress>,
}

impl Addresses {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.filled + self.long.len()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, address: Address) {
        let (address, at) = (address.pack(), self.filled);
        match self.cells.get_mut(at) {
            Some(cell) if address.prefix() == self.prefix => {
                (*cell, self.filled) = (address.bits as u32, at + 1);
            }
            _ => self.push_without_room(address.bits, address.is_key),
        }
    }

    #[cold]
    #[inline(never)]
    fn push_without_room(&mut self, bits: u64, is_key: bool) {
        let address = PackedAddress { bits, is_key };
        if self.len() == 0 {
            self.prefix = address.prefix();
        }
        if address.prefix() == self.prefix && self.long.is_empty() {
            self.make_room(1);
            self.cells[self.filled] = bits as u32;
            self.filled += 1;
        } else {
            self.cells.truncate(self.filled);
            push_reclaiming(&mut self.long, address);
        }
    }

    /// Makes room for at least `count` short addresses, in a list that has no long one.
    fn make_room(&mut self, count: usize) {
        self.cells.resize(self.filled + self.filled.clamp(16, ROOM).max(count), 0);
        // Other threads have read this memory since it was last written.
        let later = self.cells.spare_capacity_mut().chunks(ROOM).nth(1);
        later.filter(|_| self.filled >= ROOM).inspect(|later| reclaim(later));
    }

    /// Pushes several. Room is made first for those that are sure to come, so each is one store.
    #[inline(always)]
    pub(super) fn extend(&mut self, mut addresses: impl Iterator<Item = Address>) {
        let expected = if self.long.is_empty() { addresses.size_hint().0 } else { 0 };
        if expected > self.cells.len() - self.filled {
            self.make_room(expected);
        }
        let (mut count, room, mut other) = (0, &mut self.cells[self.filled..][..expected], None);
        while count < expected
            && let Some(address) = addresses.next()
        {
            if address.pack().prefix() != self.prefix {
                other = Some(address);
                break;
            }
            room[count] = address.pack().bits as u32;
            count += 1;
        }
        self.filled += count;
        if let Some(address) = other {
            self.push(address);
        }
        for address in addresses {
            self.push(address);
        }
    }

    #[inline]
    pub(super) fn get(&self, at: usize) -> PackedAddress {
        match self.cells[..self.filled].get(at) {
            Some(&rest) => self.prefix.before(rest),
            None => self.long[at - self.filled],
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = PackedAddress> {
        (0..self.len()).map(|at| self.get(at))
    }

    /// That of those in the short form.
    pub(super) fn prefix(&self) -> Prefix {
        self.prefix
    }

    /// Some of them, in the two forms.
    pub(super) fn among(&self, Range { start, end }: Range<usize>) -> (&[u32], &[PackedAddress]) {
        let short = self.filled;
        let long = start.saturating_sub(short)..end.saturating_sub(short);
        (&self.cells[start.min(short)..end.min(short)], &self.long[long])
    }

    /// Keeps those whose flag is set.
    pub(super) fn retain(&mut self, flags: &[bool]) {
        let (short, long) = flags.split_at(self.filled);
        self.cells.truncate(self.filled);
        retain_flagged(&mut self.cells, short);
        self.filled = self.cells.len();
        retain_flagged(&mut self.long, long);
    }

    /// Those that may be entities.
    pub(super) fn long_mut(&mut self) -> &mut [PackedAddress] {
        if !self.prefix.before(0).is_key {
            let short = self.cells.drain(..).take(std::mem::take(&mut self.filled));
            self.long.splice(..0, short.map(|rest| self.prefix.before(rest)));
        }
        &mut self.long
    }

    #[inline]
    pub(super) fn truncate(&mut self, len: usize) {
        self.filled = self.filled.min(len);
        self.long.truncate(len - self.filled);
    }

    pub(super) fn clear(&mut self) {
        self.cells.clear();
        self.filled = 0;
        self.long.clear();
    }
}

impl FromIterator<PackedAddress> for Addresses {
    fn from_iter<I: IntoIterator<Item = PackedAddress>>(addresses: I) -> Self {
        Self { long: addresses.into_iter().collect(), ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn a_list_keeps_what_a_vector_would() {
        let (mut rng, mut list, mut expected) =
            (Rng::new(0, 0, "addresses"), Addresses::default(), Vec::new());
        for _ in 0..if cfg!(miri) { 30 } else { 3000 } {
            let strangers = if rng.chance(0.2) { 0.01 } else { 0.0 };
            let key = |rng: &mut Rng| rng.below(99) | u64::from(rng.chance(strangers)) << 40;
            let keys = Vec::from_iter((0..rng.below(2 * ROOM as u64)).map(|_| key(&mut rng)));
            let addresses = keys.iter().map(|&key| Address::Key(Key(key)));
            match rng.chance(0.5) {
                true => addresses.for_each(|address| list.push(address)),
                false => list.extend(addresses),
            }
            expected.extend(keys);
            match rng.below(4) {
                0 => {
                    expected.truncate(rng.below(expected.len() as u64) as usize);
                    list.truncate(expected.len());
                }
                1 => {
                    let flags = Vec::from_iter(expected.iter().map(|_| rng.chance(0.5)));
                    retain_flagged(&mut expected, &flags);
                    list.retain(&flags);
                }
                2 => {
                    list.clear();
                    expected.clear();
                }
                _ => {}
            }
            assert!(list.iter().map(|it| it.bits).eq(expected.iter().copied()));
        }
    }
}
