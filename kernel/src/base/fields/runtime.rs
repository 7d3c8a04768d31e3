//! Carrying run-time-only fields over an edit. Both values are as `ToValue::WHOLE` gives them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::At;
use super::{Form, Record, Shape, Value};

impl Shape {
    /// Gives each run-time-only field of `new` the value that it has in `old`. One that `old` lacks is
    /// left out, and so starts as it does on loading.
    pub(crate) fn keep_runtime(&self, new: &mut Value, old: Option<&Value>) {
        keep(At::root(self), new, old);
    }
}

fn keep(at: At<'_>, new: &mut Value, old: Option<&Value>) {
    match (at.shape, new) {
        (Shape::Option(inner), new) => {
            let old = old.filter(|&old| *old != Value::Null);
            let old = old.map(|old| sole(old, "Some").unwrap_or(old));
            match new {
                Value::Null => {}
                Value::Map(one) if one.len() == 1 && one[0].0 == "Some" => {
                    keep(at.part(inner), &mut one[0].1, old);
                }
                _ => keep(at.part(inner), new, old),
            }
        }
        (Shape::List { item, .. }, Value::List(items)) => {
            let olds: Vec<_> = old.into_iter().flat_map(Value::parts).collect();
            // An item that has only moved takes its run-time fields along.
            let unchanged: FxHashSet<_> = olds.iter().map(ToString::to_string).collect();
            for (position, new) in items.iter_mut().enumerate() {
                if !unchanged.contains(&new.to_string()) {
                    keep(at.part(item), new, olds.get(position).copied());
                }
            }
        }
        (Shape::Map(_, item), new) => {
            let mut old = old.cloned().unwrap_or_default();
            let olds: FxHashMap<_, _> = entries(&mut old).into_iter().collect();
            for (key, new) in entries(new) {
                keep(at.part(item), new, olds.get(&key).map(|old| &**old));
            }
        }
        (Shape::Record(record), new) => keep_fields(&at, record, new, old),
        (Shape::Enum(choice), Value::Map(one)) => {
            if let [(name, new)] = &mut one[..]
                && let Some(variant) = choice.variants.iter().find(|it| it.name == *name)
            {
                keep_fields(&at, variant, new, old.and_then(|old| sole(old, name)));
            }
        }
        _ => {}
    }
}

fn keep_fields(at: &At<'_>, record: &Record, new: &mut Value, old: Option<&Value>) {
    for (position, field) in record.fields.iter().enumerate().rev() {
        let is_whole = record.form == Form::Transparent;
        let old = old.map(|old| if is_whole { old } else { old.part(position) });
        if field.runtime && old.is_none() && record.form == Form::Named {
            new.remove(&field.name);
            continue;
        }
        let new = if is_whole { &mut *new } else { new.part_mut(position) };
        match field.runtime {
            true => *new = old.cloned().unwrap_or_default(),
            false => keep(at.part(&field.shape), new, old),
        }
    }
}

/// The value of a map's only entry, if that has this name.
fn sole<'a>(map: &'a Value, name: &str) -> Option<&'a Value> {
    map.as_single().filter(|&(own, _)| own == name).map(|(_, value)| value)
}

/// A map's values by their keys' text, in either of the forms that it is written in.
fn entries(map: &mut Value) -> Vec<(String, &mut Value)> {
    match map {
        Value::Map(entries) => {
            entries.iter_mut().map(|(key, value)| (key.clone(), value)).collect()
        }
        Value::List(pairs) => {
            pairs.iter_mut().map(|pair| (pair.part(0).to_string(), pair.part_mut(1))).collect()
        }
        _ => Vec::new(),
    }
}
