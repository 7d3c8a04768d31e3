//! How a text is to be read, as its first lines decide.
//!
//! The user's options come first, and then what the file declares. Otherwise it is an edge list, unless
//! it looks like something else: then the user is asked.

use std::borrow::Cow;

use super::collector::{Collector, Ends};
use super::declaration::Declaration;
use super::doubts::{self, FirstEdge};
use super::further::{Further, Table};
use super::header::{self, Layout};
use super::lines::{Line, lines, within_limit};
use super::matrix::{Frame, Matrix};
use super::reading::{InputFormat, Reading};
use super::rival::Rival;
use super::separator::Separator;
use super::spelling::canonical;
use super::splitter::Splitter;
use super::{Fields, Remark, adjacency, filled, no_edges};
use crate::io::words::quoted;

/// How many lines decide.
pub(super) const SAMPLE: usize = 1000;

/// Openings of other formats for networks, whose lines would pass for pairs of names.
const OTHER_FORMATS: &[(&str, &[&str])] = &[
    ("XML or HTML", &["<?xml", "<graphml", "<gexf", "<!doctype", "<html"]),
    ("JSON", &["{\"", "[{", "[[", "{\n", "[\n"]),
    ("GML", &["graph [", "graph\n", "creator \""]),
    ("Graphviz", &["digraph ", "strict graph ", "strict digraph ", "graph {", "graph g {"]),
    ("Pajek", &["*vertices", "*network"]),
    ("a Git LFS pointer", &["version https://git-lfs"]),
];

pub(super) struct Plan {
    pub(super) separator: Separator,
    /// Separators that no id in the sample holds, and at which a stray line may be split.
    pub(super) fallbacks: Vec<Separator>,
    /// The number of the last line above the data, or 0.
    pub(super) last_skipped: usize,
    /// Joined files repeat it.
    pub(super) header: Option<Fields<'static>>,
    /// How many fields a line usually fills.
    pub(super) width: usize,
    pub(super) shape: Shape,
    pub(super) declaration: Option<Declaration>,
    pub(super) first_edge: Option<FirstEdge>,
    /// On an edge that reads like a header.
    pub(super) possible_header: Option<Remark>,
}

pub(super) enum Shape {
    Edges(Ends),
    Adjacency,
    Matrix(Matrix),
}

impl Plan {
    pub(super) fn new(separator: Separator, shape: Shape) -> Self {
        Self {
            separator,
            fallbacks: Vec::new(),
            last_skipped: 0,
            header: None,
            width: 2,
            shape,
            declaration: None,
            first_edge: None,
            possible_header: None,
        }
    }

    /// `head` is the whole text, or has more lines than a sample. `collector` gets the nodes that a header names.
    pub(super) fn of_text(
        head: &str,
        reading: &Reading,
        collector: &mut Collector,
        notes: &mut Vec<Remark>,
    ) -> Result<Self, Remark> {
        let first = lines(head, 1).next().ok_or_else(no_edges)?;
        refuse_other_formats(&first)?;
        let (declared, declaration) =
            (Separator::declared(&first)?, Declaration::find(head, &first)?);
        let has_preamble =
            declared.is_some() || declaration.as_ref().is_some_and(|it| it.is_matrix_market);
        let mut body = lines(head, 1).skip(has_preamble.into());
        let lines = body.by_ref().take(SAMPLE).map(within_limit).collect::<Result<Vec<_>, _>>()?;
        let separator = declared.unwrap_or_else(|| Separator::detect(&lines, notes));
        let mut splitter = Splitter::new(separator);
        let rows = lines.iter().map(|line| splitter.fields(line)).collect();
        let sample = Sample { lines, rows, separator, is_whole: body.next().is_none() };

        let mut plan = match reading.format {
            Some(InputFormat::Matrix) if declaration.is_none() => sample.matrix(collector)?,
            _ => {
                let comment = head
                    .lines()
                    .take(first.number - 1)
                    .filter(|it| it.starts_with(['#', '%']))
                    .last();
                let mut layout = header::layout(&sample, comment, reading, notes)?;
                layout.is_settled |= declaration.is_some();
                if reading.format.is_none() && !layout.is_settled {
                    sample.refuse_other_layouts(&layout)?;
                }
                match reading.format {
                    Some(InputFormat::Adjacency) => sample.plan(&layout, Shape::Adjacency),
                    _ => {
                        let table = sample.table(&layout, declaration.is_some());
                        sample.edges(&layout, reading, table.find(reading, notes)?)
                    }
                }
            }
        };
        if let Shape::Matrix(matrix) = &mut plan.shape {
            matrix.keeps_numbers = !reading.wanted.is_empty();
        }
        plan.last_skipped = plan.last_skipped.max(if has_preamble { first.number } else { 0 });
        plan.first_edge = plan.first_edge.filter(|_| declaration.is_none());
        let is_believed = matches!(reading.format, None | Some(InputFormat::Matrix));
        Ok(Self { declaration: declaration.filter(|_| is_believed), ..plan })
    }
}

