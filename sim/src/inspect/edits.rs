//! The changes that a client can ask for. Each is made by the kernel's ordinary, checked calls.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value as Json;
use throng::{Entity, Error, Key, Name, Result, Schema, Value, World};

use super::document::Document;
use super::json::{Id, from_json};
use super::protocol::Refusal;
use super::views::HAZEL_NAME;

/// It has the same effect whenever it is applied to the same world, which undo relies on.
#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Edit {
    Create { name: Option<String>, parent: Option<Id> },
    Spawn { template: String, parent: Option<Id> },
    Duplicate { entity: Id },
    Delete { entity: Id },
    Move { entity: Id, parent: Option<Id>, before: Option<Id> },
    Enable { entity: Id, component: Option<String>, enabled: bool },
    Rename { entity: Id, name: String },
    Tag { entity: Id, tag: String, carried: bool },
    Mute { entity: Id, event: String, muted: bool },
    Add { entity: Id, component: String, value: Option<Json> },
    Remove { entity: Id, component: String },
    Set { entity: Id, component: String, path: Option<String>, value: Json },
    SetResource { resource: String, path: Option<String>, value: Json },
}

/// Why an edit was not made.
pub(super) struct Failure {
    pub(super) refusal: Refusal,
    /// Whether it was refused before anything had changed.
    pub(super) is_harmless: bool,
}

impl Edit {
    /// Makes it, and tells the model. Returns the entity that it made, if any.
    pub(super) fn apply(&self, document: &mut Document) -> Result<Option<Entity>, Failure> {
        let made = self.make(document).map_err(|error| Failure {
            is_harmless: matches!(error, Error::Value(_)),
            refusal: error.into(),
        })?;
        if let Some(simulation) = document.subject.simulation_mut() {
            let answer = simulation.model.edited(&mut simulation.world, made);
            answer.map_err(|it| Failure { refusal: Refusal::of_model(it), is_harmless: false })?;
        }
        Ok(made)
    }

    fn make(&self, document: &mut Document) -> Result<Option<Entity>> {
        let world = document.subject.parts().0;
        match self {
            Self::Create { name, parent } => {
                let entity = match name {
                    Some(name) => world.spawn(Name(name.clone()))?,
                    None => world.spawn(())?,
                };
                return place(world, entity, *parent);
            }
            Self::Spawn { template, parent } => {
                let entity = world.spawn_template(template)?;
                renew_imported_ids(world, entity)?;
                return place(world, entity, *parent);
            }
            Self::Duplicate { entity } => {
                let copy = world.duplicate(entity.0)?;
                return renew_imported_ids(world, copy).map(|()| Some(copy));
            }
            Self::Delete { entity } => world.despawn(entity.0),
            Self::Move { entity, parent, before } => match (parent, before) {
                (None, None) => world.remove_parent(entity.0),
                (Some(parent), None) => world.set_parent(entity.0, parent.0),
                (None, Some(Id(root)))
                    if world.contains(*root) && world.hierarchy().parent(*root).is_none() =>
                {
                    world.remove_parent(entity.0)?;
                    document.root_order.put_before(world, entity.0, *root);
                    Ok(())
                }
                (None, Some(sibling)) => world.place_before(entity.0, sibling.0),
                (Some(_), Some(_)) => refuse("give `parent` or `before`, not both"),
            },
            Self::Enable { entity, component, enabled } => match component {
                Some(component) => world.edit(entity.0)?.set_component_enabled(component, *enabled),
                None => world.set_enabled(entity.0, *enabled),
            },
            Self::Rename { entity, name } => rename(world, entity.0, name),
            Self::Tag { tag, carried: true, .. } if tag.is_empty() => refuse("a tag needs a name"),
            Self::Tag { entity, tag, carried } => world.set_tag(entity.0, tag, *carried),
            Self::Mute { entity, event, muted } => world.edit(entity.0)?.set_muted(event, *muted),
            Self::Add { entity, component, .. }
                if world.view(entity.0)?.has(Schema::named(component)?) =>
            {
                refuse(format!("entity {} has `{component}` already", entity.0))
            }
            Self::Add { entity, component, value: None } if component == "Key" => {
                world.insert(entity.0, free_key(world))
            }
            Self::Add { entity, component, value } => world
                .edit(entity.0)?
                .insert(component, value.as_ref().map_or(Value::Null, from_json)),
            Self::Remove { entity, component } => world.edit(entity.0)?.remove(component),
            Self::Set { entity, component, path, value } => {
                let path = path.as_deref().unwrap_or_default();
                let view = world.view(entity.0)?;
                let is_kept = view.kept().iter().any(|(name, _)| name == component)
                    && !view.components().iter().any(|it| it.name() == component);
                match is_kept {
                    true => world.edit(entity.0)?.set_kept(component, path, from_json(value)),
                    false => world.edit(entity.0)?.set(component, path, from_json(value)),
                }
            }
            Self::SetResource { resource, path, value } => {
                let schema = document.resource(resource).map_err(|it| Error::Value(it.message))?;
                let (world, path) = (document.world_mut(), path.as_deref().unwrap_or_default());
                world.swap_resource(&mut world.plan_resource(schema, path, from_json(value))?);
                Ok(())
            }
        }
        .map(|()| None)
    }

