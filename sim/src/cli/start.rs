//! Where `throng run` begins: at a new set-up, or at a checkpoint.
//!
//! Invariant: beside `--resume`, an option that shaped the run may be repeated but not changed, unless it is a
//! parameter that the model has marked.

use std::path::Path;

use serde::Deserialize;
use throng::Ranks;
use throng_common::numbers::grouped;

use super::arguments::{Run, Start};
use super::watch::Marks;
use crate::io::text::Remark;
use crate::io::{Error, Result};
use crate::model::{AnyModel, ModelType, Options};
use crate::record::Subject;
use crate::simulation::{AnySimulation, Origin, Saved, Simulation};

/// Returns the simulation, and how far the outputs of its earlier steps had got.
pub(super) fn start(
    model_type: &ModelType,
    call: &Run,
    ranks: &Ranks,
    mut tell: impl FnMut(String),
) -> Result<(AnySimulation, Marks)> {
    let captured = |marks: &Marks| {
        call.record_events.as_ref().map(|_| marks.recorded_types(Subject::Events, call))
    };
    match &call.resume {
        Some(path) => {
            let (mut simulation, marks) = resume(model_type, path, &call.start, ranks, tell)?;
            captured(&marks).inspect(|names| simulation.world.capture_named(names));
            simulation.set_all(&call.start.set)?;
            Ok((simulation, marks))
        }
        None => {
            let options = Options {
                simd: call.simd.into(),
                captured: captured(&Marks::default()),
                drops_unknown: !call.keeps_unknown(),
                ..call.start.options().ranks(ranks.clone())
            };
            let mut model = call.start.model(model_type)?;
            let simulation = Simulation::start(&mut *model, &options, &mut tell)?.with(model);
            Ok((simulation, Marks::default()))
        }
    }
}

/// The run that a checkpoint holds, with all options but `--set`.
pub(super) fn resume(
    model_type: &ModelType,
    path: &Path,
    start: &Start,
    ranks: &Ranks,
    tell: impl FnMut(String),
) -> Result<(AnySimulation, Marks)> {
    let mut model = model_type.default_model();
    let saved = Saved::open(&mut *model, path, ranks)?;
    check_unchanged(&mut *model, &saved, start)?;
    let marks = Option::<Marks>::deserialize(saved.outputs()).map_err(|error| {
        Remark::on_file(format!("what it says of its outputs is not understood: {error}"))
            .error(path)
    })?;

    let mut simulation = saved.restore(&mut *model, ranks)?.with(model);
    simulation.notes.drain(..).for_each(tell);
    let step = simulation.world.steps();
    if let Some(last) = start.steps.filter(|&last| last < step) {
        let (path, step, last) = (path.display(), grouped(step), grouped(last));
        let advice = "--steps is the step at which to stop";
        return Err(Error::Usage(format!("{path} is at step {step}, past {last}; {advice}")));
    }
    simulation.last_step = start.steps.or(simulation.last_step);
    start.seed.into_iter().for_each(|seed| simulation.world.set_seed(seed));
    start.event_order.into_iter().for_each(|order| simulation.world.set_event_order(order.into()));
    Ok((simulation, marks.unwrap_or_default()))
}

fn check_unchanged(model: &mut dyn AnyModel, saved: &Saved, start: &Start) -> Result<()> {
    let given = Origin::new(model, &start.options(), 0);
    let had = &saved.origin().options;
    let is_typed = |option: &str| option != "--entities" || start.entities.is_some();
    // A file is not read again, and may have moved.
    let is_same = |option: &str, value| match option {
        "--entities" => had.get(option) == Some(value),
        _ => had
            .get(option)
            .is_some_and(|it| Path::new(it).file_name() == Path::new(value).file_name()),
    };
    match given.options.iter().find(|(option, value)| is_typed(option) && !is_same(option, value)) {
        Some((option, _)) => {
            let had: Vec<_> =
                had.iter().map(|(option, value)| format!("{option} {value}")).collect();
            let (rule, had) = ("--resume goes on with the saved population", had.join(" "));
            Err(Error::Usage(format!("{rule}, so leave out {option}; the run began with {had}")))
        }
        None => Ok(()),
    }
}
