//! `check`: the working tree against a revision, on the workloads of the suite.
//!
//! Invariant: a fault of the base never fails the check, so a change that mends one can pass.

use std::time::Instant;

use anyhow::{Context, Error, Result, ensure};
use serde::Serialize;

use super::comparison::Comparison;
use super::revisions::{Build, Workshop};
use super::rules::Rules;
use super::side::FailedSide;
use super::timing::Verdict;
use crate::Status;
use crate::arguments::Check;
use crate::git::Repository;
use crate::output::tell;
use crate::sample::Sample;
use crate::shell::check_interruption;
use crate::suite::{Suite, Workload};

/// The shape of `check --json`.
#[derive(Serialize)]
pub(super) struct Checked {
    pub(super) against: String,
    pub(super) base_commit: String,
    pub(super) failed_build: Option<FailedBuild>,
    pub(super) workloads: Vec<Entry>,
}

#[derive(Serialize)]
pub(super) struct FailedBuild {
    /// `base` or `head`.
    pub(super) side: &'static str,
    pub(super) reason: String,
}

#[derive(Serialize)]
pub(super) struct Entry {
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) outcome: Outcome,
    /// Of the working tree's suite, which would have made this check laxer.
    pub(super) ignored_edits: Vec<String>,
    #[serde(skip)]
    must_do_same_work: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Outcome {
    Compared(Box<Comparison>),
    Skipped { verdict: Skipped, reason: Option<String> },
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Skipped {
    New,
    Removed,
    Failed,
    /// And the head has run.
    BaseFailed,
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
    fn new(workload: &Workload, outcome: Outcome) -> Self {
        Self {
            name: workload.name.clone(),
            outcome,
            ignored_edits: Vec::new(),
            must_do_same_work: false,
        }
    }

    fn status(&self) -> Status {
        match &self.outcome {
            Outcome::Skipped { verdict: Skipped::Failed, .. } => Status::Failure,
            Outcome::Compared(it) if it.is_regression() => Status::Regression,
            Outcome::Compared(it)
                if it.verdict == Verdict::DifferentWork && self.must_do_same_work =>
            {
                Status::DifferentWork
            }
            _ => Status::Success,
        }
    }
}

fn skipped(verdict: Skipped, reason: Option<&Error>) -> Outcome {
    Outcome::Skipped { verdict, reason: reason.map(|error| format!("{error:#}")) }
}

/// What a call asks for, once it is known to be sound.
pub(super) struct Request<'a> {
    call: &'a Check,
    suite: Suite,
    repository: Repository,
    commit: String,
}

impl<'a> Request<'a> {
    pub(super) fn new(call: &'a Check) -> Result<Self> {
        let mut suite = Suite::read(&call.suite.path)?;
        call.workload.iter().try_for_each(|name| suite.workload(name).map(drop))?;
        suite.workloads.retain(|it| {
            call.workload.is_empty() || call.workload.iter().any(|name| it.has_name(name))
        });
        let repository = Repository::around(&suite.folder)?;
        let commit = base_commit(&repository, &call.against)?;
        Ok(Self { call, suite, repository, commit })
    }

    pub(super) fn check(self) -> Result<Checked> {
        let Self { call, suite, repository, commit } = &self;
        let workshop = Workshop::new(repository, (suite, &call.suite.path), call.cache.as_deref())?;
        let folders = (workshop.check_out(0, Some(commit)), workshop.check_out(1, None)?);
        let failure = |side, error: Error| {
            tell("error", &format!("in the {side}, {error:#}"));
            Some(FailedBuild { side, reason: format!("{error:#}") })
        };
        tell("building", "the working tree");
        let (failed_build, workloads) = match workshop.build(folders.1, true) {
            Err(error) => {
                let failed = |it| Entry::new(it, skipped(Skipped::Failed, None));
                (failure("head", error), suite.workloads.iter().map(failed).collect())
            }
            Ok(head) => {
                tell("building", &call.against);
                match folders.0.and_then(|folder| workshop.build(folder, false)) {
                    Ok(base) => (None, self.compare(&base, &head)?),
                    Err(error) => {
                        let alone = |it| {
                            Entry::new(it, self.run_alone(&head, it, Skipped::BaseFailed, None))
                        };
                        (failure("base", error), suite.workloads.iter().map(alone).collect())
                    }
                }
            }
        };
        check_interruption()?;
        Ok(Checked {
            against: call.against.clone(),
            base_commit: commit.clone(),
            failed_build,
            workloads,
        })
    }

