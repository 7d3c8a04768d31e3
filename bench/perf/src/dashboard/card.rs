//! One series on the page: its latest value, its trend, and where its time goes.

use std::ops::Range;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::canvas::SYSTEM_COLOURS;
use super::{charts, links};
use crate::figures::{self, amount, multiple, number, ratio_between, seconds};
use crate::history::{Better, Measurement, Run, Series, UNKNOWN_MACHINE, Unit};
use crate::suite::Threshold;
use crate::trend::{Standing, Trend, Unconfirmed};

pub(super) struct Card<'a> {
    pub(super) id: String,
    pub(super) series: Series<'a>,
    /// The whole history's.
    runs: &'a [Run],
    trend: Trend,
    pub(super) standing: Option<Standing>,
    pub(super) unconfirmed: Option<Unconfirmed>,
    /// Each system's seconds over all runs, in the order of their first appearance.
    systems: IndexMap<&'a str, f64>,
}

impl<'a> Card<'a> {
    pub(super) fn new(series: Series<'a>, runs: &'a [Run], threshold: Threshold) -> Self {
        let values = series.values();
        let trend = Trend::of(&values, threshold);
        let mut systems = IndexMap::new();
        for (name, seconds) in series.points.iter().flat_map(|point| &point.measurement.systems) {
            *systems.entry(&**name).or_default() += seconds;
        }
        Self {
            id: links::chart_id(&series.last()),
            standing: Standing::of(&trend, series.better, threshold),
            unconfirmed: trend
                .unconfirmed(&values, series.better, threshold)
                .filter(|_| !series.is_removed && !series.is_stale),
            series,
            runs,
            trend,
            systems,
        }
    }

    /// Whether it is still measured, or should be.
    pub(super) fn is_current(&self) -> bool {
        !self.series.is_removed && !self.series.is_stale
    }

    /// Whether the history knows of no commit between those of the value at an index and of the one before.
    pub(super) fn are_neighbours(&self, index: usize) -> bool {
        let [a, b] = [index - 1, index].map(|at| self.series.points[at]);
        let mut between = self.runs[a.position..b.position].iter().map(|run| &run.commit);
        between.all(|commit| commit.is_none() || [&a.run.commit, &b.run.commit].contains(&commit))
    }

    /// The higher, the earlier on the page: what fails, the worst, what improved, the steady, and what has ended.
    pub(super) fn priority(&self) -> f64 {
        let standing = self.standing.map_or(-1.0, |it| if it.is_worse { it.ratio() } else { 0.0 });
        match self.unconfirmed {
            _ if !self.is_current() => -2.0,
            _ if self.series.is_failing => f64::INFINITY,
            Some(Unconfirmed { expected, .. }) => {
                standing.max(ratio_between(expected, self.series.last().value()))
            }
            None => standing,
        }
    }

    pub(super) fn markup(&self) -> Result<Markup> {
        let Self { id, series, trend, .. } = self;
        let (values, last) = (series.values(), series.last());
        let span = charts::span(&values, trend);
        let renamed =
            series.points.iter().filter(|it| it.measurement.name != last.measurement.name);
        let former: IndexSet<_> = renamed.map(links::chart_id).collect();
        let terms =
            [&series.label, series.machine()].into_iter().chain(self.systems.keys().copied());
        Ok(html! {
            article.card id=(id) data-former=(Vec::from_iter(former).join(" ")) data-terms=(Vec::from_iter(terms).join("\n"))
                data-series=(self.script_data(&values, &span))
            {
                div.heading {
                    div {
                        div.title { h3 { (links::breakable(&series.name())) } (links::to_chart(id, &series.label)) }
                        p.facts {
                            @if series.machine() != UNKNOWN_MACHINE { span { (series.machine()) } }
                            span { (series.better.word()) " is better" }
                        }
                    }
                    div.latest { strong { (amount(last.value(), &series.unit)) } div.chips { (self.status(&values)) } }
                }
                div.plots tabindex="0" role="application" aria-roledescription="chart" aria-label={ "Trend of " (series.label) }
                    aria-describedby="keys"
                {
                    (charts::trend(series, trend, &span)?)
                    @if !self.systems.is_empty() { (self.stack()?) }
                }
                (counters(last.measurement))
            }
        })
    }

