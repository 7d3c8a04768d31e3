//! What the page sees of a world. Everything here has only `&World`, so reading it changes nothing.

mod comparison;
mod entity;
mod field_reader;
mod fields;
mod frame;
mod histogram;
mod image;
mod network;
mod quantity;
mod search;
mod terms;
mod tree;

use std::rc::Rc;

use throng::{Entity, Name, Schema, World};

pub(super) use self::entity::{components, entity, resources};
pub(super) use self::fields::fields;
use self::network::Arrangement;
use super::protocol::Refusal;
use super::root_order::RootOrder;
use crate::space::Bounds;

/// The component and the field in which a scene of Hazel has an entity's name.
pub(super) const HAZEL_NAME: [&str; 2] = ["TagComponent", "Tag"];

/// A world, with what its lists and pictures need besides.
pub(super) struct Viewer<'a> {
    pub(super) world: &'a World,
    pub(super) bounds: Option<Bounds>,
    pub(super) root_order: &'a RootOrder,
    /// It rises whenever the world may have changed.
    pub(super) revision: u64,
    /// Whether the steps leave no time to spare.
    pub(super) is_busy: bool,
    pub(super) memory: &'a mut Memory,
}

/// What one request has worked out, and the next may need too.
#[derive(Default)]
pub(super) struct Memory {
    /// The last search's revision and text, and what it found.
    found: Option<(u64, String, Found)>,
    arrangement: Option<Arrangement>,
}

/// Entities in the order of their slots.
#[derive(Clone)]
struct Found(Rc<[Entity]>);

impl Found {
    fn contains(&self, entity: Entity) -> bool {
        self.0.binary_search_by_key(&entity.index(), |it| it.index()).is_ok()
    }
}

impl Viewer<'_> {
    /// `None` if the text has no word.
    fn find(&mut self, text: &str) -> Result<Option<Found>, Refusal> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        if self.memory.found.as_ref().is_none_or(|it| (it.0, &*it.1) != (self.revision, text)) {
            let found = Found(search::find(self.world, text).map_err(Refusal::bad)?.into());
            self.memory.found = Some((self.revision, text.into(), found));
        }
        Ok(self.memory.found.as_ref().map(|it| it.2.clone()))
    }
}

/// Its `Name`, or else the name that a scene of Hazel gave it.
fn name(world: &World, entity: Entity) -> Option<&str> {
    world.get::<Name>(entity).map(|name| &*name.0).or_else(|| {
        let kept = world.view(entity).ok()?.kept();
        kept.iter().find(|(name, _)| name == HAZEL_NAME[0])?.1.get(HAZEL_NAME[1])?.as_str()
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
