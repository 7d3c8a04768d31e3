//! The rows of a table in text, as often as they are asked for.
//!
//! A file in Unicode is read anew each time, a piece at a time. A pipe cannot be, and another encoding
//! is only known from the whole file, so those are held in memory.

use std::io::Read;
use std::path::{Path, PathBuf};

use throng_common::text::{LineDecoder, OPENING};

use super::Fault;
use super::columns::KnownColumns;
use crate::io::sheet::{Row, Sheet};
use crate::io::text::{self, Input, Remark};

const PIECE_BYTES: usize = 1 << 18;
/// A longer line is not read piece by piece, so that the limit on a whole file applies.
const LONGEST_LINE: usize = 1 << 24;
/// The header is looked for in at least so many bytes and lines.
const TOP: (usize, usize) = (1 << 16, 1000);

pub(super) struct TextTable {
    text: Text,
    pub(super) sheet: Sheet,
}

enum Text {
    File(PathBuf),
    Held(String),
}

type Pieces<'a> = Box<dyn FnMut() -> Result<Option<String>, Fault> + 'a>;

impl TextTable {
    /// Its methods may fail with [`Fault::NotPlain`]. The file is then to be [held](Self::hold).
    pub(super) fn open(path: &Path, known: &KnownColumns) -> Result<Self, Fault> {
        Self::new(Text::File(path.into()), known)
    }

    pub(super) fn hold(
        input: Input,
        known: &KnownColumns,
        notes: &mut Vec<Remark>,
    ) -> Result<Self, Fault> {
        Self::new(Text::Held(text::read(input, notes)?), known)
    }

    fn new(text: Text, known: &KnownColumns) -> Result<Self, Fault> {
        let (mut next_piece, mut top, mut lines) = (text.pieces()?, String::new(), 0);
        while (top.len() < TOP.0 || lines < TOP.1)
            && top.len() < LONGEST_LINE
            && let Some(piece) = next_piece()?
        {
            lines += piece.matches('\n').count();
            top += &piece;
        }
        drop(next_piece);
        let cause = "expected a header that names components' fields, such as `Position.x`";
        let sheet = Sheet::find(&top, |name| known.knows(name));
        Ok(Self { sheet: sheet.ok_or_else(|| Remark::on_file(cause))?, text })
    }

    /// Shows `visit` each row, with at least a cell for each name. Comments and repeated headers are left out.
    pub(super) fn for_each_row(
        &self,
        visit: &mut dyn FnMut(&Row) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut count = 0;
        self.sheet.for_each_row(self.text.pieces()?, |row| {
            let Some(row) = self.sheet.data(row, count + 1)? else { return Ok(()) };
            count += 1;
            visit(&row)
        })
    }
}

impl Text {
    fn pieces(&self) -> Result<Pieces<'_>, Fault> {
        let path = match self {
            Self::File(path) => path,
            Self::Held(text) => {
                let mut rest = &text[..];
                return Ok(Box::new(move || {
                    let after = rest.bytes().skip(PIECE_BYTES).position(|byte| byte == b'\n');
                    let piece;
                    (piece, rest) =
                        rest.split_at(after.map_or(rest.len(), |it| PIECE_BYTES + it + 1));
                    Ok((!piece.is_empty()).then(|| piece.into()))
                }));
            }
        };
        let (opening, mut input) =
            text::peek(text::open_within(path, u64::MAX)?, OPENING).map_err(Remark::from)?;
        let (mut decoder, mut bytes, mut is_over) = (LineDecoder::new(&opening), Vec::new(), false);
        Ok(Box::new(move || {
            if is_over {
                return Ok(None);
            }
            bytes.clear();
            input
                .by_ref()
                .take(PIECE_BYTES as u64)
                .read_to_end(&mut bytes)
                .map_err(Remark::from)?;
            is_over = bytes.is_empty();
            let piece = decoder.push(&bytes);
            let has_control = piece
                .bytes()
                .fold(false, |has, it| has | (it < b'\t' || (b'\r'..b' ').contains(&it)));
            let is_damaged = !piece.is_ascii() && piece.contains(char::REPLACEMENT_CHARACTER);
            match has_control || is_damaged || decoder.unfinished_bytes() > LONGEST_LINE {
                true => Err(Fault::NotPlain),
                false => Ok(Some(piece)),
            }
        }))
    }
}
