//! Reading a field, named as in `Position.x`, of many entities: of a known component or a kept one.

use throng::{Entity, LeafReader, Scalar, Schema, Shape, Value, World};

use crate::inspect::protocol::Refusal;
use crate::io::words::quoted;

/// What a field holds, as far as a picture can show it.
#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Number(f64),
    Word(&'a str),
}

pub(super) enum FieldReader {
    Known { schema: &'static Schema, reader: LeafReader, leaf: usize },
    Kept(String),
}

/// A leaf's name among all fields.
pub(super) fn field_name(component: &str, path: &str) -> String {
    if path.is_empty() { component.into() } else { format!("{component}.{path}") }
}

/// The words that a leaf of this shape can hold, if it says.
pub(super) fn words(shape: &Shape) -> Vec<&str> {
    match shape {
        Shape::Bool => vec!["false", "true"],
        Shape::Enum(choice) => choice.variants.iter().map(|it| &*it.name).collect(),
        _ => Vec::new(),
    }
}

impl FieldReader {
    pub(super) fn new(world: &World, field: &str) -> Result<Self, Refusal> {
        if let Some(known) = Self::known(world, field) {
            return Ok(known);
        }
        match world.entities().any(|entity| kept(world, entity, field).is_some()) {
            true => Ok(Self::Kept(field.into())),
            false => Err(Refusal::bad(format!("no entity has the field {}", quoted(field)))),
        }
    }

    pub(super) fn known(world: &World, field: &str) -> Option<Self> {
        world.components().into_iter().find_map(|schema| {
            let mut names =
                schema.leaves().iter().map(|leaf| field_name(schema.name(), &leaf.path));
            let leaf = names.position(|name| name == field)?;
            Some(Self::Known { schema, reader: LeafReader::new(schema), leaf })
        })
    }

    pub(super) fn words(&self) -> Vec<&'static str> {
        let Self::Known { schema, leaf, .. } = self else { return Vec::new() };
        words(&schema.leaves()[*leaf].shape)
    }

    /// `visit` is not called if the entity lacks the field.
    pub(super) fn read(&mut self, world: &World, entity: Entity, mut visit: impl FnMut(Cell)) {
        match self {
            Self::Known { reader, leaf, .. } => {
                let _ = reader.read(world, entity, |position, scalar| {
                    (position == *leaf).then(|| cell(scalar)).flatten().map(&mut visit);
                });
            }
            Self::Kept(field) => _ = kept(world, entity, field).and_then(cell_of_value).map(visit),
        }
    }

    pub(super) fn number(&mut self, world: &World, entity: Entity) -> Option<f64> {
        let mut found = None;
        self.read(world, entity, |cell| found = cell.number());
        found
    }
}

/// Two numbers, such as a position.
pub(super) struct PairReader(pub(super) [FieldReader; 2]);

impl PairReader {
    pub(super) fn read(&mut self, world: &World, entity: Entity) -> Option<[f64; 2]> {
        match &mut self.0 {
            [
                FieldReader::Known { schema, reader, leaf: x },
                FieldReader::Known { schema: other, leaf: y, .. },
            ] if std::ptr::eq(*schema, *other) => {
                let mut found = [None; 2];
                let visit = |leaf, scalar: Scalar| {
                    for axis in [0, 1].into_iter().filter(|&axis| [*x, *y][axis] == leaf) {
                        found[axis] = cell(scalar).and_then(Cell::number);
                    }
                };
                reader.read(world, entity, visit).ok()?;
                Some([found[0]?, found[1]?])
            }
            [x, y] => Some([x.number(world, entity)?, y.number(world, entity)?]),
        }
    }
}

impl Cell<'_> {
    pub(super) fn number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }
}

pub(super) fn kept<'a>(world: &'a World, entity: Entity, field: &str) -> Option<&'a Value> {
    world.view(entity).ok()?.kept().into_iter().find_map(|(name, value)| {
        let rest = field.strip_prefix(&name)?;
        if rest.is_empty() { Some(value) } else { value.get(rest.strip_prefix('.')?) }
    })
}

/// A list counts as its length, and a variant as its name.
pub(super) fn cell(scalar: Scalar<'_>) -> Option<Cell<'_>> {
    Some(match scalar {
        Scalar::Bool(truth) => Cell::Word(if truth { "true" } else { "false" }),
        Scalar::Signed(whole) => Cell::Number(whole as f64),
        Scalar::Unsigned(whole) => Cell::Number(whole as f64),
        Scalar::F32(real) => Cell::Number(real.into()),
        Scalar::F64(real) => Cell::Number(real),
        Scalar::Text(text) => Cell::Word(text),
        Scalar::Entity(entity) => Cell::Number(entity.index().into()),
        Scalar::Other(Value::List(items)) => Cell::Number(items.len() as f64),
        Scalar::Other(Value::Map(entries)) => Cell::Word(&entries.first()?.0),
        _ => return None,
    })
}

pub(super) fn cell_of_value(value: &Value) -> Option<Cell<'_>> {
    match value {
        Value::Bool(truth) => cell(Scalar::Bool(*truth)),
        Value::Number(number) => Some(Cell::Number(number.as_f64())),
        _ => value.as_str().map(Cell::Word),
    }
}
