//! Turning entities into a scene's items. Of an instance, only what differs from its template is written.
//!
//! Invariant: what is written depends only on what loading it gives back, so a second save is the same.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use rustc_hash::FxHashSet;

use super::instances::Instances;
use super::item::{Item, OWN_KEYS, Templates};
use super::origins::LoadedScene;
use super::parts::{ATTRIBUTE_KEYS, Keys, Part};
use super::positions::{Ids, Links};
use super::text::{MOST_DEPTH, Node};
use super::write::{ItemStream, SceneFormat, write};
use crate::base::bits::Bits;
use crate::base::fields::{FromValue, ToValue, Value, Values};
use crate::base::{Entity, Error, Result};
use crate::persist::schema::{self, Kept, Unknowns};
use crate::persist::{Scene, SceneId, Schema, State};

impl State {
    /// In tree order, with the roots in the order of their slots, which is that of their file.
    pub(crate) fn entities_of(&self, scene: Option<SceneId>) -> Vec<Entity> {
        let storage = &self.core.storage;
        let all_roots = || {
            let mut roots = Vec::with_capacity(storage.entities.len());
            roots.extend(storage.all_entities().filter(|&entity| storage.parent(entity).is_none()));
            roots.sort_unstable_by_key(|root| root.index());
            roots
        };
        let roots = scene.map_or_else(all_roots, |scene| self.scene_roots(scene));
        match roots.iter().any(|root| storage.tree.has_children(root.index())) {
            true => self.hierarchy().subtrees(&roots),
            false => roots,
        }
    }

    pub(crate) fn to_scene(&self, only: Option<SceneId>) -> Result<Scene> {
        self.with_items(only, |head, items| {
            let entities = items.map(|item| item.map(Cow::into_owned));
            Ok(Scene { entities: entities.collect::<Result<_>>()?, ..head })
        })
    }

    pub(crate) fn write_scene(
        &self,
        only: Option<SceneId>,
        (out, format): (&mut dyn Write, SceneFormat),
        label: impl FnOnce(&mut String, &mut Vec<(String, Value)>),
    ) -> Result<()> {
        self.with_items(only, |mut head, items| {
            label(&mut head.name, &mut head.extras);
            write(&head, items, out, format)
        })
    }

    /// Gives `take` a scene without its entities, and those one by one.
    fn with_items<T>(
        &self,
        only: Option<SceneId>,
        take: impl FnOnce(Scene, ItemStream<'_, '_>) -> Result<T>,
    ) -> Result<T> {
        let scenes: Vec<_> = self
            .origins
            .scenes
            .iter()
            .filter(|(id, _)| only.is_none_or(|only| only.0 == **id))
            .collect();
        let (templates, sources) = merge_templates(&scenes);
        let mut seen = FxHashSet::default();
        let extras = scenes.iter().flat_map(|(_, scene)| &*scene.extras);
        let head = Scene {
            name: scenes.first().map(|(_, scene)| scene.name.clone()).unwrap_or_default(),
            templates: templates.iter().copied().cloned().collect(),
            extras: extras.filter(|(key, _)| seen.insert(key)).cloned().collect(),
            ..Scene::default()
        };
        let mut writer =
            Writer::new(self, self.entities_of(only), Templates::new(templates), &sources);
        let is_implied = writer.find_implied()?;
        let listed = (0..writer.entities.len()).filter(|&position| !is_implied.get(position));
        take(head, &mut listed.map(|position| writer.item(position, |_| ()).map(Cow::Owned)))
    }

    /// Its file's id for each entity that is the first to have it, and the lowest free ones for the others.
    fn choose_ids(&self, entities: &[Entity], templates: &Templates<'_>) -> Ids {
        let own = |entity| self.origins.ids.get(entity).filter(|&id| templates.get(id).is_none());
        let mut taken =
            Vec::with_capacity(if self.origins.ids.is_empty() { 0 } else { entities.len() });
        taken.extend(entities.iter().filter_map(|&entity| own(entity)));
        taken.sort_unstable();
        taken.dedup();
        let mut is_given = Bits::default();
        let mut free =
            (1..).filter(|&id| taken.binary_search(&id).is_err() && templates.get(id).is_none());
        let choose = |&entity: &Entity| {
            let is_first =
                |id: &u64| taken.binary_search(id).is_ok_and(|at| !is_given.replace(at, true));
            own(entity).filter(is_first).or_else(|| free.next()).expect("there are ids enough")
        };
        let mut ids = Ids::default();
        entities.iter().map(choose).for_each(|id| ids.push(id));
        drop(taken);
        ids.indexed()
    }
}

