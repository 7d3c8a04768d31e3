//! The race against the peers, from the file that `scripts/race` writes.

use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use maud::{Markup, html};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::Deserialize;

use super::canvas::{self, ACCENT, FAINT, INK, PIXEL};
use crate::figures::{amount, number};
use crate::text;

const WIDTH: u32 = 340;
const ROW: u32 = 22;
/// Where the bars begin, and the longest.
const LEFT: u32 = 92;
const LONGEST: u32 = 180;
/// The scale ends at this many times the fastest peer, so that a straggler hides nothing.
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

    pub(super) fn section(&self) -> Result<Markup> {
        let contested = self.workloads.iter().filter(|it| it.sides().len() > 1);
        let (main, variants): (Vec<_>, Vec<_>) =
            contested.partition(|it| it.headline != Some(false));
        Ok(html! {
            section #race {
                h2 { "The race against the peers" }
                p.facts {
                    span { "shorter is better" }
                    @if let Some(Machine { cpu: Some(cpu) }) = &self.machine { span { (cpu) } }
                    @if self.smoke { span { "a smoke test, whose times mean nothing" } }
                }
                div.heats { @for workload in main { (workload.card()?) } }
                @if !variants.is_empty() {
                    details {
                        summary { (variants.len()) " more" }
                        div.heats { @for workload in variants { (workload.card()?) } }
                    }
                }
            }
        })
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

    fn card(&self) -> Result<Markup> {
        let sides = self.sides();
        let rival = sides.iter().find(|(name, _)| self.peers.contains_key(*name));
        let lead = rival.zip(self.throng_ns).map(|(&(name, time), own)| (name, time / own));
        let terms: Vec<_> = sides.iter().map(|side| side.0).chain([&*self.name]).collect();
        let longest = rival.map_or(f64::MAX, |rival| rival.1 * WIDEST_RATIO);
        let longest = longest.max(self.throng_ns.unwrap_or(0.0)).min(sides[sides.len() - 1].1);
        Ok(html! {
            article.card data-terms=(terms.join("\n")) {
                div.heading {
                    h3 { (self.name) }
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
                (bars(&sides, longest)?)
            }
        })
    }
}

/// A bar beyond `longest` is drawn broken.
fn bars(sides: &[(&str, f64)], longest: f64) -> Result<Markup> {
    canvas::draw([WIDTH, ROW * sides.len() as u32], |area| {
        let at = |x: f64, y: f64| ((x * f64::from(PIXEL)) as i32, (y * f64::from(PIXEL)) as i32);
        for (row, &(name, time)) in (0..).zip(sides) {
            let (left, middle) = (f64::from(LEFT), f64::from(row * ROW + ROW / 2));
            let end = left + (f64::from(LONGEST) * (time / longest).min(1.0)).max(1.5);
            let (fill, ink) = match name {
                THRONG => (ACCENT.mix(1.0), INK),
                HAND => (FAINT.mix(0.22), FAINT),
                _ => (FAINT.mix(0.55), FAINT),
            };
            let pieces = match time > longest {
                true => vec![[left, end - 16.0], [end - 13.0, end - 8.0], [end - 5.0, end - 2.0]],
                false => vec![[left, end]],
            };
            for [from, to] in pieces {
                area.draw(&Rectangle::new(
                    [at(from, middle - 6.0), at(to, middle + 6.0)],
                    fill.filled(),
                ))?;
            }
            let style = |side| canvas::text(&ink).pos(Pos::new(side, VPos::Center));
            area.draw_text(name, &style(HPos::Right), at(left - 8.0, middle))?;
            area.draw_text(&amount(time, "ns"), &style(HPos::Left), at(end + 6.0, middle))?;
        }
        Ok(())
    })
}
