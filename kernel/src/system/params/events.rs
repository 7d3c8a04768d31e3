//! Sending and handling events.
#![allow(unsafe_code)]

use std::ops::Deref;
use std::panic::RefUnwindSafe;
use std::ptr;

use crate::access::{ReadPermit, Setup, WorldCell, WritePermit};
use crate::base::{Entity, Key, Result, prefetch};
use crate::events::{
    Address, Bubble, EventBuffer, EventIndex, Gathered, Recipient, RowWriter, Rows, Tap,
    TimerBatch, TimerRequests, Writer,
};
use crate::query::TableRef;
use crate::storage::{Bubbling, Event, EventId};
use crate::system::{GeneralParam, Param, Row, RowParam, Turn, TurnParam, no_span};

/// Sends events of type `E`.
///
/// Each handler takes each event once: in this step if it comes after the sender, else in the next.
/// An event to an entity that is gone or does not listen by then is dropped. One entity's events
/// arrive in the order of step, sending system, sender's key and sending, unless that is
/// [made random](Event#fair-order).
pub struct Sender<'a, E> {
    writer: Writer<'a, E>,
    timers: &'a mut TimerRequests<E>,
    /// `None` unless rows send side by side.
    sender: Option<Key>,
    /// `None` unless these events are being captured.
    copies: Option<RowWriter<'a>>,
}

// The storage that `copies` looks keys up in would take this away. A shared sender can do nothing.
impl<E: RefUnwindSafe> RefUnwindSafe for Sender<'_, E> {}

impl<E: Event> Sender<'_, E> {
    /// Sends an event to one [`Entity`] or [`Key`].
    #[inline(always)]
    pub fn send(&mut self, to: impl Into<Recipient>, event: E) {
        self.reborrow().send_once(to.into().0, event);
    }

    /// Sends a copy of an event to each of some entities or keys. It does what [`send`](Self::send) in a loop does,
    /// in less time.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// #[derive(Event, Clone)]
    /// struct News;
    ///
    /// #[derive(Component, Clone)]
    /// struct Followers(Vec<Key>);
    ///
    /// fn post(followers: &Followers, mut news: Sender<News>) {
    ///     news.send_all(followers.0.iter().copied(), News);
    /// }
    /// # Schedule::new().each(post).step(&mut World::new()).unwrap();
    /// ```
    #[inline(always)]
    pub fn send_all(&mut self, to: impl IntoIterator<Item: Into<Recipient>>, event: E)
    where
        E: Clone,
    {
        self.reborrow().send_copies(to.into_iter().map(|to| to.into().0), event);
    }

    /// Sends an event to every entity that listens.
    #[inline]
    pub fn publish(&mut self, event: E) {
        self.push(Address::Listeners, event);
    }

    /// Where a call is not inlined, it gets a copy. Otherwise each row would write its sender to memory, also
    /// one that sends nothing.
    #[inline(always)]
    fn reborrow(&mut self) -> Sender<'_, E> {
        let copies = self.copies.as_mut().map(RowWriter::reborrow);
        Sender { writer: self.writer.reborrow(), timers: self.timers, sender: self.sender, copies }
    }

    #[inline]
    fn send_once(mut self, to: Address, event: E) {
        self.push(to, event);
    }

    #[inline]
    fn send_copies(mut self, to: impl Iterator<Item = Address>, event: E)
    where
        E: Clone,
    {
        match self.copies {
            None => self.writer.extend(self.sender, to, event),
            Some(_) => to.for_each(|to| self.push(to, event.clone())),
        }
    }

    #[inline(always)]
    fn push(&mut self, to: Address, event: E) {
        self.capture(to, 0, &event);
        self.writer.push(self.sender, to, event);
    }

    #[inline(always)]
    fn capture(&mut self, to: Address, delay: u64, event: &E) {
        if let Some(copies) = &mut self.copies {
            copies.write(to, delay, event);
        }
    }

    /// Sets a timer: the event is sent when the step begins that comes `steps` after this one. With 0, it is
    /// sent now. A step costs nothing for the timers that are not due in it.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// #[derive(Event)]
    /// struct Hatch;
    ///
    /// #[derive(Component, Clone)]
    /// enum Bird { #[listens(Hatch)] Egg, Chick }
    ///
    /// fn brood(_: Added<Bird>, me: Entity, mut hatchings: Sender<Hatch>) {
    ///     hatchings.send_after(21, me, Hatch);
    /// }
    ///
    /// fn hatch(_: On<Hatch>, bird: &mut Bird) {
    ///     *bird = Bird::Chick;
    /// }
    ///
    /// let (mut world, mut schedule) = (World::new(), Schedule::new().each(brood).on(hatch));
    /// world.spawn(Bird::Egg)?;
    /// while world.count::<bird::Chick>() == 0 {
    ///     schedule.step(&mut world)?;
    /// }
    /// assert_eq!(world.steps(), 1 + 21);
    /// # Ok::<(), throng::Error>(())
    /// ```
    #[inline]
    pub fn send_after(&mut self, steps: u64, to: impl Into<Recipient>, event: E) {
        let to = to.into().0;
        if steps == 0 {
            return self.push(to, event);
        }
        self.capture(to, steps, &event);
        self.timers.push(self.sender, to, steps, Some(event));
    }

    /// Cancels all timers of this type that have been set for an entity so far, whoever set them. That includes
    /// those that are due in this step, for the handlers that come later. To put a timer off, cancel it and
    /// set another.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Event)] struct Meal;
    /// # #[derive(Event)] struct Starvation;
    /// fn eat(_: On<Meal>, me: Entity, mut timers: Sender<Starvation>) {
    ///     timers.cancel_timers(me);
    ///     timers.send_after(20, me, Starvation);
    /// }
    /// ```
    #[inline]
    pub fn cancel_timers(&mut self, to: impl Into<Recipient>) {
        self.timers.push(self.sender, to.into().0, 0, None);
    }
}

