//! From a call's options to its watchers: files are claimed before the set-up, and put to use after it.

use std::path::Path;

use throng::Ranks;
use throng_common::numbers::grouped;

use super::checkpoints::{Checkpoints, Marks};
use super::fields::{self, FieldRecording};
use super::metrics::MetricsFile;
use super::plot::PlotFile;
use super::record::Recording;
use super::steps::RecordedSteps;
use super::table::TableRecording;
use super::trace::TraceFile;
use super::{Watcher, Watchers};
use crate::cli::arguments::Run;
use crate::cli::chart;
use crate::formats::Shards;
use crate::io::Result;
use crate::io::output::{self, Mark, Replacement, Reservation, Stream};
use crate::record::{Destination, Subject, TableRecorder};
use crate::simulation::AnySimulation;

/// Ranks measure together, so all have the same watchers. Those of all but the first write to this.
const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

pub(in crate::cli) struct ClaimedFiles {
    metrics: Option<Stream>,
    trace: Option<Stream>,
    plot: Option<Replacement>,
    record: Option<Destination>,
    events: Option<Destination>,
    resources: Option<Destination>,
    checkpoint: Option<Replacement>,
    reservations: Vec<Reservation>,
}

impl ClaimedFiles {
    pub(in crate::cli) fn new(call: &Run, ranks: &Ranks) -> Result<Self> {
        let outputs = call.outputs();
        // A file system over a network remembers that a name was missing, so only the first rank looks.
        let is_first = ranks.number() == 0;
        if is_first {
            output::check_distinct(&call.start.files(), &outputs)?;
        }
        let file = |wanted| outputs.iter().copied().find(|&(option, _)| option == wanted);
        let [checkpoint, record] = ["--checkpoint", "--record"].map(file);
        let own = |(option, path)| (option, if is_first { path } else { Path::new(NULL_DEVICE) });
        let [metrics, trace, plot] = ["--metrics", "--trace", "--plot"].map(|it| file(it).map(own));
        if let Some(resumed) = call.resume.as_ref().filter(|_| is_first) {
            let others = outputs.iter().copied().filter(|&output| Some(output) != checkpoint);
            output::check_distinct(&[("--resume", resumed)], &others.collect::<Vec<_>>())?;
        }
        let mut reservations = Vec::new();
        for &named in outputs.iter().filter(|_| is_first) {
            let locks_itself =
                ["--metrics", "--trace", "--record", "--record-events", "--record-resources"]
                    .contains(&named.0);
            reservations.extend(Reservation::take(named)?.filter(|_| !locks_itself));
        }
        file("--record-fields").into_iter().try_for_each(fields::claim)?;
        Ok(Self {
            reservations,
            metrics: metrics.map(Stream::claim).transpose()?,
            trace: trace.map(Stream::claim).transpose()?,
            plot: plot.map(chart::claim).transpose()?,
            record: record.map(|named| Destination::claim(named, ranks)).transpose()?,
            events: file("--record-events").map(own).map(TableRecorder::claim).transpose()?,
            resources: file("--record-resources").map(TableRecorder::claim).transpose()?,
            checkpoint: checkpoint.map(|named| Shards::claim(named, ranks)).transpose()?,
        })
    }

    /// `marks` are those of the checkpoint that is resumed. No file is changed yet.
    pub(in crate::cli) fn watch(
        self,
        call: &Run,
        simulation: &AnySimulation,
        mut marks: Marks,
        mut tell: impl FnMut(String),
    ) -> Result<Watchers> {
        let step = simulation.world.steps();
        let mut watchers: Vec<Box<dyn Watcher>> = Vec::new();
        let mut tell_if_dropped = |option, mark: Option<&Mark>, is_continued: bool| {
            if let Some(mark) = mark.filter(|mark| mark.length > 0 && !is_continued) {
                let (path, step) = (mark.path.escape_debug(), grouped(mark.step));
                tell(format!(
                    "the steps before {step} went to {option} {path}, which this call does not continue"
                ));
            }
        };

        let samples = std::mem::take(&mut marks.plot);
        if let Some(file) = self.plot {
            let is_written = self.metrics.is_some();
            watchers.push(Box::new(PlotFile::new(file, simulation, is_written, &samples)));
        }

        let (mark, mut is_continued) = (marks.metrics.as_ref(), false);
        if let Some(mut stream) = self.metrics {
            is_continued = stream.resume(mark, step)?;
            watchers.push(Box::new(MetricsFile::new(stream, &simulation.columns, is_continued)?));
        }
        tell_if_dropped("--metrics", mark, is_continued);

        let (before, mut unused) = (marks.record.as_ref(), Vec::new());
        let (mark, mut is_continued) = (before.map(|it| &it.mark), false);
        if let Some(mut place) = self.record {
            is_continued = place.resume(mark, step)?;
            let recording = Recording::new(place, call, simulation, before, is_continued)?;
            unused = recording.notes_on_unused(&simulation.world);
            watchers.push(Box::new(recording));
        }
        tell_if_dropped("--record", mark, is_continued);

        for (option, subject, place, before) in [
            ("--record-events", Subject::Events, self.events, &marks.events),
            ("--record-resources", Subject::Resources, self.resources, &marks.resources),
        ] {
            let recording =
                place.map(|it| TableRecording::new(subject, it, call, simulation, &marks));
            let (recording, is_continued) = recording.transpose()?.unzip();
            watchers.extend(recording.map(|it| Box::new(it) as _));
            tell_if_dropped(option, before.as_ref().map(|it| &it.mark), is_continued == Some(true));
        }
        unused.into_iter().for_each(tell);

        if let Some(folder) = &call.record_fields {
            let (named, steps) =
                (("--record-fields", &**folder), RecordedSteps::of(call, marks.fields.as_ref()));
            watchers.push(Box::new(FieldRecording::new(named, steps, &simulation.world)?));
        }

        if let Some(stream) = self.trace {
            watchers.push(Box::new(TraceFile::new(
                stream,
                simulation.model.model_type().name,
                simulation.provenance(),
            )));
        }
        marks.every = call.checkpoint_every.or(marks.every);
        let checkpoints = self.checkpoint.map(|file| Checkpoints::new(file, marks));
        Ok(Watchers { watchers, checkpoints, _reservations: self.reservations })
    }
}
