//! Counting the events that reach nobody.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// How many events of one type have reached nobody, by cause. [`World::lost_events`](crate::World::lost_events)
/// gives it, and [`World::notes`](crate::World::notes) has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LostEvents {
    /// They were sent to a key that nobody had.
    pub unknown_key: u64,
    /// Their entity was gone, or did not listen, when the type's first handler began. That is how events
    /// are filtered, and no fault.
    pub unheard: u64,
    /// No system took their type.
    pub no_handler: u64,
}

/// A handler counts while others may read the channel.
#[derive(Default)]
pub(crate) struct Losses([AtomicU64; 3]);

impl Losses {
    pub(crate) fn add(&self, LostEvents { unknown_key, unheard, no_handler }: LostEvents) {
        for (total, more) in self.0.iter().zip([unknown_key, unheard, no_handler]) {
            total.store(total.load(Relaxed).saturating_add(more), Relaxed);
        }
    }

    pub(crate) fn get(&self) -> LostEvents {
        let [unknown_key, unheard, no_handler] = self.0.each_ref().map(|it| it.load(Relaxed));
        LostEvents { unknown_key, unheard, no_handler }
    }
}
