//! One item of `Entities` or `Templates`.

use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::refuse;
use super::text::Node;
use crate::base::fields::{Fields, Value};
use crate::base::{Error, Result, nearest, quoted, suggestion};

/// The keys of an item that say where it stands. Every other one is a *part*, which an instance inherits.
pub(super) const OWN_KEYS: [&str; 5] = ["Entity", "Parent", "Template", "Without", TIMEFALL];
/// Timefall's form of the hierarchy.
const TIMEFALL: &str = "RelationshipComponent";

/// A checkpoint holds templates in this encoding.
#[derive(Clone, Debug, Default, Fields)]
pub(super) struct Item {
    pub(super) id: u64,
    pub(super) parent: Option<u64>,
    pub(super) template: Option<u64>,
    /// What it does not inherit: parts by name, and the template's children by id.
    pub(super) without: (Vec<String>, Vec<u64>),
    pub(super) parts: Vec<(String, Node)>,
    /// Children in their order, as Timefall gives them.
    #[field(cache)]
    pub(super) children: Vec<u64>,
    #[field(cache)]
    pub(super) line: u32,
}

/// Finds the templates of a scene.
pub(super) struct Templates<'a> {
    all: Vec<&'a Item>,
    /// Positions in `all`.
    by_id: FxHashMap<u64, usize>,
    /// The roots. `None` if several have the name.
    by_name: FxHashMap<&'a str, Option<u64>>,
    children: FxHashMap<u64, Vec<&'a Item>>,
}

impl<'a> Templates<'a> {
    pub(super) fn new(items: impl IntoIterator<Item = &'a Item>) -> Self {
        let (all, by_id, by_name, children) = Default::default();
        let mut known = Self { all, by_id, by_name, children };
        for item in items {
            known.by_id.insert(item.id, known.all.len());
            known.all.push(item);
            match (item.parent, item.name()) {
                (Some(parent), _) => known.children.entry(parent).or_default().push(item),
                (None, Some(name)) => {
                    _ = known
                        .by_name
                        .entry(name)
                        .and_modify(|id| *id = None)
                        .or_insert(Some(item.id))
                }
                (None, None) => {}
            }
        }
        known
    }

    pub(super) fn get(&self, id: u64) -> Option<&'a Item> {
        self.position(id).map(|position| self.at(position))
    }

    pub(super) fn position(&self, id: u64) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    pub(super) fn at(&self, position: usize) -> &'a Item {
        self.all[position]
    }

    pub(super) fn children(&self, id: u64) -> &[&'a Item] {
        self.children.get(&id).map_or(&[], Vec::as_slice)
    }

    /// Its name if that is enough, and else its id.
    pub(super) fn reference(&self, id: u64) -> Value {
        let name = self
            .get(id)
            .and_then(Item::name)
            .filter(|name| self.by_name.get(name) == Some(&Some(id)));
        name.map_or(id.into(), Value::from)
    }

    /// The inverse of `reference`.
    pub(super) fn find(&self, reference: &Value) -> Result<u64, String> {
        let by_id = as_id(reference).filter(|id| self.by_id.contains_key(id));
        let by_name = reference.spelling().and_then(|name| self.by_name.get(name));
        match (by_id, by_name) {
            (Some(id), _) if by_name.is_none() || reference.as_str().is_none() => Ok(id),
            (_, Some(&Some(id))) => Ok(id),
            (_, Some(None)) => Err(format!(
                "several templates are called {}; give the id of one",
                reference.summary()
            )),
            (_, None) => {
                let mut names: Vec<&str> = self.by_name.keys().copied().collect();
                names.sort_unstable();
                let hint = suggestion(reference.as_str().and_then(|name| nearest(name, names)));
                Err(format!("there is no template {}{hint}", reference.summary()))
            }
        }
    }
}

pub(super) fn two_parents(first: u64, second: u64) -> String {
    format!("it is given two parents, {first} and {second}")
}

fn as_id(value: &Value) -> Option<u64> {
    value.number()?.as_integer()
}

