//! `run` and `sweep` for a program that has its own way of showing things, as Python does.
//!
//! It gives the arguments as they would be typed, so they mean the same and are refused in the same words.

use std::ffi::OsString;
use std::sync::atomic::AtomicBool;

use clap::Parser;
use throng::Ranks;

use super::Catalog;
use super::arguments::{Arguments, Command};
use super::start::resume;
use super::sweep::{News, lead};
use crate::formats::Cache;
use crate::io::{Error, Result};
use crate::model::{ModelType, Options};
use crate::simulation::{AnySimulation, Simulation};

/// A command with its arguments.
pub(crate) struct Call(Command);

impl Call {
    /// If it `is_symmetric`, the edges of `--input` lead both ways.
    pub(crate) fn parse(words: Vec<OsString>, is_symmetric: bool) -> Result<Self> {
        let words = ["throng".into()].into_iter().chain(words);
        let mut command = Arguments::try_parse_from(words).map_err(without_usage)?.command;
        match &mut command {
            Command::Run(call) => call.start.is_symmetric = is_symmetric,
            Command::Sweep(call) => call.start.is_symmetric = is_symmetric,
            _ => {}
        }
        Ok(Self(command))
    }

    /// That of `--threads`, or of the cores.
    pub(crate) fn threads(&self) -> Result<usize> {
        match &self.0 {
            Command::Run(call) => call.start.threads(&Ranks::default()),
            Command::Sweep(call) => call.start.threads(&Ranks::default()),
            _ => Ok(1),
        }
    }
}

/// The first paragraph of what the command line would print.
fn without_usage(mistake: clap::Error) -> Error {
    let text = mistake.to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    Error::Usage(Vec::from_iter(cause.lines().map(str::trim)).join(" "))
}

impl Catalog {
    pub(crate) fn models(&self) -> &[ModelType] {
        &self.models
    }

    /// Sets up or resumes what a `run` asks for. Files are read through the `cache`, which is made if there is none.
    /// A checkpoint needs none.
    pub(crate) fn start(
        &self,
        call: &Call,
        cache: &mut Option<Cache>,
        captured: Option<Vec<String>>,
        tell: &mut dyn FnMut(String),
    ) -> Result<AnySimulation> {
        let Command::Run(call) = &call.0 else { return Err(Error::Usage("expected `run`".into())) };
        let model_type = self.find(call.start.model.as_deref())?;
        if let Some(path) = &call.resume {
            let mut simulation = resume(model_type, path, &call.start, &Ranks::default(), tell)?.0;
            captured.inspect(|names| simulation.world.capture_named(names));
            return simulation.set_all(&call.start.set).map(|()| simulation);
        }
        let mut model = call.start.model(model_type)?;
        let cache = cache.get_or_insert_with(|| Cache::keeping(model.bytes_per_entity())).clone();
        let options = Options { cache, captured, ..call.start.options() };
        Ok(Simulation::start(&mut *model, &options, tell)?.with(model))
    }

    /// Does a `sweep`, unless it `is_abandoned` first.
    pub(crate) fn sweep(
        &self,
        call: &Call,
        is_abandoned: &AtomicBool,
        announce: &dyn Fn(News),
    ) -> Result<()> {
        let Command::Sweep(call) = &call.0 else {
            return Err(Error::Usage("expected `sweep`".into()));
        };
        let model_type = self.find(call.start.model.as_deref())?;
        lead(model_type, call, &Ranks::default(), is_abandoned, announce).map(drop)
    }
}
