//! Reading an input file as text, within the memory that there is, and saying what is wrong with it.
//!
//! Users' files are opened here, so each reader takes gzip, zstd and, under the name `-`, standard input.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use throng_common::files::{is_device, reason};
use throng_common::numbers;
use throng_common::text::{Decoded, OPENING, decode, other_format};

use super::error::place;
use super::{Error, memory};

/// The largest text that is read whole.
const MOST_BYTES: u64 = 4_000_000_000;
/// What is made of such a text takes up to about this many times its size in memory.
const EXPANSION: u64 = 25;
/// So many zero characters near the start of a file show that it is not meant to be text.
const ZEROS_OF_A_BINARY: usize = 8;

/// A fault or a note, before it is joined to the file's name.
#[derive(Clone, throng::Fields)]
pub(crate) struct Remark {
    pub(crate) line: Option<usize>,
    pub(crate) text: String,
}

impl Remark {
    pub(crate) fn on_file(text: impl Into<String>) -> Self {
        Self { line: None, text: text.into() }
    }

    pub(crate) fn on_line(line: usize, text: impl Into<String>) -> Self {
        Self { line: Some(line), text: text.into() }
    }

    pub(crate) fn error(self, path: &Path) -> Error {
        Error::Input { path: path.into(), line: self.line, cause: self.text }
    }

    pub(crate) fn note(&self, path: &Path) -> String {
        format!("{}: {}", place(path, self.line), self.text)
    }
}

impl From<io::Error> for Remark {
    fn from(error: io::Error) -> Self {
        Self::on_file(reason(&error))
    }
}

/// The bytes of a user's file, unpacked.
pub(crate) type Input<'a> = Box<dyn Read + 'a>;

/// Opens a file for [`read`].
pub(crate) fn open(path: &Path) -> Result<Input<'static>, Remark> {
    open_within(path, most_bytes())
}

/// Opens a file, unless its size is known to be above `most`. What a pipe or a compressed file holds is
/// not known, so the caller limits what it reads.
pub(crate) fn open_within(path: &Path, most: u64) -> Result<Input<'static>, Remark> {
    if is_standard_input(path) {
        return unpacked(io::stdin());
    }
    check_file_size(path, most)?;
    unpacked(File::open(path)?)
}

/// What `source` holds if it is gzip or zstd, and else its own bytes.
pub(crate) fn unpacked<'a>(source: impl Read + 'a) -> Result<Input<'a>, Remark> {
    let (opening, source) = peek(source, 4)?;
    Ok(match opening[..] {
        [0x1f, 0x8b, ..] => Box::new(Unpacking("gzip", MultiGzDecoder::new(source))),
        // `pzstd` starts with a frame that is to be skipped.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(Unpacking("zstd", zstd::Decoder::new(source)?))
        }
        _ => Box::new(source),
    })
}

/// Up to `count` of the first bytes, and a reader that still gives all.
pub(crate) fn peek<R: Read>(
    mut source: R,
    count: usize,
) -> io::Result<(Vec<u8>, impl Read + use<R>)> {
    let mut opening = Vec::new();
    source.by_ref().take(count as u64).read_to_end(&mut opening)?;
    Ok((opening.clone(), Cursor::new(opening).chain(source)))
}

/// A decoder whose errors name its format.
struct Unpacking<R>(&'static str, R);

impl<R: Read> Read for Unpacking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| {
            let cause = format!("this cannot be unpacked as {}: {}", self.0, reason(&error));
            io::Error::new(error.kind(), cause)
        })
    }
}

fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether `path` gives its bytes only once, as standard input and pipes do.
pub(crate) fn is_pipe(path: &Path) -> bool {
    is_standard_input(path) || is_device(path)
}

/// The ending that tells an input's format, in lower case: `csv` for `people.CSV.gz`.
pub(crate) fn ending(path: &Path) -> String {
    let of = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match &*of(path) {
        "gz" | "gzip" | "zst" | "zstd" => of(&path.with_extension("")),
        ending => ending.into(),
    }
}

pub(crate) fn check_file_size(path: &Path, most: u64) -> Result<(), Remark> {
    check_size(path.metadata()?.len(), most)
}

pub(crate) fn check_size(bytes: u64, most: u64) -> Result<(), Remark> {
    if bytes <= most {
        return Ok(());
    }
    let most = numbers::bytes(most as f64);
    Err(Remark::on_file(format!("this is larger than {most}, the most that can be read here")))
}

fn most_bytes() -> u64 {
    MOST_BYTES.min(memory::available() / EXPANSION)
}

/// Returns text whose lines end in `\n`. Anything that is not wholly text is refused.
pub(crate) fn read(mut source: impl Read, notes: &mut Vec<Remark>) -> Result<String, Remark> {
    let mut bytes = Vec::new();
    let mut read_more = |bytes: &mut Vec<u8>, most| source.by_ref().take(most).read_to_end(bytes);
    let may_go_on = read_more(&mut bytes, OPENING as u64)? == OPENING;
    check_is_text(&bytes)?;
    if may_go_on {
        let most = most_bytes();
        read_more(&mut bytes, most)?;
        check_size(bytes.len() as u64, most)?;
    }

    let decoded = decode(bytes);
    notes.extend((decoded.is_guess() && decoded.damaged_line.is_none()).then(guessed_encoding));
    checked(decoded)
}

/// Refuses what could not be decoded, and control characters.
pub(crate) fn checked(Decoded { text, encoding, damaged_line }: Decoded) -> Result<String, Remark> {
    if let Some(line) = damaged_line {
        return Err(damaged(line, encoding));
    }
    let is_control = |byte: u8| matches!(byte, ..b'\t' | b'\r'..b' ');
    // A search that does not stop early is vectorised.
    let has_any = text.bytes().fold(false, |found, byte| found | is_control(byte));
    match has_any.then(|| text.bytes().position(is_control)).flatten() {
        Some(at) => {
            let cause = format!("byte {:#04x} is not text", text.as_bytes()[at]);
            Err(Remark::on_line(text[..at].matches('\n').count() + 1, cause))
        }
        None => Ok(text),
    }
}

pub(crate) fn damaged(line: usize, encoding: &str) -> Remark {
    Remark::on_line(
        line,
        format!("this line is not valid {encoding}, unlike other text in the file"),
    )
}

pub(crate) fn guessed_encoding() -> Remark {
    Remark::on_file("this is not UTF-8, and was read as Windows-1252")
}

/// Looks only at the `opening`, so that a large file of the wrong kind is not read to its end.
pub(crate) fn check_is_text(opening: &[u8]) -> Result<(), Remark> {
    if let Some(advice) = other_format(opening) {
        return Err(Remark::on_file(advice));
    }
    match decode(opening.into()).text.matches('\0').count() {
        ..ZEROS_OF_A_BINARY => Ok(()),
        _ => Err(Remark::on_file("this is a binary file, not text")),
    }
}
