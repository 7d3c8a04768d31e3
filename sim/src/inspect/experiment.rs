//! The settings of the next run, and the runs that have ended.

use std::collections::VecDeque;
use std::ops::Bound;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use throng_common::digits::parse_count;

use super::plots::Plots;
use super::protocol::Refusal;
use crate::io::words::quoted;
use crate::simulation::{AnySimulation, Change, Settings};

/// How many earlier runs are kept.
const MOST_RUNS: usize = 8;

/// The settings that a client asks for. Each value may be text, as it would be typed.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wishes {
    #[serde(default)]
    parameters: IndexMap<String, Json>,
    seed: Option<Json>,
    entities: Option<Json>,
}

pub(super) struct Experiment {
    /// What Restart starts with. A parameter that can change has the same value in the present run.
    pub(super) next: Settings,
    /// The present run's, from 1.
    pub(super) number: u64,
    /// What runs the model on a command line.
    pub(super) program: Option<String>,
    pub(super) earlier: VecDeque<EarlierRun>,
}

pub(super) struct EarlierRun {
    pub(super) number: u64,
    pub(super) description: Json,
    pub(super) plots: Plots,
}

impl Experiment {
    pub(super) fn new(simulation: &AnySimulation, program: Option<String>) -> Self {
        Self { next: simulation.settings(), number: 1, program, earlier: VecDeque::new() }
    }

    /// The next settings with the `wishes` in them, if all of those are allowed.
    pub(super) fn granting(
        &self,
        wishes: Wishes,
        simulation: &AnySimulation,
    ) -> Result<Settings, Refusal> {
        let typed = |value: Json| match value {
            Json::String(text) => text,
            Json::Null => String::new(),
            other => other.to_string(),
        };
        let count = |name: &str, least: u64, value: Json| {
            let text = typed(value);
            parse_count(text.trim()).filter(|&count| count >= least).ok_or_else(|| {
                Refusal::bad(format!(
                    "`{name}` must be a whole number of at least {least}, not {}",
                    quoted(&text)
                ))
            })
        };
        if wishes.entities.is_some() && self.next.entities.is_none() {
            return Err(Refusal::bad("a file gives the population, so `entities` cannot be set"));
        }
        let mut wanted = Vec::from_iter(self.next.parameters.clone());
        wanted.extend(wishes.parameters.into_iter().map(|(name, value)| (name, typed(value))));
        let mut model = simulation.model.model_type().default_model();
        wanted
            .iter()
            .try_for_each(|(name, value)| model.set(name, value))
            .map_err(Refusal::of_model)?;
        if simulation.resumed_from().is_some() {
            simulation.origin.changes_by(&mut *model, &wanted).map_err(Refusal::of_model)?;
        }
        Ok(Settings {
            parameters: model.typed_parameters(),
            seed: wishes.seed.map_or(Ok(self.next.seed), |it| count("seed", 0, it))?,
            entities: wishes
                .entities
                .map(|it| count("entities", 1, it))
                .transpose()?
                .or(self.next.entities),
        })
    }

    pub(super) fn keep(&mut self, description: Json, plots: Plots) {
        self.earlier.push_back(EarlierRun { number: self.number, description, plots });
        self.earlier.drain(..self.earlier.len().saturating_sub(MOST_RUNS));
        self.number += 1;
    }

    /// Each setting, with what it allows.
    pub(super) fn to_json(&self, simulation: &AnySimulation) -> Json {
        let (present, model_type) = (simulation.settings(), simulation.model.model_type());
        let (mut defaults, is_resumed) =
            (model_type.default_model(), simulation.resumed_from().is_some());
        let parameters = defaults.parameters().into_iter().map(|it| {
            let [low, high] = [it.range.0, it.range.1].map(|bound| match bound {
                Bound::Included(bound) | Bound::Excluded(bound) => Some(bound),
                Bound::Unbounded => None,
            });
            json!({
                "name": it.name, "doc": it.about, "kind": it.kind(), "allowed": it.allowed(), "low": low, "high": high,
                "optional": model_type.default_model().set(it.name, "").is_ok(),
                "default": it.value(), "value": present.parameters[it.name], "next": self.next.parameters[it.name],
                "changeable": it.is_changeable, "locked": is_resumed && !it.is_changeable,
            })
        });
        let pair = |(value, next): (u64, u64)| json!({"value": value.to_string(), "next": next.to_string()});
        json!({
            "about": model_type.about,
            "parameters": Json::from_iter(parameters),
            "seed": pair((present.seed, self.next.seed)),
            "entities": present.entities.zip(self.next.entities).map(pair),
            "notes": simulation.notes,
        })
    }

    /// What tells the present run from others, and the command that repeats it as far as `last_step`.
    pub(super) fn describe(
        &self,
        simulation: &AnySimulation,
        last_step: Option<u64>,
        is_edited: bool,
    ) -> Json {
        let ((parameters, changes), settings) =
            (simulation.course_of_parameters(last_step), simulation.settings());
        let change = |it: &Change| json!({"after_step": it.after_step, "parameter": it.parameter, "value": it.to});
        let command =
            self.program.as_ref().and_then(|program| command(program, simulation, last_step));
        json!({
            "number": self.number,
            "parameters": parameters,
            "seed": settings.seed.to_string(),
            "entities": settings.entities,
            "changes": Json::from_iter(changes.iter().map(change)),
            "edited": is_edited,
            "command": command,
        })
    }
}

/// For a POSIX shell. It is `None` if a value holds a NUL, which no command line can.
fn command(program: &str, simulation: &AnySimulation, last_step: Option<u64>) -> Option<String> {
    let quote = |word: &str| shlex::try_quote(word).map(String::from).ok();
    let mut lines = Vec::new();
    for call in simulation.calls(last_step) {
        let mut words =
            vec![quote(program)?, "run".into(), quote(simulation.model.model_type().name)?];
        for (option, value) in call {
            words.push(match value.split_once('=').filter(|_| option == "--set") {
                Some((name, value)) => format!("--set {}={}", quote(name)?, quote(value)?),
                None if value.starts_with('-') => format!("{option}={}", quote(&value)?),
                None => format!("{option} {}", quote(&value)?),
            });
        }
        lines.push(words.join(" "));
    }
    Some(lines.join(" &&\n"))
}
