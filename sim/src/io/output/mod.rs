//! The files that a call writes: a `Stream` grows with the run, and a `Replacement` appears whole.
//!
//! To *claim* a file is to check that it can be written, without changing it. Each is claimed before
//! the set-up, so that a bad path costs no time, and is changed only after it.
//! Invariant: a call that is refused leaves every file as it was.

mod mark;
mod replacement;
mod reservation;
mod stream;

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use same_file::Handle;
use throng_common::files::{is_device, reason, resolved};

pub(crate) use self::mark::{Mark, Resumable, fingerprint};
pub(crate) use self::replacement::Replacement;
pub(crate) use self::reservation::Reservation;
pub(crate) use self::stream::Stream;
use crate::io::{Error, Result};

/// An option of the command line, and its path.
pub(crate) type NamedFile<'a> = (&'static str, &'a Path);

/// Refuses an output that is also an input, another output or standard output.
pub(crate) fn check_distinct(inputs: &[NamedFile], outputs: &[NamedFile]) -> Result<()> {
    for (index, &output) in outputs.iter().enumerate() {
        if is_standard_output(output.1) {
            return Err(refusal(output, "standard output goes to the same file"));
        }
        let is_around = |(_, it): &&NamedFile| resolved(output.1).parent() == Some(&resolved(it));
        if let Some((other, _)) = outputs.iter().find(is_around) {
            return Err(refusal(output, &format!("that lies in the folder of {other}")));
        }
        let mut others = inputs.iter().chain(&outputs[..index]);
        if let Some((other, _)) = others.find(|(_, other)| is_same_file(output.1, other)) {
            return Err(refusal(output, &format!("that would overwrite the file of {other}")));
        }
    }
    Ok(())
}

/// Links and other spellings count. Devices and pipes do not: `/dev/null` can take everything.
fn is_same_file(a: &Path, b: &Path) -> bool {
    match (a.exists(), b.exists()) {
        (true, true) => !is_device(a) && same_file::is_same_file(a, b).unwrap_or(false),
        (false, false) => resolved(a) == resolved(b),
        _ => false,
    }
}

fn is_standard_output(path: &Path) -> bool {
    path.is_file()
        && matches!((Handle::from_path(path), Handle::stdout()), (Ok(a), Ok(b)) if a == b)
}

/// Shuts out other runs while `file` is open. It does so only on Unix, since other systems would
/// shut out readers too.
pub(crate) fn lock(file: &File) -> io::Result<()> {
    match cfg!(unix) && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        true => Err(io::Error::other("another run is writing it")),
        false => Ok(()),
    }
}

/// The error for an output that is refused before the work starts.
pub(crate) fn refusal((option, path): NamedFile, cause: &str) -> Error {
    Error::Usage(format!("cannot write {option} {}: {cause}", path.display()))
}

/// The error for an output that fails on the way.
pub(crate) fn failure(path: &Path, error: &io::Error) -> Error {
    Error::Failure(format!("cannot write {}: {}", path.display(), reason(error)))
}
