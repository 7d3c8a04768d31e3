//! Fields whose types know only serde. They are encoded as a [`Value`].

mod de;
mod ser;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::shape::Preset;
use super::{Decoder, Enclosing, Encoder, Fault, Fields, Foreign, Shape, Value};

/// What the derive wraps a `#[field(serde)]` in.
#[derive(Default)]
pub struct ViaSerde<T>(pub T);

impl<T: Serialize + DeserializeOwned> ViaSerde<T> {
    /// Its shape, with its default if it has one.
    pub fn shape_with(default: Option<Preset>) -> Shape {
        Shape::Any(Foreign {
            check: Some(|value| T::deserialize(de::Source(value)).map(drop)),
            default,
        })
    }

    /// Encodes a value that is not wrapped.
    pub fn encode_bare(value: &T, out: &mut Encoder<'_>) {
        match value.serialize(ser::Sink) {
            Ok(value) => value.encode(out),
            Err(fault) => out.fail(fault),
        }
    }
}

impl<T: Serialize + DeserializeOwned + 'static> Fields for ViaSerde<T> {
    fn shape(_: &mut Enclosing) -> Shape {
        Self::shape_with(None)
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        Self::encode_bare(&self.0, out);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, Fault> {
        T::deserialize(de::Source(&Value::decode(input)?)).map(Self)
    }
}
