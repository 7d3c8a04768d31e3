//! The names under which systems keep their state in the world, and their locals.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Epoch, World};
use crate::component::name_of;
use crate::fields::{Bytes, Decoder, Encoder, Fault, Intake, Outlet};
use crate::storage::Owner;
use crate::sync_cell::SyncCell;
use crate::{Error, Fields, Result, Shape};

/// The type of a system, and its path, which is all that a file can hold of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Code(pub(crate) TypeId, pub(crate) &'static str);

/// What makes two systems the same one to a world, in whichever schedule they stand.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub(crate) code: Code,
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
    locals: Vec<Option<Box<dyn AnyLocal>>>,
    local_ids: FxHashMap<(Owner, TypeId), usize>,
    /// What a restored world keeps for the systems that it has not met again.
    awaited: SavedSystems,
}

/// A system's path, and its name in this world.
type Alias = (Arc<str>, Arc<str>);

#[derive(Clone, Default, crate::Fields)]
pub(crate) struct SavedSystems {
    /// By the function's or given name, and the occurrence.
    names: BTreeMap<(Arc<str>, usize), Vec<Alias>>,
    locals: BTreeMap<Owner, (Shape, Bytes)>,
}

trait AnyLocal: Any + Send + Sync {
    /// # Safety
    /// Its system is not running.
    unsafe fn save(&self) -> Result<(Shape, Bytes), Fault>;
}

impl<T: Fields + Send + Sync> AnyLocal for SyncCell<T> {
    unsafe fn save(&self) -> Result<(Shape, Bytes), Fault> {
        // SAFETY: the caller's promise.
        let bytes = Encoder::run(|out| unsafe { self.read() }.encode(out))?;
        Ok((Shape::of::<T>(), Bytes(bytes)))
    }
}

impl Systems {
    /// `None` if two systems have one name. They would share their locals and their queues of
    /// removals, which each borrows without a claim.
    pub(crate) fn restore(awaited: SavedSystems) -> Option<Self> {
        let mut askers = FxHashMap::default();
        let mut names = awaited.names.values().flatten();
        let are_distinct = names.all(|(_, name)| askers.insert(name.clone(), 1).is_none());
        are_distinct.then(|| Self { askers, awaited, ..Self::default() })
    }

    /// The system's name in this world: its own, with `#2`, `#3` and so on if that is taken.
    pub(crate) fn name(&mut self, identity: Identity) -> Arc<str> {
        let name =
            self.names.entry(identity).or_insert_with_key(|Identity { code, name, occurrence }| {
                if let Some(awaited) = self.awaited.names.get_mut(&(name.clone(), *occurrence))
                    && !awaited.is_empty()
                {
                    // If no path fits, the function has moved to another module.
                    return awaited
                        .remove(awaited.iter().position(|(path, _)| **path == *code.1).unwrap_or(0))
                        .1;
                }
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

    /// Finds, restores or makes a local, and returns its position.
    pub(crate) fn local_id<T: Fields + Default + Send + Sync>(
        &mut self,
        owner: Owner,
    ) -> Result<usize> {
        let key = (owner, TypeId::of::<T>());
        if let Some(&id) = self.local_ids.get(&key) {
            return Ok(id);
        }
        let restored = self.awaited.locals.get(&key.0).map(|(shape, bytes)| {
            Decoder::run(&adapt(&bytes.0, shape, &Shape::of::<T>())?, T::decode)
        });
        let local = restored.transpose().map_err(|fault| {
            let (system, cause) = (&key.0.system, fault.within(&name_of::<T>()));
            Error::Checkpoint(format!(
                "the saved `Local` of system `{system}` does not fit {cause}"
            ))
        })?;
        self.awaited.locals.remove(&key.0);
        self.locals.push(Some(Box::new(SyncCell::new(local.unwrap_or_default()))));
        self.local_ids.insert(key, self.locals.len() - 1);
        Ok(self.locals.len() - 1)
    }

    #[inline]
    pub(crate) fn local<T: 'static>(&self, id: usize) -> &SyncCell<T> {
        let local = self.locals[id].as_deref().and_then(|local| (local as &dyn Any).downcast_ref());
        local.unwrap_or_else(|| {
            unreachable!("forgetting a `Local<{}>` ends the epoch", name_of::<T>())
        })
    }
}

/// Encoded values of an earlier shape, in today's.
fn adapt(bytes: &[u8], earlier: &Shape, today: &Shape) -> Result<Vec<u8>, Fault> {
    if earlier.is_encoded_like(today) {
        return Ok(bytes.to_vec());
    }
    Intake::whole()
        .encode(today, &Decoder::run(bytes, |input| Outlet::WHOLE.value(earlier, input))?)
}

impl World {
    pub(crate) fn save_systems(&self) -> Result<SavedSystems> {
        let Systems { names, locals, local_ids, awaited, .. } = &self.systems;
        let mut saved = awaited.clone();
        for (Identity { code, name: given, occurrence }, name) in names {
            saved
                .names
                .entry((given.clone(), *occurrence))
                .or_default()
                .push((code.1.into(), name.clone()));
        }
        // In the order in which the world met them, since `name#10` is longer than `name#9`.
        saved
            .names
            .values_mut()
            .for_each(|same| same.sort_by_key(|(_, name)| (name.len(), name.clone())));
        for (&id, owner) in
            BTreeMap::from_iter(local_ids.iter().map(|((owner, _), id)| (id, owner)))
        {
            // SAFETY: systems run only while a schedule has `&mut World`.
            let local = unsafe { locals[id].as_ref().expect("it has an id").save() };
            let refuse =
                |fault| Error::Value(format!("a `Local` of system `{}`: {fault}", owner.system));
            saved.locals.insert(owner.clone(), local.map_err(refuse)?);
        }
        Ok(saved)
    }

    /// Drops what the world keeps for a system that will not run again: its locals, and the events,
    /// changes and removals that wait for it. If it does run again, it starts afresh.
    pub fn forget_system(&mut self, name: &str) -> Result<()> {
        if !self.systems.askers.contains_key(name) {
            return Err(Error::Invalid(format!("no system called `{name}` has run on this world")));
        }
        self.epoch = Epoch::new();
        self.storage.stop_watching(name);
        self.channels.unsubscribe(name);
        self.systems.awaited.locals.retain(|owner, _| &*owner.system != name);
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
