//! The top of the page: the changes that still stand, the worst first, each with its likely cause.

use maud::{Markup, html};
use throng_common::numbers::counted;

use super::card::Card;
use crate::figures::{self, amount, percent_between, seconds, signed};
use crate::history::{Point, Series};
use crate::statistics::median;
use crate::suite::Threshold;
use crate::trend::{Change, FEWEST_VALUES, Kind, Trend};

/// More than these are folded away.
const MOST_SHOWN: usize = 6;
/// The runs on each side of a change by which its cause is judged.
const RUNS_COMPARED: usize = 5;

pub(super) struct Finding {
    change: Change,
    pub(super) is_worse: bool,
}

impl Finding {
    /// A change stands until the level has once come back to where it was. A repair is no news.
    pub(super) fn all(series: &Series, trend: &Trend, threshold: Threshold) -> Vec<Self> {
        let mut standing: Vec<Self> = Vec::new();
        for &change in trend.changes.iter().filter(|_| !series.is_removed) {
            let is_near = |level| {
                percent_between(level, change.after)
                    .is_some_and(|it| it.abs() < threshold.0 || it == 0.0)
            };
            let is_undone = |Self { change: earlier, .. }: &mut Self| {
                is_near(earlier.before)
                    || (earlier.after > earlier.before) != (change.after > earlier.before)
            };
            let undone: Vec<_> = standing.extract_if(.., is_undone).collect();
            let is_worse = series.better.is_worse(change.before, change.after);
            let is_mere_repair =
                !is_worse && undone.iter().any(|it| it.is_worse && is_near(it.change.before));
            if !is_mere_repair {
                standing.push(Self { change, is_worse });
            }
        }
        standing
    }

    /// In percent. A change from nothing is the largest.
    pub(super) fn size(&self) -> f64 {
        self.change.percent().map_or(f64::INFINITY, f64::abs)
    }

    pub(super) fn class(&self) -> &'static str {
        if self.is_worse { "worse" } else { "better" }
    }

    pub(super) fn figure(&self, unit: &str) -> String {
        figures::change(self.change.before, self.change.after, unit)
    }

    fn row(&self, card: &Card) -> Markup {
        let Series { label, unit, points, .. } = &card.series;
        let Change { kind, index, last_index, before, after } = self.change;
        let sides = [
            &points[index.saturating_sub(RUNS_COMPARED)..index],
            &points[last_index..points.len().min(last_index + RUNS_COMPARED)],
        ];
        let (old, new, run) = (points[index - 1], points[last_index], points[index].run);
        html! {
            a.finding.(self.class()) href={ "#" (card.anchor) } data-terms=(card.terms()) {
                strong { (self.figure(unit)) }
                div {
                    b { (label) }
                    p.facts {
                        span { (amount(before, unit)) " → " (amount(after, unit)) }
                        @if let Some((name, added)) = main_system(sides, self.is_worse) {
                            span { code { (name) } " " (signed(seconds(added))) }
                        }
                        @if old.measurement.state_hash != new.measurement.state_hash { span { "the work changed" } }
                        @if old.run.compiler != new.run.compiler { span { "the compiler changed" } }
                    }
                }
                div.cause {
                    @match kind {
                        Kind::Step => "since ",
                        Kind::Drift => { "a drift over " (counted((last_index + 1 - index) as u64, "run", "runs")) " from " },
                    }
                    @if run.commit.is_some() { code { (run.short_commit()) } } @else { "run #" (index) }
                    p { (run.subject) }
                }
            }
        }
    }
}

/// The system whose time moved furthest the way of the change, and by how many seconds.
fn main_system<'a>(sides: [&[Point<'a>]; 2], is_worse: bool) -> Option<(&'a str, f64)> {
    let [old, new] = [sides[0].last()?, sides[1].first()?].map(|it| &it.measurement.systems);
    let time = |side: &[Point], name: &str| {
        median(side.iter().map(|it| it.measurement.systems.get(name).copied().unwrap_or(0.0)))
    };
    let names = old.keys().chain(new.keys()).filter(|_| !old.is_empty() && !new.is_empty());
    let moves = names.map(|name| (&**name, time(sides[1], name) - time(sides[0], name)));
    let along = moves.filter(|&(_, added)| if is_worse { added > 0.0 } else { added < 0.0 });
    along.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
}

pub(super) fn sections(cards: &[Card]) -> Markup {
    let all =
        cards.iter().flat_map(|card| card.findings.iter().map(move |finding| (finding, card)));
    let mut all: Vec<_> = all.collect();
    all.sort_by(|a, b| b.0.size().total_cmp(&a.0.size()));
    let (worse, better): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|(finding, _)| finding.is_worse);
    html! {
        section #worse {
            h2 { "What got worse" }
            @if !worse.is_empty() {
                (list(&worse))
            } @else if cards.iter().any(|card| card.series.points.len() >= FEWEST_VALUES) {
                p.calm { "Nothing: no series has a lasting regression." }
            } @else {
                p.calm.early { "It is too early to say: telling a change from noise takes " (FEWEST_VALUES) " runs." }
            }
        }
        @if !better.is_empty() {
            section #better { h2 { "What got better" } (list(&better)) }
        }
    }
}

fn list(findings: &[(&Finding, &Card)]) -> Markup {
    let (shown, folded) = findings.split_at(findings.len().min(MOST_SHOWN));
    html! {
        div.findings {
            @for (finding, card) in shown { (finding.row(card)) }
            @if !folded.is_empty() {
                details {
                    summary { (folded.len()) " more" }
                    @for (finding, card) in folded { (finding.row(card)) }
                }
            }
        }
    }
}
