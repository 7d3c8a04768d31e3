//! The report as text.

use std::collections::BTreeSet;

use throng_common::numbers::{nanoseconds, rounded};

use super::{Outcome, Report};
use crate::side::{CONTROL, HAND_ALONE, THRONG};
use crate::workloads::SCALING;

/// The most bytes that Throng may take for a 40-byte entity.
const BYTES_PER_ENTITY: f64 = 62.0;
/// The most gigabytes that it may take for 10⁸ of them.
const PEAK_GB: f64 = 7.0;

impl Report {
    /// The memory, and every floor missed or race lost.
    pub(crate) fn summary(&self) -> String {
        let all = self.workloads.iter().flat_map(|outcome| {
            outcome.comparisons.iter().map(move |comparison| (outcome.name, comparison))
        });
        let floors: Vec<_> = all.clone().filter_map(|(_, comparison)| comparison.met).collect();
        let met = floors.iter().filter(|&&met| met).count();
        let mut text = self.memory();
        for [workload, side] in &self.absent {
            text += &format!("`{workload}` ran without {side}, which is not installed.\n\n");
        }
        if self.smoke {
            return text + "All sides computed the same results.\n";
        }
        if !floors.is_empty() {
            text += &format!("Floors met: {met} of {}.\n", floors.len());
        }
        for (name, comparison) in all.filter(|(_, c)| c.met == Some(false) || c.is_loss()) {
            text += &format!("- `{name}`: {comparison}\n");
        }
        text
    }

    fn memory(&self) -> String {
        let limit = |value, limit| match self.smoke {
            true => String::new(),
            false if value <= limit => format!(" (at most {limit}: met)"),
            false => format!(" (at most {limit}: MISSED)"),
        };
        let mut text = String::new();
        if !self.bytes_per_entity.is_empty() {
            let sides = self.bytes_per_entity.iter().map(|(&side, &bytes)| {
                let limit = if side == THRONG { limit(bytes, BYTES_PER_ENTITY) } else { "".into() };
                format!("{side} {bytes:.1}{limit}")
            });
            let sides = sides.collect::<Vec<_>>().join(", ");
            text += &format!("Resident bytes for a 40-byte entity: {sides}.\n\n");
        }
        if let Some(peak) = &self.peak {
            let (power, gb) = (peak.entities.ilog10(), peak.bytes as f64 / 1e9);
            let limit = limit(gb, PEAK_GB);
            text += &format!("Throng's peak with 1e{power} entities: {gb:.2} GB{limit}.\n\n");
        }
        for (model, [small, large]) in &self.model_bytes_per_entity {
            let (growth, limit) = (large / small, limit(large / small, SCALING));
            text += &format!(
                "Resident bytes for an entity of `{model}`: {small:.0}, and {large:.0} at ten times \
                 the size, or {growth:.2} times as much{limit}.\n\n"
            );
        }
        text
    }

    /// The whole report, with a link to the chart.
    pub(super) fn markdown(&self, chart: Option<&str>) -> String {
        let versions = self.versions.iter().map(|(name, version)| format!("{name} {version}"));
        let chart =
            chart.map(|chart| format!("\n![Throng's speed relative to its peers]({chart})\n"));
        let sections = [
            "# Throng beside its peers\n".to_owned(),
            format!("Written by `scripts/race`. {}.\n", self.conditions()),
            format!("Versions: {}.\n{}", versions.collect::<Vec<_>>().join(", "), chart.unwrap_or_default()),
            format!("## Summary\n\n{}", self.summary()),
            "## Ratios\n\nA ratio is the other side's time over Throng's: above 1, Throng is faster.\n"
                .to_owned(),
            self.ratios(),
            "## Times\n\nEach side's fastest form. A gap means that the side did not take part.\n"
                .to_owned(),
            self.times(),
            "## Serial share\n\nThe part of one thread's time that a second thread does not shorten, \
             by Amdahl's law. It includes waiting for memory. What a hand-written loop gains from the \
             second thread shows what the machine allows.\n"
                .to_owned(),
            self.serial_shares(),
            "## Fastest forms\n\nThe JSON file has the time of every form in every round.\n".to_owned(),
            self.forms(),
        ];
        sections.join("\n")
    }

    fn ratios(&self) -> String {
        let rows = self.workloads.iter().flat_map(|outcome| {
            outcome.comparisons.iter().enumerate().map(move |(i, comparison)| {
                let once = |text: String| if i == 0 { text } else { String::new() };
                let bad = comparison.met == Some(false) || comparison.is_loss();
                let stress = if bad { "**" } else { "" };
                vec![
                    once(format!("`{}`", outcome.name)),
                    once(outcome.about.to_owned()),
                    comparison.against.clone(),
                    comparison.ratio_text(),
                    comparison
                        .floor
                        .map_or_else(String::new, |floor| format!("{}×", rounded(floor, 3))),
                    format!("{stress}{}{stress}", comparison.verdict().to_lowercase()),
                ]
            })
        });
        table(&["workload", "what it does", "against", "ratio", "floor", "verdict"], rows)
    }

    fn times(&self) -> String {
        let peers: BTreeSet<_> =
            self.workloads.iter().flat_map(|outcome| outcome.peers.keys().copied()).collect();
        let row = |outcome: &Outcome| {
            let peers = peers.iter().map(|peer| outcome.peers.get(peer).copied());
            let times = [outcome.throng_ns, outcome.hand_ns].into_iter().chain(peers);
            let start = [format!("`{}`", outcome.name), outcome.per.to_owned()];
            start
                .into_iter()
                .chain(times.map(|ns| ns.map_or_else(String::new, nanoseconds)))
                .collect()
        };
        let mut header = vec!["workload", "per", "Throng", "hand-written"];
        header.extend(&peers);
        table(&header, self.workloads.iter().map(row))
    }

    fn serial_shares(&self) -> String {
        let rows = self.workloads.iter().filter_map(|outcome| {
            let share = format!("{:.0}%", 100.0 * outcome.serial_share?);
            let ours = outcome.comparisons.iter().find(|it| it.side == CONTROL)?.ratio_text();
            let hand = outcome.hand_speed_up.map_or_else(String::new, |it| rounded(it, 3) + "×");
            Some(vec![format!("`{}`", outcome.name), outcome.about.to_owned(), share, ours, hand])
        });
        let header = ["workload", "what it does", "serial share", "second thread", "hand-written"];
        table(&header, rows)
    }

    fn forms(&self) -> String {
        let row = |outcome: &Outcome| {
            let forms = outcome
                .fastest_form
                .iter()
                .filter(|(side, _)| ![CONTROL, HAND_ALONE].contains(side));
            let forms: Vec<_> = forms.map(|(side, form)| format!("{side}: {form}")).collect();
            vec![format!("`{}`", outcome.name), forms.join("; ")]
        };
        table(&["workload", "forms"], self.workloads.iter().map(row))
    }
}

fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let head = format!("| {} |\n|{}\n", header.join(" | "), " --- |".repeat(header.len()));
    rows.fold(head, |text, row| text + "| " + &row.join(" | ") + " |\n")
}
