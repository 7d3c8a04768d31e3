//! What the gate says to people.

use throng_common::numbers::counted;

use super::check::{Checked, Entry, Outcome};
use super::comparison::Comparison;
use super::report::{Block, Cell, Report};
use super::timing::{Change, Verdict};
use crate::Status;
use crate::figures::{self, amount, number, percent, seconds, signed};

const MOST_SYSTEMS: usize = 12;

pub(super) fn comparison(comparison: &Comparison) -> Report {
    let mut report = details(comparison);
    report.0.insert(0, Block::Heading(headline(comparison)));
    report
}

pub(super) fn check(checked: &Checked) -> Report {
    let result = match checked.status() {
        Status::Success => "No regression",
        Status::Regression => "Regression",
        Status::DifferentWork => "Different work",
        Status::Failure => "Incomplete check",
    };
    let commit = &checked.base_commit[..10];
    let header = header(["workload", "verdict", "base", "head", "change", "interval"]);
    let mut blocks = vec![
        Block::Heading(format!("{result} against `{}` ({commit})", checked.against)),
        Block::Table([header].into_iter().chain(checked.workloads.iter().map(summary)).collect()),
    ];
    blocks.extend(checked.workloads.iter().filter_map(|Entry { name, outcome, .. }| {
        let (is_open, report) = match outcome {
            Outcome::Compared(it) => {
                let is_quiet = matches!(it.verdict, Verdict::Unchanged | Verdict::Inconclusive)
                    && it.plan_changes.is_empty()
                    && !it.counters.iter().any(|counter| counter.changed);
                (!is_quiet, details(it))
            }
            Outcome::Skipped { reason: Some(reason), .. } => {
                (true, Report(vec![Block::Verbatim(reason.clone())]))
            }
            Outcome::Skipped { reason: None, .. } => return None,
        };
        Some(Block::Part { name: name.clone(), is_open, report })
    }));
    Report(blocks)
}

fn summary(entry: &Entry) -> Vec<Cell> {
    let (verdict, figures) = match &entry.outcome {
        Outcome::Compared(it) => (word(it.verdict), cells(&it.time, seconds)),
        Outcome::Skipped { verdict, .. } => (verdict.word(), Default::default()),
    };
    row(Cell::Name(entry.name.clone()), [verdict.into()].into_iter().chain(figures))
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Regression => "regression",
        Verdict::Improvement => "improvement",
        Verdict::Unchanged => "unchanged",
        Verdict::Inconclusive => "inconclusive",
        Verdict::DifferentWork => "different-work",
    }
}

fn headline(comparison: &Comparison) -> String {
    let Comparison { verdict, time, threshold_percent, .. } = comparison;
    let [.., change, _] = cells(time, seconds);
    let rest = match (verdict, comparison.systems.first()) {
        (Verdict::Regression, Some(system)) if system.added_seconds > 0.0 => {
            format!("{change}, most of all in `{}`", system.name)
        }
        (Verdict::Regression | Verdict::Improvement, _) => change,
        (Verdict::Unchanged, _) => format!("{change}, surely within {threshold_percent}%"),
        (Verdict::Inconclusive, _) => {
            format!("{change}, too noisy to place against {threshold_percent}%")
        }
        (Verdict::DifferentWork, _) => "the timing is only information".into(),
    };
    format!("{}: {rest}", word(*verdict))
}

fn details(comparison: &Comparison) -> Report {
    let mut blocks = vec![
        Block::Paragraph(work(comparison)),
        Block::Table(totals(comparison)),
        Block::Paragraph(precision(comparison)),
    ];
    if !comparison.systems.is_empty() {
        blocks.push(Block::Table(systems(comparison)));
    }
    if !comparison.plan_changes.is_empty() {
        blocks.push(Block::Paragraph("The plan has changed:".into()));
        blocks.push(Block::List(comparison.plan_changes.clone()));
    }
    Report(blocks)
}

fn work(Comparison { work, .. }: &Comparison) -> String {
    if let Some(side) = work.unrepeatable {
        return format!("The {side} reaches another state from one run to the next.");
    }
    let (Some(base), Some(head)) = (&work.base_hash, &work.head_hash) else {
        return "Without a `state_hash` from both sides, nothing proves that they did the same work."
            .into();
    };
    let hashes = format!("the base ends in the state `{base}`, and the head in `{head}`");
    match work.first_different_step {
        _ if base == head => format!("Both did the same work: they end in the state `{base}`."),
        Some(step) => format!("The first step that differs is step {step}; {hashes}."),
        None => format!("The work differs: {hashes}."),
    }
}

fn precision(comparison: &Comparison) -> String {
    let pairs = counted(comparison.pairs as u64, "pair", "pairs");
    let taken = format!("{pairs} of runs in {}", seconds(comparison.elapsed_seconds));
    let Some(detectable) = comparison.detectable_percent else {
        return format!("{taken}: too few for an interval.");
    };
    let confidence = (comparison.confidence * 1e5).floor() / 1e3;
    format!(
        "{taken}. Intervals have {confidence}% confidence. The smallest change that could have \
         been seen is {detectable:.1}%."
    )
}

fn totals(comparison: &Comparison) -> Vec<Vec<Cell>> {
    let label = |text: &str| Cell::Text(text.replace('_', " "));
    let mut rows = vec![
        header(["", "base", "head", "change", "interval"]),
        row(label("run time"), cells(&comparison.time, seconds)),
        row(label("peak memory"), cells(&comparison.peak_bytes, |bytes| amount(bytes, "B"))),
    ];
    rows.extend(comparison.counters.iter().map(|it| {
        let change = match it.changed {
            true if figures::percent_between(it.base, it.head)
                .is_some_and(|it| it.abs() >= 1.0) =>
            {
                figures::change(it.base, it.head, "")
            }
            true => signed(number(it.head - it.base)),
            false => "none".into(),
        };
        row(label(&it.name), [number(it.base), number(it.head), change, String::new()])
    }));
    rows
}

/// Of many systems, those at both ends of the list.
fn systems(Comparison { systems, .. }: &Comparison) -> Vec<Vec<Cell>> {
    let mut rows = vec![header(["system", "base", "head", "change", "interval", "time added"])];
    rows.extend(systems.iter().map(|system| {
        let added = signed(seconds(system.added_seconds));
        row(
            Cell::Name(system.name.clone()),
            cells(&system.time, seconds).into_iter().chain([added]),
        )
    }));
    if systems.len() > MOST_SYSTEMS + 1 {
        let omitted = format!("{} more", systems.len() - MOST_SYSTEMS);
        let middle = 1 + MOST_SYSTEMS / 2..rows.len() - MOST_SYSTEMS / 2;
        rows.splice(middle, [header([&omitted, "", "", "", "", ""])]);
    }
    rows
}

/// The base, the head, the change and its interval.
fn cells(change: &Change, shown: impl Fn(f64) -> String) -> [String; 4] {
    let interval = change.interval.map(|ends| ends.map(percent).join(" to "));
    [
        shown(change.base),
        shown(change.head),
        change.percent.map_or_else(|| signed(shown(change.head)), percent),
        interval.unwrap_or_default(),
    ]
}

fn header<const N: usize>(labels: [&str; N]) -> Vec<Cell> {
    labels.map(|label| Cell::Text(label.into())).into()
}

fn row(first: Cell, rest: impl IntoIterator<Item = String>) -> Vec<Cell> {
    [first].into_iter().chain(rest.into_iter().map(Cell::Text)).collect()
}
