//! From a file's bytes to text whose lines end in `\n`.
//!
//! `encoding_rs` finds a byte-order mark and does all decoding. It has to be told what a file without
//! a mark is, and there are two cases besides UTF-8. One is UTF-16, which no detector that we know of
//! finds. The other is Windows-1252: detectors take some short lists of names in it for another code
//! page, which would rename a network's nodes and so change a run's result.

use std::borrow::Cow;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How many bytes at the start of a file are enough to tell what it is.
pub const OPENING: usize = 4096;

/// The first bytes of files that people mistake for text, and what to do about each.
const OTHER_FORMATS: &[(&[u8], &str)] = &[
    (b"\x1f\x8b", "this is compressed with gzip; unpack it first"),
    (b"BZh91AY", "this is compressed with bzip2; unpack it first"),
    (b"\xfd7zXZ", "this is compressed with xz; unpack it first"),
    (b"\x28\xb5\x2f\xfd", "this is compressed with zstd; unpack it first"),
    (b"PK\x03\x04", "this is a zip archive or a workbook; unpack it, or save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "this is an Excel workbook; save it as CSV"),
    (b"\xff\xfe\0\0", "this is UTF-32 text; save it as UTF-8"),
    (b"\0\0\xfe\xff", "this is UTF-32 text; save it as UTF-8"),
];

/// A whole file as text.
pub struct Decoded {
    /// The text, with U+FFFD for whatever could not be decoded.
    pub text: String,
    /// The name of the encoding that it was read in.
    pub encoding: &'static str,
    /// The first line that is not in the encoding of the others.
    pub damaged_line: Option<usize>,
}

impl Decoded {
    /// Whether it was taken for Windows-1252, only because it is not UTF-8.
    pub fn is_guess(&self) -> bool {
        self.encoding == WINDOWS_1252.name()
    }
}

/// Decodes a whole file. Plain UTF-8 is not copied.
pub fn decode(bytes: Vec<u8>) -> Decoded {
    let not_utf8 = str::from_utf8(&bytes).err();
    let unmarked = unmarked_utf16(&bytes).unwrap_or(not_utf8.map_or(UTF_8, |_| WINDOWS_1252));
    let (text, encoding, is_damaged) = unmarked.decode(&bytes);

    // A mixture of UTF-8 and Windows-1252 spells one name in two ways.
    let is_accented_utf8 = |line: &[u8]| !line.is_ascii() && str::from_utf8(line).is_ok();
    let is_mixed = encoding == WINDOWS_1252
        && bytes.split(|byte| b"\r\n".contains(byte)).any(is_accented_utf8);
    let intact = match not_utf8.filter(|_| is_mixed) {
        Some(error) => str::from_utf8(&bytes[..error.valid_up_to()]).ok(),
        None if is_damaged => text.split(char::REPLACEMENT_CHARACTER).next(),
        None => None,
    };
    let damaged_line = intact.map(|it| with_plain_line_ends(it.into()).matches('\n').count() + 1);

    let text = match text {
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).expect("only UTF-8 is borrowed")
        }
        text => {
            let text = text.into_owned();
            drop(bytes);
            text
        }
    };
    let encoding = if is_mixed { UTF_8 } else { encoding }.name();
    Decoded { text: with_plain_line_ends(without_end_mark(text)), encoding, damaged_line }
}

/// Decodes a file a piece at a time. What is neither UTF-8 nor UTF-16 becomes U+FFFD.
pub struct LineDecoder {
    decoder: Decoder,
    unfinished: String,
}

impl LineDecoder {
    /// A decoder for the file that starts with `opening`.
    pub fn new(opening: &[u8]) -> Self {
        let decoder = unmarked_utf16(opening).unwrap_or(UTF_8).new_decoder();
        Self { decoder, unfinished: String::new() }
    }

    /// Takes the next piece, and returns the lines that it completes. An empty piece ends the file.
    pub fn push(&mut self, piece: &[u8]) -> String {
        let text = &mut self.unfinished;
        text.reserve(4 * piece.len() + 16);
        _ = self.decoder.decode_to_string(piece, text, piece.is_empty());
        if piece.is_empty() {
            return with_plain_line_ends(without_end_mark(std::mem::take(text)));
        }
        // A carriage return at the end may be the start of a longer line end.
        let whole = text.trim_end_matches('\r').rfind(['\r', '\n']).map_or(0, |last| last + 1);
        with_plain_line_ends(text.drain(..whole).as_str().into())
    }

    /// How many bytes it holds of a line that has not ended.
    pub fn unfinished_bytes(&self) -> usize {
        self.unfinished.len()
    }
}

/// Decodes UTF-8 or UTF-16 a piece at a time, however long its lines are, and replaces nothing.
pub struct StrictDecoder {
    decoder: Decoder,
    /// The end of the last piece, if it may be the start of a longer line end, or the file's end mark.
    unfinished: String,
}

