//! A population from a CSV file: an entity a row, with `columns` matched to fields by the schema.
//!
//! The rows become the items of a scene, so defaults, ranges and errors are those of scenes.
//! Invariant: a cell that could mean two things is an error, never a guess.

mod columns;

use std::path::{Path, PathBuf};

use throng::{Scene, Schema, Shape, Value};
use throng_common::numbers::{bytes, counted};

pub(crate) use self::columns::column_name;
use self::columns::{KnownColumns, Meaning};
use crate::io::error::in_file;
use crate::io::numerals::Numerals;
use crate::io::sheet::{self, Row, Sheet};
use crate::io::text::{self, Remark};
use crate::io::words::quoted;
use crate::io::{Result, memory};

/// About how much memory a cell takes on its way into the world.
const BYTES_PER_CELL: u64 = 400;
/// A spreadsheet's limit. Reading a row takes time that grows with the square of its columns.
const MOST_COLUMNS: usize = 16_384;
/// It limits the depth of nesting, since each dot in a column's name adds a level.
const LONGEST_NAME: usize = 1000;
/// How R, SQL and spreadsheets write a missing number.
const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "<na>", "null", "none"];

pub(crate) struct Population {
    path: PathBuf,
    header: Row,
    rows: Vec<Row>,
}

impl Population {
    pub(crate) fn read(path: &Path, notes: &mut Vec<String>) -> Result<Self> {
        let known = KnownColumns::new(Schema::all()?, &[]);
        let mut remarks = Vec::new();
        let table = text::open(path)
            .and_then(|file| text::read(file, &mut remarks))
            .and_then(|text| table(&text, &known, &mut remarks));
        notes.extend(remarks.iter().map(|remark| remark.note(path)));
        let (header, rows) = table.map_err(|fault| fault.error(path))?;
        Ok(Self { path: path.into(), header, rows })
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Short column names are looked up among `own`, the components of the model.
    pub(crate) fn into_scene(self, own: Vec<&'static Schema>) -> Result<Scene> {
        let known = KnownColumns::new(own, &Schema::all()?);
        let items = items(&self.header, self.rows, &known);
        let items = items.map_err(|fault| fault.error(&self.path))?;
        Scene::from_items(items).map_err(in_file(&self.path))
    }
}

/// The header, and the rows that are entities.
fn table(
    text: &str,
    known: &KnownColumns,
    notes: &mut Vec<Remark>,
) -> Result<(Row, Vec<Row>), Remark> {
    let Some(sheet) = Sheet::find(text, |name| known.knows(name)) else {
        let example = "such as `Position.x`";
        return Err(Remark::on_file(format!(
            "expected a header that names components' fields, {example}"
        )));
    };
    let header = &sheet.header.cells;
    let named = (0..header.len()).rfind(|&it| !header[it].trim().is_empty()).map_or(0, |it| it + 1);
    if named > MOST_COLUMNS {
        let cause = format!("there are more than {MOST_COLUMNS} columns");
        return Err(Remark::on_line(sheet.header.line, cause));
    } else if let Some(name) = header.iter().find(|name| name.len() > LONGEST_NAME) {
        let cause = format!("the name {} is longer than {LONGEST_NAME} bytes", quoted(name));
        return Err(Remark::on_line(sheet.header.line, cause));
    }
    let available = memory::available();
    let most_rows = available / (BYTES_PER_CELL * (named as u64 + 2));
    let mut rows = Vec::new();
    for row in sheet.rows() {
        let row = row?;
        let is_comment = row.cells[0].starts_with("# ")
            || row.cells[0].starts_with("```")
            || (row.cells[0].starts_with('#') && row.cells.len() < named);
        if is_comment || row.cells == *header {
            continue;
        }
        if row.cells.len() < named || row.cells.iter().skip(named).any(|it| !it.trim().is_empty()) {
            let expected = counted(named as u64, "cell", "cells");
            let cause = format!("expected {expected} as in the header, found {}", row.cells.len());
            return Err(Remark::on_line(row.line, cause));
        }
        if rows.len() as u64 == most_rows {
            let cause =
                format!("more rows would not fit the {} of memory", bytes(available as f64));
            return Err(Remark::on_line(row.line, cause));
        }
        rows.push(row);
    }

    let steps = header.iter().position(|name| name.trim() == "step");
    if let (Some(column), Some(last)) = (steps, rows.last()) {
        let (step, before) = (last.cells[column].to_owned(), rows.len());
        rows.retain(|row| row.cells[column] == step);
        let note = || format!("this is a recording, and only the rows of its step {step} are read");
        notes.extend((rows.len() < before).then(|| Remark::on_file(note())));
    }
    match rows.is_empty() {
        true => Err(Remark::on_line(sheet.header.line, "there is no row below this header")),
        false => Ok((sheet.header, rows)),
    }
}

/// Each row's line, and its item of `Entities`.
fn items(
    header: &Row,
    rows: Vec<Row>,
    known: &KnownColumns,
) -> Result<Vec<(usize, Value)>, Remark> {
    let meanings = known.interpret(header)?;
    let numeric = rows.iter().flat_map(|row| row.cells.iter().zip(&meanings));
    let numerals = Numerals::of(numeric.filter(|(_, it)| it.is_number()).map(|(cell, _)| cell));
    let is_keyed = meanings.iter().any(|meaning| matches!(meaning, Meaning::Key));
    // If the header has a space after each separator, such spaces are not part of any cell.
    let is_padded =
        header.cells.len() > 1 && header.cells.iter().skip(1).all(|it| it.starts_with(' '));

    let item = |(position, row): (u64, Row)| {
        let mut item = Value::Map(Vec::new());
        if !is_keyed {
            identify(&mut item, position.into());
        }
        for ((cell, meaning), name) in row.cells.iter().zip(&meanings).zip(&header.cells) {
            let cell = if is_padded { unpadded(cell) } else { cell };
            fill(&mut item, meaning, cell, numerals).map_err(|cause| {
                Remark::on_line(row.line, format!("column {}: {cause}", quoted(name.trim())))
            })?;
        }
        Ok((row.line, item))
    };
    (0..).zip(rows).map(item).collect()
}

/// A quotation mark after a space does not open a CSV cell, so it is still there.
fn unpadded(cell: &str) -> &str {
    let quoted = cell.trim().strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    quoted.filter(|_| cell.starts_with(' ')).unwrap_or(cell.trim())
}

fn identify(item: &mut Value, key: Value) {
    item.set("Entity", key.clone());
    item.set("Key", key);
}

/// An empty cell sets nothing, so a row whose cells of a component are all empty lacks it.
fn fill(item: &mut Value, meaning: &Meaning, cell: &str, numerals: Numerals) -> Result<(), String> {
    let trimmed = cell.trim();
    let is_missing = MISSING.iter().any(|word| trimmed.eq_ignore_ascii_case(word));
    match meaning {
        Meaning::Key if trimmed.is_empty() => return Err("every row needs its key".into()),
        Meaning::Key => identify(item, number(numerals.read(trimmed, true)?)),
        Meaning::Ignored => {}
        _ if trimmed.is_empty() => {}
        Meaning::Marker(_) if is_missing => {}
        Meaning::Marker(name) if truth(trimmed)? => item.set(name, Value::Map(Vec::new())),
        Meaning::Marker(_) => {}
        Meaning::Other(name) => {
            if let Value::Map(entries) = item {
                entries.push((name.clone(), sheet::unguarded(cell).into()));
            }
        }
        Meaning::Field(path, Shape::Text) => item.set(path, sheet::unguarded(cell)),
        Meaning::Field(_, shape) if is_missing && !matches!(shape, Shape::Enum(_)) => {}
        Meaning::Field(path, Shape::Bool) => item.set(path, truth(trimmed)?),
        Meaning::Field(path, shape) if meaning.is_number() => {
            item.set(
                path,
                number(numerals.read(trimmed, !matches!(shape, Shape::F32 | Shape::F64))?),
            );
        }
        Meaning::Field(path, _) if trimmed.starts_with(['[', '{']) => {
            item.set(path, trimmed.parse::<Value>().map_err(|error| error.to_string())?);
        }
        Meaning::Field(path, Shape::Any(_))
            if let Some(number) = throng::Number::parse(trimmed) =>
        {
            item.set(path, Value::Number(number));
        }
        Meaning::Field(path, _) => item.set(path, sheet::unguarded(trimmed)),
    }
    Ok(())
}

/// What is no number stays text, for the scene to take as `NaN` or to refuse.
fn number(text: String) -> Value {
    throng::Number::parse(&text).map_or(Value::Text(text), Value::Number)
}

/// Spreadsheets write these in their user's language.
fn truth(cell: &str) -> Result<bool, String> {
    match &*cell.to_lowercase() {
        "true" | "t" | "yes" | "y" | "x" | "1" | "1.0" | "wahr" | "vrai" | "verdadero" => Ok(true),
        "false" | "f" | "no" | "n" | "0" | "0.0" | "falsch" | "faux" | "falso" => Ok(false),
        _ => Err(format!("expected true or false, found {}", quoted(cell))),
    }
}
