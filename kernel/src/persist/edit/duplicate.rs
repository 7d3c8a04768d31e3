//! Copying an entity with its subtree.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::base::fields::{Decoder, Encoder, Renaming};
use crate::base::{Entity, Key, Result};
use crate::model::{AddedBy, Attributes};
use crate::persist::State;
use crate::storage::UntypedRows;

impl State {
    /// Copies an entity and its descendants, with their switches, mutes and tags, and returns the copy
    /// of the entity.
    pub(crate) fn duplicate(&mut self, root: Entity) -> Result<Entity> {
        self.core.storage.locate(root)?;
        let originals: Vec<Entity> =
            [root].into_iter().chain(self.hierarchy().descendants(root)).collect();
        let copies: Vec<Entity> =
            self.core.storage.entities.upcoming().take(originals.len()).collect();
        let renaming = self.renaming(&originals, &copies);

        let (mut groups, mut out) = (BTreeMap::new(), Encoder::default());
        let mut attributes = Vec::with_capacity(copies.len());
        for (&original, &copy) in originals.iter().zip(&copies) {
            let (view, registry) = (self.view(original)?, &self.core.storage.registry);
            let rows = groups.entry(view.table.id).or_insert_with(|| {
                let columns = view
                    .table
                    .components()
                    .map(|id| (id, (registry.component(id).declaration.values)()));
                let schemas =
                    view.table.components().map(|id| registry.component(id).declaration.schema());
                (
                    UntypedRows { entities: Vec::new(), columns: columns.collect() },
                    Vec::from_iter(schemas),
                )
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
            let own = self.model.attributes(&self.core.storage, original);
            let parent =
                own.parent.map(|parent| *renaming.entities.get(&parent).unwrap_or(&parent));
            attributes.push((copy, Attributes { parent, ..own }));
        }
        attributes[0].1.before = self
            .core
            .storage
            .tree
            .next_sibling(root.index())
            .map(|it| self.core.storage.entities.at(it));

        self.model.insert_rows(
            &mut self.core,
            &mut Vec::from_iter(groups.into_values().map(|(rows, _)| rows)),
            &attributes,
        )?;
        originals
            .iter()
            .zip(&copies)
            .for_each(|(&original, &copy)| self.origins.copy(original, copy));
        self.model.set_up(&mut self.core, &copies, AddedBy::Other);
        Ok(copies[0])
    }

    fn renaming(&self, originals: &[Entity], copies: &[Entity]) -> Renaming {
        let (mut renaming, mut given) = (Renaming::default(), FxHashSet::default());
        for (&original, &copy) in originals.iter().zip(copies) {
            let key = self.core.storage.key(original).expect("the subtree is alive");
            let mut stream = self
                .core
                .rng("duplicate")
                .fork(key.0)
                .fork(self.core.storage.entities.len() as u64);
            let mut offspring = std::iter::repeat_with(|| Key(stream.bits() | 1 << 63));
            let fresh = || {
                offspring.find(|&new| self.core.storage.find(new).is_none() && given.insert(new))
            };
            let new = self.core.storage.cell::<Key>(original).is_some().then(fresh).flatten();
            renaming.keys.insert(key, new.unwrap_or(Key(copy.to_bits())));
            renaming.entities.insert(original, copy);
        }
        renaming
    }
}
