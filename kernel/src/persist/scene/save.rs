//! Turning entities into a scene's items. Of an instance, only what differs from its template is written.
//!
//! Invariant: what is written depends only on what loading it gives back, so a second save is the same.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::instances::{Instance, Scopes};
use super::item::{Item, OWN_KEYS, Templates};
use super::origins::LoadedScene;
use super::parts::{ATTRIBUTE_KEYS, Keys, Part};
use super::text::{MOST_DEPTH, Node};
use crate::base::fields::{FromValue, ToValue, Value, Values};
use crate::base::{Entity, Error, Result};
use crate::persist::schema::{self, Kept, Unknowns};
use crate::persist::{Scene, SceneId, Schema, State};

impl State {
    /// In tree order, with the roots in the order of their slots, which is that of their file.
    pub(crate) fn entities_of(&self, scene: Option<SceneId>) -> Vec<Entity> {
        let all_roots = || {
            self.core
                .storage
                .all_entities()
                .filter(|&entity| self.core.storage.parent(entity).is_none())
                .collect()
        };
        let mut roots = scene.map_or_else(all_roots, |scene| self.scene_roots(scene));
        roots.sort_unstable_by_key(|root| root.index());
        self.hierarchy().subtrees(&roots)
    }

    pub(crate) fn write_scene(&self, only: Option<SceneId>) -> Result<Scene> {
        let scenes: Vec<_> = self
            .origins
            .scenes
            .iter()
            .filter(|(id, _)| only.is_none_or(|only| only.0 == **id))
            .collect();
        let (items, sources) = merge_templates(&scenes);
        let (entities, templates) = (self.entities_of(only), Templates::new(items.iter().copied()));
        let positions: FxHashMap<Entity, usize> = entities.iter().copied().zip(0..).collect();
        let instance = |&entity| {
            let scene = self.model.scenes.members.get(entity).filter(|it| sources.contains(it));
            let template = scene.and_then(|_| templates.get(self.origins.templates.get(entity)?));
            Instance {
                item: None,
                template,
                parent: self.core.storage.parent(entity).and_then(|it| positions.get(&it).copied()),
            }
        };
        let instances: Vec<_> = entities.iter().map(instance).collect();
        let ids = self.choose_ids(&entities, &templates);
        let mut writer = Writer {
            state: self,
            by_id: ids.iter().copied().zip(entities.iter().copied()).collect(),
            scopes: Scopes::new(&instances),
            is_needed: entities.iter().map(|&it| self.origins.ids.get(it).is_some()).collect(),
            entities: &entities,
            positions: &positions,
            ids: &ids,
            templates: &templates,
            keys: Keys::default(),
            findable: FxHashSet::default(),
        };
        let written = instances
            .iter()
            .enumerate()
            .map(|(position, &instance)| writer.item(position, instance));
        let written = written.collect::<Result<_>>()?;

        let mut seen = FxHashSet::default();
        let extras = scenes
            .iter()
            .flat_map(|(_, scene)| &*scene.extras)
            .filter(|(key, _)| seen.insert(key))
            .cloned()
            .collect();
        Ok(Scene {
            name: scenes.first().map(|(_, scene)| scene.name.clone()).unwrap_or_default(),
            entities: leave_out_inherited(written, &instances, writer.is_needed, &templates),
            templates: items.into_iter().cloned().collect(),
            extras,
            is_imported: false,
        })
    }

    /// Its file's id for each entity that is the first to have it, and the lowest free ones for the others.
    fn choose_ids(&self, entities: &[Entity], templates: &Templates<'_>) -> Vec<u64> {
        let mut taken = FxHashSet::default();
        let own = |&entity| {
            self.origins
                .ids
                .get(entity)
                .filter(|&id| templates.get(id).is_none() && taken.insert(id))
        };
        let own: Vec<Option<u64>> = entities.iter().map(own).collect();
        let mut free = (1..).filter(|id| !taken.contains(id) && templates.get(*id).is_none());
        own.into_iter().filter_map(|id| id.or_else(|| free.next())).collect()
    }
}

