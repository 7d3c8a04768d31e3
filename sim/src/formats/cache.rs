//! What the runs of a sweep, or forks in Python, read from `--input` and `--scene`, kept so that only the first has to.
//!
//! A run that asks while the first is reading waits for it. What fails is not kept, so each run fails by itself.
//! Invariant: a run gets the same world and the same notes from here as from the file.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use throng::{Schema, World};

use super::entity_copy::{self, EntityCopy, PARTS_OF_MEMORY};
use super::scene_file::{Extras, SceneInput};
use super::{Network, Reading};
use crate::io::error::in_file;
use crate::io::text::{self, Input};
use crate::io::{Result, memory};

/// The default keeps nothing. All clones share what is kept, so they must be used for the same files.
#[derive(Clone, Default)]
pub(crate) struct Cache(Option<Arc<Kept>>);

#[derive(Default)]
struct Kept {
    bytes_per_entity: u64,
    /// A model may read its file in several ways.
    networks: Mutex<Vec<(Reading, Arc<Network>)>>,
    /// The inner one is `None` if the file cannot be kept.
    bytes: Mutex<Option<Option<Arc<[u8]>>>>,
    /// The same.
    table: Mutex<TableSlot>,
    counts: Mutex<BTreeMap<String, u64>>,
}

type TableSlot = Option<Option<Arc<Table>>>;

struct Table {
    copy: EntityCopy,
    count: usize,
    /// Those of the world that a table was read for, which decide what its columns mean.
    components: Option<Vec<&'static Schema>>,
    extras: Extras,
    /// Those of reading it, and those of loading it.
    notes: [Vec<String>; 2],
}

/// The entities of `--scene`, from the file or from the cache.
pub(crate) struct Entities<'a> {
    path: &'a Path,
    source: Source<'a>,
}

enum Source<'a> {
    /// With the place for its copy, if one is wanted, and the notes so far.
    File(SceneInput, Option<MutexGuard<'a, TableSlot>>, Vec<String>),
    Kept(Arc<Table>),
}

impl Cache {
    pub(crate) fn keeping(bytes_per_entity: u64) -> Self {
        Self(Some(Kept { bytes_per_entity, ..Kept::default() }.into()))
    }

    pub(crate) fn network(
        &self,
        reading: &Reading,
        read: impl FnOnce() -> Result<Network>,
    ) -> Result<Network> {
        let Some(kept) = &self.0 else { return read() };
        let mut all = lock(&kept.networks);
        let network = match all.iter().find(|(way, _)| way == reading) {
            Some((_, network)) => network.clone(),
            None => all.push_mut((reading.clone(), read()?.into())).1.clone(),
        };
        drop(all);
        Ok(Network::clone(&network))
    }

    /// The bytes of a file, unpacked.
    pub(crate) fn open(&self, path: &Path) -> Result<Input<'static>> {
        let open = || text::open_within(path, u64::MAX).map_err(|fault| fault.error(path));
        let read_all = || {
            let (most, mut bytes) = (memory::available() / PARTS_OF_MEMORY, Vec::new());
            let count = open().ok()?.take(most).read_to_end(&mut bytes).ok()?;
            ((count as u64) < most).then(|| bytes.into())
        };
        match self
            .0
            .as_ref()
            .and_then(|kept| lock(&kept.bytes).get_or_insert_with(read_all).clone())
        {
            Some(bytes) => Ok(Box::new(Cursor::new(bytes))),
            None => open(),
        }
    }

    pub(crate) fn entities<'a>(
        &'a self,
        path: &'a Path,
        notes: &mut Vec<String>,
    ) -> Result<Entities<'a>> {
        let slot = self.0.as_ref().map(|kept| lock(&kept.table));
        if let Some(Some(Some(table))) = slot.as_deref() {
            notes.extend_from_slice(&table.notes[0]);
            return Ok(Entities { path, source: Source::Kept(table.clone()) });
        }
        let (slot, known) = (slot.filter(|it| it.is_none()), notes.len());
        let input = SceneInput::read(path, None, notes)?;
        let each = self.0.as_ref().map_or(0, |kept| kept.bytes_per_entity);
        let slot = slot.filter(|_| entity_copy::fits(each.saturating_mul(input.count() as u64)));
        Ok(Entities { path, source: Source::File(input, slot, notes[known..].into()) })
    }

    /// A count of some of those entities, which a `description` stands for.
    pub(crate) fn count(&self, description: String, count: impl FnOnce() -> u64) -> u64 {
        match &self.0 {
            Some(kept) => *lock(&kept.counts).entry(description).or_insert_with(count),
            None => count(),
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cache").field(&self.0.is_some()).finish()
    }
}

impl Entities<'_> {
    pub(crate) fn count(&self) -> usize {
        match &self.source {
            Source::File(input, ..) => input.count(),
            Source::Kept(table) => table.count,
        }
    }

    /// As [`SceneInput::load`]. A flat table that comes from the cache has no unknown columns.
    pub(crate) fn load(
        self,
        world: &mut World,
        keeps_unknown: bool,
        notes: &mut Vec<String>,
    ) -> Result<Extras> {
        match self.source {
            Source::File(input, None, _) => input.load(world, keeps_unknown, None, notes),
            Source::File(input, Some(mut slot), of_reading) => {
                let (count, known) = (input.count(), notes.len());
                let (components, mut copy) = (input.is_table().then(|| world.components()), None);
                let extras = input.load(world, keeps_unknown, Some(&mut copy), notes)?;
                let notes = [of_reading, notes[known..].into()];
                let keep = |copy| Table { copy, count, components, extras: extras.clone(), notes };
                *slot = Some(copy.map(keep).map(Arc::new));
                Ok(extras)
            }
            Source::Kept(table) => {
                let is_same = table.components.as_ref().is_none_or(|it| *it == world.components());
                if is_same && table.copy.load(world).map_err(in_file(self.path))? {
                    notes.extend_from_slice(&table.notes[1]);
                    return Ok(table.extras.clone());
                }
                let input = SceneInput::read(self.path, None, &mut Vec::new())?;
                input.load(world, keeps_unknown, None, notes)
            }
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
