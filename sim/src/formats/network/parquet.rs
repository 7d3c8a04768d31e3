//! Edge lists in Parquet. Threads and ranks share the row groups, and a row's number stands for its line.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use parquet::basic::SortOrder;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use rayon::prelude::*;

use super::collector::{self, Collected, Collector, Ends};
use super::further::Table;
use super::load::Load;
use super::plan::{Plan, SAMPLE, Shape};
use super::reading::{InputFormat, Reading};
use super::rival::Rival;
use super::separator::Separator;
use super::tokens::Tokens;
use super::{Fields, Remark, header, no_edges};
use crate::io::words::quoted;

const BATCH_ROWS: usize = 8192;
const PIECE_BYTES: u64 = 64 << 20;

pub(super) fn read(
    mut source: impl Read,
    reading: &Reading,
    load: &mut Load,
) -> Result<Plan, Remark> {
    if let Some(format) = reading.format.filter(|&format| format != InputFormat::Edges) {
        return Err(Remark::on_file(format!(
            "Parquet is read only as --input-format edges, not {format}"
        )));
    }
    // Its index is at its end, and it may come through a pipe.
    let mut bytes = Vec::new();
    while source.by_ref().take(PIECE_BYTES).read_to_end(&mut bytes)? > 0 {
        load.check_room(bytes.len() as u64)?;
    }
    let size = bytes.len() as u64;
    let file = File(guarded(|| SerializedFileReader::new(bytes.into()))?);
    let groups =
        file.0.metadata().row_groups().iter().map(|group| group.num_rows().max(0) as usize);
    let groups =
        groups.enumerate().filter(|&(_, rows)| rows > 0).scan(1_usize, |line, (group, rows)| {
            Some((group, std::mem::replace(line, line.saturating_add(rows)), rows))
        });
    let groups: Vec<_> = groups.collect();
    let ends = file.ends(groups.first().ok_or_else(no_edges)?.0, reading, &mut load.notes)?;

    let own: Vec<_> = groups.into_iter().filter(|&(group, ..)| load.is_own(group)).collect();
    for wave in own.chunks(2 * rayon::current_num_threads()) {
        // A few bytes can stand for any number of rows.
        let rows = wave.iter().fold(0_u64, |sum, &(.., rows)| sum.saturating_add(rows as u64));
        load.check_room(rows.saturating_mul(size_of::<[u32; 2]>() as u64).saturating_add(size))?;
        let tokens = &load.tokens;
        let read = |&(group, line, rows): &_| file.read_group(group, (line, rows), &ends, tokens);
        let collected: Vec<_> = wave.par_iter().map(read).collect();
        load.add(
            collected.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect(),
        )?;
    }
    Ok(Plan::new(Separator::Comma, Shape::Edges(ends)))
}

struct File(SerializedFileReader<Bytes>);

impl File {
    /// Chooses the columns as a header would, and samples the row group `first`.
    fn ends(
        &self,
        first: usize,
        reading: &Reading,
        notes: &mut Vec<Remark>,
    ) -> Result<Ends, Remark> {
        let columns = self.0.metadata().file_metadata().schema_descr().columns();
        let names: Fields = columns.iter().map(|column| column.path().string().into()).collect();
        let (columns, is_settled) = match reading.find_columns(&names) {
            Some(found) => (found.map_err(Remark::on_file)?, true),
            None => header::id_columns(&names, 0),
        };
        if let Some(missing) = columns.into_iter().find(|&column| column >= names.len()) {
            return Err(Remark::on_file(format!(
                "expected node ids in column {}, but there is none",
                missing + 1
            )));
        }
        // pandas keeps its index last.
        let filled =
            Vec::from_iter((0..names.len()).filter(|&it| !names[it].starts_with("__index_level_")));
        let (has_others, has_unread) = (filled.len() > 2, filled.len() > 2 + reading.wanted.len());
        let further = Table { header: &names, filled, ends: columns, is_declared: false };
        let further = further.find(reading, notes)?;
        if has_unread && reading.columns.is_none() {
            notes.push(Remark::on_file(collector::ignored(
                columns,
                columns.map(|it| &*names[it]),
                &further,
            )));
        }
        let mut rival = None;
        if has_others
            && !is_settled
            && let Ok(mut batch) = self.batch(first, &[columns[0], columns[1], columns[1] + 1])
        {
            let rows = batch.advance(SAMPLE)?;
            let row = |row| {
                let mut fields = Vec::new();
                batch.fill(row, &mut fields);
                fields
            };
            rival = Rival::new(columns, &Vec::from_iter((0..rows).map(row)));
        }
        Ok(Ends { columns, is_known: true, rival, further })
    }

