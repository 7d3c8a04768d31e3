//! What the parts of an item stand for in this program.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::item::Item;
use super::text::Node;
use crate::base::fields::{Fault, FromValue, Value, Values};
use crate::base::{Entity, Error, Result};
use crate::persist::Schema;
use crate::persist::schema::{self, Kept, Unknowns};
use crate::storage::TypeKind;

/// The parts that are not components.
pub(super) const ATTRIBUTE_KEYS: [&str; 4] = ["Enabled", "Tags", "Disabled", "Muted"];

/// A part of an entity, and the item that gives it.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub(super) item: &'a Item,
    pub(super) key: &'a str,
    pub(super) node: &'a Node,
    pub(super) schema: Option<&'static Schema>,
}

/// Looks up each key once.
#[derive(Default)]
pub(super) struct Keys(FxHashMap<String, Option<&'static Schema>>);

impl Keys {
    pub(super) fn schema(&mut self, key: &str) -> Result<Option<&'static Schema>> {
        if let Some(&known) = self.0.get(key) {
            return Ok(known);
        }
        let found = schema::find(TypeKind::Component, schema::unversioned(key).0)?
            .filter(|_| !ATTRIBUTE_KEYS.contains(&key));
        Ok(*self.0.entry(key.into()).or_insert(found))
    }

    /// What an override has in common with the part that it replaces.
    fn name<'a>(&mut self, key: &'a str) -> Result<&'a str> {
        Ok(self.schema(key)?.map_or(schema::unversioned(key).0, Schema::name))
    }

    /// An item's own parts, by today's names.
    fn own<'a>(&mut self, item: &'a Item) -> Result<BTreeMap<&'a str, Part<'a>>> {
        let mut parts = BTreeMap::new();
        for (key, node) in &item.parts {
            if let Some(other) =
                parts.insert(self.name(key)?, Part { item, key, node, schema: self.schema(key)? })
            {
                return Err(item.refuse(
                    node.line(),
                    format_args!("`{}` and `{key}` are one component", other.key),
                ));
            }
        }
        Ok(parts)
    }

    /// Those that an entity inherits from its template, and those of its own item.
    pub(super) fn all<'a>(
        &mut self,
        item: Option<&'a Item>,
        template: Option<&'a Item>,
    ) -> Result<BTreeMap<&'a str, Part<'a>>> {
        let mut parts =
            template.map(|template| self.own(template)).transpose()?.unwrap_or_default();
        if let Some(item) = item {
            for key in &item.without.0 {
                parts.remove(self.name(key)?);
            }
            parts.append(&mut self.own(item)?);
        }
        Ok(parts)
    }
}

impl Part<'_> {
    /// Appends a known component to `values`, and returns its unknown fields.
    pub(super) fn read(
        self,
        schema: &Schema,
        entity_of: &dyn Fn(u64) -> Option<Entity>,
        values: &mut dyn Values,
        unknowns: &mut Unknowns,
    ) -> Result<Vec<Kept>> {
        let refuse = |fault: Fault| {
            self.item.refuse(self.node.line_of(fault.path()), schema.explain(&fault))
        };
        let value = schema
            .migrate(Cow::Borrowed(&self.node.value), schema::unversioned(self.key).1)
            .map_err(refuse)?;
        let mut reader = FromValue::from_scene(entity_of);
        schema.read_into(&mut reader, &value, values).map_err(refuse)?;
        let line = |path: &[String]| some_line(self.node.line_of(path));
        Ok(reader
            .unknown_fields
            .into_iter()
            .filter_map(|field| {
                unknowns.note_field((TypeKind::Component, schema.name()), field, line)
            })
            .collect())
    }

    pub(super) fn keep(self, unknowns: &mut Unknowns) -> Kept {
        unknowns.note_type(
            TypeKind::Component,
            schema::unversioned(self.key).0,
            some_line(self.node.line()),
        );
        Kept {
            component: self.key.into(),
            path: Vec::new(),
            value: self.node.value.clone(),
            from_checkpoint: false,
        }
    }

    pub(super) fn refuse(self, cause: impl std::fmt::Display) -> Error {
        self.item.refuse(self.node.line(), format_args!("`{}`: {cause}", self.key))
    }

    /// A list of names, or one by itself.
    pub(super) fn names(&self) -> Result<Vec<&str>> {
        let value = &self.node.value;
        let names = match value {
            Value::Null | Value::List(_) => value.parts().map(Value::spelling).collect(),
            _ => value.spelling().map(|name| vec![name]),
        };
        names.ok_or_else(|| self.refuse(self.node.expected("a list of names")))
    }
}

fn some_line(line: u32) -> Option<usize> {
    (line != 0).then_some(line as usize)
}
