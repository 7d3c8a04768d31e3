//! `changes`: what lasts in each series, or how its last value differs from the one before.

use anyhow::Result;
use serde::Serialize;
use throng_common::numbers::counted;

use crate::Status;
use crate::arguments::Changes;
use crate::figures::{self, amount, percent_between};
use crate::history::{Series, Store};
use crate::output::{self, one_line, tell};
use crate::suite::Threshold;
use crate::trend::{Kind, Standing, Trend};

/// An element of `changes --json`.
#[derive(Serialize)]
struct Entry<'a> {
    series: &'a str,
    index: usize,
    commit: Option<&'a str>,
    percent: Option<f64>,
    regression: bool,
    kind: &'static str,
    last_index: usize,
    before: Option<f64>,
    after: Option<f64>,
    unit: &'a str,
    machine: &'a str,
    /// The one whose time moved furthest the same way.
    system: Option<&'a str>,
    #[serde(skip)]
    short_commit: String,
}

pub(crate) fn list(call: &Changes) -> Result<Status> {
    let runs = Store::at(&call.history).read()?.runs;
    let series = Series::all(&runs);
    let entries: Vec<_> = match call.latest {
        true => series.iter().map(latest).collect(),
        false => series.iter().flat_map(|series| lasting(series, call.threshold)).collect(),
    };
    output::print(&match call.json {
        true => output::json(&entries),
        false if entries.is_empty() => {
            let runs = counted(runs.len() as u64, "run", "runs");
            format!("No lasting change in {} series of {runs}.\n", series.len())
        }
        false => entries.iter().map(Entry::line).collect(),
    })?;
    let failures: Vec<_> =
        series.iter().filter(|_| call.fail).filter_map(|it| failure(it, call)).collect();
    failures.iter().for_each(|failure| tell("regression", failure));
    Ok(if failures.is_empty() { Status::Success } else { Status::Regression })
}

/// Why a series fails the job, if it does.
fn failure(series: &Series, call: &Changes) -> Option<String> {
    let Series { label, unit, points, .. } = series;
    if series.is_removed || series.is_stale {
        return None;
    }
    let (before, now, system) = if call.latest {
        let Entry { regression, percent, before, after, system, .. } = latest(series);
        (regression && percent.is_none_or(|it| it.abs() >= call.threshold.0))
            .then_some((before?, after?, system))?
    } else {
        let standing = Standing::of(
            &Trend::of(&series.values(), call.threshold),
            series.better,
            call.threshold,
        );
        let is_recent = |it: &Standing| {
            call.within.is_none_or(|runs| points.len() - it.latest.last_index <= runs)
        };
        let Standing { before, now, largest, .. } =
            standing.filter(|it| it.is_worse && is_recent(it))?;
        (
            before,
            now,
            series.main_system([largest.index, largest.last_index], largest.rises()).map(|it| it.0),
        )
    };
    Some(format!("{label} stands at {}{}", figures::change(before, now, unit), most_of_all(system)))
}

fn most_of_all(system: Option<&str>) -> String {
    system.map(|name| format!(", most of all in `{name}`")).unwrap_or_default()
}

fn lasting<'a>(series: &'a Series, threshold: Threshold) -> impl Iterator<Item = Entry<'a>> {
    Trend::of(&series.values(), threshold).changes.into_iter().map(|change| {
        let kind = if change.kind == Kind::Step { "step" } else { "drift" };
        let entry = Entry::new(series, kind, change.index, Some(change.before), Some(change.after));
        let system = series.main_system([change.index, change.last_index], change.rises());
        Entry { last_index: change.last_index, system: system.map(|it| it.0), ..entry }
    })
}

fn latest<'a>(series: &'a Series) -> Entry<'a> {
    let (index, last) = (series.points.len() - 1, Some(series.last().value()));
    match index.checked_sub(1).map(|before| series.points[before].value()) {
        _ if series.is_removed => Entry::new(series, "removed", index, last, None),
        _ if series.is_failing => Entry::new(series, "failed", index, last, None),
        None => Entry::new(series, "added", index, None, last),
        before if before == last => Entry::new(series, "unchanged", index, before, last),
        before => {
            let system = series.main_system([index, index], last > before).map(|it| it.0);
            Entry { system, ..Entry::new(series, "changed", index, before, last) }
        }
    }
}

impl<'a> Entry<'a> {
    fn new(
        series: &'a Series,
        kind: &'static str,
        index: usize,
        before: Option<f64>,
        after: Option<f64>,
    ) -> Self {
        let (run, both) = (series.points[index].run, before.zip(after));
        let percent = both.and_then(|(before, after)| percent_between(before, after));
        Self {
            series: &series.label,
            index,
            commit: run.commit.as_deref(),
            percent: percent.map(|percent| (percent * 1e4).round() / 1e4),
            regression: both.is_some_and(|(before, after)| series.better.is_worse(before, after)),
            kind,
            last_index: index,
            before,
            after,
            unit: &series.unit,
            machine: series.machine(),
            system: None,
            short_commit: run.short_commit(),
        }
    }

    fn line(&self) -> String {
        let Self { series, kind, index, last_index, unit, short_commit, .. } = self;
        let what = match self.before.zip(self.after) {
            Some((before, after)) if before != after => format!(
                "{} ({}), from {} to {}{}",
                figures::change(before, after, unit),
                if self.regression { "worse" } else { "better" },
                amount(before, unit),
                amount(after, unit),
                most_of_all(self.system),
            ),
            _ => amount(self.before.or(self.after).unwrap_or_default(), unit),
        };
        let until = if last_index > index { format!(" to {last_index}") } else { String::new() };
        let commit =
            if short_commit.is_empty() { String::new() } else { format!(" ({short_commit})") };
        one_line(&format!("{series}: {kind} at index {index}{commit}{until}: {what}")) + "\n"
    }
}
