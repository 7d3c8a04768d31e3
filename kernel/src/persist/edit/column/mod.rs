//! Reading and changing one component of all entities at once, in the order of their keys.
//!
//! An edit is planned first, which checks it and changes nothing. Invariants: only the entities whose value
//! differs count as changed, and once an edit is taken back, only those that did before.
//!
//! A component that is nothing but numbers lies in its column as it is encoded. Its bytes are copied, a piece of
//! the column to each task. Any other is encoded and decoded on the way.

mod plan;
mod swap;

use std::borrow::Cow;

use super::key_order::{KeyOrder, Piece, Strand};
use crate::base::bits::take_run;
use crate::base::fields::{Decoder, Encoder, Flat, Values};
use crate::base::{Entity, Key, Result};
use crate::persist::{Schema, State};
use crate::storage::{ComponentId, StateId, Storage, TableId};

/// New values of one component for some entities.
pub struct ColumnEdit {
    schema: &'static Schema,
    patches: Vec<Patch>,
    parts: Vec<Part>,
    /// Who watched the component's changes when it was planned.
    readers: Vec<StateId>,
    is_made: bool,
}

/// The bytes of all rows of a piece. It fits for as long as those rows stay where they are.
struct Patch {
    table: TableId,
    first_row: usize,
    keys: Keys,
    bytes: Vec<u8>,
    marks: Marks,
}

#[derive(PartialEq)]
enum Keys {
    Consecutive(std::ops::Range<u64>),
    Listed(Vec<Key>),
}

/// There is a value for each entity, and a bit in `marks.differing`.
struct Part {
    entities: Vec<Entity>,
    values: Box<dyn Values>,
    marks: Marks,
}

/// Sets of some rows, with a bit for each.
struct Marks {
    differing: Vec<u64>,
    /// For each of the edit's readers, those whose change it had yet to see.
    unread: Vec<Vec<u64>>,
}

impl ColumnEdit {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.patches.is_empty() && self.parts.iter().all(|part| part.entities.is_empty())
    }
}

impl State {
    fn id_of(&self, schema: &Schema) -> Option<ComponentId> {
        self.core.storage.registry.id_of(schema.declaration)
    }

    /// Those of the entities that have a component, or of all.
    fn pieces(&self, schema: Option<&Schema>) -> Vec<Piece<'_>> {
        let component = schema.map(|it| self.id_of(it));
        Piece::all(self.core.storage.tables.iter().filter(|table| {
            component.is_none_or(|known| known.is_some_and(|it| table.column(it).is_some()))
        }))
    }

    pub(crate) fn key_order(&self, schema: Option<&Schema>) -> KeyOrder {
        KeyOrder::of(&self.pieces(schema), &self.core.storage)
    }

    /// The encoding of a piece's values, which is borrowed if the column holds just that.
    fn records(&self, schema: &Schema, flat: &Flat, piece: &Piece<'_>) -> Cow<'_, [u8]> {
        let (table, rows) = (piece.table.id, piece.rows.clone());
        let component = self.id_of(schema).expect("a piece has the component");
        if let Some(bytes) = self.core.numbers(table, component) {
            return bytes[rows.start * flat.size..rows.end * flat.size].into();
        }
        let mut out = Encoder::default();
        out.bytes.reserve_exact(rows.len() * flat.size);
        self.core.encode(table, component, rows, &mut out);
        out.bytes.into()
    }

    pub(crate) fn read_keys(&self, schema: Option<&Schema>, order: &KeyOrder, all: &mut [u64]) {
        order.fill_keys(&self.pieces(schema), all);
    }

    pub(crate) fn read_column(
        &self,
        schema: &Schema,
        flat: &Flat,
        order: &KeyOrder,
        strands: Vec<Strand<&mut [u8]>>,
    ) {
        let records = |piece: &Piece<'_>| self.records(schema, flat, piece);
        order.fill(&self.pieces(Some(schema)), flat.size, records, strands);
    }
}

impl Keys {
    fn of(piece: &Piece<'_>, storage: &Storage) -> Self {
        let keys = piece.keys();
        match keys[0].0.checked_add(keys.len() as u64).filter(|_| piece.is_consecutive(storage)) {
            Some(end) => Self::Consecutive(keys[0].0..end),
            None => Self::Listed(keys.into()),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Consecutive(keys) => (keys.end - keys.start) as usize,
            Self::Listed(keys) => keys.len(),
        }
    }

    fn get(&self, at: usize) -> Key {
        match self {
            Self::Consecutive(keys) => Key(keys.start + at as u64),
            Self::Listed(keys) => keys[at],
        }
    }
}

impl Part {
    /// Takes those of some rows that differ. There is a record for each of `all`.
    fn decode(schema: &Schema, all: &[Entity], records: &[u8], marks: Marks) -> Result<Self> {
        let count = marks.differing.iter().map(|word| word.count_ones() as usize).sum();
        let (mut entities, mut values) = (Vec::with_capacity(count), (schema.declaration.values)());
        let size = records.len() / all.len();
        for (first, mut word) in (0..).step_by(64).zip(marks.differing.iter().copied()) {
            while word != 0 {
                let run = take_run(&mut word);
                let (start, count) = (first + run.start, run.len());
                entities.extend_from_slice(&all[start..][..count]);
                Decoder::run(&records[start * size..][..count * size], |it| {
                    values.decode(it, count)
                })
                .map_err(|fault| schema.error(&fault))?;
            }
        }
        Ok(Self { entities, values, marks })
    }
}
