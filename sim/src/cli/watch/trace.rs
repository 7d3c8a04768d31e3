//! The file of `--trace`: Chrome's trace format, written as the run goes, with a track per thread.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use throng::Span;

use super::{StepView, Watcher};
use crate::io::Result;
use crate::io::output::Stream;

pub(super) struct TraceFile {
    stream: Stream,
    model: &'static str,
    named_threads: BTreeSet<usize>,
}

impl TraceFile {
    pub(super) fn new(stream: Stream, model: &'static str) -> Self {
        Self { stream, model, named_threads: BTreeSet::new() }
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
        self.stream.write(&format!(",\n{event}"))
    }
}

impl Watcher for TraceFile {
    fn begin(&mut self) -> Result<()> {
        let args = json!({"name": self.model});
        let process = json!({"ph": "M", "name": "process_name", "pid": 1, "args": args});
        self.stream.begin(&format!("{{\"traceEvents\": [\n{process}"))
    }

    fn observe(&mut self, view: &mut StepView) -> Result<()> {
        view.schedule.take_trace().iter().try_for_each(|span| self.write_span(span))
    }

    fn end(&mut self, view: &mut StepView) -> Result<()> {
        self.observe(view)?;
        self.stream.write("\n]}\n")?;
        self.stream.flush()
    }
}
