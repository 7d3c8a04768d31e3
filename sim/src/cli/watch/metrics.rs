//! The file of `--metrics`: a header, and a row for each step.

use std::iter;

use super::{Moment, Watcher};
use crate::output::Stream;
use crate::{Metric, Result, sheet};

pub(super) struct MetricsFile {
    pub(super) stream: Stream,
    pub(super) metrics: &'static [Metric],
}

impl Watcher for MetricsFile {
    fn begin(&mut self) -> Result<()> {
        let names = self.metrics.iter().map(|metric| metric.name);
        self.stream.begin(&sheet::line(iter::once("step").chain(names)))
    }

    fn observe(&mut self, moment: &mut Moment) -> Result<()> {
        let cells: String = moment.readings()?.iter().map(|it| format!(",{it}")).collect();
        self.stream.write(&format!("{}{cells}\n", moment.world.steps()))
    }

    fn flush(&mut self) -> Result<()> {
        self.stream.flush()
    }
}
