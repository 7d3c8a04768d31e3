//! The events that one task has sent, in the order of sending.

use std::any::Any;

use super::Bubble;
use super::address::{Address, Addresses, PackedAddress};
use super::bubbling::SavedBubble;
use crate::base::fields::{Bytes, Decoder, Encoder, Fault, Fields, Values, retain_flagged};
use crate::base::{Key, Result, push_reclaiming};
use crate::storage::{Event, Storage};

/// One event among a channel's buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventIndex {
    pub(crate) buffer: u32,
    pub(crate) index: u32,
}

impl EventIndex {
    /// Those of the buffers from `first` on.
    pub(crate) fn all(buffers: &[EventBuffer], first: usize) -> impl Iterator<Item = Self> {
        let numbered = (first as u32..).zip(&buffers[first..]);
        numbered
            .flat_map(|(buffer, it)| (0..it.len() as u32).map(move |index| Self { buffer, index }))
    }

    pub(crate) fn address(self, buffers: &[EventBuffer]) -> Address {
        buffers[self.buffer as usize].addresses.get(self.index as usize).unpack()
    }

    /// For an event that bubbles.
    #[inline]
    pub(crate) fn bubble(self, buffers: &[EventBuffer]) -> &Bubble {
        &buffers[self.buffer as usize].bubbles[self.index as usize]
    }

    /// Sorts events by step and sending system, then by the sender's key and own sequence.
    pub(crate) fn order(self, buffers: &[EventBuffer]) -> (u64, Option<Key>, Self) {
        let buffer = &buffers[self.buffer as usize];
        (buffer.batch, buffer.senders.get(self.index as usize).copied(), self)
    }
}

pub struct EventBuffer {
    /// The buffers of one run of one system share this number, and later runs have higher ones.
    pub(super) batch: u64,
    /// Whether it holds timers that have come due, which can still be cancelled.
    pub(super) is_timed: bool,
    /// Whether a task has it in place of one that it has posted.
    pub(super) is_stand_in: bool,
    pub(super) addresses: Addresses,
    /// Empty unless rows sent the events and their order can show: by bubbling, or by a payload that
    /// is not combined.
    pub(super) senders: Vec<Key>,
    /// Empty for events that do not bubble.
    bubbles: Vec<Bubble>,
    payloads: Box<dyn Values>,
}

impl EventBuffer {
    pub(crate) fn new<E: Event>() -> Self {
        Self::holding(Box::new(Vec::<E>::new()))
    }

    pub(super) fn holding(payloads: Box<dyn Values>) -> Self {
        let (addresses, senders, bubbles) = Default::default();
        Self {
            batch: 0,
            is_timed: false,
            is_stand_in: false,
            addresses,
            senders,
            bubbles,
            payloads,
        }
    }

    /// An empty buffer for the same type of event.
    pub(super) fn another(&self) -> Self {
        Self::holding(self.payloads.another())
    }

    #[inline]
    pub(crate) fn is_stand_in(&self) -> bool {
        self.is_stand_in
    }

    pub(crate) fn len(&self) -> usize {
        self.addresses.len()
    }

    /// Each event's sender, if that is kept, and its address.
    pub(crate) fn senders_and_addresses(&self) -> impl Iterator<Item = (Option<Key>, Address)> {
        let pair = |(at, to): (usize, PackedAddress)| (self.senders.get(at).copied(), to.unpack());
        self.addresses.iter().enumerate().map(pair)
    }

    pub(crate) fn address(&self, index: usize) -> Address {
        self.addresses.get(index).unpack()
    }

    /// Gives the events to entities their keys instead, and drops those to the dead.
    pub(crate) fn address_by_key(&mut self, storage: &Storage) {
        let mut is_any_dead = false;
        for packed in self.addresses.long_mut() {
            if let Address::Entity(entity) = packed.unpack() {
                match storage.key(entity) {
                    Some(key) => *packed = Address::Key(key).pack(),
                    None => is_any_dead = true,
                }
            }
        }
        if is_any_dead {
            let stays = |to: PackedAddress| !matches!(to.unpack(), Address::Entity(_));
            self.retain(&Vec::from_iter(self.addresses.iter().map(stays)));
        }
    }

    /// Adds an event for each address that has none.
    pub(super) fn decode_payloads(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let count = self.len() - self.payloads.len();
        let decoded = Decoder::run(bytes, |input| self.payloads.decode(input, count));
        if decoded.is_err() {
            self.clear();
        }
        decoded
    }

    pub(crate) fn encode_payload(&self, index: usize, out: &mut Encoder<'_>) {
        self.payloads.encode_one(index, out);
    }

    /// Keeps the events whose flag is set.
    pub(crate) fn retain(&mut self, flags: &[bool]) {
        self.addresses.retain(flags);
        retain_flagged(&mut self.senders, flags);
        retain_flagged(&mut self.bubbles, flags);
        self.payloads.retain(flags);
    }

    pub(super) fn clear(&mut self) {
        self.addresses.clear();
        self.senders.clear();
        self.bubbles.clear();
        self.payloads.clear();
    }

