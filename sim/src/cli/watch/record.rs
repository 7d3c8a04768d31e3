//! `--record`: a recorder, the steps that it takes, and what a resumed run must know of it.

use serde::{Deserialize, Serialize};
use throng::{Schema, World};

use super::steps::RecordedSteps;
use super::{Marks, StepView, Watcher};
use crate::cli::arguments::Run;
use crate::io::output::Mark;
use crate::io::{Error, Result};
use crate::record::{Columns, Destination, Recorder};
use crate::simulation::AnySimulation;

pub(super) struct Recording {
    recorder: Recorder,
    steps: RecordedSteps,
    /// The unrecorded components that the user knows of. It is `None` if they chose the components.
    left_out: Option<Vec<&'static Schema>>,
}

/// What a checkpoint says of a recording.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct RecordingMark {
    #[serde(flatten)]
    pub(super) mark: Mark,
    #[serde(flatten)]
    steps: RecordedSteps,
    components: Vec<String>,
    columns: Vec<String>,
    is_chosen: bool,
}

impl Recording {
    /// A recording that `is_continued` has to go on as it began. A new one only defaults to that.
    pub(super) fn new(
        destination: Destination,
        call: &Run,
        simulation: &AnySimulation,
        before: Option<&RecordingMark>,
        is_continued: bool,
    ) -> Result<Self> {
        let AnySimulation { world, origin, .. } = simulation;
        let steps = RecordedSteps::of(call, before.map(|it| &it.steps));
        let (columns, is_chosen) = match (before, &call.record_components[..]) {
            (Some(before), []) if is_continued || before.is_chosen => {
                let still_known = before.components.iter().filter_map(|it| Schema::named(it).ok());
                (Columns::of(still_known), before.is_chosen)
            }
            (_, names) => {
                let columns = Columns::choose(world, names);
                (columns.map_err(|error| error.within("--record-components"))?, !names.is_empty())
            }
        };
        if let Some(before) = before.filter(|_| is_continued)
            && (steps != before.steps || columns.names().ne(&before.columns))
        {
            return Err(Error::Usage(format!(
                "this recording has the columns {} with {}; for others, name another file",
                before.columns.join(", "),
                before.steps,
            )));
        }
        let recorder = Recorder::new(destination, columns, origin, world)?;
        Ok(Self { recorder, steps, left_out: (!is_chosen).then(Vec::new) })
    }

    /// A note for each chosen component that the model has not used, as it may be another model's.
    pub(super) fn notes_on_unused(&self, world: &World) -> Vec<String> {
        let known: Vec<_> = world.components().into_iter().map(Schema::name).collect();
        let usual: Vec<_> = Columns::usual(world).map(Schema::name).collect();
        let recorded = self.recorder.columns().component_names().into_iter();
        let note =
            |name| format!("no entity has `{name}` yet; this model has {}", usual.join(", "));
        recorded.filter(|name| !known.contains(&&**name)).map(note).collect()
    }

    /// Columns cannot be added, so the user is told of a component that appears later.
    fn new_components(&mut self, world: &World) -> Vec<&'static Schema> {
        let Some(left_out) = &mut self.left_out else { return Vec::new() };
        let is_new = |it: &&Schema| !self.recorder.columns().has(it) && !left_out.contains(it);
        let new_components: Vec<_> = Columns::usual(world).filter(is_new).collect();
        left_out.extend(&new_components);
        new_components
    }
}

impl Watcher for Recording {
    fn begin(&mut self) -> Result<()> {
        self.recorder.begin()
    }

    fn observe(&mut self, view: &mut StepView) -> Result<()> {
        let step = view.world.steps();
        view.notes.extend(view.is_last.then(|| self.steps.note_on_end(step)).flatten());
        if !self.steps.has(step, view.is_last) {
            return Ok(());
        }
        for component in self.new_components(view.world) {
            view.notes.push(format!(
                "`{}` appeared after the recording began; to record it, name it in --record-components",
                component.name()
            ));
        }
        self.recorder.write(view.world, view.bounds())
    }

    fn flush(&mut self) -> Result<()> {
        self.recorder.flush()
    }

    fn mark(&mut self, step: u64, marks: &mut Marks) -> Result<()> {
        marks.record = Some(RecordingMark {
            mark: self.recorder.mark(step)?,
            steps: self.steps.clone(),
            components: self.recorder.columns().component_names(),
            columns: self.recorder.columns().names().map(String::from).collect(),
            is_chosen: self.left_out.is_none(),
        });
        Ok(())
    }

    fn end(&mut self, _: &mut StepView) -> Result<()> {
        self.recorder.end()
    }
}
