//! Keeping what is spelled like a number on its way into JSON.
//!
//! In YAML `007` is a number to a field that takes one, and a name to one that takes text. JSON has no such
//! spelling, so it must become either `7` or `"007"`. A field that takes a number also reads the second.

use super::parts::Keys;
use crate::base::Entity;
use crate::base::fields::{FromValue, Number, Value};
use crate::persist::Schema;

/// The parts that hold nothing but names.
const NAMES: [&str; 5] = ["Name", "ImportedId", "Tags", "Disabled", "Muted"];

/// Quotes what would mean something else in JSON, in an item's part.
pub(super) fn keep_spellings(key: &str, value: &mut Value, keys: &mut Keys) {
    if NAMES.contains(&key) && !matches!(value, Value::Map(_)) {
        return respell(value, &|number| Some(number.as_str().into()));
    } else if !has_other_spelling(value) {
        return;
    }
    let mut as_json = value.clone();
    respell(&mut as_json, &|number| number.as_json().parse().ok());
    let schema = keys.schema(key).ok().flatten();
    match [&*value, &as_json].map(|it| meaning(schema?, it)) {
        [Some(before), Some(after)] if before.0 != after.0 => {
            respell(value, &|it| is_spelled_otherwise(it).then(|| it.as_str().into()));
        }
        [Some((_, true)), Some(_)] => {}
        _ => keep_whole_numbers(value),
    }
}

/// Where no type tells: `007`, `0x1F` and `+44` may well be names, and `.5` is a number.
pub(super) fn keep_whole_numbers(value: &mut Value) {
    let may_be_a_name = |it: &Number| is_spelled_otherwise(it) && !it.as_str().contains('.');
    respell(value, &|it| may_be_a_name(it).then(|| it.as_str().into()));
}

/// The encoding of what a value loads as, and whether the type knows all its fields.
fn meaning(schema: &Schema, value: &Value) -> Option<(Vec<u8>, bool)> {
    let mut reader = FromValue::from_scene(&Entity::from_bits);
    Some((reader.encode(schema.shape(), value).ok()?, reader.unknown_fields.is_empty()))
}

fn is_spelled_otherwise(number: &Number) -> bool {
    number.as_json() != number.as_str()
}

fn has_other_spelling(value: &Value) -> bool {
    matches!(value, Value::Number(it) if is_spelled_otherwise(it))
        || value.parts().any(has_other_spelling)
}

/// Replaces each number for which there is a `new` value.
fn respell(value: &mut Value, new: &dyn Fn(&Number) -> Option<Value>) {
    match value {
        Value::Number(number) => _ = new(number).map(|new| *value = new),
        Value::List(items) => items.iter_mut().for_each(|item| respell(item, new)),
        Value::Map(entries) => entries.iter_mut().for_each(|(_, it)| respell(it, new)),
        _ => {}
    }
}
