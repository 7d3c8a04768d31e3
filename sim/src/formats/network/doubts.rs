//! Notes on what was read as a node, and may not be one.

use rayon::prelude::*;
use throng::Ranks;

use super::Remark;
use super::ids::Ids;
use super::spelling::{self, is_number};
use super::tokens::{Edges, Names, Tokens};
use crate::io::Result;
use crate::io::words::quoted;

/// The first edge of a file in which no header was found.
pub(super) struct FirstEdge {
    pub(super) line: usize,
    pub(super) ids: [String; 2],
    pub(super) is_csv: bool,
}

impl FirstEdge {
    /// How many edges have its first node, its second, and both. It is collective.
    pub(super) fn uses(&self, tokens: &Tokens, edges: &Edges, ranks: &Ranks) -> Result<[u64; 3]> {
        let [a, b] = self.ids.each_ref().map(|id| tokens.get(id, usize::MAX));
        let add = |x: [u64; 3], y: [u64; 3]| [0, 1, 2].map(|at| x[at] + y[at]);
        let of_edge = |edge: &[u32; 2]| {
            let [a, b] = [a, b].map(|token| token.is_some_and(|it| edge.contains(&it)));
            [a, b, a && b].map(u64::from)
        };
        let within = |edges: &Vec<_>| edges.iter().map(of_edge).fold([0; 3], add);
        let own = edges.par_iter().map(within).reduce(|| [0; 3], add);
        Ok(ranks.gather("the first edge's uses", own)?.into_iter().fold([0; 3], add))
    }

    /// It may be a header if it joins nothing else, or the counts of the nodes and the other `rows`.
    pub(super) fn note(
        &self,
        [of_a, of_b, of_both]: [u64; 3],
        rows: u64,
        nodes: u32,
    ) -> Option<Remark> {
        let [a, b] = &self.ids;
        let alone = u64::from(of_a == 1) + u64::from(of_b == 1);
        let has_room = |declared: u64| declared.saturating_add(alone) >= nodes.into();
        if !is_number(a) && !is_number(b) && of_a.max(of_b) == of_both && rows > 1 {
            Some(possible_header(self.line, [a, b]))
        } else if rows > 3 && b.parse() == Ok(rows - 1) && a.parse().is_ok_and(has_room) {
            Some(may_be_no_edge(self.line, [a, b], "count the nodes and the edges"))
        } else {
            let is_pandas = rows > 3 && [a, b] == ["0", "1"] && self.is_csv && alone == 2;
            is_pandas.then(|| may_be_no_edge(self.line, [a, b], "head the columns"))
        }
    }
}

pub(super) fn possible_header(line: usize, ids: [&str; 2]) -> Remark {
    let [a, b] = ids.map(quoted);
    may_be_no_edge(line, [&a, &b], "head the columns")
}

fn may_be_no_edge(line: usize, [a, b]: [&str; 2], doubt: &str) -> Remark {
    Remark::on_line(
        line,
        format!("{a} and {b} were read as nodes; if they {doubt}, start the line with #"),
    )
}

/// Adds the notes on single ids. `tight_comments` are the first lines that start like `#rust` and `%rust`.
pub(super) fn on_ids(
    ids: &Ids,
    names: &Names,
    tight_comments: [Option<usize>; 2],
    notes: &mut Vec<Remark>,
) -> Result<(), Remark> {
    let named = Named { ids, names };
    notes.extend(named.among_numbers()?);
    notes.extend(named.look_alikes());
    for (mark, line) in ['#', '%'].into_iter().zip(tight_comments) {
        if let Some(line) = line
            && let Some((_, id)) = named.first(|id| id.starts_with(mark))
        {
            let advice = format!("if it starts with an id like {}, quote that", quoted(id));
            notes.push(Remark::on_line(line, format!("this was skipped as a comment; {advice}")));
        }
    }
    Ok(())
}

struct Named<'a> {
    ids: &'a Ids,
    names: &'a Names,
}

impl<'a> Named<'a> {
    /// Each name after its first line.
    fn all(&self) -> impl ParallelIterator<Item = (usize, &'a str)> {
        self.names.par_iter().map(|&(node, line)| (line, self.ids.get(node)))
    }

    fn first(&self, holds: impl Fn(&str) -> bool + Sync) -> Option<(usize, &'a str)> {
        self.all().filter(|(_, id)| holds(id)).min()
    }

    /// A few names in a file of numbers are more likely a total, a gap or a slip than nodes.
    fn among_numbers(&self) -> Result<Option<Remark>, Remark> {
        let is_word = |id: &str| !is_number(id) || id.contains('.');
        let is_numbered = 2 * self.all().filter(|(_, id)| is_word(id)).count() <= self.ids.len();
        let remark =
            |(line, id), verdict| Remark::on_line(line, format!("{} {verdict}", quoted(id)));
        match (self.first(spelling::means_missing), is_numbered) {
            (Some(it), true) => {
                Err(remark(it, "marks a missing value, where a node id is expected"))
            }
            (Some(it), false) => {
                Ok(Some(remark(it, "was read as a node, though it may mark a missing value")))
            }
            (None, true) => {
                let verdict = "was read as a node, though most ids are whole numbers";
                Ok(self.first(is_word).map(|it| remark(it, verdict)))
            }
            (None, false) => Ok(None),
        }
    }

    /// Two ids that differ only in capitals, spacing, punctuation or leading zeros.
    fn look_alikes(&self) -> Option<Remark> {
        let folded = self.all().map(|(line, id)| (spelling::folded(id), line, id));
        let mut odd: Vec<_> = folded.filter(|(folded, _, id)| folded != id).collect();
        odd.par_sort_unstable();
        let pairs = odd.par_chunk_by(|a, b| a.0 == b.0).filter_map(|alike| {
            let (folded, line, id) = &alike[0];
            match self.ids.position(folded) {
                Some(plain) => Some((*line, *id, self.ids.get(plain))),
                None => alike.get(1).map(|&(_, line, later)| (line, later, *id)),
            }
        });
        let (line, id, other) = pairs.min()?;
        let note = format!("{} and {} were read as different nodes", quoted(id), quoted(other));
        Some(Remark::on_line(line, note))
    }
}
