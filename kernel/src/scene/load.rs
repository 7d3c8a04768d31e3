//! Turning a scene's items into rows. The world gets no entity until all of them have been read.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::instances::{Instance, Scopes, expand};
use super::item::{Item, Templates};
use super::origins::Origin;
use super::parts::{Keys, Part, STANDING};
use super::refuse;
use crate::model::Standing;
use crate::schema::{self, Kept, Kind, Unknowns};
use crate::storage::{ComponentId, Rows};
use crate::words::{nearest, quoted, suggestion};
use crate::{Entity, Error, Key, Result, Value, World};

/// Entities that are ready to enter a world, in tree order.
#[derive(Default)]
pub(super) struct Arrivals {
    groups: Vec<Rows>,
    pub(super) standings: Vec<(Entity, Standing)>,
    pub(super) origins: Vec<Origin>,
    pub(super) unknowns: Unknowns,
}

struct Reader<'a, 'w> {
    world: &'w mut World,
    keys: Keys<'a>,
    /// For each set of components: its group, and all that its entities will have.
    groups: FxHashMap<Vec<ComponentId>, (usize, Vec<ComponentId>)>,
    arrivals: Arrivals,
}

impl World {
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
        Ok(reader.arrivals.unknowns)
    }

    /// The items belong to `scene`, whose entities they may refer to if it is loaded already.
    pub(super) fn read_items(
        &mut self,
        items: &[Item],
        templates: &[Item],
        scene: u32,
        unknowns: Unknowns,
    ) -> Result<Arrivals> {
        let templates = Templates::new(templates);
        let instances = expand(items, &templates)?;
        let entities: Vec<Entity> =
            self.storage.entities.upcoming().take(instances.len()).collect();
        let listed: FxHashMap<u64, Entity> = instances
            .iter()
            .zip(&entities)
            .filter_map(|(it, &entity)| Some((it.item?.id, entity)))
            .collect();
        let origins = self.origins.clone();
        let earlier = LazyCell::new(|| {
            FxHashMap::from_iter(origins.of_scene(scene).filter_map(|it| Some((it.id?, it.entity))))
        });
        let (scopes, is_loaded) = (Scopes::new(&instances), origins.scenes.contains_key(&scene));

        let mut reader = Reader::new(self);
        reader.arrivals.unknowns = unknowns;
        for (position, (&instance, &entity)) in instances.iter().zip(&entities).enumerate() {
            let entity_of = |id| match (templates.get(id), is_loaded) {
                (Some(_), _) => Some(
                    scopes.find(position, id).map_or(Entity::NOBODY, |member| entities[member]),
                ),
                (None, true) => Some(earlier.get(&id).copied().unwrap_or(Entity::NOBODY)),
                (None, false) => listed.get(&id).copied(),
            };
            let (standing, kept) = reader.read(instance, entity, &entity_of)?;
            reader.arrivals.standings.push((
                entity,
                Standing { parent: instance.parent.map(|it| entities[it]), ..standing },
            ));
            let [id, template] = [instance.item.filter(|_| !is_loaded), instance.template]
                .map(|item| item.map(|it| it.id));
            reader.arrivals.origins.push(Origin { entity, scene: Some(scene), id, template, kept });
        }
        let mut arrivals = reader.arrivals;
        self.check_keys(&mut arrivals, &instances)?;
        Ok(arrivals)
    }

    fn check_keys(&self, arrivals: &mut Arrivals, instances: &[Instance<'_>]) -> Result<()> {
        let mut seen = FxHashSet::default();
        for Rows { entities, columns } in &mut arrivals.groups {
            let keys = columns
                .iter_mut()
                .filter(|(id, _)| *id == ComponentId::KEY)
                .flat_map(|(_, keys)| &*keys.typed::<Key>());
            if let Some((&key, entity)) = keys
                .zip(&*entities)
                .find(|&(&key, _)| self.storage.keys.get(key).is_some() || !seen.insert(key))
            {
                let instance =
                    instances.iter().zip(&arrivals.standings).find(|(_, it)| it.0 == *entity);
                let item = instance
                    .and_then(|(instance, _)| instance.item.or(instance.template))
                    .expect("it has either");
                return Err(item.refuse(item.line, Error::DuplicateKey(key)));
            }
        }
        Ok(())
    }

    /// Puts the entities in place, or none of them. [`adopt`](Self::adopt) must follow.
    pub(super) fn let_in(&mut self, arrivals: &mut Arrivals) -> Result<Vec<Entity>> {
        self.receive(&mut arrivals.groups, &arrivals.standings)
            .map_err(|error| refuse(0, error))?;
        arrivals.origins.drain(..).for_each(|origin| self.origins.set(origin));
        Ok(arrivals.standings.iter().map(|&(entity, _)| entity).collect())
    }
}

