//! The table of a sweep, which is also its memory of what is done.
//!
//! A row is appended as soon as its run ends, and the file is put in the grid's order at the end. Until then a copy of
//! the rows waits in a temporary file. Invariant: no whole row is ever lost, also none that lies outside the present grid.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use tempfile::SpooledTempFile;
use throng_common::files::{is_device, reason};

use super::grid::Grid;
use super::rows;
use crate::io::output::{self, Replacement};
use crate::io::{Result, sheet};

/// So many bytes of rows need no temporary file.
const MOST_HELD: usize = 1 << 20;

pub(super) struct Table {
    file: Replacement,
    header: String,
    lines: SpooledTempFile,
    /// Where the line of each run lies among those. It is empty if the run is not done.
    rows: Vec<Range<u64>>,
    /// The same for runs outside the grid.
    others: Vec<Range<u64>>,
    /// The open file, locked against other sweeps. A device has none, and gets all rows at the end.
    journal: Option<File>,
    /// Whether the file holds all rows as they would be written, apart from the order.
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
            header: sheet::line(grid.header()),
            lines: SpooledTempFile::new(MOST_HELD),
            rows: vec![0..0; grid.len()],
            others: Vec::new(),
            journal: None,
            is_current: false,
            is_placeholder,
        };
        if let Some(journal) = &journal {
            let advice = "choose another --out, or remove the file to start anew";
            rows::read(path, journal, grid, advice, |run, cells| {
                match run.filter(|&it| !table.has(it)) {
                    Some(run) => table.keep(run, cells),
                    None => table.store(&sheet::line(cells)).map(|place| table.others.push(place)),
                }
            })?;
        }
        table.journal = journal;
        Ok(table)
    }

    pub(super) fn has(&self, run: usize) -> bool {
        !self.rows[run].is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.rows.iter().filter(|place| !place.is_empty()).count() + self.others.len()
    }

    /// Takes a row, which reaches the file when that is next written whole.
    pub(super) fn keep(&mut self, run: usize, cells: &[String]) -> Result<()> {
        self.rows[run] = self.store(&sheet::line(cells))?;
        Ok(())
    }

    /// Takes a row, and writes it at once unless the file has one for this run.
    pub(super) fn add(&mut self, run: usize, cells: &[String]) -> Result<()> {
        let is_new = !self.has(run);
        self.keep(run, cells)?;
        match self.journal.as_mut().filter(|_| is_new) {
            Some(journal) if self.is_current => append(journal, &sheet::line(cells))
                .map_err(|error| output::failure(self.file.path(), &error)),
            // The file may end in half a row, or have been saved with other separators.
            Some(_) => self.write_all(),
            None => Ok(()),
        }
    }

    fn store(&mut self, line: &str) -> Result<Range<u64>> {
        let start = self.lines.seek(SeekFrom::End(0));
        let start = start.and_then(|start| self.lines.write_all(line.as_bytes()).map(|()| start));
        let start = start.map_err(|error| output::failure(&std::env::temp_dir(), &error))?;
        Ok(start..start + line.len() as u64)
    }

    pub(super) fn write_all(&mut self) -> Result<()> {
        self.file.write(|out| {
            out.write_all(self.header.as_bytes())?;
            let mut line = Vec::new();
            self.rows.iter().chain(&self.others).filter(|it| !it.is_empty()).try_for_each(|place| {
                line.resize((place.end - place.start) as usize, 0);
                self.lines.seek(SeekFrom::Start(place.start))?;
                self.lines.read_exact(&mut line).and_then(|()| out.write_all(&line))
            })
        })?;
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
