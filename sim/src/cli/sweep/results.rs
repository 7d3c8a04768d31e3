//! All files of a sweep: the table and the steps, which keep each run when it ends, and those that are made from the
//! steps when all have.
//!
//! Invariant: a run is done when both the table and the steps have it, of those two that the call keeps.

use std::fs::File;
use std::path::Path;

use throng_common::files::is_device;
use throng_common::numbers::{counted, grouped};

use super::grid::{Grid, Outcome};
use super::series::Series;
use super::steps::{self, Layout, Steps};
use super::table::Table;
use super::{plot, rows, summary};
use crate::cli::chart;
use crate::io::output::{self, Replacement};
use crate::io::text::Remark;
use crate::io::{Error, Result};

pub(super) struct Results<'a> {
    grid: &'a Grid<'a>,
    table: Option<Table>,
    steps: Option<Steps>,
    series: Option<Series>,
    summary: Option<Replacement>,
    plot: Option<Replacement>,
}

impl<'a> Results<'a> {
    /// Claims the files, and finds the runs that they have.
    pub(super) fn open(grid: &'a Grid<'a>, notes: &mut Vec<String>) -> Result<Self> {
        let (call, mut outputs) = (grid.call, grid.call.outputs());
        if call.shard.is_some() && (call.summary.is_some() || call.plot.is_some()) {
            outputs.retain(|(option, _)| !["--summary", "--plot"].contains(option));
            notes.push(
                "a shard only keeps its steps for --summary and --plot; --merge writes those"
                    .into(),
            );
        }
        let kept = outputs.iter().find(|it| !is_device(it.1)).map(|it| steps::beside(it.1));
        outputs.extend(
            kept.as_deref().filter(|_| call.keeps_steps()).map(|it| ("the sweep's steps to", it)),
        );
        output::check_distinct(&call.inputs(), &outputs)?;

        let file = |wanted| outputs.iter().copied().find(|&(option, _)| option == wanted);
        let table = call.out.as_ref().map(|path| Table::open(path, grid)).transpose()?;
        let series = file("--series").map(Series::claim).transpose()?;
        let summary = file("--summary").map(Replacement::claim).transpose()?;
        let plot = file("--plot").map(chart::claim).transpose()?;
        // Whoever removes the table wants to start anew.
        let is_new = table.as_ref().is_some_and(|table| table.len() == 0);
        let mut results = Self { grid, table, steps: None, series, summary, plot };
        if call.keeps_steps() {
            let mut steps = with_layout(grid, |layout| Steps::claim(kept, layout, !is_new))?;
            if let Some(table) = &results.table {
                (0..grid.len()).filter(|&run| !table.has(run)).for_each(|run| steps.forget(run));
                let again = grid.wanted().filter(|&run| table.has(run) && steps.count(run) == 0);
                if let again @ 1.. = again.filter(|_| call.merge.is_empty()).count() {
                    let runs = counted(again as u64, "run", "runs");
                    notes.push(format!(
                        "only the last step was kept of {runs} of the table, which will be repeated"
                    ));
                }
            }
            results.steps = Some(steps);
        } else if let Some(path) = kept.filter(|_| is_new) {
            steps::discard(&path);
        }
        Ok(results)
    }

    pub(super) fn has(&self, run: usize) -> bool {
        self.table.as_ref().is_none_or(|table| table.has(run))
            && self.steps.as_ref().is_none_or(|steps| steps.count(run) > 0)
    }

    pub(super) fn add(&mut self, run: usize, Outcome { row, course }: &Outcome) -> Result<()> {
        if let Some(steps) = &mut self.steps {
            steps.add(run, &self.grid.first_cells(run), course)?;
        }
        self.table.iter_mut().try_for_each(|table| table.add(run, row))
    }

    /// Takes the missing runs from the tables of shards, and from their steps. It fails unless that gives all.
    pub(super) fn merge(&mut self, notes: &mut Vec<String>) -> Result<()> {
        let is_new = self.steps.as_ref().is_some_and(Steps::is_empty);
        self.merge_all(notes)
            .inspect_err(|_| self.steps.iter_mut().filter(|_| is_new).for_each(Steps::abandon))
    }

