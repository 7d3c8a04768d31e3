//! Reading and changing one component of all entities at once, in the order of tables and rows.
//!
//! An edit is planned first, which checks it and changes nothing. Invariant: it holds only the entities whose
//! value differs, so no other counts as changed.

use std::ops::Range;

use rayon::prelude::*;

use super::view::part_at;
use crate::base::fields::{Decoder, Encoder, Fault, Flat, ToValue, Value, Values};
use crate::base::{Entity, Error, Key, Result};
use crate::persist::{Schema, State};
use crate::storage::{ComponentId, Table};

/// The rows of a task, whose encoding stays in the cache.
const PIECE_ROWS: usize = 8192;

/// New values of one component for some entities.
pub struct ColumnEdit {
    schema: &'static Schema,
    parts: Vec<Part>,
}

/// There is a value for each entity.
struct Part {
    entities: Vec<Entity>,
    values: Box<dyn Values>,
}

struct Piece<'a> {
    table: &'a Table,
    component: ComponentId,
    rows: Range<usize>,
}

impl ColumnEdit {
    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.parts.iter().all(|part| part.entities.is_empty())
    }
}

impl State {
    fn tables_with(&self, schema: &Schema) -> impl Iterator<Item = (&Table, ComponentId)> {
        let component = self.core.storage.registry.id_of(schema.declaration);
        let tables = self.core.storage.tables.iter().zip(component.into_iter().cycle());
        tables.filter(|&(table, component)| table.column(component).is_some())
    }

    fn pieces(&self, schema: &Schema) -> impl Iterator<Item = Piece<'_>> {
        self.tables_with(schema).flat_map(|(table, component)| {
            let rows = |start: usize| start..table.len().min(start + PIECE_ROWS);
            let starts = (0..table.len()).step_by(PIECE_ROWS);
            starts.map(move |start| Piece { table, component, rows: rows(start) })
        })
    }

    pub(crate) fn column_keys(&self, schema: Option<&Schema>) -> Vec<&[Key]> {
        match schema {
            Some(schema) => self.tables_with(schema).map(|(table, _)| table.keys()).collect(),
            None => self.core.storage.tables.iter().map(Table::keys).collect(),
        }
    }

    fn encode_piece<'a>(&self, piece: &Piece<'_>, out: &'a mut Encoder<'static>) -> &'a [u8] {
        out.bytes.clear();
        self.core.encode(piece.table.id, piece.component, piece.rows.clone(), out);
        &out.bytes
    }

    pub(crate) fn read_column(&self, schema: &Schema, flat: &Flat, mut all: &mut [u8]) {
        let pieces = self.pieces(schema).map(|piece| {
            let own = all.split_off_mut(..piece.rows.len() * flat.size);
            (own.expect("there is room for each row"), piece)
        });
        Vec::from_iter(pieces).into_par_iter().for_each_init(Encoder::default, |out, (own, it)| {
            own.copy_from_slice(self.encode_piece(&it, out))
        });
    }

    pub(crate) fn plan_column(
        &self,
        schema: &'static Schema,
        flat: &Flat,
        mut all: &[u8],
    ) -> Result<ColumnEdit> {
        let pieces = self.pieces(schema).map(|piece| {
            let own = all.split_off(..piece.rows.len() * flat.size);
            (own.expect("there is a record for each row"), piece)
        });
        let parts =
            Vec::from_iter(pieces).into_par_iter().map_init(Encoder::default, |out, (new, it)| {
                it.differences(schema, flat, self.encode_piece(&it, out), new)
            });
        // The first fault is reported, whichever thread finds one first.
        Ok(ColumnEdit {
            schema,
            parts: parts.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?,
        })
    }

    pub(crate) fn plan_fields(
        &self,
        schema: &'static Schema,
        mut fields: Vec<(Entity, &str, Value)>,
    ) -> Result<ColumnEdit> {
        let mut part = Part::empty(schema);
        fields.sort_by_key(|&(entity, ..)| entity.index());
        for fields in fields.chunk_by_mut(|a, b| a.0 == b.0) {
            let (entity, view) = (fields[0].0, self.view(fields[0].0)?);
            let old = view.value(view.column(schema.name())?.0, ToValue::WHOLE)?;
            let edited = fields.iter_mut().try_fold(old.clone(), |whole, (_, path, value)| {
                let values = schema.with_field(&whole, path, std::mem::take(value))?;
                schema.show(&*values, ToValue::WHOLE).map_err(|fault| schema.error(&fault))
            });
            let key = self.core.storage.key(entity).expect("it was just viewed");
            let new = edited.map_err(|error| of_entity(key, &error))?;
            if new != old {
                schema.push_whole(&new, &mut *part.values)?;
                part.entities.push(entity);
            }
        }
        Ok(ColumnEdit { schema, parts: vec![part] })
    }

    /// Exchanges the edit's values for the entities' own, so a second call takes the first back.
    pub(crate) fn swap_column(&mut self, edit: &mut ColumnEdit) -> Result<()> {
        let declaration = edit.schema.declaration;
        let Some(component) = self.core.storage.registry.id_of(declaration) else { return Ok(()) };
        let is_plain = self.model.is_written_plainly(&mut self.core, component);
        for Part { entities, values } in &mut edit.parts {
            if is_plain {
                self.core.storage.swap_cells(entities, component, &mut **values);
                continue;
            }
            let mut former = Part::empty(edit.schema);
            for (at, &entity) in entities.iter().enumerate() {
                let Some(old) = self.view(entity).ok().and_then(|it| it.encoded(edit.schema))
                else {
                    continue;
                };
                let kept = old.and_then(|old| former.push(&[entity], &old));
                kept.map_err(|fault| edit.schema.error(&fault))?;
                let mut new = values.another();
                declaration.copy_part(&**values, at..at + 1, &mut *new);
                self.model.assign(&mut self.core, entity, declaration, new)?;
            }
            (*entities, *values) = (former.entities, former.values);
        }
        Ok(())
    }
}

