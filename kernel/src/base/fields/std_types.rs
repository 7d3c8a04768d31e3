//! [`Fields`] for the types of the standard library, and for references to entities.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use super::{
    Decoder, Enclosing, Encoder, Fault, FieldSpec, Fields, Form, RecordSpec, Shape, Trail,
};
use crate::base::{Entity, Key};

/// `[generics] Type: |enclosing| shape, |self, out| encode, |input| decode;`
///
/// A type that is made of numbers adds `, |self, trail| follow_numbers`.
macro_rules! fields {
    ($(
        [$($generics:tt)*] $type:ty:
        |$enclosing:pat_param| $shape:expr, |$value:pat_param, $out:pat_param| $encode:expr, |$input:pat_param| $decode:expr
        $(, |$numbers:pat_param, $trail:pat_param| $follow:expr)?;
    )+) => {$(
        impl<$($generics)*> Fields for $type {
            fn shape($enclosing: &mut Enclosing) -> Shape {
                $shape
            }

            #[inline]
            fn encode(&self, $out: &mut Encoder<'_>) {
                let $value = self;
                $encode
            }

            #[inline]
            fn decode($input: &mut Decoder<'_>) -> Result<Self, Fault> {
                $decode
            }

            $(
                #[inline]
                fn follow_numbers(&self, $trail: Trail) -> Option<Trail> {
                    let $numbers = self;
                    $follow
                }
            )?
        }
    )+};
}
pub(super) use fields;

macro_rules! integers {
    ($($type:ty as $stored:ty),+) => {fields! {$(
        [] $type:
            |_| Shape::Integer { signed: <$type>::MIN != 0, bytes: size_of::<$stored>() as u8 },
            |&value, out| out.raw(&(value as $stored).to_le_bytes()),
            |input| Self::try_from(<$stored>::from_le_bytes(input.raw()?)).map_err(Fault::new),
            |number, trail| trail.past::<$stored, _>(number);
    )+}};
}

integers!(i8 as i8, i16 as i16, i32 as i32, i64 as i64, i128 as i128, isize as i64);
integers!(u8 as u8, u16 as u16, u32 as u32, u64 as u64, u128 as u128, usize as u64);

macro_rules! floats {
    ($($type:ty: $shape:ident),+) => {fields! {$(
        [] $type:
            |_| Shape::$shape,
            |&value, out| match value.is_nan() && out.is_hashing() {
                true => out.raw(&[0xff; size_of::<$type>()]),
                false => out.raw(&value.to_le_bytes()),
            },
            |input| input.raw().map(Self::from_le_bytes),
            |number, trail| trail.past::<Self, _>(number);
    )+}};
}

floats!(f32: F32, f64: F64);

macro_rules! texts {
    ($($type:ty),+) => {fields! {$(
        [] $type: |_| Shape::Text, |text, out| out.counted(text.as_bytes()), |input| input.text().map(Self::from);
    )+}};
}

texts!(String, Box<str>, Arc<str>);

fn list_of<T: Fields>(enclosing: &mut Enclosing, len: Option<usize>) -> Shape {
    Shape::List { item: T::shape(enclosing).into(), len }
}

macro_rules! lists {
    ($([$($bounds:tt)*] $type:ty),+) => {fields! {$(
        [T: Fields $($bounds)*] $type:
            |enclosing| list_of::<T>(enclosing, None),
            |items, out| out.list(items.iter(), T::encode),
            |input| input.list(T::decode).map(Self::from_iter);
    )+}};
}

lists!([] Vec<T>, [] VecDeque<T>, [] Box<[T]>, [] Arc<[T]>, [+ Ord] BTreeSet<T>);

macro_rules! pointers {
    ($($type:ty),+) => {fields! {$(
        [T: Fields] $type:
            |enclosing| T::shape(enclosing),
            |value, out| out.nested(|out| T::encode(value, out)),
            |input| input.nested(T::decode).map(Self::new);
    )+}};
}

pointers!(Box<T>, Arc<T>);

fn encode_entry<K: Fields, V: Fields>((key, value): (&K, &V), out: &mut Encoder<'_>) {
    key.encode(out);
    value.encode(out);
}