    fn merge_all(&mut self, notes: &mut Vec<String>) -> Result<()> {
        let grid = self.grid;
        let mut is_listed = vec![false; grid.len()];
        for part in &grid.call.merge {
            if let outside @ 1.. = self.merge_part(part, &mut is_listed)? {
                let rows = counted(outside, "row lies", "rows lie");
                notes.push(
                    Remark::on_file(format!("{rows} outside this sweep, and will be left out"))
                        .note(part),
                );
            }
        }
        let mut lacking = (0..grid.len()).filter(|&run| !self.has(run));
        let Some(first) = lacking.next() else { return Ok(()) };
        let count = format!(
            "{} of {} runs",
            grouped(lacking.count() as u64 + 1),
            grouped(grid.len() as u64)
        );
        let (what, advice) = match is_listed[first] {
            true => (
                "the steps of ",
                "give the shards --summary, --plot or --series too, and keep their .steps files",
            ),
            false => ("", "name every shard's table, and repeat a shard that did not finish"),
        };
        Err(Error::Usage(format!(
            "the parts lack {what}{count}, first that with {}; {advice}",
            grid.describe(first)
        )))
    }

    /// Returns how many of its rows lie outside the grid.
    fn merge_part(&mut self, part: &Path, is_listed: &mut [bool]) -> Result<u64> {
        let (grid, mut outside) = (self.grid, 0);
        let file = File::open(part).map_err(|error| Remark::from(error).error(part))?;
        let path = steps::beside(part);
        let theirs = self.steps.as_ref().map(|_| with_layout(grid, |it| Steps::read(&path, it)));
        let theirs = theirs.transpose()?.flatten();
        let advice = "give --merge the same options as the shards had";
        rows::read(part, &file, grid, advice, |run, cells| {
            let Some(run) = run else {
                outside += 1;
                return Ok(());
            };
            is_listed[run] = true;
            if let Some((ours, theirs)) = self.steps.as_mut().zip(theirs.as_ref())
                && let count @ 1.. = theirs.count(run)
            {
                let course =
                    theirs.course(run, 0..count).map_err(|it| Remark::from(it).error(&path))?;
                ours.add(run, &grid.first_cells(run), &course)?;
            }
            self.table.iter_mut().try_for_each(|table| table.keep(run, cells))
        })?;
        Ok(outside)
    }

    /// Writes all outputs, also if one fails. Unless the sweep `is_complete`, the next call will need its steps.
    pub(super) fn write(&mut self, is_complete: bool) -> Result<()> {
        let grid = self.grid;
        let mut outcomes = Vec::from_iter(self.table.as_mut().map(Table::write_all));
        if let Some(steps) = &self.steps {
            outcomes.extend(self.series.as_ref().map(|series| series.write(grid, steps)));
            outcomes.extend(
                self.summary
                    .as_ref()
                    .map(|file| file.write(|out| summary::write(grid, steps, out))),
            );
            outcomes
                .extend(self.plot.as_ref().map(|file| file.write_text(&plot::draw(grid, steps)?)));
        }
        outcomes.into_iter().collect::<Result<()>>()?;
        // Without a table, nobody would think of removing them after a change to the model.
        if is_complete && grid.call.out.as_deref().is_none_or(is_device) {
            self.steps.iter_mut().for_each(Steps::abandon);
        }
        Ok(())
    }

    /// `runs.csv has 12 rows; wrote bands.svg`.
    pub(super) fn describe(&self) -> String {
        let call = self.grid.call;
        let table = self.table.as_ref().zip(call.out.as_ref()).map(|(table, path)| {
            format!("{} has {}", path.display(), counted(table.len() as u64, "row", "rows"))
        });
        let whole = [&self.summary, &self.plot].into_iter().flatten().map(Replacement::path);
        let others =
            call.series.as_deref().into_iter().chain(whole).map(|it| it.display().to_string());
        let others = Some(others.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty());
        table
            .into_iter()
            .chain(others.map(|it| format!("wrote {it}")))
            .collect::<Vec<_>>()
            .join("; ")
    }
}

fn with_layout<T>(grid: &Grid, work: impl FnOnce(&Layout) -> T) -> T {
    let (columns, find) = (grid.header(), &|cells: &[String]| grid.find(cells));
    work(&Layout { id: &grid.id, columns, metrics: grid.metrics.len(), runs: grid.len(), find })
}
