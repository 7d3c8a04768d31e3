//! All of an entity's events at once.

use std::any::Any;
use std::marker::PhantomData;

use crate::access::{ReadPermit, Setup, WorldCell};
use crate::base::{Result, name_of};
use crate::events::{EventBuffer, EventIndex, Gathered};
use crate::query::TableRef;
use crate::storage::{Event, EventId};
use crate::system::{Param, Row, RowParam, no_span};

/// All the events that wait for an entity. There is at least one.
///
/// A handler takes it in place of [`On`](crate::On), and is then called once for the entity. So it can compare
/// the events before it acts. They are in the order in which `On` would get them.
///
/// ```
/// # use throng::prelude::*;
/// #[derive(Event)]
/// struct Bid(u32);
///
/// #[derive(Component, Clone)]
/// #[component(listens(Bid))]
/// struct Lot { price: u32 }
///
/// /// The highest bidder pays the second bid.
/// fn sell(bids: Inbox<Bid>, lot: &mut Lot) {
///     let mut prices: Vec<u32> = bids.iter().map(|bid| bid.0).collect();
///     prices.sort();
///     lot.price = prices[bids.count().saturating_sub(2)];
/// }
///
/// let mut world = World::new();
/// let lot = world.spawn(Lot { price: 0 })?;
/// [40, 70, 55].map(|price| world.send(lot, Bid(price)));
/// Schedule::new().on(sell).step(&mut world)?;
/// assert_eq!(world.get::<Lot>(lot).unwrap().price, 55);
/// # Ok::<(), throng::Error>(())
/// ```
pub struct Inbox<'a, E> {
    events: &'a [EventIndex],
    buffers: &'a [EventBuffer],
    event: PhantomData<E>,
}

impl<'a, E: Event> Inbox<'a, E> {
    /// The events.
    #[inline]
    pub fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = &'a E> + DoubleEndedIterator + Clone + use<'a, E> {
        let buffers = self.buffers;
        self.events.iter().map(move |event| {
            let payloads: &dyn Any = buffers[event.buffer as usize].payloads();
            let payloads: &Vec<E> =
                payloads.downcast_ref().expect("a channel has one type of event");
            &payloads[event.index as usize]
        })
    }

    /// How many there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.events.len()
    }
}

impl<E: Event> Param for Inbox<'_, E> {
    type Item<'a> = Inbox<'a, E>;
    type State = ReadPermit<EventId>;
    type Buffer = Vec<EventIndex>;

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        let cause = match (E::BUBBLES, E::COMBINE) {
            (true, _) => "bubble, so each goes its own way",
            (_, Some(_)) => "are combined into one",
            _ => return setup.handle::<E>("Inbox"),
        };
        let name = name_of::<E>();
        Err(setup
            .refuse(format!("takes `Inbox<{name}>`, but those events {cause}; take `On<{name}>`")))
    }
}

impl<E: Event> RowParam for Inbox<'_, E> {
    /// The channel's buffers, and the current call's events.
    type Cursor<'w> = (&'w [EventBuffer], &'w mut Vec<EventIndex>);
    const HANDLES: bool = true;
    const GATHERS: bool = true;
    no_span!();

    #[inline]
    fn open<'w>(
        channel: &'w Self::State,
        events: &'w mut Vec<EventIndex>,
        world: WorldCell<'w>,
        _: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        (world.read(channel).buffers(), events)
    }

    #[inline(always)]
    fn gather((buffers, list): &mut Self::Cursor<'_>, events: Gathered<'_>) {
        list.clear();
        events.append_in_order(buffers, list);
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        (buffers, events): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        _: Row<'_>,
    ) -> Self::Item<'a> {
        Inbox { events, buffers, event: PhantomData }
    }
}
