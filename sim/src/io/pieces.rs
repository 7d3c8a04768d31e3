//! A text in pieces of whole lines, as often as it is asked for.
//!
//! A file in Unicode is read anew each time. A pipe cannot be, and another encoding is only known from
//! the whole file, so those are held in memory.

use std::io::Read;
use std::path::{Path, PathBuf};

use throng_common::text::{LineDecoder, OPENING};

use super::text::{self, Remark};

const PIECE_BYTES: usize = 1 << 18;
/// A longer line is not read piece by piece, so that the limit on a whole file applies.
const LONGEST_LINE: usize = 1 << 24;
/// The top of a text has at least so many bytes and lines.
const TOP: (usize, usize) = (1 << 16, 1000);

pub(crate) enum Text {
    File(PathBuf),
    Held(String),
}

/// Why no more pieces come.
pub(crate) enum Stop {
    /// The file has to be held.
    NotPlain,
    Fault(Remark),
}

type Pieces<'a> = Box<dyn FnMut() -> Result<Option<String>, Stop> + 'a>;

impl From<Remark> for Stop {
    fn from(fault: Remark) -> Self {
        Self::Fault(fault)
    }
}

/// For a text from [`Text::open`].
impl From<Stop> for Remark {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::NotPlain => Self::on_file("this changed while it was being read"),
            Stop::Fault(fault) => fault,
        }
    }
}

impl Text {
    /// If memory `is_scarce`, it goes through the file once to see whether that has to be held.
    pub(crate) fn open(
        path: &Path,
        is_scarce: bool,
        notes: &mut Vec<Remark>,
    ) -> Result<Self, Remark> {
        if is_scarce && !text::is_pipe(path) {
            text::check_is_text(&text::peek(text::open_within(path, u64::MAX)?, OPENING)?.0)?;
            let file = Self::File(path.into());
            match file.for_each_line(|_, _| Ok(())) {
                Ok(()) => return Ok(file),
                Err(Stop::Fault(fault)) => return Err(fault),
                Err(Stop::NotPlain) => {}
            }
        }
        text::read(text::open(path)?, notes).map(Self::Held)
    }

    /// Enough of its start to find a header in.
    pub(crate) fn top(&self) -> Result<String, Stop> {
        let (mut next_piece, mut top, mut lines) = (self.pieces()?, String::new(), 0);
        while (top.len() < TOP.0 || lines < TOP.1)
            && top.len() < LONGEST_LINE
            && let Some(piece) = next_piece()?
        {
            lines += piece.matches('\n').count();
            top += &piece;
        }
        Ok(top)
    }

    /// Shows `visit` each line, with its number from 1.
    pub(crate) fn for_each_line(
        &self,
        mut visit: impl FnMut(usize, &str) -> Result<(), Remark>,
    ) -> Result<(), Stop> {
        let (mut next_piece, mut numbers) = (self.pieces()?, 1..);
        while let Some(piece) = next_piece()? {
            piece.lines().zip(&mut numbers).try_for_each(|(line, number)| visit(number, line))?;
        }
        Ok(())
    }

    /// Each call of the result gives the next, and at last `None`.
    pub(crate) fn pieces(&self) -> Result<Pieces<'_>, Stop> {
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
                true => Err(Stop::NotPlain),
                false => Ok(Some(piece)),
            }
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_memory_is_scarce_only_another_encoding_is_held_and_the_lines_are_the_same() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("text");
        for (last, is_held) in [("é".as_bytes(), false), (b"\xe9", true)] {
            std::fs::write(&path, [vec!["1,2\r\n\r\n"; 60_000].concat().as_bytes(), last].concat())
                .unwrap();
            let [scarce, ample] = [true, false].map(|is_scarce| {
                let (text, mut lines) =
                    (Text::open(&path, is_scarce, &mut Vec::new()).ok().unwrap(), Vec::new());
                let read = text.for_each_line(|number, line| {
                    lines.push((number, line.to_owned()));
                    Ok(())
                });
                assert!(read.is_ok() && lines.last() == Some(&(120_001, "é".into())));
                (matches!(text, Text::Held(_)), lines)
            });
            assert!(scarce.0 == is_held && scarce.1 == ample.1);
        }
    }
}
