//! A file that is replaced all at once.
//!
//! The new contents go to a draft beside it, which is synced and then renamed. The draft has a fixed
//! name, so runs that are killed leave at most one behind.
//! Invariant: whatever happens, the path holds the old contents or the new, whole.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::{NamedFile, failure, is_device, refusal, resolved, sync_folder};
use crate::io::Result;
use crate::io::error::reason;

pub(crate) struct Replacement {
    /// As it was typed.
    path: PathBuf,
    /// With links followed, so that a link stays one.
    target: PathBuf,
}

impl Replacement {
    pub(crate) fn claim(named @ (_, path): NamedFile) -> Result<Self> {
        let replacement = Self::unclaimed(path);
        replacement.rehearse().map_err(|error| refusal(named, &reason(&error)))?;
        Ok(replacement)
    }

    /// Without the test that it can be written.
    pub(crate) fn unclaimed(path: &Path) -> Self {
        Self { path: path.into(), target: resolved(path) }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn write_text(&self, text: &str) -> Result<()> {
        self.write(|file| file.write_all(text.as_bytes()))
    }

    pub(crate) fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill = |file: &File| {
            let mut buffer = BufWriter::new(file);
            fill(&mut buffer).and_then(|()| buffer.flush())
        };
        let outcome = match is_device(&self.path) {
            true => File::create(&self.path).and_then(|device| fill(&device)),
            false => self.replace(fill),
        };
        outcome.map_err(|error| failure(&self.path, &error))
    }

    /// Fails if writing would, as far as that can be known.
    fn rehearse(&self) -> io::Result<()> {
        if is_device(&self.path) {
            return Ok(());
        }
        if self.path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(ErrorKind::IsADirectory.into());
        }
        match File::options().write(true).open(&self.path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => self.open_draft().and_then(|_locked| fs::remove_file(self.draft())),
        }
    }

    fn replace(&self, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        let file = self.open_draft()?;
        let outcome = file.set_len(0).and_then(|()| {
            fill(&file)?;
            if let Ok(old) = self.target.metadata() {
                let _ = file.set_permissions(old.permissions());
            }
            file.sync_all()?;
            fs::rename(self.draft(), &self.target)
        });
        match outcome {
            Ok(()) => self.target.parent().into_iter().for_each(sync_folder),
            Err(_) => _ = fs::remove_file(self.draft()),
        }
        outcome
    }

    fn draft(&self) -> PathBuf {
        let mut name = OsString::from(".");
        name.extend([self.target.file_name().unwrap_or_default(), ".partial".as_ref()]);
        self.target.with_file_name(name)
    }

    /// Locks it too, unless the file system has no locks.
    fn open_draft(&self) -> io::Result<File> {
        let file = File::options().write(true).create(true).truncate(false).open(self.draft())?;
        let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock))
            || Handle::from_path(self.draft()).ok() != Some(Handle::from_file(file.try_clone()?)?);
        if is_taken { Err(io::Error::other("another process is writing it")) } else { Ok(file) }
    }
}
