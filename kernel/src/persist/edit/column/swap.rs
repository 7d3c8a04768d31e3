//! Making a planned edit of a column, and taking it back.

use std::mem::take;

use rayon::prelude::*;

use super::{ColumnEdit, Keys, Part, Patch};
use crate::base::bits::{BLOCK_WORDS, ones};
use crate::base::fields::{Decoder, Encoder};
use crate::base::{Entity, Result};
use crate::persist::edit::key_order::{PIECE_ROWS, Piece};
use crate::persist::{Schema, State};
use crate::storage::{Change, ComponentId, StateId, Storage};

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

fn set_bits(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(nth, &word)| ones(word).map(move |bit| 64 * nth + bit))
}
