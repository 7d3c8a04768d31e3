//! A type as a flat row of columns, for tables and plots.

use super::shape::At;
use super::to_value::{signed, unsigned};
use super::{Decoder, Fault, Fields, Shape, ToValue, Value};
use crate::base::Entity;

/// A part of a component that makes one column of a table: anything but a record or an option.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leaf {
    /// The way to it, such as `wheel.radius`. It is empty if the component is just this value.
    pub path: String,
    /// Its type.
    pub shape: Shape,
    /// Whether it lies in a field that is run-time only.
    pub runtime: bool,
    /// Whether it lies in an option, or in a field that declares a default.
    #[doc(hidden)]
    pub has_default: bool,
}

/// The value of a [`Leaf`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scalar<'a> {
    /// It lies in an option that is `None`.
    Absent,
    /// A `bool`.
    Bool(bool),
    /// Any signed integer.
    Signed(i128),
    /// Any unsigned integer.
    Unsigned(u128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A string, a `char`, or a variant without fields.
    Text(&'a str),
    /// A reference to an entity.
    Entity(Entity),
    /// A list, a map, or a variant with fields.
    Other(&'a Value),
}

impl Shape {
    pub(crate) fn leaves(&self) -> Vec<Leaf> {
        let (mut leaves, mut stack) = (Vec::new(), vec![(self, String::new(), false, false)]);
        while let Some((shape, path, runtime, has_default)) = stack.pop() {
            match shape {
                Self::Option(inner) => stack.push((inner, path, runtime, true)),
                Self::Record(record) => stack.extend(record.fields.iter().rev().map(|field| {
                    let has_default = has_default || field.default.is_some();
                    (
                        &field.shape,
                        record.path_to(field, &path),
                        runtime || field.runtime,
                        has_default,
                    )
                })),
                _ => leaves.push(Leaf { path, shape: shape.clone(), runtime, has_default }),
            }
        }
        leaves
    }

    /// Visits the value of each leaf, in order.
    pub(crate) fn read_leaves(
        &self,
        input: &mut Decoder<'_>,
        visit: &mut dyn FnMut(Scalar<'_>),
    ) -> Result<(), Fault> {
        read(self, At::root(self), Some(input), visit)
    }
}

/// `shape` is as it was declared, and `at` what it stands for. Without `input` the value is absent.
fn read(
    shape: &Shape,
    at: At<'_>,
    mut input: Option<&mut Decoder<'_>>,
    visit: &mut dyn FnMut(Scalar<'_>),
) -> Result<(), Fault> {
    match (shape, &mut input) {
        (Shape::Option(inner), _) => {
            let is_some = input.as_deref_mut().map(bool::decode).transpose()? == Some(true);
            read(inner, at.part(inner), input.filter(|_| is_some), visit)?;
        }
        (Shape::Record(record), _) => {
            for field in &record.fields {
                input.as_deref_mut().filter(|_| field.runtime).map(bool::decode).transpose()?;
                read(&field.shape, at.part(&field.shape), input.as_deref_mut(), visit)?;
            }
        }
        (_, None) => visit(Scalar::Absent),
        (Shape::Bool, Some(input)) => visit(Scalar::Bool(bool::decode(input)?)),
        (&Shape::Integer { signed: true, bytes }, Some(input)) => {
            visit(Scalar::Signed(signed(input, bytes)?))
        }
        (&Shape::Integer { bytes, .. }, Some(input)) => {
            visit(Scalar::Unsigned(unsigned(input, bytes)?))
        }
        (Shape::F32, Some(input)) => visit(Scalar::F32(f32::decode(input)?)),
        (Shape::F64, Some(input)) => visit(Scalar::F64(f64::decode(input)?)),
        (Shape::Text, Some(input)) => visit(Scalar::Text(input.text()?)),
        (Shape::Entity, Some(input)) => visit(Scalar::Entity(Entity::decode(input)?)),
        (Shape::Enum(choice), Some(input))
            if choice.variants.iter().all(|it| it.fields.is_empty()) =>
        {
            visit(Scalar::Text(&choice.variants[input.count()?].name));
        }
        (_, Some(input)) => match ToValue::WHOLE.any(at, input)? {
            Value::Text(text) => visit(Scalar::Text(&text)),
            value => visit(Scalar::Other(&value)),
        },
    }
    Ok(())
}
