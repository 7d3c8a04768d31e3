//! One series on the page: its latest value, its trend, and where its time goes.

use anyhow::Result;
use indexmap::IndexMap;
use maud::{Markup, html};
use serde_json::json;

use super::canvas::SYSTEM_COLOURS;
use super::charts;
use super::findings::Finding;
use crate::figures::{self, amount, multiple, number, seconds};
use crate::history::{Measurement, Series, UNKNOWN_MACHINE};
use crate::suite::Threshold;
use crate::trend::Trend;

pub(super) struct Card<'a> {
    pub(super) anchor: String,
    pub(super) series: Series<'a>,
    trend: Trend,
    /// The changes that still stand.
    pub(super) findings: Vec<Finding>,
    /// Each system's seconds over all runs, in the order of their first appearance.
    systems: IndexMap<&'a str, f64>,
}

impl<'a> Card<'a> {
    pub(super) fn new(id: usize, series: Series<'a>, threshold: Threshold) -> Self {
        let trend = Trend::of(&series.values(), threshold);
        let mut systems = IndexMap::new();
        for (name, seconds) in series.points.iter().flat_map(|point| &point.measurement.systems) {
            *systems.entry(&**name).or_default() += seconds;
        }
        let findings = Finding::all(&series, &trend, threshold);
        Self { anchor: format!("series-{id}"), series, trend, findings, systems }
    }

    /// The higher, the earlier on the page: the worst, then what improved, the steady and the removed.
    pub(super) fn priority(&self) -> f64 {
        let each = self.findings.iter().map(|it| if it.is_worse { it.size() } else { 0.0 });
        each.fold(if self.series.is_removed { -2.0 } else { -1.0 }, f64::max)
    }

    /// The text in which the filter looks.
    pub(super) fn terms(&self) -> String {
        let own = [&self.series.label, self.series.machine()];
        own.into_iter().chain(self.systems.keys().copied()).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn markup(&self) -> Result<Markup> {
        let Self { series, trend, .. } = self;
        let (values, last) = (series.values(), series.last());
        let span = charts::span(&values, trend);
        let (scale, unit) = multiple(last.value(), &series.unit);
        let data = json!({
            "runs": series.points.iter().map(|point| point.position).collect::<Vec<_>>(),
            "values": values.iter().map(|value| six_digits(value / scale)).collect::<Vec<_>>(),
            "span": [span.start / scale, span.end / scale],
            "unit": unit,
        });
        Ok(html! {
            article.card id=(self.anchor) data-terms=(self.terms()) {
                div.heading {
                    div {
                        h3 { (series.name()) }
                        p.facts {
                            @if series.machine() != UNKNOWN_MACHINE { span { (series.machine()) } }
                            span { (series.better.word()) " is better" }
                        }
                    }
                    div.latest { strong { (amount(last.value(), &series.unit)) } (self.status(&values)) }
                }
                div.plots tabindex="0" role="img" aria-label={ "Trend of " (series.label) } data-series=(data) {
                    (charts::trend(series, trend, &span)?)
                    @if !self.systems.is_empty() { (self.stack()?) }
                }
                (counters(last.measurement))
            }
        })
    }

    /// The latest change that stands; or, until there are runs enough to tell, the last two runs'.
    fn status(&self, values: &[f64]) -> Markup {
        let Series { unit, better, is_removed, .. } = &self.series;
        html! {
            @match (self.findings.last(), values) {
                _ if *is_removed => span.chip { "removed" },
                (Some(finding), _) => span.chip.(finding.class()) { (finding.figure(unit)) " " (finding.class()) },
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
        }
    }

    /// The costliest systems by themselves, and the others as one.
    fn stack(&self) -> Result<Markup> {
        let mut by_cost: Vec<_> = self.systems.keys().copied().collect();
        by_cost.sort_by(|a, b| self.systems[b].total_cmp(&self.systems[a]));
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
                        @if let [name] = group { span { (name) } } @else { span { (group.len()) " others" } }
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
fn six_digits(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}
