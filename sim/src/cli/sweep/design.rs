//! `--design`: a table with the names of parameters on top, and a combination in each row.
//!
//! Invariant: no column is left out in silence, and a number that could mean two things is an error.

use std::path::Path;

use indexmap::IndexMap;

use super::combinations::Factor;
use super::settings::{self, Kind, canonical};
use crate::io::Result;
use crate::io::numerals::Numerals;
use crate::io::sheet::{self, Row, Sheet};
use crate::io::text::{self, Remark};
use crate::io::words::{nearest, quoted};
use crate::model::ModelType;

/// Columns that only tell people which row is which.
const LABELS: [&str; 13] = [
    "scenario",
    "label",
    "name",
    "id",
    "index",
    "run",
    "note",
    "notes",
    "comment",
    "comments",
    "remark",
    "remarks",
    "description",
];

struct Column {
    position: usize,
    name: &'static str,
    kind: Kind,
}

pub(super) fn read(model_type: &ModelType, path: &Path, notes: &mut Vec<String>) -> Result<Factor> {
    let mut remarks = Vec::new();
    let text = text::open(path).and_then(|input| text::read(input, &mut remarks));
    let factor = text.and_then(|text| parse(model_type, text, &mut remarks));
    notes.extend(remarks.iter().map(|remark| remark.note(path)));
    factor.map_err(|fault| fault.error(path))
}

fn parse(model_type: &ModelType, text: String, notes: &mut Vec<Remark>) -> Result<Factor, Remark> {
    let names = settings::names(model_type);
    let is_near = |cell: &str| nearest(&plain(cell), names.iter().copied()).is_some();
    let is_column = |cell: &str| known(&names, cell).is_some() || LABELS.contains(&&*plain(cell));
    let sheet = Sheet::find(&text, is_column).or_else(|| Sheet::find(&text, is_near));
    let no_header = || Remark::on_file(no_parameter(&names));
    let sheet = sheet.ok_or_else(no_header)?;
    let rows = rows(&sheet, text)?;
    let columns = columns(model_type, &sheet.header, &rows, notes)?;

    let numeric = || columns.iter().filter(|it| matches!(it.kind, Kind::Whole | Kind::Real));
    let numerals =
        Numerals::of(rows.iter().flat_map(|row| numeric().map(|it| &row.cells[it.position])));
    let mut lines = IndexMap::new();
    for Row { line, cells } in &rows {
        if columns[0].position > 0 && ["total", "sum"].contains(&&*plain(&cells[0])) {
            return Err(Remark::on_line(
                *line,
                "this looks like a row of totals; remove it, or give it another label",
            ));
        }
        let value = |&Column { position, name, kind }: &Column| {
            let cell = sheet::unguarded(cells[position].trim());
            let cell = match kind {
                Kind::Whole | Kind::Real => numerals.read(cell, kind == Kind::Whole)?,
                Kind::Switch | Kind::Other => cell.into(),
            };
            canonical(model_type, name, &cell).map_err(|error| error.to_string())
        };
        let refuse = |it: &Column, cause| {
            Remark::on_line(*line, format!("column {}: {cause}", quoted(it.name)))
        };
        let entry = columns.iter().map(|it| value(it).map_err(|cause| refuse(it, cause)));
        if let Some(first) = lines.insert(entry.collect::<Result<Vec<_>, _>>()?, *line) {
            let advice = "to run a combination several times, use --replicates";
            return Err(Remark::on_line(*line, format!("this repeats line {first}; {advice}")));
        }
    }
    let names = columns.iter().map(|column| column.name.into()).collect();
    Ok(Factor { names, entries: lines.into_keys().collect() })
}

/// Those below the header, each with a cell for each name. Comments and repeated headers are left out.
fn rows(sheet: &Sheet, text: String) -> Result<Vec<Row>, Remark> {
    let (mut whole, mut rows) = (Some(text), Vec::new());
    sheet.for_each_row(
        || Ok(whole.take()),
        |row| -> Result<(), Remark> {
            rows.extend(sheet.data(row, rows.len() as u64 + 1)?.map(|row| row.into_owned()));
            Ok(())
        },
    )?;
    match rows.is_empty() {
        true => Err(Remark::on_line(sheet.header.line, "there is no row below this header")),
        false => Ok(rows),
    }
}

fn columns(
    model_type: &ModelType,
    header: &Row,
    rows: &[Row],
    notes: &mut Vec<Remark>,
) -> Result<Vec<Column>, Remark> {
    let (names, mut columns) = (settings::names(model_type), Vec::<Column>::new());
    let remark = |text: String| Remark::on_line(header.line, text);
    for (position, cell) in header.cells.iter().map(str::trim).enumerate() {
        let is_empty = |row: &Row| row.cells.get(position).is_none_or(|it| it.trim().is_empty());
        match (known(&names, cell), &*plain(cell)) {
            (Some(name), _) if columns.iter().any(|it| it.name == name) => {
                return Err(remark(format!("there are two columns for `{name}`")));
            }
            (Some(name), _) => {
                columns.push(Column { position, name, kind: settings::kind(model_type, name) })
            }
            (None, "") if rows.iter().all(is_empty) => {}
            // pandas and R write the rows' numbers so.
            (None, "" | "unnamed:_0") if position == 0 => {
                notes.push(remark("the first column has no name, and is ignored".into()))
            }
            (None, "") => {
                return Err(remark(format!("column {} has values, but no name", position + 1)));
            }
            (None, label) if LABELS.contains(&label) => notes.push(remark(format!(
                "the column {} is no parameter, and is ignored",
                quoted(cell)
            ))),
            (None, name) => return Err(remark(settings::not_known(model_type, name))),
        }
    }
    if columns.is_empty() { Err(remark(no_parameter(&names))) } else { Ok(columns) }
}

fn no_parameter(names: &[&str]) -> String {
    format!("expected a header that names some of the parameters: {}", names.join(", "))
}

/// The name that a cell of the header stands for. Case matters only between names that differ in nothing else.
fn known(names: &[&'static str], cell: &str) -> Option<&'static str> {
    let exact = names.iter().find(|&&name| name == cell.trim());
    exact.or_else(|| names.iter().find(|name| name.to_lowercase() == plain(cell))).copied()
}

/// `sheep_birth` for `Sheep birth`.
fn plain(cell: &str) -> String {
    let words = cell.split(|it: char| it.is_whitespace() || "-_.\"".contains(it));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}
