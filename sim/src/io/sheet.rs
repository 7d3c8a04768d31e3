//! CSV as spreadsheets read and write it.
//!
//! Invariant: no text that is written here is run as a formula, and it reads back as it was.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::iter;

use csv::{ReaderBuilder, StringRecord};
use throng_common::numbers::counted;

use super::text::Remark;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// As a separator, any number of them.
const SPACES: u8 = b' ';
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
    let mut row = opening(cells);
    row.pop();
    row + "\n"
}

/// The first cells of a line, with a comma after each.
pub(crate) fn opening(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut row = String::new();
    for cell in cells {
        push_cell(&mut row, cell.as_ref());
        row.push(',');
    }
    row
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

/// A table's header, and how its cells are separated. The lines of its text end in `\n`.
pub(crate) struct Sheet {
    separator: u8,
    pub(crate) header: Row,
    /// How many cells the header has up to its last name.
    named: usize,
    /// If the header has a space after each separator, such spaces are not part of any cell.
    is_padded: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Row {
    /// Where it starts, counted from 1.
    pub(crate) line: usize,
    pub(crate) cells: StringRecord,
}

impl Sheet {
    /// Takes the row and the separator that give the most cells for which `is_column` holds.
    /// Returns `None` if there is no such cell near the top, which is all that `text` has to hold.
    pub(crate) fn find(text: &str, is_column: impl Fn(&str) -> bool) -> Option<Self> {
        let best = |separators: &[u8]| {
            let candidates = separators.iter().flat_map(|&separator| {
                let (mut reader, mut row) = (Reader::new(text, separator, 1), Row::default());
                let next = move || reader.read(&mut row).ok()?.then(|| row.clone());
                iter::from_fn(next).take(MOST_TITLES + 1).map(move |row| Self::new(separator, row))
            });
            let scored = candidates.map(|sheet| {
                (sheet.header.cells.iter().filter(|cell| is_column(cell.trim())).count(), sheet)
            });
            let best = scored.min_by_key(|(columns, sheet)| (Reverse(*columns), sheet.header.line));
            best.filter(|&(columns, _)| columns > 0)
        };
        // Names and titles hold spaces, so those separate only where nothing else does.
        match (best(&SEPARATORS), best(&[SPACES])) {
            (Some((_, whole)), Some((2.., parted)))
                if whole.header.cells.len() == 1 && whole.header.line == parted.header.line =>
            {
                Some(parted)
            }
            (usual, parted) => usual.or(parted).map(|(_, sheet)| sheet),
        }
    }

    fn new(separator: u8, mut header: Row) -> Self {
        if separator == SPACES {
            // numpy starts a header with `#`, and a unit in brackets is part of its name.
            let names = header.cells.iter().skip_while(|&name| name == "#");
            header.cells = names.filter(|name| !name.starts_with(['(', '['])).collect();
        }
        let names = &header.cells;
        let named =
            (0..names.len()).rfind(|&it| !names[it].trim().is_empty()).map_or(0, |it| it + 1);
        let is_padded = names.len() > 1 && names.iter().skip(1).all(|it| it.starts_with(' '));
        Self { separator, header, named, is_padded }
    }

    /// A row with at least a cell for each name, unless it is a comment or the header again. It would be the one
    /// with this `number`, from 1.
    #[inline]
    pub(crate) fn data<'r>(
        &self,
        row: &'r Row,
        number: u64,
    ) -> Result<Option<Cow<'r, Row>>, Remark> {
        let (Row { line, cells }, header) = (row, &self.header.cells);
        let (named, has_spaces) = (self.named, self.separator == SPACES);
        let is_comment = match cells[0].as_bytes() {
            [b'#', b' ', ..] | [b'`', b'`', b'`', ..] => true,
            [b'#'] if has_spaces => true,
            [b'#', ..] => cells.len() < named,
            _ => false,
        };
        if is_comment || (cells[0] == header[0] && cells == header) {
            return Ok(None);
        }
        let with = |cells| Ok(Some(Cow::Owned(Row { line: *line, cells })));
        // R's `write.table` numbers the rows, and has no name for that column.
        if has_spaces && cells.len() == named + 1 && cells[0].parse() == Ok(number) {
            return with(cells.iter().skip(1).collect());
        }
        if cells.len() < named || (named..cells.len()).any(|it| !cells[it].trim().is_empty()) {
            let expected = counted(named as u64, "cell", "cells");
            let cause = format!("expected {expected} as in the header, found {}", cells.len());
            return Err(Remark::on_line(*line, cause));
        }
        if self.is_padded {
            with(cells.iter().map(unpadded).collect())
        } else {
            Ok(Some(Cow::Borrowed(row)))
        }
    }

    /// Shows `visit` the rows below the header that are not empty. `next_piece` gives the text from its
    /// start, some whole lines at a time, and then `None`.
    pub(crate) fn for_each_row<E: From<Remark>>(
        &self,
        mut next_piece: impl FnMut() -> Result<Option<String>, E>,
        mut visit: impl FnMut(&Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut text, mut line, mut row) = (String::new(), 1, Row::default());
        loop {
            let (left_over, mut is_last) = (text.len(), false);
            while !is_last && text.len() <= 2 * left_over {
                next_piece()?.map_or_else(|| is_last = true, |piece| text.push_str(&piece));
            }
            let mut reader = Reader::new(&text, self.separator, line);
            let taken = loop {
                let (start, outcome) = (reader.position(), reader.read(&mut row));
                // A quoted cell may go on in the next piece.
                if !is_last && reader.position().0 == text.len() {
                    break start;
                } else if !outcome? {
                    return Ok(());
                } else if row.line > self.header.line {
                    visit(&row)?;
                }
            };
            text.drain(..taken.0);
            line = taken.1;
        }
    }
}

