//! How far an output had got at a checkpoint, so that a resumed run can cut it there and go on.
//!
//! Invariant: only the very file that was marked is cut, and no file is continued across a gap.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{self, Path};

use serde::{Deserialize, Serialize};
use throng_common::numbers::grouped;
use xxhash_rust::xxh3::xxh3_64;

use super::{NamedFile, refusal};
use crate::io::Result;

/// How many bytes before a mark identify the file.
const TAIL: u64 = 4096;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Mark {
    /// As it was typed. It serves messages and refusals, and is never opened.
    pub(crate) path: String,
    /// The first step that lies after the mark.
    pub(crate) step: u64,
    /// Bytes of a file, or parts of a folder.
    pub(crate) length: u64,
    fingerprint: Option<u64>,
}

/// An output that can be cut at a mark.
pub(crate) trait Resumable {
    fn named(&self) -> NamedFile<'_>;

    /// A hash of what precedes `length`, if the output reaches that far.
    fn fingerprint(&self, length: u64) -> Option<u64>;

    /// Whether nothing is missing before `length`, as far as the fingerprint cannot tell.
    fn is_whole(&self, _length: u64) -> bool {
        true
    }

    fn is_empty(&self) -> bool {
        self.fingerprint(1).is_none()
    }

    fn mark_at(&self, step: u64, length: u64) -> Mark {
        let path = self.named().1.to_string_lossy().into();
        Mark { path, step, length, fingerprint: self.fingerprint(length) }
    }

    /// How much of it a run keeps that resumes at `step`: all before the mark, or nothing.
    fn length_to_keep(&self, mark: Option<&Mark>, step: u64) -> Result<u64> {
        let Some(mark) = mark.filter(|mark| mark.length > 0) else { return Ok(0) };
        let is_intact =
            mark.fingerprint.is_some_and(|it| self.fingerprint(mark.length) == Some(it))
                && self.is_whole(mark.length);
        if is_intact && mark.step == step {
            return Ok(mark.length);
        }
        let [marked, given] = [mark.path.as_ref(), self.named().1].map(path::absolute);
        if self.is_empty() || marked.ok() != given.ok() {
            return Ok(0);
        }
        let fault = match is_intact {
            true => format!("it would lack the steps from {}", grouped(mark.step)),
            false => "it is not as the run had written it at the checkpoint".into(),
        };
        let advice = format!("name another file, to get the steps from {}", grouped(step));
        Err(refusal(self.named(), &format!("{fault}; {advice}")))
    }
}

/// A hash of the last bytes of the first `length`.
pub(crate) fn fingerprint(path: &Path, length: u64) -> Option<u64> {
    // Opening a pipe could wait for ever.
    let mut file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let mut tail = vec![0; length.min(TAIL) as usize];
    file.seek(SeekFrom::Start(length - tail.len() as u64)).ok()?;
    file.read_exact(&mut tail).ok().map(|()| xxh3_64(&tail))
}