impl StrictDecoder {
    /// A decoder for the file that starts with `opening`.
    pub fn new(opening: &[u8]) -> Self {
        let decoder = unmarked_utf16(opening).unwrap_or(UTF_8).new_decoder();
        Self { decoder, unfinished: String::new() }
    }

    /// Whether it has found the file to be UTF-16.
    pub fn is_utf16(&self) -> bool {
        self.decoder.encoding() != UTF_8
    }

    /// Returns the text of the next piece, and whether that stops at bytes which are not in the encoding.
    pub fn push(&mut self, piece: &[u8], is_last: bool) -> (String, bool) {
        let mut text = std::mem::take(&mut self.unfinished);
        let room = self.decoder.max_utf8_buffer_length_without_replacement(piece.len());
        text.reserve(room.expect("the piece is in memory") + 4);
        let mut decode = |decoder: &mut Decoder, bytes, is_last| {
            decoder.decode_to_string_without_replacement(bytes, &mut text, is_last).0
                != DecoderResult::InputEmpty
        };
        // A shell's `echo >> FILE` leaves half a character at the end of UTF-16.
        let is_damaged = decode(&mut self.decoder, piece, false)
            || (is_last && !self.is_utf16() && decode(&mut self.decoder, &[], true));
        if is_last {
            text = without_end_mark(text);
        } else if !is_damaged {
            let whole = text.trim_end_matches(['\r', '\x1a']).len();
            self.unfinished = text.split_off(whole.max(text.len().saturating_sub(OPENING)));
        }
        (with_plain_line_ends(text), is_damaged)
    }
}

/// What a file is and how to make text of it, if its `opening` is that of an archive or the like.
pub fn other_format(opening: &[u8]) -> Option<&'static str> {
    OTHER_FORMATS.iter().find(|(start, _)| opening.starts_with(start)).map(|format| format.1)
}

/// UTF-16 without a byte-order mark has a zero beside each ASCII character, always on the same side.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let opening = &bytes[..bytes.len().min(OPENING)];
    let zeros_from = |at| opening.iter().skip(at).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros_from(0), zeros_from(1));
    let is_regular = even.max(odd) > (opening.len() / 16).max(1) && even.min(odd) * 8 < even + odd;
    is_regular.then_some(if odd > even { UTF_16LE } else { UTF_16BE })
}

/// DOS programs end a file with Ctrl-Z.
fn without_end_mark(mut text: String) -> String {
    text.truncate(text.trim_end_matches('\x1a').len());
    text
}

fn with_plain_line_ends(mut text: String) -> String {
    // Python's csv module writes `\r\r\n` on Windows unless it is told not to.
    for line_end in ["\r\r\n", "\r\n", "\r"] {
        if text.contains(line_end) {
            text = text.replace(line_end, "\n");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "Zoë,José\nJosé,Al\n";

    /// `CLEAN` in UTF-8 and UTF-16, with and without a byte-order mark, and with every line end.
    fn unicode_files() -> Vec<Vec<u8>> {
        let mut files = Vec::new();
        for mark in ["", "\u{feff}"] {
            for end in ["\n", "\r\n", "\r", "\r\r\n"] {
                let text = format!("{mark}{}\x1a", CLEAN.replace('\n', end));
                let utf16 =
                    |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
                files.extend([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), text.into()]);
            }
        }
        files
    }

    #[test]
    fn unicode_reads_the_same_whole_and_in_pieces_of_any_size() {
        for file in unicode_files() {
            for size in 1..file.len() {
                let mut decoder = LineDecoder::new(&file);
                let pieces = file.chunks(size).chain([&[][..]]);
                assert_eq!(pieces.map(|piece| decoder.push(piece)).collect::<String>(), CLEAN);
                let mut strict = StrictDecoder::new(&file);
                let pieces = file.chunks(size).chain([&[][..]]);
                let (text, damage): (String, Vec<_>) =
                    pieces.map(|it| strict.push(it, it.is_empty())).unzip();
                assert_eq!((&*text, damage.contains(&true)), (CLEAN, false));
            }
            let whole = decode(file);
            assert_eq!((&*whole.text, whole.is_guess(), whole.damaged_line), (CLEAN, false, None));
        }
    }

    #[test]
    fn what_is_not_utf8_is_windows_1252_and_known_to_be_a_guess() {
        let decoded = decode(b"\x8a\xe1rka,5\x80\r\n\xd0\xf3ra".into());
        assert_eq!((&*decoded.text, decoded.is_guess()), ("Šárka,5€\nÐóra", true));
    }

    #[test]
    fn damage_and_a_mixture_of_encodings_get_their_line() {
        let files: [(&[u8], &str); 3] = [
            (b"Jos\xc3\xa9\r\nJos\xe9", "UTF-8"),
            (b"\xef\xbb\xbfAl\rJos\xe9", "UTF-8"),
            (b"\xff\xfeA\0\n\0\0\xd8B\0", "UTF-16LE"),
        ];
        for (file, encoding) in files {
            let decoded = decode(file.into());
            assert_eq!((decoded.encoding, decoded.damaged_line), (encoding, Some(2)));
        }
    }
}
