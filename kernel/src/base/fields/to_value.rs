//! From the encoding to a [`Value`], led by a shape. The shape may come from a file, and be wrong.

use super::shape::At;
use super::{Decoder, Encoder, Fault, Field, Fields, Form, MOST_DEPTH, Record, Shape, Value};
use crate::base::Entity;

/// How values leave the world.
#[derive(Clone, Copy)]
pub(crate) struct ToValue<'a> {
    for_scene: bool,
    /// The number that stands for a reference, if any does.
    id_of: &'a dyn Fn(Entity) -> Option<u64>,
    depth: usize,
}

impl<'a> ToValue<'a> {
    /// With run-time fields, and with references as their bits.
    pub(crate) const WHOLE: ToValue<'static> =
        ToValue { for_scene: false, id_of: &|entity| Some(entity.to_bits()), depth: 0 };

    pub(crate) fn naming(id_of: &'a dyn Fn(Entity) -> Option<u64>) -> Self {
        Self { id_of, ..ToValue::WHOLE }
    }

    pub(crate) fn for_scene(id_of: &'a dyn Fn(Entity) -> Option<u64>) -> Self {
        Self { for_scene: true, ..Self::naming(id_of) }
    }

    pub(crate) fn value(self, shape: &Shape, input: &mut Decoder<'_>) -> Result<Value, Fault> {
        self.any(At::root(shape), input)
    }

    pub(super) fn any(mut self, at: At<'_>, input: &mut Decoder<'_>) -> Result<Value, Fault> {
        // Each level that the encoding counts may have a few records and options around it.
        self.depth += 1;
        if self.depth > 4 * MOST_DEPTH {
            return Err(Fault::too_deep());
        }
        Ok(match at.shape {
            Shape::Bool => bool::decode(input)?.into(),
            &Shape::Integer { signed: true, bytes } => signed(input, bytes)?.into(),
            &Shape::Integer { signed: false, bytes } => unsigned(input, bytes)?.into(),
            Shape::F32 => f32::decode(input)?.into(),
            Shape::F64 => f64::decode(input)?.into(),
            Shape::Text => input.text()?.into(),
            Shape::Entity => (self.id_of)(Entity::decode(input)?).map_or(Value::Null, Value::from),
            Shape::Option(inner) => match bool::decode(input)? {
                true => some(self.any(at.part(inner), input)?),
                false => Value::Null,
            },
            Shape::List { item, .. } => {
                Value::List(input.list(|input| self.any(at.part(item), input))?)
            }
            Shape::Map(key, value) => self.map(at.part(key), at.part(value), input)?,
            Shape::Record(record) => self.record(&at, record, input)?,
            Shape::Enum(choice) => {
                match choice.variants.get(input.count()?).ok_or_else(Fault::malformed)? {
                    variant if variant.fields.is_empty() => variant.name.as_str().into(),
                    variant => Value::single(&variant.name, self.record(&at, variant, input)?),
                }
            }
            Shape::Any(_) => Value::decode(input)?,
            Shape::Enclosing(_) => return Err(Fault::malformed()),
        })
    }

    fn map(self, key: At<'_>, value: At<'_>, input: &mut Decoder<'_>) -> Result<Value, Fault> {
        let entries = input.list(|input| Ok((self.any(key, input)?, self.any(value, input)?)))?;
        Ok(map_of(entries))
    }

    fn record(self, at: &At<'_>, record: &Record, input: &mut Decoder<'_>) -> Result<Value, Fault> {
        let mut entries = Vec::with_capacity(record.fields.len());
        for (position, field) in record.fields.iter().enumerate() {
            let mut value = self.field(at, field, input)?;
            if field.runtime && self.for_scene {
                if record.form == Form::Named {
                    continue;
                }
                value = Value::Null;
            } else if value == Value::Null && self.for_scene {
                // In a scene, null stands for the default.
                let default = default_of(at, record, position)?;
                let default =
                    default.map(|it| self.any(at.part(&field.shape), &mut Decoder::new(&it)));
                if default.transpose()?.is_some_and(|default| default != Value::Null) {
                    value = Value::single("None", Value::Null);
                }
            }
            entries.push((&field.name, value));
        }
        Ok(match record.form {
            Form::Named => {
                Value::Map(entries.into_iter().map(|(name, it)| (name.clone(), it)).collect())
            }
            Form::Tuple | Form::Vector => entries.into_iter().map(|(_, value)| value).collect(),
            Form::Transparent => entries.pop().ok_or_else(Fault::malformed)?.1,
        })
    }

    fn field(self, at: &At<'_>, field: &Field, input: &mut Decoder<'_>) -> Result<Value, Fault> {
        match field.runtime && !bool::decode(input)? {
            true => Ok(Value::Null),
            false => self.any(at.part(&field.shape), input),
        }
    }
}

/// The encoded default of a field that is not run-time only: its own, or else its record's.
pub(super) fn default_of(
    at: &At<'_>,
    record: &Record,
    position: usize,
) -> Result<Option<Vec<u8>>, Fault> {
    if let Some(default) = record.fields[position].default {
        return Encoder::run(default).map(Some);
    }
    let Some(whole) = record.default.map(Encoder::run).transpose()? else { return Ok(None) };
    let (mut input, mut from_field) = (Decoder::new(&whole), &whole[..]);
    for field in &record.fields[..=position] {
        from_field = input.bytes;
        ToValue::WHOLE.field(at, field, &mut input)?;
    }
    Ok(Some(from_field[..from_field.len() - input.bytes.len()].to_vec()))
}

/// An option's value stands for itself, unless it could be taken for an option.
pub(super) fn some(value: Value) -> Value {
    let is_ambiguous =
        value == Value::Null || matches!(value.as_single(), Some(("Some" | "None", _)));
    if is_ambiguous { Value::single("Some", value) } else { value }
}

/// A map if all keys are scalars, and else a list of pairs.
pub(super) fn map_of(entries: Vec<(Value, Value)>) -> Value {
    match entries
        .iter()
        .map(|(key, _)| key.spelling().map(String::from))
        .collect::<Option<Vec<_>>>()
    {
        Some(names) => {
            Value::Map(names.into_iter().zip(entries.into_iter().map(|it| it.1)).collect())
        }
        None => entries.into_iter().map(|(key, value)| Value::List(vec![key, value])).collect(),
    }
}

pub(super) fn unsigned(input: &mut Decoder<'_>, bytes: u8) -> Result<u128, Fault> {
    let mut wide = [0; 16];
    let low =
        wide.get_mut(..bytes.into()).filter(|low| !low.is_empty()).ok_or_else(Fault::malformed)?;
    low.copy_from_slice(input.take(bytes.into())?);
    Ok(u128::from_le_bytes(wide))
}

pub(super) fn signed(input: &mut Decoder<'_>, bytes: u8) -> Result<i128, Fault> {
    let wide = unsigned(input, bytes)? as i128;
    let unused = 128 - 8 * u32::from(bytes);
    Ok(wide << unused >> unused)
}
