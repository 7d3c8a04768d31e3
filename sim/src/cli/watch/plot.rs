//! The file of `--plot`: samples of each metric, drawn when the run ends.

use super::{Marks, StepView, Watcher};
use crate::cli::chart::{self, Panel};
use crate::cli::history::{Detail, History};
use crate::io::Result;
use crate::io::output::Replacement;
use crate::model::Column;
use crate::simulation::{AnySimulation, Provenance};

pub(super) struct PlotFile {
    file: Replacement,
    title: String,
    provenance: Provenance,
    /// The parameters that are not at their defaults, and the seed.
    settings: Vec<String>,
    names: Vec<String>,
    histories: Vec<History>,
}

impl PlotFile {
    pub(super) fn new(
        file: Replacement,
        simulation: &AnySimulation,
        is_written: bool,
        earlier: &[(String, Vec<(u64, u64)>)],
    ) -> Self {
        let model_type = simulation.model.model_type();
        let defaults = model_type.default_model().typed_parameters();
        let changed = (simulation.origin.parameters.iter())
            .filter(|&(name, value)| defaults.get(name) != Some(value))
            .map(|(name, value)| format!("{name}={value}"));
        let history = |column: &Column| {
            let mut history = History::new(
                column.is_costly() && !is_written,
                Detail::Chart,
                simulation.last_step,
            );
            let samples =
                earlier.iter().filter(|(name, _)| *name == column.name).flat_map(|it| &it.1);
            history.resume(samples.map(|&(step, bits)| (step, f64::from_bits(bits))));
            history
        };
        Self {
            file,
            title: model_type.name.into(),
            provenance: simulation.provenance(),
            settings: changed.chain([format!("seed {}", simulation.world.seed())]).collect(),
            names: simulation.columns.names().map(String::from).collect(),
            histories: simulation.columns.all().iter().map(history).collect(),
        }
    }
}

impl Watcher for PlotFile {
    fn observe(&mut self, view: &mut StepView) -> Result<()> {
        History::observe_all(&mut self.histories, view)
    }

    fn mark(&mut self, _: u64, marks: &mut Marks) -> Result<()> {
        let save = |(name, history): (&String, &History)| {
            let samples = history.samples().iter().map(|&(step, value)| (step, value.to_bits()));
            (name.clone(), samples.collect())
        };
        marks.plot = self.names.iter().zip(&self.histories).map(save).collect();
        Ok(())
    }

    fn end(&mut self, _: &mut StepView) -> Result<()> {
        let curves = Vec::from_iter(self.histories.iter().map(History::curve));
        let panels = self.names.iter().zip(&curves);
        let panels: Vec<_> = panels.map(|(name, samples)| Panel { name, samples }).collect();
        let svg = chart::draw(&self.title, &self.settings.join(", "), &panels);
        self.file.write_text(&chart::complete(svg, &self.provenance)?)
    }
}
