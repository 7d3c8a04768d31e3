//! The files that a run writes.
//!
//! Each is claimed before the set-up, so that a bad path costs no time, and emptied only after it.
//! Invariant: a call that is refused leaves every file as it was.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::error::reason;
use crate::metric::Reading;
use crate::{Error, Metric, Result};

pub(super) struct Output {
    path: PathBuf,
    file: BufWriter<File>,
    /// Whether the file exists only because it was claimed.
    is_placeholder: bool,
}

impl Output {
    /// Opens `path` for `option`, unless one of the `others` options names the same file.
    pub(super) fn claim(
        option: &str,
        path: &Path,
        others: &[(&str, Option<&Path>)],
    ) -> Result<Self> {
        let refuse =
            |cause| Error::Usage(format!("cannot write {option} {}: {cause}", path.display()));
        let is_placeholder = path.symlink_metadata().is_err();
        let file = File::options().write(true).create(true).truncate(false).open(path);
        let file = BufWriter::new(file.map_err(|error| refuse(reason(&error)))?);
        let output = Self { path: path.into(), file, is_placeholder };
        if is_standard_output(path) {
            return Err(refuse("standard output goes to the same file".into()));
        }
        match others.iter().find(|(_, other)| other.is_some_and(|other| is_same_file(path, other)))
        {
            Some((other, _)) => Err(refuse(format!("that would overwrite the file of {other}"))),
            None => Ok(output),
        }
    }

    /// Replaces the file's contents by `opening`.
    pub(super) fn begin(&mut self, opening: &str) -> Result<()> {
        self.is_placeholder = false;
        if self.path.is_file() {
            self.file.get_ref().set_len(0).map_err(|error| self.failure(&error))?;
        }
        self.write(opening)?;
        self.flush()
    }

    /// Buffers `text` whole, so that a file cut short by a signal ends where a record does.
    pub(super) fn write(&mut self, text: &str) -> Result<()> {
        self.file.write_all(text.as_bytes()).map_err(|error| self.failure(&error))
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &io::Error) -> Error {
        Error::Failure(format!("cannot write {}: {}", self.path.display(), reason(error)))
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if self.is_placeholder {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Links and other spellings count. Devices and pipes do not: `/dev/null` can take everything.
fn is_same_file(a: &Path, b: &Path) -> bool {
    a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}

fn is_standard_output(path: &Path) -> bool {
    path.is_file()
        && matches!((Handle::from_path(path), Handle::stdout()), (Ok(a), Ok(b)) if a == b)
}

/// The file of `--metrics`: a header, and a row for each step.
pub(super) struct MetricsFile(Output);

impl MetricsFile {
    pub(super) fn begin(mut output: Output, metrics: &[Metric]) -> Result<Self> {
        let names = metrics.iter().map(|metric| match metric.name {
            name if name.contains([',', '"', '\n']) => {
                format!(",\"{}\"", name.replace('"', "\"\""))
            }
            name => format!(",{name}"),
        });
        output.begin(&format!("step{}\n", names.collect::<String>()))?;
        Ok(Self(output))
    }

    /// Reals get the fewest digits that read back exactly.
    pub(super) fn write_row(&mut self, step: u64, readings: &[Reading]) -> Result<()> {
        let cells = readings.iter().map(|reading| match reading {
            Reading::Count(count) => format!(",{count}"),
            Reading::Real(real) => format!(",{real:?}"),
        });
        self.0.write(&format!("{step}{}\n", cells.collect::<String>()))
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.0.flush()
    }
}
