//! Entities on their way from one world into another, where they get new ids.
//!
//! Invariant: the user's code cannot notice the move. No hook fires, no reader sees an addition, and a
//! change that a reader had yet to see arrives with the entity.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::State;
use crate::base::bits::ones;
use crate::base::fields::{Fields, Values};
use crate::base::{Entity, Result};
use crate::model::{AddedBy, Attributes};
use crate::storage::{Change, ComponentId, Declaration, StateId, Table, UntypedRows};

/// A bit for each row of a table, lowest first, without the zeros at the end.
pub(crate) type Flags = Vec<u64>;

pub(super) const CHANGES: [Change; 2] = [Change::Added, Change::Changed];

/// Entities that have the same components, on their way into a world.
pub(crate) struct MovingRows {
    pub(crate) rows: usize,
    pub(crate) columns: Vec<(&'static Declaration, Box<dyn Values>)>,
    /// Each flag, with a bit for every row that has it.
    pub(crate) flags: Vec<(Flag, Flags)>,
}

/// What there is to an entity besides its values. Columns go by their position among those that move.
#[derive(Fields)]
pub(crate) enum Flag {
    SwitchedOff,
    Disabled(usize),
    Muted(String),
    Tagged(Arc<str>),
    /// A column, one of [`CHANGES`], and a reader.
    Unread(usize, usize, StateId),
}

impl MovingRows {
    /// A bit for each row.
    pub(crate) fn flags_of(rows: impl Iterator<Item = bool>) -> Flags {
        let mut words = Flags::new();
        for (row, _) in rows.enumerate().filter(|&(_, holds)| holds) {
            words.resize(row / 64 + 1, 0);
            words[row / 64] |= 1 << (row % 64);
        }
        words
    }
}

impl State {
    /// The flags of some rows of one of its tables.
    pub(crate) fn flags(&self, table: &Table, rows: &[usize]) -> Vec<(Flag, Flags)> {
        let (storage, entity) = (&self.core.storage, |row: usize| table.entities()[row]);
        let mut flags = Vec::new();
        let mut add = |flag, holds: &dyn Fn(usize) -> bool| {
            flags.push((flag, MovingRows::flags_of(rows.iter().map(|&row| holds(row)))));
        };
        add(Flag::SwitchedOff, &|row| {
            !self.is_enabled(entity(row)) || self.is_left_root(entity(row))
        });
        for it in &table.declared {
            add(Flag::Muted(storage.registry.event_name(it.event).into()), &|row| {
                it.muted.get(row)
            });
        }
        for (at, column) in table.columns.iter().enumerate() {
            add(Flag::Disabled(at), &|row| self.model.is_switched_off(entity(row), column, row));
            for change in CHANGES {
                let owners = storage.watchers.owners(column.component, change);
                for (owner, view) in owners.iter().zip(column.views(change)) {
                    add(Flag::Unread(at, change as usize, owner.clone()), &|row| view.get(row));
                }
            }
        }
        let hierarchy = self.hierarchy();
        for tag in BTreeSet::from_iter(rows.iter().flat_map(|&row| hierarchy.tags(entity(row)))) {
            add(Flag::Tagged(tag.into()), &|row| hierarchy.has_tag(entity(row), tag));
        }
        flags
    }

    /// Gives the entities rows and new ids.
    pub(crate) fn insert_moving_rows(
        &mut self,
        MovingRows { rows, columns, flags }: MovingRows,
    ) -> Result<()> {
        let registry = &mut self.core.storage.registry;
        let columns = Vec::from_iter(columns.into_iter().map(|it| (registry.declare(it.0), it.1)));
        let components: Vec<ComponentId> = columns.iter().map(|&(id, _)| id).collect();
        let entities: Vec<Entity> = self.core.storage.entities.upcoming().take(rows).collect();
        let attributes = self.attributes_from_flags(&entities, &components, &flags);
        self.model.insert_rows(
            &mut self.core,
            &mut [UntypedRows { entities: entities.clone(), columns }],
            &attributes,
        )?;

        let Some(&first) = entities.first() else { return Ok(()) };
        let first = self.core.storage.locate(first)?;
        if self.model.manages(&mut self.core, first.table) {
            self.unobserved(|model, core| model.set_up(core, &entities, AddedBy::Other));
        }
        // Each reader gets the marks that it had in the old world, in place of those from inserting.
        for (flag, unread) in &flags {
            let Flag::Unread(at, change, owner) = flag else { continue };
            let (component, change) = (components[*at], CHANGES[*change]);
            let owners = self.core.storage.watchers.owners(component, change);
            let column =
                self.core.storage.table(first.table).column(component).expect("it has arrived");
            for (_, view) in owners.iter().zip(column.views(change)).filter(|it| it.0 == owner) {
                let is_read =
                    |row: &usize| unread.get(row / 64).unwrap_or(&0) >> (row % 64) & 1 == 0;
                for row in 0..rows {
                    match is_read(&row) {
                        true => view.unmark(first.row() + row),
                        false => view.mark(first.row() + row),
                    }
                }
            }
        }
        Ok(())
    }

    fn attributes_from_flags(
        &self,
        entities: &[Entity],
        components: &[ComponentId],
        flags: &[(Flag, Flags)],
    ) -> Vec<(Entity, Attributes)> {
        let registry = &self.core.storage.registry;
        let mut attributes = Vec::from_iter(entities.iter().map(|&it| (it, Attributes::default())));
        for (flag, words) in flags {
            let is_named =
                |&id: &_| matches!(flag, Flag::Muted(it) if it == registry.event_name(id));
            let event = registry.events().map(|(id, _)| id).find(is_named);
            let rows =
                (0..).step_by(64).zip(words).flat_map(|(at, &it)| ones(it).map(move |n| at + n));
            for row in rows.take_while(|&row| row < entities.len()) {
                let own = &mut attributes[row].1;
                match flag {
                    Flag::SwitchedOff => own.switched_off = true,
                    Flag::Disabled(at) => own.disabled.push(components[*at]),
                    Flag::Muted(_) => own.muted.extend(event),
                    Flag::Tagged(tag) => own.tags.push(tag.clone()),
                    Flag::Unread(..) => break,
                }
            }
        }
        attributes
    }
}
