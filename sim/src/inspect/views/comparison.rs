//! Comparing a field of many entities with a value that somebody has typed.
//!
//! The value is read as the field's own type, so `0.1` equals an `f32` of 0.1, and a key of 64 bits is exact.

use std::cmp::Ordering;

use throng::{Entity, Key, LeafReader, Scalar, Schema, Shape, Value, World};
use throng_common::digits::parse_count;

use super::field_reader::{Cell, cell, field_name, kept, words};
use super::{fields, name};
use crate::inspect::json::Id;
use crate::io::words::{quoted, unknown};

pub(super) struct Comparison {
    field: Field,
    accepted: &'static [Ordering],
    text: String,
    real: Option<(f64, f32)>,
    whole: Option<i128>,
}

#[derive(Clone)]
enum Field {
    Key,
    Name,
    /// With the leaf's position.
    Known(&'static Schema, usize),
    Kept(String),
}

impl Comparison {
    pub(super) fn new(
        world: &World,
        field: &str,
        accepted: &'static [Ordering],
        value: &str,
    ) -> Result<Self, String> {
        let (name, field) = find_field(world, field)?;
        let comparison = Self::of(field, accepted, value);
        comparison
            .check()
            .map_err(|expected| format!("`{name}`: expected {expected}"))
            .map(|()| comparison)
    }

    /// One for each field that can hold a variant of this name.
    pub(super) fn with_variant(world: &World, word: &str) -> Vec<Self> {
        let has_it = |field: &Field| field.variants().iter().any(|it| is_same(it, word));
        let all = known_fields(world)
            .into_iter()
            .filter(|(_, field)| matches!(field.shape(), Some(Shape::Enum(_))) && has_it(field));
        all.map(|(_, field)| Self::of(field, &[Ordering::Equal], word)).collect()
    }

    pub(super) fn with_name(name: &str) -> Self {
        Self::of(Field::Name, &[Ordering::Equal], name)
    }

    fn of(field: Field, accepted: &'static [Ordering], text: &str) -> Self {
        let whole = text.parse().ok().or_else(|| parse_count(text).map(i128::from));
        let real = text.parse::<f64>().ok().zip(text.parse().ok()).filter(|it| !it.0.is_nan());
        let real = real.or(whole.map(|it| (it as f64, it as f32)));
        Self { field, accepted, text: text.into(), real, whole }
    }

    fn is_ordering(&self) -> bool {
        self.accepted.contains(&Ordering::Less) != self.accepted.contains(&Ordering::Greater)
    }

    /// The error says what was expected.
    fn check(&self) -> Result<(), String> {
        let is_ordering = self.is_ordering();
        let (variants, found) = (self.field.variants(), quoted(&self.text));
        let is_number = match (&self.field, self.field.shape()) {
            (Field::Key, _) => true,
            (Field::Kept(_), _) => is_ordering,
            (_, shape) => matches!(
                shape,
                Some(Shape::Integer { .. } | Shape::F32 | Shape::F64 | Shape::List { .. })
            ),
        };
        match self.field.shape() {
            _ if is_number => self.real.map(drop).ok_or_else(|| format!("a number, found {found}")),
            Some(Shape::Map(..)) => {
                Err("a number, a word or a list to compare, but this is a map".into())
            }
            _ if is_ordering => Err("= or !=, since it holds no number".into()),
            Some(Shape::Entity) if self.text.parse::<Id>().is_err() => {
                Err(format!("an id such as 12v1, found {found}"))
            }
            _ if variants.is_empty() || variants.iter().any(|it| is_same(it, &self.text)) => Ok(()),
            _ => Err(format!("one of {}, found {found}", variants.join(", "))),
        }
    }

    /// A test of entities, for one thread. One that lacks the field does not pass, whatever the operator.
    pub(super) fn tester<'a>(&'a self, world: &'a World) -> Box<dyn FnMut(Entity) -> bool + 'a> {
        match &self.field {
            Field::Key => Box::new(|it| {
                world.key(it).is_some_and(|key| self.accepts(Scalar::Unsigned(key.0.into())))
            }),
            Field::Name => {
                Box::new(|it| name(world, it).is_some_and(|name| self.accepts(Scalar::Text(name))))
            }
            Field::Kept(field) => {
                Box::new(|it| kept(world, it, field).is_some_and(|it| self.accepts(scalar(it))))
            }
            &Field::Known(schema, wanted) => {
                let mut reader = LeafReader::new(schema);
                Box::new(move |entity| {
                    let mut passes = false;
                    let _ = reader.read(world, entity, |leaf, it| {
                        passes |= leaf == wanted && self.accepts(it)
                    });
                    passes
                })
            }
        }
    }