/// The buffer that one task is filling.
pub struct SendBuffer<E>(EventBuffer, TimerRequests<E>, Rows);

impl<E: Event> Default for SendBuffer<E> {
    fn default() -> Self {
        Self(EventBuffer::new::<E>(), TimerRequests::default(), Rows::default())
    }
}

impl<E: Event> Param for Sender<'_, E> {
    type Item<'a> = Sender<'a, E>;
    /// With what all tasks have asked of the calendar.
    type State = (WritePermit<EventId>, TimerBatch<E>, Tap);
    type Buffer = SendBuffer<E>;

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        Ok((setup.send::<E>(), TimerBatch::default(), setup.tap::<E>(false)))
    }

    #[inline]
    fn equip((channel, ..): &mut Self::State, sent: &mut SendBuffer<E>, world: WorldCell<'_>) {
        if sent.0.is_stand_in() {
            world.write(channel).equip(&mut sent.0);
        }
    }

    fn collect(
        (channel, all, tap): &mut Self::State,
        sent: &mut SendBuffer<E>,
        world: WorldCell<'_>,
    ) {
        world.collect_rows(*tap, &mut sent.2);
        world.write(channel).post(&mut sent.0);
        if !sent.1.is_empty() {
            all.add(&mut sent.1);
        }
    }

    fn finish((channel, all, _): &mut Self::State, world: WorldCell<'_>) {
        world.write(channel).end_batch();
        if all.is_empty() {
            return;
        }
        match world.division().ranks.are_several() {
            true => all.hold(world.write(channel), world.storage(), world.step()),
            false => all.carry_out(world.write(channel), world.storage(), world.step()),
        }
    }
}

impl<E: Event> GeneralParam for Sender<'_, E> {
    #[inline]
    fn get<'a>(
        (.., tap): &'a mut Self::State,
        SendBuffer(events, timers, rows): &'a mut SendBuffer<E>,
        world: WorldCell<'a>,
    ) -> Self::Item<'a> {
        Sender {
            writer: events.writer(),
            timers,
            sender: None,
            copies: world.row_writer(*tap, rows),
        }
    }
}

impl<E: Event> TurnParam for Sender<'_, E> {
    #[inline(always)]
    fn in_turn<'a>(
        state: &'a mut Self::State,
        sent: &'a mut SendBuffer<E>,
        world: WorldCell<'a>,
        turn: Turn<'a>,
    ) -> Self::Item<'a> {
        let sender = Self::get(state, sent, world);
        Sender { copies: sender.copies.map(|it| it.into_of(turn.key())), ..sender }
    }
}

