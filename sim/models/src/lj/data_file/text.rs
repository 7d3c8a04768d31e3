//! From a file's bytes to numbered lines of words.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Fault;

/// The largest file, for each rank.
const MOST_GIGABYTES: u64 = 4;
const GIGABYTE: u64 = 1_000_000_000;
const LONGEST_LINE: usize = 1_000_000;
/// How much is read at a time. The first piece decides the encoding.
const PIECE: u64 = 4096;

/// Reads a piece at a time, so that no more than a line of the file is ever held.
pub(super) fn for_each_line(
    path: &Path,
    ranks: u64,
    mut visit: impl FnMut(&Line<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (file, most) = (File::open(path).map_err(unreadable)?, MOST_GIGABYTES * ranks);
    let too_large =
        Fault::of_file(format!("this is larger than {most} GB, the most that can be read"));
    // The size of a pipe shows only in reading.
    if file.metadata().is_ok_and(|metadata| metadata.len() > most * GIGABYTE) {
        return Err(too_large);
    }
    let mut file = BufReader::new(file);
    let mut bytes = next_piece(&mut file)?;
    let mut decoder = encoding_of(&bytes)?.new_decoder_with_bom_removal();
    let (mut text, mut number) = (String::new(), 0);
    for _ in 0..=most * GIGABYTE / PIECE + 1 {
        // Only titles and comments have more than ASCII, so what cannot be decoded does no harm.
        text.reserve(4 * bytes.len() + 16);
        _ = decoder.decode_to_string(&bytes, &mut text, bytes.is_empty());
        if bytes.is_empty() {
            return split(text.trim_end_matches('\x1a'), &mut number, &mut visit);
        }
        // A carriage return at the end may be the start of a longer line end.
        let whole = text.trim_end_matches('\r').rfind(['\r', '\n']).map_or(0, |last| last + 1);
        split(text.drain(..whole).as_str(), &mut number, &mut visit)?;
        if text.len() > LONGEST_LINE {
            return Err(Fault::on_line(number + 1, "this line is longer than 1 MB"));
        }
        bytes = next_piece(&mut file)?;
    }
    Err(too_large)
}

fn next_piece(file: &mut impl Read) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::with_capacity(PIECE as usize);
    file.take(PIECE).read_to_end(&mut bytes).map(|_| bytes).map_err(unreadable)
}

fn unreadable(error: io::Error) -> Fault {
    let reason = error.to_string().to_lowercase();
    Fault::of_file(reason.split(" (os error").next().unwrap_or_default())
}

/// Visits whole lines, which follow the line `number`.
fn split(
    text: &str,
    number: &mut usize,
    visit: &mut impl FnMut(&Line<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    let mut line = Line { number: 0, words: Vec::new(), comment: "" };
    text.lines().try_for_each(|text| {
        let (content, comment) = text.split_once('#').unwrap_or((text, ""));
        *number += 1;
        (line.number, line.comment) = (*number, comment);
        line.words.clear();
        line.words.extend(content.split_whitespace());
        visit(&line)
    })
}

fn encoding_of(opening: &[u8]) -> Result<&'static Encoding, Fault> {
    let refuse = |cause| Err(Fault::of_file(cause));
    match opening {
        [] => refuse("this file is empty"),
        [0x1f, 0x8b, ..] => refuse("this is compressed with gzip; unpack it first"),
        [0xff, 0xfe, 0, 0, ..] => refuse("this is UTF-32 text; save it as UTF-8"),
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, 1..=127, 0, ..] => Ok(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, 0, 1..=127, ..] => Ok(UTF_16BE),
        _ if opening.starts_with(b"ITEM:") => {
            refuse("this is a dump; `write_data` writes a data file")
        }
        _ if opening.contains(&0) => refuse("this is a binary file; `write_data` writes text"),
        _ => Ok(UTF_8),
    }
}

/// One line.
pub(super) struct Line<'a> {
    /// Counted from 1.
    pub(super) number: usize,
    /// Those before any `#`.
    pub(super) words: Vec<&'a str>,
    pub(super) comment: &'a str,
}

impl Line<'_> {
    /// Whether it has no number, and so names a section.
    pub(super) fn is_heading(&self) -> bool {
        self.words.iter().all(|word| word.starts_with(char::is_alphabetic))
    }

    pub(super) fn refuse<T>(&self, cause: impl Into<String>) -> Result<T, Fault> {
        Err(Fault::on_line(self.number, cause))
    }

    /// Says what should stand where `found` does.
    pub(super) fn expected<T>(&self, what: &str, found: &str) -> Result<T, Fault> {
        let shown: String = found.chars().take(60).collect();
        let more = if shown.len() < found.len() { "…" } else { "" };
        self.refuse(format!("expected {what}, found {shown:?}{more}"))
    }

    /// Says what the whole line should be.
    pub(super) fn malformed<T>(&self, what: &str) -> Result<T, Fault> {
        self.expected(what, &self.words.join(" "))
    }

    /// A finite number, also as Fortran writes it: `1.5D+01`.
    pub(super) fn real(&self, word: &str) -> Result<f64, Fault> {
        match word.parse::<f64>().or_else(|_| word.replace(['d', 'D'], "e").parse()) {
            Ok(value) if value.is_finite() => Ok(value),
            _ => self.expected("a finite number", word),
        }
    }

    pub(super) fn count(&self, word: &str) -> Result<usize, Fault> {
        word.parse().or_else(|_| self.expected("a count", word))
    }
}
