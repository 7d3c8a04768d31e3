//! A text of any length, a few megabytes at a time, cut into blocks that threads and ranks can share.
//!
//! Invariant: a block holds whole lines, with all that a quoted field runs over, and the cuts depend on
//! the text alone.

use std::io::Read;
use std::ops::Range;

use throng_common::text::{OPENING, decode};

use super::lines::{LONGEST_LINE, block_len, too_long};
use crate::io::text::{self, Input, Remark};

/// Small sizes let a fuzzer reach the cuts.
const PIECE_BYTES: u64 = if cfg!(fuzzing) { 48 } else { 8 << 20 };
const BLOCK_BYTES: usize = if cfg!(fuzzing) { 16 } else { 128 << 10 };

pub(super) struct Blocks<'a> {
    /// `None` at the end.
    source: Option<Input<'a>>,
    /// The start of a line that has not ended.
    bytes: Vec<u8>,
    /// What has been decoded and not given out, and the number of its first line.
    text: String,
    line: usize,
    has_accented_utf8: bool,
    /// The first line that is not UTF-8.
    guessed_line: Option<usize>,
}

/// The blocks that are in memory at one time.
pub(super) struct Wave {
    pub(super) text: String,
    /// Each with the number of its first line.
    pub(super) blocks: Vec<(Range<usize>, usize)>,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(source: impl Read + 'a) -> Result<Self, Remark> {
        let (opening, source) = text::peek(source, OPENING)?;
        text::check_is_text(&opening)?;
        // UTF-16 comes from spreadsheets and shells, and is seldom large.
        let (source, text) = match is_utf16(decode(opening).encoding) {
            true => (None, text::read(source, &mut Vec::new())?),
            false => (Some(Box::new(source) as Input), String::new()),
        };
        let bytes = Vec::new();
        Ok(Self { source, bytes, text, line: 1, has_accented_utf8: false, guessed_line: None })
    }

    /// The start of the text, as far as it takes to satisfy `is_enough`.
    pub(super) fn head(
        &mut self,
        is_enough: impl Fn(&str) -> Result<bool, Remark>,
    ) -> Result<&str, Remark> {
        while self.source.is_some() && !is_enough(&self.text)? {
            self.read_piece()?;
        }
        Ok(&self.text)
    }

    pub(super) fn next_wave(&mut self) -> Result<Option<Wave>, Remark> {
        self.read_piece()?;
        let is_last = self.source.is_none();
        let (mut blocks, mut start) = (Vec::new(), 0);
        while let length @ 1.. = block_len(&self.text[start..], BLOCK_BYTES, is_last) {
            blocks.push((start..start + length, self.line));
            self.line += line_ends(&self.text[start..start + length]);
            start += length;
        }
        let rest = self.text[start..].to_owned();
        let text = std::mem::replace(&mut self.text, rest);
        Ok((!is_last || start > 0).then_some(Wave { text, blocks }))
    }

    /// Once all has been read.
    pub(super) fn note(&self) -> Option<Remark> {
        self.guessed_line.map(|_| text::guessed_encoding())
    }

    fn read_piece(&mut self) -> Result<(), Remark> {
        let Some(source) = &mut self.source else { return Ok(()) };
        let (mut piece, line) =
            (std::mem::take(&mut self.bytes), self.line + line_ends(&self.text));
        if piece.len() > LONGEST_LINE {
            return Err(too_long(line));
        }
        if (source.take(PIECE_BYTES).read_to_end(&mut piece)? as u64) < PIECE_BYTES {
            self.source = None;
        } else {
            // A carriage return at the end may be the start of a longer line end.
            let settled = piece.iter().rposition(|&byte| byte != b'\r').map_or(0, |last| last + 1);
            let end = piece[..settled].iter().rposition(|byte| b"\r\n".contains(byte));
            self.bytes = piece.split_off(end.map_or(0, |end| end + 1));
        }
        let piece = self.decode(piece, line)?;
        match self.text.is_empty() {
            true => self.text = piece,
            false => self.text += &piece,
        }
        Ok(())
    }

    /// Pieces must agree on the encoding, as the lines of one piece must.
    fn decode(&mut self, piece: Vec<u8>, line: usize) -> Result<String, Remark> {
        let is_ascii = piece.is_ascii();
        let decoded = decode(piece);
        if is_utf16(decoded.encoding) {
            return Err(text::damaged(line, "UTF-8"));
        }
        let is_guess = decoded.is_guess();
        let piece = text::checked(decoded)
            .map_err(|fault| Remark { line: fault.line.map(|it| it + line - 1), ..fault })?;
        self.has_accented_utf8 |= !is_ascii && !is_guess;
        if is_guess && self.guessed_line.is_none() {
            self.guessed_line = Some(line + piece.lines().take_while(|it| it.is_ascii()).count());
        }
        match self.guessed_line.filter(|_| self.has_accented_utf8) {
            Some(line) => Err(text::damaged(line, "UTF-8")),
            None => Ok(piece),
        }
    }
}

fn is_utf16(encoding: &str) -> bool {
    encoding.starts_with("UTF-16")
}

fn line_ends(text: &str) -> usize {
    // Sums of bytes are vectorised.
    let within = |bytes: &[u8]| bytes.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>();
    text.as_bytes().chunks(128).map(|bytes| usize::from(within(bytes))).sum()
}
