//! The fields that a picture of the world can use, and a guess at the best ones.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use throng::{Entity, Schema, Shape, Value, World};

use super::field_reader::{Cell, FieldReader, PairReader, cell_of_value, field_name};
use super::network::layers;
use super::{descriptive_components, each_component};
use crate::space::{Bounds, Field};

/// How many entities are looked at for kept fields, and for a variety of components.
const LOOKED_AT: usize = 2000;
/// How the axes of a position may be called: by glam, in a kept list, and by dacha.
const AXES: [[&str; 2]; 3] = [["x", "y"], ["0", "1"], ["offsetX", "offsetY"]];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Variant,
    Other,
}

type Fields = BTreeMap<String, Kind>;

pub(in crate::inspect) fn fields(world: &World, bounds: Option<Bounds>) -> Json {
    let (schemas, mut fields, mut mixes) =
        (descriptive_components(world), Fields::new(), BTreeMap::new());
    for schema in world.components().into_iter().filter(|schema| !schema.is_hidden()) {
        for leaf in schema.leaves() {
            let kind = match leaf.shape {
                Shape::Integer { .. } | Shape::F32 | Shape::F64 => Kind::Number,
                Shape::Enum(_) => Kind::Variant,
                _ => Kind::Other,
            };
            fields.insert(field_name(schema.name(), &leaf.path), kind);
        }
    }
    gather_all_kept(world, &mut fields);
    for entity in some_entities(world) {
        let mut mix = Vec::new();
        each_component(world, entity, &schemas, |name| mix.push(name.to_owned()));
        *mixes.entry(mix).or_insert(0usize) += 1;
    }

    let vectors = vectors(&fields);
    let called = |word| vectors.iter().find(|it| it[0].to_lowercase().contains(word));
    let position =
        ["position", "translation", "transform.offset", "location"].into_iter().find_map(called);
    let position = position.or_else(|| {
        let carriers = |vector: &&[String; 2]| -> usize {
            let is_its = |name: &String| vector[0].split('.').next() == Some(name);
            mixes.iter().filter(|(mix, _)| mix.iter().any(is_its)).map(|(_, count)| count).sum()
        };
        vectors.iter().filter(|it| it[0].ends_with(".x")).rev().max_by_key(carriers)
    });
    let is_local =
        position.is_some_and(|it| it[0].contains("Transform") && !it[0].contains("Global"));

    let stem = |vector: &[String; 2]| vector[0].strip_suffix(".x").map(String::from);
    let derived = |stem: String| ["direction", "length"].map(|what| format!("{stem}:{what}"));
    let variant = fields.iter().find(|(_, kind)| **kind == Kind::Variant).map(|it| it.0.clone());
    let motion = called("velocity").filter(|_| mixes.len() == 1).and_then(stem).map(|stem| {
        let is_flat = !fields.contains_key(&format!("{stem}.z"));
        format!("{stem}:{}", if is_flat { "direction" } else { "length" })
    });
    // A small whole number that all entities have is often their kind.
    let kind = schemas.iter().filter(|_| mixes.len() == 1).find_map(|schema| {
        let leaf = schema
            .leaves()
            .iter()
            .find(|it| matches!(it.shape, Shape::Integer { bytes: 1, .. }))?;
        Some(field_name(schema.name(), &leaf.path))
    });
    let depth =
        position.and_then(stem).map(|it| format!("{it}.z")).filter(|it| fields.contains_key(it));
    let cells = position.zip(bounds).map(|(position, bounds)| cells(world, position, bounds));
    let mut colours: Vec<_> = fields.keys().cloned().collect();
    colours.extend(vectors.iter().filter_map(stem).flat_map(derived));
    colours.sort_unstable();
    json!({
        "numbers": Json::from_iter(fields.iter().filter(|it| *it.1 == Kind::Number).map(|it| &**it.0)),
        "colours": colours,
        "grids": Json::from_iter(world.held::<Field>().into_iter().map(|it| it.0)),
        "cells": cells.unwrap_or_default(),
        "networks": Json::from_iter(layers(world).into_iter().map(Schema::name)),
        "has_hierarchy": world.entities().any(|it| world.hierarchy().parent(it).is_some()),
        "suggested": {
            "x": position.map(|it| &it[0]),
            "y": position.map(|it| &it[1]),
            "z": depth,
            "colour": variant.or(motion).or(kind),
            "relative": is_local,
            "y_down": position.is_some_and(|it| it[1].ends_with("offsetY")),
        },
    })
}

