//! A file's characters as the parser takes them, decoded a piece at a time.
//!
//! The parser knows of no errors but its own. So at a fault the characters end, and the fault waits in the
//! [`Progress`].

use std::cell::RefCell;
use std::io::Read;
use std::rc::Rc;

use throng_common::numbers;
use throng_common::text::StrictDecoder;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::refuse;
use crate::base::{Error, Result};

const PIECE: usize = 1 << 13;
/// The length of two escapes such as `\ud83d`.
const PAIR: usize = 12;

#[derive(Default)]
pub(super) struct Progress {
    pub(super) fault: Option<Error>,
    pub(super) bytes_read: u64,
    /// Of those, the ones whose values the reader no longer holds.
    pub(super) bytes_passed_on: u64,
    /// Of all that has been read.
    pub(super) checksum: u64,
}

pub(super) struct Characters<'a> {
    source: Box<dyn Read + 'a>,
    most_held: u64,
    pub(super) progress: Rc<RefCell<Progress>>,
    decoder: Option<StrictDecoder>,
    has_ended: bool,
    /// Whether the text begins as JSON does, once that is known.
    is_json: Option<bool>,
    /// How many have ended before `unfinished`.
    lines: usize,
    /// The piece that is being given out, and how far that has got.
    text: String,
    given: usize,
    /// The end of the last piece, whose meaning depends on the next.
    unfinished: String,
}

impl<'a> Characters<'a> {
    /// The text is UTF-8 or UTF-16. No other encoding is guessed at.
    pub(super) fn new(source: Box<dyn Read + 'a>, most_held: u64) -> Self {
        let (progress, decoder, has_ended, is_json, lines, text, given, unfinished) =
            Default::default();
        Self {
            source,
            most_held,
            progress,
            decoder,
            has_ended,
            is_json,
            lines,
            text,
            given,
            unfinished,
        }
    }

    #[cold]
    fn first_of_next_piece(&mut self) -> Option<char> {
        while !self.has_ended {
            self.given = 0;
            self.text = self.next_piece().unwrap_or_else(|fault| {
                (self.progress.borrow_mut().fault, self.has_ended) = (Some(fault), true);
                String::new()
            });
            if !self.text.is_empty() {
                return self.next();
            }
        }
        None
    }

    fn next_piece(&mut self) -> Result<String> {
        let mut text = self.decode()?;
        if let Some(at) = text.find('\0') {
            let line = self.lines + 1 + text[..at].matches('\n').count();
            return Err(refuse(line as u32, "a zero byte; this is not text"));
        }
        if self.is_json.is_none() {
            self.begin(&mut text);
        }
        if self.is_json == Some(true) && text.contains('\\') {
            let (joined, rest) = join_surrogates(&text, self.has_ended);
            (self.unfinished, text) = (rest.into(), joined);
        }
        self.lines += text.bytes().filter(|&byte| byte == b'\n').count();
        Ok(text)
    }

    fn decode(&mut self) -> Result<String> {
        let mut bytes = Vec::with_capacity(PIECE);
        self.has_ended = self.source.by_ref().take(PIECE as u64).read_to_end(&mut bytes)? < PIECE;
        let mut progress = self.progress.borrow_mut();
        progress.bytes_read += bytes.len() as u64;
        progress.checksum = xxh3_64_with_seed(&bytes, progress.checksum);
        if progress.bytes_read - progress.bytes_passed_on > self.most_held {
            let most = numbers::bytes(self.most_held as f64);
            let cause = format!(
                "the text that must be read in one piece is larger than {most}, the most that can be"
            );
            return Err(refuse(0, cause));
        }
        let decoder = self.decoder.get_or_insert_with(|| StrictDecoder::new(&bytes));
        let (text, is_damaged) = decoder.push(&bytes, self.has_ended);
        match is_damaged {
            false => Ok(std::mem::take(&mut self.unfinished) + &text),
            true if decoder.is_utf16() => {
                Err(refuse(0, "the file begins as UTF-16 text, but is not"))
            }
            true => {
                let line = self.lines
                    + 1
                    + self.unfinished.matches('\n').count()
                    + text.matches('\n').count();
                Err(refuse(line as u32, "this is not UTF-8 text; save the file as UTF-8"))
            }
        }
    }

    /// Looks at the start of the file. To YAML a bracket there might begin a key, so the parser would
    /// hold the whole file until it knew. After `---` it cannot.
    fn begin(&mut self, text: &mut String) {
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        let rest = text.trim_start_matches([' ', '\t', '\n']);
        self.is_json = (!rest.is_empty()).then(|| rest.starts_with(['{', '[', '"']));
        if rest.starts_with(['{', '[']) {
            let line_start = text[..text.len() - rest.len()].rfind('\n').map_or(0, |end| end + 1);
            text.insert_str(line_start, "--- ");
        } else if rest.is_empty() && !self.has_ended {
            self.unfinished = text.split_off(text.rfind('\n').map_or(0, |end| end + 1));
        }
    }
}

impl Iterator for Characters<'_> {
    type Item = char;

    #[inline]
    fn next(&mut self) -> Option<char> {
        let character = match self.text.as_bytes().get(self.given) {
            Some(&byte) if byte.is_ascii() => byte.into(),
            Some(_) => self.text[self.given..].chars().next()?,
            None => return self.first_of_next_piece(),
        };
        self.given += character.len_utf8();
        Some(character)
    }
}

/// JSON escapes a character beyond 16 bits as two halves, and YAML as one number. Unless the text
/// `is_whole`, it leaves a rest from an escape that may go on in the next piece.
fn join_surrogates(text: &str, is_whole: bool) -> (String, &str) {
    let half = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut joined, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find('\\') {
        joined.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.len() < PAIR && !is_whole {
            return (joined, rest);
        }
        let pair = half(rest)
            .zip(rest.get(PAIR / 2..).and_then(half))
            .and_then(|(high, low)| char::decode_utf16([high, low]).next()?.ok());
        let whole = pair.filter(|whole| whole.len_utf16() == 2);
        let len = if whole.is_some() { PAIR } else { 1 + usize::from(rest.starts_with("\\\\")) };
        joined.push_str(
            &whole
                .map_or_else(|| rest[..len].into(), |whole| format!("\\U{:08x}", u32::from(whole))),
        );
        rest = &rest[len..];
    }
    (joined + rest, "")
}
