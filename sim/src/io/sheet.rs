//! CSV as spreadsheets read and write it.
//!
//! Invariant: no text that is written here is run as a formula, and it reads back as it was.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord};

use super::text::Remark;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many rows may stand above the header.
const MOST_TITLES: usize = 20;

/// Appends `text` as a quoted cell. What would start a formula gets an apostrophe before it.
pub(crate) fn push_text(row: &mut String, text: &str) {
    row.push('"');
    if is_guarded(text) {
        row.push('\'');
    }
    row.push_str(&text.replace('"', "\"\""));
    row.push('"');
}

/// Appends a name or a number as it is, and anything else as text.
pub(crate) fn push_cell(row: &mut String, cell: &str) {
    let is_plain = cell.chars().all(|letter| letter.is_alphanumeric() || "_.- ".contains(letter))
        && !is_guarded(cell);
    let is_number = cell.parse::<f64>().is_ok_and(f64::is_finite);
    if is_plain || is_number { row.push_str(cell) } else { push_text(row, cell) }
}

/// A whole line of names and numbers.
pub(crate) fn line(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut row = String::new();
    for cell in cells {
        push_cell(&mut row, cell.as_ref());
        row.push(',');
    }
    row.pop();
    row + "\n"
}

/// A line of names, which may come from a user's data. A spreadsheet takes none for a formula.
pub(crate) fn header(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let guard = |name: &str| format!("{}{name}", if is_guarded(name) { "'" } else { "" });
    line(names.into_iter().map(|name| guard(name.as_ref())))
}

/// A cell's text without the apostrophe that [`push_text`] adds.
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| is_guarded(text)).unwrap_or(cell)
}

fn is_guarded(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Whether `number` has lost digits in Excel, which saves 123456789012 and its neighbours as `1.23457E+11`.
pub(crate) fn is_rounded(number: &str) -> bool {
    number.split_once("E+").is_some_and(|(digits, power)| {
        power
            .parse()
            .is_ok_and(|power: usize| power >= 11 && digits.len() < power.saturating_add(2))
    })
}

/// A table in a text whose lines end in `\n`.
pub(crate) struct Sheet<'a> {
    text: &'a str,
    separator: u8,
    pub(crate) header: Row,
}

pub(crate) struct Row {
    /// Where it starts, counted from 1.
    pub(crate) line: usize,
    pub(crate) cells: StringRecord,
}

impl<'a> Sheet<'a> {
    /// Takes the row and the separator that give the most cells for which `is_column` holds.
    /// Returns `None` if there is no such cell near the top.
    pub(crate) fn find(text: &'a str, is_column: impl Fn(&str) -> bool) -> Option<Self> {
        let candidates = SEPARATORS.into_iter().flat_map(|separator| {
            let top = rows(text, separator).map_while(Result::ok).take(MOST_TITLES + 1);
            top.map(move |header| Self { text, separator, header })
        });
        let scored = candidates.map(|sheet| {
            (sheet.header.cells.iter().filter(|cell| is_column(cell.trim())).count(), sheet)
        });
        let best = scored.min_by_key(|(columns, sheet)| (Reverse(*columns), sheet.header.line));
        best.filter(|&(columns, _)| columns > 0).map(|(_, sheet)| sheet)
    }

    /// The rows below the header that are not empty.
    pub(crate) fn rows(&self) -> impl Iterator<Item = Result<Row, Remark>> {
        let is_above = |row: &Row| row.line <= self.header.line;
        rows(self.text, self.separator).skip_while(move |row| row.as_ref().is_ok_and(is_above))
    }
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, Remark>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    let mut reader = builder.from_reader(text.as_bytes());
    let next = move || {
        let before = reader.position().clone();
        let mut cells = StringRecord::new();
        let is_read = reader.read_record(&mut cells).expect("text in memory is valid UTF-8");
        let raw = &text.as_bytes()[before.byte() as usize..reader.position().byte() as usize];
        let line = before.line() as usize + raw.iter().take_while(|&&byte| byte == b'\n').count();
        let is_open = raw.trim_ascii().contains(&b'\n')
            && raw.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
        is_read.then(|| match is_open {
            true => Err(Remark::on_line(line, "a quotation mark is not closed")),
            false => Ok(Row { line, cells }),
        })
    };
    let is_empty = |row: &Row| row.cells.iter().all(|cell| cell.trim().is_empty());
    std::iter::from_fn(next).filter(move |row| !row.as_ref().is_ok_and(is_empty))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_starts_no_formula_and_reads_back_as_it_was() {
        let texts = ["=1+1", "'=1", " @a", "-x", "'tis", "a,\"b\"\nc", "-1.5", "plain"];
        let text = line(["name"]) + &line(texts);
        assert!(text.contains(r#""'=1+1","''=1","' @a","'-x","'tis""#), "{text}");
        let sheet = Sheet::find(&text, |cell| cell == "name").unwrap();
        let row = sheet.rows().next().unwrap().ok().unwrap();
        assert!(row.cells.iter().map(unguarded).eq(texts));
    }

    #[test]
    fn rows_know_their_line_below_titles_and_empty_lines() {
        let text = "Title, with x\n\nx;y\n1;\"a\nb\"\n\n;\n2;c\n3;\"d\n4;e\n";
        let sheet = Sheet::find(text, |cell| ["x", "y"].contains(&cell)).unwrap();
        let lines = sheet.rows().map(|row| row.map(|row| row.line).map_err(|fault| fault.line));
        assert!(lines.eq([Ok(4), Ok(8), Err(Some(9))]));
    }
}
