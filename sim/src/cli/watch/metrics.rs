//! The file of `--metrics`: a header, and a row for each step.

use std::fs::File;
use std::io::Read;
use std::iter;

use super::{Marks, StepView, Watcher};
use crate::io::output::{self, Resumable, Stream};
use crate::io::{Result, sheet};
use crate::model::Columns;

pub(super) struct MetricsFile {
    stream: Stream,
    header: String,
}

impl MetricsFile {
    pub(super) fn new(stream: Stream, columns: &Columns, is_continued: bool) -> Result<Self> {
        let header = sheet::line(iter::once("step").chain(columns.names()));
        if is_continued {
            let mut found = vec![0; header.len()];
            let read = File::open(stream.named().1).and_then(|mut it| it.read_exact(&mut found));
            if read.is_err() || found != header.as_bytes() {
                let cause = "the model has other metrics than when it began; name another file";
                return Err(output::refusal(stream.named(), cause));
            }
        }
        Ok(Self { stream, header })
    }
}

impl Watcher for MetricsFile {
    fn begin(&mut self) -> Result<()> {
        self.stream.begin(&self.header)
    }

    fn observe(&mut self, view: &mut StepView) -> Result<()> {
        let cells: String = view.readings()?.iter().map(|it| format!(",{it}")).collect();
        self.stream.write(&format!("{}{cells}\n", view.world.steps()))
    }

    fn flush(&mut self) -> Result<()> {
        self.stream.flush()
    }

    fn mark(&mut self, step: u64, marks: &mut Marks) -> Result<()> {
        marks.metrics = Some(self.stream.mark(step)?);
        Ok(())
    }
}