    fn accepts(&self, value: Scalar) -> bool {
        let equal_or_not = |is_equal| Some(if is_equal { Ordering::Equal } else { Ordering::Less });
        let outcome = match (value, self.whole) {
            (Scalar::Signed(own), Some(whole)) => Some(own.cmp(&whole)),
            (Scalar::Unsigned(own), Some(whole)) => {
                Some(i128::try_from(own).map_or(Ordering::Greater, |it| it.cmp(&whole)))
            }
            (Scalar::F32(own), _) => self.real.and_then(|it| own.partial_cmp(&it.1)),
            (Scalar::Entity(own), _) => {
                equal_or_not(self.text.parse().is_ok_and(|Id(it)| it == own))
            }
            _ => match cell(value) {
                Some(Cell::Number(own)) => self.real.and_then(|it| own.partial_cmp(&it.0)),
                Some(Cell::Word(own)) if !self.is_ordering() => {
                    equal_or_not(is_same(own, &self.text))
                }
                _ => None,
            },
        };
        outcome.is_some_and(|it| self.accepted.contains(&it))
    }
}

impl Field {
    fn shape(&self) -> Option<&'static Shape> {
        if let &Self::Known(schema, leaf) = self {
            Some(&schema.leaves()[leaf].shape)
        } else {
            None
        }
    }

    fn variants(&self) -> Vec<&'static str> {
        self.shape().map(words).unwrap_or_default()
    }
}

fn scalar(value: &Value) -> Scalar<'_> {
    match value {
        Value::Bool(truth) => Scalar::Bool(*truth),
        Value::Number(it) => it.as_integer().map_or(Scalar::F64(it.as_f64()), Scalar::Signed),
        Value::Text(text) => Scalar::Text(text),
        other => Scalar::Other(other),
    }
}

/// Whatever the case.
fn is_same(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        a.eq_ignore_ascii_case(b)
    } else {
        a.to_lowercase() == b.to_lowercase()
    }
}

fn known_fields(world: &World) -> Vec<(String, Field)> {
    let mut all = vec![("Key".into(), Field::Key), ("Name".into(), Field::Name)];
    for schema in world.components() {
        if !schema.is_hidden() && schema != Schema::of::<Key>() && schema.name() != "Name" {
            let leaves = schema.leaves().iter().enumerate();
            all.extend(leaves.map(|(at, leaf)| {
                (field_name(schema.name(), &leaf.path), Field::Known(schema, at))
            }));
        }
    }
    all
}

/// By its whole name, or else by its beginning or its end if only one has that: `Grass` or `age`.
fn find_field(world: &World, typed: &str) -> Result<(String, Field), String> {
    let mut all = known_fields(world);
    all.extend(
        fields::kept_fields(world).into_iter().map(|name| (name.clone(), Field::Kept(name))),
    );
    let lower = typed.to_lowercase();
    let rules: [&dyn Fn(&str) -> bool; 4] = [
        &|name| name == typed,
        &|name| is_same(name, typed),
        &|name| name.to_lowercase().starts_with(&format!("{lower}.")),
        &|name| name.to_lowercase().ends_with(&format!(".{lower}")),
    ];
    for fits in rules {
        match &Vec::from_iter(all.iter().filter(|(name, _)| fits(name)))[..] {
            [] => {}
            [only] => return Ok((*only).clone()),
            several => {
                let names = Vec::from_iter(several.iter().map(|it| &*it.0)).join(", ");
                return Err(format!(
                    "{} can mean several fields; name one of {names}",
                    quoted(typed)
                ));
            }
        }
    }
    // The list of kept fields is made from a sample.
    match world.entities().any(|entity| kept(world, entity, typed).is_some()) {
        true => Ok((typed.into(), Field::Kept(typed.into()))),
        false => Err(unknown("field", typed, &Vec::from_iter(all.iter().map(|it| &*it.0)))),
    }
}
