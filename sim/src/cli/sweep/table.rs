//! The file of a sweep, which is also its memory of what is done.
//!
//! A row is appended as soon as its run ends, and the file is put in the grid's order at the end.
//! Invariant: no whole row is ever lost, also none that lies outside the present grid.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use throng_common::files::{is_device, reason};

use super::grid::Grid;
use crate::io::Result;
use crate::io::numerals::Numerals;
use crate::io::output::{self, Replacement};
use crate::io::sheet::{self, Sheet};
use crate::io::text::{self, Remark};

pub(super) struct Table {
    file: Replacement,
    header: String,
    /// The line of each run that is done.
    rows: BTreeMap<usize, String>,
    /// Lines of runs outside the grid.
    others: Vec<String>,
    /// The open file, locked against other sweeps. A device has none, and gets all rows at the end.
    journal: Option<File>,
    /// Whether the file holds what `text` gives, apart from the order.
    is_current: bool,
    is_placeholder: bool,
}

impl Table {
    pub(super) fn open(path: &Path, grid: &Grid) -> Result<Self> {
        let named = ("--out", path);
        let is_placeholder = path.symlink_metadata().is_err();
        let journal = (!is_device(path)).then(|| open_locked(path)).transpose();
        let journal = journal.map_err(|error| output::refusal(named, &reason(&error)))?;
        let mut table = Self {
            file: Replacement::claim(named)?,
            header: sheet::header(grid.header()),
            rows: BTreeMap::new(),
            others: Vec::new(),
            journal,
            is_current: false,
            is_placeholder,
        };
        if let Some(journal) = &table.journal {
            let text = text::read(journal, &mut Vec::new());
            text.and_then(|text| table.read(&text, grid)).map_err(|fault| fault.error(path))?;
        }
        Ok(table)
    }

    fn read(&mut self, text: &str, grid: &Grid) -> Result<(), Remark> {
        const ADVICE: &str = "choose another --out, or remove the file to start anew";
        if text.trim().is_empty() {
            return Ok(());
        }
        let names = grid.header();
        let sheet = Sheet::find(text, |cell| names.iter().any(|name| name == cell));
        let Some(sheet) = sheet.filter(|it| {
            it.header.line == 1 && it.header.cells.iter().map(sheet::unguarded).eq(&names)
        }) else {
            let expected = names.join(", ");
            let cause = format!("this is not a sweep with the columns {expected}; {ADVICE}");
            return Err(Remark::on_file(cause));
        };
        let unfinished_line = text.matches('\n').count() + 1;
        let (mut whole, mut rows) = (Some(text.to_owned()), Vec::new());
        sheet.for_each_row(
            || Ok(whole.take()),
            |row| -> Result<(), Remark> {
                rows.push(row.clone());
                Ok(())
            },
        )?;
        let numerals = Numerals::of(rows.iter().flat_map(|row| &row.cells));
        // No value and no metric has a comma, unless a spreadsheet has put it there.
        let as_written = |cell: &str| match numerals.has_decimal_comma() || cell.contains(',') {
            true => numerals.read(cell, false).map_or_else(|_| cell.into(), String::from),
            false => cell.into(),
        };
        for row in rows {
            let mut cells: Vec<String> =
                row.cells.iter().map(sheet::unguarded).map(as_written).collect();
            if cells.len() == names.len() && cells.last() == Some(&grid.id) {
                match grid.find(&cells).filter(|&run| !self.has(run)) {
                    Some(run) => {
                        cells
                            .iter_mut()
                            .zip(grid.first_cells(run))
                            .for_each(|(cell, exact)| *cell = exact);
                        self.rows.insert(run, sheet::line(cells));
                    }
                    None => self.others.push(sheet::line(cells)),
                }
            } else if row.line < unfinished_line || cells.len() > names.len() {
                let cause = "this row is not from a sweep with this model, seed and fixed settings";
                return Err(Remark::on_line(row.line, format!("{cause}; {ADVICE}")));
            }
        }
        Ok(())
    }

    pub(super) fn has(&self, run: usize) -> bool {
        self.rows.contains_key(&run)
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len() + self.others.len()
    }

    pub(super) fn add(&mut self, run: usize, cells: &[String]) -> Result<()> {
        let line = sheet::line(cells);
        self.rows.insert(run, line.clone());
        match &mut self.journal {
            Some(journal) if self.is_current => {
                append(journal, &line).map_err(|error| output::failure(self.file.path(), &error))
            }
            // The file may end in half a row, or have been saved with other separators.
            Some(_) => self.write_all(),
            None => Ok(()),
        }
    }

    pub(super) fn write_all(&mut self) -> Result<()> {
        let lines = self.rows.values().chain(&self.others).map(String::as_str);
        self.file.write_text(&(self.header.clone() + &lines.collect::<String>()))?;
        (self.is_current, self.is_placeholder) = (true, false);
        if let Some(journal) = &mut self.journal {
            let path = self.file.path();
            *journal = open_locked(path).map_err(|error| output::failure(path, &error))?;
        }
        Ok(())
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        if self.is_placeholder {
            let _ = fs::remove_file(self.file.path());
        }
    }
}

fn open_locked(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::Error::other("another sweep is writing it")),
        _ => Ok(file),
    }
}

/// Leaves no part of `line` behind if the disk is full.
fn append(file: &mut File, line: &str) -> io::Result<()> {
    let end = file.seek(SeekFrom::End(0))?;
    file.write_all(line.as_bytes()).inspect_err(|_| _ = file.set_len(end))
}