    /// What "Undo" offers to take back.
    pub(super) fn describe(&self) -> String {
        let either = |is_first: bool, first, second| if is_first { first } else { second };
        match self {
            Self::Create { .. } => "create an entity".into(),
            Self::Spawn { template, .. } => format!("spawn {template}"),
            Self::Duplicate { entity } => format!("duplicate {}", entity.0),
            Self::Delete { entity } => format!("delete {}", entity.0),
            Self::Move { entity, .. } => format!("move {}", entity.0),
            Self::Enable { entity, component, enabled } => {
                let what = component.clone().unwrap_or_else(|| entity.0.to_string());
                format!("{} {what}", either(*enabled, "enable", "disable"))
            }
            Self::Rename { entity, .. } => format!("rename {}", entity.0),
            Self::Tag { tag, carried, .. } => format!("{} {tag}", either(*carried, "tag", "untag")),
            Self::Mute { event, muted, .. } => {
                format!("{} {event}", either(*muted, "mute", "unmute"))
            }
            Self::Add { component, .. } => format!("add {component}"),
            Self::Remove { component, .. } => format!("remove {component}"),
            Self::Set { component: name, path, .. }
            | Self::SetResource { resource: name, path, .. } => match path.as_deref() {
                None | Some("") => format!("set {name}"),
                Some(path) => format!("set {name}.{path}"),
            },
        }
    }
}

fn place(world: &mut World, entity: Entity, parent: Option<Id>) -> Result<Option<Entity>> {
    parent.map(|parent| world.set_parent(entity, parent.0)).transpose()?;
    Ok(Some(entity))
}

/// An entity of Hazel has its name where Hazel keeps it.
fn rename(world: &mut World, entity: Entity, name: &str) -> Result<()> {
    let [component, path] = HAZEL_NAME;
    let kept = world.view(entity)?.kept();
    let is_hazels = kept
        .iter()
        .any(|(name, it)| name == component && it.get(path).and_then(Value::as_str).is_some());
    if is_hazels {
        world.edit(entity)?.set_kept(component, path, name.into())?;
    }
    match world.has::<Name>(entity) {
        true if is_hazels || name.is_empty() => world.remove::<Name>(entity),
        true => world.edit(entity)?.set("Name", "", name),
        false if is_hazels || name.is_empty() => Ok(()),
        false => world.insert(entity, Name(name.into())),
    }
}

/// The one after the greatest of a model's own, so that nothing that refers to a former entity finds it.
fn free_key(world: &World) -> Key {
    let own = world.entities().filter_map(|it| world.key(it)).filter(|key| key.0 < u32::MAX.into());
    let first = own.max().map_or(0, |Key(key)| key + 1);
    (first..).map(Key).find(|&key| world.find(key).is_none()).expect("there are keys enough")
}

/// Gives a copy and its descendants ids of their own, in place of those that their originals were imported with.
fn renew_imported_ids(world: &mut World, root: Entity) -> Result<()> {
    let Some(schema) = world.components().into_iter().find(|it| it.name() == "ImportedId") else {
        return Ok(());
    };
    let id_of = |entity| {
        let view = world.view(entity).ok().filter(|it| it.has(schema))?;
        Some((entity, view.get(schema.name(), "").ok()?.as_str()?.to_owned()))
    };
    let mut taken = BTreeSet::from_iter(world.entities().filter_map(id_of).map(|(_, id)| id));
    let copies = [root].into_iter().chain(world.hierarchy().descendants(root));
    for (copy, mut id) in Vec::from_iter(copies.filter_map(id_of)) {
        while !taken.insert(id.clone()) {
            let hex = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(id.as_bytes()));
            id = [0..8, 8..12, 12..16, 16..20, 20..32].map(|digits| &hex[digits]).join("-");
        }
        world.edit(copy)?.set(schema.name(), "", id)?;
    }
    Ok(())
}

fn refuse(cause: impl Into<String>) -> Result<()> {
    Err(Error::Value(cause.into()))
}
