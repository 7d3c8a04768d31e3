//! What watches a run and writes a file about it.
//!
//! Invariant: no watcher changes the world, so what is watched makes no difference to the result.

mod chart;
mod metrics;
mod plot;
mod trace;

use throng::{Schedule, World};

use self::metrics::MetricsFile;
use self::plot::PlotFile;
use self::trace::TraceFile;
use super::arguments::Run;
use crate::metric::Reading;
use crate::output::{self, Replacement, Stream};
use crate::{Metric, Model, Result, Simulation};

pub(super) trait Watcher {
    /// Starts its file. Before this, it has changed none.
    fn begin(&mut self) -> Result<()> {
        Ok(())
    }

    /// Sees each state once, the first and the last too.
    fn observe(&mut self, moment: &mut Moment) -> Result<()>;

    /// Lets others read what it has seen. It is called a few times a second.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Completes its file, also after a step has failed.
    fn end(&mut self, _: &mut Moment) -> Result<()> {
        self.flush()
    }
}

/// A run between two steps.
pub(super) struct Moment<'a> {
    pub(super) world: &'a mut World,
    pub(super) schedule: &'a mut Schedule,
    pub(super) is_last: bool,
    metrics: &'static [Metric],
    /// Those that have been measured.
    readings: Vec<Option<Reading>>,
}

impl<'a> Moment<'a> {
    pub(super) fn of<M: Model>(simulation: &'a mut Simulation<M>, is_last: bool) -> Self {
        let Simulation { world, schedule, .. } = simulation;
        Self { world, schedule, is_last, metrics: M::METRICS, readings: Vec::new() }
    }

    /// The model's metric of this index, measured once however many ask.
    pub(super) fn reading(&mut self, metric: usize) -> Result<Reading> {
        self.readings.resize(self.metrics.len(), None);
        match self.readings[metric] {
            Some(reading) => Ok(reading),
            None => Ok(*self.readings[metric].insert(self.metrics[metric].measure(self.world)?)),
        }
    }

    pub(super) fn readings(&mut self) -> Result<Vec<Reading>> {
        (0..self.metrics.len()).map(|metric| self.reading(metric)).collect()
    }
}

/// The watchers' files, claimed before the set-up.
pub(super) struct Claims {
    metrics: Option<Stream>,
    trace: Option<Stream>,
    plot: Option<Replacement>,
}

impl Claims {
    pub(super) fn new(call: &Run) -> Result<Self> {
        let outputs = call.outputs();
        output::check_distinct(&call.start.files(), &outputs)?;
        let file = |wanted| outputs.iter().copied().find(|&(option, _)| option == wanted);
        Ok(Self {
            metrics: file("--metrics").map(Stream::claim).transpose()?,
            trace: file("--trace").map(Stream::claim).transpose()?,
            plot: file("--plot").map(PlotFile::claim).transpose()?,
        })
    }

    pub(super) fn watch<M: Model>(
        self,
        simulation: &mut Simulation<M>,
    ) -> Result<Vec<Box<dyn Watcher>>> {
        let mut watchers: Vec<Box<dyn Watcher>> = Vec::new();
        if let Some(file) = self.plot {
            watchers.push(Box::new(PlotFile::new(file, simulation, self.metrics.is_some())));
        }
        if let Some(stream) = self.metrics {
            watchers.push(Box::new(MetricsFile { stream, metrics: M::METRICS }));
        }
        if let Some(stream) = self.trace {
            watchers.push(Box::new(TraceFile::new(stream, M::NAME)));
        }
        Ok(watchers)
    }
}
