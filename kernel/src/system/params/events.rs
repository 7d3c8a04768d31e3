//! Sending, handling and muting events.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;

use crate::events::{Address, Bubble, Parcel, Writer};
use crate::prefetch::prefetch;
use crate::query::{Predicate, Source};
use crate::storage::bits::Bits;
use crate::storage::{Declared, EventId, Table};
use crate::system::param::{GeneralParam, Param, Row, RowParam};
use crate::system::{Mode, Place, Setup, no_span};
use crate::{Bubbling, Entity, Event, Key, Recipient, Result, World};

/// Sends events of type `E`.
///
/// Each handler takes each event once: in this step if it comes after the sender, else in the next.
/// An event to an entity that is gone or does not listen by then is dropped. One entity's events
/// arrive in the order of step, sending system, sender's key and sending.
pub struct Sender<'a, E> {
    writer: Writer<'a, E>,
    /// `None` for a general system.
    sender: Option<Key>,
}

impl<E: Event> Sender<'_, E> {
    /// Sends an event to one [`Entity`] or [`Key`].
    #[inline]
    pub fn send(&mut self, to: impl Into<Recipient>, event: E) {
        self.writer.push(self.sender, to.into().0, event);
    }

    /// Sends an event to every entity that listens.
    #[inline]
    pub fn publish(&mut self, event: E) {
        self.writer.push(self.sender, Address::Listeners, event);
    }
}

/// The parcel that one task is filling.
pub struct Outbox<E>(Parcel, PhantomData<E>);

impl<E: Event> Default for Outbox<E> {
    fn default() -> Self {
        Self(Parcel::new::<E>(), PhantomData)
    }
}

impl<E: Event> Param for Sender<'_, E> {
    type Item<'a> = Sender<'a, E>;
    type State = EventId;
    type Buffer = Outbox<E>;

    fn init(setup: &mut Setup<'_>) -> Result<EventId> {
        let event = setup.event::<E>();
        setup.claim(Place::Channel(event), Mode::Write);
        Ok(event)
    }

    unsafe fn collect(event: &mut EventId, outbox: &mut Outbox<E>, world: &World) {
        // SAFETY: the caller holds write access, and fused systems are collected one by one.
        unsafe { world.channels.get(*event).write() }.post(&mut outbox.0);
    }

    unsafe fn finish(event: &mut EventId, world: &World) {
        // SAFETY: as in `collect`.
        unsafe { world.channels.get(*event).write() }.end_batch();
    }
}

impl<E: Event> GeneralParam for Sender<'_, E> {
    #[inline]
    unsafe fn get<'a>(_: &'a EventId, outbox: &'a mut Outbox<E>, _: &'a World) -> Self::Item<'a> {
        Sender { writer: outbox.0.writer(), sender: None }
    }
}

impl<E: Event> RowParam for Sender<'_, E> {
    type Cursor<'w> = Writer<'w, E>;
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        _: &'w EventId,
        outbox: &'w mut Outbox<E>,
        _: &'w World,
        _: Source<'w>,
    ) -> Self::Cursor<'w> {
        outbox.0.writer()
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(
        writer: &'a mut Writer<'w, E>,
        _: &'a mut (),
        row: Row,
    ) -> Self::Item<'a> {
        Sender { writer: writer.reborrow(), sender: Some(row.key) }
    }
}

/// The event that a handler is called for.
///
/// A handler is a row system that runs once for each event that its entity hears. It takes all its
/// events before the next system runs.
pub struct On<'a, E> {
    event: &'a E,
    bubble: Option<&'a Bubble>,
}

impl<E: Bubbling> On<'_, E> {
    /// The entity that the event was sent to, or `None` if it was published, and so does not bubble.
    pub fn target(&self) -> Option<Entity> {
        self.bubble?.target()
    }

    /// Keeps the event from going on to this entity's ancestors, in this handler and all later ones,
    /// and from the world-level handlers.
    pub fn stop(&self) {
        self.bubble.inspect(|bubble| bubble.stop());
    }
}

impl<E> Deref for On<'_, E> {
    type Target = E;

    #[inline(always)]
    fn deref(&self) -> &E {
        self.event
    }
}

