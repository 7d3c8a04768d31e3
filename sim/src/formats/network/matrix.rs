//! Adjacency matrices: a row and a column for each node, in the same order.
//!
//! A header names the nodes, and each row may then start with its name. Without one they count from 0.

use std::collections::HashMap;

use super::Fields;
use super::collector::Collector;
use super::spelling::is_number;
use super::tokens::Token;
use crate::io::words::quoted;

/// What the first rows of a file are, if it is a matrix.
pub(super) struct Frame {
    ids: Vec<String>,
    pub(super) has_header: bool,
    has_row_names: bool,
}

impl Frame {
    /// `rows` are all of the file's if it `is_whole`. There is at least one.
    pub(super) fn new(rows: &[Fields], is_whole: bool) -> Self {
        let (first, below) = (&rows[0], &rows[1..]);
        let widest = below.iter().map(Vec::len).max().unwrap_or(0);
        let lacks_corner = widest == first.len() + 1;
        let counts_up = || first.iter().zip(0..).all(|(name, n): (_, usize)| name.parse() == Ok(n));
        let is_extra = if is_whole { below.len() == first.len() } else { counts_up() };
        if !(lacks_corner
            || is_extra
            || first.iter().any(|name| name.is_empty() || value(name).is_none()))
        {
            let ids = (0..widest.max(first.len())).map(|node| node.to_string()).collect();
            return Self { ids, has_header: false, has_row_names: false };
        }
        let starts = || below.iter().filter_map(|row| row.first());
        let has_corner = !lacks_corner
            && (first.first().is_some_and(|name| name.is_empty())
                || starts().skip(1).any(|start| value(start).is_none())
                || starts().zip(first.iter().skip(1)).all(|(start, name)| start == name));
        let ids = first.iter().skip(usize::from(has_corner)).map(|id| id.to_string()).collect();
        Self { ids, has_header: true, has_row_names: has_corner || lacks_corner }
    }

    /// Whether those `rows` are more like a matrix than like an edge list.
    pub(super) fn is_likely(&self, rows: &[Fields], is_whole: bool) -> bool {
        let (rows, size) = (&rows[usize::from(self.has_header)..], self.ids.len());
        if size < 3 || rows.len() < 3 {
            return false;
        }
        let is_named = |(row, id): (&Fields, &String)| {
            !is_number(id) && row.first().is_some_and(|it| it == id)
        };
        let is_square = if is_whole { rows.len() == size } else { rows.len() <= size };
        let cell = |row: usize, column: usize| {
            rows[row].get(column + usize::from(self.has_row_names)).and_then(|it| value(it))
        };
        let every = |columns: usize, holds: &dyn Fn(usize, usize) -> bool| {
            (0..rows.len()).all(|row| (0..columns).all(|column| holds(row, column)))
        };
        if every(size, &|row, column| matches!(cell(row, column), Some(0.0 | 1.0))) {
            return true;
        }
        is_square
            && (rows.iter().zip(&self.ids).all(is_named) || {
                let is_hollow = (0..rows.len()).all(|row| cell(row, row) == Some(0.0));
                let is_symmetric =
                    every(rows.len(), &|row, column| cell(row, column) == cell(column, row));
                // Three weighted edges are a square of numbers too.
                every(size, &|row, column| cell(row, column).is_some())
                    && if size == 3 { is_hollow && is_symmetric } else { is_hollow || is_symmetric }
            })
    }
}

pub(super) struct Matrix {
    frame: Frame,
    nodes: Vec<Token>,
    positions: HashMap<String, usize>,
    pub(super) keeps_numbers: bool,
}

impl Matrix {
    /// Adds the nodes to `collector`. The first row is on `line`.
    pub(super) fn new(
        frame: Frame,
        collector: &mut Collector,
        line: usize,
    ) -> Result<Self, String> {
        let (mut nodes, mut positions) = (Vec::new(), HashMap::new());
        for (position, id) in frame.ids.iter().enumerate() {
            if id.is_empty() || positions.insert(id.clone(), position).is_some() {
                return Err(format!("each column needs an id of its own, unlike {}", quoted(id)));
            }
            nodes.push(collector.token(id, line)?);
        }
        collector.edges.extend(nodes.iter().map(|&node| [node, node]));
        Ok(Self { frame, nodes, positions, keeps_numbers: false })
    }

    /// Adds the `nth` row, counted from 0 below the header.
    pub(super) fn add(
        &self,
        collector: &mut Collector,
        row: &Fields,
        nth: usize,
    ) -> Result<(), String> {
        let size = self.nodes.len();
        let (name, cells) = row.split_at(usize::from(self.frame.has_row_names).min(row.len()));
        let position = match name {
            [name] if let Some(&position) = self.positions.get(&**name) => position,
            // R numbers the rows of a matrix whose columns it calls `V1` and so on.
            [name] if ![nth, nth + 1].map(Ok).contains(&name.parse()) => {
                return Err(format!("the row {} has no column of that name", quoted(name)));
            }
            _ => nth,
        };
        if cells.len() > size {
            return Err(format!("expected {size} numbers, found {}", cells.len()));
        }
        let Some(&node) = self.nodes.get(position) else { return Ok(()) }; // `check` tells of it.
        for (column, cell) in cells.iter().enumerate().filter(|&(column, _)| column != position) {
            match value(cell) {
                Some(0.0) => {}
                Some(number) => {
                    collector.edges.push([node, self.nodes[column]]);
                    collector.numbers.extend(self.keeps_numbers.then_some(number));
                }
                None => return Err(format!("expected a number, found {}", quoted(cell))),
            }
        }
        Ok(())
    }

    /// Once all `rows` have been read.
    pub(super) fn check(&self, rows: u64) -> Result<(), String> {
        match self.nodes.len() {
            size if size as u64 == rows => Ok(()),
            size => Err(format!("a matrix must be square, but this has {rows} by {size} cells")),
        }
    }
}

/// A cell may be empty, have a decimal comma, or be a truth value.
fn value(cell: &str) -> Option<f64> {
    match cell {
        "" | "0" | "false" | "False" | "FALSE" => Some(0.0),
        "true" | "True" | "TRUE" => Some(1.0),
        _ => cell
            .parse()
            .or_else(|_| cell.replace(',', ".").parse())
            .ok()
            .filter(|it: &f64| it.is_finite()),
    }
}
