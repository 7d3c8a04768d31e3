//! Reading and changing one component of all entities at once, in the order of their keys.
//!
//! An edit is planned first, which checks it and changes nothing. Invariants: only the entities whose value
//! differs count as changed, and once an edit is taken back, only those that did before.
//!
//! A component that is nothing but numbers lies in its column as it is encoded. Its bytes are copied, a piece of
//! the column to each task. Any other is encoded and decoded on the way.

use std::borrow::Cow;
use std::mem::take;

use rayon::prelude::*;

use super::key_order::{KeyOrder, PIECE_ROWS, Piece, Strand};
use super::view::part_at;
use crate::base::bits::{BLOCK_WORDS, ones, take_run};
use crate::base::fields::{Breach, Decoder, Encoder, Fault, Flat, ToValue, Value, Values};
use crate::base::{Entity, Error, Key, Result};
use crate::persist::{Schema, State};
use crate::storage::{Change, ComponentId, StateId, Storage, TableId};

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

/// Reading.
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

/// What the plan for one piece comes to.
enum Planned {
    Nothing,
    Patch(Patch),
    Part(Part),
    Refused(Key, Error),
}

/// Planning.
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
        let plan = |(nth, piece)| {
            let old = self.records(schema, flat, piece);
            // Only this copy is checked and used, so what becomes of the strands meanwhile does not matter.
            let new = order.pick((nth, piece), &old, strands);
            self.plan_piece(&edit, flat, piece, old, new)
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
        flat: &Flat,
        piece: &Piece<'_>,
        old: Cow<'_, [u8]>,
        new: Vec<u8>,
    ) -> Planned {
        let (schema, Piece { table, rows, .. }) = (edit.schema, piece);
        if *old == *new {
            return Planned::Nothing;
        }
        let mut breaches = flat.breaches(&old, &new);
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
        let marks = Marks { differing: flat.differing(&old, &new), unread: unread.collect() };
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

/// Writing.
impl State {
    /// Exchanges the edit's values for the entities' own, so a second call takes the first back.
    pub(crate) fn swap_column(&mut self, edit: &mut ColumnEdit) -> Result<()> {
        let Some(component) = self.id_of(edit.schema) else { return Ok(()) };
        let is_plain = self.model.is_written_plainly(&mut self.core, component);
        let storage = &mut self.core.storage;
        let is_in_place =
            is_plain && !edit.is_made && edit.patches.par_iter().all(|patch| patch.fits(storage));
        if is_in_place {
            swap_patches(storage, component, &mut edit.patches);
        } else {
            for patch in take(&mut edit.patches) {
                edit.parts.push(patch.into_part(edit.schema, storage)?);
            }
        }
        let needless = if edit.is_made { edit.own_marks(storage, component) } else { Vec::new() };
        for part in &mut edit.parts {
            match is_plain {
                true => self.core.storage.swap_cells(&part.entities, component, &mut *part.values),
                false => self.assign_each(edit.schema, part)?,
            }
        }
        for (view, entities) in needless {
            for (_, column, row) in
                entities.iter().flat_map(|&it| self.core.storage.part(it, component))
            {
                column.views(Change::Changed)[view].unmark(row);
            }
        }
        edit.is_made = !edit.is_made;
        Ok(())
    }

    /// Exchanges values whose writing concerns the model.
    fn assign_each(&mut self, schema: &'static Schema, part: &mut Part) -> Result<()> {
        let (declaration, mut former) = (schema.declaration, part.values.another());
        for (at, &entity) in part.entities.iter().enumerate() {
            let old = self.view(entity).ok().and_then(|it| it.encoded(schema));
            let is_there = old.is_some();
            let kept = old.unwrap_or_else(|| Encoder::run(|out| part.values.encode_one(at, out)));
            kept.and_then(|old| Decoder::run(&old, |input| former.decode(input, 1)))
                .map_err(|fault| schema.error(&fault))?;
            if is_there {
                let mut new = part.values.another();
                declaration.copy_part(&*part.values, at..at + 1, &mut *new);
                self.model.assign(&mut self.core, entity, declaration, new)?;
            }
        }
        part.values = former;
        Ok(())
    }
}

/// The `patches` fit, and are in the order of their tables and rows.
fn swap_patches(storage: &mut Storage, component: ComponentId, patches: &mut [Patch]) {
    for patches in patches.chunk_by_mut(|a, b| a.table == b.table) {
        let table = &mut storage.tables[patches[0].table.index()];
        for view in table.column(component).expect("they fit").views(Change::Changed) {
            for Patch { first_row, marks, .. } in &*patches {
                let firsts = (first_row / 64..).step_by(BLOCK_WORDS);
                for (first, words) in firsts.zip(marks.differing.chunks(BLOCK_WORDS)) {
                    view.mark_words(first..first + words.len(), |word| words[word - first]);
                }
            }
        }
        let (len, cells) = (table.len(), table.numbers_mut(component).expect("they fit"));
        let mut pieces = cells.chunks_mut(cells.len() / len * PIECE_ROWS).enumerate();
        let pairs = patches.iter_mut().map(|patch| {
            let own = pieces.find(|&(nth, _)| nth * PIECE_ROWS == patch.first_row);
            (&mut own.expect("they fit").1[..patch.bytes.len()], &mut patch.bytes)
        });
        Vec::from_iter(pairs).into_par_iter().for_each(|(own, new)| own.swap_with_slice(new));
    }
}

impl ColumnEdit {
    /// For the position of each reader's view: the entities that are marked in it only because of this edit.
    ///
    /// A reader that has seen the edit has no such marks left, so it will see it taken back too.
    fn own_marks(&self, storage: &Storage, component: ComponentId) -> Vec<(usize, Vec<Entity>)> {
        let of_view = |(view, reader): (usize, &StateId)| {
            let then = self.readers.iter().position(|it| it == reader)?;
            let own = self.parts.iter().flat_map(|Part { entities, marks, .. }| {
                let all = entities.iter().zip(set_bits(&marks.differing));
                all.filter(move |&(_, bit)| marks.unread[then][bit / 64] >> (bit % 64) & 1 == 0)
            });
            let is_marked = |&entity: &Entity| {
                let cell = storage.part(entity, component);
                cell.is_some_and(|(_, column, row)| column.views(Change::Changed)[view].get(row))
            };
            Some((view, own.map(|it| *it.0).filter(is_marked).collect()))
        };
        let readers = storage.watchers.owners(component, Change::Changed);
        readers.iter().enumerate().filter_map(of_view).collect()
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

impl Patch {
    /// The hooks of an earlier edit may have moved rows since the plan.
    fn fits(&self, storage: &Storage) -> bool {
        let rows = self.first_row..self.first_row + self.keys.len();
        let piece = Piece { table: storage.table(self.table), rows, start: 0 };
        piece.rows.end <= piece.table.len()
            && match &self.keys {
                Keys::Listed(keys) => keys == piece.keys(),
                keys => *keys == Keys::of(&piece, storage),
            }
    }

    /// Finds its entities wherever they are now, and leaves out those that are gone.
    fn into_part(mut self, schema: &Schema, storage: &Storage) -> Result<Part> {
        let mut entities = vec![Entity::new(0, 1); self.keys.len()];
        for at in Vec::from_iter(set_bits(&self.marks.differing)) {
            match storage.find(self.keys.get(at)) {
                Some(entity) => entities[at] = entity,
                None => self.marks.differing[at / 64] &= !(1 << (at % 64)),
            }
        }
        Part::decode(schema, &entities, &self.bytes, self.marks)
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

fn set_bits(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(nth, &word)| ones(word).map(move |bit| 64 * nth + bit))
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
        let fault = Fault::at(super::steps(path), "expected a number, found nan");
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