impl Item {
    /// Without `templates`, it is one itself.
    pub(super) fn parse(node: Node, templates: Option<&Templates<'_>>) -> Result<Self> {
        let id = node.value.get("Entity").ok_or_else(|| match node.value {
            Value::Map(_) => refuse(node.line(), "an item has no `Entity`; give it a 64-bit id"),
            _ => refuse(node.line(), node.expected("a map with `Entity`")),
        })?;
        let wrong =
            || format!("`Entity`: expected an id from 0 to {}, found {}", u64::MAX, id.summary());
        let id = as_id(id).ok_or_else(|| refuse(node.line_of(&["Entity".into()]), wrong()))?;
        let mut item = Self { id, line: node.line(), ..Self::default() };
        for (key, node) in node.into_entries("a map")? {
            let line = node.line();
            match OWN_KEYS.contains(&&*key) {
                true => item
                    .take(&key, node, templates)
                    .map_err(|cause| item.refuse(line, format_args!("`{key}`: {cause}")))?,
                false => item.parts.push((key, node)),
            }
        }
        Ok(item)
    }

    fn take(
        &mut self,
        key: &str,
        mut node: Node,
        templates: Option<&Templates<'_>>,
    ) -> Result<(), String> {
        let id = |value: &Value| {
            as_id(value)
                .ok_or_else(|| format!("expected an entity's id, found {}", value.summary()))
        };
        match (key, &node.value, templates) {
            ("Entity", ..) | (_, Value::Null, _) => {}
            ("Parent", parent, _) => self.set_parent(id(parent)?)?,
            ("Template", reference, Some(templates)) => {
                self.template = Some(templates.find(reference)?)
            }
            ("Template", _, None) => {
                return Err("a template cannot be an instance of another".into());
            }
            ("Without", Value::List(items), _) => {
                for item in items {
                    match item.as_str().filter(|_| as_id(item).is_none()) {
                        Some(name) => self.without.0.push(name.into()),
                        None => self.without.1.push(id(item)?),
                    }
                }
            }
            (TIMEFALL, Value::Map(_), _) => {
                let [parent, children] =
                    ["Parent", "Children"].map(|it| node.value.remove(it).unwrap_or_default());
                if parent != Value::Null && id(&parent)? != 0 {
                    self.set_parent(id(&parent)?)?;
                }
                if !matches!(children, Value::Null | Value::List(_)) {
                    return Err(format!(
                        "expected a list after `Children`, found {}",
                        children.summary()
                    ));
                }
                self.children = children.parts().map(id).collect::<Result<_, _>>()?;
                if node.value.parts().next().is_some() {
                    self.parts.push((key.into(), Node::at(node.line(), node.value)));
                }
            }
            _ => {
                return Err(node.expected(if key == TIMEFALL {
                    "a map"
                } else {
                    "a list of names and ids"
                }));
            }
        }
        Ok(())
    }

    fn set_parent(&mut self, parent: u64) -> Result<(), String> {
        match self.parent.replace(parent).filter(|&other| other != parent) {
            Some(other) => Err(two_parents(other, parent)),
            None => Ok(()),
        }
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.parts.iter().find(|(key, _)| key == "Name")?.1.value.spelling()
    }

    pub(super) fn refuse(&self, line: u32, cause: impl Display) -> Error {
        let name = self.name().map_or(String::new(), |name| format!(" ({})", quoted(name)));
        refuse(line, format_args!("entity {}{name}: {cause}", self.id))
    }

    pub(super) fn into_value(self, templates: &Templates<'_>) -> Value {
        let (names, children) = &self.without;
        let without = names
            .iter()
            .map(|name| name.as_str().into())
            .chain(children.iter().map(|&id| Value::from(id)));
        let own = [
            Some(self.id.into()),
            self.parent.map(Value::from),
            self.template.map(|id| templates.reference(id)),
            (names.len() + children.len() != 0).then(|| without.collect()),
        ];
        let own =
            OWN_KEYS.into_iter().zip(own).filter_map(|(key, value)| Some((key.into(), value?)));
        Value::Map(own.chain(self.parts.into_iter().map(|(key, node)| (key, node.value))).collect())
    }
}
