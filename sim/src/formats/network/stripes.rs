//! An edge list as one of several ranks reads it: the first lines, and then its share of the rest.
//! The rest is cut into *stripes* of a few hundred lines, which the ranks take in turn.
//!
//! Invariant: every rank gets the lines that decide the layout. Each later line goes to one rank, and is
//! empty to the others, so that it keeps its number.

use std::io::{self, BufRead, Cursor, Read};

use throng::Ranks;

use super::reader::SAMPLE;

const STRIPE_LINES: usize = 256;
/// A quote that stays open may run over lines, so the stripe goes on for at least this many.
const QUOTED_LINES: usize = 100;
/// Longer lines pass through in pieces.
const PIECE_BYTES: u64 = 1 << 20;

pub(super) struct Stripes<R> {
    source: R,
    ranks: Ranks,
    /// The rank that gets the present stripe, or `None` for the first lines, which all ranks get.
    turn: Option<usize>,
    lines_left: usize,
    /// The line that is being passed on to the reader.
    line: Cursor<Vec<u8>>,
}

impl<R: BufRead> Stripes<R> {
    pub(super) fn new(source: R, ranks: Ranks) -> Self {
        Self { source, ranks, turn: None, lines_left: 2 * SAMPLE, line: Cursor::default() }
    }

    fn next_line(&mut self) -> io::Result<()> {
        self.line.set_position(0);
        let line = self.line.get_mut();
        line.clear();
        self.source.by_ref().take(PIECE_BYTES).read_until(b'\n', line)?;
        if self.turn.is_some() && line.contains(&0) {
            return Err(io::Error::other("several ranks cannot share UTF-16; save it as UTF-8"));
        }
        let is_comment = line.trim_ascii_start().first().is_some_and(|it| b"#%/`".contains(it));
        let is_edge = !is_comment && line.iter().any(|it| it.is_ascii_alphanumeric() || *it > 127);
        let is_whole = line.ends_with(b"\n");
        self.lines_left -= usize::from(is_edge && is_whole);
        if line.iter().filter(|&&it| it == b'"').count() % 2 == 1 {
            self.lines_left = self.lines_left.max(QUOTED_LINES);
        }
        if self.turn.is_some_and(|turn| turn != self.ranks.number()) && !line.is_empty() {
            line.clear();
            line.push(if is_whole { b'\n' } else { b' ' });
        }
        if self.lines_left == 0 {
            self.turn = Some(self.turn.map_or(0, |turn| (turn + 1) % self.ranks.count()));
            self.lines_left = STRIPE_LINES;
        }
        Ok(())
    }
}

impl<R: BufRead> Read for Stripes<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.fill_buf()?.is_empty() {
            self.next_line()?;
        }
        self.line.read(buffer)
    }
}
