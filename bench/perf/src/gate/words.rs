//! What the gate says to people.

use throng_common::numbers::counted;

use super::bisect::Bisected;
use super::check::{Checked, Entry, Outcome, Skipped};
use super::comparison::Comparison;
use super::headlines::{self, unit_of};
use super::instructions::Counter;
use super::report::{Block, Cell, Report, name, plain};
use super::timing::{Change, Verdict};
use crate::figures::{self, amount, number, percent, seconds, signed};
use crate::history::short;

const MOST_SYSTEMS: usize = 12;

pub(super) fn comparison(comparison: &Comparison) -> Report {
    let mut report = details(comparison);
    report.0.insert(0, Block::Heading(headlines::of_comparison(comparison)));
    report
}

pub(super) fn check(checked: &Checked) -> Report {
    let header = header(["workload", "verdict", "base", "head", "change", "interval"]);
    let mut blocks = vec![Block::Heading(headlines::of_check(checked))];
    blocks.extend(checked.failed_build.iter().map(|it| Block::Verbatim(it.reason.clone())));
    blocks.push(Block::Table(
        [header].into_iter().chain(checked.workloads.iter().map(summary)).collect(),
    ));
    blocks.extend(checked.workloads.iter().filter_map(
        |Entry { name, outcome, ignored_edits, .. }| {
            let (is_quiet, mut report) = match outcome {
                Outcome::Compared(it) => {
                    let is_quiet = matches!(it.verdict, Verdict::Unchanged | Verdict::Inconclusive)
                        && !it.is_regression()
                        && it.unjudged_limits.is_empty()
                        && headlines::notable(it).is_empty()
                        && it.plan_changes.is_empty()
                        && !it.counters.iter().any(|counter| counter.changed);
                    let mut report = details(it);
                    report.0.insert(0, Block::Paragraph(headlines::of_comparison(it)));
                    (is_quiet, report)
                }
                Outcome::Skipped { reason, .. } => {
                    (false, Report(vec![Block::Verbatim(reason.clone()?)]))
                }
            };
            report.0.extend(ignored_edits.iter().cloned().map(Block::Paragraph));
            Some(Block::Part {
                name: name.clone(),
                is_open: !is_quiet || !ignored_edits.is_empty(),
                report,
            })
        },
    ));
    let compared = checked.workloads.iter().filter_map(|entry| match &entry.outcome {
        Outcome::Compared(it) if it.counted_by.is_none() && !it.lock_step => {
            Some(name(&entry.name))
        }
        _ => None,
    });
    if let whole @ [_, ..] = &Vec::from_iter(compared)[..] {
        let sentence = format!(
            "Timed as whole runs, which is less sharp than lock step: {}.",
            whole.join(", ")
        );
        blocks.insert(2 + usize::from(checked.failed_build.is_some()), Block::Paragraph(sentence));
    }
    Report(blocks)
}

pub(super) fn bisection(found: &Bisected) -> Report {
    let Bisected { workload, commit, subject, untested, comparison, .. } = found;
    let change = headlines::main_change(comparison) + &headlines::cause(comparison);
    let verb =
        if untested.is_empty() { "changed" } else { "or an untested commit before it changed" };
    let mut blocks = vec![
        Block::Heading(format!("{} {verb} {} by {change}", short(commit), name(workload))),
        Block::Paragraph(format!(
            "Its subject is {}. The last good commit is {}.",
            name(subject),
            short(&found.last_good)
        )),
    ];
    if !untested.is_empty() {
        let ids: Vec<_> = untested.iter().map(|id| short(id)).collect();
        blocks.push(Block::Paragraph(format!(
            "These could not be built or run: {}.",
            ids.join(", ")
        )));
    }
    if !found.is_sure {
        let doubt = "A commit was too close to half of the step to be sure. Several may share it, or it takes a larger --budget.";
        blocks.push(Block::Paragraph(doubt.into()));
    }
    blocks.extend(details(comparison).0);
    Report(blocks)
}

