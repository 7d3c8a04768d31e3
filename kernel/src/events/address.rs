//! Whom events are sent to, and how a buffer keeps that in few bytes: events are bound by memory traffic.

use std::ops::Range;

use crate::base::fields::retain_flagged;
use crate::base::{Entity, Key, push_reclaiming};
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

/// A list of addresses. As long as all have the first one's prefix, each takes four bytes.
#[derive(Default)]
pub(super) struct Addresses {
    prefix: Prefix,
    short: Vec<u32>,
    /// The first that has another prefix, and all after it.
    long: Vec<PackedAddress>,
}

impl Addresses {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, address: Address) {
        let address = address.pack();
        match address.prefix() == self.prefix && self.long.is_empty() {
            true => push_reclaiming(&mut self.short, address.bits as u32),
            false => self.push_unlike(address.bits, address.is_key),
        }
    }

    /// The first address, unless it has the prefix of the list's last use, or else a long one.
    #[inline(never)]
    fn push_unlike(&mut self, bits: u64, is_key: bool) {
        let address = PackedAddress { bits, is_key };
        if self.len() == 0 {
            self.prefix = address.prefix();
            self.short.push(bits as u32);
        } else {
            push_reclaiming(&mut self.long, address);
        }
    }

    /// The same for several. Room is made first for those that are sure to come, so each is one store.
    #[inline(always)]
    pub(super) fn extend(&mut self, mut addresses: impl Iterator<Item = Address>) {
        let before = self.short.len();
        let expected = if self.long.is_empty() { addresses.size_hint().0 } else { 0 };
        self.short.resize(before + expected, 0);
        let (mut filled, room, mut other) = (0, &mut self.short[before..][..expected], None);
        while filled < expected
            && let Some(address) = addresses.next()
        {
            if address.pack().prefix() != self.prefix {
                other = Some(address);
                break;
            }
            room[filled] = address.pack().bits as u32;
            filled += 1;
        }
        self.short.truncate(before + filled);
        if let Some(address) = other {
            self.push(address);
        }
        for address in addresses {
            self.push(address);
        }
    }

    #[inline]
    pub(super) fn get(&self, at: usize) -> PackedAddress {
        match self.short.get(at) {
            Some(&rest) => self.prefix.before(rest),
            None => self.long[at - self.short.len()],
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
        let short = self.short.len();
        let long = start.saturating_sub(short)..end.saturating_sub(short);
        (&self.short[start.min(short)..end.min(short)], &self.long[long])
    }

    /// Keeps those whose flag is set.
    pub(super) fn retain(&mut self, flags: &[bool]) {
        let (short, long) = flags.split_at(self.short.len());
        retain_flagged(&mut self.short, short);
        retain_flagged(&mut self.long, long);
    }

    /// Those that may be entities.
    pub(super) fn long_mut(&mut self) -> &mut [PackedAddress] {
        if !self.prefix.before(0).is_key {
            self.long.splice(..0, self.short.drain(..).map(|rest| self.prefix.before(rest)));
        }
        &mut self.long
    }

    #[inline]
    pub(super) fn truncate(&mut self, len: usize) {
        self.short.truncate(len);
        self.long.truncate(len - self.short.len());
    }

    pub(super) fn clear(&mut self) {
        self.short.clear();
        self.long.clear();
    }
}

impl FromIterator<PackedAddress> for Addresses {
    fn from_iter<I: IntoIterator<Item = PackedAddress>>(addresses: I) -> Self {
        Self { long: addresses.into_iter().collect(), ..Self::default() }
    }
}
