//! Reading a text's blocks by its plan, on all threads. Ranks take the blocks in turn.

use std::io::Read;

use rayon::prelude::*;

use super::blocks::{Blocks, Wave};
use super::collector::{Collected, Collector};
use super::lines::{Line, lines, within_limit};
use super::load::Load;
use super::plan::{Plan, SAMPLE, Shape};
use super::reading::Reading;
use super::separator::Separator;
use super::spelling::is_number;
use super::splitter::Splitter;
use super::tokens::Tokens;
use super::{Fields, Remark, adjacency, filled};
use crate::io::words::quoted;

pub(super) fn read(source: impl Read, reading: &Reading, load: &mut Load) -> Result<Plan, Remark> {
    let mut blocks = Blocks::new(source)?;
    let head = blocks.head(|text| {
        load.check_room(text.len() as u64)?;
        Ok(lines(text, 1).nth(SAMPLE + 2).is_some())
    })?;
    let mut collector = Collector::new(&load.tokens);
    let plan = Plan::of_text(head, reading, &mut collector, &mut load.notes)?;
    let named_in_header = collector.finish();
    load.add(vec![named_in_header])?;

    let (mut next, mut block_count, mut row_count) = (blocks.next_wave()?, 0, 0);
    while let Some(Wave { text, blocks: ranges }) = next {
        let mut own = Vec::new();
        for (range, line) in ranges {
            let block = Block { text: &text[range], line, rows_before: row_count };
            if let Shape::Matrix(_) = plan.shape {
                row_count += block.rows(&plan).count();
            }
            own.extend(load.is_own(block_count).then_some(block));
            block_count += 1;
        }
        let (tokens, mut collected) = (&load.tokens, Vec::new());
        // The source cannot leave this thread, which reads on while the others split lines.
        let following = rayon::in_place_scope(|scope| {
            scope.spawn(|_| collected = own.par_iter().map(|it| it.read(&plan, tokens)).collect());
            blocks.next_wave()
        });
        load.add(collected.into_iter().collect::<Result<_, _>>()?)?;
        next = following?;
    }
    load.notes.extend(blocks.note());
    Ok(plan)
}

struct Block<'a> {
    text: &'a str,
    /// The number of its first line.
    line: usize,
    /// Counted only in a matrix.
    rows_before: usize,
}

impl<'a> Block<'a> {
    fn rows(&self, plan: &Plan) -> impl Iterator<Item = Line<'a>> {
        lines(self.text, self.line).skip_while(|line| line.number <= plan.last_skipped)
    }

    fn read(&self, plan: &Plan, tokens: &Tokens) -> Result<Collected, Remark> {
        let (splitter, collector) = (Splitter::new(plan.separator), Collector::new(tokens));
        let fallbacks = plan.fallbacks.iter().copied().map(Splitter::new).collect();
        let mut reader = Reader { plan, splitter, fallbacks, collector, row: Vec::new() };
        for (line, nth) in self.rows(plan).zip(self.rows_before..) {
            reader.add(&within_limit(line)?, nth).map_err(|it| Remark::on_line(line.number, it))?;
        }
        reader.collector.findings.tight_comments = ['#', '%'].map(|mark| self.tight_comment(mark));
        Ok(reader.collector.finish())
    }

    fn tight_comment(&self, mark: char) -> Option<usize> {
        let is_tight = |line: &str| {
            line.strip_prefix(mark).is_some_and(|it| it.starts_with(char::is_alphanumeric))
        };
        Some(
            self.line
                + self.text.contains(mark).then(|| self.text.lines().position(is_tight))??,
        )
    }
}

struct Reader<'a> {
    plan: &'a Plan,
    splitter: Splitter,
    fallbacks: Vec<Splitter>,
    collector: Collector<'a>,
    row: Fields<'a>,
}

impl<'a> Reader<'a> {
    fn add(&mut self, line: &Line<'a>, nth: usize) -> Result<(), String> {
        let plan = self.plan;
        match &plan.shape {
            Shape::Edges(ends) => self.split_edge(line, ends.columns)?,
            _ => self.splitter.split(line, &mut self.row)?,
        }
        let Self { collector, row, .. } = self;
        if plan.header.as_ref() == Some(row) {
            return Ok(());
        }
        collector.findings.rows += 1;
        match &plan.shape {
            Shape::Edges(ends) => collector.add_edge(ends, row, line.number),
            Shape::Adjacency => adjacency::add(collector, row, line.number),
            Shape::Matrix(matrix) => matrix.add(collector, row, nth),
        }
    }

    /// Splits at the file's separator, or at another if the line lacks that.
    fn split_edge(&mut self, line: &Line<'a>, columns: [usize; 2]) -> Result<(), String> {
        let (usual, row) = (self.plan.separator, &mut self.row);
        let outcome = self.splitter.split(line, row);
        // Several tabs in a row align a full line, but in a short line they mark a missing field.
        if usual == Separator::Tab && columns == [0, 1] && filled(row) >= self.plan.width {
            row.retain(|field| !field.is_empty());
        }
        if outcome.is_ok() && (row.len() >= 2 || line.text.contains(|c| usual.matches(c))) {
            return outcome;
        }
        let mut others =
            self.fallbacks.iter_mut().map(|other| (other.separator, other.fields(line)));
        let Some((other, split)) = others.find(|(_, split)| split.len() >= 2) else {
            return outcome;
        };
        let stray = &mut self.collector.findings.stray;
        if stray.is_none() && !split[..2].iter().all(|id| is_number(id)) {
            let note = format!(
                "{} was split at {other}, though other lines have {usual}",
                quoted(line.text)
            );
            *stray = Some(Remark::on_line(line.number, note));
        }
        *row = split;
        Ok(())
    }
}
