//! The outcome of a run, as one JSON object or as a summary for people.

use std::fmt::{self, Display, Formatter};

use console::{Term, style};
use indexmap::IndexMap;
use serde::Serialize;
use throng_common::numbers::{amount, bytes, counted, grouped, rounded, seconds};

use super::history::History;
use super::profile::Profile;
use super::sparkline::Sparkline;
use crate::model::Reading;
use crate::simulation::Provenance;

#[derive(Serialize)]
pub(super) struct Report {
    pub(super) model: &'static str,
    /// The population at step 0.
    pub(super) entities: u64,
    pub(super) steps: u64,
    pub(super) seed: u64,
    pub(super) threads: usize,
    #[serde(flatten)]
    pub(super) cluster: Option<Cluster>,
    pub(super) simd: &'static str,
    pub(super) state_hash: String,
    pub(super) setup_seconds: f64,
    /// The time in the steps, without measuring and writing.
    pub(super) run_seconds: f64,
    pub(super) metrics: IndexMap<String, Reading>,
    pub(super) provenance: Provenance,
    #[serde(flatten)]
    pub(super) profile: Option<Profile>,
    /// The steps and state hashes that a probe asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) hashes: Vec<(u64, String)>,
    /// For a probe: the time of all threads, from the first step to the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cpu_seconds: Option<f64>,
    /// The parts of `run_seconds`, if the run took turns with another.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) turn_seconds: Vec<f64>,
}

/// What a run on several ranks adds.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Cluster {
    pub(super) ranks: usize,
    /// What all ranks together send to each other in a step, on average.
    pub(super) bytes_per_step: u64,
}

/// The report, with what only people are shown.
pub(super) struct Summary {
    pub(super) report: Report,
    /// One for each metric.
    pub(super) histories: Vec<History>,
    /// The step at which this call took the run up.
    pub(super) first_step: u64,
    /// The population before each step, summed.
    pub(super) entity_steps: u64,
}

impl Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Report { model, entities, steps, seed, threads, simd, .. } = self.report;
        let entities = counted(entities, "entity", "entities");
        let steps = counted(steps, "step", "steps");
        writeln!(out, "{}: {entities}, {steps}, seed {seed}\n", style(model).bold())?;
        self.write_metrics(out)?;

        let Report { setup_seconds, run_seconds, state_hash, .. } = &self.report;
        let ranks = self.report.cluster.map(|it| format!("{} ranks of ", it.ranks));
        let threads = ranks.unwrap_or_default() + &counted(threads as u64, "thread", "threads");
        writeln!(out, "  set-up      {}", seconds(*setup_seconds))?;
        writeln!(out, "  run         {} on {threads} ({simd})", seconds(*run_seconds))?;
        if *run_seconds > 0.0 {
            let speed = style(amount(self.entity_steps as f64 / run_seconds)).bold();
            writeln!(out, "  speed       {speed} entity-steps per second")?;
        }
        if let Some(Cluster { bytes_per_step, .. }) = self.report.cluster {
            writeln!(out, "  exchanged   {} per step", bytes(bytes_per_step as f64))?;
        }
        writeln!(out, "  state hash  {state_hash}")?;
        self.report.profile.iter().try_for_each(|profile| profile.fmt(out))
    }
}

impl Summary {
    /// Each metric's name and last value, beside its plot and the plot's scale.
    fn write_metrics(&self, out: &mut Formatter) -> fmt::Result {
        let Report { metrics, steps, .. } = &self.report;
        let Some(left) =
            metrics.iter().map(|(name, &last)| name.chars().count().max(shown(last).len())).max()
        else {
            return Ok(());
        };
        if *steps == self.first_step {
            metrics
                .iter()
                .try_for_each(|(name, &last)| writeln!(out, "  {name:left$}  {}", shown(last)))?;
            return writeln!(out);
        }
        let columns = Term::stdout().size_checked().map_or(80, |(_, columns)| columns.into());
        let width = usize::saturating_sub(columns, left + 18).clamp(16, 60);
        for (index, ((name, &last), history)) in metrics.iter().zip(&self.histories).enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            let plot = Sparkline::new(&history.curve(), width);
            let [low, high] = [plot.low, plot.high].map(|value| match last {
                Reading::Count(_) => shown(Reading::Count(value as u64)),
                Reading::Real(_) => shown(Reading::Real(value)),
            });
            let labels = [style(name.to_string()), style(shown(last)).bold(), style(String::new())];
            let scale = [format!("┐ {high}"), "│".into(), format!("┘ {low}")];
            for ((label, row), scale) in labels.iter().zip(&plot.rows).zip(scale) {
                writeln!(out, "  {label:left$}  {}{}", style(row).cyan(), style(scale).dim())?;
            }
        }
        let start = format!("step {} ", grouped(self.first_step));
        let rest = width.saturating_sub(start.len());
        let axis = format!("{start}{:>rest$}", grouped(*steps));
        writeln!(out, "  {:left$}  {}\n", "", style(axis).dim())
    }
}

pub(super) fn shown(reading: Reading) -> String {
    match reading {
        Reading::Count(count) => grouped(count),
        Reading::Real(real) => rounded(real, 5),
    }
}