    fn compare(&self, base: &Build, head: &Build) -> Result<Vec<Entry>> {
        if !base.has_own_suite {
            tell("note", "the base has no suite, so the working tree's is tried on it");
        }
        let compared: Vec<_> =
            head.suite.workloads.iter().filter_map(|it| base.suite.former(it)).collect();
        let mut entries = Vec::new();
        for new in &head.suite.workloads {
            let Some(old) = base.suite.former(new) else {
                entries.push(Entry::new(new, skipped(Skipped::New, None)));
                continue;
            };
            tell("comparing", &new.name);
            let (rules, ignored_edits) =
                Rules::agreed(&self.call.gate, [&old.settings, &new.settings], compared.len());
            let outcome = match Comparison::of(&[base.side(old), head.side(new)], &rules) {
                Ok(comparison) => Outcome::Compared(Box::new(comparison)),
                Err(error) if error.downcast_ref::<FailedSide>().is_some_and(|it| it.side == 0) => {
                    match base.has_own_suite {
                        true => self.run_alone(head, new, Skipped::BaseFailed, Some(&error)),
                        false => self.run_alone(head, new, Skipped::New, None),
                    }
                }
                Err(error) => skipped(Skipped::Failed, Some(&error)),
            };
            check_interruption()?;
            let must_do_same_work = rules.must_do_same_work;
            entries.push(Entry { ignored_edits, must_do_same_work, ..Entry::new(new, outcome) });
        }
        let is_removed = |old: &&Workload| {
            self.call.workload.is_empty() && compared.iter().all(|it| it.name != old.name)
        };
        let removed = base.suite.workloads.iter().filter(is_removed);
        entries.extend(removed.map(|old| Entry::new(old, skipped(Skipped::Removed, None))));
        Ok(entries)
    }

    /// For a workload that the base cannot run. It gets the verdict only if the head can, and quickly enough
    /// for a comparison, so that too small a budget does not pass for a base that hangs.
    fn run_alone(
        &self,
        head: &Build,
        workload: &Workload,
        verdict: Skipped,
        reason: Option<&Error>,
    ) -> Outcome {
        let budget = self.call.gate.settings().or(&workload.settings).budget.unwrap_or_default().0;
        let job = head.suite.job(workload);
        match Sample::take(&job, "json", Instant::now() + budget / 4)
            .with_context(|| format!("the head command {job}"))
        {
            Ok(_) => skipped(verdict, reason),
            Err(error) if error.is::<crate::shell::OutOfTime>() => {
                skipped(Skipped::Failed, reason.or(Some(&error)))
            }
            Err(error) => skipped(Skipped::Failed, Some(&error)),
        }
    }
}

/// A revision, or for `A...B` the commit at which those two parted.
fn base_commit(repository: &Repository, against: &str) -> Result<String> {
    let Some(ends) = against.split_once("...") else {
        ensure!(
            !against.contains(".."),
            "`{against}` is a range; give one revision, or `A...HEAD` for where HEAD left A"
        );
        return Ok(repository.commit(against)?.id);
    };
    let id = |revision: &str| {
        anyhow::Ok(repository.commit(if revision.is_empty() { "HEAD" } else { revision })?.id)
    };
    let ids = [id(ends.0)?, id(ends.1)?];
    ensure!(
        ids.contains(&id("HEAD")?),
        "the working tree is what is checked, so one end of `{against}` must be HEAD"
    );
    repository.merge_base(&ids).with_context(|| {
        format!("the ends of `{against}` have no commit in common; a shallow clone may lack it")
    })
}
