//! Where two worlds differ, in all that the state hash covers.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rayon::prelude::*;

use super::{Schema, State};
use crate::access::ResourceRef;
use crate::base::fields::{Decoder, Encoder, Spelling, ToValue, Value};
use crate::base::{Entity, Key};
use crate::storage::ComponentId;

/// The first place in which two worlds differ. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The key of the entity, or `None` for a resource.
    pub entity: Option<Key>,
    /// The name of the component or resource, or one of `Enabled`, `Disabled`, `Muted`, `Tags`, `Parent`,
    /// `Next sibling` and `Timers<Event>`. It is empty if only one world has the entity.
    pub component: String,
    /// The path to the field. It is empty if only one world has the component, or if that has no fields.
    pub field: String,
    /// What each world has there, if anything. A reference is its target's key.
    pub values: [Option<Value>; 2],
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entity, component, field, values } = self;
        let owner =
            entity.map_or("the resource".into(), |Key(key)| format!("entity with key {key}"));
        if component.is_empty() {
            return write!(
                f,
                "only the {} world has an {owner}",
                if values[0].is_some() { "first" } else { "second" }
            );
        }
        let [ours, theirs] =
            values.each_ref().map(|it| it.as_ref().map_or("missing".into(), Value::to_string));
        let (colon, dot) =
            (if entity.is_some() { ":" } else { "" }, if field.is_empty() { "" } else { "." });
        write!(
            f,
            "{owner}{colon} `{component}{dot}{field}` is {ours} in the first world and {theirs} in the second"
        )
    }
}

type Parts = BTreeMap<String, Value>;

impl State {
    /// Compares entities in the order of their keys, their components by name, then the resources, and then
    /// the timers.
    pub(crate) fn first_difference(&self, other: &Self) -> Option<Difference> {
        let [ours, theirs] = [self, other].map(Self::hashes_by_key);
        let same = ours.iter().zip(&theirs).take_while(|(a, b)| (a.0, a.1) == (b.0, b.1)).count();
        let (a, b) = (ours.get(same), theirs.get(same));
        let Some(key) = a.into_iter().chain(b).map(|it| it.0).min() else {
            return self.compare(None, [self, other].map(Self::resource_values)).or_else(|| {
                let [ours, theirs] = [self, other].map(Self::timer_values);
                let keys = BTreeSet::from_iter(ours.keys().chain(theirs.keys()));
                let of = |all: &BTreeMap<_, Parts>, key| all.get(key).cloned().unwrap_or_default();
                keys.into_iter()
                    .find_map(|key| self.compare(Some(*key), [of(&ours, key), of(&theirs, key)]))
            });
        };
        match [a, b].map(|it| it.filter(|it| it.0 == key)) {
            [Some(a), Some(b)] => {
                let found =
                    self.compare(Some(key), [self.entity_values(a.2), other.entity_values(b.2)]);
                // Two types of one name can hold equal values and yet hash differently.
                found.or(Some(Difference::at(Some(key), "types", String::new(), [None, None])))
            }
            present => Some(Difference::at(
                Some(key),
                "",
                String::new(),
                present.map(|it| it.map(|_| Value::Null)),
            )),
        }
    }

    fn compare(&self, entity: Option<Key>, parts: [Parts; 2]) -> Option<Difference> {
        let names = parts.iter().flat_map(Parts::keys);
        let name = names.filter(|&name| parts[0].get(name) != parts[1].get(name)).min()?;
        let resources = self.core.all_resources().map(|it| it.declaration.schema());
        let mut schemas =
            self.components().into_iter().filter(|_| entity.is_some()).chain(resources);
        let shape = schemas.find(|schema| schema.name() == name).map(Schema::shape);
        let (mut values, mut path) = (parts.each_ref().map(|parts| parts.get(name)), Vec::new());
        while let [Some(a), Some(b)] = values
            && let Some(step) = first_differing_part(a, b)
        {
            values = [a, b].map(|value| value.position(&step).map(|position| value.part(position)));
            path.push(step);
        }
        let field = shape
            .map_or_else(|| path.clone(), |shape| shape.respell(&path, Spelling::Names))
            .join(".");
        Some(Difference::at(entity, name, field, values.map(Option::<&Value>::cloned)))
    }