impl<E: Event> Param for On<'_, E> {
    type Item<'a> = On<'a, E>;
    type State = EventId;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<EventId> {
        setup.handle::<E>()
    }
}

impl<E: Event> RowParam for On<'_, E> {
    type Cursor<'w> = &'w [Parcel];
    const HANDLES: bool = true;
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        event: &'w EventId,
        _: &'w mut (),
        world: &'w World,
        _: Source<'w>,
    ) -> Self::Cursor<'w> {
        // SAFETY: the caller holds read access, and the handler's own events are posted afterwards.
        unsafe { world.channels.get(*event).read() }.parcels()
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(
        parcels: &'a mut &'w [Parcel],
        _: &'a mut (),
        row: Row,
    ) -> Self::Item<'a> {
        // SAFETY: a handler is called with a letter of its channel, which is `E`'s.
        let (letter, event) = unsafe {
            let (letter, _) = row.event.unwrap_unchecked();
            let parcel = parcels.get_unchecked(letter.parcel as usize);
            (letter, parcel.payloads().get_unchecked(letter.index as usize))
        };
        On { event, bubble: E::BUBBLES.then(|| letter.bubble(parcels)) }
    }
}

/// Mutes and unmutes a row system's own entity for the event `E`, at once.
///
/// The system runs only for entities with a component that declares `E`. A handler that mutes its
/// entity is not called for it again, not even for the events that are already waiting.
pub struct Listener<'a, E> {
    muted: &'a Bits,
    switched: &'a mut Vec<u32>,
    entity: *const Entity,
    row: usize,
    event: PhantomData<E>,
}

/// The rows of one block that have been muted or unmuted.
///
/// Their bits in the audience follow when the block is done. Nobody reads those meanwhile, and setting
/// one takes a cache miss and a locked instruction, which would stall the row loop.
pub struct Switched<'a> {
    rows: &'a mut Vec<u32>,
    table: &'a Table,
    declared: &'a Declared,
    audience: &'a Bits,
}

impl Drop for Switched<'_> {
    fn drop(&mut self) {
        for row in self.rows.drain(..).map(|row| row as usize) {
            let slot = self.table.entities()[row].index() as usize;
            self.audience.set_contended(slot, self.table.is_listening(self.declared, row));
        }
    }
}

impl<E> Listener<'_, E> {
    /// Stops hearing `E`.
    #[inline]
    pub fn mute(&mut self) {
        self.set_muted(true);
    }

    /// Hears `E` again.
    #[inline]
    pub fn unmute(&mut self) {
        self.set_muted(false);
    }

    /// Whether the entity is muted.
    #[inline]
    pub fn is_muted(&self) -> bool {
        self.muted.get(self.row)
    }

    #[inline]
    fn set_muted(&mut self, muted: bool) {
        if self.is_muted() != muted {
            self.muted.set(self.row, muted);
            self.switched.push(self.row as u32);
            prefetch(self.entity);
        }
    }
}

impl<E: Event> Param for Listener<'_, E> {
    type Item<'a> = Listener<'a, E>;
    type State = EventId;
    type Buffer = Vec<u32>;

    fn init(setup: &mut Setup<'_>) -> Result<EventId> {
        let event = setup.event::<E>();
        setup.claim(Place::Listening(event), Mode::Write);
        setup.require(Predicate::Declares(event));
        Ok(event)
    }
}

impl<E: Event> RowParam for Listener<'_, E> {
    type Cursor<'w> = Switched<'w>;
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        &event: &'w EventId,
        rows: &'w mut Vec<u32>,
        _: &'w World,
        source: Source<'w>,
    ) -> Self::Cursor<'w> {
        let found = source.table.declares(event).zip(source.storage.audiences.of(event));
        let (declared, audience) = found.expect("the selection requires the event");
        Switched { rows, table: source.table, declared, audience }
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(
        block: &'a mut Switched<'w>,
        _: &'a mut (),
        row: Row,
    ) -> Self::Item<'a> {
        let (row, muted) = (row.number(), &block.declared.muted);
        let entity = block.table.entities().as_ptr().wrapping_add(row);
        Listener { muted, switched: block.rows, entity, row, event: PhantomData }
    }
}
