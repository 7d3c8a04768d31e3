//! An output that appears whole or not at all, with errors that name it.

use std::io::{self, Write};
use std::path::Path;

use throng_common::files::{AtomicFile, reason};

use super::{NamedFile, failure, refusal};
use crate::io::Result;

pub(crate) struct Replacement {
    file: AtomicFile,
}

impl Replacement {
    /// Refuses a path that cannot be written. It changes no file.
    pub(crate) fn claim(named @ (_, path): NamedFile) -> Result<Self> {
        let replacement = Self::unclaimed(path);
        replacement.file.check().map_err(|error| refusal(named, &reason(&error)))?;
        Ok(replacement)
    }

    /// Without the test that it can be written.
    pub(crate) fn unclaimed(path: &Path) -> Self {
        Self { file: AtomicFile::new(path) }
    }

    pub(crate) fn path(&self) -> &Path {
        self.file.path()
    }

    pub(crate) fn write_text(&self, text: &str) -> Result<()> {
        self.write(|file| file.write_all(text.as_bytes()))
    }

    pub(crate) fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.file.write(fill).map_err(|error| failure(self.path(), &error))
    }
}
