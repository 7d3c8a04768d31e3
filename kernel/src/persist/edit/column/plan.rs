//! Checking new values of a component, and finding the rows that they change. It writes nothing.

use std::borrow::Cow;
use std::mem::take;
use std::ops::Range;

use rayon::prelude::*;

use super::{ColumnEdit, Keys, Marks, Part, Patch};
use crate::base::fields::{Breach, Decoder, Fault, Flat, ToValue, Value};
use crate::base::{Entity, Error, Key, Result};
use crate::persist::edit::key_order::{KeyOrder, Piece, Strand};
use crate::persist::edit::steps;
use crate::persist::edit::view::part_at;
use crate::persist::{Schema, State};
use crate::storage::Change;

/// What the plan for one piece comes to.
enum Planned {
    Nothing,
    Patch(Patch),
    Part(Part),
    Refused(Key, Error),
}

impl State {
    fn empty_edit(&self, schema: &'static Schema) -> ColumnEdit {
        let watchers = &self.core.storage.watchers;
        let readers = self.id_of(schema).map_or(&[][..], |it| watchers.owners(it, Change::Changed));
        let (patches, parts) = Default::default();
        ColumnEdit { schema, patches, parts, readers: readers.into(), is_made: false }
    }

    pub(crate) fn plan_column(
        &self,
        schema: &'static Schema,
        flat: &Flat,
        order: &KeyOrder,
        strands: &[Strand<&[u8]>],
    ) -> Result<ColumnEdit> {
        let (mut edit, pieces) = (self.empty_edit(schema), self.pieces(Some(schema)));
        let written = strands.iter().map(|(bytes, _)| bytes.clone());
        let written = written.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let Some(written) = written else { return Ok(edit) };
        let plan = |(nth, piece)| {
            let old = self.records(schema, flat, piece);
            // Only this copy is checked and used, so what becomes of the strands meanwhile does not matter.
            let new = order.pick((nth, piece), &old, strands);
            self.plan_piece(&edit, (flat, &written), piece, old, new)
        };
        let mut refusals = Vec::new();
        for planned in pieces.par_iter().enumerate().map(plan).collect::<Vec<_>>() {
            match planned {
                Planned::Nothing => {}
                Planned::Patch(patch) => edit.patches.push(patch),
                Planned::Part(part) => edit.parts.push(part),
                Planned::Refused(key, error) => refusals.push((key, error)),
            }
        }
        // The fault with the least key is reported, wherever its row lies.
        let first = refusals.into_iter().min_by_key(|&(key, _)| key);
        first.map_or(Ok(edit), |(key, error)| Err(of_entity(key, &error)))
    }

    fn plan_piece(
        &self,
        edit: &ColumnEdit,
        (flat, written): (&Flat, &Range<usize>),
        piece: &Piece<'_>,
        old: Cow<'_, [u8]>,
        new: Vec<u8>,
    ) -> Planned {
        let (schema, Piece { table, rows, .. }) = (edit.schema, piece);
        if *old == *new {
            return Planned::Nothing;
        }
        let mut breaches = flat.breaches(&old, &new, written);
        breaches.sort_by_key(|breach| piece.keys()[breach.record]);
        for breach in breaches {
            let [old, new] =
                [&*old, &new].map(|all| &all[breach.record * flat.size..][..flat.size]);
            if let Err(error) = check_edit(schema, &breach, old, new) {
                return Planned::Refused(piece.keys()[breach.record], error);
            }
        }
        let column = self.id_of(schema).and_then(|it| table.column(it)).expect("a piece has it");
        let views = column.views(Change::Changed).iter().take(edit.readers.len());
        let words = rows.start / 64..rows.end.div_ceil(64);
        let unread = views.map(|view| words.clone().map(|it| view.words::<1>(it)[0]).collect());
        let marks =
            Marks { differing: flat.differing(&old, &new, written), unread: unread.collect() };
        if let Cow::Borrowed(_) = old {
            let (keys, first_row) = (Keys::of(piece, &self.core.storage), rows.start);
            return Planned::Patch(Patch { table: table.id, first_row, keys, bytes: new, marks });
        }
        match Part::decode(schema, &table.entities()[rows.clone()], &new, marks) {
            Ok(part) => Planned::Part(part),
            Err(error) => Planned::Refused(piece.keys()[0], error),
        }
    }

    pub(crate) fn plan_fields(
        &self,
        schema: &'static Schema,
        mut fields: Vec<(Entity, &str, Value)>,
    ) -> Result<ColumnEdit> {
        let mut edit = self.empty_edit(schema);
        let (mut entities, mut values) = (Vec::new(), (schema.declaration.values)());
        let mut marks =
            Marks { differing: Vec::new(), unread: vec![Vec::new(); edit.readers.len()] };
        fields.sort_by_key(|&(entity, ..)| entity.index());
        for fields in fields.chunk_by_mut(|a, b| a.0 == b.0) {
            let (entity, view) = (fields[0].0, self.view(fields[0].0)?);
            let old = view.value(view.column(schema.name())?.0, ToValue::WHOLE)?;
            let edited = fields.iter_mut().try_fold(old.clone(), |whole, (_, path, value)| {
                let values = schema.with_field(&whole, path, take(value))?;
                schema.show(&*values, ToValue::WHOLE).map_err(|fault| schema.error(&fault))
            });
            let key = self.core.storage.key(entity).expect("it was just viewed");
            let new = edited.map_err(|error| of_entity(key, &error))?;
            if new != old {
                schema.push_whole(&new, &mut *values)?;
                let cell = self.id_of(schema).and_then(|it| self.core.storage.part(entity, it));
                let (_, column, row) = cell.expect("it was just viewed");
                push_bit(&mut marks.differing, entities.len(), true);
                for (unread, view) in marks.unread.iter_mut().zip(column.views(Change::Changed)) {
                    push_bit(unread, entities.len(), view.get(row));
                }
                entities.push(entity);
            }
        }
        edit.parts.push(Part { entities, values, marks });
        Ok(edit)
    }
}

/// Adds a bit to some that are `len` so far.
fn push_bit(words: &mut Vec<u64>, len: usize, is_set: bool) {
    words.resize(len / 64 + 1, 0);
    words[len / 64] |= u64::from(is_set) << (len % 64);
}

/// Asks the editor of single fields, which alone has the messages.
#[cold]
fn check_edit(schema: &Schema, breach: &Breach, old: &[u8], new: &[u8]) -> Result<()> {
    let path = &schema.leaves()[breach.slot].path;
    if breach.is_new_nan {
        let fault = Fault::at(steps(path), "expected a number, found nan");
        return Err(Error::Value(fault.within(schema.name())));
    }
    let [old, new] = [old, new].map(|bytes| {
        let value = ToValue::WHOLE.value(schema.shape(), &mut Decoder::new(bytes));
        value.map_err(|fault| schema.error(&fault))
    });
    schema.with_field(&old?, path, take(part_at(schema, &mut new?, path)?)).map(drop)
}

fn of_entity(Key(key): Key, error: &Error) -> Error {
    Error::Value(format!("entity with key {key}: {error}"))
}
