//! The file of `--plot`: samples of each metric, drawn when the run ends.

use super::chart::{self, Panel};
use super::{Moment, Watcher};
use crate::cli::history::{Detail, History};
use crate::output::{self, NamedFile, Replacement};
use crate::{Error, Metric, Model, Result, Simulation, parameters};

pub(super) struct PlotFile {
    file: Replacement,
    title: String,
    /// The parameters that are not at their defaults, and the seed.
    settings: Vec<String>,
    metrics: &'static [Metric],
    histories: Vec<History>,
}

impl PlotFile {
    pub(super) fn claim(named @ (_, path): NamedFile) -> Result<Replacement> {
        match path.extension().is_none_or(|ending| ending.eq_ignore_ascii_case("svg")) {
            true => Replacement::claim(named),
            false => Err(output::refusal(named, "a plot is SVG, so its name must end in .svg")),
        }
    }

    pub(super) fn new<M: Model>(
        file: Replacement,
        simulation: &mut Simulation<M>,
        is_written: bool,
    ) -> Self {
        let defaults = parameters::typed(&mut M::default());
        let changed = parameters::typed(&mut simulation.model)
            .into_iter()
            .filter(|(name, value)| defaults.get(name) != Some(value))
            .map(|(name, value)| format!("{name}={value}"));
        let history = |it| History::new(it, Detail::Chart, simulation.last_step, is_written);
        Self {
            file,
            title: M::NAME.into(),
            settings: changed.chain([format!("seed {}", simulation.world.seed())]).collect(),
            metrics: M::METRICS,
            histories: M::METRICS.iter().map(history).collect(),
        }
    }
}

impl Watcher for PlotFile {
    fn observe(&mut self, moment: &mut Moment) -> Result<()> {
        History::observe_all(&mut self.histories, moment)
    }

    fn end(&mut self, _: &mut Moment) -> Result<()> {
        let panels = self.metrics.iter().zip(&self.histories);
        let panels: Vec<_> =
            panels.map(|(metric, it)| Panel { name: metric.name, samples: &it.samples }).collect();
        let svg = chart::draw(&self.title, &self.settings.join(", "), &panels);
        let svg = svg.map_err(|error| Error::Failure(format!("cannot draw the plot: {error}")))?;
        self.file.write_text(&svg)
    }
}
