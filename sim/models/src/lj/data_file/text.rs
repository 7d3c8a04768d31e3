//! From a file's bytes to numbered lines of words.

use std::io::{self, BufReader, Read};
use std::path::Path;

use throng::glam::DVec3;
use throng_common::files::reason;
use throng_common::text::{LineDecoder, OPENING, decode, other_format};

use super::Fault;

/// The largest file, for each rank.
const MOST_GIGABYTES: u64 = 4;
const GIGABYTE: u64 = 1_000_000_000;
const LONGEST_LINE: usize = 1_000_000;
/// How much is read at a time.
const PIECE: u64 = OPENING as u64;

/// Reads a piece at a time, so that no more than a line of the file is ever held.
pub(super) fn for_each_line(
    file: impl Read,
    path: &Path,
    ranks: u64,
    mut visit: impl FnMut(&Line<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let most = MOST_GIGABYTES * ranks;
    let too_large =
        Fault::of_file(format!("this is larger than {most} GB, the most that can be read"));
    // The size of a pipe, or of what is compressed, shows only in reading.
    if path.metadata().is_ok_and(|metadata| metadata.len() > most * GIGABYTE) {
        return Err(too_large);
    }
    let mut file = BufReader::new(file);
    let mut bytes = next_piece(&mut file)?;
    check_is_data(&bytes)?;
    // Only titles and comments have more than ASCII, so what cannot be decoded does no harm.
    let (mut decoder, mut number) = (LineDecoder::new(&bytes), 0);
    for _ in 0..=most * GIGABYTE / PIECE + 1 {
        split(&decoder.push(&bytes), &mut number, &mut visit)?;
        if bytes.is_empty() {
            return Ok(());
        }
        if decoder.unfinished_bytes() > LONGEST_LINE {
            return Err(Fault::on_line(number + 1, "this line is longer than 1 MB"));
        }
        bytes = next_piece(&mut file)?;
    }
    Err(too_large)
}

fn next_piece(file: &mut impl Read) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::with_capacity(PIECE as usize);
    file.take(PIECE).read_to_end(&mut bytes).map(|_| bytes).map_err(read_fault)
}

fn read_fault(error: io::Error) -> Fault {
    Fault::of_file(reason(&error))
}

/// Visits whole lines, which follow the line `number`.
fn split(
    text: &str,
    number: &mut usize,
    visit: &mut impl FnMut(&Line<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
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

/// Refuses the other files that LAMMPS writes, and archives.
fn check_is_data(opening: &[u8]) -> Result<(), Fault> {
    let cause = match other_format(opening) {
        Some(advice) => advice,
        None if opening.is_empty() => "this file is empty",
        None if opening.starts_with(b"ITEM:") => "this is a dump; `write_data` writes a data file",
        None if decode(opening.into()).text.contains('\0') => {
            "this is a binary file; `write_data` writes text"
        }
        None => return Ok(()),
    };
    Err(Fault::of_file(cause))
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

    pub(super) fn vector(&self, [x, y, z]: [&str; 3]) -> Result<DVec3, Fault> {
        Ok(DVec3::new(self.real(x)?, self.real(y)?, self.real(z)?))
    }

    pub(super) fn count(&self, word: &str) -> Result<usize, Fault> {
        word.parse().or_else(|_| self.expected("a count", word))
    }
}