    #[inline]
    pub(crate) fn writer<E: Event>(&mut self) -> Writer<'_, E> {
        let payloads: &mut dyn Any = &mut *self.payloads;
        let payloads = payloads.downcast_mut().expect("a buffer holds one type of event");
        Writer {
            addresses: &mut self.addresses,
            senders: &mut self.senders,
            bubbles: &mut self.bubbles,
            payloads,
        }
    }

    /// The events themselves, as a `Vec` of their type.
    #[inline]
    pub(crate) fn payloads(&self) -> &dyn Values {
        &*self.payloads
    }
}

/// Appends to a buffer.
pub(crate) struct Writer<'a, E> {
    addresses: &'a mut Addresses,
    senders: &'a mut Vec<Key>,
    bubbles: &'a mut Vec<Bubble>,
    payloads: &'a mut Vec<E>,
}

/// Takes back the events past `keep`. So each address has its event, even if a user's iterator or `clone` panics.
struct Filling<'a, 'b, E> {
    writer: &'a mut Writer<'b, E>,
    keep: usize,
}

impl<E> Drop for Filling<'_, '_, E> {
    #[inline]
    fn drop(&mut self) {
        self.writer.addresses.truncate(self.keep);
        self.writer.payloads.truncate(self.keep);
    }
}

impl<E: Event> Writer<'_, E> {
    const HAS_ORDER: bool = E::BUBBLES || (size_of::<E>() != 0 && E::COMBINE.is_none());

    #[inline(always)]
    pub(crate) fn push(&mut self, sender: Option<Key>, address: Address, event: E) {
        push_reclaiming(self.payloads, event);
        self.addresses.push(address);
        if let Some(sender) = sender.filter(|_| Self::HAS_ORDER) {
            self.senders.push(sender);
        }
        if E::BUBBLES {
            self.bubbles.push(Bubble::new());
        }
    }

    /// The same for several addresses, each of which gets a copy of the event.
    #[inline]
    pub(crate) fn extend(
        &mut self,
        sender: Option<Key>,
        addresses: impl Iterator<Item = Address>,
        event: E,
    ) where
        E: Clone,
    {
        let before = self.payloads.len();
        let mut filling = Filling { writer: self, keep: before };
        let Self { addresses: all, senders, bubbles, payloads } = filling.writer;
        all.extend(addresses);
        payloads.resize(all.len(), event);
        if let Some(sender) = sender.filter(|_| Self::HAS_ORDER) {
            senders.resize(all.len(), sender);
        }
        if E::BUBBLES {
            bubbles.resize_with(all.len(), Bubble::new);
        }
        filling.keep = usize::MAX;
    }

    #[inline]
    pub(crate) fn reborrow(&mut self) -> Writer<'_, E> {
        Writer {
            addresses: self.addresses,
            senders: self.senders,
            bubbles: self.bubbles,
            payloads: self.payloads,
        }
    }
}

/// A buffer as a snapshot or a checkpoint holds it.
#[derive(Clone, Fields)]
pub(crate) struct SavedBuffer {
    batch: u64,
    /// The bits of a key, of an entity, or 0 for all listeners; and whether it is a key.
    pub(crate) addresses: Vec<(u64, bool)>,
    senders: Vec<Key>,
    bubbles: Vec<SavedBubble>,
    pub(crate) payloads: Bytes,
}

impl EventBuffer {
    pub(super) fn save(&self) -> Result<SavedBuffer, Fault> {
        Ok(SavedBuffer {
            batch: self.batch,
            addresses: self
                .addresses
                .iter()
                .map(|address| (address.bits, address.is_key))
                .collect(),
            senders: self.senders.clone(),
            bubbles: self.bubbles.iter().map(Bubble::save).collect(),
            payloads: Bytes(Encoder::run(|out| self.payloads.encode(out))?),
        })
    }

    /// Some of the events of a buffer that no handler has seen, and that has no senders.
    pub(super) fn save_some(
        &self,
        some: impl Iterator<Item = usize>,
    ) -> Result<SavedBuffer, Fault> {
        let (mut addresses, mut out) = (Vec::new(), Encoder::default());
        for index in some {
            let PackedAddress { bits, is_key } = self.addresses.get(index);
            addresses.push((bits, is_key));
            self.encode_payload(index, &mut out);
        }
        out.check()?;
        let (senders, bubbles, payloads) = (Vec::new(), Vec::new(), Bytes(out.bytes));
        Ok(SavedBuffer { batch: 0, addresses, senders, bubbles, payloads })
    }

    /// `payloads` has an event for each address.
    pub(crate) fn restore(saved: &SavedBuffer, payloads: Box<dyn Values>, bubbles: bool) -> Self {
        assert_eq!(payloads.len(), saved.addresses.len());
        let bubble = |at| saved.bubbles.get(at).map_or_else(Bubble::new, Bubble::restore);
        Self {
            batch: saved.batch,
            is_timed: false,
            is_stand_in: false,
            addresses: saved
                .addresses
                .iter()
                .map(|&(bits, is_key)| PackedAddress { bits, is_key })
                .collect(),
            senders: saved.senders.clone(),
            bubbles: (0..payloads.len()).filter(|_| bubbles).map(bubble).collect(),
            payloads,
        }
    }
}
