//! The further columns of an edge list, which give what its edges carry.

use super::header::WEIGHTS;
use super::reading::{Reading, find_column};
use super::{Fields, Remark};
use crate::io::words::quoted;

const TIMES: &[&str] = &["time", "t", "timestamp", "day", "step"];

/// A column by its position from 0, with what the model calls it.
pub(super) type Further = (usize, &'static str);

/// What is known of a table's columns.
pub(super) struct Table<'a> {
    /// Empty if there is none.
    pub(super) header: &'a Fields<'a>,
    /// The columns that have values.
    pub(super) filled: Vec<usize>,
    pub(super) ends: [usize; 2],
    /// KONECT and Matrix Market have a weight in the third column, and KONECT a time in the fourth.
    pub(super) is_declared: bool,
}

impl Table<'_> {
    /// The columns that the user names, or else the header, or else all others if they are just enough.
    pub(super) fn find(
        &self,
        reading: &Reading,
        notes: &mut Vec<Remark>,
    ) -> Result<Vec<Further>, Remark> {
        let Reading { wanted, further_columns: given, .. } = reading;
        let with_names = |columns: Vec<usize>| columns.into_iter().zip(wanted.clone()).collect();
        if !given.is_empty() {
            let found =
                given.iter().map(|it| find_column(it, self.header)).collect::<Result<_, _>>();
            return found.map(with_names).map_err(|it| Remark::on_file(format!("--columns: {it}")));
        }
        let others =
            Vec::from_iter(self.filled.iter().copied().filter(|it| !self.ends.contains(it)));
        let named = Vec::from_iter(wanted.iter().map(|name| self.named(name, &others)));
        if let Some(all) = named.iter().copied().collect() {
            return Ok(with_names(all));
        }
        let what = wanted.join(" and ");
        let means_another = |column: &usize| {
            ["weight", "time"].iter().any(|it| self.named(it, &[*column]).is_some())
        };
        if others.len() != wanted.len() || others.iter().any(means_another) {
            let [a, b] = self.ends.map(|column| column + 1);
            let example = Vec::from_iter(wanted.iter().map(|it| it.to_uppercase())).join(",");
            return Err(Remark::on_file(format!(
                "this model's edges have a {what}; say which columns hold what with --columns {a},{b},{example}"
            )));
        }
        let note =
            |(column, name): (&usize, _)| format!("column {} was read as the {name}", column + 1);
        notes.extend(others.iter().zip(wanted).map(note).map(Remark::on_file));
        Ok(with_names(others))
    }

    fn named(&self, name: &str, columns: &[usize]) -> Option<usize> {
        let (spellings, declared) = match name {
            "weight" => (WEIGHTS, 2),
            "time" => (TIMES, 3),
            _ => (&[name][..], usize::MAX),
        };
        let is_called = |spelling: &str, column: usize| {
            self.header.get(column).is_some_and(|it| it.eq_ignore_ascii_case(spelling))
        };
        let called = spellings.iter().find_map(|it| columns.iter().find(|&&at| is_called(it, at)));
        called.or(columns.iter().find(|&&at| self.is_declared && at == declared)).copied()
    }
}

/// What a row has in a further column.
pub(super) fn number(row: &Fields, (column, name): Further) -> Result<f64, String> {
    let (cell, column) = (row.get(column).map_or("", |cell| cell), column + 1);
    let is_grouped =
        |(whole, fraction): (&str, &str)| fraction.len() == 3 && !matches!(whole, "0" | "-0");
    if cell.split_once(',').is_some_and(is_grouped) {
        return Err(format!(
            "the comma in the {name} {} may part thousands; write it with a point, or none",
            quoted(cell)
        ));
    }
    let number = cell.parse().or_else(|_| cell.replace(',', ".").parse()).ok();
    // Adding zero makes the two zeros one.
    number.filter(|it: &f64| it.is_finite()).map(|it| it + 0.0).ok_or_else(|| {
        format!("expected a number as the {name} in column {column}, found {}", quoted(cell))
    })
}
