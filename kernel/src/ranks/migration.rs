//! Moving entities to another rank, by the schema.
//!
//! Each rank numbers its types as it meets them, so they travel by name.
//! Invariant: a move is no event. No hook fires, no reader sees an addition or a removal, and a change
//! that a reader had yet to see arrives with the entity.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::fields::{Bytes, Decoder, Encoder, Values};
use crate::model::{Occasion, Standing};
use crate::schema::{self, Declaration, Kind};
use crate::state::{CHANGES, Flags};
use crate::storage::bits::ones;
use crate::storage::{ComponentId, Owner, Rows, Table};
use crate::{Entity, Error, Fields, Result, World};

/// The most rows that are decoded at a time.
const PARTY_ROWS: usize = 16_384;

/// Entities that have the same components, on their way into a world.
pub(crate) struct Party {
    pub(crate) rows: usize,
    pub(crate) columns: Vec<(&'static Declaration, Box<dyn Values>)>,
    /// With the rows of which each holds.
    pub(crate) flags: Vec<(Flag, Flags)>,
}

/// What there is to an entity besides its values. Columns go by their position in the party.
#[derive(Fields)]
pub(crate) enum Flag {
    SwitchedOff,
    Disabled(usize),
    Muted(String),
    Tagged(Arc<str>),
    /// A column, one of [`CHANGES`], and a reader.
    Unread(usize, usize, Owner),
}

/// A [`Party`] between two ranks.
#[derive(Fields)]
struct Packed {
    rows: usize,
    /// Each component's name, path and values.
    columns: Vec<(String, String, Bytes)>,
    flags: Vec<(Flag, Flags)>,
}

impl World {
    /// Moves each of these entities to the rank beside it. It is collective.
    #[doc(hidden)]
    pub fn migrate(&mut self, leavers: Vec<(Entity, usize)>) -> Result<()> {
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for &(entity, rank) in &leavers {
            let at = self.storage.locate(entity)?;
            groups.entry((rank, at.table)).or_default().push(at.row());
        }
        let mut outgoing = Vec::from_iter((0..self.ranks().count()).map(|_| Vec::new()));
        for ((rank, table), rows) in groups {
            let table = self.storage.table(table);
            self.check_movable(table)?;
            for rows in rows.chunks(PARTY_ROWS) {
                outgoing[rank].push(self.pack(table, rows)?);
            }
        }
        self.quietly(|world| leavers.into_iter().try_for_each(|(it, _)| world.despawn(it)))?;
        let incoming = self.ranks().exchange("a migration", outgoing)?;
        incoming.into_iter().flatten().try_for_each(|packed| self.lodge(self.unpack(packed)?))
    }

    /// Moves each entity to the rank that owns its key. It is collective.
    #[doc(hidden)]
    pub fn migrate_by_key(&mut self) -> Result<()> {
        let rows = self.storage.tables.iter().flat_map(|it| it.entities().iter().zip(it.keys()));
        let homes = rows.map(|(&entity, &key)| (entity, self.ranks().home(key)));
        self.migrate(homes.filter(|&(_, home)| home != self.ranks().number()).collect())
    }

    fn pack(&self, table: &Table, rows: &[usize]) -> Result<Packed> {
        let mut columns = Vec::new();
        for id in table.components() {
            let it = self.storage.registry.component(id);
            let encode = |out: &mut Encoder<'_>| {
                rows.iter().for_each(|&row| self.encode(table, id, row..row + 1, out));
            };
            let bytes = Encoder::run(encode).map_err(|fault| Error::Value(fault.within(&it.name)));
            columns.push((it.name.clone(), (it.declaration.path)().into(), Bytes(bytes?)));
        }
        Ok(Packed { rows: rows.len(), columns, flags: self.flags(table, rows) })
    }

    fn flags(&self, table: &Table, rows: &[usize]) -> Vec<(Flag, Flags)> {
        let (storage, entity) = (&self.storage, |row: usize| table.entities()[row]);
        let mut flags = Vec::new();
        let mut add = |flag, holds: &dyn Fn(usize) -> bool| {
            flags.push((flag, Party::flags_of(rows.iter().map(|&row| holds(row)))));
        };
        add(Flag::SwitchedOff, &|row| !self.is_enabled(entity(row)));
        for it in &table.declared {
            add(Flag::Muted(storage.registry.event_name(it.event).into()), &|row| {
                it.muted.get(row)
            });
        }
        for (at, column) in table.columns.iter().enumerate() {
            add(Flag::Disabled(at), &|row| self.is_switched_off(entity(row), column, row));
            for change in CHANGES {
                let owners = storage.watchers.owners(column.component, change);
                for (owner, view) in owners.iter().zip(column.views(change)) {
                    add(Flag::Unread(at, change as usize, owner.clone()), &|row| view.get(row));
                }
            }
        }
        let family = self.hierarchy();
        for tag in BTreeSet::from_iter(rows.iter().flat_map(|&row| family.tags(entity(row)))) {
            add(Flag::Tagged(tag.into()), &|row| family.has_tag(entity(row), tag));
        }
        flags
    }

