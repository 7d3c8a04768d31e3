//! From a line to its fields: at each separator if it has only plain words, by `csv-core` if it is CSV, and
//! else by the `informal` rules.
//!
//! Invariant: a line that several of these could read gets the same fields from each.

use std::borrow::Cow;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::Fields;
use super::informal::{self, is_informal};
use super::lines::{Line, is_blank};
use super::separator::Separator;

pub(super) struct Splitter {
    pub(super) separator: Separator,
    /// Made when a line first needs it, since that is slow.
    csv: Option<Csv>,
}

struct Csv {
    reader: Reader,
    /// The cells of the last line, unquoted, and where each ends.
    cells: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    pub(super) fn new(separator: Separator) -> Self {
        Self { separator, csv: None }
    }

    /// The line's fields, or none if it cannot be split.
    pub(super) fn fields<'a>(&mut self, line: &Line<'a>) -> Fields<'a> {
        let mut fields = Vec::new();
        self.split(line, &mut fields).map_or(Vec::new(), |()| fields)
    }

    /// Replaces `fields` by the line's own, trimmed and unquoted, up to the last that is not empty.
    pub(super) fn split<'a>(
        &mut self,
        line: &Line<'a>,
        fields: &mut Fields<'a>,
    ) -> Result<(), String> {
        if split_plain(line.text, self.separator, fields) {
            return Ok(());
        }
        let csv = self.separator.byte().map(|byte| self.csv.get_or_insert_with(|| Csv::new(byte)));
        match csv.and_then(|csv| csv.split(line.text, fields)) {
            Some(()) => Ok(()),
            None => informal::split(line.text, self.separator, fields),
        }
    }
}

/// Returns whether `text` is only plain words with one separator between each two, as most lines are.
fn split_plain<'a>(text: &'a str, separator: Separator, fields: &mut Fields<'a>) -> bool {
    let (mark, mut start) = (separator.byte().unwrap_or(b' '), 0);
    fields.clear();
    for (at, byte) in text.bytes().enumerate() {
        if byte == mark && at > start {
            fields.push(text[start..at].into());
            start = at + 1;
        } else if !matches!(byte, b'-'..=b':' | b'@'..=b'Z' | b'_' | b'a'..=b'z') {
            return false;
        }
    }
    fields.extend((start < text.len()).then(|| text[start..].into()));
    true
}

impl Csv {
    fn new(separator: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Self { reader, cells: Vec::new(), ends: Vec::new() }
    }

    /// `None` unless `text` is well-formed CSV. The reader accepts anything, so each cell is compared
    /// with what was written. That also lets a field borrow from `text`.
    fn split<'a>(&mut self, mut text: &'a str, fields: &mut Fields<'a>) -> Option<()> {
        let count = self.read(text)?;
        fields.clear();
        let mut start = 0;
        for &end in &self.ends[..count] {
            let cell = &self.cells[std::mem::replace(&mut start, end)..end];
            let (field, rest) = match text.strip_prefix('"') {
                Some(inside) => quoted_cell(inside, cell)?,
                None => bare_cell(text, cell)?,
            };
            fields.push(field);
            text = rest.get(1..).unwrap_or_default();
        }
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        Some(())
    }

    /// Returns the number of cells, if `text` is one whole record.
    fn read(&mut self, text: &str) -> Option<usize> {
        if self.cells.len() <= text.len() {
            self.cells.resize(text.len() + 1, 0);
            self.ends.resize(text.len() + 1, 0);
        }
        let Self { reader, cells, ends } = self;
        let (first, _, bytes, count) = reader.read_record(text.as_bytes(), cells, ends);
        let (last, ..) = reader.read_record(b"\n", &mut cells[bytes..], &mut ends[count..]);
        if (first, last) != (ReadRecordResult::InputEmpty, ReadRecordResult::Record) {
            reader.reset();
            return None;
        }
        Some(count + 1)
    }
}

/// The field that `text` opens with and what follows it, if that is `cell` without any quotes.
fn bare_cell<'a>(text: &'a str, cell: &[u8]) -> Option<(Cow<'a, str>, &'a str)> {
    let (written, rest) = text.split_at_checked(cell.len())?;
    let field = written.trim_matches(is_blank);
    // The reader drops a byte-order mark, which the informal rules take for white space.
    (!text.starts_with('\u{feff}') && !is_informal(field)).then(|| (field.into(), rest))
}

/// The same for the text after an opening quote: `cell` with its quotes doubled, and a closing one.
fn quoted_cell<'a>(text: &'a str, cell: &[u8]) -> Option<(Cow<'a, str>, &'a str)> {
    let quotes = cell.iter().filter(|&&byte| byte == b'"').count();
    let (written, rest) = text.split_at_checked(cell.len() + quotes)?;
    let rest = rest.strip_prefix('"')?;
    if quotes == 0 {
        return (written.as_bytes() == cell).then(|| (written.trim_matches(is_blank).into(), rest));
    }
    let cell = str::from_utf8(cell).ok().filter(|cell| cell.replace('"', "\"\"") == written)?;
    Some((cell.trim_matches(is_blank).to_owned().into(), rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::network::lines::lines;

    #[test]
    fn a_plain_line_has_the_fields_that_the_informal_rules_would_give_it() {
        let pieces = ["a", "1", "-", ".", "/", ":", " ", "\t", ",", ";", "|", "#", "'", "(", "é"];
        let mut rng = throng::Rng::new(0, 0, "lines");
        for separator in Separator::ALL {
            let mut cut = 0;
            for _ in 0..20_000 {
                let text: String =
                    (0..1 + rng.below(5)).map(|_| pieces[rng.below(15) as usize]).collect();
                let (mut fields, mut expected) = (Vec::new(), Vec::new());
                if split_plain(&text, separator, &mut fields) {
                    informal::split(&text, separator, &mut expected).unwrap();
                    assert_eq!(fields, expected, "{text:?}");
                    cut += usize::from(fields.len() > 1);
                }
            }
            assert!(cut > 50, "{cut}");
        }
    }

    #[test]
    fn a_line_of_csv_has_the_fields_that_the_informal_rules_would_give_it() {
        let pieces = [
            "a", "1", "é", " ", "\t", ",", ",", ";", "\"", "\"", "\"\"", "\"a\"", "\n", "'", "“",
            "”", "|", "#", "(", ")", " {'", "}", "\u{feff}",
        ];
        let mut rng = throng::Rng::new(0, 0, "lines");
        for separator in [Separator::Tab, Separator::Semicolon, Separator::Comma, Separator::Pipe] {
            let (mut csv, mut read) = (Csv::new(separator.byte().unwrap()), 0);
            for _ in 0..50_000 {
                let length = 1 + rng.below(8);
                let text: String =
                    (0..length).map(|_| pieces[rng.below(pieces.len() as u64) as usize]).collect();
                let Some(line) = lines(&text, 1).next() else { continue };
                let (mut fields, mut expected) = (Vec::new(), Vec::new());
                if csv.split(line.text, &mut fields).is_some() {
                    informal::split(line.text, separator, &mut expected).unwrap();
                    assert_eq!(fields, expected, "{:?}", line.text);
                    read += 1;
                }
            }
            assert!(read > 2000, "{read}");
        }
    }
}
