//! `bisect`: the commit behind a step in the history.
//!
//! Each commit is compared with the last good one, on this machine and now. It is bad if it has more than half
//! of the whole step, so the search needs no threshold, and also finds where a step down began.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::comparison::Comparison;
use super::revisions::{Build, Workshop};
use super::rules::Rules;
use super::side::FailedSide;
use super::timing::Verdict;
use crate::arguments::Bisect;
use crate::figures::percent;
use crate::git::{Commit, Repository};
use crate::history::{Series, Store, short};
use crate::output::tell;
use crate::shell::check_interruption;
use crate::suite::{Suite, Workload};
use crate::trend::{Standing, Trend};

/// The shape of `bisect --json`.
#[derive(Serialize)]
pub(super) struct Bisected {
    pub(super) workload: String,
    /// The first commit that is known to have the step, and its subject.
    pub(super) commit: String,
    pub(super) subject: String,
    pub(super) last_good: String,
    /// Those between the two, which could not be built or run. Any of them may be the cause.
    pub(super) untested: Vec<String>,
    /// Whether every interval lay on one side of half the step.
    pub(super) is_sure: bool,
    /// Of `commit` with the good end of the range.
    pub(super) comparison: Comparison,
}

pub(super) fn bisect(call: &Bisect) -> Result<Bisected> {
    let suite = Suite::read(&call.suite.path)?;
    let repository = Repository::around(&suite.folder)?;
    let (workload, ends) = step_to_explain(call, &suite)?;
    let (good, bad) = (repository.commit(&ends[0])?, repository.commit(&ends[1])?);
    let commits = repository.line_between(&good.id, &bad.id)?;
    ensure!(!commits.is_empty(), "{} does not follow {}", short(&bad.id), short(&good.id));
    let fork = repository.commit(&format!("{}^", commits[0].id))?.id;
    let (good_id, bad_id) = (short(&good.id), short(&bad.id));
    ensure!(
        fork == good.id,
        "{good_id} is not on the main line of {bad_id}; try --good {}, where they part",
        short(&fork)
    );

    let own_cache = tempfile::tempdir()?;
    let cache = call.cache.as_deref().unwrap_or(own_cache.path());
    let workshop = Workshop::new(&repository, (&suite, &call.suite.path), Some(cache))?;
    tell("building", &format!("{}, the last good commit", short(&good.id)));
    let base = workshop.build(workshop.check_out(0, Some(&good.id))?, false);
    let base = base.with_context(|| format!("in {}", short(&good.id)))?;
    let rules = Rules::new(&call.gate.settings().or(&workload.settings), 1);
    Search { workshop, base, workload, rules }.run(&good, &commits, call.good.is_none())
}

struct Search<'a> {
    workshop: Workshop<'a>,
    base: Build,
    workload: &'a Workload,
    rules: Rules,
}

impl Search<'_> {
    fn run(&self, good: &Commit, commits: &[Commit], is_slowdown: bool) -> Result<Bisected> {
        let mut high = commits.len() - 1;
        let mut comparison = self.compare(&commits[high])??;
        let verdict = comparison.change.verdict(self.rules.threshold);
        if verdict != Verdict::Regression && (is_slowdown || verdict != Verdict::Improvement) {
            bail!(
                "the step does not show here: {} differs from {} by {}. The machine may have changed and not the code, or it takes a larger --budget",
                short(&commits[high].id),
                short(&good.id),
                shown(&comparison)
            );
        }
        let half = comparison.change.log_ratio() / 2.0;
        // The commits before `low` are good, and that at `high` is bad.
        let (mut low, mut is_sure, mut untested) = (0, true, BTreeSet::new());
        loop {
            let candidates = (low..high).filter(|at| !untested.contains(at));
            let Some(at) = candidates
                .min_by_key(|at| at.abs_diff(low.midpoint(high - usize::from(high > low))))
            else {
                break;
            };
            match self.compare(&commits[at])? {
                Ok(found) => {
                    is_sure &= !found.change.may_be(half);
                    match found.change.log_ratio() / half > 1.0 {
                        true => (high, comparison) = (at, found),
                        false => low = at + 1,
                    }
                }
                Err(error) => {
                    tell("skipping", &format!("{error:#}"));
                    untested.insert(at);
                }
            }
        }
        Ok(Bisected {
            workload: self.workload.name.clone(),
            commit: commits[high].id.clone(),
            subject: commits[high].subject.clone(),
            last_good: commits[..low].last().unwrap_or(good).id.clone(),
            untested: commits[low..high].iter().map(|it| it.id.clone()).collect(),
            is_sure,
            comparison,
        })
    }

    /// The inner error is that of a commit which cannot be built or run.
    fn compare(&self, commit: &Commit) -> Result<Result<Comparison>> {
        let (id, within) = (short(&commit.id), |error: anyhow::Error| {
            error.context(format!("in {}", short(&commit.id)))
        });
        tell("building", &format!("{id} {}", commit.subject));
        let head = self.workshop.build(self.workshop.check_out(1, Some(&commit.id))?, false);
        check_interruption()?;
        let head = match head {
            Ok(head) => head,
            Err(error) => return Ok(Err(within(error))),
        };
        let sides = [&self.base, &head]
            .map(|it| it.side(it.suite.former(self.workload).unwrap_or(self.workload)));
        let outcome = Comparison::of(&sides, &self.rules)
            .inspect(|it| tell("measured", &format!("{id}: {}", shown(it))));
        check_interruption()?;
        match outcome {
            Err(error) if error.downcast_ref::<FailedSide>().is_some_and(|it| it.side == 1) => {
                Ok(Err(within(error)))
            }
            outcome => outcome.map(Ok),
        }
    }
}

fn shown(comparison: &Comparison) -> String {
    comparison.change.percent.map_or("a rise from nothing".into(), percent)
}

/// The workload, and its last good and first bad revision: those that are given, or else those of the history's
/// largest step that is still outstanding.
fn step_to_explain<'a>(call: &Bisect, suite: &'a Suite) -> Result<(&'a Workload, [String; 2])> {
    let named = call.workload.as_deref().map(|name| suite.workload(name)).transpose()?;
    if let Some(good) = &call.good {
        let only = suite.workloads.first().filter(|_| suite.workloads.len() == 1);
        let workload =
            named.or(only).context("the suite has several workloads, so give --workload")?;
        return Ok((workload, [good.clone(), call.bad.clone().unwrap_or("HEAD".into())]));
    }
    let history =
        Store::at(call.history.as_deref().context("give --history, or --good")?).read()?;
    let threshold = call.gate.threshold.unwrap_or_default();
    let step = |series: &Series| {
        let workload = suite.workload(&series.last().measurement.name).ok()?;
        named.is_none_or(|it| it.name == workload.name).then_some(())?;
        let standing =
            Standing::of(&Trend::of(&series.values(), threshold), series.better, threshold)?;
        let step = Some(standing.largest).filter(|_| standing.is_worse)?;
        let [good, bad] =
            [step.index - 1, step.last_index].map(|at| series.points[at].run.commit.clone());
        Some((step.ratio(), workload, [good?, bad?]))
    };
    let largest =
        Series::all(&history.runs).iter().filter_map(step).max_by(|a, b| a.0.total_cmp(&b.0));
    let (_, workload, ends) = largest.context("the history has no regression between two known commits that is still outstanding; name the ends with --good and --bad")?;
    Ok((workload, ends))
}
