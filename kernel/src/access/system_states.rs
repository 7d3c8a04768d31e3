//! The names under which systems keep their state in the world, and their locals.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Core;
use crate::base::fields::{Bytes, Decoder, Encoder, Fault, Fields, FromValue, Shape, ToValue};
use crate::base::{Error, Result, SyncCell, name_of};
use crate::storage::StateId;

/// The type of a system, and its path, which is all that a file can hold of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SystemType(pub(crate) TypeId, pub(crate) &'static str);

/// What makes two systems the same one to a world, in whichever schedule they stand.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub(crate) code: SystemType,
    /// The function's, or the one given.
    pub(crate) name: Arc<str>,
    /// How many systems before it in its schedule have the same code and name.
    pub(crate) occurrence: usize,
}

#[derive(Default)]
pub(crate) struct SystemStates {
    names: FxHashMap<Identity, Arc<str>>,
    /// For each name in use, how many systems have asked for it.
    name_counts: FxHashMap<Arc<str>, usize>,
    locals: Vec<Option<SyncCell<Box<dyn AnyLocal>>>>,
    local_ids: FxHashMap<(StateId, TypeId), LocalId>,
    /// What a restored world keeps for the systems that it has not met again.
    restored: SavedSystems,
}

/// A system's path, and its name in this world.
type Alias = (Arc<str>, Arc<str>);

#[derive(Clone, Default, Fields)]
pub(crate) struct SavedSystems {
    /// By the function's or given name, and the occurrence.
    names: BTreeMap<(Arc<str>, usize), Vec<Alias>>,
    locals: BTreeMap<StateId, (Shape, Bytes)>,
}

/// Finds a system's [`Local`](crate::Local).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocalId(usize);

/// A local whose type only it knows.
pub(crate) trait AnyLocal: Any + Send + Sync {
    fn save(&self) -> Result<(Shape, Bytes), Fault>;
}

impl<T: Fields + Send + Sync> AnyLocal for T {
    fn save(&self) -> Result<(Shape, Bytes), Fault> {
        Ok((Shape::of::<T>(), Bytes(Encoder::run(|out| self.encode(out))?)))
    }
}

impl SystemStates {
    /// `None` if two systems have one name. They would share their locals and their queues of
    /// removals, which each borrows without a claim.
    pub(crate) fn restore(restored: SavedSystems) -> Option<Self> {
        let mut name_counts = FxHashMap::default();
        let mut names = restored.names.values().flatten();
        let are_distinct = names.all(|(_, name)| name_counts.insert(name.clone(), 1).is_none());
        are_distinct.then(|| Self { name_counts, restored, ..Self::default() })
    }

    /// The system's name in this world: its own, with `#2`, `#3` and so on if that is taken.
    pub(crate) fn name(&mut self, identity: Identity) -> Arc<str> {
        let name =
            self.names.entry(identity).or_insert_with_key(|Identity { code, name, occurrence }| {
                if let Some(restored) = self.restored.names.get_mut(&(name.clone(), *occurrence))
                    && !restored.is_empty()
                {
                    // If no path fits, the function has moved to another module.
                    return restored
                        .remove(
                            restored.iter().position(|(path, _)| **path == *code.1).unwrap_or(0),
                        )
                        .1;
                }
                loop {
                    let count = self.name_counts.entry(name.clone()).or_default();
                    *count += 1;
                    if *count == 1 {
                        break name.clone();
                    }
                    let numbered: Arc<str> = format!("{name}#{count}").into();
                    if !self.name_counts.contains_key(&numbered) {
                        self.name_counts.insert(numbered.clone(), 1);
                        break numbered;
                    }
                }
            });
        name.clone()
    }

    /// Finds, restores or makes a local.
    pub(super) fn local_id<T: Fields + Default + Send + Sync>(
        &mut self,
        owner: StateId,
    ) -> Result<LocalId> {
        let key = (owner, TypeId::of::<T>());
        if let Some(&id) = self.local_ids.get(&key) {
            return Ok(id);
        }
        let restored = self.restored.locals.get(&key.0).map(|(shape, bytes)| {
            Decoder::run(&adapt(&bytes.0, shape, &Shape::of::<T>())?, T::decode)
        });
        let local = restored.transpose().map_err(|fault| {
            let (system, cause) = (&key.0.system, fault.within(&name_of::<T>()));
            Error::Checkpoint(format!(
                "the saved `Local` of system `{system}` does not fit {cause}"
            ))
        })?;
        self.restored.locals.remove(&key.0);
        self.locals.push(Some(SyncCell::new(Box::new(local.unwrap_or_default()))));
        Ok(*self.local_ids.entry(key).or_insert(LocalId(self.locals.len() - 1)))
    }

    #[inline]
    pub(super) fn local(&self, id: LocalId) -> &SyncCell<Box<dyn AnyLocal>> {
        self.locals[id.0].as_ref().expect("forgetting a `Local` ends the epoch")
    }
}

/// Encoded values of an earlier shape, in today's.
fn adapt(bytes: &[u8], earlier: &Shape, today: &Shape) -> Result<Vec<u8>, Fault> {
    if earlier.is_encoded_like(today) {
        return Ok(bytes.to_vec());
    }
    FromValue::whole()
        .encode(today, &Decoder::run(bytes, |input| ToValue::WHOLE.value(earlier, input))?)
}

impl Core {
    pub(crate) fn save_systems(&self) -> Result<SavedSystems> {
        let SystemStates { names, local_ids, restored, .. } = &self.systems;
        let mut saved = restored.clone();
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
            let local = self.read(id).save();
            let refuse =
                |fault| Error::Value(format!("a `Local` of system `{}`: {fault}", owner.system));
            saved.locals.insert(owner.clone(), local.map_err(refuse)?);
        }
        Ok(saved)
    }

    /// Drops all that is kept for a system.
    pub(crate) fn forget_system(&mut self, name: &str) -> Result<()> {
        if !self.systems.name_counts.contains_key(name) {
            return Err(Error::Invalid(format!("no system called `{name}` has run on this world")));
        }
        self.end_epoch();
        self.storage.stop_watching(name);
        self.channels.unsubscribe(name);
        self.systems.restored.locals.retain(|owner, _| &*owner.system != name);
        let forgotten = self.systems.local_ids.extract_if(|(owner, _), _| &*owner.system == name);
        let mut forgotten: Vec<LocalId> = forgotten.map(|(_, id)| id).collect();
        forgotten.sort_unstable();
        forgotten.into_iter().for_each(|id| drop(self.systems.locals[id.0].take()));
        Ok(())
    }

    /// Recycles the events that all handlers have read, and checks the queues that remain.
    pub(crate) fn trim_queues(&mut self, limit: usize) -> Result<()> {
        let registry = &self.storage.registry;
        let backlog = |owner: &StateId, what, waiting| {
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
