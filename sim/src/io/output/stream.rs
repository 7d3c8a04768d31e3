//! A file that is written as the run goes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::PathBuf;

use throng_common::files::{is_device, reason, resolved, sync_folder};

use super::{Mark, NamedFile, Resumable, failure, fingerprint, lock, refusal};
use crate::io::Result;

pub(crate) struct Stream {
    option: &'static str,
    path: PathBuf,
    file: BufWriter<File>,
    /// How many bytes at its start belong to this run.
    length: u64,
    /// Whether the file exists only because it was claimed.
    is_placeholder: bool,
}

impl Stream {
    pub(crate) fn claim(named @ (option, path): NamedFile) -> Result<Self> {
        let is_placeholder = path.symlink_metadata().is_err();
        let file = File::options().write(true).create(true).truncate(false).open(path);
        let file =
            file.and_then(|it| if is_device(path) { Ok(it) } else { lock(&it).map(|()| it) });
        let file = BufWriter::new(file.map_err(|error| refusal(named, &reason(&error)))?);
        if is_placeholder {
            resolved(path).parent().into_iter().for_each(sync_folder);
        }
        Ok(Self { option, path: path.into(), file, length: 0, is_placeholder })
    }

    /// Keeps what precedes `mark`, if this is the marked file. Returns whether it is.
    pub(crate) fn resume(&mut self, mark: Option<&Mark>, step: u64) -> Result<bool> {
        self.length = self.length_to_keep(mark, step)?;
        Ok(self.length > 0)
    }

    /// Drops what is not kept. An empty file gets `opening`.
    pub(crate) fn begin(&mut self, opening: &str) -> Result<()> {
        self.is_placeholder = false;
        if !is_device(&self.path) {
            let mut file = self.file.get_ref();
            self.check(file.set_len(self.length))?;
            self.check(file.seek(SeekFrom::Start(self.length)))?;
        }
        if self.length == 0 {
            self.write(opening)?;
        }
        self.flush()
    }

    /// Buffers `text` whole, so that a file cut short by a signal ends where a record does.
    pub(crate) fn write(&mut self, text: &str) -> Result<()> {
        self.length += text.len() as u64;
        let outcome = self.file.write_all(text.as_bytes());
        self.check(outcome)
    }

    /// Whether what has been written can still be changed, unlike in a pipe.
    pub(crate) fn is_file(&self) -> bool {
        !is_device(&self.path)
    }

    /// Writes `text` at once, and lets what follows replace its last `provisional` bytes.
    pub(crate) fn write_ending_in(&mut self, text: &str, provisional: usize) -> Result<()> {
        self.write(text)?;
        self.length -= provisional as u64;
        let outcome = self.file.seek(SeekFrom::Start(self.length));
        self.check(outcome).map(drop)
    }

    /// Completes a file by writing `opening` over as many bytes at its start.
    pub(crate) fn end_with_opening(&mut self, opening: &str) -> Result<()> {
        let outcome = self.file.rewind().and_then(|()| self.file.write_all(opening.as_bytes()));
        self.check(outcome).and_then(|()| self.flush())
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        let outcome = self.file.flush();
        self.check(outcome)
    }

    /// Puts all that was written on the disk, and marks its end.
    pub(crate) fn mark(&mut self, step: u64) -> Result<Mark> {
        self.flush()?;
        if !is_device(&self.path) {
            self.check(self.file.get_ref().sync_data())?;
        }
        Ok(self.mark_at(step, self.length))
    }

    fn check<T>(&self, outcome: io::Result<T>) -> Result<T> {
        outcome.map_err(|error| failure(&self.path, &error))
    }
}

impl Resumable for Stream {
    fn named(&self) -> NamedFile<'_> {
        (self.option, &self.path)
    }

    fn fingerprint(&self, length: u64) -> Option<u64> {
        fingerprint(&self.path, length)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.is_placeholder {
            let _ = fs::remove_file(&self.path);
        }
    }
}
