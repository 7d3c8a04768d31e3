//! Entities and their components, in tables of dense columns. It knows nothing of systems.

mod arrival;
mod audiences;
pub(crate) mod bits;
mod buffer;
mod bundle;
mod cells;
mod change_set;
mod edit;
mod entities;
mod keys;
mod previous;
mod registry;
mod requirements;
mod restructure;
mod row_move;
mod sort;
mod spawn;
mod table;
mod tree;
mod validate;
mod watch;

pub(crate) use arrival::Rows;
pub use bundle::Bundle;
pub(crate) use change_set::ChangeSet;
pub(crate) use edit::{Route, RouteId};
pub(crate) use entities::{Entities, Location, Locator, Slot, Vacancy};
pub(crate) use registry::{ComponentId, EventId};
pub use requirements::Requirement;
pub(crate) use restructure::Approved;
pub(crate) use table::{Block, Column, Declared, Table, TableId};
pub(crate) use tree::Tree;
pub(crate) use watch::{Change, Owner, ViewId};

use crate::{Entity, Error, Key, Ranks, Result};

pub struct Storage {
    pub(crate) registry: registry::Registry,
    pub(crate) entities: entities::Entities,
    pub(crate) keys: keys::Keys,
    pub(crate) tables: Vec<Table>,
    pub(crate) watchers: watch::Watchers,
    pub(crate) audiences: audiences::Audiences,
    pub(crate) previous: previous::Previous,
    pub(crate) tree: Tree,
    /// Who holds the other entities.
    pub(crate) ranks: Ranks,
    edits: edit::Edits,
}

impl Storage {
    pub(crate) fn new() -> Self {
        let mut storage = Self {
            registry: registry::Registry::new(),
            entities: Default::default(),
            keys: Default::default(),
            tables: Vec::new(),
            watchers: Default::default(),
            audiences: Default::default(),
            previous: Default::default(),
            tree: Default::default(),
            ranks: Default::default(),
            edits: Default::default(),
        };
        assert_eq!(storage.table_for(Vec::new()), TableId::EMPTY);
        storage
    }

    #[inline]
    pub(crate) fn table(&self, id: TableId) -> &Table {
        &self.tables[id.index()]
    }

    #[inline]
    pub(crate) fn locate(&self, entity: Entity) -> Result<Location> {
        match self.entities.locate(entity) {
            Some(location) => Ok(location),
            None => Err(Error::Dead(entity)),
        }
    }

    #[inline]
    pub(crate) fn parent(&self, entity: Entity) -> Option<Entity> {
        self.entities.locate(entity)?;
        self.tree.parent(entity.index()).map(|slot| self.entities.at(slot))
    }

    pub(crate) fn key(&self, entity: Entity) -> Option<Key> {
        let location = self.entities.locate(entity)?;
        Some(self.table(location.table).keys()[location.row()])
    }

    /// The slot of the entity that has this `Key` component, or else of the one whose id it is.
    #[inline]
    pub(crate) fn slot_of(&self, key: Key) -> Option<u32> {
        let by_id = || Entity::from_bits(key.0).filter(|&entity| self.key(entity) == Some(key));
        self.keys.get(key).or_else(|| by_id().map(Entity::index))
    }

    pub(crate) fn find(&self, key: Key) -> Option<Entity> {
        self.slot_of(key).map(|index| self.entities.at(index))
    }

    /// Switches a row's entity, or one of its components. `None` if it has no such component.
    #[inline]
    pub(crate) fn set_enabled(
        &mut self,
        at: Location,
        component: Option<ComponentId>,
        enabled: bool,
    ) -> Option<()> {
        let table = &mut self.tables[at.table.index()];
        table.set_disabled(at.row(), component, !enabled)?;
        self.audiences.refresh(table, at.row());
        Some(())
    }

    /// `None` if no component of the row declares the event.
    pub(crate) fn set_muted(&mut self, at: Location, event: EventId, muted: bool) -> Option<()> {
        let table = &self.tables[at.table.index()];
        table.declares(event)?.muted.set(at.row(), muted);
        self.audiences.refresh(table, at.row());
        Some(())
    }

    /// Copies these components' columns, to be read as last step's values.
    pub(crate) fn remember(&mut self, components: &[ComponentId]) {
        self.previous.begin_step(components, &mut self.tables);
    }
}