impl<E: Event> RowParam for Sender<'_, E> {
    type Cursor<'w> = Sender<'w, E>;
    const READS_KEY: bool = true;
    no_span!();

    #[inline]
    fn open<'w>(
        (.., tap): &'w Self::State,
        SendBuffer(events, timers, rows): &'w mut SendBuffer<E>,
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        Sender {
            writer: events.writer(),
            timers,
            sender: None,
            copies: world.row_writer(*tap, rows),
        }
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        block: &'a mut Sender<'w, E>,
        _: &'a mut (),
        row: Row<'_>,
    ) -> Self::Item<'a> {
        let copies = block.copies.as_mut().map(|it| it.of(row.key()));
        Sender {
            writer: block.writer.reborrow(),
            timers: block.timers,
            sender: Some(row.key()),
            copies,
        }
    }
}

/// The event that a handler is called for.
///
/// A handler is a row system that runs once for each event that its entity hears. It takes all its
/// events before the next system runs. [Events that are combined](Event#combining-events) come as one.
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
    type State = ReadPermit<EventId>;
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        setup.handle::<E>("On")
    }
}

impl<E: Event> RowParam for On<'_, E> {
    /// The channel's buffers, the current call's event if it is combined, and that of all calls if there is one.
    type Cursor<'w> = (&'w [EventBuffer], Option<E>, Option<&'w E>);
    const HANDLES: bool = true;
    const GATHERS: bool = E::COMBINE.is_some();
    no_span!();

    #[inline]
    fn open<'w>(
        channel: &'w Self::State,
        _: &'w mut (),
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        (world.read(channel).buffers(), None, None)
    }

    #[inline(always)]
    fn gather((buffers, combined, _): &mut Self::Cursor<'_>, events: Gathered<'_>) {
        // SAFETY: the events were gathered from this channel.
        let nth = |at| unsafe { payload(buffers, events.nth(at)) };
        *combined = E::COMBINE.map(|combine| combine(events.count(), &nth));
    }

    #[inline(always)]
    fn prefetch_event((buffers, ..): &Self::Cursor<'_>, event: EventIndex) {
        // SAFETY: the buffer is of this channel.
        let payloads = unsafe { payloads::<E>(&buffers[event.buffer as usize]) };
        prefetch(payloads.as_ptr().wrapping_add(event.index as usize));
    }

    #[inline(always)]
    fn hold_event((buffers, _, held): &mut Self::Cursor<'_>, event: EventIndex) {
        // SAFETY: the buffer is of this channel.
        *held = unsafe { payloads(&buffers[event.buffer as usize]) }.get(event.index as usize);
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        (buffers, combined, held): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        row: Row<'_>,
    ) -> Self::Item<'a> {
        if Self::GATHERS {
            return On { event: combined.as_ref().expect("it was just combined"), bubble: None };
        }
        // SAFETY: `Row` shows that a handler's call has an event of its channel.
        let (index, event) = unsafe {
            let (index, _) = row.event().unwrap_unchecked();
            (index, held.unwrap_or_else(|| payload(buffers, index)))
        };
        On { event, bubble: E::BUBBLES.then(|| index.bubble(buffers)) }
    }
}

/// # Safety
/// The buffers are those of `E`'s channel, and have this event.
#[inline(always)]
unsafe fn payload<E>(buffers: &[EventBuffer], index: EventIndex) -> &E {
    if size_of::<E>() == 0 {
        // SAFETY: there is such an event, and a value without bytes may be at any aligned address.
        return unsafe { &*ptr::dangling() };
    }
    // SAFETY: the caller's promise.
    unsafe {
        payloads(buffers.get_unchecked(index.buffer as usize)).get_unchecked(index.index as usize)
    }
}

/// # Safety
/// The buffer is one of `E`'s channel.
#[inline(always)]
unsafe fn payloads<E>(buffer: &EventBuffer) -> &[E] {
    // SAFETY: the payloads of such a buffer are a `Vec<E>`.
    unsafe { &*ptr::from_ref(buffer.payloads()).cast::<Vec<E>>() }
}