    fn read_group(
        &self,
        group: usize,
        (first_line, rows): (usize, usize),
        ends: &Ends,
        tokens: &Tokens,
    ) -> Result<Vec<Collected>, Remark> {
        let columns = ends.columns.into_iter().chain(ends.rival.as_ref().map(|rival| rival.column));
        let columns = columns.chain(ends.further.iter().map(|&(column, _)| column));
        let (mut batch, mut collected, mut done) =
            (self.batch(group, &Vec::from_iter(columns))?, Vec::new(), 0);
        while done < rows {
            let count = batch.advance(BATCH_ROWS.min(rows - done))?;
            if count == 0 {
                return Err(damaged("it has fewer rows than it says"));
            }
            let (mut collector, mut fields) = (Collector::new(tokens), Vec::new());
            for (row, line) in (0..count).zip(first_line.saturating_add(done)..=usize::MAX) {
                batch.fill(row, &mut fields);
                collector
                    .add_edge(ends, &fields, line)
                    .map_err(|cause| Remark::on_line(line, cause))?;
            }
            collected.push(collector.finish());
            done += count;
        }
        Ok(collected)
    }

    fn batch(&self, group: usize, columns: &[usize]) -> Result<Batch, Remark> {
        let schema = self.0.metadata().file_metadata().schema_descr();
        let open = |&position: &usize| {
            let column =
                schema.columns().get(position).ok_or_else(|| damaged("a column is missing"))?;
            let reader = guarded(|| self.0.get_row_group(group)?.get_column_reader(position))?;
            let is_unsigned = column.sort_order() == SortOrder::UNSIGNED;
            let level = column.max_def_level();
            let read: ReadCells = match reader {
                _ if column.max_rep_level() > 0 => return Err(not_ids(column.name())),
                ColumnReader::Int32ColumnReader(it) if is_unsigned => {
                    cells(it, level, |&n, out| write!(out, "{}", n as u32))
                }
                ColumnReader::Int64ColumnReader(it) if is_unsigned => {
                    cells(it, level, |&n, out| write!(out, "{}", n as u64))
                }
                ColumnReader::Int32ColumnReader(it) => {
                    cells(it, level, |n, out| write!(out, "{n}"))
                }
                ColumnReader::Int64ColumnReader(it) => {
                    cells(it, level, |n, out| write!(out, "{n}"))
                }
                ColumnReader::FloatColumnReader(it) => {
                    cells(it, level, |n, out| write!(out, "{n}"))
                }
                ColumnReader::DoubleColumnReader(it) => {
                    cells(it, level, |n, out| write!(out, "{n}"))
                }
                ColumnReader::ByteArrayColumnReader(it) => cells(it, level, |text, out| {
                    out.write_str(text.as_utf8().or(Err(std::fmt::Error))?.trim())
                }),
                _ => return Err(not_ids(column.name())),
            };
            Ok((position, read, Cells::default()))
        };
        columns.iter().map(open).collect::<Result<_, _>>().map(Batch)
    }
}

/// Some rows of some columns, each with its position.
struct Batch(Vec<(usize, ReadCells, Cells)>);

/// Replaces the cells by up to so many more.
type ReadCells = Box<dyn FnMut(usize, &mut Cells) -> Result<(), ParquetError>>;

/// As text, which is empty for a null.
#[derive(Default)]
struct Cells {
    text: String,
    bounds: Vec<usize>,
}

impl Batch {
    /// Reads up to so many more `rows`, and returns how many it has.
    fn advance(&mut self, mut rows: usize) -> Result<usize, Remark> {
        for (_, read, cells) in &mut self.0 {
            guarded(|| read(rows, cells))?;
            rows = rows.min(cells.bounds.len() - 1);
        }
        Ok(rows)
    }

    /// The columns that are not read stay empty.
    fn fill<'a>(&'a self, row: usize, fields: &mut Fields<'a>) {
        for (position, _, Cells { text, bounds }) in &self.0 {
            fields.resize(fields.len().max(position + 1), Cow::Borrowed(""));
            fields[*position] = text[bounds[row]..bounds[row + 1]].into();
        }
    }
}

fn cells<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    level_of_values: i16,
    write: fn(&T::T, &mut String) -> std::fmt::Result,
) -> ReadCells {
    Box::new(move |rows, cells| {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let (rows, ..) = reader.read_records(rows, Some(&mut levels), None, &mut values)?;
        let mut values = values.iter();
        *cells = Cells { text: String::new(), bounds: vec![0] };
        for row in 0..rows {
            let is_there = levels.get(row).is_none_or(|&level| level == level_of_values);
            if let Some(value) = is_there.then(|| values.next()).flatten() {
                write(value, &mut cells.text)
                    .map_err(|_| ParquetError::General("an id is not text".into()))?;
            }
            cells.bounds.push(cells.text.len());
        }
        Ok(())
    })
}

/// The crate panics on some kinds of damage.
fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Remark> {
    catch_unwind(AssertUnwindSafe(read)).map_err(|_| damaged("it is damaged"))?.map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> Remark {
    Remark::on_file(format!("this cannot be read as Parquet: {cause}"))
}

fn not_ids(column: &str) -> Remark {
    Remark::on_file(format!(
        "the column {} holds neither numbers nor text; name the nodes' with --columns",
        quoted(column)
    ))
}
