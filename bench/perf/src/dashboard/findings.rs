//! The top of the page: what has failed, what is worse now, what is not yet confirmed, and what is stale.
//!
//! Invariant: the page says that all is well only if it has none of those, and has read every run.

use indexmap::IndexMap;
use maud::{Markup, html};
use throng_common::numbers::counted;

use super::card::Card;
use super::links::{self, breakable};
use crate::figures::{self, amount, number, ratio_between, seconds, signed};
use crate::history::{Failing, Failure, History, Run, Series, failing};
use crate::trend::{FEWEST_VALUES, Kind, Standing, Unconfirmed};

/// More than these are folded away.
const MOST_SHOWN: usize = 6;

struct Section {
    id: &'static str,
    heading: &'static str,
    /// What follows their number in the summary.
    word: &'static str,
    tone: &'static str,
    rows: Vec<Markup>,
}

pub(super) fn sections(history: &History, cards: &[Card]) -> Markup {
    let mut standings: Vec<_> =
        cards.iter().filter_map(|card| Some((card, card.standing?))).collect();
    standings.sort_by(|a, b| b.1.ratio().total_cmp(&a.1.ratio()));
    let rows = |is_current: bool, is_worse: bool| -> Vec<_> {
        let chosen = standings
            .iter()
            .filter(|(card, it)| card.is_current() == is_current && it.is_worse == is_worse);
        chosen.map(|(card, standing)| standing_row(card, standing)).collect()
    };
    let section = |id, heading, word, tone, rows| Section { id, heading, word, tone, rows };
    let sections = [
        section("failed", "What failed", "failed", "worse", failures(&history.runs, cards)),
        section("worse", "What got worse", "worse", "worse", rows(true, true)),
        section(
            "unconfirmed",
            "Not yet confirmed",
            "not yet confirmed",
            "doubt",
            cards.iter().filter_map(unconfirmed_row).collect(),
        ),
        section(
            "unreadable",
            "Runs that cannot be read",
            "unreadable",
            "doubt",
            unreadable(history),
        ),
        section(
            "stale",
            "What is stale",
            "stale",
            "",
            [rows(false, true), retired_machines(cards)].concat(),
        ),
        section("better", "What got better", "better", "better", rows(true, false)),
    ];
    let is_all_well = sections.iter().all(|it| it.rows.is_empty() || it.id == "better");
    html! {
        @if !is_all_well {
            nav.summary aria-label="Summary" {
                @for it in sections.iter().filter(|it| !it.rows.is_empty()) {
                    a.chip.(it.tone) href={ "#" (it.id) } { (it.rows.len()) " " (it.word) }
                }
            }
        }
        @for it in sections.iter().filter(|it| !it.rows.is_empty() || it.id == "worse") {
            section id=(it.id) {
                h2 { (it.heading) }
                @if it.rows.is_empty() { (nothing_worse(history, cards, is_all_well)) } @else { (list(&it.rows)) }
            }
        }
    }
}

fn nothing_worse(history: &History, cards: &[Card], is_all_well: bool) -> Markup {
    html! {
        @if history.runs.is_empty() {
            p.calm.early {
                "It is too early to say, since the history has no run. Add one with " code { "throng-perf record --history DIR" }
                ", or another tool's results with " code { "throng-perf import FILE --history DIR" } ", and make this page again."
            }
        } @else if cards.iter().all(|card| card.series.points.len() < FEWEST_VALUES) {
            p.calm.early { "It is too early to say: telling a change from noise takes " (FEWEST_VALUES) " runs." }
        } @else if is_all_well {
            p.calm { "Nothing: no series has a lasting regression." }
        } @else {
            p.calm.early { "No lasting regression is known in what is measured now." }
        }
    }
}

fn list(rows: &[Markup]) -> Markup {
    let (shown, folded) = rows.split_at(rows.len().min(MOST_SHOWN));
    html! {
        div.findings {
            @for row in shown { (row) }
            @if !folded.is_empty() {
                details { summary { (folded.len()) " more" } @for row in folded { (row) } }
            }
        }
    }
}

/// One row of a section. If it has a chart, the filter shows and hides both together.
fn row(
    tone: &str,
    figure: &str,
    (name, card): (&str, Option<&Card>),
    facts: &Markup,
    cause: &Markup,
) -> Markup {
    html! {
        div.finding.(tone) data-chart=[card.map(|it| &it.id)] data-terms=[card.is_none().then_some(name)] {
            strong { (figure) }
            div {
                @match card {
                    Some(card) => a href={ "#" (card.id) } { b { (breakable(name)) } },
                    None => b { (breakable(name)) },
                }
                (facts)
            }
            div.cause { (cause) }
        }
    }
}

