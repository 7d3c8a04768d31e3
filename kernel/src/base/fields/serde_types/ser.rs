//! From a serde type to a [`Value`], in the forms that derived types have.

use std::any::type_name;
use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

use crate::base::fields::to_value::{map_of, some};
use crate::base::fields::{Fault, Value};

type Outcome<T = Value> = Result<T, Fault>;

impl ser::Error for Fault {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

pub(super) struct Sink;

/// The items of a list, or the keys and values of a map in turn.
pub(super) struct Parts {
    values: Vec<Value>,
    variant: Option<&'static str>,
}

impl Parts {
    fn push(&mut self, value: &(impl Serialize + ?Sized)) -> Outcome<()> {
        self.values.push(value.serialize(Sink)?);
        Ok(())
    }

    fn finish(self, make: fn(Vec<Value>) -> Value) -> Outcome {
        let value = make(self.values);
        Ok(match self.variant {
            Some(variant) => Value::single(variant, value),
            None => value,
        })
    }
}

fn map(keys_and_values: Vec<Value>) -> Value {
    let mut all = keys_and_values.into_iter();
    map_of(std::iter::from_fn(|| all.next().zip(all.next())).collect())
}

/// No result may depend on the order of a hash table, while that of any other collection must be kept.
fn sort_if_hashed<Collection, T>(items: &mut [T], key: impl Fn(&T) -> &Value) {
    let name = type_name::<Collection>().split('<').next().unwrap_or_default();
    if name.ends_with("::HashMap") || name.ends_with("::HashSet") {
        items.sort_by_cached_key(|item| key(item).to_string());
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),+) => {$(
        fn $method(self, value: $type) -> Outcome {
            Ok(value.into())
        }
    )+};
}

/// The methods that begin a list or a map, each with the variant that it is part of.
macro_rules! openings {
    ($($method:ident($($parameters:tt)+) => $variant:expr;)+) => {$(
        fn $method(self, $($parameters)+) -> Outcome<Parts> {
            Ok(Parts { values: Vec::new(), variant: $variant })
        }
    )+};
}

impl Serializer for Sink {
    type Ok = Value;
    type Error = Fault;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    scalars!(serialize_bool: bool, serialize_f32: f32, serialize_f64: f64, serialize_str: &str);
    scalars!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128);
    scalars!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128);

    fn serialize_char(self, value: char) -> Outcome {
        Ok(value.to_string().into())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Outcome {
        Ok(bytes.iter().copied().collect())
    }

    fn serialize_none(self) -> Outcome {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        value.serialize(self).map(some)
    }

    fn serialize_unit(self) -> Outcome {
        Ok(Value::Null)
    }

    fn serialize_unit_struct(self, _: &str) -> Outcome {
        Ok(Value::Null)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Outcome {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Outcome {
        Ok(Value::single(variant, value.serialize(self)?))
    }

    openings! {
        serialize_seq(_: Option<usize>) => None;
        serialize_tuple(_: usize) => None;
        serialize_tuple_struct(_: &str, _: usize) => None;
        serialize_tuple_variant(_: &str, _: u32, variant: &'static str, _: usize) => Some(variant);
        serialize_map(_: Option<usize>) => None;
        serialize_struct(_: &str, _: usize) => None;
        serialize_struct_variant(_: &str, _: u32, variant: &'static str, _: usize) => Some(variant);
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Outcome {
        let mut items =
            items.into_iter().map(|item| item.serialize(Sink)).collect::<Outcome<Vec<_>>>()?;
        sort_if_hashed::<I, _>(&mut items, |item| item);
        Ok(Value::List(items))
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Outcome {
        let entry = |(key, value): (K, V)| Ok((key.serialize(Sink)?, value.serialize(Sink)?));
        let mut entries = entries.into_iter().map(entry).collect::<Outcome<Vec<_>>>()?;
        sort_if_hashed::<I, _>(&mut entries, |(key, _)| key);
        Ok(map_of(entries))
    }
}

/// `Trait: how it ends; its methods, each with the name that comes before the value, if any.`
macro_rules! parts {
    ($($Trait:ident: $make:path; $($method:ident($($name:ident)?)),+;)+) => {$(
        impl ser::$Trait for Parts {
            type Ok = Value;
            type Error = Fault;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Outcome<()> {
                $(self.push($name)?;)?
                self.push(value)
            })+

            fn end(self) -> Outcome {
                self.finish($make)
            }
        }
    )+};
}

parts! {
    SerializeSeq: Value::List; serialize_element();
    SerializeTuple: Value::List; serialize_element();
    SerializeTupleStruct: Value::List; serialize_field();
    SerializeTupleVariant: Value::List; serialize_field();
    SerializeMap: map; serialize_key(), serialize_value();
    SerializeStruct: map; serialize_field(name);
    SerializeStructVariant: map; serialize_field(name);
}
