//! Which components are recorded, and the flat columns that their fields make.

use std::ops::Range;

use throng::{Key, Schema, Shape, World};

use crate::formats::column_name;
use crate::io::words::unknown;
use crate::io::{Error, Result};

pub(crate) struct Columns {
    /// Each with the positions of its columns.
    pub(super) components: Vec<(&'static Schema, Range<usize>)>,
    pub(super) all: Vec<Column>,
}

pub(crate) struct Column {
    /// `Position.x`, or `Age` for a component that is one value or none.
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// Whether it holds whole numbers that an `f64` would round.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    pub(crate) is_wide: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Bool,
    Signed,
    Unsigned,
    F32,
    F64,
    /// Also whatever has no other kind, as JSON.
    Text,
}

impl Columns {
    /// The named components in that order, or without names the [usual](Self::usual) ones.
    pub(crate) fn choose(world: &World, names: &[impl AsRef<str>]) -> Result<Self> {
        if names.is_empty() {
            return Self::usual_on_any_rank(world).map(Self::of);
        }
        let find = |name: &str| {
            Schema::named(name).map_err(|error| {
                let usual: Vec<_> = Self::usual(world).map(Schema::name).collect();
                Error::Usage(match error {
                    throng::Error::Value(_) => unknown("component", name, &usual),
                    other => other.to_string(),
                })
            })
        };
        let named = names.iter().map(|name| find(name.as_ref().trim()));
        named.collect::<Result<Vec<_>>>().map(Self::of)
    }

    /// The components that the world has met, except hidden ones and the key, which is `entity`.
    pub(crate) fn usual(world: &World) -> impl Iterator<Item = &'static Schema> {
        let is_usual = |schema: &&Schema| !schema.is_hidden() && *schema != Schema::of::<Key>();
        world.components().into_iter().filter(is_usual)
    }

    /// It is collective.
    fn usual_on_any_rank(world: &World) -> Result<Vec<&'static Schema>> {
        let mut all: Vec<_> = Self::usual(world).collect();
        let own = Vec::from_iter(all.iter().map(|schema| schema.name().to_owned()));
        for name in world.ranks().gather("the components to record", own)?.concat() {
            if all.iter().all(|schema| schema.name() != name) {
                all.push(Schema::named(&name)?);
            }
        }
        all.sort_by_key(|schema| schema.name());
        Ok(all)
    }

    pub(crate) fn of(schemas: impl IntoIterator<Item = &'static Schema>) -> Self {
        let mut columns = Self { components: Vec::new(), all: Vec::new() };
        for schema in schemas {
            if columns.has(schema) {
                continue;
            }
            let start = columns.all.len();
            match schema.leaves() {
                [] => columns.all.push(Column {
                    name: schema.name().into(),
                    kind: Kind::Bool,
                    is_wide: false,
                }),
                leaves => columns
                    .all
                    .extend(leaves.iter().map(|it| Column::of(column_name(schema, it), &it.shape))),
            }
            columns.components.push((schema, start..columns.all.len()));
        }
        columns
    }

    pub(crate) fn has(&self, schema: &Schema) -> bool {
        self.components.iter().any(|&(recorded, _)| recorded == schema)
    }

    pub(crate) fn component_names(&self) -> Vec<String> {
        self.components.iter().map(|(schema, _)| schema.name().into()).collect()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|column| &*column.name)
    }
}

impl Column {
    pub(super) fn of(name: String, shape: &Shape) -> Self {
        let is_wide = matches!(shape, Shape::Integer { bytes: 8, .. } | Shape::Entity);
        Self { name, kind: Kind::of(shape), is_wide }
    }
}

impl Kind {
    /// Small unsigned types are signed here, so that their differences do not wrap in pandas.
    fn of(shape: &Shape) -> Self {
        match shape {
            Shape::Bool => Self::Bool,
            Shape::Integer { signed: false, bytes: 8 } | Shape::Entity => Self::Unsigned,
            Shape::Integer { bytes: ..=8, .. } => Self::Signed,
            Shape::F32 => Self::F32,
            Shape::F64 => Self::F64,
            _ => Self::Text,
        }
    }
}
