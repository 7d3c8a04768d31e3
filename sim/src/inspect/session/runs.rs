//! From one run to the next: settings, Stop and Restart.
//!
//! Invariant: a refusal leaves the run, its edits and the settings as they were.

use std::mem;

use serde_json::{Value as Json, json};

use super::Session;
use crate::inspect::experiment::{Experiment, Wishes};
use crate::inspect::history::History;
use crate::inspect::plots::Plots;
use crate::inspect::protocol::Refusal;
use crate::inspect::root_order::RootOrder;
use crate::inspect::timings::Timings;
use crate::simulation::AnySimulation;

impl Session<'_> {
    fn experiment(&self) -> Result<(&Experiment, &AnySimulation), Refusal> {
        let both = self.experiment.as_ref().zip(self.document.subject.simulation());
        both.ok_or_else(|| Refusal::conflict("a scene without a model has no settings and no runs"))
    }

    /// Parameters that can change do so at once. All else waits for Restart.
    pub(in crate::inspect) fn configure(&mut self, wishes: Wishes) -> Result<(), Refusal> {
        let (experiment, simulation) = self.experiment()?;
        let (next, mut now) = (experiment.granting(wishes, simulation)?, simulation.settings());
        for it in simulation.model.model_type().default_model().parameters() {
            if it.is_changeable {
                now.parameters[it.name].clone_from(&next.parameters[it.name]);
            }
        }
        if now != simulation.settings() {
            if self.is_as_set_up() {
                self.begin_anew(simulation.repeat(&now).map_err(Refusal::of_model)?);
            } else if let Some(simulation) = self.document.subject.simulation_mut() {
                simulation.set_all(&Vec::from_iter(now.parameters)).map_err(Refusal::of_model)?;
            }
        }
        self.experiment.iter_mut().for_each(|it| it.next = next.clone());
        self.revision += 1;
        Ok(())
    }

    /// Whether the world is just what a command line sets up. It is then set up again for a change of a parameter,
    /// which may shape the first state too, so that a plain `--set` repeats the run.
    fn is_as_set_up(&self) -> bool {
        let can_set_up = |(experiment, simulation): (&Experiment, &AnySimulation)| {
            experiment.program.is_some()
                && simulation.resumed_from().is_none()
                && simulation.check_repeatable().is_ok()
        };
        self.run.is_none() && self.history.is_blank() && self.experiment().is_ok_and(can_set_up)
    }

    pub(in crate::inspect) fn restart(&mut self) -> Result<(), Refusal> {
        let (experiment, simulation) = self.experiment()?;
        let simulation = simulation.repeat(&experiment.next).map_err(Refusal::of_model)?;
        let was_playing = self.play.is_some();
        self.end_run();
        self.begin_anew(simulation);
        if was_playing && self.obstacle().is_none() { self.play(None) } else { Ok(()) }
    }

    pub(in crate::inspect) fn stop(&mut self) -> Result<(), Refusal> {
        self.end_run();
        self.run.iter().try_for_each(|run| self.document.go_back(&run.edited))?;
        let Some(run) = self.run.take() else { return Ok(()) };
        self.history = run.history;
        self.forget_measurements();
        if self.is_as_set_up()
            && let (_, simulation) = self.experiment()?
            && !simulation.course_of_parameters(None).1.is_empty()
            && let Ok(simulation) = simulation.repeat(&simulation.settings())
        {
            self.begin_anew(simulation);
        }
        Ok(())
    }

    /// Keeps the curves of the run, if there is one.
    fn end_run(&mut self) {
        self.pause();
        if let Some(description) = self.run.as_ref().and_then(|_| self.describe_run().ok()) {
            self.measure();
            let blank = Plots::new(self.document.subject.metrics(), self.world());
            let plots = mem::replace(&mut self.plots, blank);
            self.experiment.as_mut().expect("it has described the run").keep(description, plots);
        }
    }

    fn begin_anew(&mut self, simulation: AnySimulation) {
        *self.document.subject.simulation_mut().expect("only a model is set up") = simulation;
        (self.run, self.history, self.document.root_order) =
            (None, History::new(), RootOrder::default());
        self.forget_measurements();
    }

    fn forget_measurements(&mut self) {
        self.plots = Plots::new(self.document.subject.metrics(), self.world());
        (self.timings, self.revision) = (Timings::default(), self.revision + 1);
    }

    fn describe_run(&self) -> Result<Json, Refusal> {
        let (experiment, simulation) = self.experiment()?;
        let is_edited =
            self.history.has_edits() || self.run.as_ref().is_some_and(|it| it.is_edited);
        let last_step =
            if self.run.is_some() { Some(self.world().steps()) } else { simulation.last_step };
        Ok(experiment.describe(simulation, last_step, is_edited))
    }

    pub(in crate::inspect) fn settings(&self) -> Result<Json, Refusal> {
        let (experiment, simulation) = self.experiment()?;
        let mut settings = experiment.to_json(simulation);
        settings["run"] = self.describe_run()?;
        Ok(settings)
    }

    /// Whether Restart would start with other settings than the present ones.
    pub(super) fn has_pending_settings(&self) -> bool {
        self.experiment()
            .is_ok_and(|(experiment, simulation)| experiment.next != simulation.settings())
    }

    pub(in crate::inspect) fn earlier_runs(&self) -> Json {
        let all = self.experiment.iter().flat_map(|it| &it.earlier);
        all.map(|it| json!({"run": it.description, "metrics": it.plots.to_json()})).collect()
    }

    pub(in crate::inspect) fn forget_runs(&mut self) {
        self.experiment.iter_mut().for_each(|it| it.earlier.clear());
    }

    /// Of the run with this number, or else of the present one.
    pub(in crate::inspect) fn csv(&mut self, number: Option<u64>) -> Result<Json, Refusal> {
        let (experiment, _) = self.experiment()?;
        let Some(number) = number.filter(|&it| it != experiment.number) else {
            self.measure();
            return Ok(self.plots.to_csv());
        };
        let run = experiment.earlier.iter().find(|it| it.number == number);
        Ok(run.ok_or_else(|| Refusal::bad(format!("no run {number} is kept")))?.plots.to_csv())
    }
}
