//! From a file's bytes to text whose lines end in `\n`, or to the reason why it is not text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::error::{place, reason};
use super::{Error, memory, numbers};

/// An id takes at least two bytes with its separator, so nodes can be numbered in 32 bits.
const MOST_BYTES: u64 = 4_000_000_000;
/// Reading takes about this many times the file's size in memory when every id is short and new.
const EXPANSION: u64 = 25;
/// How much is read before deciding whether to read on.
const OPENING: u64 = 4096;

const BINARY_FORMATS: &[(&[u8], &str)] = &[
    (b"\x1f\x8b", "this is compressed with gzip; unpack it first"),
    (b"BZh91AY", "this is compressed with bzip2; unpack it first"),
    (b"\xfd7zXZ", "this is compressed with xz; unpack it first"),
    (b"\x28\xb5\x2f\xfd", "this is compressed with zstd; unpack it first"),
    (b"PK\x03\x04", "this is a zip archive or a workbook; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "this is an Excel workbook; save it as CSV"),
    (b"\xff\xfe\0\0", "this is UTF-32 text; save it as UTF-8"),
    (b"\0\0\xfe\xff", "this is UTF-32 text; save it as UTF-8"),
];

/// A fault or a note, before it is joined to the file's name.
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

/// Opens a file for [`read`].
pub(crate) fn open(path: &Path) -> Result<File, Remark> {
    open_shared(path, 1)
}

/// The same, where so many ranks each read a share.
pub(crate) fn open_shared(path: &Path, ranks: usize) -> Result<File, Remark> {
    open_within(path, most_bytes().saturating_mul(ranks as u64))
}

/// Opens a file, unless its size is known to be above `most`. That of a pipe is not.
pub(crate) fn open_within(path: &Path, most: u64) -> Result<File, Remark> {
    let file = File::open(path).map_err(|error| Remark::on_file(reason(&error)))?;
    check_size(file.metadata().map_or(0, |metadata| metadata.len()), most).map(|()| file)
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

pub(crate) fn read(mut source: impl Read, notes: &mut Vec<Remark>) -> Result<String, Remark> {
    let mut bytes = Vec::new();
    let mut read_more = |bytes: &mut Vec<u8>, most| {
        let read = source.by_ref().take(most).read_to_end(bytes);
        read.map_err(|error| Remark::on_file(reason(&error)))
    };
    let may_go_on = read_more(&mut bytes, OPENING)? as u64 == OPENING;
    let declared = encoding_of(&bytes)?;
    if may_go_on {
        let most = most_bytes();
        read_more(&mut bytes, most)?;
        check_size(bytes.len() as u64, most)?;
    }

    let text = with_plain_line_ends(match declared {
        Some(encoding) => decode(&bytes, encoding)?,
        None => decode_undeclared(bytes, notes)?,
    });
    match text.bytes().position(|byte| byte < b' ' && !b"\t\n\x0b\x0c".contains(&byte)) {
        Some(at) => {
            let cause = format!("byte {:#04x} is not text", text.as_bytes()[at]);
            Err(Remark::on_line(line_after(&text[..at]), cause))
        }
        None => Ok(text),
    }
}

/// The encoding that a byte-order mark declares, or that zeros in every other byte betray.
fn encoding_of(opening: &[u8]) -> Result<Option<&'static Encoding>, Remark> {
    if let Some((_, advice)) = BINARY_FORMATS.iter().find(|(magic, _)| opening.starts_with(magic)) {
        return Err(Remark::on_file(*advice));
    }
    if let Some((encoding, _)) = Encoding::for_bom(opening) {
        return Ok(Some(encoding));
    }
    let zeros_from = |at| opening.iter().skip(at).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros_from(0), zeros_from(1));
    let is_regular = even.max(odd) > (opening.len() / 16).max(1) && even.min(odd) * 8 < even + odd;
    match (is_regular, even + odd) {
        (true, _) => Ok(Some(if odd > even { UTF_16LE } else { UTF_16BE })),
        (false, 0..8) => Ok(None),
        (false, _) => Err(Remark::on_file("this is a binary file, not text")),
    }
}

fn decode(bytes: &[u8], encoding: &'static Encoding) -> Result<String, Remark> {
    let (text, is_damaged) = encoding.decode_with_bom_removal(bytes);
    if is_damaged {
        let intact = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let cause =
            format!("this line is not valid {}, unlike other text in the file", encoding.name());
        return Err(Remark::on_line(line_after(intact), cause));
    }
    Ok(text.into_owned())
}

/// UTF-8, or else Windows-1252. A mixture is refused, since it spells one name in two ways.
fn decode_undeclared(bytes: Vec<u8>, notes: &mut Vec<Remark>) -> Result<String, Remark> {
    let bytes = match String::from_utf8(bytes) {
        Ok(text) => return Ok(text),
        Err(error) => error.into_bytes(),
    };
    let is_accented_utf8 = |line: &[u8]| !line.is_ascii() && str::from_utf8(line).is_ok();
    if bytes.split(|byte| b"\r\n".contains(byte)).any(is_accented_utf8) {
        return decode(&bytes, UTF_8);
    }
    notes.push(Remark::on_file("this is not UTF-8, and was read as Windows-1252"));
    decode(&bytes, WINDOWS_1252)
}

fn with_plain_line_ends(mut text: String) -> String {
    // DOS programs end a file with Ctrl-Z.
    text.truncate(text.trim_end_matches('\x1a').len());
    // Python's csv module writes `\r\r\n` on Windows unless it is told not to.
    for line_end in ["\r\r\n", "\r\n", "\r"] {
        if text.contains(line_end) {
            text = text.replace(line_end, "\n");
        }
    }
    text
}

/// The number of the line on which `text` ends.
fn line_after(text: &str) -> usize {
    with_plain_line_ends(text.into()).matches('\n').count() + 1
}
