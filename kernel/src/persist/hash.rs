//! The state hash.
//!
//! Each component, entity, resource and timer is hashed by itself, and the hashes are added. Addition
//! commutes, so the order of columns, rows and tables cannot show, and parts of a world can be
//! hashed apart.

use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed};

use super::State;
use crate::access::{ResourceRef, Spread};
use crate::base::bits::BLOCK_ROWS;
use crate::base::fields::{Encoder, Fields};
use crate::base::scramble;
use crate::events::Calendar;
use crate::storage::{ComponentId, EventId, Table};

/// How many rows before its own each one's slot is loaded.
const LOOK_AHEAD: usize = 8;

impl State {
    /// The state hash. On several ranks it is collective.
    pub(crate) fn hash(&self) -> u64 {
        let tables = self.core.storage.tables.iter();
        let entities = tables.map(|table| self.row_hashes(table).reduce(|| 0, u64::wrapping_add));
        let spread = self.core.all_resources().filter_map(|it| self.hash_of_spread(&it));
        let own = entities.chain(spread).fold(self.hash_of_timers(), u64::wrapping_add);
        let all = self.core.division.ranks.merged("the state hash", own, u64::wrapping_add);
        scramble(self.resource_hashes().map(|(_, hash)| hash).fold(all, u64::wrapping_add))
    }

    /// Its one field, if each rank holds a part of that.
    fn spread<'a>(&self, resource: &ResourceRef<'a>) -> Option<&'a dyn Spread> {
        (self.core.division.territory.as_ref()?.spread)(resource.value.field()?)
    }

    /// For such a resource: on the first rank the hash of the whole, and 0 on the others.
    fn hash_of_spread(&self, resource: &ResourceRef<'_>) -> Option<u64> {
        let (spread, seed) = (self.spread(resource)?, text(resource.name));
        let mut hasher = Box::new(Xxh3::with_seed(seed));
        spread.encode_whole(&mut Encoder::for_hashing(&|_| None), &mut |out| {
            hasher.update(&out.bytes);
            out.bytes.clear();
        });
        Some(if self.core.division.ranks.number() == 0 {
            scramble(hasher.digest() ^ seed)
        } else {
            0
        })
    }

    fn hash_of_timers(&self) -> u64 {
        let key_of = |entity| self.core.storage.key(entity);
        let (out, mut hash) = (&mut Encoder::for_hashing(&key_of), 0_u64);
        for (event, calendar) in self.calendars() {
            let name = text(self.core.storage.registry.event_name(event));
            for (due, recipient, events, index) in calendar.timers() {
                hash = hash.wrapping_add(digest(name, out, |out| {
                    (due.saturating_sub(self.core.steps), recipient).encode(out);
                    events.encode_payload(index, out);
                }));
            }
        }
        hash
    }

    pub(super) fn calendars(&self) -> impl Iterator<Item = (EventId, &Calendar)> {
        let events = self.core.storage.registry.events().map(|(event, _)| event);
        let open = events.filter(|&event| self.core.channels.is_open(event));
        open.map(|event| (event, &self.core.read(event).calendar))
    }

    /// Those that every rank has whole.
    pub(crate) fn resource_hashes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.core.all_resources().filter(|it| self.spread(it).is_none()).map(|it| {
            let key_of = |entity| self.core.storage.key(entity);
            let out = &mut Encoder::for_hashing(&key_of);
            (it.name, digest(text(it.name), out, |out| it.value.encode(out)))
        })
    }

    pub(super) fn row_hashes(&self, table: &Table) -> impl IndexedParallelIterator<Item = u64> {
        let (storage, registry) = (&self.core.storage, &self.core.storage.registry);
        let columns = table.columns.iter().filter(|column| column.component != ComponentId::KEY);
        let columns: Vec<_> =
            columns.map(|it| (it, text(&registry.component(it.component).name))).collect();
        let mutes: Vec<_> = table
            .declared
            .iter()
            .map(|it| (&it.muted, !text(registry.event_name(it.event))))
            .collect();

        let hash_row = move |bytes: &mut Vec<u8>, row: usize| {
            let later = table.entities().get(row + LOOK_AHEAD);
            later.inspect(|it| storage.entities.prefetch(it.index()));
            let (entity, key_of) = (table.entities()[row], |entity| self.core.storage.key(entity));
            let out = &mut Encoder::for_hashing(&key_of);
            std::mem::swap(&mut out.bytes, bytes);
            let components = columns.iter().map(|&(column, name)| {
                digest(name, out, |out| {
                    self.core.encode(table.id, column.component, row..row + 1, out);
                    self.model.is_switched_off(entity, column, row).encode(out);
                })
            });
            let mutes = mutes.iter().filter(|(muted, _)| muted.get(row)).map(|&(_, name)| name);
            let hash = digest(components.chain(mutes).fold(0, u64::wrapping_add), out, |out| {
                // Each child's parent and next sibling fix the whole hierarchy.
                let next =
                    storage.tree.next_sibling(entity.index()).map(|it| storage.entities.at(it));
                let is_on = self.is_enabled(entity) && !self.is_left_root(entity);
                (table.keys()[row], is_on, storage.parent(entity), next).encode(out);
                self.hierarchy().tags(entity).for_each(|tag| text(tag).encode(out));
            });
            std::mem::swap(&mut out.bytes, bytes);
            hash
        };
        (0..table.len()).into_par_iter().with_min_len(BLOCK_ROWS).map_init(Vec::new, hash_row)
    }
}

fn text(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// XXH3 lets a seed cancel against a short input, so the seed is mixed in again afterwards.
#[inline]
fn digest<'a>(seed: u64, out: &mut Encoder<'a>, encode: impl FnOnce(&mut Encoder<'a>)) -> u64 {
    out.bytes.clear();
    encode(out);
    scramble(xxh3_64_with_seed(&out.bytes, seed) ^ seed)
}
