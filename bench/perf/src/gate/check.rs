//! `check`: the working tree against a revision, on every workload of the suite.
//!
//! Both are built in temporary folders whose paths are equally long, since the length of a path
//! alone can move code and data, and so change a timing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use serde::{Serialize, Serializer};
use tempfile::TempDir;

use super::comparison::{Comparison, Rules};
use super::timing::Verdict;
use super::{Outputs, SIDES, words};
use crate::Status;
use crate::arguments::{Check, Gate};
use crate::git::{self, Repository};
use crate::output::tell;
use crate::shell::{OutOfTime, check_interruption};
use crate::suite::{DifferentWork, Suite, Workload};

/// The shape of `check --json`.
#[derive(Serialize)]
pub(super) struct Checked {
    pub(super) against: String,
    pub(super) base_commit: String,
    pub(super) workloads: Vec<Entry>,
}

#[derive(Serialize)]
pub(super) struct Entry {
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) outcome: Outcome,
    #[serde(skip)]
    must_do_same_work: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Outcome {
    Compared(Box<Comparison>),
    Skipped { verdict: Skipped, reason: Option<String> },
}

#[derive(Clone, Copy)]
pub(super) enum Skipped {
    New,
    Removed,
    Failed,
}

impl Skipped {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Removed => "removed",
            Self::Failed => "failed",
        }
    }
}

impl Serialize for Skipped {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}

impl Checked {
    /// The most severe of the workloads'.
    pub(super) fn status(&self) -> Status {
        let any = |status| self.workloads.iter().any(|entry| entry.status() == status);
        let by_severity = [Status::Failure, Status::Regression, Status::DifferentWork];
        by_severity.into_iter().find(|&status| any(status)).unwrap_or(Status::Success)
    }
}

impl Entry {
    fn status(&self) -> Status {
        match &self.outcome {
            Outcome::Skipped { verdict: Skipped::Failed, .. } => Status::Failure,
            Outcome::Skipped { .. } => Status::Success,
            Outcome::Compared(comparison) => match comparison.verdict {
                Verdict::Regression => Status::Regression,
                Verdict::DifferentWork if self.must_do_same_work => Status::DifferentWork,
                _ => Status::Success,
            },
        }
    }
}

pub(crate) fn check(call: &Check) -> Result<Status> {
    let suite = Suite::read(&call.suite.path)?;
    let repository = Repository::around(&suite.folder)?;
    let commit = repository.commit(&call.against)?;
    let outputs = Outputs::claim(&call.gate)?;
    let revisions = Revisions::build(call, suite, &repository, &commit.id)?;
    let workloads = revisions.compare(&call.gate)?;
    let checked = Checked { against: call.against.clone(), base_commit: commit.id, workloads };
    outputs.write(&checked, &words::check(&checked))?;
    Ok(checked.status())
}

/// Two builds, for as long as this lives.
struct Revisions {
    base: Suite,
    head: Suite,
    _folder: TempDir,
    _cache: Option<Cache>,
}

impl Revisions {
    fn build(call: &Check, suite: Suite, repository: &Repository, commit: &str) -> Result<Self> {
        let cache = call.cache.as_deref().map(Cache::open).transpose()?;
        let folder =
            TempDir::with_prefix("throng-perf-").context("cannot create a temporary folder")?;
        let roots = SIDES.map(|side| folder.path().join(side));
        repository.export(commit, &roots[0])?;
        repository.copy(&roots[1], cache.as_ref().map(|cache| &*cache.folder))?;

        let within = suite.folder.strip_prefix(&repository.root)?;
        let folders = roots.map(|root| root.join(within));
        for (side, folder) in SIDES.iter().zip(&folders) {
            fs::create_dir_all(folder)?;
            cache.iter().try_for_each(|cache| cache.link_into(side, folder))?;
        }
        let head = Suite { folder: folders[1].canonicalize()?, ..suite };
        tell("building", "the working tree");
        head.build()?;

        tell("building", &call.against);
        let base_file = folders[0].join(call.suite.path.file_name().unwrap_or_default());
        let base = match base_file.exists() {
            true => Suite::read_any(&base_file).and_then(|base| base.build().map(|()| base)),
            false => suite_from_head(&head, &folders[0], &call.gate),
        };
        let base = base.with_context(|| format!("in `{}`", call.against))?;
        Ok(Self { base, head, _folder: folder, _cache: cache })
    }

    fn compare(&self, call: &Gate) -> Result<Vec<Entry>> {
        let Self { base, head, .. } = self;
        let named = |name: &String| base.workloads.iter().find(|old| old.name == *name);
        let former =
            |new: &Workload| named(&new.name).or_else(|| new.aliases.iter().find_map(named));
        let compared: Vec<_> = head.workloads.iter().filter_map(former).collect();
        let skipped = |verdict, reason| Outcome::Skipped { verdict, reason };
        let entry = |workload: &Workload, outcome| Entry {
            name: workload.name.clone(),
            outcome,
            must_do_same_work: workload.different_work == Some(DifferentWork::Fail),
        };

        let mut entries = Vec::new();
        for new in &head.workloads {
            let outcome = former(new).map_or(skipped(Skipped::New, None), |old| {
                tell("comparing", &new.name);
                let (budget, threshold) =
                    (call.budget.or(new.budget), call.threshold.or(new.threshold));
                let rules = Rules::new(budget, threshold, compared.len());
                match Comparison::of(&[base.job(old), head.job(new)], rules) {
                    Ok(comparison) => Outcome::Compared(Box::new(comparison)),
                    Err(error) => skipped(Skipped::Failed, Some(format!("{error:#}"))),
                }
            });
            check_interruption()?;
            entries.push(entry(new, outcome));
        }
        let removed =
            base.workloads.iter().filter(|old| compared.iter().all(|it| it.name != old.name));
        entries.extend(removed.map(|old| entry(old, skipped(Skipped::Removed, None))));
        Ok(entries)
    }
}

/// For a base from before the suite: those of the head's workloads that build and run there.
fn suite_from_head(head: &Suite, folder: &Path, call: &Gate) -> Result<Suite> {
    tell("note", "the base has no suite, so the working tree's is tried on it");
    let mut base = head.clone();
    base.folder = folder.canonicalize()?;
    let is_built = base.build().is_ok();
    let runs = |workload: &Workload| {
        let budget = call.budget.or(workload.budget).unwrap_or_default();
        let outcome = base.job(workload).run("json", Instant::now() + budget.0);
        outcome.map_or_else(|error| error.is::<OutOfTime>(), |_| true)
    };
    base.workloads = head.workloads.iter().filter(|it| is_built && runs(it)).cloned().collect();
    check_interruption()?;
    Ok(base)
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
