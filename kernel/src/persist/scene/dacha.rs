//! Importing the `data.json` of the dacha engine.
//!
//! An actor has only the children that the file lists, and its components replace those of its template
//! whole. Ids are UUIDs, by which components refer to actors, so each is kept beside its 64-bit hash.
//! In older files a scene has no actors of its own, and names one of the `levels`.

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::item::{Item, OWN_KEYS, Templates};
use super::outline::arrange;
use super::parts::ATTRIBUTE_KEYS;
use super::text::Node;
use super::{no_such_scene, refuse};
use crate::base::fields::Value;
use crate::base::{Result, quoted};
use crate::persist::Scene;
use crate::storage::Component;

/// The id that an entity had in the file that it was imported from.
#[derive(Clone, Component)]
#[component(hidden)]
struct ImportedId(String);

pub(super) fn import(root: Node, name: Option<&str>) -> Result<Scene> {
    let mut file = Entries::of(root, "a map")?;
    let start = file.take("startSceneId").value;
    let mut scenes = file.take("scenes").into_items("a list of scenes")?;
    let mut levels = file.take("levels").into_items("a list of levels")?;
    // A level that no scene shows counts as a scene.
    let shown: FxHashSet<_> = scenes.iter().filter_map(|it| level_of(it, &levels)?.ok()).collect();
    let unshown = (0..levels.len()).filter(|level| !shown.contains(level));
    let choices =
        scenes.iter().map(|it| (it, None)).chain(unshown.map(|it| (&levels[it], Some(it))));
    let (mut names, choices): (Vec<String>, Vec<_>) =
        choices.map(|(node, level)| (name_of(node).into(), level)).unzip();

    let position = match name {
        Some(name) => names.iter().position(|other| other == name),
        None => scenes
            .iter()
            .position(|scene| scene.value.get("id") == Some(&start))
            .or(names.first().map(|_| 0)),
    };
    let position = position.ok_or_else(|| match name.filter(|_| !names.is_empty()) {
        Some(name) => no_such_scene(name, names.iter().map(String::as_str)),
        None => refuse(0, "the file has no scenes"),
    })?;
    let level = choices[position].map(Ok).or_else(|| level_of(&scenes[position], &levels));
    let mut scene = match level.transpose()? {
        Some(level) => Entries::of(levels.remove(level), "a level")?,
        None => Entries::of(scenes.swap_remove(position), "a scene")?,
    };
    if !levels.is_empty() {
        file.0
            .push(("levels".into(), Node::at(0, levels.into_iter().map(|it| it.value).collect())));
    }
    let actors = Some(scene.take("actors")).filter(|it| it.value != Value::Null);
    let actors = actors.unwrap_or_else(|| scene.take("gameObjects"));

    let templates = arrange(flatten(file.take("templates"), None)?, &Templates::new([]))?;
    let known = Templates::new(&templates);
    let entities = arrange(flatten(actors, Some(&known))?, &known)?;
    let is_free = |key: &str| !["Scene", "Format", "Templates", "Entities"].contains(&key);
    let extras = file
        .0
        .into_iter()
        .map(|(key, node)| (if is_free(&key) { key } else { format!("dacha {key}") }, node.value));
    let name = names.remove(position);
    Ok(Scene { name, templates, entities, extras: extras.collect(), imported_from: Some(names) })
}

fn name_of(node: &Node) -> &str {
    node.value.get("name").and_then(Value::spelling).unwrap_or_default()
}

/// The position of the level that has a scene's actors, if it names one and has none of its own.
fn level_of(scene: &Node, levels: &[Node]) -> Option<Result<usize>> {
    let entry = |key| scene.value.get(key).filter(|&it| *it != Value::Null);
    let wanted = entry("levelId").or(entry("level")).filter(|_| entry("actors").is_none())?;
    let find = |key| levels.iter().position(|level| level.value.get(key) == Some(wanted));
    let missing = || refuse(scene.line(), format_args!("there is no level {}", wanted.summary()));
    Some(find("id").or_else(|| find("name")).ok_or_else(missing))
}

struct Entries(Vec<(String, Node)>, u32);

impl Entries {
    fn of(node: Node, what: &str) -> Result<Self> {
        let line = node.line();
        Ok(Self(node.into_entries(what)?, line))
    }

    fn take(&mut self, key: &str) -> Node {
        let position = self.0.iter().position(|(known, _)| known == key);
        position.map_or(Node::at(self.1, Value::Null), |position| self.0.remove(position).1)
    }
}

fn id_of(uuid: &Value) -> Option<u64> {
    uuid.spelling().map(|text| xxh3_64(text.as_bytes()))
}

/// Without `templates`, the actors are templates themselves.
fn flatten(actors: Node, templates: Option<&Templates<'_>>) -> Result<Vec<Item>> {
    let mut stack: Vec<_> = actors
        .into_items("a list of actors")?
        .into_iter()
        .rev()
        .map(|actor| (actor, None))
        .collect();
    let mut items = Vec::new();
    while let Some((actor, parent)) = stack.pop() {
        let mut actor = Entries::of(actor, "an actor")?;
        let (uuid, name, line) = (actor.take("id"), actor.take("name"), actor.1);
        let id = id_of(&uuid.value).ok_or_else(|| refuse(line, "an actor has no `id`"))?;
        let mut item = Item { id, parent, line, ..Item::default() };
        item.parts.extend((name.value != Value::Null).then(|| ("Name".into(), name)));
        item.parts.push(("ImportedId".into(), uuid));
        let children = actor.take("children").into_items("a list of actors")?;

        let template = actor.take("templateId");
        if let Some(id) = id_of(&template.value) {
            let missing = || {
                item.refuse(
                    template.line(),
                    format_args!("there is no template {}", template.value.summary()),
                )
            };
            let templates =
                templates.filter(|known| known.get(id).is_some()).ok_or_else(missing)?;
            let listed: FxHashSet<_> =
                children.iter().filter_map(|child| id_of(child.value.get("templateId")?)).collect();
            item.without.1 = templates
                .children(id)
                .iter()
                .map(|child| child.id)
                .filter(|id| !listed.contains(id))
                .collect();
            item.template = Some(id);
        }

        let mut names = FxHashSet::default();
        for component in actor.take("components").into_items("a list of components")? {
            let mut component = Entries::of(component, "a component")?;
            let (name, config) = (component.take("name"), component.take("config"));
            let key = name
                .value
                .spelling()
                .ok_or_else(|| item.refuse(name.line(), "a component has no `name`"))?;
            if !names.insert(key.to_owned()) {
                return Err(item.refuse(
                    name.line(),
                    format_args!("it has the component {} twice", quoted(key)),
                ));
            }
            let is_reserved = OWN_KEYS
                .iter()
                .chain(&ATTRIBUTE_KEYS)
                .chain(&["Name", "Key", "ImportedId"])
                .any(|it| *it == key);
            item.parts
                .push((if is_reserved { format!("dacha {key}") } else { key.into() }, config));
        }
        item.parts
            .extend(actor.0.into_iter().map(|(key, node)| (format!("dacha actor {key}"), node)));
        stack.extend(children.into_iter().rev().map(|child| (child, Some(id))));
        items.push(item);
    }
    Ok(items)
}