fn some_entities(world: &World) -> impl Iterator<Item = Entity> {
    world.entities().step_by(world.len().div_ceil(LOOKED_AT).max(1))
}

/// The numbers of those components that one entity in each cell of the box has, while others move over them.
fn cells(world: &World, position: &[String; 2], bounds: Bounds) -> Vec<Json> {
    let [Some(x), Some(y)] = position.each_ref().map(|it| FieldReader::known(world, it)) else {
        return Vec::new();
    };
    let (mut cell, size) = (PairReader([x, y]), bounds.high - bounds.low);
    let is_cell = |schema: &&Schema| {
        let has = |&entity: &Entity| world.view(entity).is_ok_and(|view| view.has(schema));
        let mut seen = BTreeSet::new();
        let is_alone = |at: [f64; 2]| {
            at.iter().all(|it| it.fract() == 0.0) && seen.insert(at.map(f64::to_bits))
        };
        // The sample rules out most components, so that few have to be counted.
        let fills = |count: f64, slack: f64| (count / (size.x * size.y) - 1.0).abs() <= slack;
        some_entities(world).filter(has).filter_map(|it| cell.read(world, it)).all(is_alone)
            && fills(seen.len() as f64 * world.len().div_ceil(LOOKED_AT) as f64, 0.3)
            && Some(world.entities().filter(has).count())
                .is_some_and(|it| it < world.len() && fills(it as f64, 0.05))
    };
    let mut all = Vec::new();
    for schema in descriptive_components(world).into_iter().filter(is_cell) {
        let numbers = schema
            .leaves()
            .iter()
            .filter(|it| matches!(it.shape, Shape::Integer { .. } | Shape::F32 | Shape::F64));
        all.extend(numbers.map(
            |it| json!({"component": schema.name(), "field": field_name(schema.name(), &it.path)}),
        ));
    }
    all
}

/// The plain values that a file held and the program does not know.
pub(super) fn kept_fields(world: &World) -> Vec<String> {
    let mut fields = Fields::new();
    gather_all_kept(world, &mut fields);
    fields.into_keys().collect()
}

fn gather_all_kept(world: &World, fields: &mut Fields) {
    for view in some_entities(world).filter_map(|it| world.view(it).ok()) {
        view.kept().into_iter().for_each(|(name, value)| gather_kept(name, value, fields));
    }
}

fn gather_kept(name: String, value: &Value, fields: &mut Fields) {
    match value {
        Value::Map(entries) => {
            entries.iter().for_each(|(key, it)| gather_kept(format!("{name}.{key}"), it, fields));
        }
        // A longer list is no vector or colour.
        Value::List(items) if items.len() <= 4 => {
            (0..).zip(items).for_each(|(at, it)| gather_kept(format!("{name}.{at}"), it, fields));
        }
        _ => match cell_of_value(value) {
            Some(Cell::Number(_)) => _ = fields.insert(name, Kind::Number),
            Some(Cell::Word(_)) => _ = fields.entry(name).or_insert(Kind::Other),
            None => {}
        },
    }
}

/// The pairs of numbers that are named like two axes.
fn vectors(fields: &Fields) -> Vec<[String; 2]> {
    let is_number = |name: &String| fields.get(name) == Some(&Kind::Number);
    let pair = |name: &String| {
        let (stem, last) = name.rsplit_once('.')?;
        let axes = AXES.iter().find(|axes| axes[0] == last)?;
        Some(axes.map(|axis| format!("{stem}.{axis}"))).filter(|it| it.iter().all(is_number))
    };
    fields.keys().filter_map(pair).collect()
}
