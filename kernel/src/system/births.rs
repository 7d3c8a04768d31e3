//! What a system's commands have spawned, and the keys that offspring inherit.

use crate::access::Core;
use crate::base::{Entity, Key, Rng};

/// What one sender has spawned in this run of its system.
pub(crate) struct Births {
    pub(super) entities: Vec<Entity>,
    /// Named after the system.
    stream: Rng,
}

impl Births {
    pub(super) fn new(system: &str) -> Self {
        Self { entities: Vec::new(), stream: Rng::named(system) }
    }

    /// Entity `number` of the last `count`.
    #[inline]
    pub(crate) fn among_last(&self, count: u32, number: u32) -> Option<Entity> {
        let first = self.entities.len().checked_sub(count as usize)?;
        self.entities.get(first + number as usize).copied()
    }

    /// A free key for the next birth. In the rare case that one is taken, the stream goes on.
    #[inline]
    pub(super) fn next_key(&self, parent: Key, core: &Core) -> Key {
        let mut keys = self.keys(core.steps).of(parent, self.entities.len());
        keys.find(|&key| core.storage.keys.get(key).is_none()).expect("the stream has no end")
    }

    #[inline]
    pub(super) fn keys(&self, step: u64) -> OffspringKeys {
        OffspringKeys(self.stream.fork(step))
    }
}

/// The keys that one system's offspring can get in one step.
pub(super) struct OffspringKeys(Rng);

impl OffspringKeys {
    /// The key of a parent's birth after `earlier` ones, unless it is taken.
    #[inline]
    pub(super) fn likely(&self, parent: Key, earlier: usize) -> Key {
        self.of(parent, earlier).next().expect("the stream has no end")
    }

    #[inline]
    fn of(&self, parent: Key, earlier: usize) -> impl Iterator<Item = Key> + use<> {
        let mut stream = self.0.fork(parent.0).fork(earlier as u64);
        std::iter::repeat_with(move || Key(stream.bits() | 1 << 63))
    }
}
