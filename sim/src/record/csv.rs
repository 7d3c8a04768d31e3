//! A recording as one CSV file.

use std::fmt::Write;

use rayon::prelude::*;

use super::Writer;
use super::batch::{Batch, Cells};
use super::columns::{Column, Kind};
use crate::io::output::{Mark, Stream};
use crate::io::{Result, sheet};

pub(super) struct Csv {
    stream: Stream,
    header: String,
}

impl Csv {
    pub(super) fn new(stream: Stream, leading: &[(&str, Kind)], columns: &[Column]) -> Self {
        let names = leading.iter().map(|it| it.0).chain(columns.iter().map(|it| &*it.name));
        Self { stream, header: sheet::line(names) }
    }
}

impl Writer for Csv {
    fn begin(&mut self) -> Result<()> {
        self.stream.begin(&self.header)
    }

    fn write(&mut self, batches: Vec<Batch>) -> Result<()> {
        let texts: Vec<_> = batches.par_iter().map(lines).collect();
        texts.iter().try_for_each(|text| self.stream.write(text))
    }

    fn flush(&mut self) -> Result<()> {
        self.stream.flush()
    }

    fn mark(&mut self, step: u64) -> Result<Mark> {
        self.stream.mark(step)
    }
}

fn lines(batch: &Batch) -> String {
    let mut out = String::new();
    for row in 0..batch.rows {
        if let Some(key) = batch.keys.get(row) {
            let _ = write!(out, "{},{key},", batch.step);
        }
        for cells in &batch.columns {
            match cells {
                Cells::Bool(cells) => {
                    out.extend(cells[row].map(|it| if it { "true" } else { "false" }))
                }
                Cells::Text(cells) => {
                    cells[row].iter().for_each(|it| sheet::push_text(&mut out, it))
                }
                numbers => _ = numbers.push_number(row, &mut out),
            }
            out.push(',');
        }
        out.pop();
        out.push('\n');
    }
    out
}
