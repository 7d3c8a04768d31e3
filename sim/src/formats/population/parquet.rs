//! The rows of a table in Parquet, as the cells of a CSV file would have them.
//!
//! It is a file, or a folder of parts as a recording is. A row's number stands for its line, and the
//! fields of a struct are columns of their own.

use std::fmt::{Display, Write};
use std::fs::{self, File};
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use csv::StringRecord;
use parquet::basic::{ConvertedType, Repetition};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::{Type, TypePtr};
use throng::Value;

use super::Fault;
use super::columns::KnownColumns;
use crate::io::sheet::{self, Row};
use crate::io::text::{self, Input, Remark};
use crate::io::{memory, words};

pub(super) struct ParquetTable {
    parts: Vec<Part>,
    pub(super) header: Row,
}

enum Part {
    File(PathBuf),
    /// The index is at a file's end, so what comes through a pipe is held whole.
    Held(Bytes),
}

impl ParquetTable {
    pub(super) fn open(
        path: &Path,
        input: Option<Input>,
        known: &KnownColumns,
    ) -> Result<Self, Remark> {
        let is_packed = || !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("parquet"));
        let parts = match input {
            Some(input) => vec![Part::hold(input)?],
            None if path.is_dir() => parts(path)?,
            None if is_packed() => vec![Part::hold(text::open_within(path, u64::MAX)?)?],
            None => vec![Part::File(path.into())],
        };
        let first =
            parts.first().ok_or_else(|| Remark::on_file("this folder holds no Parquet file"))?;
        let cells = names(first.open()?.metadata().file_metadata().schema().get_fields());
        if !cells.iter().any(|name| known.knows(name)) {
            let found = words::quoted(&cells.iter().collect::<Vec<_>>().join(", "));
            let cause = "expected columns that name components' fields, such as `Position.x`";
            return Err(Remark::on_file(format!("{cause}, found {found}")));
        }
        Ok(Self { parts, header: Row { line: 0, cells } })
    }

    /// If `only` one column is wanted, other cells may be empty.
    pub(super) fn for_each_row(
        &self,
        only: Option<usize>,
        visit: &mut dyn FnMut(&Row) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (mut row, mut text) = (Row::default(), String::new());
        for part in &self.parts {
            let file = part.open()?;
            let schema = file.metadata().file_metadata().schema();
            if names(schema.get_fields()) != self.header.cells {
                return Err(Remark::on_file("its parts do not have the same columns").into());
            }
            let (mut fields, mut skipped) = (schema.get_fields(), 0);
            while let (Some(only), [first, rest @ ..]) = (only, fields) {
                match skipped + names(&fields[..1]).len() {
                    end if end <= only => (fields, skipped) = (rest, end),
                    _ => {
                        fields = std::slice::from_ref(first);
                        break;
                    }
                }
            }
            let wanted = Type::group_type_builder(schema.name()).with_fields(fields.into());
            let mut records = guarded(|| file.get_row_iter(Some(wanted.build()?)))?;
            while let Some(record) = guarded(|| records.next().transpose())? {
                row.line += 1;
                row.cells.clear();
                (0..skipped).for_each(|_| row.cells.push_field(""));
                for (kind, (_, field)) in fields.iter().zip(record.get_column_iter()) {
                    push(kind, field, &mut row.cells, &mut text);
                }
                visit(&row)?;
            }
        }
        Ok(())
    }
}

impl Part {
    fn hold(input: Input) -> Result<Self, Remark> {
        let (most, mut bytes) = (memory::available() / 4, Vec::new());
        input.take(most + 1).read_to_end(&mut bytes)?;
        text::check_size(bytes.len() as u64, most).map(|()| Self::Held(bytes.into()))
    }

    fn open(&self) -> Result<Box<dyn FileReader>, Remark> {
        Ok(match self {
            Self::File(path) => {
                let file = File::open(path)?;
                Box::new(guarded(|| SerializedFileReader::new(file))?)
            }
            Self::Held(bytes) => Box::new(guarded(|| SerializedFileReader::new(bytes.clone()))?),
        })
    }
}

/// In the order of their names. As other readers do, it passes over what starts with `.` or `_`.
fn parts(folder: &Path) -> Result<Vec<Part>, Remark> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_name().to_string_lossy().starts_with(['.', '_']) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths.into_iter().map(Part::File).collect())
}

/// The fields of a struct. A list or a map is one column.
fn inner_fields(kind: &Type) -> Option<&[TypePtr]> {
    let info = kind.get_basic_info();
    let is_repeated = info.has_repetition() && info.repetition() == Repetition::REPEATED;
    (kind.is_group() && info.converted_type() == ConvertedType::NONE && !is_repeated)
        .then(|| kind.get_fields())
}

fn names(fields: &[TypePtr]) -> StringRecord {
    let of = |field: &TypePtr| match inner_fields(field) {
        Some(inner) => names(inner).iter().map(|name| format!("{}.{name}", field.name())).collect(),
        None => vec![field.name().to_owned()],
    };
    fields.iter().flat_map(of).collect()
}

/// Appends a field's cells. `text` is only room to write in.
fn push(kind: &Type, field: &Field, cells: &mut StringRecord, text: &mut String) {
    if let Some(inner) = inner_fields(kind) {
        let mut fields = match field {
            Field::Group(record) => Some(record.get_column_iter().map(|(_, field)| field)),
            _ => None,
        };
        for kind in inner {
            push(
                kind,
                fields.as_mut().and_then(Iterator::next).unwrap_or(&Field::Null),
                cells,
                text,
            );
        }
        return;
    }
    text.clear();
    let _ = match field {
        Field::Null => Ok(()),
        // The reader of cells takes an apostrophe off, which only CSV needs.
        Field::Str(own) if sheet::unguarded(own) != own => write!(text, "'{own}"),
        Field::Str(own) => text.write_str(own),
        Field::Float(real) => write!(text, "{real:?}"),
        Field::Double(real) => write!(text, "{real:?}"),
        Field::Group(_) | Field::ListInternal(_) | Field::MapInternal(_) => {
            write!(text, "{}", value(field))
        }
        other => write!(text, "{other}"),
    };
    cells.push_field(text);
}

fn value(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Bool(truth) => Value::Bool(*truth),
        Field::Str(text) => text.as_str().into(),
        Field::Float(real) => (*real).into(),
        Field::Double(real) => (*real).into(),
        Field::Group(record) => Value::Map(
            record.get_column_iter().map(|(name, it)| (name.clone(), value(it))).collect(),
        ),
        Field::ListInternal(list) => list.elements().iter().map(value).collect(),
        Field::MapInternal(map) => {
            map.entries().iter().map(|(key, it)| Value::List(vec![value(key), value(it)])).collect()
        }
        other => throng::Number::parse(&other.to_string())
            .map_or_else(|| other.to_string().into(), Value::Number),
    }
}

/// The crate panics on some kinds of damage, and on types that it does not know.
fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Remark> {
    let refuse =
        |cause: &dyn Display| Remark::on_file(format!("this cannot be read as Parquet: {cause}"));
    let outcome = catch_unwind(AssertUnwindSafe(read))
        .map_err(|_| refuse(&"it is damaged, or has a column of an unusual type"))?;
    outcome.map_err(|error| refuse(&error))
}
