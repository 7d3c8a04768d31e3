//! [`Hierarchy`] as a parameter, and the events that bubble out of its top.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use crate::events::{Address, LetterId, Parcel};
use crate::query::Source;
use crate::storage::{EventId, Storage};
use crate::system::param::{GeneralParam, Param, Row, RowParam};
use crate::system::{Mode, Place, Setup, no_span};
use crate::{Bubbling, Entity, Hierarchy, Result, World};

impl Param for Hierarchy<'_> {
    type Item<'a> = Hierarchy<'a>;
    type State = ();
    type Buffer = ();

    fn init(_: &mut Setup<'_>) -> Result<()> {
        Ok(())
    }
}

impl GeneralParam for Hierarchy<'_> {
    #[inline]
    unsafe fn get<'a>(_: &'a (), _: &'a mut (), world: &'a World) -> Self::Item<'a> {
        world.hierarchy()
    }
}

impl RowParam for Hierarchy<'_> {
    type Cursor<'w> = Hierarchy<'w>;
    no_span!();

    #[inline]
    unsafe fn open<'w>(
        _: &'w (),
        _: &'w mut (),
        world: &'w World,
        _: Source<'w>,
    ) -> Self::Cursor<'w> {
        world.hierarchy()
    }

    #[inline(always)]
    unsafe fn item<'a, 'w: 'a>(
        hierarchy: &'a mut Hierarchy<'w>,
        _: &'a mut (),
        _: Row,
    ) -> Self::Item<'a> {
        *hierarchy
    }
}

/// The [`Bubbling`] events that no handler has stopped, since this general system last ran.
///
/// It makes the system the event's world-level handler. Put it after the entities' handlers.
pub struct Bubbled<'a, E> {
    letters: &'a [LetterId],
    parcels: &'a [Parcel],
    storage: &'a Storage,
    event: PhantomData<E>,
}

impl<'a, E: Bubbling> Bubbled<'a, E> {
    /// Each event in the order of sending, with the entity that it was sent to, or `None` if it was
    /// published. An event to an entity that is gone is dropped.
    pub fn iter(&self) -> impl Iterator<Item = (Option<Entity>, &'a E)> + use<'a, E> {
        let Self { letters, parcels, storage, .. } = *self;
        letters.iter().filter_map(move |letter| {
            let target = match letter.address(parcels) {
                Address::Listeners => None,
                address => Some(address.resolve(storage)?),
            };
            // SAFETY: the parcels are those of `E`'s channel.
            Some((
                target,
                &unsafe { parcels[letter.parcel as usize].payloads() }[letter.index as usize],
            ))
        })
    }
}

impl<E: Bubbling> Param for Bubbled<'_, E> {
    type Item<'a> = Bubbled<'a, E>;
    /// With its position among the channel's readers.
    type State = (EventId, usize);
    type Buffer = Vec<LetterId>;

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        let (event, owner) = (setup.event::<E>(), setup.owner());
        setup.claim(Place::Channel(event), Mode::ReadAny);
        Ok((event, setup.world.channels.open(event).subscribe(owner)))
    }
}

impl<E: Bubbling> GeneralParam for Bubbled<'_, E> {
    unsafe fn get<'a>(
        &(event, reader): &'a Self::State,
        letters: &'a mut Vec<LetterId>,
        world: &'a World,
    ) -> Self::Item<'a> {
        // SAFETY: the caller holds read access.
        let channel = unsafe { world.channels.get(event).read() };
        let parcels = channel.parcels();
        letters.clear();
        letters.extend(
            LetterId::all(parcels, channel.read(reader))
                .filter(|it| !it.bubble(parcels).is_stopped()),
        );
        letters.sort_unstable_by_key(|letter| letter.order(parcels));
        Bubbled { letters, parcels, storage: &world.storage, event: PhantomData }
    }
}