/// The templates of each scene whose ids do not clash with an earlier one's, and which scenes those are.
/// The instances of any other are written in full.
fn merge_templates<'a>(scenes: &[(&u32, &'a LoadedScene)]) -> (Vec<&'a Item>, FxHashSet<u32>) {
    let (mut items, mut sources, mut taken) =
        (Vec::new(), FxHashSet::default(), FxHashSet::default());
    let mut merged: Vec<Vec<Value>> = Vec::new();
    for &(&id, scene) in scenes {
        let values = scene
            .templates
            .iter()
            .map(|item| item.clone().into_value(&Templates::new([])))
            .collect();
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

/// Entities go by their position in tree order.
struct Writer<'a> {
    state: &'a State,
    entities: Vec<Entity>,
    /// From slots.
    positions: Links<true>,
    ids: Ids,
    templates: Templates<'a>,
    instances: Instances,
    keys: Keys,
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
    /// Only the members of the scenes in `sources` are written as instances.
    fn new(
        state: &'a State,
        entities: Vec<Entity>,
        templates: Templates<'a>,
        sources: &FxHashSet<u32>,
    ) -> Self {
        let (ids, (positions, instances, keys, findable)) =
            (state.choose_ids(&entities, &templates), Default::default());
        let mut writer =
            Self { state, entities, positions, ids, templates, instances, keys, findable };
        for (position, &entity) in writer.entities.iter().enumerate() {
            writer.positions.set(entity.index() as usize, Some(position));
            let template = state.origins.templates.get(entity).filter(|_| {
                state.model.scenes.members.get(entity).is_some_and(|it| sources.contains(&it))
            });
            let template = template.and_then(|id| writer.templates.position(id));
            let parent = state.core.storage.parent(entity).and_then(|it| writer.position(it));
            writer.instances.push(Some(position), template, parent, &writer.templates);
        }
        writer
    }

    fn position(&self, entity: Entity) -> Option<usize> {
        self.positions
            .get(entity.index() as usize)
            .filter(|&it| self.entities.get(it) == Some(&entity))
    }

    fn template(&self, position: usize) -> Option<&'a Item> {
        self.instances.template(position, &self.templates)
    }

    fn children(&self, position: usize) -> impl Iterator<Item = usize> {
        self.state.hierarchy().children(self.entities[position]).filter_map(|it| self.position(it))
    }

    /// The children of its template, by id: those that an entity has, and those that it has lost.
    fn inherited_children(&self, position: usize) -> (Vec<u64>, Vec<u64>) {
        let Some(template) = self.template(position) else { return Default::default() };
        let present: FxHashSet<u64> =
            self.children(position).filter_map(|child| Some(self.template(child)?.id)).collect();
        self.templates
            .children(template.id)
            .iter()
            .map(|it| it.id)
            .partition(|id| present.contains(id))
    }

    /// Which entities need no item, since their parent's template says all that there is to them.
    fn find_implied(&mut self) -> Result<Bits> {
        let (all, mut is_implied) = (0..self.entities.len(), Bits::default());
        let mut may_be = false;
        for position in all.clone() {
            let is_listed = self.state.origins.ids.get(self.entities[position]).is_some();
            let is_child = self.template(position).is_some_and(|it| it.parent.is_some())
                && self.instances.parents.get(position).is_some();
            is_implied.replace(position, is_child && !is_listed);
            may_be |= is_child && !is_listed;
        }
        if !may_be {
            return Ok(is_implied);
        }
        let mut list = |position| _ = is_implied.replace(position, false);
        for position in all.clone() {
            let item = self.item(position, &mut list)?;
            if !item.parts.is_empty() || item.without != Default::default() {
                list(position);
            }
            self.list_unusual_children(position, &mut list);
        }
        // Children come after their parent, so they are settled first.
        for position in all.rev() {
            if let Some(parent) =
                self.instances.parents.get(position).filter(|_| !is_implied.get(position))
            {
                is_implied.replace(parent, false);
            }
        }
        Ok(is_implied)
    }

    /// Lists the children that loading would not give an entity by itself, or not in that place.
    fn list_unusual_children(&self, position: usize, mut list: impl FnMut(usize)) {
        let template_of = |child| self.template(child).map(|template| template.id);
        let (inherited, _) = self.inherited_children(position);
        let first = self.children(position).map(template_of).take(inherited.len());
        let usual = if first.eq(inherited.iter().copied().map(Some)) { inherited.len() } else { 0 };
        let others = || self.children(position).skip(usual);
        // A copy that was listed alone would be taken for the inherited child.
        let copied: FxHashSet<_> = others().map(template_of).collect();
        let originals =
            self.children(position).take(usual).filter(|&it| copied.contains(&template_of(it)));
        originals.chain(others()).for_each(&mut list);
    }

    /// `refers_to` hears of each entity whose id the item holds in a component.
    fn item(&mut self, position: usize, mut refers_to: impl FnMut(usize)) -> Result<Item> {
        let template = self.template(position);
        let mut item = Item {
            id: self.ids.at(position),
            parent: self.instances.parents.get(position).map(|parent| self.ids.at(parent)),
            template: template.map(|template| template.id),
            without: (Vec::new(), self.inherited_children(position).1),
            ..Item::default()
        };
        let (parts, mut inherited) =
            (self.parts(self.entities[position])?, self.keys.all(None, template)?);
        let schemas: Vec<_> =
            parts.iter().filter(|_| template.is_some()).filter_map(|it| it.schema).collect();
        let is_required = |schema| schemas.iter().any(|it| it.requires().any(|it| it == schema));
        item.parts.reserve(parts.len());
        for Written { key, value, schema, references } in parts {
            let is_given = match (inherited.remove(schema::unversioned(&key).0), schema) {
                (Some(part), _) => self.as_loaded(part, position).is_some_and(|it| it == value),
                (None, Some(schema)) => {
                    is_required(schema) && self.default_of(schema).as_ref() == Some(&value)
                }
                (None, None) => false,
            };
            if !is_given {
                references.into_iter().for_each(&mut refers_to);
                item.parts.push((key, Node::at(0, value)));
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
                let position = self.position(other).inspect(|&it| references.borrow_mut().push(it));
                position.map(|it| self.ids.at(it))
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
        let id_of = |other| self.position(other).map(|position| self.ids.at(position));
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
        let entity_of = |id| match self.templates.position(id) {
            Some(template) => Some(
                self.instances
                    .member(position, template)
                    .map_or(Entity::NOBODY, |it| self.entities[it]),
            ),
            None => self.ids.find(id).map(|it| self.entities[it]),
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