/// The templates of each scene whose ids do not clash with an earlier one's, and which scenes those are.
/// The instances of any other are written in full.
fn merge_templates<'a>(scenes: &[(&u32, &'a LoadedScene)]) -> (Vec<&'a Item>, FxHashSet<u32>) {
    let (mut items, mut sources, mut taken) =
        (Vec::new(), FxHashSet::default(), FxHashSet::default());
    let mut merged: Vec<Vec<Value>> = Vec::new();
    for &(&id, scene) in scenes {
        let values =
            scene.templates.iter().map(|item| item.to_value(&Templates::new([]))).collect();
        if merged.contains(&values) {
            sources.insert(id);
        } else if scene.templates.iter().all(|item| !taken.contains(&item.id)) {
            taken.extend(scene.templates.iter().map(|item| item.id));
            items.extend(scene.templates.iter());
            merged.push(values);
            sources.insert(id);
        }
    }
    (items, sources)
}

struct Writer<'a> {
    state: &'a State,
    entities: &'a [Entity],
    positions: &'a FxHashMap<Entity, usize>,
    ids: &'a [u64],
    by_id: FxHashMap<u64, Entity>,
    templates: &'a Templates<'a>,
    scopes: Scopes,
    /// Those that must be listed: their file did, or something that is written refers to them.
    is_needed: Vec<bool>,
    keys: Keys<'a>,
    findable: FxHashSet<&'static str>,
}

/// A part as it would be written, and the entities that it refers to.
struct Written {
    key: String,
    value: Value,
    schema: Option<&'static Schema>,
    references: Vec<usize>,
}

impl<'a> Writer<'a> {
    fn item(&mut self, position: usize, instance: Instance<'a>) -> Result<Item> {
        let mut item = Item {
            id: self.ids[position],
            parent: instance.parent.map(|parent| self.ids[parent]),
            template: instance.template.map(|template| template.id),
            ..Item::default()
        };
        let (parts, mut inherited) =
            (self.parts(self.entities[position])?, self.keys.all(instance)?);
        let is_required = |schema| {
            parts.iter().filter_map(|it| it.schema).any(|it| it.requires().any(|it| it == schema))
        };
        for Written { key, value, schema, references } in &parts {
            let is_given = match (inherited.remove(schema::unversioned(key).0), *schema) {
                (Some(part), _) => self.as_loaded(part, position).is_some_and(|it| it == *value),
                (None, Some(schema)) => {
                    instance.template.is_some()
                        && is_required(schema)
                        && self.default_of(schema).as_ref() == Some(value)
                }
                (None, None) => false,
            };
            if !is_given {
                references.iter().for_each(|&other| self.is_needed[other] = true);
                item.parts.push((key.clone(), Node::at(0, value.clone())));
            }
        }
        let is_empty = |part: &Part<'_>| match part.key {
            "Enabled" => part.node.value.truth() != Some(false),
            key => {
                ATTRIBUTE_KEYS.contains(&key) && part.names().is_ok_and(|names| names.is_empty())
            }
        };
        item.without.0 = inherited
            .into_iter()
            .filter(|(_, part)| !is_empty(part))
            .map(|(name, _)| name.into())
            .collect();
        Ok(item)
    }

    /// `Name` first, then switches and tags, then the components by name.
    fn parts(&mut self, entity: Entity) -> Result<Vec<Written>> {
        let (view, kept) = (self.state.view(entity)?, self.state.origins.kept(entity));
        let plain = |(key, value)| Written { key, value, schema: None, references: Vec::new() };
        let mut attributes = BTreeMap::from_iter(self.state.attribute_values(entity));
        for key in
            ATTRIBUTE_KEYS.into_iter().filter(|&key| kept.iter().any(|it| it.component == key))
        {
            let unknown = kept.iter().filter(|it| it.component == key).map(|it| &it.value);
            let names = attributes.entry(key.into()).or_default();
            *names = sorted_names(names.parts().chain(unknown).filter_map(Value::spelling));
        }
        let mut parts: Vec<_> = attributes.into_iter().map(plain).collect();

        for schema in view.components() {
            self.check_name(schema)?;
            let references = RefCell::new(Vec::new());
            let id_of = |other| {
                self.positions
                    .get(&other)
                    .inspect(|&&it| references.borrow_mut().push(it))
                    .map(|&it| self.ids[it])
            };
            let mut value = view.value(schema, ToValue::for_scene(&id_of))?;
            Kept::merge(kept, schema.name(), &mut value);
            if value.depth() + 3 > MOST_DEPTH {
                return Err(Error::Value(format!(
                    "`{}` of entity {entity} is nested too deeply for a scene",
                    schema.name()
                )));
            }
            let key = schema::versioned(schema.name(), schema.version());
            parts.push(Written {
                key,
                value,
                schema: Some(schema),
                references: references.into_inner(),
            });
        }
        parts.extend(
            kept.iter()
                .filter(|kept| kept.path.is_empty())
                .map(|it| plain((it.component.clone(), it.value.clone()))),
        );
        let order = |key: &str| {
            ["Name"].iter().chain(&ATTRIBUTE_KEYS).position(|it| *it == key).unwrap_or(usize::MAX)
        };
        parts.sort_by(|a, b| (order(&a.key), &a.key).cmp(&(order(&b.key), &b.key)));
        Ok(parts)
    }

    fn check_name(&mut self, schema: &'static Schema) -> Result<()> {
        let name = schema.name();
        if OWN_KEYS.contains(&name) || ATTRIBUTE_KEYS.contains(&name) {
            let path = (schema.declaration.path)();
            return Err(Error::Invalid(format!(
                "`{name}` has a meaning of its own in scenes; give `{path}` another name with `#[component(name = \"..\")]`"
            )));
        }
        if self.findable.insert((schema.declaration.path)()) {
            schema.declaration.findable().map(drop)
        } else {
            Ok(())
        }
    }

    fn scene_value(&self, schema: &Schema, values: &dyn Values) -> Option<Value> {
        let id_of = |other| self.positions.get(&other).map(|&position| self.ids[position]);
        schema.show(values, ToValue::for_scene(&id_of)).ok()
    }

    fn default_of(&self, schema: &Schema) -> Option<Value> {
        self.scene_value(
            schema,
            &*schema.read(&mut FromValue::from_scene(&|_| None), &Value::Null).ok()?,
        )
    }

    /// How a template's part would be written, had the entity just inherited it.
    fn as_loaded(&self, part: Part<'_>, position: usize) -> Option<Value> {
        let Some(schema) = part.schema else {
            return match part.key {
                "Enabled" => part.node.value.truth().map(Value::from),
                key if ATTRIBUTE_KEYS.contains(&key) => {
                    Some(sorted_names(part.names().ok()?.into_iter()))
                }
                _ => Some(part.node.value.clone()),
            };
        };
        let entity_of = |id| match self.templates.get(id) {
            Some(_) => Some(
                self.scopes
                    .find(position, id)
                    .map_or(Entity::NOBODY, |member| self.entities[member]),
            ),
            None => self.by_id.get(&id).copied(),
        };
        let mut values = (schema.declaration.values)();
        let kept = part.read(schema, &entity_of, &mut *values, &mut Unknowns::default()).ok()?;
        let mut value = self.scene_value(schema, &*values)?;
        Kept::merge(&kept, schema.name(), &mut value);
        Some(value)
    }
}

