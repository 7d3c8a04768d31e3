//! Turning a scene's items into rows.
//!
//! From a scene in memory, the world gets no entity until all of them have been read. From a stream it gets
//! them in batches, and loses them again if a later one fails. The rows come in the same order either way.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::instances::Instances;
use super::item::{Item, Templates};
use super::outline::Outline;
use super::parts::{ATTRIBUTE_KEYS, Keys, Part};
use super::{Scene, refuse};
use crate::base::fields::Value;
use crate::base::{Entity, Error, Key, Result, nearest, quoted, suggestion};
use crate::model::Attributes;
use crate::persist::State;
use crate::persist::schema::{self, Kept, Unknowns};
use crate::storage::{ComponentId, TypeKind, UntypedRows};

/// How many entities of a stream enter the world at a time.
const BATCH: usize = 512;

/// One reading of a scene.
pub(crate) struct Contents<'a> {
    /// All but its entities.
    pub(super) head: &'a Scene,
    pub(super) outline: &'a Outline,
    pub(super) instances: &'a Instances,
    pub(super) items: Box<dyn Items + 'a>,
}

/// Gives the items of a list.
pub(super) trait Items {
    /// Each is asked for once.
    fn take(&mut self, position: usize) -> Result<Cow<'_, Item>>;

    fn is_stream(&self) -> bool {
        false
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

impl Items for &[Item] {
    fn take(&mut self, position: usize) -> Result<Cow<'_, Item>> {
        Ok(Cow::Borrowed(&self[position]))
    }
}

/// The entities that give one set of components.
struct Group {
    /// In the batch, if it has any of them.
    position: Option<usize>,
    /// With those that they require, sorted.
    all: Vec<ComponentId>,
}

/// Entities that are ready to enter a world, in tree order.
#[derive(Default)]
struct Batch {
    groups: Vec<UntypedRows>,
    attributes: Vec<(Entity, Attributes)>,
    /// For each: its id in the file, its template, and what is kept.
    origins: Vec<(Option<u64>, Option<u64>, Vec<Kept>)>,
    keys: FxHashSet<Key>,
}

struct Reader<'w> {
    state: &'w mut State,
    unknowns: &'w mut Unknowns,
    keys: Keys,
    groups: FxHashMap<Vec<ComponentId>, Group>,
    /// What the groups have in `all`. Where two share a table, the rows of the first come before all of the
    /// second's, so from then on there is only one batch.
    tables: FxHashSet<Vec<ComponentId>>,
    batch: Batch,
    /// How many entities have entered the world.
    inserted: usize,
}

impl State {
    /// Reads each template once, so that a fault shows before anybody spawns it.
    pub(super) fn check_templates(
        &mut self,
        templates: &[Item],
        unknowns: &mut Unknowns,
    ) -> Result<()> {
        let mut reader = Reader::new(self, unknowns);
        let nobody = &|_| Some(Entity::NOBODY);
        templates
            .iter()
            .try_for_each(|it| reader.read(Some(it), None, Entity::NOBODY, nobody).map(drop))
    }

    /// Puts the entities in place as members of `scene`, or none of them. They may refer to its other
    /// entities if it is loaded already. Returns them in tree order, and `Model::set_up` must follow.
    pub(super) fn insert_items(
        &mut self,
        (outline, instances, items): (&Outline, &Instances, Box<dyn Items + '_>),
        templates: &[Item],
        scene: u32,
        unknowns: &mut Unknowns,
    ) -> Result<Vec<Entity>> {
        let mut entities = Vec::with_capacity(instances.len());
        entities.extend(self.core.storage.entities.upcoming().take(instances.len()));
        if entities.len() < instances.len() {
            return Err(Error::OutOfMemory(instances.len()));
        }
        let mut reader = Reader::new(self, unknowns);
        let outcome = reader.read_all((outline, instances, items), templates, scene, &entities);
        let inserted = &entities[..reader.inserted];
        if outcome.is_err() && !inserted.is_empty() {
            self.unobserved(|model, core| model.take_back(core, inserted, scene));
            inserted.iter().for_each(|&entity| self.origins.forget_entity(entity));
        }
        outcome.map(|()| entities)
    }
}

impl<'w> Reader<'w> {
    fn new(state: &'w mut State, unknowns: &'w mut Unknowns) -> Self {
        let (keys, groups, tables, batch, inserted) = Default::default();
        Self { state, unknowns, keys, groups, tables, batch, inserted }
    }