impl Part {
    fn empty(schema: &Schema) -> Self {
        Self { entities: Vec::new(), values: (schema.declaration.values)() }
    }

    fn push(&mut self, entities: &[Entity], bytes: &[u8]) -> Result<(), Fault> {
        self.entities.extend_from_slice(entities);
        Decoder::run(bytes, |input| self.values.decode(input, entities.len()))
    }
}

impl Piece<'_> {
    /// The rows whose `new` record is not their `old` one.
    fn differences(&self, schema: &Schema, flat: &Flat, old: &[u8], new: &[u8]) -> Result<Part> {
        let mut part = Part::empty(schema);
        if old == new {
            return Ok(part);
        }
        let records = || old.chunks_exact(flat.size).zip(new.chunks_exact(flat.size));
        for (slot, leaf) in flat.slots.iter().zip(schema.leaves()) {
            for at in slot.breaches(records()) {
                let [old, new] = [old, new].map(|all| &all[at * flat.size..][..flat.size]);
                let key = self.table.keys()[self.rows.start + at];
                check_edit(schema, &leaf.path, old, new).map_err(|it| of_entity(key, &it))?;
            }
        }
        let differ = records().map(|(old, new)| old.iter().zip(new).any(|(a, b)| a != b));
        let (entities, mut start) = (&self.table.entities()[self.rows.clone()], 0);
        for run in Vec::from_iter(differ).chunk_by(bool::eq) {
            let end = start + run.len();
            if run[0] {
                part.push(&entities[start..end], &new[start * flat.size..end * flat.size])
                    .map_err(|fault| schema.error(&fault))?;
            }
            start = end;
        }
        Ok(part)
    }
}

/// Asks the editor of single fields, which alone has the messages.
#[cold]
fn check_edit(schema: &Schema, path: &str, old: &[u8], new: &[u8]) -> Result<()> {
    let [old, new] = [old, new].map(|bytes| {
        let value = ToValue::WHOLE.value(schema.shape(), &mut Decoder::new(bytes));
        value.map_err(|fault| schema.error(&fault))
    });
    schema.with_field(&old?, path, std::mem::take(part_at(schema, &mut new?, path)?)).map(drop)
}

fn of_entity(Key(key): Key, error: &Error) -> Error {
    Error::Value(format!("entity with key {key}: {error}"))
}
