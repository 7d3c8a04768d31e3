//! Whom events are sent to, and how a buffer keeps that in few bytes: events are bound by memory traffic.

use std::ops::Range;

use crate::base::fields::retain_flagged;
use crate::base::{Entity, Key};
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

    #[inline(always)]
    fn short(self) -> Option<u32> {
        if let Self::Key(Key(key)) = self { u32::try_from(key).ok() } else { None }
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

/// A list of addresses. As long as all are keys below 2³², each takes four bytes.
#[derive(Default)]
pub(super) struct Addresses {
    short: Vec<u32>,
    /// The first that is not such a key, and all after it.
    long: Vec<PackedAddress>,
}

impl Addresses {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, address: Address) {
        match address.short() {
            Some(key) if self.long.is_empty() => self.short.push(key),
            _ => self.long.push(address.pack()),
        }
    }

    /// The same for several. Room is made first for those that are sure to come, so each is one store.
    #[inline(always)]
    pub(super) fn extend(&mut self, mut addresses: impl Iterator<Item = Address>) {
        let before = self.short.len();
        let expected = if self.long.is_empty() { addresses.size_hint().0 } else { 0 };
        self.short.resize(before + expected, 0);
        let (mut filled, room) = (0, &mut self.short[before..][..expected]);
        while filled < expected
            && let Some(address) = addresses.next()
        {
            let Some(key) = address.short() else {
                self.long.push(address.pack());
                break;
            };
            room[filled] = key;
            filled += 1;
        }
        self.short.truncate(before + filled);
        for address in addresses {
            self.push(address);
        }
    }

    #[inline]
    pub(super) fn get(&self, at: usize) -> PackedAddress {
        match self.short.get(at) {
            Some(&key) => Address::Key(Key(key.into())).pack(),
            None => self.long[at - self.short.len()],
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = PackedAddress> {
        (0..self.len()).map(|at| self.get(at))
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
        Self { short: Vec::new(), long: addresses.into_iter().collect() }
    }
}
