//! Building revisions away from the working tree.
//!
//! Each side has a temporary folder, and their paths are equally long, since the length of a path alone can
//! move code and data, and so change a timing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::layouts::Layouts;
use super::side::{SIDES, Side};
use crate::git::{self, Repository};
use crate::suite::{Measure, Suite, Workload};

/// How many layouts of each build are timed, unless the suite says otherwise.
const LAYOUTS: usize = 16;

/// Where the two sides are built, for as long as this lives.
pub(super) struct Workshop<'a> {
    repository: &'a Repository,
    /// The working tree's.
    suite: &'a Suite,
    suite_file: &'a Path,
    folder: TempDir,
    cache: Option<Cache>,
}

/// A revision that has been built.
pub(super) struct Build {
    pub(super) suite: Suite,
    /// Whether that is the revision's own, and not the working tree's.
    pub(super) has_own_suite: bool,
    layouts: Layouts,
}

impl Build {
    pub(super) fn side(&self, workload: &Workload) -> Side<'_> {
        Side { job: self.suite.job(workload), layouts: &self.layouts }
    }
}

impl<'a> Workshop<'a> {
    pub(super) fn new(
        repository: &'a Repository,
        (suite, suite_file): (&'a Suite, &'a Path),
        cache: Option<&Path>,
    ) -> Result<Self> {
        let cache = cache.map(Cache::open).transpose()?;
        let folder =
            TempDir::with_prefix("throng-perf-").context("cannot create a temporary folder")?;
        Ok(Self { repository, suite, suite_file, folder, cache })
    }

    /// Fills a side's folder with a commit, or else with the working tree, and returns where its suite runs.
    pub(super) fn check_out(&self, side: usize, commit: Option<&str>) -> Result<PathBuf> {
        let root = self.folder.path().join(SIDES[side]);
        if root.exists() {
            fs::remove_dir_all(&root)?;
        }
        match commit {
            Some(commit) => self.repository.export(commit, &root)?,
            None => self.repository.copy(&root, self.cache.as_ref().map(|it| &*it.folder))?,
        }
        let folder = root.join(self.suite.folder.strip_prefix(&self.repository.root)?);
        fs::create_dir_all(&folder)?;
        self.cache.iter().try_for_each(|cache| cache.link_into(SIDES[side], &folder))?;
        Ok(folder.canonicalize()?)
    }

    /// Builds what was checked out. Any error is that revision's fault.
    pub(super) fn build(&self, folder: PathBuf, is_working_tree: bool) -> Result<Build> {
        let file = folder.join(self.suite_file.file_name().unwrap_or_default());
        let has_own_suite = is_working_tree || file.exists();
        let suite = match has_own_suite && !is_working_tree {
            true => Suite::read_any(&file)?,
            false => Suite { folder, ..self.suite.clone() },
        };
        let is_timed = |it: &Workload| it.settings.measure != Some(Measure::Instructions);
        let count = self.suite.layouts.unwrap_or(LAYOUTS);
        let count = if self.suite.workloads.iter().any(is_timed) { count } else { 1 };
        Ok(Build {
            layouts: Layouts::build(&suite, count, &self.folder.path().join("tools"))?,
            suite,
            has_own_suite,
        })
    }
}

/// A build folder for each side that outlives the check. One check has it at a time.
struct Cache {
    folder: PathBuf,
    _lock: File,
}

impl Cache {
    fn open(folder: &Path) -> Result<Self> {
        let open = || {
            fs::create_dir_all(folder)?;
            let lock = File::create(folder.join("throng-perf.lock"))?;
            lock.lock()?;
            std::io::Result::Ok(Self { folder: folder.canonicalize()?, _lock: lock })
        };
        open().with_context(|| format!("cannot use --cache {}", folder.display()))
    }

    /// The sources are newer than anything in it, so Cargo builds them again.
    fn link_into(&self, side: &str, project: &Path) -> Result<()> {
        let target = self.folder.join(side);
        fs::create_dir_all(&target)?;
        git::link(&target, &project.join("target"))
    }
}
