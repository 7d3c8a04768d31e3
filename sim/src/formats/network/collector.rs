//! From rows of fields to edges, for one block of a file, and what was noticed on the way.

use std::borrow::Cow;

use super::further::{self, Further};
use super::rival::{Overlaps, Rival};
use super::spelling::{self, is_number};
use super::tokens::{Token, Tokens};
use super::{Fields, Remark, filled};
use crate::io::words::quoted;

/// Which columns of an edge list hold the ids.
pub(super) struct Ends {
    pub(super) columns: [usize; 2],
    /// Whether the user knows that the other columns are ignored.
    pub(super) is_known: bool,
    pub(super) rival: Option<Rival>,
    pub(super) further: Vec<Further>,
}

/// Invariant: merging gives the same however the file was cut into blocks.
#[derive(Clone, Default, throng::Fields)]
pub(super) struct Findings {
    pub(super) rows: u64,
    pub(super) overlaps: Overlaps,
    // Notes that are given once, at the first line that calls for them.
    pub(super) ignored: Option<Remark>,
    pub(super) stray: Option<Remark>,
    pub(super) respelled: Option<Remark>,
    /// The first line that starts like `#rust`, and the first like `%rust`.
    pub(super) tight_comments: [Option<usize>; 2],
}

impl Findings {
    pub(super) fn merge(self, other: Self) -> Self {
        let first = |a: Option<Remark>, b| a.into_iter().chain(b).min_by_key(|note| note.line);
        let comment =
            |at: usize| self.tight_comments[at].into_iter().chain(other.tight_comments[at]);
        Self {
            rows: self.rows + other.rows,
            tight_comments: [0, 1].map(|at| comment(at).min()),
            overlaps: self.overlaps.merge(other.overlaps),
            ignored: first(self.ignored, other.ignored),
            stray: first(self.stray, other.stray),
            respelled: first(self.respelled, other.respelled),
        }
    }
}

/// The edges of one block with their numbers, and its findings.
pub(super) type Collected = ((Vec<[Token; 2]>, Vec<f64>), Findings);

pub(super) struct Collector<'a> {
    tokens: &'a Tokens,
    /// A node without an edge is joined to itself.
    pub(super) edges: Vec<[Token; 2]>,
    /// What the edges carry, in their order. One that joins a node to itself has none.
    pub(super) numbers: Vec<f64>,
    pub(super) findings: Findings,
}

impl<'a> Collector<'a> {
    pub(super) fn new(tokens: &'a Tokens) -> Self {
        Self { tokens, edges: Vec::new(), numbers: Vec::new(), findings: Findings::default() }
    }

    /// Adds a row of an edge list.
    pub(super) fn add_edge(
        &mut self,
        ends: &Ends,
        row: &Fields,
        line: usize,
    ) -> Result<(), String> {
        let ids = ends.columns.map(|column| row.get(column).filter(|id| !id.is_empty()));
        let [Some(source), Some(target)] = ids else {
            let found =
                ids[0].or(ids[1]).map_or("none".into(), |id| format!("one ({})", quoted(id)));
            let [a, b] = ends.columns.map(|column| column + 1);
            let place = match filled(row) {
                ..2 => String::new(),
                _ => format!(" in columns {a} and {b}; --columns picks others"),
            };
            return Err(format!("expected two node ids, found {found}{place}"));
        };
        if !ends.is_known && self.findings.ignored.is_none() && filled(row) > 2 + ends.further.len()
        {
            let note = ignored(ends.columns, [source, target], &ends.further);
            self.findings.ignored = Some(Remark::on_line(line, note));
        }
        if let Some(third) = ends.rival.as_ref().and_then(|rival| row.get(rival.column)) {
            self.findings.overlaps.add([source, target, third]);
        }
        let edge = [self.token(source, line)?, self.token(target, line)?];
        self.edges.push(edge);
        for &column in ends.further.iter().filter(|_| edge[0] != edge[1]) {
            self.numbers.push(further::number(row, column)?);
        }
        Ok(())
    }

    pub(super) fn token(&mut self, written: &str, line: usize) -> Result<Token, String> {
        if let Some(token) = self.tokens.get(written, line) {
            return Ok(token);
        }
        let id = spelling::canonical(written)?;
        if matches!(id, Cow::Owned(_)) && self.findings.respelled.is_none() && is_number(&id) {
            let note =
                format!("{} and its like were read as whole numbers ({id})", quoted(written));
            self.findings.respelled = Some(Remark::on_line(line, note));
        }
        self.tokens.add(&id, line)
    }

    pub(super) fn finish(mut self) -> Collected {
        self.edges.shrink_to_fit();
        self.findings.overlaps.trim();
        ((self.edges, self.numbers), self.findings)
    }
}

/// The note on a table that has more than the two `columns`.
pub(super) fn ignored<T>(
    columns: [usize; 2],
    examples: [&str; 2],
    carried: &[(usize, T)],
) -> String {
    let ([a, b], [source, target]) = (columns.map(|column| column + 1), examples.map(quoted));
    let carried =
        carried.iter().map(|(column, _)| format!(", column {} for the edges", column + 1));
    format!(
        "columns {a} and {b} were read as node ids ({source} and {target}){}; further columns are ignored",
        carried.collect::<String>()
    )
}
