//! Entities, values and shapes in JSON.

use std::ops::{Bound, RangeBounds};
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value as Json, json};
use throng::{Entity, Field, Form, Number, Range, Record, Shape, Value};

use crate::io::words::quoted;

/// JavaScript has every whole number up to this one.
const LARGEST_EXACT: u128 = 1 << 53;

/// An entity as messages name it: its slot and its generation, as in `12v1`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Id(pub(super) Entity);

impl FromStr for Id {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (slot, generation) = text.split_once('v')?;
            let [slot, generation] = [slot, generation].map(|it| it.parse::<u32>().ok());
            Entity::from_bits(u64::from(generation?) << 32 | u64::from(slot?))
        };
        parse()
            .map(Self)
            .ok_or_else(|| format!("expected an id such as 12v1, found {}", quoted(text)))
    }
}

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// A number that JavaScript would change becomes a string, which the kernel reads as that number.
pub(super) fn to_json(value: &Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::Bool(truth) => (*truth).into(),
        Value::Number(number) => number_to_json(number),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|(name, it)| (name, to_json(it))).collect(),
    }
}

fn number_to_json(number: &Number) -> Json {
    let digits = number.as_str();
    match (digits.trim_start_matches('-').parse::<u128>(), number.as_f64()) {
        (Ok(..LARGEST_EXACT), real) => (real as i64).into(),
        (Ok(_), _) => digits.into(),
        (Err(_), real) if real.is_finite() => real.into(),
        (Err(_), real) => real.to_string().replace("inf", "Infinity").into(),
    }
}

pub(super) fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(truth) => (*truth).into(),
        Json::Number(it) => Number::parse(&it.to_string()).map_or(Value::Null, Value::Number),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(from_json).collect(),
        Json::Object(entries) => {
            Value::Map(entries.iter().map(|(name, it)| (name.clone(), from_json(it))).collect())
        }
    }
}

pub(super) fn shape_to_json(shape: &Shape) -> Json {
    match shape {
        Shape::Bool => json!({"kind": "bool"}),
        Shape::Integer { signed, bytes } => {
            json!({"kind": "integer", "signed": signed, "bytes": bytes})
        }
        Shape::F32 => json!({"kind": "real", "bytes": 4}),
        Shape::F64 => json!({"kind": "real", "bytes": 8}),
        Shape::Text => json!({"kind": "text"}),
        Shape::Entity => json!({"kind": "entity"}),
        Shape::Option(item) => json!({"kind": "option", "item": shape_to_json(item)}),
        Shape::List { item, len } => {
            json!({"kind": "list", "item": shape_to_json(item), "length": len})
        }
        Shape::Map(key, item) => {
            json!({"kind": "map", "key": shape_to_json(key), "item": shape_to_json(item)})
        }
        Shape::Record(record) => record_to_json(record),
        Shape::Enum(choice) => {
            json!({"kind": "enum", "variants": Json::from_iter(choice.variants.iter().map(record_to_json))})
        }
        Shape::Enclosing(levels) => json!({"kind": "enclosing", "levels": levels}),
        _ => json!({"kind": "any"}),
    }
}

fn record_to_json(record: &Record) -> Json {
    let form = match record.form {
        Form::Tuple => "tuple",
        Form::Transparent => "transparent",
        Form::Vector => "vector",
        _ => "named",
    };
    let field = |Field { name, doc, runtime, range, shape, .. }: &Field| {
        let (range, shape) = (range.map(range_to_json), shape_to_json(shape));
        json!({"name": name, "doc": doc, "runtime": runtime, "range": range, "shape": shape})
    };
    let fields: Json = record.fields.iter().map(field).collect();
    json!({"kind": "record", "name": record.name, "doc": record.doc, "form": form, "fields": fields})
}

fn range_to_json(range: Range) -> Json {
    let [low, high] = [range.start_bound(), range.end_bound()].map(|bound| match bound {
        // No slider could span it.
        _ if range.is_all_finite_numbers() => None,
        Bound::Included(&bound) | Bound::Excluded(&bound) => Some(bound),
        Bound::Unbounded => None,
    });
    json!({"low": low, "high": high, "text": range.to_string()})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_javascript_would_change_travel_as_text() {
        let value = "[-7, 0.1, 9007199254740991, 9007199254740993, -.inf, .nan]".parse().unwrap();
        let expected =
            json!([-7, 0.1, 9007199254740991u64, "9007199254740993", "-Infinity", "NaN"]);
        assert_eq!(to_json(&value), expected);
    }
}
