//! From a file's bytes to numbered lines of words.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Fault;

const MOST_BYTES: u64 = 4_000_000_000;
/// How much is read before deciding whether to read on.
const OPENING: u64 = 4096;

pub(super) fn read(path: &Path) -> Result<String, Fault> {
    let unreadable = |error: io::Error| {
        let reason = error.to_string().to_lowercase();
        Fault::of_file(reason.split(" (os error").next().unwrap_or_default())
    };
    let (file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
    // That of a pipe shows only in reading.
    check_size(file.metadata().map_or(0, |metadata| metadata.len()))?;
    (&file).take(OPENING).read_to_end(&mut bytes).map_err(unreadable)?;
    let encoding = encoding_of(&bytes)?;
    file.take(MOST_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    check_size(bytes.len() as u64)?;
    // Only titles and comments have more than ASCII, so what cannot be decoded does no harm.
    let mut text = encoding.decode_with_bom_removal(&bytes).0.trim_end_matches('\x1a').to_owned();
    drop(bytes);
    for line_end in ["\r\r\n", "\r\n", "\r"] {
        if text.contains(line_end) {
            text = text.replace(line_end, "\n");
        }
    }
    Ok(text)
}

fn check_size(bytes: u64) -> Result<(), Fault> {
    match bytes > MOST_BYTES {
        true => Err(Fault::of_file("this is larger than 4 GB, the most that can be read")),
        false => Ok(()),
    }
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

pub(super) fn for_each_line(
    text: &str,
    mut visit: impl FnMut(&Line<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut line = Line { number: 0, words: Vec::new(), comment: "" };
    text.lines().try_for_each(|text| {
        let (content, comment) = text.split_once('#').unwrap_or((text, ""));
        line.number += 1;
        line.comment = comment;
        line.words.clear();
        line.words.extend(content.split_whitespace());
        visit(&line)
    })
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
