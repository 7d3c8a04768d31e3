//! A recording as Parquet. Each part holds whole steps, and says which run it is from.

use std::fs::File;
use std::io;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Float32Array, Float64Array, Int64Array, RecordBatch, StringArray,
    UInt64Array,
};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use rayon::prelude::*;
use serde_json::json;

use super::batch::{Batch, Cells};
use super::columns::Kind;
use super::parts::Parts;
use super::{Columns, Frame, Writer};
use crate::io::Result;
use crate::io::output::{self, Extent, Mark};
use crate::simulation::Origin;

/// A row group is held in memory until it is this large.
const GROUP_BYTES: usize = 8 << 20;
/// A part that has this many rows takes no further step.
const PART_ROWS: usize = 1 << 21;

pub(super) struct Parquet {
    parts: Parts,
    schema: SchemaRef,
    properties: WriterProperties,
    /// The part that is open, and its rows.
    draft: Option<(ArrowWriter<File>, usize)>,
}

impl Parquet {
    pub(super) fn new(parts: Parts, columns: &Columns, origin: &Origin, seed: u64) -> Self {
        let metadata = [
            ("model", origin.model.clone()),
            ("parameters", json!(origin.parameters).to_string()),
            ("options", json!(origin.options).to_string()),
            ("seed", seed.to_string()),
            ("version", env!("CARGO_PKG_VERSION").into()),
        ];
        let pairs = metadata.iter().map(|(key, value)| KeyValue::new((*key).into(), value.clone()));
        let mut properties = WriterProperties::builder()
            .set_key_value_metadata(Some(pairs.collect()))
            .set_compression(Compression::SNAPPY)
            .set_max_row_group_bytes(Some(GROUP_BYTES))
            .set_dictionary_enabled(false);

        let mut fields = Vec::new();
        for (name, data_type) in [("step", DataType::Int64), ("entity", DataType::UInt64)] {
            properties = properties.set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
            fields.push(Field::new(name, data_type, false));
        }
        for column in &columns.all {
            let is_text = column.kind == Kind::Text;
            properties =
                properties.set_column_dictionary_enabled(column.name.clone().into(), is_text);
            fields.push(Field::new(&column.name, data_type(column.kind), true));
        }
        // Arrow's readers take the metadata from the schema, and others from the footer.
        let schema = Arc::new(Schema::new(fields).with_metadata(metadata));
        Self { parts, schema, properties: properties.build(), draft: None }
    }

    fn append(&mut self, batch: &RecordBatch) -> Result<(), ParquetError> {
        // After a failure the draft is dropped, so that half a step never becomes a part.
        let (mut writer, rows) = match self.draft.take() {
            Some(draft) => draft,
            None => {
                let (file, properties) = (self.parts.create_draft()?, self.properties.clone());
                (ArrowWriter::try_new(file, self.schema.clone(), Some(properties))?, 0)
            }
        };
        writer.write(batch)?;
        self.draft = Some((writer, rows + batch.num_rows()));
        Ok(())
    }

    fn open_part(&mut self) -> Result<()> {
        let outcome = self.append(&RecordBatch::new_empty(self.schema.clone()));
        self.check(outcome)
    }

    fn close_part(&mut self) -> Result<()> {
        let Some((writer, _)) = self.draft.take() else { return Ok(()) };
        let outcome = writer.into_inner().and_then(|file| Ok(self.parts.commit(file)?));
        self.check(outcome)
    }

    fn check(&self, outcome: Result<(), ParquetError>) -> Result<()> {
        outcome.map_err(|error| {
            let error = match error {
                ParquetError::External(cause) => {
                    cause.downcast().map_or_else(io::Error::other, |io| *io)
                }
                other => io::Error::other(other),
            };
            output::failure(self.parts.named().1, &error)
        })
    }
}

impl Writer for Parquet {
    fn begin(&mut self) -> Result<()> {
        self.parts.begin()
    }

    /// All ranks open and close their parts together, also one that has no rows.
    fn begin_frame(&mut self, frame: &Frame) -> Result<()> {
        let ranks = frame.world.ranks();
        let is_full = self.draft.as_ref().is_some_and(|&(_, rows)| rows >= PART_ROWS);
        if ranks.any("the end of a recording's part", is_full)? {
            self.close_part()?;
        }
        if ranks.are_several() { self.open_part() } else { Ok(()) }
    }

    fn write(&mut self, batches: Vec<Batch>) -> Result<()> {
        let convert = |batch| RecordBatch::try_new(self.schema.clone(), arrays(batch));
        let batches: Vec<_> = batches.into_par_iter().map(convert).collect();
        let outcome = batches.into_iter().try_for_each(|batch| self.append(&batch?));
        self.check(outcome)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn mark(&mut self, step: u64) -> Result<Mark> {
        self.close_part()?;
        Ok(self.parts.mark_at(step, self.parts.count()))
    }

    /// A recording without rows still gets a part, which gives readers its columns.
    fn finish(&mut self) -> Result<()> {
        if self.parts.count() == 0 {
            self.open_part()?;
        }
        self.close_part()
    }
}

fn data_type(kind: Kind) -> DataType {
    match kind {
        Kind::Bool => DataType::Boolean,
        Kind::Signed => DataType::Int64,
        Kind::Unsigned => DataType::UInt64,
        Kind::F32 => DataType::Float32,
        Kind::F64 => DataType::Float64,
        Kind::Text => DataType::Utf8,
    }
}

fn arrays(batch: Batch) -> Vec<ArrayRef> {
    let steps = Int64Array::from_value(batch.step as i64, batch.keys.len());
    let mut arrays: Vec<ArrayRef> = vec![Arc::new(steps), Arc::new(UInt64Array::from(batch.keys))];
    arrays.extend(batch.columns.into_iter().map(|cells| -> ArrayRef {
        match cells {
            Cells::Bool(cells) => Arc::new(BooleanArray::from(cells)),
            Cells::Signed(cells) => Arc::new(Int64Array::from(cells)),
            Cells::Unsigned(cells) => Arc::new(UInt64Array::from(cells)),
            Cells::F32(cells) => Arc::new(Float32Array::from(cells)),
            Cells::F64(cells) => Arc::new(Float64Array::from(cells)),
            Cells::Text(cells) => Arc::new(StringArray::from(cells)),
        }
    }));
    arrays
}
