//! The lines of an edge list that hold something.

use super::id::starts_with_cell_error;

/// A line that is neither empty nor a comment. Line breaks inside a quoted field belong to it.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) number: usize,
    pub(super) text: &'a str,
}

pub(super) fn lines(mut rest: &str) -> impl Iterator<Item = Line<'_>> {
    let mut next_number = 1;
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            let number = next_number;
            let mut end = line_end(rest, 0);
            let is_skipped = is_empty_or_comment(&rest[..end]);
            if !is_skipped && rest[..end].contains('"') {
                end = record_end(rest, end);
                next_number += rest[..end].matches('\n').count();
            }
            let text = &rest[..end];
            rest = rest.get(end + 1..).unwrap_or_default();
            next_number += 1;
            if !is_skipped {
                return Some(Line { number, text });
            }
        }
        None
    })
}

fn line_end(text: &str, from: usize) -> usize {
    text[from..].find('\n').map_or(text.len(), |end| from + end)
}

fn is_empty_or_comment(line: &str) -> bool {
    let start = line.trim_start_matches(is_blank);
    // A spreadsheet saves an empty row as bare separators, and quotes a comment that has a comma.
    start.chars().all(|letter| is_blank(letter) || matches!(letter, ',' | ';' | '"'))
        || (["#", "%", "//", "```", "\"# "].iter().any(|mark| start.starts_with(mark))
            && !starts_with_cell_error(start))
}

/// Where the record ends whose first line ends at `end`: later, if a quoted field runs on.
fn record_end(text: &str, mut end: usize) -> usize {
    let mut at = 0;
    while let Some(open) = text[at..end].find('"').map(|open| at + open) {
        at = open + 1;
        if !text[..open].chars().next_back().is_none_or(is_field_boundary) {
            continue;
        }
        match closing_quote(&text[at..], '"').map(|close| at + close + 1) {
            Some(after) if text[after..].chars().next().is_none_or(is_field_boundary) => at = after,
            _ => break,
        }
        if at > end {
            end = line_end(text, at);
        }
    }
    end
}

fn is_field_boundary(letter: char) -> bool {
    is_blank(letter) || matches!(letter, ',' | ';')
}

/// White space, and the invisible marks that come with pasted text and joined files.
pub(super) fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}')
}

/// Where the quote ends that began just before `text`. A doubled mark stands for itself.
pub(super) fn closing_quote(text: &str, mark: char) -> Option<usize> {
    let mut letters = text.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        if letter == mark && letters.next_if(|&(_, next)| next == mark).is_none() {
            return Some(at);
        }
    }
    None
}
