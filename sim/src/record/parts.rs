//! The folder of a Parquet recording: parts numbered from 0. Each rank writes a file of each part,
//! and the first rank looks after the folder.
//!
//! A part is written under a name that starts with a dot, which readers skip, and gets its own once
//! it is closed and synced. Invariant: at every moment, all parts that readers see are whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use throng::Ranks;
use throng_common::files::{put_in_place, reason, sync_folder};

use crate::io::Result;
use crate::io::output::{self, Mark, NamedFile, Resumable};

const DRAFT: &str = ".partial";
/// It sorts after the dot, so that readers take the first rank's file first.
const RANK: &str = "_rank-";

pub(crate) struct Parts {
    option: &'static str,
    folder: PathBuf,
    /// Those that write to it.
    pub(super) ranks: Ranks,
    /// How many belong to this run.
    count: u64,
    /// Whether the folder exists only because it was claimed.
    is_placeholder: bool,
    /// The folder, locked against other runs, on systems that can open one.
    _lock: Option<File>,
}

impl Parts {
    pub(super) fn claim(named @ (option, folder): NamedFile, ranks: &Ranks) -> Result<Self> {
        let (ranks, is_placeholder, _lock) = (ranks.clone(), false, None);
        let mut parts =
            Self { option, folder: folder.into(), ranks, count: 0, is_placeholder, _lock };
        if parts.ranks.number() > 0 {
            return Ok(parts);
        }
        let refuse = |error| output::refusal(named, &reason(&error));
        parts.is_placeholder = match fs::create_dir(folder) {
            Ok(()) => true,
            Err(_) if folder.is_dir() => false,
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(refuse(error)),
            Err(_) => {
                let cause = "this is a file, and a Parquet recording is a folder of parts";
                return Err(output::refusal(named, cause));
            }
        };
        parts._lock = File::open(folder).ok();
        parts._lock.iter().try_for_each(output::lock).map_err(refuse)?;
        parts.present().map_err(refuse)?;
        let trial = parts.folder.join(".trial");
        File::create(&trial).and_then(|_| fs::remove_file(&trial)).map_err(refuse)?;
        sync_folder(&parts.folder.join(".."));
        Ok(parts)
    }

    /// Keeps the parts before `mark`, if this is the marked folder. Returns whether it is.
    pub(super) fn resume(&mut self, mark: Option<&Mark>, step: u64) -> Result<bool> {
        let count = self.length_to_keep(mark.filter(|_| self.ranks.number() == 0), step)?;
        self.count = self.ranks.gather("the parts to keep", count)?[0];
        Ok(self.count > 0)
    }

    /// Clears the folder of what is not kept, before any rank writes to it.
    pub(super) fn begin(&mut self) -> Result<()> {
        self.is_placeholder = false;
        if self.ranks.number() == 0 {
            self.clear().map_err(|error| output::failure(&self.folder, &error))?;
        }
        Ok(self.ranks.gather("the start of a recording", ()).map(drop)?)
    }

    /// From the last part, so that those left have no gap.
    fn clear(&self) -> io::Result<()> {
        let entries = fs::read_dir(&self.folder)?.flatten();
        let drafts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT));
        drafts.for_each(|draft| _ = fs::remove_file(draft.path()));
        let mut others = self.present()?.into_iter().rev().filter(|it| it.0 >= self.count);
        others.try_for_each(|(number, rank)| fs::remove_file(self.file(number, rank)))
    }

    pub(super) fn create_draft(&self) -> io::Result<File> {
        File::create(self.draft())
    }

    /// Makes the draft the next part.
    pub(super) fn commit(&mut self, draft: File) -> io::Result<()> {
        put_in_place(&draft, &self.draft(), &self.file(self.count, self.ranks.number()))?;
        self.count += 1;
        Ok(())
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    fn draft(&self) -> PathBuf {
        self.folder.join(format!("{DRAFT}{}", suffix(self.ranks.number())))
    }

    fn file(&self, number: u64, rank: usize) -> PathBuf {
        self.folder.join(format!("part-{number:08}{}.parquet", suffix(rank)))
    }

    /// Each file's part and rank, in order. Anything else that a reader would open is an error.
    fn present(&self) -> io::Result<Vec<(u64, usize)>> {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let digits = name.strip_prefix("part-").and_then(|it| it.strip_suffix(".parquet"));
            let digits = digits.map(|it| it.split_once(RANK).unwrap_or((it, "0")));
            match digits.and_then(|(number, rank)| number.parse().ok().zip(rank.parse().ok())) {
                Some((number, rank)) if self.file(number, rank).ends_with(&name) => {
                    numbers.push((number, rank));
                }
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

fn suffix(rank: usize) -> String {
    if rank == 0 { String::new() } else { format!("{RANK}{rank:05}") }
}

impl Resumable for Parts {
    fn named(&self) -> NamedFile<'_> {
        (self.option, &self.folder)
    }

    fn fingerprint(&self, count: u64) -> Option<u64> {
        let last = self.file(count.checked_sub(1)?, 0);
        output::fingerprint(&last, last.metadata().ok()?.len())
    }

    fn is_whole(&self, count: u64) -> bool {
        (0..count).all(|number| self.file(number, 0).is_file())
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
