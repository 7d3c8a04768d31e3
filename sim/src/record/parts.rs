//! The folder of a Parquet recording: parts numbered from 0.
//!
//! A part is written under a name that starts with a dot, which readers skip, and gets its own once
//! it is closed and synced. Invariant: at every moment, all parts that readers see are whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use crate::Result;
use crate::error::reason;
use crate::output::{self, Extent, Mark, NamedFile};

const DRAFT: &str = ".partial";

pub(crate) struct Parts {
    option: &'static str,
    folder: PathBuf,
    /// How many belong to this run.
    count: u64,
    /// Whether the folder exists only because it was claimed.
    is_placeholder: bool,
    /// The folder, locked against other runs, on systems that can open one.
    _lock: Option<File>,
}

impl Parts {
    pub(super) fn claim(named @ (option, folder): NamedFile) -> Result<Self> {
        let refuse = |error| output::refusal(named, &reason(&error));
        let is_placeholder = match fs::create_dir(folder) {
            Ok(()) => true,
            Err(_) if folder.is_dir() => false,
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(refuse(error)),
            Err(_) => {
                let cause = "this is a file, and a Parquet recording is a folder of parts";
                return Err(output::refusal(named, cause));
            }
        };
        let _lock = File::open(folder).ok();
        _lock.iter().try_for_each(output::lock).map_err(refuse)?;
        let parts = Self { option, folder: folder.into(), count: 0, is_placeholder, _lock };
        parts.present().map_err(refuse)?;
        let trial = parts.folder.join(".trial");
        File::create(&trial).and_then(|_| fs::remove_file(&trial)).map_err(refuse)?;
        output::sync_folder(&parts.folder.join(".."));
        Ok(parts)
    }

    /// Keeps the parts before `mark`, if this is the marked folder. Returns whether it is.
    pub(super) fn resume(&mut self, mark: Option<&Mark>, step: u64) -> Result<bool> {
        self.count = self.length_to_keep(mark, step)?;
        Ok(self.count > 0)
    }

    /// Removes the parts that are not kept, from the last, so that those left have no gap.
    pub(super) fn begin(&mut self) -> io::Result<()> {
        self.is_placeholder = false;
        let _ = fs::remove_file(self.folder.join(DRAFT));
        let present = self.present()?;
        let mut others = present.iter().rev().filter(|&&number| number >= self.count);
        others.try_for_each(|&number| fs::remove_file(self.part(number)))
    }

    pub(super) fn create_draft(&self) -> io::Result<File> {
        File::create(self.folder.join(DRAFT))
    }

    /// Makes the draft the next part.
    pub(super) fn commit(&mut self, draft: File) -> io::Result<()> {
        draft.sync_all()?;
        fs::rename(self.folder.join(DRAFT), self.part(self.count))?;
        output::sync_folder(&self.folder);
        self.count += 1;
        Ok(())
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    fn part(&self, number: u64) -> PathBuf {
        self.folder.join(format!("part-{number:08}.parquet"))
    }

    /// The numbers of the parts, in order. Anything else that a reader would open is an error.
    fn present(&self) -> io::Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let digits = name.strip_prefix("part-").and_then(|it| it.strip_suffix(".parquet"));
            match digits.and_then(|digits| digits.parse().ok()) {
                Some(number) if self.part(number).ends_with(&name) => numbers.push(number),
                _ if name.starts_with(['.', '_']) => {}
                _ => {
                    let cause = format!("the folder holds {name}, which is no part of a recording");
                    return Err(io::Error::other(cause));
                }
            }
        }
        numbers.sort_unstable();
        Ok(numbers)
    }
}

impl Extent for Parts {
    fn named(&self) -> NamedFile<'_> {
        (self.option, &self.folder)
    }

    fn fingerprint(&self, count: u64) -> Option<u64> {
        let last = self.part(count.checked_sub(1)?);
        output::fingerprint(&last, last.metadata().ok()?.len())
    }

    fn is_whole(&self, count: u64) -> bool {
        (0..count).all(|number| self.part(number).is_file())
    }

    fn is_empty(&self) -> bool {
        self.present().is_ok_and(|numbers| numbers.is_empty())
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        if self.is_placeholder {
            let _ = fs::remove_dir(&self.folder);
        }
    }
}
