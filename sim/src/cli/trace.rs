//! The file of `--trace`: Chrome's trace format, written as the run goes, with a track per thread.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use throng::Span;

use super::outputs::Output;
use crate::Result;

pub(super) struct TraceFile {
    output: Output,
    named_threads: BTreeSet<usize>,
}

impl TraceFile {
    pub(super) fn begin(mut output: Output, model: &str) -> Result<Self> {
        let process = json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": model}});
        output.begin(&format!("{{\"traceEvents\": [\n{process}"))?;
        Ok(Self { output, named_threads: BTreeSet::new() })
    }

    pub(super) fn write_span(&mut self, span: &Span) -> Result<()> {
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
        self.output.write(&format!(",\n{event}"))
    }

    pub(super) fn end(mut self) -> Result<()> {
        self.output.write("\n]}\n")?;
        self.output.flush()
    }
}
