//! Rows that wait to be written as one row group, since a Parquet file takes a column at a time.
//!
//! The `parquet` crate's column writers are used directly: its Arrow layer takes minutes to compile.

use std::io::Write;
use std::sync::Arc;
use std::{iter, mem};

use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, FloatType, Int64Type};
use parquet::errors::Result;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{Type, TypePtr};

use super::batch::{Batch, Cells};
use super::columns::{Column, Kind};

pub(super) struct RowGroup {
    chunks: Vec<Chunk>,
    bytes: usize,
}

/// The group's share of one column.
struct Chunk {
    name: String,
    kind: Kind,
    repetition: Repetition,
    /// Those of the cells that are not empty.
    values: Values,
    /// Parquet's definition levels: 0 for an empty cell and 1 for a full one. A required column has none.
    levels: Vec<i16>,
}

enum Values {
    Bool(Vec<bool>),
    /// Parquet stores an unsigned number as the signed one with the same bits.
    Integer(Vec<i64>),
    F32(Vec<f32>),
    F64(Vec<f64>),
    Text(Vec<ByteArray>),
}

impl RowGroup {
    /// The `required` columns come first, and have no empty cell.
    pub(super) fn new(required: &[(&str, Kind)], others: &[Column]) -> Self {
        let required =
            required.iter().map(|&(name, kind)| Chunk::new(name, kind, Repetition::REQUIRED));
        let others = others.iter().map(|it| Chunk::new(&it.name, it.kind, Repetition::OPTIONAL));
        Self { chunks: required.chain(others).collect(), bytes: 0 }
    }

    pub(super) fn schema(&self) -> Result<TypePtr> {
        let fields = self.chunks.iter().map(|chunk| chunk.parquet_type().map(Arc::new));
        let root = Type::group_type_builder("schema").with_fields(fields.collect::<Result<_>>()?);
        root.build().map(Arc::new)
    }

    /// The memory that its rows take.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The required columns of a batch of entities are `step` and `entity`, and any other batch has none.
    pub(super) fn push(&mut self, batch: Batch) {
        if let [
            Chunk { values: Values::Integer(steps), .. },
            Chunk { values: Values::Integer(keys), .. },
            ..,
        ] = &mut self.chunks[..]
        {
            steps.extend(iter::repeat_n(batch.step as i64, batch.keys.len()));
            keys.extend(batch.keys.iter().map(|key| key.cast_signed()));
            self.bytes += 2 * size_of::<i64>() * batch.keys.len();
        }
        self.push_cells(batch.columns);
    }

    /// Adds rows to the columns that are not required.
    pub(super) fn push_cells(&mut self, columns: Vec<Cells>) {
        let chunks = self.chunks.iter_mut().filter(|it| it.repetition == Repetition::OPTIONAL);
        self.bytes += chunks.zip(columns).map(|(chunk, cells)| chunk.push(cells)).sum::<usize>();
    }

    /// Writes its rows, if it has any. It is empty afterwards, even if that fails.
    pub(super) fn drain_into(
        &mut self,
        file: &mut SerializedFileWriter<impl Write + Send>,
    ) -> Result<()> {
        if mem::take(&mut self.bytes) == 0 {
            return Ok(());
        }
        let outcome = self.write(file);
        self.chunks.iter_mut().for_each(Chunk::clear);
        outcome
    }

    fn write(&self, file: &mut SerializedFileWriter<impl Write + Send>) -> Result<()> {
        let mut group = file.next_row_group()?;
        for Chunk { values, levels, repetition, .. } in &self.chunks {
            let mut column = group.next_column()?.expect("the schema has a column for each chunk");
            let levels = (*repetition == Repetition::OPTIONAL).then_some(&levels[..]);
            match values {
                Values::Bool(it) => column.typed::<BoolType>().write_batch(it, levels, None),
                Values::Integer(it) => column.typed::<Int64Type>().write_batch(it, levels, None),
                Values::F32(it) => column.typed::<FloatType>().write_batch(it, levels, None),
                Values::F64(it) => column.typed::<DoubleType>().write_batch(it, levels, None),
                Values::Text(it) => column.typed::<ByteArrayType>().write_batch(it, levels, None),
            }?;
            column.close()?;
        }
        group.close().map(drop)
    }
}

impl Chunk {
    fn new(name: &str, kind: Kind, repetition: Repetition) -> Self {
        let values = match kind {
            Kind::Bool => Values::Bool(Vec::new()),
            Kind::Signed | Kind::Unsigned => Values::Integer(Vec::new()),
            Kind::F32 => Values::F32(Vec::new()),
            Kind::F64 => Values::F64(Vec::new()),
            Kind::Text => Values::Text(Vec::new()),
        };
        Self { name: name.into(), kind, repetition, values, levels: Vec::new() }
    }

    fn parquet_type(&self) -> Result<Type> {
        let (physical, logical) = match self.kind {
            Kind::Bool => (Physical::BOOLEAN, None),
            Kind::Signed => (Physical::INT64, None),
            Kind::Unsigned => (Physical::INT64, Some(LogicalType::integer(64, false))),
            Kind::F32 => (Physical::FLOAT, None),
            Kind::F64 => (Physical::DOUBLE, None),
            Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        let builder = Type::primitive_type_builder(&self.name, physical);
        builder.with_logical_type(logical).with_repetition(self.repetition).build()
    }

    /// Keeps its memory for the next group.
    fn clear(&mut self) {
        self.levels.clear();
        match &mut self.values {
            Values::Bool(values) => values.clear(),
            Values::Integer(values) => values.clear(),
            Values::F32(values) => values.clear(),
            Values::F64(values) => values.clear(),
            Values::Text(values) => values.clear(),
        }
    }

    /// Returns the bytes that the cells take here.
    fn push(&mut self, cells: Cells) -> usize {
        let levels = &mut self.levels;
        match (cells, &mut self.values) {
            (Cells::Bool(cells), Values::Bool(to)) => split(cells, levels, to, bool::from),
            (Cells::Signed(cells), Values::Integer(to)) => split(cells, levels, to, i64::from),
            (Cells::Unsigned(cells), Values::Integer(to)) => {
                split(cells, levels, to, u64::cast_signed)
            }
            (Cells::F32(cells), Values::F32(to)) => split(cells, levels, to, f32::from),
            (Cells::F64(cells), Values::F64(to)) => split(cells, levels, to, f64::from),
            (Cells::Text(cells), Values::Text(to)) => {
                let letters: usize = cells.iter().flatten().map(String::len).sum();
                letters + split(cells, levels, to, |text| text.into_bytes().into())
            }
            _ => unreachable!("a column's cells and values are of one kind"),
        }
    }
}

/// Appends a level for each cell and a value for each full one. Returns the size of all those.
fn split<C, V>(
    cells: Vec<Option<C>>,
    levels: &mut Vec<i16>,
    values: &mut Vec<V>,
    convert: impl Fn(C) -> V,
) -> usize {
    let (rows, first) = (cells.len(), values.len());
    levels.extend(cells.iter().map(|cell| i16::from(cell.is_some())));
    values.reserve(rows);
    for cell in cells.into_iter().flatten() {
        values.push(convert(cell));
    }
    rows * size_of::<i16>() + size_of_val(&values[first..])
}
