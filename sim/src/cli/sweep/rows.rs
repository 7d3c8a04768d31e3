//! Reading the rows of a table that a sweep has written, and that a spreadsheet may have saved since.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use throng_common::text::{LineDecoder, OPENING};

use super::grid::Grid;
use crate::io::numerals::Numerals;
use crate::io::sheet::{self, Row, Sheet};
use crate::io::text::{self, Remark};
use crate::io::{Error, Result};

/// A larger file is read in pieces of this size, and must be in Unicode.
const PIECE: u64 = 1 << 20;

/// The file's fault, or that of whoever takes its rows.
enum Fault {
    InFile(Remark),
    Other(Error),
}

impl From<Remark> for Fault {
    fn from(remark: Remark) -> Self {
        Self::InFile(remark)
    }
}

/// Shows `visit` each whole row as the sweep wrote it, with its run unless that lies outside the grid.
/// It refuses the file of another sweep, with some `advice`.
pub(super) fn read(
    path: &Path,
    file: &File,
    grid: &Grid,
    advice: &str,
    mut visit: impl FnMut(Option<usize>, &[String]) -> Result<()>,
) -> Result<()> {
    let outcome = read_rows(file, grid, advice, &mut visit);
    outcome.map_err(|fault| match fault {
        Fault::InFile(remark) => remark.error(path),
        Fault::Other(error) => error,
    })
}

fn read_rows(
    file: &File,
    grid: &Grid,
    advice: &str,
    mut visit: impl FnMut(Option<usize>, &[String]) -> Result<()>,
) -> Result<(), Fault> {
    let (top, names) = (pieces(file)?()?.unwrap_or_default(), grid.header());
    if top.trim().is_empty() && file.metadata().map_err(Remark::from)?.len() <= PIECE {
        return Ok(());
    }
    let is_header = |row: &Row| row.cells.iter().map(sheet::unguarded).eq(&names);
    let sheet = Sheet::find(&top, |cell| names.iter().any(|name| name == cell));
    let Some(sheet) = sheet.filter(|it| it.header.line == 1 && is_header(&it.header)) else {
        let cause = format!("this is not a sweep with the columns {}; {advice}", names.join(", "));
        return Err(Remark::on_file(cause).into());
    };

    let (mut next, mut numerals, mut unfinished_line) = (pieces(file)?, Numerals::default(), 1);
    let mut counted = || {
        let piece = next()?;
        unfinished_line += piece.as_ref().map_or(0, |it| it.matches('\n').count());
        Ok(piece)
    };
    sheet.for_each_row(&mut counted, |row| -> Result<(), Fault> {
        numerals = row.cells.iter().fold(numerals, Numerals::with);
        Ok(())
    })?;
    // No value and no metric has a comma, unless a spreadsheet has put it there.
    let as_written = |cell: &str| match numerals.has_decimal_comma() || cell.contains(',') {
        true => numerals.read(cell, false).map_or_else(|_| cell.into(), String::from),
        false => cell.into(),
    };
    sheet.for_each_row(pieces(file)?, |row| {
        let mut cells: Vec<String> =
            row.cells.iter().map(sheet::unguarded).map(as_written).collect();
        if cells.len() == names.len() && cells.last() == Some(&grid.id) {
            let run = grid.find(&cells);
            let exact = run.into_iter().flat_map(|run| grid.first_cells(run));
            cells.iter_mut().zip(exact).for_each(|(cell, exact)| *cell = exact);
            visit(run, &cells).map_err(Fault::Other)
        } else if !is_header(row) && (row.line < unfinished_line || cells.len() > names.len()) {
            let cause = "this row is not from a sweep with this model, seed and fixed settings";
            Err(Remark::on_line(row.line, format!("{cause}; {advice}")).into())
        } else {
            Ok(())
        }
    })
}

/// The text from its start, some whole lines at a time.
fn pieces(mut file: &File) -> Result<impl FnMut() -> Result<Option<String>, Fault>, Remark> {
    let is_small = file.metadata()?.len() <= PIECE;
    file.rewind()?;
    let (opening, mut input) = text::peek(file, OPENING)?;
    let (mut decoder, mut is_over) = (LineDecoder::new(&opening), false);
    Ok(move || {
        if std::mem::replace(&mut is_over, is_small) {
            is_over = true;
            return Ok(None);
        } else if is_small {
            return Ok(Some(text::read(&mut input, &mut Vec::new())?));
        }
        let mut bytes = Vec::new();
        is_over = input.by_ref().take(PIECE).read_to_end(&mut bytes).map_err(Remark::from)? == 0;
        let piece = decoder.push(&bytes);
        match piece.contains(['\0', char::REPLACEMENT_CHARACTER]) {
            true => Err(Remark::on_file("this is not text in UTF-8; save it as that").into()),
            false => Ok(Some(piece)),
        }
    })
}
