//! The world's calls on events.

use super::World;
use crate::base::{Entity, Error, Result, name_of};
use crate::events::{Address, Recipient};
use crate::storage::{Event, EventType};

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
        let id = self.state.core.storage.registry.register_event(EventType::of::<E>());
        self.state.core.channels.open(id).push(address, event);
    }

    /// Mutes or unmutes an entity for one event. It stays muted while it has a component that declares
    /// the event. No row moves.
    pub fn set_muted<E: Event>(&mut self, entity: Entity, muted: bool) -> Result<()> {
        let at = self.storage().locate(entity)?;
        let event = self.storage().registry.event_id(EventType::of::<E>());
        event
            .and_then(|event| self.state.core.storage.set_muted(at, event, muted))
            .ok_or_else(|| Error::NotAListener { entity, event: name_of::<E>() })
    }

    /// Whether the entity has an active component that declares the event, and is not muted.
    pub fn is_listening<E: Event>(&self, entity: Entity) -> bool {
        let event = self.storage().registry.event_id(EventType::of::<E>());
        let listening = event.and_then(|event| self.storage().listeners.of(event));
        self.contains(entity) && listening.is_some_and(|bits| bits.get(entity.index() as usize))
    }
}
