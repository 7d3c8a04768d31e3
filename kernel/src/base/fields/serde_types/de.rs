//! From a [`Value`] to a serde type.

use std::fmt::Display;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use crate::base::fields::{Fault, Value};

impl de::Error for Fault {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

pub(super) struct Source<'a>(pub(super) &'a Value);

impl<'de> IntoDeserializer<'de, Fault> for Source<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Visits a map. Its keys become values, since they may stand for numbers or variants.
fn with_entries<'de, T>(
    entries: &[(String, Value)],
    visit: impl for<'a> FnOnce(
        MapDeserializer<'de, std::vec::IntoIter<(Source<'a>, Source<'a>)>, Fault>,
    ) -> T,
) -> T {
    let keys: Vec<Value> = entries.iter().map(|(key, _)| key.as_str().into()).collect();
    let pairs: Vec<_> =
        keys.iter().zip(entries).map(|(key, (_, value))| (Source(key), Source(value))).collect();
    visit(MapDeserializer::new(pairs.into_iter()))
}

/// `methods => the visitor's method: how to get its argument from the value`
macro_rules! scalars {
    ($($($method:ident),+ => $visit:ident: $read:expr;)+) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            match $read(self.0) {
                Some(scalar) => visitor.$visit(scalar),
                None => self.deserialize_any(visitor),
            }
        }
    )+)+};
}

fn integer<T: TryFrom<i128> + TryFrom<u128>>(value: &Value) -> Option<T> {
    value.number()?.as_integer()
}

impl<'de> Deserializer<'de> for Source<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            &Value::Bool(value) => visitor.visit_bool(value),
            Value::Number(number) => match (number.as_str().parse(), number.as_str().parse()) {
                (Ok(unsigned), _) => visitor.visit_u64(unsigned),
                (_, Ok(negative @ ..0)) => visitor.visit_i64(negative),
                _ => visitor.visit_f64(number.as_f64()),
            },
            Value::Text(text) => visitor.visit_str(text),
            Value::List(items) => {
                SeqDeserializer::new(items.iter().map(Source)).deserialize_any(visitor)
            }
            Value::Map(entries) => with_entries(entries, |map| map.deserialize_any(visitor)),
        }
    }

    scalars! {
        deserialize_bool => visit_bool: Value::truth;
        deserialize_i8, deserialize_i16, deserialize_i32, deserialize_i64 => visit_i64: integer;
        deserialize_u8, deserialize_u16, deserialize_u32, deserialize_u64 => visit_u64: integer;
        deserialize_i128 => visit_i128: integer;
        deserialize_u128 => visit_u128: integer;
        deserialize_f32 => visit_f32: |value: &Value| Some(value.number()?.as_f32());
        deserialize_f64 => visit_f64: |value: &Value| Some(value.number()?.as_f64());
        deserialize_char, deserialize_str, deserialize_string => visit_str: Value::spelling;
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match (self.0, self.0.as_single()) {
            (Value::Null, _) => visitor.visit_none(),
            (_, Some(("Some", value))) | (value, _) => visitor.visit_some(Source(value)),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            Value::List(pairs) if pairs.iter().all(|pair| pair.parts().count() == 2) => {
                let pairs = pairs.iter().map(|pair| (Source(pair.part(0)), Source(pair.part(1))));
                MapDeserializer::new(pairs).deserialize_any(visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.0 {
            Value::Text(variant) => visitor.visit_enum(variant.as_str().into_deserializer()),
            Value::Map(entries) if entries.len() == 1 => {
                with_entries(entries, |map| visitor.visit_enum(MapAccessDeserializer::new(map)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    forward_to_deserialize_any!(bytes byte_buf unit unit_struct seq tuple tuple_struct struct identifier ignored_any);
}
