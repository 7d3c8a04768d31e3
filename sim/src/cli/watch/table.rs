//! `--record-events` and `--record-resources`: their recorders, and what a resumed run must know of them.
//!
//! No checkpoint holds captured events, so those of a step are written before its checkpoint is.

use serde::{Deserialize, Serialize};
use throng::World;

use super::steps::RecordedSteps;
use super::{Marks, StepView, Watcher};
use crate::cli::arguments::Run;
use crate::io::output::Mark;
use crate::io::{Error, Result};
use crate::record::{Destination, Subject, TableRecorder};
use crate::simulation::AnySimulation;

pub(super) struct TableRecording {
    recorder: TableRecorder,
    /// Those of resources. Events are recorded in all steps.
    steps: Option<RecordedSteps>,
    has_begun: bool,
    notes: Vec<String>,
}

/// What a checkpoint says of such a recording.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct TableMark {
    #[serde(flatten)]
    pub(super) mark: Mark,
    steps: Option<RecordedSteps>,
    types: Vec<String>,
    columns: Vec<String>,
    /// Whether the events of the set-up were still to be written.
    is_behind: bool,
}

impl Marks {
    /// The types that a call records: those that it names, or else those that the run had. With none, it takes the usual.
    pub(in crate::cli) fn recorded_types(&self, subject: Subject, call: &Run) -> Vec<String> {
        let (named, before) = match subject {
            Subject::Events => (&call.events, &self.events),
            Subject::Resources => (&call.resources, &self.resources),
        };
        match (before, &named[..]) {
            (Some(before), []) => before.types.clone(),
            _ => named.iter().map(|name| name.trim().into()).collect(),
        }
    }
}

impl TableRecording {
    /// Returns also whether it continues the recording that the `marks` tell of.
    pub(super) fn new(
        subject: Subject,
        mut destination: Destination,
        call: &Run,
        simulation: &AnySimulation,
        marks: &Marks,
    ) -> Result<(Self, bool)> {
        let (before, option) = match subject {
            Subject::Events => (marks.events.as_ref(), "--record-events"),
            Subject::Resources => (marks.resources.as_ref(), "--record-resources"),
        };
        if before.is_some_and(|it| it.is_behind && simulation.world.steps() == 0) {
            let cause = "the run ended before it had written the events of its start";
            return Err(Error::Usage(format!(
                "{option}: {cause}, so begin it again in the same way"
            )));
        }
        let is_continued =
            destination.resume(before.map(|it| &it.mark), simulation.world.steps())?;
        let steps = (subject == Subject::Resources)
            .then(|| RecordedSteps::of(call, before.and_then(|it| it.steps.as_ref())));
        let (names, provenance, mut notes) =
            (marks.recorded_types(subject, call), simulation.provenance(), Vec::new());
        let recorder = TableRecorder::new(
            subject,
            destination,
            &names,
            &simulation.world,
            &provenance,
            &mut notes,
        );
        let recorder = recorder.map_err(|error| error.within(option))?;
        if let Some(before) = before.filter(|_| is_continued)
            && (steps != before.steps
                || recorder.type_names() != before.types
                || recorder.column_names() != before.columns)
        {
            let steps = before.steps.as_ref().map(|it| format!(" with {it}")).unwrap_or_default();
            let (types, columns) = (before.types.join(", "), before.columns.join(", "));
            return Err(Error::Usage(format!(
                "{option}: this recording has {types} in the columns {columns}{steps}; for others, name another file"
            )));
        }
        Ok((Self { recorder, steps, has_begun: false, notes }, is_continued))
    }
}

impl Watcher for TableRecording {
    fn begin(&mut self) -> Result<()> {
        self.has_begun = true;
        self.recorder.begin()
    }

    fn holds_events(&self) -> bool {
        self.steps.is_none()
    }

    fn take_events(&mut self, world: &mut World) -> Result<()> {
        if self.holds_events() { self.recorder.write(world, &mut self.notes) } else { Ok(()) }
    }

    fn observe(&mut self, view: &mut StepView) -> Result<()> {
        view.notes.append(&mut self.notes);
        match &self.steps {
            Some(steps) if steps.has(view.world.steps(), view.is_last) => {
                self.recorder.write(view.world, &mut view.notes)
            }
            _ => Ok(()),
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.recorder.flush()
    }

    fn mark(&mut self, step: u64, marks: &mut Marks) -> Result<()> {
        let mark = TableMark {
            mark: self.recorder.mark(step)?,
            steps: self.steps.clone(),
            types: self.recorder.type_names(),
            columns: self.recorder.column_names(),
            is_behind: self.holds_events() && !self.has_begun && step == 0,
        };
        *(if self.holds_events() { &mut marks.events } else { &mut marks.resources }) = Some(mark);
        Ok(())
    }

    fn end(&mut self, _: &mut StepView) -> Result<()> {
        self.recorder.end()
    }
}
