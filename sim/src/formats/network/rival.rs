//! Whether the usual two columns of an edge list hold its nodes, or the next column is one of the two.
//!
//! The ends of edges are drawn from one set of ids, so their columns have many in common. Times, row
//! numbers and weights have few in common with either. The first lines of a sorted file mislead, so
//! all are judged, by the values with the least hashes: those are the same in any column that has them.

use throng_common::digits::is_digits;
use xxhash_rust::xxh3::xxh3_64;

use super::spelling::{canonical, is_number};
use super::{Fields, Remark};
use crate::io::words::quoted;

/// How many values of a column are compared.
const KEPT: usize = 1024;
/// Two columns have many ids in common if those are this share of the ids in either.
const MANY: f64 = 0.2;

/// The column after the usual two.
pub(super) struct Rival {
    pub(super) column: usize,
    /// A row of the three columns.
    example: [String; 3],
    has_names: bool,
    first_counts_rows: bool,
}

impl Rival {
    /// `None` if the first `rows` show that the column holds no ids.
    pub(super) fn new([first, second]: [usize; 2], rows: &[Fields]) -> Option<Self> {
        let column = second + 1;
        let full: Vec<_> = rows.iter().filter(|row| row.len() > column.max(first)).collect();
        let values = |column: usize| full.iter().map(move |row| &*row[column]);
        let is_whole = |value: &str| canonical(value).is_ok_and(|it| is_digits(&it));
        let is_weight = |value: &str| is_number(value) && !is_whole(value);
        if 10 * full.len() <= 9 * rows.len() || values(column).any(is_weight) {
            return None;
        }
        // In a star the first column is one node, which the second has no cause to repeat.
        let mut others: Vec<_> = values(second).collect();
        others.sort_unstable();
        let is_star = values(first).all(|id| id == full[0][first])
            && others.array_windows().all(|[a, b]| a != b);
        let counts_from =
            |start: usize| values(first).zip(start..).all(|(id, n)| id.parse() == Ok(n));
        (!is_star).then(|| Self {
            column,
            example: [first, second, column].map(|column| full[0][column].to_string()),
            has_names: !values(column).any(is_number),
            first_counts_rows: counts_from(0) || counts_from(1),
        })
    }

    /// Refuses a file in which another pair of the three columns is the more likely one.
    pub(super) fn check(&self, usual: [usize; 2], found: &Overlaps) -> Result<(), Remark> {
        // Chance gives any two columns some ids in common, and row numbers run through them all. So the
        // other pair needs enough for a proportion to mean something, and a lead.
        let (enough, lead) = if self.first_counts_rows { (5, 1.25) } else { (20, 3.0) };
        let is_likelier = |&other: &usize| {
            let (count, share) = found.common(other, 2);
            let left_out = found.common(0, 1).1.max(found.common(1 - other, 2).1);
            let leads = left_out == 0.0 || (count >= enough && share > lead * left_out);
            // Weights often happen to equal an id beside them, while few nodes are joined to themselves.
            count >= 2 && share >= MANY && leads && 50 * found.loops[other] <= found.rows
        };
        // Names are no weights, so those may also pair with the first column, as in `ann likes bob`.
        let others = [1].into_iter().chain(self.has_names.then_some(0));
        let Some(other) = others.into_iter().find(is_likelier) else { return Ok(()) };

        let numbers = [usual[0], usual[1], self.column].map(|column| column + 1);
        let reading = |a: usize, b: usize| {
            let [x, y] = [a, b].map(|at| quoted(&self.example[at]));
            format!("--columns {},{} for edges such as {x} to {y}", numbers[a], numbers[b])
        };
        Err(Remark::on_file(format!(
            "columns {} and {} have far more ids in common than {} and {}, which are usually the nodes; \
             give {}, or {}",
            numbers[other],
            numbers[2],
            numbers[0],
            numbers[1],
            reading(other, 2),
            reading(0, 1),
        )))
    }
}

/// What the usual columns and their rival hold.
#[derive(Clone, Default, throng::Fields)]
pub(super) struct Overlaps {
    /// Once trimmed, the least of each column, in order.
    hashes: [Vec<u64>; 3],
    rows: u64,
    /// How often the rival repeats each usual column.
    loops: [u64; 2],
}

impl Overlaps {
    pub(super) fn add(&mut self, values: [&str; 3]) {
        let hash = |value: &str| match value.contains(['.', '+']) {
            true => xxh3_64(canonical(value).as_deref().unwrap_or(value).as_bytes()),
            false => xxh3_64(value.as_bytes()),
        };
        let hashes = values.map(hash);
        self.hashes.iter_mut().zip(hashes).for_each(|(all, hash)| all.push(hash));
        self.rows += 1;
        (0..2).for_each(|usual| self.loops[usual] += u64::from(hashes[usual] == hashes[2]));
    }

    pub(super) fn trim(&mut self) {
        self.hashes.iter_mut().for_each(keep_least);
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        self.hashes.iter_mut().zip(other.hashes).for_each(|(all, more)| all.extend(more));
        self.rows += other.rows;
        (0..2).for_each(|usual| self.loops[usual] += other.loops[usual]);
        self.trim();
        self
    }

    /// How many of the compared values are in both columns, and what share of them that is.
    fn common(&self, a: usize, b: usize) -> (usize, f64) {
        let mut either = [&self.hashes[a][..], &self.hashes[b]].concat();
        keep_least(&mut either);
        let is_in = |column: usize, hash| self.hashes[column].binary_search(hash).is_ok();
        let count = either.iter().filter(|hash| is_in(a, hash) && is_in(b, hash)).count();
        (count, count as f64 / either.len().max(1) as f64)
    }
}

fn keep_least(hashes: &mut Vec<u64>) {
    hashes.sort_unstable();
    hashes.dedup();
    hashes.truncate(KEPT);
}