/// Gives the rows of a text that are not empty.
struct Reader<'a> {
    text: &'a str,
    separator: u8,
    first_line: usize,
    records: csv::Reader<&'a [u8]>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, separator: u8, first_line: usize) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { text, separator, first_line, records: builder.from_reader(text.as_bytes()) }
    }

    /// The next byte, and its line.
    fn position(&self) -> (usize, usize) {
        let position = self.records.position();
        (position.byte() as usize, self.first_line + position.line() as usize - 1)
    }

    /// Returns whether there was one more.
    fn read(&mut self, row: &mut Row) -> Result<bool, Remark> {
        loop {
            let (start, line) = self.position();
            if !self.records.read_record(&mut row.cells).expect("text in memory is valid UTF-8") {
                return Ok(false);
            }
            let (end, next_line) = self.position();
            let raw = &self.text.as_bytes()[start..end];
            row.line = line + raw.iter().take_while(|&&byte| byte == b'\n').count();
            if next_line > row.line + usize::from(raw.ends_with(b"\n"))
                && raw.trim_ascii().contains(&b'\n')
                && raw.iter().filter(|&&byte| byte == b'"').count() % 2 == 1
            {
                return Err(Remark::on_line(row.line, "a quotation mark is not closed"));
            }
            if self.separator == SPACES {
                row.cells = without_padding(&row.cells, raw);
            }
            if row.cells.as_slice().contains(|letter: char| !letter.is_whitespace()) {
                return Ok(true);
            }
        }
    }
}

/// A quotation mark after a space does not open a CSV cell, so it is still there.
fn unpadded(cell: &str) -> &str {
    let quoted = cell.trim().strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    quoted.filter(|_| cell.starts_with(' ')).unwrap_or(cell.trim())
}

/// Several spaces are one separator, so a cell is only empty if its `raw` text is `""`.
fn without_padding(cells: &StringRecord, raw: &[u8]) -> StringRecord {
    let mut rest = raw.trim_ascii_start();
    let is_cell = |cell: &&str| {
        let is_quoted = rest.starts_with(b"\"");
        let quotes = if is_quoted { 2 + cell.matches('"').count() } else { 0 };
        rest = rest.get(cell.len() + quotes + 1..).unwrap_or_default();
        is_quoted || !cell.is_empty()
    };
    let indent = raw.iter().skip_while(|&&it| it == b'\n').take_while(|&&it| it == b' ').count();
    cells.iter().skip(indent).filter(is_cell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows and the line of a fault, with the text given a line at a time.
    fn read(sheet: &Sheet, text: &str) -> (Vec<Row>, Option<usize>) {
        let (mut lines, mut rows) = (text.split_inclusive('\n').map(String::from), Vec::new());
        let visit = |row: &Row| -> Result<(), Remark> {
            rows.push(row.clone());
            Ok(())
        };
        let fault = sheet.for_each_row(|| Ok(lines.next()), visit).err();
        (rows, fault.and_then(|fault| fault.line))
    }

    #[test]
    fn any_number_of_spaces_separates_cells_where_nothing_else_does() {
        let text = "#  x (m)   y z\n   1  \"\"   \"a \"\" b\" \n";
        let sheet = Sheet::find(text, |cell| ["x", "y"].contains(&cell)).unwrap();
        assert_eq!(sheet.header.cells, vec!["x", "y", "z"]);
        assert_eq!(read(&sheet, text).0[0].cells, vec!["1", "", "a \" b"]);
    }

    #[test]
    fn text_starts_no_formula_and_reads_back_as_it_was() {
        let texts = ["=1+1", "'=1", " @a", "-x", "'tis", "a,\"b\"\nc", "-1.5", "plain"];
        let text = line(["name"]) + &line(texts);
        assert!(text.contains(r#""'=1+1","''=1","' @a","'-x","'tis""#), "{text}");
        let sheet = Sheet::find(&text, |cell| cell == "name").unwrap();
        assert!(read(&sheet, &text).0[0].cells.iter().map(unguarded).eq(texts));
    }

    #[test]
    fn rows_know_their_line_below_titles_and_empty_lines() {
        let text = "Title, with x\n\nx;y\n1;\"a\nb\"\n\n;\n2;c\n3;\"d\n4;e\n";
        let sheet = Sheet::find(text, |cell| ["x", "y"].contains(&cell)).unwrap();
        let (rows, fault) = read(&sheet, text);
        assert_eq!((Vec::from_iter(rows.iter().map(|row| row.line)), fault), (vec![4, 8], Some(9)));
    }
}
