//! What a world has to tell of a program that runs, but may not do what was meant.

use super::World;
use crate::events::LostEvents;
use crate::storage::{Event, EventType};

impl World {
    /// Sentences about what it has dropped, and about likely mistakes in the schedules that ran on it. The
    /// command line prints them. In a test of a model, assert that there are none.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// #[derive(Event)]
    /// struct Payment(u64);
    ///
    /// let mut world = World::new();
    /// world.publish(Payment(5));
    /// Schedule::new().step(&mut world)?;
    /// assert_eq!(world.lost_events::<Payment>().no_handler, 1);
    /// assert!(world.notes()[0].contains("no system handles"));
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn notes(&self) -> Vec<String> {
        let (core, mut notes) = (&self.state.core, self.state.core.notes.all());
        for (event, _) in core.storage.registry.events().filter(|it| core.channels.is_open(it.0)) {
            let (name, lost) =
                (core.storage.registry.event_name(event), core.read(event).losses.get());
            if lost.no_handler != 0 {
                notes.push(format!(
                    "{} of the `{name}` events went nowhere, since no system handles them; add a handler with `on`",
                    lost.no_handler
                ));
            }
            // On several ranks, a key that this one lacks may be another's.
            if lost.unknown_key != 0 && !self.ranks().are_several() {
                notes.push(format!(
                    "{} of the `{name}` events went to a key that no entity had",
                    lost.unknown_key
                ));
            }
        }
        if let orphans @ 1.. = self.orphans() {
            notes.push(format!(
                "{orphans} of the new children stayed without a parent, because theirs was despawned \
                 earlier in the stage; `dispose` of a parent takes such a child along"
            ));
        }
        notes.sort_unstable();
        notes
    }

    /// How many events of a type have reached nobody so far, by cause. On several
    /// [`Ranks`](crate::Ranks), these are this one's counts.
    ///
    /// [`notes`](Self::notes) has an example.
    pub fn lost_events<E: Event>(&self) -> LostEvents {
        let core = &self.state.core;
        let event = core.storage.registry.event_id(EventType::of::<E>());
        let event = event.filter(|&event| core.channels.is_open(event));
        event.map_or_else(LostEvents::default, |event| core.read(event).losses.get())
    }
}
