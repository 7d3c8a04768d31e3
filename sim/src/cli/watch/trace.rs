//! The file of `--trace`: Chrome's trace format, written as the run goes, with a track per thread.
//!
//! The format is an object with a list of events, or that list alone, and viewers forgive a missing
//! end only in the list. So a file is a list, closed after each write, until its run has ended.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use throng::Span;

use super::{StepView, Watcher};
use crate::io::Result;
use crate::io::output::Stream;
use crate::simulation::Provenance;

/// What comes before the events and after them, in the object and in the list.
const OBJECT: [&str; 2] = ["{\"traceEvents\": [", "\n]}\n"];
const LIST: [&str; 2] = ["[                ", "\n]\n"];
const _: () = assert!(OBJECT[0].len() == LIST[0].len());
const MOST_WAITING: usize = 1 << 16;

pub(super) struct TraceFile {
    stream: Stream,
    model: &'static str,
    provenance: Provenance,
    named_threads: BTreeSet<usize>,
    /// Events that are not yet in the file.
    waiting: String,
}

impl TraceFile {
    pub(super) fn new(stream: Stream, model: &'static str, provenance: Provenance) -> Self {
        Self { stream, model, provenance, named_threads: BTreeSet::new(), waiting: String::new() }
    }

    fn write_span(&mut self, span: &Span) -> Result<()> {
        let track = span.thread;
        if self.named_threads.insert(span.thread) {
            let args = json!({"name": format!("worker {}", span.thread)});
            self.write(
                &json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": track, "args": args}),
            )?;
        }
        let [start, duration] =
            [span.start, span.duration].map(|time| time.as_nanos() as f64 / 1e3);
        self.write(&json!({
            "ph": "X", "name": span.name, "pid": 1, "tid": track,
            "ts": start, "dur": duration, "args": {"step": span.step},
        }))
    }

    fn write(&mut self, event: &Value) -> Result<()> {
        self.waiting += &format!(",\n{event}");
        if self.waiting.len() < MOST_WAITING { Ok(()) } else { self.flush() }
    }
}

impl Watcher for TraceFile {
    fn begin(&mut self) -> Result<()> {
        let args = json!({"name": self.model, "provenance": self.provenance});
        let process = json!({"ph": "M", "name": "process_name", "pid": 1, "args": args});
        let [opening, _] = if self.stream.is_file() { LIST } else { OBJECT };
        self.waiting = format!("{opening}\n{process}");
        self.stream.begin("").and_then(|()| self.flush())
    }

    fn observe(&mut self, view: &mut StepView) -> Result<()> {
        view.schedule.take_trace().iter().try_for_each(|span| self.write_span(span))
    }

    fn flush(&mut self) -> Result<()> {
        let events = std::mem::take(&mut self.waiting);
        match self.stream.is_file() {
            true => self.stream.write_ending_in(&(events + LIST[1]), LIST[1].len()),
            false => self.stream.write(&events).and_then(|()| self.stream.flush()),
        }
    }

    fn end(&mut self, view: &mut StepView) -> Result<()> {
        self.observe(view)?;
        self.stream.write(&(std::mem::take(&mut self.waiting) + OBJECT[1]))?;
        match self.stream.is_file() {
            true => self.stream.end_with_opening(OBJECT[0]),
            false => self.stream.flush(),
        }
    }
}