/// The shape of a tuple, or of one of glam's types.
pub(super) fn record_of<T: 'static>(
    enclosing: &mut Enclosing,
    (name, form): (&'static str, Form),
    default: Option<fn(&mut Encoder<'_>)>,
    fields: &[FieldSpec],
) -> Shape {
    let spec = RecordSpec { name, doc: "", former_names: &[], form, fields };
    enclosing.record(TypeId::of::<T>(), default, &spec)
}

macro_rules! tuples {
    ($($T:ident $index:tt),*) => {
        #[allow(unused_variables)]
        const _: () = { fields! {
            [$($T: Fields),*] ($($T,)*):
                |enclosing| {
                    let fields = [$(FieldSpec::plain::<$T>(stringify!($index))),*];
                    record_of::<Self>(enclosing, ("", Form::Tuple), None, &fields)
                },
                |tuple, out| { $(tuple.$index.encode(out);)* },
                |input| Ok(($($T::decode(input)?,)*));
        }};
    };
}

crate::base::for_each_tuple!(tuples);

fields! {
    [] bool:
        |_| Shape::Bool,
        |&value, out| out.raw(&[value.into()]),
        |input| match input.raw()? {
            [byte @ (0 | 1)] => Ok(byte == 1),
            _ => Err(Fault::malformed()),
        };
    [] char:
        |_| Shape::Text,
        |value, out| out.counted(value.encode_utf8(&mut [0; 4]).as_bytes()),
        |input| input.text()?.parse().map_err(|_| Fault::new("expected one character"));
    [] PathBuf:
        |_| Shape::Text,
        |path, out| match path.to_str() {
            Some(text) => out.counted(text.as_bytes()),
            None => out.fail(Fault::new(format_args!("the path {path:?} is not Unicode"))),
        },
        |input| input.text().map(Self::from);
    [] Entity:
        |_| Shape::Entity,
        |&entity, out| out.entity(entity),
        |input| {
            let entity = Self::from_bits(u64::decode(input)?).ok_or_else(Fault::malformed)?;
            Ok(*input.renaming.and_then(|it| it.entities.get(&entity)).unwrap_or(&entity))
        };
    [] Key:
        |enclosing| u64::shape(enclosing),
        |key, out| key.0.encode(out),
        |input| {
            let key = Self(u64::decode(input)?);
            Ok(*input.renaming.and_then(|it| it.keys.get(&key)).unwrap_or(&key))
        },
        |key, trail| key.0.follow_numbers(trail);
    [T: ?Sized + 'static] PhantomData<T>: |enclosing| <()>::shape(enclosing), |_, _| (), |_| Ok(Self);
    [T: Fields] Option<T>:
        |enclosing| Shape::Option(T::shape(enclosing).into()),
        |option, out| {
            option.is_some().encode(out);
            option.iter().for_each(|value| value.encode(out));
        },
        |input| bool::decode(input)?.then(|| T::decode(input)).transpose();
    [T: Fields, const N: usize] [T; N]:
        |enclosing| list_of::<T>(enclosing, Some(N)),
        |items, out| out.list(items, T::encode),
        |input| input.list(T::decode)?.try_into().map_err(|_| Fault::malformed());
    [T: Fields + Ord + Hash, S: BuildHasher + Default + 'static] HashSet<T, S>:
        |enclosing| list_of::<T>(enclosing, None),
        |set, out| out.list(BTreeSet::from_iter(set), T::encode),
        |input| input.list(T::decode).map(Self::from_iter);
    [K: Fields + Ord, V: Fields] BTreeMap<K, V>:
        |enclosing| Shape::Map(K::shape(enclosing).into(), V::shape(enclosing).into()),
        |map, out| out.list(map, encode_entry),
        |input| input.list(<(K, V)>::decode).map(Self::from_iter);
    [K: Fields + Ord + Hash, V: Fields, S: BuildHasher + Default + 'static] HashMap<K, V, S>:
        |enclosing| BTreeMap::<K, V>::shape(enclosing),
        |map, out| out.list(BTreeMap::from_iter(map), encode_entry),
        |input| input.list(<(K, V)>::decode).map(Self::from_iter);
}