    /// What the script needs to show, sort and compare its runs.
    fn script_data(&self, values: &[f64], span: &Range<f64>) -> Value {
        let series @ Series { points, .. } = &self.series;
        let (scale, unit) = multiple(series.last().value(), &series.unit);
        let times = |&name: &&str| {
            let times = points
                .iter()
                .map(|point| point.measurement.systems.get(name).map(|&it| to_digits(it, 4)));
            json!([name, Vec::from_iter(times)])
        };
        json!({
            "name": series.name(),
            "kind": Unit::of(&series.unit).kind(),
            "higherIsBetter": series.better == Better::Higher,
            "runs": Vec::from_iter(points.iter().map(|point| point.position)),
            "values": Vec::from_iter(values.iter().map(|value| to_digits(value / scale, 6))),
            "span": [span.start / scale, span.end / scale],
            "scale": scale,
            "unit": unit,
            "lastChange": self.trend.changes.last().map(|it| points[it.index].position),
            "systems": Vec::from_iter(self.systems.keys().map(times)),
        })
    }

    /// Where it stands; or, until there are runs enough to tell, how the last two differ.
    fn status(&self, values: &[f64]) -> Markup {
        let Series { unit, better, is_removed, is_stale, is_failing, .. } = &self.series;
        let doubts = [
            (*is_removed, "", "removed"),
            (*is_stale, "", "stale"),
            (*is_failing, "worse", "failed"),
            (self.unconfirmed.is_some(), "doubt", "not yet confirmed"),
        ];
        let doubts: Vec<_> = doubts.into_iter().filter(|it| it.0).collect();
        html! {
            @match (self.standing, values) {
                (Some(Standing { is_worse, before, now, .. }), _) => {
                    @let word = if is_worse { "worse" } else { "better" };
                    span.chip.(if self.is_current() { word } else { "" }) { (figures::change(before, now, unit)) " " (word) }
                },
                _ if !doubts.is_empty() => {},
                (None, [_]) => span.chip { "added" },
                (None, &[.., before, after]) if self.trend.band.is_empty() => span.chip {
                    @if before == after { "unchanged" } @else {
                        (figures::change(before, after, unit))
                        @if better.is_worse(before, after) { ", worse" } @else { ", better" }
                        " than the run before"
                    }
                },
                _ => span.chip { "steady" },
            }
            @for (_, tone, word) in doubts { span.chip.(tone) { (word) } }
        }
    }

    /// The systems that a finding names.
    fn blamed(&self) -> Vec<&str> {
        let standing =
            self.standing.map(|it| ([it.largest.index, it.largest.last_index], it.now > it.before));
        let unconfirmed =
            self.unconfirmed.map(|it| ([it.index; 2], self.series.last().value() > it.expected));
        let moves = standing.into_iter().chain(unconfirmed);
        moves.filter_map(|(ends, is_up)| Some(self.series.main_system(ends, is_up)?.0)).collect()
    }

    /// The blamed and the costliest systems by themselves, and the others as one.
    fn stack(&self) -> Result<Markup> {
        let (mut by_cost, blamed) = (Vec::from_iter(self.systems.keys().copied()), self.blamed());
        by_cost.sort_by(|a, b| self.systems[b].total_cmp(&self.systems[a]));
        by_cost.sort_by_key(|name| !blamed.contains(name));
        let own = if by_cost.len() > SYSTEM_COLOURS { SYSTEM_COLOURS - 1 } else { by_cost.len() };
        let (named, others) = by_cost.split_at(own);
        let groups: Vec<_> = named.chunks(1).chain([others]).filter(|it| !it.is_empty()).collect();
        let layer = |group: &&[&str]| -> Vec<f64> {
            let runs = self.series.points.iter().map(|point| &point.measurement.systems);
            runs.map(|run| group.iter().filter_map(|&name| run.get(name)).sum()).collect()
        };
        let layers: Vec<_> = groups.iter().map(layer).collect();
        Ok(html! {
            h4 { "Time per system, summed over threads" }
            (charts::stack(&self.series, &layers)?)
            ul.legend {
                @for (position, (group, layer)) in groups.iter().zip(&layers).enumerate() {
                    li {
                        i style={ "background: var(--system-" (position) ")" } {}
                        @if let [name] = group { span { (links::breakable(name)) } } @else { span { (group.len()) " others" } }
                        small { (seconds(layer[layer.len() - 1])) }
                    }
                }
            }
        })
    }
}

fn counters(measurement: &Measurement) -> Markup {
    let memory = measurement.peak_bytes.map(|it| ("peak memory".into(), amount(it as f64, "B")));
    let counts =
        measurement.counters.iter().map(|(name, &it)| (name.replace('_', " "), number(it)));
    let all: Vec<(String, String)> = memory.into_iter().chain(counts).collect();
    html! {
        @if !all.is_empty() {
            dl { @for (name, figure) in all { div { dt { (name) } dd { (figure) } } } }
        }
    }
}

/// It keeps the page small.
fn to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
