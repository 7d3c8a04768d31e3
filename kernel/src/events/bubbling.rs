//! Events on their way up the hierarchy.
//!
//! A handler of such an event runs in rounds. In each, every event that has not been stopped visits
//! the next listening entity on its way. So an entity always hears an event before its ancestors do,
//! and the calls of one round are still parallel.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use super::{Address, EventBuffer, EventIndex};
use crate::base::Entity;
use crate::base::bits::Bits;
use crate::storage::Storage;

/// How far one event goes. It is shared by the event's handlers, which run one after another.
pub(crate) struct Bubble {
    /// The entity that it was sent to, once a handler has looked that up. Else 0.
    target: AtomicU64,
    /// Set by a handler, and turned into `reach` when the round ends.
    stopping: AtomicBool,
    /// How many ancestors above the target it may visit.
    reach: AtomicU32,
}

/// Its target, whether it is stopping, and its reach.
pub(super) type SavedBubble = (u64, bool, u32);

impl Bubble {
    pub(super) fn save(&self) -> SavedBubble {
        (self.target.load(Relaxed), self.stopping.load(Relaxed), self.reach.load(Relaxed))
    }

    pub(super) fn restore(&(target, stopping, reach): &SavedBubble) -> Self {
        Self { target: target.into(), stopping: stopping.into(), reach: reach.into() }
    }

    pub(super) fn new() -> Self {
        Self::restore(&(0, false, u32::MAX))
    }

    pub(crate) fn target(&self) -> Option<Entity> {
        Entity::from_bits(self.target.load(Relaxed))
    }

    pub(crate) fn stop(&self) {
        self.stopping.store(true, Relaxed);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.reach.load(Relaxed) != u32::MAX || self.stopping.load(Relaxed)
    }
}

/// Where one handler has got to with one event.
pub(super) struct BubblingEvent {
    pub(super) index: EventIndex,
    pub(super) at: Entity,
    distance: u32,
}

#[derive(Default)]
pub(super) struct BubblingEvents {
    pub(super) all: Vec<BubblingEvent>,
    pub(super) round: u32,
}

impl BubblingEvents {
    /// Starts the events from the buffer `first` on. Those that were published do not bubble.
    pub(super) fn start(
        &mut self,
        storage: &Storage,
        buffers: &[EventBuffer],
        first: usize,
        published: &mut Vec<EventIndex>,
    ) {
        for index in EventIndex::all(buffers, first) {
            let address = index.address(buffers);
            if let Some(target) = address.resolve(storage) {
                index.bubble(buffers).target.store(target.to_bits(), Relaxed);
                self.all.push(BubblingEvent { index, at: target, distance: 0 });
            } else if let Address::Listeners = address {
                published.push(index);
            }
        }
    }

    /// Moves each event to the next entity that listens, leaving `skip` out, and drops those that end.
    pub(super) fn advance(
        &mut self,
        storage: &Storage,
        buffers: &[EventBuffer],
        listening: &Bits,
        skip: usize,
    ) {
        self.all.retain_mut(|event| {
            let bubble = event.index.bubble(buffers);
            if bubble.stopping.swap(false, Relaxed) {
                bubble.reach.store(event.distance, Relaxed);
            }
            let way = storage
                .tree
                .path(event.at.index())
                .zip(event.distance..=bubble.reach.load(Relaxed));
            let next = way.skip(skip).find(|&(slot, _)| listening.get(slot as usize));
            next.map(|(slot, distance)| {
                (event.at, event.distance) = (storage.entities.at(slot), distance)
            })
            .is_some()
        });
    }
}
