//! The types in a checkpoint, and how their values become today's.

use std::borrow::Cow;

use crate::base::fields::{Decoder, Fault, Fields, FromValue, Shape, ToValue, Value, Values};
use crate::base::{Error, Result};
use crate::persist::Schema;
use crate::persist::schema::{self, Kept, Unknowns};
use crate::storage::{Declaration, TypeKind};

#[derive(Fields)]
pub(super) struct Types {
    pub(super) components: Vec<SavedType>,
    pub(super) events: Vec<SavedType>,
    pub(super) resources: Vec<SavedType>,
}

#[derive(Clone, Fields)]
pub(super) struct SavedType {
    pub(super) name: String,
    path: String,
    version: u32,
    shape: Shape,
}

/// An unknown resource, or an unknown field of a known one.
#[derive(Clone, Fields)]
pub(crate) struct SavedResource {
    pub(super) path: String,
    pub(super) kept: Kept,
}

impl SavedType {
    pub(super) fn of(declaration: &'static Declaration) -> Result<Self> {
        let schema = declaration.findable()?;
        let (name, path) = (schema.name().into(), (declaration.path)().into());
        Ok(Self { name, path, version: schema.version(), shape: schema.shape().clone() })
    }
}

/// A saved type, and what the program has in its place.
pub(super) struct Match {
    kind: TypeKind,
    saved: SavedType,
    pub(super) schema: Option<&'static Schema>,
    pub(super) is_unchanged: bool,
}

impl Match {
    pub(super) fn all(kind: TypeKind, types: Vec<SavedType>) -> Result<Vec<Self>> {
        let find = |saved: SavedType| {
            let schema = schema::find_exactly(kind, &saved.name, &saved.path)?;
            let is_same = |it: &Schema| {
                it.version() == saved.version && it.shape().is_encoded_like(&saved.shape)
            };
            Ok(Self { kind, is_unchanged: schema.is_some_and(is_same), saved, schema })
        };
        types.into_iter().map(find).collect()
    }

    pub(super) fn declaration(&self) -> Option<&'static Declaration> {
        self.schema.map(|schema| schema.declaration)
    }

    pub(super) fn name(&self) -> &str {
        &self.saved.name
    }

    pub(super) fn path(&self) -> &str {
        &self.saved.path
    }

    /// Decodes `count` values: into `values` if the type is known. Whatever is unknown goes to `keep`,
    /// with the position of its value.
    pub(super) fn decode(
        &self,
        (bytes, count): (&[u8], usize),
        mut values: Option<&mut dyn Values>,
        unknowns: &mut Unknowns,
        keep: &mut dyn FnMut(usize, Kept),
    ) -> Result<()> {
        let decoded = Decoder::run(bytes, |input| match &mut values {
            Some(values) if self.is_unchanged => values.decode(input, count),
            _ => (0..count).try_for_each(|position| {
                let value = ToValue::WHOLE.value(&self.saved.shape, input)?;
                let kept = self.adapt(value, values.as_deref_mut(), unknowns)?;
                kept.into_iter()
                    .for_each(|kept| keep(position, Kept { from_checkpoint: true, ..kept }));
                Ok(())
            }),
        });
        let refuse = |fault: Fault| {
            format!("the checkpoint's {} does not fit: {}", self.kind, fault.within(self.name()))
        };
        decoded.map_err(|fault| Error::Checkpoint(refuse(fault)))
    }

    fn adapt(
        &self,
        value: Value,
        values: Option<&mut (dyn Values + 'static)>,
        unknowns: &mut Unknowns,
    ) -> Result<Vec<Kept>, Fault> {
        let SavedType { name, version, .. } = &self.saved;
        let Some((schema, values)) = self.schema.zip(values) else {
            unknowns.note_type(self.kind, name, None);
            let component = schema::versioned(name, *version);
            return Ok(vec![Kept { component, path: Vec::new(), value, from_checkpoint: true }]);
        };
        let (value, mut reader) =
            (schema.migrate(Cow::Owned(value), (*version).max(1))?, FromValue::whole());
        schema.read_into(&mut reader, &value, values)?;
        let note = |field| unknowns.note_field((self.kind, schema.name()), field, |_| None);
        Ok(reader.unknown_fields.into_iter().filter_map(note).collect())
    }
}
