//! Changing parameters between two steps.
//!
//! Invariant: only those that the model has marked change, and the run's origin keeps what they were before.

use serde::{Deserialize, Serialize};
use throng::{Schedule, World};

use super::{AnySimulation, Origin, Simulation};
use crate::io::{Error, Result};
use crate::model::{AnyModel, Model};

/// A parameter that has changed during a run.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Change {
    pub(crate) after_step: u64,
    pub(crate) parameter: String,
    pub(super) from: String,
    pub(crate) to: String,
}

impl<M: Model> Simulation<M> {
    /// Changes a parameter that is marked `#[changeable]`, from the next step on, as `--resume` with `--set` does.
    /// It refuses any other, and then nothing has changed. The schedule is made anew by the model, and keeps its
    /// settings. See [`Model::branch`].
    ///
    /// ```
    /// # use throng_sim::{Model, Result, Simulation};
    /// # fn example(mut town: Simulation<impl Model>) -> Result<()> {
    /// if town.metric("infectious")? > 500.0 {
    ///     town.set("school", "0.1")?;
    /// }
    /// town.step()
    /// # }
    /// ```
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let Self { model, world, schedule, origin, .. } = self;
        change(model, world, schedule, origin, &[(name.into(), value.into())])
    }
}

impl AnySimulation {
    pub(crate) fn set_all(&mut self, settings: &[(String, String)]) -> Result<()> {
        let Self { model, world, schedule, origin, .. } = self;
        change(&mut **model, world, schedule, origin, settings)
    }
}

impl Origin {
    /// Those of the `settings` that differ from the run's parameters, each once and as its parameter shows it.
    /// `model` is at its defaults.
    pub(crate) fn changes_by(
        &self,
        model: &mut dyn AnyModel,
        settings: &[(String, String)],
    ) -> Result<Vec<(String, String)>> {
        let mut all = self.parameters.iter().chain(settings.iter().map(|(name, it)| (name, it)));
        all.try_for_each(|(name, value)| model.set(name, value))?;
        let parameters = model.parameters();
        let changed = parameters.iter().filter(|it| self.parameters[it.name] != it.value());
        let Some(fixed) = changed.clone().find(|it| !it.is_changeable) else {
            return Ok(changed.map(|it| (it.name.into(), it.value())).collect());
        };
        let changeable = parameters.iter().filter(|it| it.is_changeable).map(|it| it.name);
        let others = match &*changeable.collect::<Vec<_>>().join(", ") {
            "" => "this model lets no parameter change".into(),
            names => format!("only these can change during a run: {names}"),
        };
        let (name, value) = (fixed.name, &self.parameters[fixed.name]);
        Err(Error::Usage(format!(
            "`{name}` cannot change, so leave out --set {name}; the run began with {name}={value}, and {others}"
        )))
    }
}

fn change(
    model: &mut dyn AnyModel,
    world: &mut World,
    schedule: &mut Schedule,
    origin: &mut Origin,
    settings: &[(String, String)],
) -> Result<()> {
    let changed = origin.changes_by(&mut *model.model_type().default_model(), settings)?;
    if changed.is_empty() {
        return Ok(());
    }
    let mut give = |values: &[(String, String)]| {
        values.iter().try_for_each(|(name, value)| model.set(name, value))?;
        model.branch(world, values)
    };
    if let Err(refusal) = give(&changed) {
        let old = |(name, _): &(String, String)| (name.clone(), origin.parameters[name].clone());
        let _ = give(&Vec::from_iter(changed.iter().map(old)));
        return Err(refusal);
    }
    for (parameter, to) in changed {
        let from = std::mem::replace(&mut origin.parameters[&parameter], to.clone());
        origin.changes.push(Change { after_step: world.steps(), parameter, from, to });
    }
    let settings = schedule.settings().clone();
    *schedule = model.schedule();
    *schedule.settings_mut() = settings;
    Ok(schedule.prepare(world)?)
}
