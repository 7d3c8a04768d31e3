//! The names under which systems keep their state in the world, and their locals.

use std::any::{Any, TypeId};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Epoch, World};
use crate::component::name_of;
use crate::storage::Owner;
use crate::sync_cell::SyncCell;
use crate::{Error, Result};

/// What makes two systems the same one to a world, in whichever schedule they stand.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub(crate) code: TypeId,
    /// The function's, or the one given.
    pub(crate) name: Arc<str>,
    /// How many systems before it in its schedule have the same code and name.
    pub(crate) occurrence: usize,
}

#[derive(Default)]
pub(crate) struct Systems {
    names: FxHashMap<Identity, Arc<str>>,
    /// For each name in use, how many systems have asked for it.
    askers: FxHashMap<Arc<str>, usize>,
    locals: Vec<Option<Box<dyn Any + Send + Sync>>>,
    local_ids: FxHashMap<(Owner, TypeId), usize>,
}

impl Systems {
    /// The system's name in this world: its own, with `#2`, `#3` and so on if that is taken.
    pub(crate) fn name(&mut self, identity: Identity) -> Arc<str> {
        let name = self.names.entry(identity).or_insert_with_key(|Identity { name, .. }| {
            loop {
                let askers = self.askers.entry(name.clone()).or_default();
                *askers += 1;
                if *askers == 1 {
                    break name.clone();
                }
                let numbered: Arc<str> = format!("{name}#{askers}").into();
                if !self.askers.contains_key(&numbered) {
                    self.askers.insert(numbered.clone(), 1);
                    break numbered;
                }
            }
        });
        name.clone()
    }

    /// Finds or makes a local, and returns its position.
    pub(crate) fn local_id<T: Default + Send + Sync + 'static>(&mut self, owner: Owner) -> usize {
        *self.local_ids.entry((owner, TypeId::of::<T>())).or_insert_with(|| {
            self.locals.push(Some(Box::new(SyncCell::<T>::default())));
            self.locals.len() - 1
        })
    }

    #[inline]
    pub(crate) fn local<T: 'static>(&self, id: usize) -> &SyncCell<T> {
        let local = self.locals[id].as_deref().and_then(|local| local.downcast_ref());
        local.unwrap_or_else(|| {
            unreachable!("forgetting a `Local<{}>` ends the epoch", name_of::<T>())
        })
    }
}

impl World {
    /// Drops what the world keeps for a system that will not run again: its locals, and the events,
    /// changes and removals that wait for it. If it does run again, it starts afresh.
    pub fn forget_system(&mut self, name: &str) -> Result<()> {
        if !self.systems.askers.contains_key(name) {
            return Err(Error::Invalid(format!("no system called `{name}` has run on this world")));
        }
        self.epoch = Epoch::new();
        self.storage.stop_watching(name);
        self.channels.unsubscribe(name);
        let forgotten = self.systems.local_ids.extract_if(|(owner, _), _| &*owner.system == name);
        let mut forgotten: Vec<usize> = forgotten.map(|(_, id)| id).collect();
        forgotten.sort_unstable();
        forgotten.into_iter().for_each(|id| drop(self.systems.locals[id].take()));
        Ok(())
    }

    /// Recycles the events that all handlers have read, and checks the queues that remain.
    pub(crate) fn trim_queues(&mut self, limit: usize) -> Result<()> {
        let registry = &self.storage.registry;
        let backlog = |owner: &Owner, what, waiting| {
            Err(Error::Backlog { system: owner.system.to_string(), what, waiting, limit })
        };
        // `last`, so that every channel is trimmed.
        if let Some((event, owner, waiting)) = self.channels.trim().filter(|it| it.2 > limit).last()
        {
            return backlog(owner, format!("`{}` events", registry.event_name(event)), waiting);
        }
        for queue in self.storage.watchers.all_removals() {
            let waiting = queue.entities.get_mut().len();
            if waiting > limit {
                let what = format!("removals of `{}`", registry.component(queue.component).name);
                return backlog(&queue.owner, what, waiting);
            }
        }
        Ok(())
    }
}
