//! An output that appears whole or not at all, with errors that name it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use throng_common::files::{AtomicFile, reason};

use super::{NamedFile, failure, refusal};
use crate::io::Result;

pub(crate) struct Replacement {
    path: PathBuf,
    /// `None` if another process writes it.
    file: Option<AtomicFile>,
}

impl Replacement {
    /// Refuses a path that cannot be written. It changes no file.
    pub(crate) fn claim(named @ (_, path): NamedFile) -> Result<Self> {
        let file = AtomicFile::new(path);
        file.check().map_err(|error| refusal(named, &reason(&error)))?;
        Ok(Self { path: path.into(), file: Some(file) })
    }

    /// Without the test that it can be written.
    pub(crate) fn unclaimed(path: &Path) -> Self {
        Self { path: path.into(), file: Some(AtomicFile::new(path)) }
    }

    /// One that another process writes. This one does not even look it up.
    pub(crate) fn elsewhere(path: &Path) -> Self {
        Self { path: path.into(), file: None }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn write_text(&self, text: &str) -> Result<()> {
        self.write(|file| file.write_all(text.as_bytes()))
    }

    pub(crate) fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let file = self.file.as_ref().expect("only its own process writes it");
        file.write(fill).map_err(|error| failure(self.path(), &error))
    }
}
