//! The race against the peers, from the file that `scripts/race` writes: a table of times for each
//! workload. The race draws its chart itself.

use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use maud::{Markup, html};
use serde::Deserialize;

use super::links;
use crate::figures::{amount, number};
use crate::text;

/// A bar is full at this many times the fastest peer, so that a straggler hides nothing.
const WIDEST_RATIO: f64 = 5.0;
const THRONG: &str = "Throng";
const HAND: &str = "hand-written";

#[derive(Deserialize)]
pub(super) struct Race {
    machine: Option<Machine>,
    #[serde(default)]
    smoke: bool,
    workloads: Vec<Workload>,
}

#[derive(Deserialize)]
struct Machine {
    cpu: Option<String>,
}

#[derive(Deserialize)]
struct Workload {
    name: String,
    #[serde(default)]
    about: String,
    /// What the times are for.
    per: Option<String>,
    /// Variants of a workload are not.
    headline: Option<bool>,
    throng_ns: Option<f64>,
    hand_ns: Option<f64>,
    #[serde(default)]
    peers: IndexMap<String, f64>,
}

impl Race {
    /// `page` is where the dashboard goes.
    pub(super) fn read(path: &Path, page: &Path) -> Result<Self> {
        let race = text::read_json(path)?;
        let is_same = path.canonicalize().ok() == page.canonicalize().ok() && page.exists();
        ensure!(!is_same, "--out would overwrite the race's results, {}", path.display());
        Ok(race)
    }

    pub(super) fn section(&self) -> Markup {
        let contested = self.workloads.iter().filter(|it| it.sides().len() > 1);
        let (main, variants): (Vec<_>, Vec<_>) =
            contested.partition(|it| it.headline != Some(false));
        html! {
            section #race {
                h2 { "The race against the peers" }
                p.facts {
                    span { "shorter is better" }
                    @if let Some(Machine { cpu: Some(cpu) }) = &self.machine { span { (cpu) } }
                    @if self.smoke { span { "a smoke test, whose times mean nothing" } }
                }
                div.workloads { @for workload in main { (workload.card()) } }
                @if !variants.is_empty() {
                    details {
                        summary { (variants.len()) " more" }
                        div.workloads { @for workload in variants { (workload.card()) } }
                    }
                }
            }
        }
    }
}

impl Workload {
    /// Each side's name and nanoseconds, the fastest first.
    fn sides(&self) -> Vec<(&str, f64)> {
        let own = [(THRONG, self.throng_ns), (HAND, self.hand_ns)];
        let own = own.into_iter().filter_map(|(name, time)| Some((name, time?)));
        let mut sides: Vec<_> =
            own.chain(self.peers.iter().map(|(name, &time)| (&**name, time))).collect();
        sides.retain(|&(_, time)| time > 0.0);
        sides.sort_by(|a, b| a.1.total_cmp(&b.1));
        sides
    }

    fn card(&self) -> Markup {
        let sides = self.sides();
        let rival = sides.iter().find(|(name, _)| self.peers.contains_key(*name));
        let lead = rival.zip(self.throng_ns).map(|(&(name, time), own)| (name, time / own));
        let terms: Vec<_> = sides.iter().map(|side| side.0).chain([&*self.name]).collect();
        let longest = rival.map_or(f64::MAX, |rival| rival.1 * WIDEST_RATIO);
        let longest = longest.max(self.throng_ns.unwrap_or(0.0)).min(sides[sides.len() - 1].1);
        let id = links::id(&format!("race {}", self.name), &[]);
        html! {
            article.card id=(id) data-terms=(terms.join("\n")) {
                div.heading {
                    div.title { h3 { (links::breakable(&self.name)) } (links::to_chart(&id, &self.name)) }
                    @match lead {
                        Some((name, lead @ 1.0..)) => span.chip.better { (number(lead)) "× ahead of " (name) },
                        Some((name, lead)) => span.chip.worse { (number(1.0 / lead)) "× behind " (name) },
                        None => {}
                    }
                }
                p.facts {
                    @if !self.about.is_empty() { span { (self.about) } }
                    @if let Some(item) = &self.per { span { "per " (item) } }
                }
                (table(&sides, longest))
            }
        }
    }
}

/// The style sheet draws each row's bar, and fades one that is beyond `longest`.
fn table(sides: &[(&str, f64)], longest: f64) -> Markup {
    html! {
        table.times {
            @for &(name, time) in sides {
                tr.own[name == THRONG].hand[name == HAND].beyond[time > longest] {
                    th { (name) }
                    td { i style={ "width: " (format!("{:.1}", 100.0 * (time / longest).min(1.0))) "%" } {} }
                    td { (amount(time, "ns")) }
                }
            }
        }
    }
}
