//! Turning a scene's items into rows. The world gets no entity until all of them have been read.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::instances::{Instance, Scopes, expand};
use super::item::{Item, Templates};
use super::parts::{ATTRIBUTE_KEYS, Keys, Part};
use super::refuse;
use crate::base::fields::Value;
use crate::base::{Entity, Error, Key, Result, nearest, quoted, suggestion};
use crate::model::Attributes;
use crate::persist::State;
use crate::persist::schema::{self, Kept, Unknowns};
use crate::storage::{ComponentId, TypeKind, UntypedRows};

/// Entities that are ready to enter a world, in tree order.
#[derive(Default)]
pub(super) struct NewEntities {
    groups: Vec<UntypedRows>,
    pub(super) attributes: Vec<(Entity, Attributes)>,
    /// For each: its id in the file, its template, and what is kept.
    origins: Vec<(Option<u64>, Option<u64>, Vec<Kept>)>,
    pub(super) unknowns: Unknowns,
}

struct Reader<'a, 'w> {
    state: &'w mut State,
    keys: Keys<'a>,
    /// For each set of components: its group, and all that its entities will have.
    groups: FxHashMap<Vec<ComponentId>, (usize, Vec<ComponentId>)>,
    new: NewEntities,
}

impl State {
    /// Reads each template once, so that a fault shows before anybody spawns it.
    pub(super) fn check_templates(&mut self, templates: &[Item]) -> Result<Unknowns> {
        let mut reader = Reader::new(self);
        for item in templates {
            reader.read(
                Instance { item: Some(item), template: None, parent: None },
                Entity::NOBODY,
                &|_| Some(Entity::NOBODY),
            )?;
        }
        Ok(reader.new.unknowns)
    }

    /// The items belong to `scene`, whose entities they may refer to if it is loaded already.
    pub(super) fn read_items(
        &mut self,
        items: &[Item],
        templates: &[Item],
        scene: u32,
        unknowns: Unknowns,
    ) -> Result<NewEntities> {
        let templates = Templates::new(templates);
        let instances = expand(items, &templates)?;
        let entities: Vec<Entity> =
            self.core.storage.entities.upcoming().take(instances.len()).collect();
        let listed: FxHashMap<u64, Entity> = instances
            .iter()
            .zip(&entities)
            .filter_map(|(it, &entity)| Some((it.item?.id, entity)))
            .collect();
        let (origins, scenes) = (self.origins.clone(), self.model.scenes.clone());
        let earlier = LazyCell::new(|| {
            FxHashMap::from_iter(
                scenes.members_of(scene).filter_map(|it| Some((origins.ids.get(it)?, it))),
            )
        });
        let (scopes, is_loaded) = (Scopes::new(&instances), origins.scenes.contains_key(&scene));

        let mut reader = Reader::new(self);
        reader.new.unknowns = unknowns;
        for (position, (&instance, &entity)) in instances.iter().zip(&entities).enumerate() {
            let entity_of = |id| match (templates.get(id), is_loaded) {
                (Some(_), _) => Some(
                    scopes.find(position, id).map_or(Entity::NOBODY, |member| entities[member]),
                ),
                (None, true) => Some(earlier.get(&id).copied().unwrap_or(Entity::NOBODY)),
                (None, false) => listed.get(&id).copied(),
            };
            let (attributes, kept) = reader.read(instance, entity, &entity_of)?;
            reader.new.attributes.push((
                entity,
                Attributes {
                    parent: instance.parent.map(|it| entities[it]),
                    scene: Some(scene),
                    ..attributes
                },
            ));
            let [id, template] = [instance.item.filter(|_| !is_loaded), instance.template]
                .map(|item| item.map(|it| it.id));
            reader.new.origins.push((id, template, kept));
        }
        let mut new = reader.new;
        self.check_keys(&mut new, &instances)?;
        Ok(new)
    }

    fn check_keys(&self, new: &mut NewEntities, instances: &[Instance<'_>]) -> Result<()> {
        let mut seen = FxHashSet::default();
        for UntypedRows { entities, columns } in &mut new.groups {
            let keys = columns
                .iter_mut()
                .filter(|(id, _)| *id == ComponentId::KEY)
                .flat_map(|(_, keys)| &*keys.typed::<Key>());
            if let Some((&key, entity)) = keys
                .zip(&*entities)
                .find(|&(&key, _)| self.core.storage.keys.get(key).is_some() || !seen.insert(key))
            {
                let instance =
                    instances.iter().zip(&new.attributes).find(|(_, it)| it.0 == *entity);
                let item = instance
                    .and_then(|(instance, _)| instance.item.or(instance.template))
                    .expect("it has either");
                return Err(item.refuse(item.line, Error::DuplicateKey(key)));
            }
        }
        Ok(())
    }

    /// Puts the entities in place, or none of them. `Model::set_up` must follow.
    pub(super) fn insert_entities(&mut self, new: &mut NewEntities) -> Result<Vec<Entity>> {
        self.model
            .insert_rows(&mut self.core, &mut new.groups, &new.attributes)
            .map_err(|error| refuse(0, error))?;
        for ((id, template, kept), &(entity, _)) in new.origins.drain(..).zip(&new.attributes) {
            self.origins.ids.set(entity, id);
            self.origins.templates.set(entity, template);
            self.origins.keep(entity, kept);
        }
        Ok(new.attributes.iter().map(|&(entity, _)| entity).collect())
    }
}

impl<'a, 'w> Reader<'a, 'w> {
    fn new(state: &'w mut State) -> Self {
        Self {
            state,
            keys: Keys::default(),
            groups: FxHashMap::default(),
            new: NewEntities::default(),
        }
    }

    fn read(
        &mut self,
        instance: Instance<'a>,
        entity: Entity,
        entity_of: &dyn Fn(u64) -> Option<Entity>,
    ) -> Result<(Attributes, Vec<Kept>)> {
        let (parts, registry) = (self.keys.all(instance)?, &mut self.state.core.storage.registry);
        let known = || parts.values().filter_map(|part| Some((*part, part.schema?)));
        let components: Vec<_> =
            known().map(|(_, schema)| registry.declare(schema.declaration)).collect();
        if !self.groups.contains_key(&components) {
            let item = instance.item.or(instance.template).expect("it has either");
            let all = registry
                .with_requirements(&components)
                .map_err(|error| item.refuse(item.line, error))?;
            let columns =
                components.iter().map(|&id| (id, (registry.component(id).declaration.values)()));
            self.groups.insert(components.clone(), (self.new.groups.len(), all));
            self.new.groups.push(UntypedRows { entities: Vec::new(), columns: columns.collect() });
        }

        let (NewEntities { groups, unknowns, .. }, mut kept) = (&mut self.new, Vec::new());
        let rows = &mut groups[self.groups[&components].0];
        rows.entities.push(entity);
        for ((part, schema), (_, values)) in known().zip(&mut rows.columns) {
            kept.extend(part.read(schema, entity_of, &mut **values, unknowns)?);
        }
        let unknown = parts
            .values()
            .filter(|part| part.schema.is_none() && !ATTRIBUTE_KEYS.contains(&part.key));
        kept.extend(unknown.map(|part| part.keep(unknowns)));
        Ok((self.attributes(&parts, &components, &mut kept)?, kept))
    }

    /// Switches and mutes that name what the program does not know go to `kept`.
    fn attributes(
        &mut self,
        parts: &BTreeMap<&str, Part<'a>>,
        components: &[ComponentId],
        kept: &mut Vec<Kept>,
    ) -> Result<Attributes> {
        let (registry, components) =
            (&self.state.core.storage.registry, &self.groups[components].1);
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