fn summary(entry: &Entry) -> Vec<Cell> {
    let (verdict, figures) = match &entry.outcome {
        Outcome::Compared(it) if it.over_limits.is_empty() => {
            (headlines::word(it.verdict), cells(&it.change, unit_of(it)))
        }
        Outcome::Compared(it) => ("over a limit", cells(&it.change, unit_of(it))),
        Outcome::Skipped { verdict, .. } => {
            let word = match verdict {
                Skipped::New => "new",
                Skipped::Removed => "removed",
                Skipped::Failed => "failed",
                Skipped::BaseFailed => "base-failed",
            };
            (word, Default::default())
        }
    };
    row(Cell::Name(entry.name.clone()), [verdict.into()].into_iter().chain(figures))
}

fn details(comparison: &Comparison) -> Report {
    let mut blocks = vec![
        Block::Paragraph(work(comparison)),
        Block::Table(totals(comparison)),
        Block::Paragraph(precision(comparison)),
    ];
    for figure in &comparison.unjudged_limits {
        blocks.push(Block::Paragraph(format!(
            "The limit on {} does not apply, since a side does not report it.",
            name(figure)
        )));
    }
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
    let (base, head) = (name(base), name(head));
    let hashes = format!("the base ends in the state {base}, and the head in {head}");
    match work.first_different_step {
        _ if base == head => format!("Both did the same work: they end in the state {base}."),
        Some(step) => format!("The first step that differs is step {step}; {hashes}."),
        None => format!("The work differs: {hashes}."),
    }
}

fn precision(comparison: &Comparison) -> String {
    if let Some(counter) = comparison.counted_by {
        let how = match counter {
            Counter::Hardware => "by the processor",
            Counter::Valgrind => "by valgrind, which has no AVX-512",
        };
        return format!(
            "Each side's instructions were counted twice {how}, and the interval spans those counts. A count cannot see \
             cache misses, wrongly guessed branches, slow instructions, time in the operating system or lost parallelism."
        );
    }
    let how = match comparison.take_no_turns[..] {
        _ if comparison.lock_step => "runs in lock step".into(),
        [side] => format!("whole runs, since the {side} takes no turns,"),
        [_, _] => "whole runs, since neither side takes turns,".into(),
        _ => "whole runs".into(),
    };
    let layouts = match comparison.layouts {
        1 => String::new(),
        count => format!(", over {count} layouts of the code"),
    };
    let pairs = counted(comparison.pairs as u64, "pair", "pairs");
    let taken = format!("{pairs} of {how} took {}{layouts}", seconds(comparison.elapsed_seconds));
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
    let label = |text: &str| Cell::Text(plain(&text.replace('_', " ")));
    let Comparison { cpu_seconds, serial_share, setup_seconds, peak_bytes, .. } = comparison;
    let is_timed = comparison.counted_by.is_none();
    let cpu = if comparison.cpu_is_of_steps { "CPU time" } else { "CPU time, with set-up" };
    let figures = [
        (
            if is_timed { "run time" } else { "instructions" },
            Some(&comparison.change),
            unit_of(comparison),
        ),
        (cpu, Some(cpu_seconds), seconds),
        ("serial share", serial_share.as_ref().filter(|_| is_timed), number),
        ("set-up time", setup_seconds.as_ref(), seconds),
        ("peak memory", Some(peak_bytes), |bytes| amount(bytes, "B")),
    ];
    let mut rows = vec![header(["", "base", "head", "change", "interval"])];
    rows.extend(
        figures
            .into_iter()
            .filter_map(|(what, change, shown)| Some(row(label(what), cells(change?, shown)))),
    );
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
        headlines::size_of(change, &shown),
        interval.unwrap_or_default(),
    ]
}

fn header<const N: usize>(labels: [&str; N]) -> Vec<Cell> {
    labels.map(|label| Cell::Text(label.into())).into()
}

fn row(first: Cell, rest: impl IntoIterator<Item = String>) -> Vec<Cell> {
    [first].into_iter().chain(rest.into_iter().map(Cell::Text)).collect()
}