    fn unpack(&self, Packed { rows, columns, flags }: Packed) -> Result<Party> {
        let registry = &self.storage.registry;
        let column = |(name, path, bytes): (String, String, Bytes)| {
            let mut met = registry.ids().map(|id| registry.component(id).declaration);
            let declaration = match met.find(|it| (it.path)() == path) {
                Some(declaration) => declaration,
                None => schema::find_exactly(Kind::Component, &name, &path)?
                    .map(|schema| schema.declaration)
                    .ok_or_else(|| {
                        Error::Value(format!("this rank knows no component `{name}`"))
                    })?,
            };
            let mut values = (declaration.values)();
            let decoded = Decoder::run(&bytes.0, |input| values.decode(input, rows));
            decoded.map(|()| (declaration, values)).map_err(|it| Error::Value(it.within(&name)))
        };
        Ok(Party { rows, columns: columns.into_iter().map(column).collect::<Result<_>>()?, flags })
    }

    /// Gives a party's entities rows and new ids.
    pub(crate) fn lodge(&mut self, Party { rows, columns, flags }: Party) -> Result<()> {
        let registry = &mut self.storage.registry;
        let columns = Vec::from_iter(columns.into_iter().map(|it| (registry.declare(it.0), it.1)));
        let components: Vec<ComponentId> = columns.iter().map(|&(id, _)| id).collect();
        let entities: Vec<Entity> = self.storage.entities.upcoming().take(rows).collect();
        let standings = self.standings(&entities, &components, &flags);
        self.receive(&mut [Rows { entities: entities.clone(), columns }], &standings)?;

        let Some(&first) = entities.first() else { return Ok(()) };
        let first = self.storage.locate(first)?;
        if self.manages(first.table) {
            self.quietly(|world| world.adopt(&entities, Occasion::Other))?;
        }
        // To each reader the new rows are marked, and stay so only if they were.
        for (flag, unread) in &flags {
            let Flag::Unread(at, change, owner) = flag else { continue };
            let (component, change) = (components[*at], CHANGES[*change]);
            let owners = self.storage.watchers.owners(component, change);
            let column = self.storage.table(first.table).column(component).expect("it has arrived");
            for (_, view) in owners.iter().zip(column.views(change)).filter(|it| it.0 == owner) {
                let is_read =
                    |row: &usize| unread.get(row / 64).unwrap_or(&0) >> (row % 64) & 1 == 0;
                (0..rows).filter(is_read).for_each(|row| view.unmark(first.row() + row));
            }
        }
        Ok(())
    }

    fn standings(
        &self,
        entities: &[Entity],
        components: &[ComponentId],
        flags: &[(Flag, Flags)],
    ) -> Vec<(Entity, Standing)> {
        let registry = &self.storage.registry;
        let mut standings = Vec::from_iter(entities.iter().map(|&it| (it, Standing::default())));
        for (flag, words) in flags {
            let is_named =
                |&id: &_| matches!(flag, Flag::Muted(it) if it == registry.event_name(id));
            let event = registry.events().map(|(id, _)| id).find(is_named);
            let rows =
                (0..).step_by(64).zip(words).flat_map(|(at, &it)| ones(it).map(move |n| at + n));
            for row in rows.take_while(|&row| row < entities.len()) {
                let standing = &mut standings[row].1;
                match flag {
                    Flag::SwitchedOff => standing.switched_off = true,
                    Flag::Disabled(at) => standing.disabled.push(components[*at]),
                    Flag::Muted(_) => standing.muted.extend(event),
                    Flag::Tagged(tag) => standing.tags.push(tag.clone()),
                    Flag::Unread(..) => break,
                }
            }
        }
        standings
    }

    /// Does something that fires no hook, and whose removals nobody sees.
    fn quietly(&mut self, act: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let queues = self.storage.watchers.all_removals();
        let lengths: Vec<usize> = queues.map(|it| it.entities.get_mut().len()).collect();
        let was_muffled = std::mem::replace(&mut self.model.muffled, true);
        let outcome = act(self);
        self.model.muffled = was_muffled;
        let queues = self.storage.watchers.all_removals();
        queues.zip(lengths).for_each(|(it, length)| it.entities.get_mut().truncate(length));
        outcome
    }
}

impl Party {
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
