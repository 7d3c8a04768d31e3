//! All that decides a world's future, besides its rows and resources.
//!
//! A checkpoint holds the ledger in its encoding, so these fields and their order are part of the
//! format. Components and events go by their position in the saved world's registry.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::events::SavedChannel;
use crate::scene::Origins;
use crate::schema::Declaration;
use crate::storage::bits::ones;
use crate::storage::{Change, Column, ComponentId, Owner, Table, Vacancy};
use crate::world::SavedSystems;
use crate::{Entity, Error, Fields, Result, World};

/// A bit for each row of a table, lowest first, without the zeros at the end.
pub(crate) type Flags = Vec<u64>;

pub(crate) const CHANGES: [Change; 2] = [Change::Added, Change::Changed];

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
    pub(super) origins: Origins,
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

#[derive(Clone, Fields)]
pub(super) struct Readers {
    /// For each of [`CHANGES`].
    pub(super) views: [Vec<Owner>; 2],
    pub(super) removals: Vec<(Owner, Vec<Entity>)>,
}

impl Ledger {
    pub(super) fn of(world: &World) -> Result<Self> {
        if world.stepping.is_entered() || world.is_applying_hook_commands() {
            return Err(Error::Invalid(
                "a world cannot be saved from inside a step or a hook's command".into(),
            ));
        }
        let (storage, disposals) = (&world.storage, &world.model.disposals);
        let channel = |(event, declaration): (_, &'static Declaration)| {
            // SAFETY: systems use channels only while a schedule has `&mut World`.
            let saved = world.channels.find(event).map(|channel| unsafe { channel.read() }.save());
            saved
                .unwrap_or_else(|| Ok(SavedChannel::default()))
                .map_err(|fault| declaration.schema().error(&fault))
        };
        let linked = storage.tree.linked().map(|slot| storage.entities.at(slot));
        Ok(Self {
            seed: world.seed(),
            steps: world.steps,
            skipped_commands: world.skipped_commands,
            vacancies: storage.entities.vacancies(),
            tables: storage.tables.iter().map(|table| SavedTable::of(world, table)).collect(),
            readers: storage
                .registry
                .ids()
                .map(|component| Readers::of(world, component))
                .collect(),
            channels: storage.registry.events().map(channel).collect::<Result<_>>()?,
            family: linked.map(|entity| (entity, storage.parent(entity))).collect(),
            tags: world.all_tags(),
            disposed_entities: disposals.entities.clone(),
            disposed_components: disposals
                .components
                .iter()
                .map(|&(entity, id)| (entity, id.index() as u32))
                .collect(),
            systems: world.save_systems()?,
            origins: world.origins.clone(),
        })
    }

    pub(super) fn entities(&self) -> usize {
        self.tables.iter().map(|table| table.rows as usize).sum()
    }
}

impl SavedTable {
    fn of(world: &World, table: &Table) -> Self {
        let entity = |row: usize| table.entities()[row];
        let column = |column: &Column| SavedColumn {
            component: column.component.index() as u32,
            switched_off: own(column.disabled.to_words(), |row| {
                world.is_switched_off(entity(row), column, row)
            }),
            unread: CHANGES
                .map(|change| column.views(change).iter().map(|view| view.to_words()).collect()),
        };
        Self {
            rows: table.len() as u32,
            switched_off: own(table.disabled.to_words(), |row| !world.is_enabled(entity(row))),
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
    fn of(world: &World, component: ComponentId) -> Self {
        let watchers = &world.storage.watchers;
        let removals = watchers.queues(component).iter().map(|queue| {
            // SAFETY: systems empty their queues only while a schedule has `&mut World`.
            (queue.owner.clone(), unsafe { queue.entities.read() }.clone())
        });
        Self {
            views: CHANGES.map(|change| watchers.owners(component, change).to_vec()),
            removals: removals.collect(),
        }
    }
}
