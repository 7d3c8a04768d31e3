//! The files of a history.
//!
//! Invariant: a file appears whole or not at all, and is never replaced or removed. Its name comes from
//! a hash of what it is, so jobs that write at once, or in different clones, need no lock and no merge.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_128;

use super::{Measurement, Run};
use crate::output::{self, Output, folder_of, tell};
use crate::text;

const FORMAT: &str = "throng-perf-run";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize)]
struct File<'a> {
    #[serde(flatten)]
    header: Header,
    #[serde(flatten)]
    run: &'a Run,
}

pub(crate) struct History {
    /// Oldest first.
    pub(crate) runs: Vec<Run>,
    /// For each file that cannot be read: its name, and why.
    pub(crate) unreadable: Vec<(String, String)>,
}

pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    /// A history that is only read.
    pub(crate) fn at(folder: &Path) -> Self {
        Self { folder: folder.into() }
    }

    /// Fails now if nothing could be added.
    pub(crate) fn create(folder: &Path) -> Result<Self> {
        let store = Self::at(folder);
        let trial = fs::create_dir_all(folder).and_then(|()| store.draft());
        trial.with_context(|| store.cannot("write to"))?;
        Ok(store)
    }

    /// Adds the run, unless one with this identity is there. Returns whether it did.
    pub(crate) fn add(&self, run: &Run, identity: &[u8]) -> Result<bool> {
        let path = self.folder.join(format!("{:032x}.json", xxh3_128(identity)));
        let file = File { header: Header { format: FORMAT.into(), version: VERSION }, run };
        let write = || {
            let mut draft = self.draft()?;
            draft.write_all(output::json(&file).as_bytes())?;
            draft.as_file().sync_data()?;
            match draft.persist_noclobber(&path) {
                Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => {
                    Err(failure.error)
                }
                outcome => Ok(outcome.is_ok()),
            }
        };
        Ok(!path.exists() && write().with_context(|| self.cannot("write to"))?)
    }

    /// A file that cannot be read is named, and left out.
    pub(crate) fn read(&self) -> Result<History> {
        let entries = fs::read_dir(&self.folder).and_then(|entries| {
            entries.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()
        });
        let mut paths = entries.with_context(|| self.cannot("read"))?;
        paths.retain(|path| has_name_of_a_run(path));
        paths.sort_unstable();
        let (mut runs, mut unreadable) = (Vec::new(), Vec::new());
        for path in paths {
            match read(&path) {
                Ok(run) => runs.push(run),
                Err(error) => {
                    tell("warning", &format!("{error:#}; it is left out"));
                    let name = path.file_name().unwrap_or_default().to_string_lossy();
                    unreadable.push((name.into(), error.root_cause().to_string()));
                }
            }
        }
        runs.sort_by_key(|run| (run.date(), run.time));
        Ok(History { runs, unreadable })
    }

    /// Claims a file for something made of the history, unless that could pass for one of its runs.
    pub(crate) fn claim_output(&self, path: &Path) -> Result<Output> {
        let path_itself = path.canonicalize().unwrap_or_else(|_| path.into());
        let folders = [folder_of(&path_itself), &self.folder].map(Path::canonicalize);
        let is_inside = matches!(folders, [Ok(a), Ok(b)] if a == b);
        ensure!(
            !(is_inside && has_name_of_a_run(&path_itself)),
            "cannot write {}: every .json file in the history is a run",
            path.display()
        );
        Output::claim(path)
    }

    fn draft(&self) -> std::io::Result<NamedTempFile> {
        // Unlike a temporary file, a run is as readable as any other file of the user's.
        tempfile::Builder::new().make_in(&self.folder, |path| fs::File::create_new(path))
    }

    fn cannot(&self, verb: &str) -> String {
        format!("cannot {verb} the history {}", self.folder.display())
    }
}

fn has_name_of_a_run(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".json") && !name.starts_with('.')
}

fn read(path: &Path) -> Result<Run> {
    let text = text::read(path)?;
    let parse = || {
        let Header { format, version } = serde_json::from_str(&text)?;
        ensure!(format == FORMAT, "its format is `{format}`, not `{FORMAT}`");
        ensure!(version <= VERSION, "it has version {version}, which takes a newer throng-perf");
        let run: Run = serde_json::from_str(&text)?;
        run.measurements.iter().try_for_each(Measurement::check)?;
        Ok(run)
    };
    parse().with_context(|| path.display().to_string())
}