    fn hashes_by_key(&self) -> Vec<(Key, u64, Entity)> {
        let mut all = Vec::with_capacity(self.core.storage.entities.len());
        for table in &self.core.storage.tables {
            let rows = self.row_hashes(table).zip(table.keys()).zip(table.entities());
            all.par_extend(rows.map(|((hash, &key), &entity)| (key, hash, entity)));
        }
        all.par_sort_unstable();
        all
    }

    /// A value that cannot be encoded stands as the reason.
    fn keyed_value(&self, schema: &Schema, encode: impl FnOnce(&mut Encoder<'_>)) -> Value {
        let key_of = |entity| self.core.storage.key(entity).map(|key| key.0);
        let decode = |bytes: Vec<u8>| {
            ToValue::naming(&key_of).value(schema.shape(), &mut Decoder::new(&bytes))
        };
        Encoder::run(encode).and_then(decode).unwrap_or_else(|fault| fault.to_string().into())
    }

    fn resource_values(&self) -> Parts {
        let value = |it: ResourceRef<'_>| {
            (it.name.into(), self.keyed_value(it.declaration.schema(), |out| it.value.encode(out)))
        };
        self.core.all_resources().map(value).collect()
    }

    /// For each recipient and type of event: the steps left until each timer, with its event.
    fn timer_values(&self) -> BTreeMap<Key, Parts> {
        let mut all = BTreeMap::<Key, Parts>::new();
        for (event, calendar) in self.calendars() {
            let schema = self.core.storage.registry.event(event).schema();
            for (due, recipient, events, index) in calendar.timers() {
                let steps_left = due.saturating_sub(self.core.steps).into();
                let event = self.keyed_value(schema, |out| events.encode_payload(index, out));
                let timers =
                    all.entry(recipient).or_default().entry(format!("Timers<{}>", schema.name()));
                if let Value::List(timers) = timers.or_insert(Value::List(Vec::new())) {
                    timers.push(Value::Map(vec![
                        ("steps_left".into(), steps_left),
                        ("event".into(), event),
                    ]));
                }
            }
        }
        all
    }

    fn entity_values(&self, entity: Entity) -> Parts {
        let (storage, at) =
            (&self.core.storage, self.core.storage.entities.slot(entity.index()).location);
        let (table, mut parts) =
            (storage.table(at.table), Parts::from_iter(self.attribute_values(entity)));
        if self.is_left_root(entity) {
            parts.insert("Enabled".into(), false.into());
        }
        for component in table.components().filter(|&it| it != ComponentId::KEY) {
            let schema = storage.registry.component(component).declaration.schema();
            let value = self.keyed_value(schema, |out| {
                self.core.encode(table.id, component, at.row()..at.row() + 1, out)
            });
            parts.insert(schema.name().into(), value);
        }
        let next = storage.tree.next_sibling(entity.index()).map(|slot| storage.entities.at(slot));
        for (name, relative) in [("Parent", storage.parent(entity)), ("Next sibling", next)] {
            parts.extend(
                relative
                    .and_then(|it| self.core.storage.key(it))
                    .map(|key| (name.into(), key.0.into())),
            );
        }
        parts
    }
}

impl Difference {
    fn at(entity: Option<Key>, component: &str, field: String, values: [Option<Value>; 2]) -> Self {
        Self { entity, component: component.into(), field, values }
    }
}

/// The step to it, if both are lists, or maps that share a name.
fn first_differing_part(a: &Value, b: &Value) -> Option<String> {
    match (a, b) {
        (Value::List(a), Value::List(b)) => {
            Some(a.iter().zip(b).take_while(|(a, b)| a == b).count().to_string())
        }
        (Value::Map(a), Value::Map(b))
            if a.len() + b.len() != 2 || a.first().map(|it| &it.0) == b.first().map(|it| &it.0) =>
        {
            let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
            a.get(same).into_iter().chain(b.get(same)).map(|(name, _)| name.clone()).min()
        }
        _ => None,
    }
}
