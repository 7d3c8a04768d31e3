//! The events that one task has sent, in the order of sending.
#![allow(unsafe_code)]

use std::any::Any;
use std::ptr;

use crate::{Entity, Event, Key};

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

/// One event among a channel's parcels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LetterId {
    pub(crate) parcel: u32,
    pub(crate) index: u32,
}

impl LetterId {
    /// Sorts events by step and sending system, then by the sender's key and own sequence.
    pub(super) fn order(self, parcels: &[Parcel]) -> (u64, Option<Key>, Self) {
        let parcel = &parcels[self.parcel as usize];
        (parcel.batch, parcel.senders.get(self.index as usize).copied(), self)
    }
}

pub struct Parcel {
    /// The parcels of one run of one system share this number, and later runs have higher ones.
    pub(super) batch: u64,
    pub(super) addresses: Vec<Address>,
    /// Empty for events without a payload: those are all alike, so their order cannot show.
    pub(super) senders: Vec<Key>,
    payloads: Box<dyn Payloads>,
}

impl Parcel {
    pub(crate) fn new<E: Event>() -> Self {
        Self::holding(Box::new(Vec::<E>::new()))
    }

    fn holding(payloads: Box<dyn Payloads>) -> Self {
        Self { batch: 0, addresses: Vec::new(), senders: Vec::new(), payloads }
    }

    /// An empty parcel for the same type of event.
    pub(super) fn another(&self) -> Self {
        Self::holding(self.payloads.another())
    }

    pub(super) fn len(&self) -> usize {
        self.addresses.len()
    }

    pub(super) fn clear(&mut self) {
        self.addresses.clear();
        self.senders.clear();
        self.payloads.clear();
    }

    #[inline]
    pub(crate) fn writer<E: Event>(&mut self) -> Writer<'_, E> {
        let payloads: &mut dyn Any = &mut *self.payloads;
        let payloads = payloads.downcast_mut().expect("a parcel holds one type of event");
        Writer { addresses: &mut self.addresses, senders: &mut self.senders, payloads }
    }

    /// # Safety
    /// The parcel was made for `E`.
    #[inline]
    pub(crate) unsafe fn payloads<E: Event>(&self) -> &[E] {
        // SAFETY: `new` boxed a `Vec<E>`.
        unsafe { &*ptr::from_ref(&*self.payloads).cast::<Vec<E>>() }
    }
}

/// Appends to a parcel.
pub struct Writer<'a, E> {
    addresses: &'a mut Vec<Address>,
    senders: &'a mut Vec<Key>,
    payloads: &'a mut Vec<E>,
}

impl<E> Writer<'_, E> {
    #[inline]
    pub(crate) fn push(&mut self, sender: Key, address: Address, event: E) {
        self.payloads.push(event);
        self.addresses.push(address);
        if size_of::<E>() != 0 {
            self.senders.push(sender);
        }
    }

    #[inline]
    pub(crate) fn reborrow(&mut self) -> Writer<'_, E> {
        Writer { addresses: self.addresses, senders: self.senders, payloads: self.payloads }
    }
}

trait Payloads: Any + Send + Sync {
    fn another(&self) -> Box<dyn Payloads>;
    fn clear(&mut self);
}

impl<E: Event> Payloads for Vec<E> {
    fn another(&self) -> Box<dyn Payloads> {
        Box::new(Self::new())
    }

    fn clear(&mut self) {
        self.clear();
    }
}