    fn read_all(
        &mut self,
        (outline, instances, mut items): (&Outline, &Instances, Box<dyn Items + '_>),
        templates: &[Item],
        scene: u32,
        entities: &[Entity],
    ) -> Result<()> {
        let (templates, is_stream) = (Templates::new(templates), items.is_stream());
        let is_loaded = self.state.origins.scenes.contains_key(&scene);
        // These share the world's memory, and are dropped before that changes.
        let known =
            is_loaded.then(|| (self.state.origins.ids.clone(), self.state.model.scenes.clone()));
        let earlier = LazyCell::new(move || {
            let members = known.iter().flat_map(|(ids, scenes)| {
                scenes.members_of(scene).filter_map(|it| Some((ids.get(it)?, it)))
            });
            FxHashMap::from_iter(members)
        });

        for (position, &entity) in entities.iter().enumerate() {
            let entity_of = |id| match (templates.position(id), is_loaded) {
                (Some(template), _) => Some(
                    instances.member(position, template).map_or(Entity::NOBODY, |it| entities[it]),
                ),
                (None, true) => Some(earlier.get(&id).copied().unwrap_or(Entity::NOBODY)),
                (None, false) => Some(entities[instances.of_items.get(outline.ids.find(id)?)?]),
            };
            let item = instances.items.get(position).map(|it| items.take(it)).transpose()?;
            let (item, template) = (item.as_deref(), instances.template(position, &templates));
            let (attributes, kept, key) = self.read(item, template, entity, &entity_of)?;
            let is_taken = |&key: &Key| {
                self.state.core.storage.keys.get(key).is_some() || !self.batch.keys.insert(key)
            };
            if let Some(key) = key.filter(is_taken) {
                let item = item.or(template).expect("it has either");
                return Err(item.refuse(item.line, Error::DuplicateKey(key)));
            }
            let parent = instances.parents.get(position).map(|it| entities[it]);
            self.batch
                .attributes
                .push((entity, Attributes { parent, scene: Some(scene), ..attributes }));
            let [id, template] =
                [item.filter(|_| !is_loaded), template].map(|it| it.map(|it| it.id));
            self.batch.origins.push((id, template, kept));
            if is_stream
                && self.batch.attributes.len() >= BATCH
                && self.tables.len() == self.groups.len()
            {
                self.insert_batch()?;
            }
        }
        drop(earlier);
        items.finish()?;
        self.insert_batch()
    }

    fn insert_batch(&mut self) -> Result<()> {
        let Batch { mut groups, attributes, origins, .. } = std::mem::take(&mut self.batch);
        let state = &mut *self.state;
        let inserted = state.model.insert_rows(&mut state.core, &mut groups, &attributes);
        inserted.map_err(|error| refuse(0, error))?;
        for ((id, template, kept), &(entity, _)) in origins.into_iter().zip(&attributes) {
            state.origins.ids.set(entity, id);
            state.origins.templates.set(entity, template);
            state.origins.keep(entity, kept);
        }
        self.inserted += attributes.len();
        self.groups.values_mut().for_each(|group| group.position = None);
        Ok(())
    }

    /// Adds an entity's values to the batch. It has an item, a template, or both.
    fn read(
        &mut self,
        item: Option<&Item>,
        template: Option<&Item>,
        entity: Entity,
        entity_of: &dyn Fn(u64) -> Option<Entity>,
    ) -> Result<(Attributes, Vec<Kept>, Option<Key>)> {
        let (parts, registry) =
            (self.keys.all(item, template)?, &mut self.state.core.storage.registry);
        let known = || parts.values().filter_map(|part| Some((*part, part.schema?)));
        let components: Vec<_> =
            known().map(|(_, schema)| registry.declare(schema.declaration)).collect();
        if !self.groups.contains_key(&components) {
            let item = item.or(template).expect("it has either");
            let mut all = registry
                .with_requirements(&components)
                .map_err(|error| item.refuse(item.line, error))?;
            all.sort_unstable();
            self.tables.insert(all.clone());
            self.groups.insert(components.clone(), Group { position: None, all });
        }
        let (group, groups) =
            (self.groups.get_mut(&components).expect("it is there"), &mut self.batch.groups);
        let position = *group.position.get_or_insert_with(|| {
            let columns =
                components.iter().map(|&id| (id, (registry.component(id).declaration.values)()));
            groups.push(UntypedRows { entities: Vec::new(), columns: columns.collect() });
            groups.len() - 1
        });

        let (rows, mut kept, mut key) = (&mut groups[position], Vec::new(), None);
        rows.entities.push(entity);
        for ((part, schema), (component, values)) in known().zip(&mut rows.columns) {
            kept.extend(part.read(schema, entity_of, &mut **values, self.unknowns)?);
            if *component == ComponentId::KEY {
                key = values.typed::<Key>().last().copied();
            }
        }
        let unknown = parts
            .values()
            .filter(|part| part.schema.is_none() && !ATTRIBUTE_KEYS.contains(&part.key));
        kept.extend(unknown.map(|part| part.keep(self.unknowns)));
        Ok((self.attributes(&parts, &components, &mut kept)?, kept, key))
    }

    /// Switches and mutes that name what the program does not know go to `kept`.
    fn attributes(
        &mut self,
        parts: &BTreeMap<&str, Part<'_>>,
        components: &[ComponentId],
        kept: &mut Vec<Kept>,
    ) -> Result<Attributes> {
        let (registry, components) =
            (&self.state.core.storage.registry, &self.groups[components].all);
        let mut attributes = Attributes::default();
        let mut keep = |key: &str, name: &str| {
            kept.push(Kept {
                component: key.into(),
                path: vec![name.into()],
                value: name.into(),
                from_checkpoint: false,
            });
        };
        if let Some(part) = parts.get("Enabled").filter(|part| part.node.value != Value::Null) {
            attributes.switched_off = !part
                .node
                .value
                .truth()
                .ok_or_else(|| part.refuse(part.node.expected("true or false")))?;
        }
        if let Some(part) = parts.get("Tags") {
            attributes.tags = part.names()?.into_iter().map(Into::into).collect();
            // The world keeps them sorted, so in this order each is appended.
            attributes.tags.sort_unstable();
        }
        if let Some(part) = parts.get("Disabled") {
            for name in part.names()? {
                let id = schema::find(TypeKind::Component, name)?
                    .and_then(|schema| registry.id_of(schema.declaration));
                match id.filter(|id| components.contains(id)) {
                    Some(id) => attributes.disabled.push(id),
                    None if parts.contains_key(name) => keep(part.key, name),
                    None => {
                        let hint = suggestion(nearest(name, parts.keys().copied()));
                        return Err(
                            part.refuse(format_args!("it has no component {}{hint}", quoted(name)))
                        );
                    }
                }
            }
        }
        if let Some(part) = parts.get("Muted") {
            let declared =
                || components.iter().flat_map(|&id| &registry.component(id).listens).copied();
            for name in part.names()? {
                match declared().find(|&event| registry.event(event).is_called(name)) {
                    Some(event) => attributes.muted.push(event),
                    // An unknown component may be the one that listens.
                    None if parts
                        .values()
                        .any(|it| it.schema.is_none() && !ATTRIBUTE_KEYS.contains(&it.key)) =>
                    {
                        keep(part.key, name)
                    }
                    None => {
                        let hint = suggestion(nearest(
                            name,
                            declared().map(|event| registry.event_name(event)),
                        ));
                        return Err(part.refuse(format_args!(
                            "none of its components listens to {}{hint}",
                            quoted(name)
                        )));
                    }
                }
            }
        }
        Ok(attributes)
    }
}
