//! One world, divided among processes. `docs/clusters.md` has the rules for models.
//!
//! Each *rank* holds some of the entities, and a copy of the resources. Ranks talk in the rounds that
//! [`Ranks`] offers. On those stand the carrying of `events`, `timers`, those that are `due` and `edges`, the `search` for the rank that has a
//! key, the `migration` of entities, and sharing out what is `waiting` in a checkpoint.
//! Invariant: all ranks come to the same rounds in the same order, or all learn that they did not.

mod agreement;
mod due;
mod edges;
mod events;
#[cfg(feature = "saving")]
mod migration;
mod search;
mod timers;
#[cfg(feature = "saving")]
mod waiting;

pub use agreement::can_hold_an_id;
pub(crate) use agreement::{check_division, check_travels};
pub(crate) use due::release_timers;
pub(crate) use edges::{EdgeChange, EndChange, carry_edges};
pub(crate) use events::{Reach, carry, hold_by_key};
#[cfg(feature = "saving")]
pub(crate) use migration::{migrate, migrate_by_key};
pub(crate) use timers::{check_timers, file_timers, file_timers_of, send_timers_home};
#[cfg(feature = "saving")]
pub use waiting::Inheritance;

use xxhash_rust::xxh3::xxh3_64;

use crate::access::{Core, Division};
use crate::base::{Error, Ranks, Result};
use crate::query::{Query, QueryData, QueryFilter};
use crate::storage::{Declaration, EventId, EventType, TypeKind};

/// Makes a world one rank's part. If it is divided `by_key`, each entity stays on its key's rank.
/// The parts that it has for its keys stay, unless the ranks have some.
pub(crate) fn divide(core: &mut Core, mut ranks: Ranks, by_key: bool) {
    if let Some(parts) = core.division.ranks.parts().filter(|_| ranks.parts().is_none()) {
        ranks = ranks.without_parts();
        ranks.set_parts(parts.clone());
    }
    let is_by_key = by_key && ranks.are_several();
    core.division = Division { ranks, is_by_key, ..Division::default() };
    core.end_epoch();
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// The processes among which the world is divided. A query visits only this one's entities.
    #[inline]
    pub fn ranks(&self) -> &Ranks {
        &self.division().ranks
    }

    /// For `throng-sim`: where the cuts of a world lie that is divided by space.
    #[doc(hidden)]
    pub fn layout<T: 'static>(&self) -> Option<&T> {
        self.division().territory.as_ref()?.layout.downcast_ref()
    }
}

/// What all ranks call a type of event, which each may have given another id.
fn tag_of(declaration: &Declaration) -> u64 {
    xxh3_64((declaration.path)().as_bytes())
}

fn event_of(core: &mut Core, tag: u64) -> Result<EventId> {
    let registry = &mut core.storage.registry;
    let declared = inventory::iter::<Declaration>().filter(|it| it.role.kind() == TypeKind::Event);
    let found = registry.events().map(|it| it.1).chain(declared).find(|it| tag_of(it) == tag);
    let unknown =
        || Error::Invalid("another rank sent an event that this one does not know".into());
    Ok(registry.register_event(EventType(found.ok_or_else(unknown)?)))
}

/// The types of event that have a channel.
fn open_events(core: &Core) -> Vec<(EventId, &'static Declaration)> {
    core.storage.registry.events().filter(|&(event, _)| core.channels.is_open(event)).collect()
}
