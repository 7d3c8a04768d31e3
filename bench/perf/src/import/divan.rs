//! The table that divan prints: a tree of names, with the fastest, slowest, median and mean time of each leaf.

use anyhow::{Context, Result};

use super::results::quantity;
use crate::history::{Better, Measurement};

const BRANCHES: [&str; 2] = ["├─ ", "╰─ "];
const RULE: char = '│';
/// How much further in each level of the tree begins, in characters.
const INDENT: usize = 3;

pub(super) fn is_header(line: &str) -> bool {
    line.split(RULE).map(str::trim).skip(1).take(2).eq(["slowest", "median"])
}

/// The median of each, named by its path in the tree.
pub(super) fn read(text: &str) -> Result<Vec<Measurement>> {
    let (mut measurements, mut path) = (Vec::new(), Vec::new());
    // The column of the tree's first level. A CI log has a time before each line.
    let mut margin = None;
    for (number, line) in (1..).zip(text.lines()) {
        if is_header(line) {
            margin = None;
        }
        let Some((before, row)) = BRANCHES.iter().find_map(|it| line.split_once(it)) else {
            continue;
        };
        let cells: Vec<_> = row.split(RULE).map(str::trim).collect();
        let [first, _, median, ..] = cells[..] else { continue };
        let column = before.chars().count();
        path.truncate(column.saturating_sub(*margin.get_or_insert(column)) / INDENT);
        if median.is_empty() {
            path.push(first);
            continue;
        }
        let name = first.rsplitn(3, ' ').nth(2).map(str::trim_end);
        let (name, (time, unit)) = name.zip(quantity(median)).with_context(|| {
            format!(
                "line {number}: expected a name and times such as 43.18 µs, found {:?}",
                row.trim()
            )
        })?;
        let name = [&path[..], &[name]].concat().join("/");
        measurements.push(Measurement::new(&name, time, &format!("{unit}/iter"), Better::Lower));
    }
    Ok(measurements)
}
