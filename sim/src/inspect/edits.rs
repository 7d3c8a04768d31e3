//! The changes that a client can ask for. Each is made by the kernel's ordinary, checked calls.

use serde::Deserialize;
use serde_json::Value as Json;
use throng::{Entity, Error, Name, Result, Schema, Value, World};

use super::json::{Id, from_json};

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
}

impl Edit {
    /// Returns the entity that it made, if any.
    pub(super) fn apply(&self, world: &mut World) -> Result<Option<Entity>> {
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
                return place(world, entity, *parent);
            }
            Self::Duplicate { entity } => return world.duplicate(entity.0).map(Some),
            Self::Delete { entity } => world.despawn(entity.0),
            Self::Move { entity, parent, before } => match (parent, before) {
                (None, None) => world.remove_parent(entity.0),
                (Some(parent), None) => world.set_parent(entity.0, parent.0),
                (None, Some(sibling)) => world.place_before(entity.0, sibling.0),
                (Some(_), Some(_)) => refuse("give `parent` or `before`, not both"),
            },
            Self::Enable { entity, component, enabled } => match component {
                Some(component) => world.edit(entity.0)?.set_component_enabled(component, *enabled),
                None => world.set_enabled(entity.0, *enabled),
            },
            Self::Rename { entity, name } if name.is_empty() => world.remove::<Name>(entity.0),
            Self::Rename { entity, name } if world.has::<Name>(entity.0) => {
                world.edit(entity.0)?.set("Name", "", name.as_str())
            }
            Self::Rename { entity, name } => world.insert(entity.0, Name(name.clone())),
            Self::Tag { tag, carried: true, .. } if tag.is_empty() => refuse("a tag needs a name"),
            Self::Tag { entity, tag, carried } => world.set_tag(entity.0, tag, *carried),
            Self::Mute { entity, event, muted } => world.edit(entity.0)?.set_muted(event, *muted),
            Self::Add { entity, component, .. }
                if world.view(entity.0)?.has(Schema::named(component)?) =>
            {
                refuse(format!("entity {} has `{component}` already", entity.0))
            }
            Self::Add { entity, component, value } => world
                .edit(entity.0)?
                .insert(component, value.as_ref().map_or(Value::Null, from_json)),
            Self::Remove { entity, component } => world.edit(entity.0)?.remove(component),
            Self::Set { entity, component, path, value } => {
                let path = path.as_deref().unwrap_or_default();
                world.edit(entity.0)?.set(component, path, from_json(value))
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
            Self::Set { component, path, .. } => match path.as_deref() {
                None | Some("") => format!("set {component}"),
                Some(path) => format!("set {component}.{path}"),
            },
        }
    }
}

fn place(world: &mut World, entity: Entity, parent: Option<Id>) -> Result<Option<Entity>> {
    parent.map(|parent| world.set_parent(entity, parent.0)).transpose()?;
    Ok(Some(entity))
}

fn refuse(cause: impl Into<String>) -> Result<()> {
    Err(Error::Value(cause.into()))
}
