//! The ledger: all that decides a world's future, besides its rows and resources.
//!
//! A checkpoint holds the ledger in its encoding, so these fields and their order are part of the
//! format. Components and events go by their position in the saved world's registry.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::moving_rows::CHANGES;
use super::scene::SavedOrigins;
use super::sections::Sections;
use super::{Flags, State};
use crate::access::SavedSystems;
use crate::base::bits::ones;
use crate::base::fields::Fields;
use crate::base::{Entity, Error, Result};
use crate::events::{LostEvents, SavedChannel, SavedDay};
use crate::storage::{Column, ComponentId, Declaration, StateId, Table, Vacancy};

#[derive(Clone, Default, Fields)]
pub(super) struct Ledger {
    pub(super) seed: u64,
    pub(super) steps: u64,
    pub(super) skipped_commands: u64,
    pub(super) vacancies: Vec<Vacancy>,
    /// Also the empty ones, since their order is that of iteration.
    pub(super) tables: Vec<SavedTable>,
    /// By component.
    pub(super) readers: Vec<Readers>,
    /// By event.
    pub(super) channels: Vec<SavedChannel>,
    /// Each entity that has a parent or a child, in tree order, with its parent.
    pub(super) family: Vec<(Entity, Option<Entity>)>,
    pub(super) tags: Vec<(Arc<str>, BTreeSet<Entity>)>,
    pub(super) disposed_entities: BTreeSet<Entity>,
    pub(super) disposed_components: Vec<(Entity, u32)>,
    pub(super) systems: SavedSystems,
    pub(super) origins: SavedOrigins,
    /// Format 1 ends before these.
    pub(super) sections: Sections,
}

#[derive(Clone, Fields)]
pub(super) struct SavedTable {
    pub(super) rows: u32,
    pub(super) switched_off: Flags,
    pub(super) columns: Vec<SavedColumn>,
    pub(super) muted: Vec<(u32, Flags)>,
}

#[derive(Clone, Fields)]
pub(super) struct SavedColumn {
    pub(super) component: u32,
    pub(super) switched_off: Flags,
    /// For each of [`CHANGES`], and each of its readers.
    pub(super) unread: [Vec<Flags>; 2],
}

/// An entry of the section `timers`.
#[derive(Fields)]
pub(super) struct SavedTimers {
    pub(super) event: u32,
    /// The channel's batches that hold timers which have come due.
    pub(super) due: Vec<u64>,
    pub(super) days: Vec<SavedDay>,
}

#[derive(Clone, Fields)]
pub(super) struct Readers {
    /// For each of [`CHANGES`].
    pub(super) views: [Vec<StateId>; 2],
    pub(super) removals: Vec<(StateId, Vec<Entity>)>,
}

impl Ledger {
    pub(super) fn of(state: &State) -> Result<Self> {
        let core = &state.core;
        if core.stepping.is_entered() || state.model.hook_commands.are_being_applied() {
            return Err(Error::Invalid(
                "a world cannot be saved from inside a step or a hook's command".into(),
            ));
        }
        let (storage, disposals) = (&state.core.storage, &state.model.disposals);
        let channel =
            |(event, declaration): (_, &'static Declaration)| match core.channels.is_open(event) {
                true => core.read(event).save().map_err(|fault| declaration.schema().error(&fault)),
                false => Ok(SavedChannel::default()),
            };
        let linked = storage.tree.linked().map(|slot| storage.entities.at(slot));
        Ok(Self {
            seed: core.seed,
            steps: core.steps,
            skipped_commands: core.skipped_commands,
            vacancies: storage.entities.vacancies(),
            tables: storage.tables.iter().map(|table| SavedTable::of(state, table)).collect(),
            readers: storage
                .registry
                .ids()
                .map(|component| Readers::of(state, component))
                .collect(),
            channels: storage.registry.events().map(channel).collect::<Result<_>>()?,
            family: linked.map(|entity| (entity, storage.parent(entity))).collect(),
            tags: state.model.tags.all(),
            disposed_entities: disposals.entities.clone(),
            disposed_components: disposals
                .components
                .iter()
                .map(|&(entity, id)| (entity, id.index() as u32))
                .collect(),
            systems: core.save_systems()?,
            origins: SavedOrigins::of(state),
            sections: sections_of(state)?,
        })
    }

    pub(super) fn entities(&self) -> usize {
        self.tables.iter().map(|table| table.rows as usize).sum()
    }
}

fn sections_of(state: &State) -> Result<Sections> {
    let mut sections = Sections::default();
    sections.put("event order", state.core.shuffles_events.then_some(true))?;
    sections.put("orphans", Some(state.model.orphans).filter(|&count| count != 0))?;
    sections.put("parts", state.core.division.ranks.parts().cloned())?;
    let (core, mut lost, mut timers, mut unsent) =
        (&state.core, Vec::new(), Vec::new(), Vec::new());
    for (id, declaration) in core.storage.registry.events().filter(|it| core.channels.is_open(it.0))
    {
        let (channel, event) = (core.read(id), id.index() as u32);
        let LostEvents { unknown_key, unheard, no_handler } = channel.losses.get();
        lost.extend(Some((event, [unknown_key, unheard, no_handler])).filter(|it| it.1 != [0; 3]));
        unsent.extend(channel.outbox.unsent.iter().map(|&batch| (event, batch)));
        let days = channel.calendar.save().map_err(|fault| declaration.schema().error(&fault))?;
        let saved = SavedTimers { event, due: channel.timed_batches(), days };
        timers.extend(Some(saved).filter(|it| it.due.len() + it.days.len() != 0));
    }
    sections.put("lost events", Some(lost).filter(|all| !all.is_empty()))?;
    sections.put("timers", Some(timers).filter(|all| !all.is_empty()))?;
    sections.put("unsent events", Some(unsent).filter(|all| !all.is_empty()))?;
    Ok(sections)
}

impl SavedTable {
    fn of(state: &State, table: &Table) -> Self {
        let entity = |row: usize| table.entities()[row];
        let column = |column: &Column| SavedColumn {
            component: column.component.index() as u32,
            switched_off: own(column.disabled.to_words(), |row| {
                state.model.is_switched_off(entity(row), column, row)
            }),
            unread: CHANGES.map(|change| {
                let readers = state.core.storage.watchers.owners(column.component, change).len();
                column.views(change)[..readers].iter().map(|view| view.to_words()).collect()
            }),
        };
        Self {
            rows: table.len() as u32,
            switched_off: own(table.disabled.to_words(), |row| !state.is_enabled(entity(row))),
            columns: table.columns.iter().map(column).collect(),
            muted: table
                .declared
                .iter()
                .map(|it| (it.event.index() as u32, it.muted.to_words()))
                .collect(),
        }
    }
}

/// Of the rows that are inactive, those whose own switch is the reason.
fn own(mut inactive: Flags, is_switched_off: impl Fn(usize) -> bool) -> Flags {
    for (number, word) in inactive.iter_mut().enumerate() {
        let others = ones(*word).filter(|bit| !is_switched_off(64 * number + bit));
        *word &= !others.fold(0, |all, bit| all | 1 << bit);
    }
    inactive
}

impl Readers {
    fn of(state: &State, component: ComponentId) -> Self {
        let watchers = &state.core.storage.watchers;
        let removals = watchers
            .queues(component)
            .map(|(owner, id)| (owner.clone(), state.core.read(id).clone()));
        Self {
            views: CHANGES.map(|change| watchers.owners(component, change).to_vec()),
            removals: removals.collect(),
        }
    }
}
