//! Keeping other runs from an output that is only written later, or is replaced again and again.
//!
//! Such a file cannot carry the lock itself, so an empty file beside it does, whose name starts with a
//! dot. A run that is killed leaves that behind unlocked, and the next one takes it over.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use same_file::Handle;
use throng_common::files::{is_device, reason, resolved};

use super::{NamedFile, lock, refusal};
use crate::io::Result;

pub(crate) struct Reservation {
    path: PathBuf,
    _locked: File,
}

impl Reservation {
    /// Refuses an output that another run has. It gives `None` where there can be no lock, and leaves
    /// it to the output's claim to say whether that is a fault.
    pub(crate) fn take(named @ (_, output): NamedFile) -> Result<Option<Self>> {
        if is_device(output) {
            return Ok(None);
        }
        let refuse = |error: io::Error| refusal(named, &reason(&error));
        let target = resolved(output);
        let mut name = OsString::from(".");
        name.extend([target.file_name().unwrap_or_default(), ".throng-lock".as_ref()]);
        let path = target.with_file_name(name);
        loop {
            let file = File::options().write(true).create(true).truncate(false).open(&path);
            let Ok(file) = file else { return Ok(None) };
            lock(&file).map_err(refuse)?;
            let Ok(opened) = file.try_clone().and_then(Handle::from_file) else { return Ok(None) };
            // Otherwise its last holder has removed it since it was opened.
            if Handle::from_path(&path).is_ok_and(|named| named == opened) {
                let reservation = Self { path, _locked: file };
                // An output that grows with its run carries its own lock.
                File::open(&target).iter().try_for_each(lock).map_err(refuse)?;
                return Ok(Some(reservation));
            }
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
