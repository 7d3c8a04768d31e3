//! One entity with all its components, the components that it could be given, and the resources.

use serde_json::{Map, Value as Json, json};
use throng::{BindingState, Entity, EntityView, Result, Schema, Value, World};

use super::name;
use crate::inspect::json::{Id, shape_to_json, to_json};

/// The most targets of a binding, and the most ancestors, that are listed.
const MOST_LINKS: usize = 1000;
/// A larger resource is listed without its value, unless it is the one that is wanted `whole`.
const MOST_RESOURCE_BYTES: usize = 1 << 16;

pub(in crate::inspect) fn resources(
    world: &World,
    schemas: &[&Schema],
    whole: Option<&str>,
) -> Result<Json> {
    let resource = |schema: &&Schema| {
        let most_bytes =
            if whole == Some(schema.name()) { usize::MAX } else { MOST_RESOURCE_BYTES };
        let (value, mut references) = (world.resource_value(schema, most_bytes)?, Map::new());
        value.iter().for_each(|value| gather_references(world, value, &mut references));
        Ok(json!({
            "name": schema.name(), "doc": schema.doc(), "shape": shape_to_json(schema.shape()),
            "value": value.as_ref().map(to_json), "too_large": value.is_none(), "references": references,
        }))
    };
    schemas.iter().map(resource).collect()
}

/// Every component of the program that has not asked to be hidden.
pub(in crate::inspect) fn components(world: &World) -> Json {
    // If two types share a name, only the world's own can be told apart.
    let mut all = Schema::all().unwrap_or_else(|_| world.components());
    all.retain(|schema| !schema.is_hidden());
    all.into_iter().map(describe).collect()
}

fn describe(schema: &Schema) -> Json {
    let requires: Json = schema.requires().filter(|it| !it.is_hidden()).map(Schema::name).collect();
    let (shape, default) = (shape_to_json(schema.shape()), schema.default_value().ok());
    json!({
        "name": schema.name(), "doc": schema.doc(), "requires": requires, "shape": shape,
        "has_default": default.is_some(),
    })
}

pub(in crate::inspect) fn entity(world: &World, entity: Entity) -> Result<Json> {
    let (view, hierarchy) = (world.view(entity)?, world.hierarchy());
    let mut references = Map::new();
    let shown = view.components().into_iter().filter(|schema| !schema.is_hidden());
    let components = shown.map(|schema| component(world, view, schema, &mut references));
    let components = components.collect::<Result<Vec<_>>>()?;
    let kept =
        view.kept().into_iter().map(|(name, it)| json!({"name": name, "value": to_json(it)}));
    let events =
        view.events().into_iter().map(|(name, muted)| json!({"name": name, "muted": muted}));
    Ok(json!({
        "id": Id(entity),
        "name": name(world, entity),
        "enabled": world.is_enabled(entity),
        "active": world.is_active(entity),
        "ancestors": links(world, hierarchy.ancestors(entity)),
        "tags": Json::from_iter(hierarchy.tags(entity)),
        "components": components,
        "kept": Json::from_iter(kept),
        "events": Json::from_iter(events),
        "references": references,
    }))
}

fn component(
    world: &World,
    view: EntityView,
    schema: &Schema,
    references: &mut Map<String, Json>,
) -> Result<Json> {
    let (name, mut json) = (schema.name(), describe(schema));
    let binding = |BindingState { field, wanted, required, targets, .. }| {
        let (count, targets) = (targets.len(), links(world, targets.into_iter()));
        json!({"field": field, "wanted": wanted, "required": required, "count": count, "targets": targets})
    };
    let value = view.get(name, "")?;
    gather_references(world, &value, references);
    json["value"] = to_json(&value);
    json["enabled"] = view.is_component_enabled(name)?.into();
    json["active"] = view.is_component_active(name)?.into();
    json["bindings"] = view.bindings(name)?.into_iter().map(binding).collect();
    Ok(json)
}

fn links(world: &World, entities: impl Iterator<Item = Entity>) -> Json {
    entities.take(MOST_LINKS).map(|it| json!({"id": Id(it), "name": name(world, it)})).collect()
}

/// Notes the name of each living entity whose bits are a number in `value`. The page looks one up
/// only where the shape has a reference, so a number that merely resembles one does no harm.
fn gather_references(world: &World, value: &Value, found: &mut Map<String, Json>) {
    match value {
        Value::Number(number) => {
            let entity = number.as_integer().and_then(Entity::from_bits);
            if let Some(entity) = entity.filter(|&it| world.contains(it)) {
                found.insert(entity.to_string(), json!(name(world, entity)));
            }
        }
        Value::List(items) => items.iter().for_each(|it| gather_references(world, it, found)),
        Value::Map(entries) => entries.iter().for_each(|it| gather_references(world, &it.1, found)),
        _ => {}
    }
}
