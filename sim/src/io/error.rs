//! What can stop a run, and whose fault it is.

use std::path::{Path, PathBuf};

use throng_common::files::reason;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be set up or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call asks for something that cannot be done.
    #[error("{0}")]
    Usage(String),
    /// An input file cannot be read.
    #[error("{}: {cause}", place(path, *line))]
    Input {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1, unless the fault is the whole file's.
        line: Option<usize>,
        /// What is wrong there.
        cause: String,
    },
    /// The kernel refused a call, or a step failed.
    #[error(transparent)]
    Kernel(#[from] throng::Error),
    /// Anything else, such as a full disk.
    #[error("{0}")]
    Failure(String),
}

impl Error {
    /// 2 for a wrong call or a bad input file, and 1 for any other failure.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Usage(_) | Self::Input { .. } => 2,
            _ => 1,
        }
    }

    /// The same kind of error, with `context` before its message.
    pub(crate) fn within(self, context: &str) -> Self {
        Self::with_status(self.exit_status(), format!("{context}: {self}"))
    }

    pub(crate) fn with_status(status: u8, message: String) -> Self {
        if status == 2 { Self::Usage(message) } else { Self::Failure(message) }
    }
}

/// Turns the kernel's error in reading or loading `path` into an input error that names the file.
pub(crate) fn in_file(path: &Path) -> impl Fn(throng::Error) -> Error {
    move |error| {
        let (line, cause) = match error {
            throng::Error::Scene { line, cause, .. } => (line, cause),
            throng::Error::Io(error) => (None, reason(&error)),
            throng::Error::OutOfMemory(_) | throng::Error::Invalid(_) => return error.into(),
            other => (None, other.to_string()),
        };
        Error::Input { path: path.into(), line, cause }
    }
}

/// `contacts.txt:14`, or the path alone.
pub(crate) fn place(path: &Path, line: Option<usize>) -> String {
    match line {
        Some(line) => format!("{}:{line}", path.display()),
        None => path.display().to_string(),
    }
}