fn refuse_other_formats(first: &Line) -> Result<(), Remark> {
    let opening = first.text.trim().chars().take(40).collect::<String>().to_lowercase() + "\n";
    let opens = |openings: &[&str]| openings.iter().any(|start| opening.starts_with(start));
    match OTHER_FORMATS.iter().find(|(_, openings)| opens(openings)) {
        Some((format, _)) => {
            let cause = format!("this is {format}, not an edge list with two node ids a line");
            Err(Remark::on_line(first.number, cause))
        }
        None => Ok(()),
    }
}

/// The first lines, and their fields.
pub(super) struct Sample<'a> {
    pub(super) lines: Vec<Line<'a>>,
    pub(super) rows: Vec<Fields<'a>>,
    pub(super) separator: Separator,
    is_whole: bool,
}

impl Sample<'_> {
    fn refuse_other_layouts(&self, layout: &Layout) -> Result<(), Remark> {
        let rows = &self.rows[layout.skipped..];
        let Some(widest) = (0..rows.len()).rev().max_by_key(|&row| rows[row].len()) else {
            return Ok(());
        };
        let (format, look) =
            if Frame::new(&self.rows, self.is_whole).is_likely(&self.rows, self.is_whole) {
                (InputFormat::Matrix, "a matrix, with a row and a column for each node")
            } else if adjacency::is_likely(rows, self.is_whole) {
                (
                    InputFormat::Adjacency,
                    "an adjacency list, with a node and all its neighbours on each line",
                )
            } else {
                return Ok(());
            };
        let line = &self.lines[layout.skipped + widest];
        let [a, b] =
            layout.columns.map(|column| quoted(rows[widest].get(column).map_or("", |it| it)));
        let cause = format!(
            "this looks like {look}; give --input-format {format} for that, \
             or --input-format edges to read {} as one edge from {a} to {b}",
            quoted(line.text)
        );
        Err(Remark::on_line(line.number, cause))
    }

    fn plan(&self, layout: &Layout, shape: Shape) -> Plan {
        let last = layout.skipped.checked_sub(1);
        let owned = |row: &Fields| row.iter().map(|name| Cow::Owned(name.to_string())).collect();
        Plan {
            last_skipped: last.map_or(0, |last| self.lines[last].number),
            header: last.map(|last| owned(&self.rows[last])),
            ..Plan::new(self.separator, shape)
        }
    }

    fn table<'a>(&self, layout: &'a Layout, is_declared: bool) -> Table<'a> {
        let rows = &self.rows[layout.skipped..];
        let has_values = |&column: &usize| {
            rows.iter().any(|row| row.get(column).is_some_and(|it| !it.is_empty()))
        };
        // Row numbers stand under no name.
        let is_named = |&column: &usize| layout.names.get(column).is_none_or(|it| !it.is_empty());
        let all = 0..rows.iter().map(Vec::len).max().unwrap_or(0);
        let filled = all.filter(has_values).filter(is_named).collect();
        Table { header: &layout.names, filled, ends: layout.columns, is_declared }
    }

    fn edges(&self, layout: &Layout, reading: &Reading, further: Vec<Further>) -> Plan {
        let (columns, rows) = (layout.columns, &self.rows[layout.skipped..]);
        let rival = Rival::new(columns, rows).filter(|_| !layout.is_settled);
        let plan = self.plan(
            layout,
            Shape::Edges(Ends { columns, is_known: reading.columns.is_some(), rival, further }),
        );

        let pairs = || rows.iter().filter(|row| row.len() >= 2);
        let mut widths: Vec<_> = pairs().map(filled).collect();
        widths.sort_unstable();
        let ids = || pairs().flat_map(|row| columns.iter().filter_map(|&column| row.get(column)));
        let is_fallback = |other: &Separator| {
            *other != self.separator && !ids().any(|id| id.contains(|letter| other.matches(letter)))
        };
        let numbered = self.lines[layout.skipped..].iter().map(|line| line.number).zip(rows);
        let edges = numbered.filter(|(_, row)| Some(*row) != plan.header.as_ref()).filter_map(
            |(line, row)| {
                let [a, b] = columns.map(|column| canonical(row.get(column)?).ok());
                Some((line, [a?, b?]))
            },
        );
        let first_edge =
            edges.clone().next().filter(|_| layout.skipped == 0).map(|(line, ids)| FirstEdge {
                line,
                ids: ids.map(String::from),
                is_csv: self.separator == Separator::Comma,
            });
        let like_header = edges.into_iter().find(|(_, ids)| header::named_ends(ids).is_some());
        Plan {
            fallbacks: Separator::ALL.into_iter().filter(is_fallback).collect(),
            width: widths.get(widths.len() / 2).map_or(2, |&width| width.max(2)),
            first_edge,
            possible_header: like_header
                .map(|(line, [a, b])| doubts::possible_header(line, [&a, &b])),
            ..plan
        }
    }

    fn matrix(&self, collector: &mut Collector) -> Result<Plan, Remark> {
        let line = self.lines.first().ok_or_else(no_edges)?.number;
        let frame = Frame::new(&self.rows, self.is_whole);
        let last_skipped = if frame.has_header { line } else { 0 };
        let matrix =
            Matrix::new(frame, collector, line).map_err(|cause| Remark::on_line(line, cause))?;
        Ok(Plan { last_skipped, ..Plan::new(self.separator, Shape::Matrix(matrix)) })
    }
}