impl<'a, 'w> Reader<'a, 'w> {
    fn new(world: &'w mut World) -> Self {
        Self {
            world,
            keys: Keys::default(),
            groups: FxHashMap::default(),
            arrivals: Arrivals::default(),
        }
    }

    fn read(
        &mut self,
        instance: Instance<'a>,
        entity: Entity,
        entity_of: &dyn Fn(u64) -> Option<Entity>,
    ) -> Result<(Standing, Vec<Kept>)> {
        let (parts, registry) = (self.keys.all(instance)?, &mut self.world.storage.registry);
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
            self.groups.insert(components.clone(), (self.arrivals.groups.len(), all));
            self.arrivals.groups.push(Rows { entities: Vec::new(), columns: columns.collect() });
        }

        let (Arrivals { groups, unknowns, .. }, mut kept) = (&mut self.arrivals, Vec::new());
        let rows = &mut groups[self.groups[&components].0];
        rows.entities.push(entity);
        for ((part, schema), (_, values)) in known().zip(&mut rows.columns) {
            kept.extend(part.read(schema, entity_of, &mut **values, unknowns)?);
        }
        let unknown =
            parts.values().filter(|part| part.schema.is_none() && !STANDING.contains(&part.key));
        kept.extend(unknown.map(|part| part.keep(unknowns)));
        Ok((self.standing(&parts, &components, &mut kept)?, kept))
    }

    /// Switches and mutes that name what the program does not know go to `kept`.
    fn standing(
        &mut self,
        parts: &BTreeMap<&str, Part<'a>>,
        components: &[ComponentId],
        kept: &mut Vec<Kept>,
    ) -> Result<Standing> {
        let (registry, components) = (&self.world.storage.registry, &self.groups[components].1);
        let mut standing = Standing::default();
        let mut keep = |key: &str, name: &str| {
            kept.push(Kept {
                component: key.into(),
                path: vec![name.into()],
                value: name.into(),
                from_checkpoint: false,
            });
        };
        if let Some(part) = parts.get("Enabled").filter(|part| part.node.value != Value::Null) {
            standing.switched_off = !part
                .node
                .value
                .truth()
                .ok_or_else(|| part.refuse(part.node.expected("true or false")))?;
        }
        if let Some(part) = parts.get("Tags") {
            standing.tags = part.names()?.into_iter().map(Into::into).collect();
            // The world keeps them sorted, so in this order each is appended.
            standing.tags.sort_unstable();
        }
        if let Some(part) = parts.get("Disabled") {
            for name in part.names()? {
                let id = schema::find(Kind::Component, name)?
                    .and_then(|schema| registry.id_of(schema.declaration));
                match id.filter(|id| components.contains(id)) {
                    Some(id) => standing.disabled.push(id),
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
                    Some(event) => standing.muted.push(event),
                    // An unknown component may be the one that listens.
                    None if parts
                        .values()
                        .any(|it| it.schema.is_none() && !STANDING.contains(&it.key)) =>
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
        Ok(standing)
    }
}
