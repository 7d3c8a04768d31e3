//! Who watches a component, and the removals that each has yet to see.
//!
//! Every reader has a view of its own, so readers run at any rate and no counter can wrap. The views
//! of additions and changes lie beside the columns, in the order of the readers listed here.

use std::sync::Arc;

use super::Storage;
use super::change_set::ChangeSet;
use super::registry::ComponentId;
use crate::base::fields::Fields;
use crate::base::{Entity, SyncCell};

/// The stable name under which a system keeps one piece of state in the world.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Fields)]
pub(crate) struct StateId {
    pub(crate) system: Arc<str>,
    /// Tells a system's pieces of state apart.
    pub(crate) piece: u32,
}

impl StateId {
    /// Set in the `piece` of a view that is marked only by writes, and not by additions.
    pub(crate) const ONLY_WRITES: u32 = 1 << 31;
    /// Set in that of removals which only keep an index up to date. A restored world builds that anew.
    pub(crate) const FOR_INDEX: u32 = 1 << 30;

    pub(crate) fn is_for_index(&self) -> bool {
        self.piece & Self::FOR_INDEX != 0
    }

    pub(crate) fn wants_only_writes(&self) -> bool {
        self.piece & Self::ONLY_WRITES != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Added,
    /// Added or written.
    Changed,
}

/// Finds one reader's view in any table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewId {
    pub(crate) component: ComponentId,
    pub(crate) change: Change,
    pub(crate) position: usize,
}

/// Finds one reader's queue of removals.
#[derive(Clone, Copy)]
pub struct RemovalsId {
    component: ComponentId,
    position: usize,
}

pub(crate) struct Removals {
    pub(crate) owner: StateId,
    pub(crate) component: ComponentId,
    pub(crate) entities: SyncCell<Vec<Entity>>,
}

#[derive(Default)]
struct OfComponent {
    views: [Vec<StateId>; 2],
    removals: Vec<Removals>,
}

/// The readers of each component.
#[derive(Default)]
pub(crate) struct Watchers(Vec<OfComponent>);

impl Watchers {
    fn of(&mut self, component: ComponentId) -> &mut OfComponent {
        if component.index() >= self.0.len() {
            self.0.resize_with(component.index() + 1, OfComponent::default);
        }
        &mut self.0[component.index()]
    }

    /// In the order of their views.
    pub(crate) fn owners(&self, component: ComponentId, change: Change) -> &[StateId] {
        self.0.get(component.index()).map_or(&[], |readers| &readers.views[change as usize])
    }

    /// Each reader of a component's removals, with its queue.
    pub(crate) fn queues(
        &self,
        component: ComponentId,
    ) -> impl Iterator<Item = (&StateId, RemovalsId)> {
        let queues =
            self.0.get(component.index()).into_iter().flat_map(|readers| &readers.removals);
        (0..)
            .zip(queues)
            .map(move |(position, queue)| (&queue.owner, RemovalsId { component, position }))
    }

    /// Gives a reader a queue that holds these removals.
    pub(crate) fn set_removals(
        &mut self,
        component: ComponentId,
        owner: StateId,
        entities: Vec<Entity>,
    ) {
        let RemovalsId { position, .. } = self.watch_removals(component, owner);
        *self.of(component).removals[position].entities.get_mut() = entities;
    }

    /// Empty views for a new column.
    pub(super) fn new_views(&self, component: ComponentId) -> [Vec<ChangeSet>; 2] {
        let Some(readers) = self.0.get(component.index()) else { return Default::default() };
        let view = |owner: &StateId| ChangeSet::new(owner.wants_only_writes());
        readers.views.each_ref().map(|owners| owners.iter().map(view).collect())
    }

    /// Finds or starts a reader's queue of removals.
    pub(crate) fn watch_removals(&mut self, component: ComponentId, owner: StateId) -> RemovalsId {
        let queues = &mut self.of(component).removals;
        let position = queues.iter().position(|queue| queue.owner == owner).unwrap_or_else(|| {
            queues.push(Removals { owner, component, entities: SyncCell::default() });
            queues.len() - 1
        });
        RemovalsId { component, position }
    }

    pub(crate) fn removals(&self, id: RemovalsId) -> &Removals {
        &self.0[id.component.index()].removals[id.position]
    }

    pub(crate) fn all_removals(&mut self) -> impl Iterator<Item = &mut Removals> {
        self.0.iter_mut().flat_map(|readers| &mut readers.removals)
    }

    pub(super) fn are_removals_read(&self, component: ComponentId) -> bool {
        self.queues(component).next().is_some()
    }

    #[inline]
    pub(crate) fn record_removal(&mut self, component: ComponentId, entity: Entity) {
        if let Some(readers) = self.0.get_mut(component.index()) {
            readers.removals.iter_mut().for_each(|queue| queue.entities.get_mut().push(entity));
        }
    }
}

impl Storage {
    /// Finds or starts a reader's view. To a new reader, every existing row is new.
    pub(crate) fn watch(
        &mut self,
        component: ComponentId,
        change: Change,
        owner: StateId,
    ) -> ViewId {
        let owners = &mut self.watchers.of(component).views[change as usize];
        let position = owners.iter().position(|known| *known == owner).unwrap_or_else(|| {
            for table in &mut self.tables {
                let (len, capacity) = (table.len(), table.capacity());
                if let Some(column) = table.column_mut(component) {
                    let mut view = ChangeSet::new(owner.wants_only_writes());
                    view.grow(capacity);
                    view.mark_range(0..if view.ignores_additions { 0 } else { len });
                    column.views[change as usize].insert(owners.len(), view);
                    table.watched = true;
                }
            }
            owners.push(owner);
            owners.len() - 1
        });
        ViewId { component, change, position }
    }

    /// Ends all the watching of one system. The positions of other readers change.
    pub(crate) fn stop_watching(&mut self, system: &str) {
        for column in self.tables.iter_mut().flat_map(|table| &mut table.columns) {
            let Some(readers) = self.watchers.0.get(column.component.index()) else { continue };
            for (views, owners) in column.views.iter_mut().zip(&readers.views) {
                let mut owners = owners.iter();
                views.retain(|_| owners.next().is_none_or(|owner| &*owner.system != system));
            }
        }
        for readers in &mut self.watchers.0 {
            readers.views.iter_mut().for_each(|all| all.retain(|owner| &*owner.system != system));
            readers.removals.retain(|queue| &*queue.owner.system != system);
        }
    }
}
