//! Entities and their components, in tables of dense columns, and the world's resources.
//!
//! It knows nothing of systems. A `&Storage` shows which entities exist and where they are, but gives
//! no value that a running system may be writing. Those are reached through `&mut Storage`, or through
//! the layer `access`.

mod bins;
mod block_keys;
mod buffer;
mod bundle;
mod cells;
mod change_set;
mod declaration;
mod description;
mod entities;
mod key_table;
mod keys;
mod listeners;
mod ops;
mod previous;
mod registry;
mod requirements;
mod resources;
mod restructure;
mod row_flags;
mod sort;
mod spawn;
mod states;
mod table;
mod traits;
mod transition;
mod tree;
mod turnover;
mod untyped_rows;
mod validate;
mod watch;

pub use bins::{Bins, Tallied};
pub(crate) use block_keys::BlockKeys;
pub use buffer::resize_list;
pub use bundle::Bundle;
pub(crate) use change_set::{BlockMarks, ChangeSet};
pub use declaration::{Declaration, GenericListener};
pub(crate) use declaration::{Role, TypeKind};
pub(crate) use description::TypeTraits;
pub use description::{Description, Fallback};
pub(crate) use entities::{Entities, Location, Locator, PAGE_SLOTS, Slot, Vacancy};
pub(crate) use ops::Cast;
pub(crate) use registry::{ComponentId, ComponentRef, ComponentType, EventId};
pub use requirements::Requirement;
pub(crate) use resources::{AnyResource, ResourceCopies, ResourceId, Resources};
pub(crate) use restructure::{Edit, InsertUntyped, RemoveUntyped, Replace};
pub(crate) use states::{Classify, StateSet};
pub use states::{Selector, StateType};
pub(crate) use table::{Block, Column, Declared, Table, TableId};
pub use traits::{Bubbling, Component, Event, EventType, Mutable, Property, Resource, States};
pub(crate) use transition::{Transition, TransitionId};
pub(crate) use tree::Tree;
pub(crate) use turnover::{Declined, IsPlain, Newborn, Request, Waiting};
pub(crate) use untyped_rows::UntypedRows;
pub(crate) use watch::{Change, RemovalsId, StateId, ViewId};

use crate::base::{Entity, Error, Key, Result};

pub(crate) struct Storage {
    pub(crate) registry: registry::Registry,
    pub(crate) entities: entities::Entities,
    pub(crate) keys: keys::Keys,
    pub(crate) tables: Vec<Table>,
    pub(crate) watchers: watch::Watchers,
    pub(crate) listeners: listeners::Listeners,
    pub(crate) previous: previous::Previous,
    pub(crate) tree: Tree,
    /// The columns that have states.
    with_states: Vec<(TableId, ComponentId)>,
    transitions: transition::Transitions,
    turnover: turnover::Scratch,
}

impl Default for Storage {
    fn default() -> Self {
        let mut storage = Self {
            registry: registry::Registry::new(),
            entities: Default::default(),
            keys: Default::default(),
            tables: Vec::new(),
            watchers: Default::default(),
            listeners: Default::default(),
            previous: Default::default(),
            tree: Default::default(),
            with_states: Vec::new(),
            transitions: Default::default(),
            turnover: Default::default(),
        };
        assert_eq!(storage.table_for(Vec::new()), TableId::EMPTY);
        storage
    }
}

impl Storage {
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
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        self.entities.locate(entity).is_some()
    }

    /// Whether the entity exists, and it and all its ancestors are enabled.
    pub(crate) fn is_active(&self, entity: Entity) -> bool {
        let location = self.entities.locate(entity);
        location.is_some_and(|at| !self.table(at.table).disabled.get(at.row()))
    }

    /// Every entity, in the order of their rows.
    pub(crate) fn all_entities(&self) -> impl Iterator<Item = Entity> {
        self.tables.iter().flat_map(|table| table.entities()).copied()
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
        self.listeners.refresh(table, at.row());
        Some(())
    }

    /// `None` if no component of the row declares the event. It does nothing if a state does.
    pub(crate) fn set_muted(&mut self, at: Location, event: EventId, muted: bool) -> Option<()> {
        let table = &self.tables[at.table.index()];
        let declared = table.declares(event)?;
        declared.muted.set(at.row(), muted && !declared.follows_state);
        self.listeners.refresh(table, at.row());
        Some(())
    }

    /// Copies these components' columns, to be read as last step's values.
    pub(crate) fn remember(&mut self, components: &[ComponentId]) {
        self.previous.begin_step(components, &mut self.tables);
    }
}
