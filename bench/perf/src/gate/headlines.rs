//! The first line of a report, which is all that many will read.

use super::check::{Checked, Entry, FailedBuild, Outcome, Skipped};
use super::comparison::Comparison;
use super::report::name;
use super::timing::{Change, Verdict};
use crate::Status;
use crate::figures::{amount, number, percent, seconds, signed};
use crate::history::short;
use crate::suite::Measure;

/// Memory or set-up time that has surely changed by this many percent is pointed out, even without a limit.
const NOTABLE_PERCENT: f64 = 10.0;
/// But not a change of less than this.
const NOTABLE_BYTES: f64 = 1e6;
const NOTABLE_SECONDS: f64 = 0.01;

pub(super) fn of_comparison(comparison: &Comparison) -> String {
    let Comparison { verdict, threshold_percent, .. } = comparison;
    let change = main_change(comparison);
    let rest = match verdict {
        Verdict::Regression => change + &cause(comparison),
        Verdict::Improvement => change,
        Verdict::Unchanged => format!("{change}, surely within {threshold_percent}%"),
        Verdict::Inconclusive => {
            format!("{change}, too noisy to place against {threshold_percent}%")
        }
        Verdict::DifferentWork => format!("{change}, which is only information"),
    };
    let over = comparison
        .over_limits
        .iter()
        .map(|(figure, limit)| format!("{} is over its limit of {}%", name(figure), limit.0));
    let parts = over.chain([format!("{}: {rest}", word(*verdict))]).chain(notable(comparison));
    Vec::from_iter(parts).join("; ")
}

pub(super) fn of_check(checked: &Checked) -> String {
    let compared = || {
        checked.workloads.iter().filter_map(|entry| match &entry.outcome {
            Outcome::Compared(comparison) => Some((&entry.name, &**comparison)),
            Outcome::Skipped { .. } => None,
        })
    };
    let different = compared().filter(|(_, it)| it.verdict == Verdict::DifferentWork);
    let different =
        different.max_by(|a, b| a.1.change.log_ratio().total_cmp(&b.1.change.log_ratio()));
    let base_failed =
        |it: &Entry| matches!(it.outcome, Outcome::Skipped { verdict: Skipped::BaseFailed, .. });
    let result = match (&checked.failed_build, checked.status()) {
        (Some(FailedBuild { side: "head", .. }), _) => {
            "The working tree does not build, so there is no check"
        }
        (_, Status::Failure) => "Incomplete check",
        (Some(_), _) => "The base does not build, so there is no check",
        (_, Status::Regression) => "Regression",
        _ if different.is_some() => "Different work",
        _ if checked.workloads.iter().any(base_failed) => {
            "The base fails, so the check is incomplete"
        }
        _ => "No regression",
    };
    let slower = different.filter(|(_, it)| {
        it.change.log_ratio() > 0.0 && it.change.percent > Some(it.threshold_percent)
    });
    let slower = slower.map(|(workload, it)| {
        format!("; {} does different work and is slower, by {}", name(workload), main_change(it))
    });
    let grown = compared().flat_map(|(workload, it)| {
        notable(it).into_iter().map(move |it| format!("; in {}, {it}", name(workload)))
    });
    let remarks: String = slower.into_iter().chain(grown.take(2)).collect();
    format!(
        "{result} against {} ({}){remarks}",
        name(&checked.against),
        short(&checked.base_commit)
    )
}

pub(super) fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Regression => "regression",
        Verdict::Improvement => "improvement",
        Verdict::Unchanged => "unchanged",
        Verdict::Inconclusive => "inconclusive",
        Verdict::DifferentWork => "different-work",
    }
}

/// How the values of its measure are written.
pub(super) fn unit_of(comparison: &Comparison) -> fn(f64) -> String {
    if comparison.measure == Measure::Instructions { number } else { seconds }
}

/// In percent, or else what grew from nothing.
pub(super) fn size_of(change: &Change, shown: impl Fn(f64) -> String) -> String {
    change.percent.map_or_else(|| signed(shown(change.head)), percent)
}

pub(super) fn main_change(comparison: &Comparison) -> String {
    let what = if comparison.measure == Measure::Instructions { " instructions" } else { "" };
    size_of(&comparison.change, unit_of(comparison)) + what
}

/// What follows the size of a slowdown, if anything is known of where it lies.
pub(super) fn cause(comparison: &Comparison) -> String {
    match comparison.systems.first() {
        _ if comparison.lost_parallelism => ", mostly from lost parallelism".into(),
        Some(system) if system.added_seconds > 0.0 && comparison.change.log_ratio() > 0.0 => {
            format!(", most of all in {}", name(&system.name))
        }
        _ => String::new(),
    }
}

/// A phrase on memory and on set-up time, if they have grown much.
pub(super) fn notable(comparison: &Comparison) -> Vec<String> {
    let bytes: fn(f64) -> String = |bytes| amount(bytes, "B");
    let figures = [
        ("peak memory", Some(&comparison.peak_bytes), NOTABLE_BYTES, bytes),
        ("set-up time", comparison.setup_seconds.as_ref(), NOTABLE_SECONDS, seconds),
    ];
    let phrases = figures.into_iter().filter_map(|(what, change, least, shown)| {
        let change = change
            .filter(|it| it.is_surely_above(NOTABLE_PERCENT) && it.head - it.base >= least)?;
        Some(format!("{what} went from {} to {}", shown(change.base), shown(change.head)))
    });
    phrases.collect()
}
