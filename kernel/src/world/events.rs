//! The world's calls on events.

use super::World;
use crate::access::{Core, Division};
use crate::base::{Entity, Error, Result, name_of};
use crate::events::{Address, Calendar, Recipient};
use crate::storage::{Event, EventId, EventType, Storage};

/// The order in which one entity's events arrive. [`World::set_event_order`] has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventOrder {
    /// By step, sending system, sender's key and sending.
    #[default]
    Keys,
    /// Shuffled, as if every type were marked [`#[event(order = random)]`](Event#fair-order).
    Random,
}

impl World {
    /// Sends an event to one entity. Each handler takes it when it next runs, if the entity listens then.
    #[inline]
    pub fn send<E: Event>(&mut self, to: impl Into<Recipient>, event: E) {
        self.push_event(to.into().0, event);
    }

    /// Sends an event to every entity that listens when a handler takes it.
    pub fn publish<E: Event>(&mut self, event: E) {
        self.push_event(Address::Listeners, event);
    }

    #[inline]
    fn push_event<E: Event>(&mut self, address: Address, event: E) {
        if self.state.core.captures.wants_any() {
            self.copy_event(address, 0, &event);
        }
        let id = self.state.core.storage.registry.register_event(EventType::of::<E>());
        self.state.core.channels.open(id).push(address, event);
    }

    /// Sets a timer, as [`Sender::send_after`](crate::Sender::send_after) does. Between two steps, 1 is the next.
    ///
    /// A checkpoint keeps timers, but a scene does not. So set them again after loading one.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # #[derive(Event)] struct Alarm;
    /// #[derive(Component, Clone)]
    /// #[component(listens(Alarm))]
    /// struct Awake(bool);
    ///
    /// let mut world = World::new();
    /// let (early, late) = (world.spawn(Awake(false))?, world.spawn(Awake(false))?);
    /// world.send_after(2, early, Alarm);
    /// world.send_after(2, late, Alarm);
    /// world.cancel_timers::<Alarm>(late);
    ///
    /// let mut schedule = Schedule::new().on(|_: On<Alarm>, awake: &mut Awake| awake.0 = true);
    /// (0..2).try_for_each(|_| schedule.step(&mut world))?;
    /// assert_eq!([early, late].map(|it| world.get::<Awake>(it).unwrap().0), [true, false]);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn send_after<E: Event>(&mut self, steps: u64, to: impl Into<Recipient>, event: E) {
        if steps == 0 {
            return self.send(to, event);
        }
        let to = to.into().0;
        if self.state.core.captures.wants_any() {
            self.copy_event(to, steps, &event);
        }
        let Core { storage, channels, steps: now, division, .. } = &mut self.state.core;
        let channel = channels.open(storage.registry.register_event(EventType::of::<E>()));
        channel.outbox.has_strays |= is_stray(to, storage, division);
        if !matches!(to, Address::Key(key) if !division.ranks.owns(key)) {
            channel.set_timer(now.saturating_add(steps), to, storage, event);
        }
    }

    /// Cancels an entity's timers of one type, as [`Sender::cancel_timers`](crate::Sender::cancel_timers) does.
    ///
    /// [`send_after`](Self::send_after) has an example.
    pub fn cancel_timers<E: Event>(&mut self, to: impl Into<Recipient>) {
        let (Core { storage, channels, division, .. }, to) = (&mut self.state.core, to.into().0);
        let channel = channels.open(storage.registry.register_event(EventType::of::<E>()));
        channel.outbox.has_strays |= is_stray(to, storage, division);
        let recipient = channel.cancel_timers(to, storage);
        channel.withdraw_due_timers(&mut [recipient], storage);
    }

    /// For `throng-sim`, when a scene takes the place of a model's own entities.
    #[doc(hidden)]
    pub fn cancel_all_timers(&mut self) {
        // What has been captured of those entities would mislead.
        self.state.core.captures.clear();
        while let Some(event) = self.state.core.channels.with_timers() {
            self.state.core.channels.open(event).calendar = Calendar::default();
        }
    }

    /// The order in which an entity's events arrive, unless their type asks for a random one.
    ///
    /// ```
    /// assert_eq!(throng::World::new().event_order(), throng::EventOrder::Keys);
    /// ```
    pub fn event_order(&self) -> EventOrder {
        if self.state.core.shuffles_events { EventOrder::Random } else { EventOrder::Keys }
    }

    /// Changes that order. If a model's results differ under [`EventOrder::Random`] by more than they do from
    /// seed to seed, it favours low keys.
    ///
    /// ```
    /// # use throng::{EventOrder, World};
    /// let mut world = World::new();
    /// world.set_event_order(EventOrder::Random);
    /// assert_eq!(world.event_order(), EventOrder::Random);
    /// ```
    pub fn set_event_order(&mut self, order: EventOrder) {
        self.state.core.shuffles_events = order == EventOrder::Random;
    }

    /// Mutes or unmutes an entity for one event. It stays muted while it has a component that declares
    /// the event. No row moves. It fails for an event that one of the entity's [`States`](crate::States) declares.
    pub fn set_muted<E: Event>(&mut self, entity: Entity, muted: bool) -> Result<()> {
        let event = self.storage().registry.event_id(EventType::of::<E>());
        self.mute(entity, event, name_of::<E>, muted)
    }

    pub(super) fn mute(
        &mut self,
        entity: Entity,
        event: Option<EventId>,
        name: impl Fn() -> String,
        muted: bool,
    ) -> Result<()> {
        let at = self.storage().locate(entity)?;
        let Some(declared) = event.and_then(|it| self.storage().table(at.table).declares(it))
        else {
            return Err(Error::NotAListener { entity, event: name() });
        };
        if declared.follows_state {
            return Err(Error::Invalid(format!(
                "entity {entity} cannot be muted or unmuted for `{}`, since its state decides whether it listens",
                name()
            )));
        }
        let event = declared.event;
        self.state.core.storage.set_muted(at, event, muted);
        Ok(())
    }

    /// Whether the entity has an active component or state that declares the event, and is not muted.
    pub fn is_listening<E: Event>(&self, entity: Entity) -> bool {
        let event = self.storage().registry.event_id(EventType::of::<E>());
        event.is_some_and(|event| self.state.core.is_listening(entity, event))
    }
}

/// Whether a timer is for an entity that only this rank can name, and that may not stay with it.
fn is_stray(to: Address, storage: &Storage, division: &Division) -> bool {
    let stays =
        |entity| division.is_by_key && storage.key(entity).is_none_or(|it| division.ranks.owns(it));
    division.ranks.are_several() && matches!(to, Address::Entity(entity) if !stays(entity))
}
