//! The state hash.
//!
//! Each component, entity and resource is hashed by itself, and the hashes are added. Addition
//! commutes, so the order of columns, rows and tables cannot show, and parts of a world can be
//! hashed apart.
#![allow(unsafe_code)]

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::World;
use crate::rng::scramble;
use crate::storage::bits::BLOCK_ROWS;
use crate::storage::{ComponentId, Storage, Table};
use crate::{Fields, Scalar, Visitor};

impl World {
    /// A 64-bit hash of every entity's key, switches, mutes, tags, place in the hierarchy and components,
    /// and of the resources.
    ///
    /// It is the same on every machine and at any thread count. It covers the names of types and the
    /// values of fields; a reference counts as its target's key, and all NaNs as one value.
    pub fn state_hash(&self) -> u64 {
        let storage = &self.storage;
        let resources = self
            .all_resources()
            .map(|(name, value)| Hasher { storage, state: text(name) }.with_fields(value).state);
        let entities = storage.tables.iter().map(|table| hash_table(self, table));
        scramble(resources.chain(entities).fold(0, u64::wrapping_add))
    }
}

fn hash_table(world: &World, table: &Table) -> u64 {
    let (storage, registry) = (&world.storage, &world.storage.registry);
    let columns = table.columns.iter().filter(|column| column.component != ComponentId::KEY);
    let columns: Vec<_> = columns
        .map(|column| (column, registry.component(column.component)))
        .map(|(column, kind)| (column, text(&kind.name), kind.as_fields))
        .collect();
    let mutes: Vec<_> =
        table.declared.iter().map(|it| (&it.muted, !text(registry.event_name(it.event)))).collect();

    let hash_row = |row: usize| {
        let entity = table.entities()[row];
        let components = columns.iter().map(|&(column, name, as_fields)| {
            // SAFETY: the cell holds a value of the column's type, and systems write columns only
            // while a schedule has `&mut World`.
            let value = unsafe { &*as_fields(column.buffer.cell(row)) };
            let mut hasher = Hasher { storage, state: name }.with_fields(value);
            let own_switch =
                world.own_switch(column.component).map(|off| off.get(entity.index() as usize));
            hasher.write(own_switch.unwrap_or(column.disabled.get(row)).into());
            hasher.state
        });
        let mutes = mutes.iter().filter(|(muted, _)| muted.get(row)).map(|&(_, name)| name);
        let mut hasher =
            Hasher { storage, state: components.chain(mutes).fold(0, u64::wrapping_add) };
        hasher.write((!world.is_enabled(entity)).into());
        // Each child's parent and next sibling fix the whole hierarchy.
        if let Some(parent) = storage.parent(entity) {
            let next = storage.tree.next_sibling(entity.index()).map(|it| storage.entities.at(it));
            (parent, next).visit(&mut hasher);
        }
        world.hierarchy().tags(entity).for_each(|tag| tag.visit(&mut hasher));
        hasher.write(table.keys()[row].0);
        hasher.state
    };
    let rows = (0..table.len()).into_par_iter().with_min_len(BLOCK_ROWS);
    rows.map(hash_row).reduce(|| 0, u64::wrapping_add)
}

fn text(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

struct Hasher<'a> {
    storage: &'a Storage,
    state: u64,
}

impl Hasher<'_> {
    fn with_fields(mut self, value: &dyn Fields) -> Self {
        value.visit(&mut self);
        self
    }

    /// The constant keeps zeros from leaving a zero state as it is.
    fn write(&mut self, bits: u64) {
        self.state = scramble(self.state.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ bits);
    }

    fn write_wide(&mut self, bits: u128) {
        self.write(bits as u64);
        self.write((bits >> 64) as u64);
    }
}

impl Visitor for Hasher<'_> {
    fn scalar(&mut self, value: Scalar<'_>) {
        match value {
            Scalar::Bool(value) => self.write(value.into()),
            Scalar::Signed(value) => self.write_wide(value as u128),
            Scalar::Unsigned(value) => self.write_wide(value),
            Scalar::F32(value) => self.scalar(Scalar::F64(value.into())),
            Scalar::F64(value) => {
                self.write(if value.is_nan() { u64::MAX } else { value.to_bits() })
            }
            Scalar::Text(value) => self.write(text(value)),
            Scalar::Entity(entity) => {
                self.write_wide(self.storage.key(entity).map_or(u128::MAX, |key| key.0.into()));
            }
        }
    }

    fn variant(&mut self, name: &'static str) {
        self.write(text(name));
    }

    fn field(&mut self, _: &'static str, value: &dyn Fields) {
        value.visit(self);
    }

    fn list(&mut self, len: usize) {
        self.write(len as u64);
    }

    fn item(&mut self, value: &dyn Fields) {
        value.visit(self);
    }

    fn map(&mut self, len: usize) {
        self.write(len as u64);
    }

    fn entry(&mut self, key: &dyn Fields, value: &dyn Fields) {
        key.visit(self);
        value.visit(self);
    }
}
