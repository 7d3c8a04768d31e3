//! What the page sees of a world. Everything here has only `&World`, so reading it changes nothing.

mod entity;
mod field_reader;
mod fields;
mod frame;
mod search;
mod tree;

use throng::{Entity, Name, Schema, World};

pub(super) use self::entity::{components, entity};
pub(super) use self::fields::fields;
pub(super) use self::frame::frame;
pub(super) use self::tree::tree;

/// Its `Name`, or else the name that a scene of Hazel gave it.
fn name(world: &World, entity: Entity) -> Option<&str> {
    world.get::<Name>(entity).map(|name| &*name.0).or_else(|| {
        let kept = world.view(entity).ok()?.kept();
        kept.iter().find(|(name, _)| name == "TagComponent")?.1.get("Tag")?.as_str()
    })
}

/// The components that say what an entity is: all but its name, its key and hidden ones.
fn descriptive_components(world: &World) -> Vec<&'static Schema> {
    let is_descriptive = |it: &&Schema| !it.is_hidden() && !["Name", "Key"].contains(&it.name());
    world.components().into_iter().filter(is_descriptive).collect()
}

/// Visits the names of those `schemas` that the entity has, and of its unknown components.
fn each_component(world: &World, entity: Entity, schemas: &[&Schema], mut visit: impl FnMut(&str)) {
    let Ok(view) = world.view(entity) else { return };
    schemas.iter().filter(|it| view.has(it)).for_each(|it| visit(it.name()));
    view.kept().iter().filter(|(name, _)| !name.contains('.')).for_each(|(name, _)| visit(name));
}
