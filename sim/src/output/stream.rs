//! A file that is written as the run goes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use super::{NamedFile, failure, is_device, refusal};
use crate::Result;
use crate::error::reason;

pub(crate) struct Stream {
    path: PathBuf,
    file: BufWriter<File>,
    /// Whether the file exists only because it was claimed.
    is_placeholder: bool,
}

impl Stream {
    pub(crate) fn claim(named @ (_, path): NamedFile) -> Result<Self> {
        let is_placeholder = path.symlink_metadata().is_err();
        let file = File::options().write(true).create(true).truncate(false).open(path);
        let file = BufWriter::new(file.map_err(|error| refusal(named, &reason(&error)))?);
        Ok(Self { path: path.into(), file, is_placeholder })
    }

    /// Replaces the file's contents by `opening`.
    pub(crate) fn begin(&mut self, opening: &str) -> Result<()> {
        self.is_placeholder = false;
        if !is_device(&self.path) {
            self.check(self.file.get_ref().set_len(0))?;
        }
        self.write(opening)?;
        self.flush()
    }

    /// Buffers `text` whole, so that a file cut short by a signal ends where a record does.
    pub(crate) fn write(&mut self, text: &str) -> Result<()> {
        let outcome = self.file.write_all(text.as_bytes());
        self.check(outcome)
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        let outcome = self.file.flush();
        self.check(outcome)
    }

    fn check<T>(&self, outcome: io::Result<T>) -> Result<T> {
        outcome.map_err(|error| failure(&self.path, &error))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.is_placeholder {
            let _ = fs::remove_file(&self.path);
        }
    }
}
