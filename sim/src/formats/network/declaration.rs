//! What a file of Matrix Market or KONECT says about itself: how many nodes, and whether on two sides.
//!
//! Both number their nodes from 1, and each side of a bipartite network by itself.

use rayon::prelude::*;
use throng::Ranks;
use throng_common::numbers::grouped;

use super::Remark;
use super::lines::Line;
use super::tokens::{Edges, FIRST_NAME, Token, Tokens};
use crate::io::Result;

pub(super) struct Declaration {
    /// Where the sizes are given, or else the format.
    line: usize,
    /// Matrix Market gives its sizes on a line that is no comment, and holds to them.
    pub(super) is_matrix_market: bool,
    has_two_sides: bool,
    /// Whether each line stands for an edge both ways.
    pub(super) is_symmetric: bool,
    rows: Option<u64>,
    /// How many nodes each column draws on.
    sizes: Option<[u64; 2]>,
}

/// The least and the greatest token in each column.
pub(super) type Ranges = [[Token; 2]; 2];

impl Declaration {
    /// `first` is the first line of `text` that is no comment.
    pub(super) fn find(text: &str, first: &Line) -> Result<Option<Self>, Remark> {
        let mut comments = text.lines().map(|line| line.strip_prefix('%').unwrap_or_default());
        let banner = comments.next().unwrap_or_default().to_lowercase();
        let numbers = |line: &str| {
            line.split_whitespace().map(|it| it.parse().ok()).collect::<Option<Vec<u64>>>()
        };
        let is_exact = banner.starts_with('%');
        let words: Vec<_> = banner.trim_start_matches('%').split_whitespace().collect();
        let (line, is_matrix_market, has_two_sides, counts) = match words[..] {
            ["matrixmarket", _, "array", ..] => {
                let cause =
                    "Matrix Market's `array` form is not read; save the matrix as a sparse one";
                return Err(Remark::on_line(1, cause));
            }
            ["matrixmarket", ..] => match numbers(first.text).as_deref() {
                // Some collections drop one of the two `%`, and some of those the sizes too.
                Some(&[rows, columns, entries]) if is_exact || rows == columns => {
                    (first.number, true, rows != columns, Some(vec![entries, rows, columns]))
                }
                _ if is_exact => (first.number, true, false, None),
                _ => return Ok(None),
            },
            [kind @ ("sym" | "asym" | "bip"), ..] => match comments.next().and_then(numbers) {
                Some(counts) if !counts.is_empty() => (2, false, kind == "bip", Some(counts)),
                _ => (1, false, kind == "bip", None),
            },
            _ => return Ok(None),
        };
        let counts = counts.unwrap_or_default();
        let sizes = match counts[..] {
            [_, left, right, ..] if has_two_sides => Some([left, right]),
            [_, left, right, ..] => Some([left.max(right); 2]),
            _ => None,
        };
        let rows = counts.first().copied();
        let is_symmetric = words.iter().any(|word| matches!(*word, "sym" | "symmetric"));
        Ok(Some(Self { line, is_matrix_market, has_two_sides, is_symmetric, rows, sizes }))
    }

    /// How many nodes [`apply`](Self::apply) may add.
    pub(super) fn nodes(&self) -> u64 {
        self.sizes.map_or(0, |[a, b]| if self.has_two_sides { a.saturating_add(b) } else { a })
    }

    /// Compares the number of edges with the `rows` that were read.
    pub(super) fn check_rows(&self, rows: u64) -> Result<Option<Remark>, Remark> {
        let Some(declared) = self.rows.filter(|&declared| declared != rows) else {
            return Ok(None);
        };
        let fact =
            format!("this declares {} entries, but {} follow", grouped(declared), grouped(rows));
        match self.is_matrix_market && rows < declared {
            true => Err(Remark::on_line(self.line, fact + "; was the file cut short?")),
            false => Ok(Some(Remark::on_line(self.line, fact))),
        }
    }

    /// Keeps two sides apart, and adds this rank's share of the nodes without edges. Returns whether it
    /// has given ids of its own making.
    pub(super) fn apply(
        &self,
        [left, right]: Ranges,
        (tokens, edges): (&Tokens, &mut Edges),
        ranks: &Ranks,
        notes: &mut Vec<Remark>,
    ) -> Result<bool, Remark> {
        let fits = |[least, most]: [Token; 2], size| {
            least >= 1 && most < FIRST_NAME && u64::from(most) <= size
        };
        let sizes = self.sizes.filter(|&[a, b]| fits(left, a) && fits(right, b));
        if self.sizes.is_some() && sizes.is_none() {
            let note =
                "the ids do not run from 1 to these sizes, so only nodes with an edge were read";
            notes.push(Remark::on_line(self.line, note));
        }
        let are_numbers = left[1].max(right[1]) < FIRST_NAME;
        let sides_meet =
            sizes.is_some() || (are_numbers && left[0] <= right[1] && right[0] <= left[1]);
        let is_renamed = self.has_two_sides && sides_meet;
        let token = |prefix: &str, number: u64| {
            tokens.add(&format!("{prefix}{number}"), self.line).map_err(Remark::on_file)
        };
        if is_renamed {
            let note = "this network has two sides, so the second column's ids were read as R1, R2 and so on; \
                        with --input-format edges, both columns name the same nodes";
            notes.push(Remark::on_line(self.line, note));
            let ends = edges.par_iter_mut().flat_map_iter(|edges| edges.iter_mut());
            ends.try_for_each(|[_, end]| token("R", u64::from(*end)).map(|it| *end = it))?;
        }
        let sides = ["", "R"].into_iter().zip(sizes.unwrap_or_default());
        for (prefix, size) in sides.take(1 + usize::from(is_renamed)) {
            let alone = ranks.own_keys(size).map(|key| token(prefix, key.0 + 1).map(|it| [it; 2]));
            edges.push(alone.collect::<Result<_, _>>()?);
        }
        Ok(is_renamed)
    }
}

/// Over all ranks. It is collective.
pub(super) fn ranges(edges: &Edges, ranks: &Ranks) -> Result<Ranges> {
    const NONE: Ranges = [[Token::MAX, 0]; 2];
    let join = |a: Ranges, b: Ranges| [0, 1].map(|c| [a[c][0].min(b[c][0]), a[c][1].max(b[c][1])]);
    let within =
        |edges: &Vec<[Token; 2]>| edges.iter().map(|it| it.map(|end| [end; 2])).fold(NONE, join);
    let own = edges.par_iter().map(within).reduce(|| NONE, join);
    Ok(ranks.gather("the range of the ids", own)?.into_iter().fold(NONE, join))
}
