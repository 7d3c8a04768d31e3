//! The statistics of each combination, step and metric, worked out from the file of steps.
//!
//! A run that has finished counts with its last values, up to the last step of any run, unless its combination is stopped
//! before that. A value that is NaN does not count. Invariant: replicates are taken in their order, whenever they ended,
//! and only a block of steps is in memory.

use std::io;
use std::ops::Range;

use super::grid::Grid;
use super::statistics::{Confidence, Moments, quantiles};
use super::steps::Steps;

/// How many values a block holds, unless a single step and metric has more.
const BLOCK: usize = 1 << 20;

pub(super) struct Ensemble<'a> {
    grid: &'a Grid<'a>,
    steps: &'a Steps,
    /// The shares of the quantiles, rising.
    pub(super) shares: Vec<f64>,
    /// How many steps the longest run has.
    longest: u64,
    confidence: Confidence,
}

/// What the replicates of one combination show of one metric at one step.
pub(super) struct Estimate {
    pub(super) step: u64,
    pub(super) metric: usize,
    pub(super) moments: Moments,
    pub(super) quantiles: Vec<f64>,
    /// Only with paired seeds.
    pub(super) difference: Option<Difference>,
}

/// That from the first combination, replicate by replicate.
pub(super) struct Difference {
    pub(super) moments: Moments,
    pub(super) interval: [f64; 2],
}

impl<'a> Ensemble<'a> {
    pub(super) fn new(grid: &'a Grid<'a>, steps: &'a Steps) -> Self {
        let mut shares = grid.call.quantiles.clone();
        shares.sort_by(f64::total_cmp);
        shares.dedup();
        let longest = (0..grid.len()).map(|run| steps.count(run)).max().unwrap_or(0);
        Self { grid, steps, shares, longest, confidence: Confidence::at(grid.call.confidence) }
    }

    /// How many steps a combination has statistics for.
    pub(super) fn length(&self, combination: usize) -> u64 {
        let last = self.grid.last_step(combination).expect("the grid has checked each combination");
        let first = self.grid.source.first_step();
        last.map_or(self.longest, |last| (last - first).saturating_add(1).min(self.longest))
    }

    /// Shows `visit` each metric at each of some steps, which are counted from the first.
    pub(super) fn for_each(
        &mut self,
        combination: usize,
        steps: Range<u64>,
        mut visit: impl FnMut(Estimate) -> io::Result<()>,
    ) -> io::Result<()> {
        let (metrics, replicates) = (self.grid.metrics.len(), self.grid.replicates);
        // A *cell* is one metric at one step, and they are numbered step by step.
        let cells = steps.start as usize * metrics..steps.end as usize * metrics;
        let (width, paired_cells) =
            ((BLOCK / replicates).max(1), self.length(0) as usize * metrics);
        for start in cells.clone().step_by(width) {
            let block = start..cells.end.min(start + width);
            let own = self.read(combination, block.clone())?;
            let first =
                self.grid.call.paired_seeds.then(|| self.read(0, block.clone())).transpose()?;
            for (at, (cell, own)) in block.zip(own.chunks(replicates)).enumerate() {
                let difference = first.as_ref().map(|first| {
                    let pairs =
                        own.iter().zip(&first[at * replicates..]).filter(|_| cell < paired_cells);
                    let moments = Moments::of(&numbers(pairs.map(|(own, first)| own - first)));
                    Difference { moments, interval: self.confidence.interval(moments) }
                });
                let mut values = numbers(own.iter().copied());
                visit(Estimate {
                    step: self.grid.source.first_step() + (cell / metrics) as u64,
                    metric: cell % metrics,
                    moments: Moments::of(&values),
                    quantiles: quantiles(&mut values, &self.shares),
                    difference,
                })?;
            }
        }
        Ok(())
    }

    /// For each cell, the value of each replicate. It is NaN where there is none.
    fn read(&self, combination: usize, cells: Range<usize>) -> io::Result<Vec<f64>> {
        let (metrics, replicates) = (self.grid.metrics.len(), self.grid.replicates);
        let steps = cells.start / metrics..cells.end.div_ceil(metrics);
        let mut values = vec![f64::NAN; cells.len() * replicates];
        for run in self.grid.runs_of(combination).filter(|&run| self.steps.count(run) > 0) {
            let course = self.steps.course(run, steps.start as u64..steps.end as u64)?;
            for (cell, values) in cells.clone().zip(values.chunks_mut(replicates)) {
                let reading = course.reading(cell / metrics - steps.start, cell % metrics);
                values[run % replicates] = reading.map_or(f64::NAN, |it| it.as_f64());
            }
        }
        Ok(values)
    }
}

fn numbers(values: impl Iterator<Item = f64>) -> Vec<f64> {
    values.filter(|value| !value.is_nan()).collect()
}
