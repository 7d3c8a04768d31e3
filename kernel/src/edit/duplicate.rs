//! Copying an entity with its subtree.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::fields::{Decoder, Encoder, Renaming};
use crate::model::{Occasion, Standing};
use crate::storage::Rows;
use crate::{Entity, Key, Result, World};

impl World {
    /// Copies an entity and its descendants, with their switches, mutes and tags, and returns the copy
    /// of the entity. That becomes its next sibling.
    ///
    /// References within the subtree, as entities or as keys, point to the copies, and all others stay.
    /// A copy of a keyed entity gets a new key, as offspring does. Bindings resolve anew, and hooks
    /// fire as for any new entity, once all the copies are in place.
    pub fn duplicate(&mut self, root: Entity) -> Result<Entity> {
        self.storage.locate(root)?;
        let originals: Vec<Entity> =
            [root].into_iter().chain(self.hierarchy().descendants(root)).collect();
        let copies: Vec<Entity> = self.storage.entities.upcoming().take(originals.len()).collect();
        let renaming = self.renaming(&originals, &copies);

        let (mut groups, mut out) = (BTreeMap::new(), Encoder::default());
        let mut standings = Vec::with_capacity(copies.len());
        for (&original, &copy) in originals.iter().zip(&copies) {
            let (view, registry) = (self.view(original)?, &self.storage.registry);
            let rows = groups.entry(view.table.id).or_insert_with(|| {
                let columns = view
                    .table
                    .components()
                    .map(|id| (id, (registry.component(id).declaration.values)()));
                let schemas =
                    view.table.components().map(|id| registry.component(id).declaration.schema());
                (Rows { entities: Vec::new(), columns: columns.collect() }, Vec::from_iter(schemas))
            });
            rows.0.entities.push(copy);
            for ((_, values), schema) in rows.0.columns.iter_mut().zip(&rows.1) {
                out.bytes.clear();
                view.encode(schema, &mut out);
                let copied = out
                    .check()
                    .and_then(|()| values.decode(&mut Decoder::renaming(&out.bytes, &renaming), 1));
                copied.map_err(|fault| schema.error(&fault))?;
            }
            let standing = self.standing(original);
            let parent =
                standing.parent.map(|parent| *renaming.entities.get(&parent).unwrap_or(&parent));
            standings.push((copy, Standing { parent, ..standing }));
        }
        standings[0].1.before =
            self.storage.tree.next_sibling(root.index()).map(|it| self.storage.entities.at(it));

        self.receive(&mut Vec::from_iter(groups.into_values().map(|(rows, _)| rows)), &standings)?;
        originals
            .iter()
            .zip(&copies)
            .for_each(|(&original, &copy)| self.origins.copy(original, copy));
        self.adopt(&copies, Occasion::Other).map(|()| copies[0])
    }

    fn renaming(&self, originals: &[Entity], copies: &[Entity]) -> Renaming {
        let (mut renaming, mut given) = (Renaming::default(), FxHashSet::default());
        for (&original, &copy) in originals.iter().zip(copies) {
            let key = self.key(original).expect("the subtree is alive");
            let mut stream = self.rng("duplicate").fork(key.0).fork(self.len() as u64);
            let mut offspring = std::iter::repeat_with(|| Key(stream.bits() | 1 << 63));
            let fresh = || offspring.find(|&new| self.find(new).is_none() && given.insert(new));
            let new = self.has::<Key>(original).then(fresh).flatten();
            renaming.keys.insert(key, new.unwrap_or(Key(copy.to_bits())));
            renaming.entities.insert(original, copy);
        }
        renaming
    }
}
