//! The events that bubble out of the top of the hierarchy.

use std::any::Any;
use std::marker::PhantomData;

use crate::access::{ReadPermit, Setup, WorldCell};
use crate::base::{Entity, Result};
use crate::events::{Address, EventBuffer, EventIndex};
use crate::storage::{Bubbling, EventId, Storage};
use crate::system::{GeneralParam, Param};

/// The [`Bubbling`] events that no handler has stopped, since this general system last ran.
///
/// It makes the system the event's world-level handler. Put it after the entities' handlers.
pub struct Bubbled<'a, E> {
    events: &'a [EventIndex],
    buffers: &'a [EventBuffer],
    storage: &'a Storage,
    event: PhantomData<E>,
}

impl<'a, E: Bubbling> Bubbled<'a, E> {
    /// Each event in the order of sending, with the entity that it was sent to, or `None` if it was
    /// published. An event to an entity that is gone is dropped.
    pub fn iter(&self) -> impl Iterator<Item = (Option<Entity>, &'a E)> + use<'a, E> {
        let Self { events, buffers, storage, .. } = *self;
        events.iter().filter_map(move |event| {
            let target = match event.address(buffers) {
                Address::Listeners => None,
                address => Some(address.resolve(storage)?),
            };
            let payloads: &dyn Any = buffers[event.buffer as usize].payloads();
            let payloads: &Vec<E> =
                payloads.downcast_ref().expect("a channel has one type of event");
            Some((target, &payloads[event.index as usize]))
        })
    }
}

impl<E: Bubbling> Param for Bubbled<'_, E> {
    type Item<'a> = Bubbled<'a, E>;
    /// The permit for the channel, and this system's position among its readers.
    type State = (ReadPermit<EventId>, usize);
    type Buffer = Vec<EventIndex>;

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        Ok(setup.read_events::<E>())
    }
}

impl<E: Bubbling> GeneralParam for Bubbled<'_, E> {
    fn get<'a>(
        (channel, reader): &'a mut Self::State,
        events: &'a mut Vec<EventIndex>,
        world: WorldCell<'a>,
    ) -> Self::Item<'a> {
        let channel = world.read(channel);
        let buffers = channel.buffers();
        events.clear();
        events.extend(
            EventIndex::all(buffers, channel.read(*reader))
                .filter(|it| !it.bubble(buffers).is_stopped()),
        );
        events.sort_unstable_by_key(|event| event.order(buffers));
        Bubbled { events, buffers, storage: world.storage(), event: PhantomData }
    }
}