fn sorted_names<'a>(names: impl Iterator<Item = &'a str>) -> Value {
    BTreeSet::from_iter(names).into_iter().collect()
}

/// Notes the children that each instance has lost, and drops the items that say nothing new.
fn leave_out_inherited(
    mut items: Vec<Item>,
    instances: &[Instance<'_>],
    mut is_needed: Vec<bool>,
    templates: &Templates<'_>,
) -> Vec<Item> {
    let mut children = vec![Vec::new(); items.len()];
    (0..items.len()).for_each(|position| {
        instances[position].parent.into_iter().for_each(|it| children[it].push(position))
    });
    // Children come after their parent, so they are settled first.
    for position in (0..items.len()).rev() {
        let (own, item) = (&children[position], &mut items[position]);
        let template_of = |&child: &usize| instances[child].template.map(|template| template.id);
        let present: FxHashSet<u64> = own.iter().filter_map(template_of).collect();
        let offered =
            item.template.map_or(&[][..], |id| templates.children(id)).iter().map(|child| child.id);
        let (inherited, lost): (Vec<u64>, _) = offered.partition(|id| present.contains(id));
        item.without.1 = lost;
        let is_in_order = own
            .iter()
            .map(template_of)
            .take(inherited.len())
            .eq(inherited.iter().copied().map(Some));
        let (usual, others) = own.split_at(if is_in_order { inherited.len() } else { 0 });
        // A copy that was listed alone would be taken for the inherited child.
        let copied: FxHashSet<_> = others.iter().map(template_of).collect();
        let originals = usual.iter().filter(|child| copied.contains(&template_of(child)));
        originals.chain(others).for_each(|&child| is_needed[child] = true);
        let says_more = !item.parts.is_empty() || item.without != Default::default();
        is_needed[position] |=
            says_more || item.parent.is_none() || own.iter().any(|&child| is_needed[child]);
    }
    items
        .into_iter()
        .zip(is_needed)
        .filter_map(|(item, is_needed)| is_needed.then_some(item))
        .collect()
}