fn standing_row(card: &Card, standing: &Standing) -> Markup {
    let &Standing { is_worse, before, now, first, largest, changes, .. } = standing;
    let (series @ Series { points, .. }, last) = (&card.series, card.series.last());
    let (good, bad) = (points[first.index - 1], points[first.index]);
    let more = html! {
        @if first.kind == Kind::Drift { span { "a drift over " (counted((first.last_index + 1 - first.index) as u64, "run", "runs")) } }
        @if changes > 1 { span { "after " (changes) " changes" } }
        @if !card.is_current() { span { "last measured " (links::date(last.run)) } }
    };
    let cause = html! {
        (links::since(Some(good.run), bad.run))
        // Another machine may have measured commits in between, and those are as likely.
        @if card.are_neighbours(first.index) { p { (bad.run.subject) } }
    };
    let tone = if !card.is_current() {
        ""
    } else if is_worse {
        "worse"
    } else {
        "better"
    };
    let facts = facts(card, [before, now], [largest.index, largest.last_index], (good.run, &more));
    row(
        tone,
        &figures::change(before, now, &series.unit),
        (&series.label, Some(card)),
        &facts,
        &cause,
    )
}

fn unconfirmed_row(card: &Card) -> Option<Markup> {
    let (Unconfirmed { expected, index }, Series { label, unit, points, .. }) =
        (card.unconfirmed?, &card.series);
    let (good, now) = (points[index - 1].run, card.series.last().value());
    let runs = html! { span { "in " (counted((points.len() - index) as u64, "run", "runs")) } };
    let facts = facts(card, [expected, now], [index; 2], (good, &runs));
    let figure = figures::change(expected, now, unit);
    Some(row(
        "doubt",
        &figure,
        (label, Some(card)),
        &facts,
        &links::since(Some(good), points[index].run),
    ))
}

/// From where to where a series went, and what else changed between the values at two indexes.
fn facts(
    card: &Card,
    [before, now]: [f64; 2],
    [first, last]: [usize; 2],
    (good, more): (&Run, &Markup),
) -> Markup {
    let series @ Series { unit, points, .. } = &card.series;
    let (old, new, ratio) = (points[first - 1], points[last], ratio_between(before, now));
    html! {
        p.facts {
            span { (amount(before, unit)) " → " (amount(now, unit)) }
            @if (2.0..f64::INFINITY).contains(&ratio) { span { "a factor of " (number(ratio)) } }
            @if let Some((name, added)) = series.main_system([first, last], now > before) {
                span { code { (breakable(name)) } " " (signed(seconds(added))) }
            }
            @if old.measurement.state_hash != new.measurement.state_hash { span { "the work changed" } }
            @if old.run.compiler != new.run.compiler { span { "the compiler changed" } }
            (more)
            span { a href=(links::comparison(good, series.last().run)) { "compare the runs" } }
        }
    }
}

fn failures(runs: &[Run], cards: &[Card]) -> Vec<Markup> {
    let row = |Failing { failure: Failure { name, reason }, runs, good }| {
        let machine = &runs[0].machine;
        let is_its = |Card { series, .. }: &&Card| {
            series.is_failing && series.name() == *name && series.machine() == machine
        };
        let facts = html! {
            p.facts { span { "in " (counted(runs.len() as u64, "run", "runs")) } span { (machine) } }
            pre { (reason) }
        };
        row(
            "worse failed",
            "failed",
            (name, cards.iter().find(is_its)),
            &facts,
            &links::since(good, runs[runs.len() - 1]),
        )
    };
    failing(runs).into_iter().map(row).collect()
}

fn unreadable(history: &History) -> Vec<Markup> {
    let row = |(file, why): &(String, String)| {
        row("doubt", "left out", (file, None), &html! { p.facts { (why) } }, &html! {})
    };
    history.unreadable.iter().map(row).collect()
}

fn retired_machines(cards: &[Card]) -> Vec<Markup> {
    let mut machines: IndexMap<&str, Vec<&Run>> = IndexMap::new();
    for Card { series, .. } in cards.iter().filter(|card| card.series.is_stale) {
        machines.entry(series.machine()).or_default().push(series.last().run);
    }
    let row = |(machine, runs): (&&str, &Vec<&Run>)| {
        let last = runs.iter().max_by_key(|run| run.date()).expect("it has a series");
        let facts = html! { p.facts { "The history has gone on without " (counted(runs.len() as u64, "series", "series")) " of this machine." } };
        row("", "stale", (machine, None), &facts, &html! { "last run " (links::date(last)) })
    };
    machines.iter().map(row).collect()
}
