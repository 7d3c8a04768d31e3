//! A recording as Parquet. Each part holds whole steps, and says which run it is from.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, Encoding};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::SerializedFileWriter;
use serde_json::json;

use super::batch::{Batch, Cells};
use super::columns::{Column, Kind};
use super::parts::Parts;
use super::row_group::RowGroup;
use super::{Frame, Writer};
use crate::io::Result;
use crate::io::output::{self, Mark, Resumable};
use crate::simulation::Provenance;

/// A row group is held in memory until it is this large.
const GROUP_BYTES: usize = 8 << 20;
/// A part that has this many rows takes no further step.
const PART_ROWS: usize = 1 << 21;

pub(super) struct Parquet {
    parts: Parts,
    properties: WriterPropertiesPtr,
    /// The rows of the open part that are not yet in its file.
    group: RowGroup,
    /// The part that is open, and its rows.
    draft: Option<(SerializedFileWriter<File>, usize)>,
}

impl Parquet {
    pub(super) fn new(
        parts: Parts,
        leading: &[(&str, Kind)],
        columns: &[Column],
        provenance: &Provenance,
    ) -> Self {
        let (group, properties) =
            (RowGroup::new(leading, columns), properties(leading, columns, provenance));
        Self { parts, properties, group, draft: None }
    }

    /// Opens a part if none is open.
    fn append(&mut self, batches: Vec<Batch>) -> Result<(), ParquetError> {
        // After a failure the draft is dropped, so that half a step never becomes a part.
        let (mut writer, mut rows) = match self.draft.take() {
            Some(draft) => draft,
            None => {
                let (file, schema) = (self.parts.create_draft()?, self.group.schema()?);
                (SerializedFileWriter::new(file, schema, self.properties.clone())?, 0)
            }
        };
        for batch in batches {
            rows += batch.rows;
            self.group.push(batch);
            if self.group.bytes() >= GROUP_BYTES {
                self.group.drain_into(&mut writer)?;
            }
        }
        self.draft = Some((writer, rows));
        Ok(())
    }

    fn close_part(&mut self) -> Result<()> {
        let Some((mut writer, _)) = self.draft.take() else { return Ok(()) };
        let file = self.group.drain_into(&mut writer).and_then(|()| writer.into_inner());
        let outcome = file.and_then(|file| Ok(self.parts.commit(file)?));
        self.check(outcome)
    }

    fn open_part(&mut self) -> Result<()> {
        self.write(Vec::new())
    }

    fn check(&self, outcome: Result<(), ParquetError>) -> Result<()> {
        outcome.map_err(|error| output::failure(self.parts.named().1, &cause(error)))
    }
}

/// Writes one whole file, from some rows of its columns at a time.
pub(crate) fn write_table(
    out: &mut dyn Write,
    columns: &[Column],
    provenance: &Provenance,
    rows: impl Iterator<Item = io::Result<Vec<Cells>>>,
) -> io::Result<()> {
    let (mut group, properties) =
        (RowGroup::new(&[], columns), properties(&[], columns, provenance));
    let write = || {
        // The writer needs something that can be sent to another thread, so its bytes are passed on from a buffer.
        let mut file = SerializedFileWriter::new(Vec::new(), group.schema()?, properties)?;
        for cells in rows {
            group.push_cells(cells?);
            if group.bytes() >= GROUP_BYTES {
                group.drain_into(&mut file)?;
                out.write_all(&std::mem::take(file.inner_mut()))?;
            }
        }
        group.drain_into(&mut file)?;
        Ok(out.write_all(&file.into_inner()?)?)
    };
    write().map_err(cause)
}

/// The `leading` columns mostly go up in small steps.
fn properties(
    leading: &[(&str, Kind)],
    columns: &[Column],
    provenance: &Provenance,
) -> WriterPropertiesPtr {
    let metadata = provenance.pairs().chain([("pandas", types_for_pandas(columns))]);
    let pairs = metadata.map(|(key, value)| KeyValue::new(key.into(), value));
    let mut properties = WriterProperties::builder()
        .set_key_value_metadata(Some(pairs.collect()))
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false);
    for &(name, _) in leading {
        properties = properties.set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
    }
    for column in columns {
        let is_text = column.kind == Kind::Text;
        properties = properties.set_column_dictionary_enabled(column.name.clone().into(), is_text);
    }
    Arc::new(properties.build())
}

fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |io| *io),
        other => io::Error::other(other),
    }
}

/// pandas turns a column of integers into floats if a cell is empty, unless it is told to use a type
/// that can hold both.
fn types_for_pandas(columns: &[Column]) -> String {
    let wide = columns.iter().filter(|column| column.is_wide).map(|column| {
        let (name, nullable) = (&column.name, if column.kind == Kind::Signed { "Int64" } else { "UInt64" });
        let plain = nullable.to_lowercase();
        json!({"name": name, "field_name": name, "pandas_type": plain, "numpy_type": nullable, "metadata": null})
    });
    json!({"index_columns": [], "column_indexes": [], "columns": wide.collect::<Vec<_>>()})
        .to_string()
}

impl Writer for Parquet {
    fn begin(&mut self) -> Result<()> {
        self.parts.begin()
    }

    /// All ranks open and close their parts together, also one that has no rows.
    fn begin_frame(&mut self, _: &Frame) -> Result<()> {
        let ranks = self.parts.ranks.clone();
        let is_full = self.draft.as_ref().is_some_and(|&(_, rows)| rows >= PART_ROWS);
        if ranks.any("the end of a recording's part", is_full)? {
            self.close_part()?;
        }
        if ranks.are_several() { self.open_part() } else { Ok(()) }
    }

    fn write(&mut self, batches: Vec<Batch>) -> Result<()> {
        let outcome = self.append(batches);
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
