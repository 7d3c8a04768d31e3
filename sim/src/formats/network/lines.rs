//! The lines of a network's file that hold something.

use super::Remark;
use crate::io::numerals::starts_with_cell_error;

pub(super) const LONGEST_LINE: usize = 1_000_000;

/// A line that is neither empty nor a comment. Line breaks inside a quoted field belong to it.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) number: usize,
    pub(super) text: &'a str,
}

pub(super) fn lines(mut rest: &str, mut next_number: usize) -> impl Iterator<Item = Line<'_>> {
    let has_quotes = rest.contains('"');
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            let number = next_number;
            let mut end = line_end(rest, 0);
            let is_skipped = is_empty_or_comment(&rest[..end]);
            if has_quotes && !is_skipped && rest[..end].contains('"') {
                end = record_end(rest, end).0;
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

pub(super) fn within_limit(line: Line) -> Result<Line, Remark> {
    Some(line).filter(|line| line.text.len() <= LONGEST_LINE).ok_or_else(|| too_long(line.number))
}

pub(super) fn too_long(line: usize) -> Remark {
    Remark::on_line(line, "this line is longer than 1 MB")
}

/// The length of the fewest lines at the start of `text` that have so many `bytes`. Unless this `is_last`
/// of the file, it stops before a line whose quote may yet be closed.
pub(super) fn block_len(text: &str, bytes: usize, is_last: bool) -> usize {
    let goal = text.len().min(line_end(text, bytes.min(text.len())) + 1);
    let mut done = 0;
    while let Some(quote) = text.get(done..goal).and_then(|rest| rest.find('"')) {
        let start = text[done..done + quote].rfind('\n').map_or(done, |end| done + end + 1);
        let rest = &text[start..];
        let (end, is_open) = match line_end(rest, 0) {
            end if is_empty_or_comment(&rest[..end]) => (end, false),
            end => record_end(rest, end),
        };
        if is_open && !is_last && rest.len() <= LONGEST_LINE {
            return start;
        }
        done = text.len().min(start + end + 1);
    }
    done.max(goal)
}

fn line_end(text: &str, from: usize) -> usize {
    let rest = &text.as_bytes()[from..];
    from + rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())
}

fn is_empty_or_comment(line: &str) -> bool {
    if line.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric) {
        return false;
    }
    let start = line.trim_start_matches(is_blank);
    // A spreadsheet saves an empty row as bare separators, and quotes a comment that has a comma.
    start.chars().all(|letter| is_blank(letter) || matches!(letter, ',' | ';' | '"'))
        // The rule under the header of a table in Markdown, or from a database.
        || (start.contains('|') && start.chars().all(|letter| " |-+:".contains(letter)))
        || (["#", "%", "//", "```", "\"# "].iter().any(|mark| start.starts_with(mark))
            && !starts_with_cell_error(start))
}

/// Where the record ends whose first line ends at `end`: later, if a quoted field runs on. The second
/// result is whether a quote is still open at the end of `text`.
fn record_end(text: &str, mut end: usize) -> (usize, bool) {
    let mut at = 0;
    while let Some(open) = text[at..end].find('"').map(|open| at + open) {
        at = open + 1;
        if !text[..open].chars().next_back().is_none_or(is_field_boundary) {
            continue;
        }
        match closing_quote(&text[at..], '"').map(|close| at + close + 1) {
            Some(after) if text[after..].chars().next().is_none_or(is_field_boundary) => at = after,
            closing => return (end, closing.is_none()),
        }
        if at > end {
            end = line_end(text, at);
        }
    }
    (end, false)
}

fn is_field_boundary(letter: char) -> bool {
    is_blank(letter) || matches!(letter, ',' | ';' | '|')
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_have_the_lines_of_the_whole_text_also_while_its_end_is_unread() {
        let pieces = ["a", "é", ",", " ", "\"", "\"", ",\"", "\",", "#", "\n", "\n", "\"\n"];
        let mut rng = throng::Rng::new(0, 0, "blocks");
        for _ in 0..20_000 {
            let text: String = (0..rng.below(20)).map(|_| pieces[rng.below(12) as usize]).collect();
            let (bytes, mut start, mut found) = (rng.below(6) as usize, 0, Vec::new());
            let read_so_far = text.match_indices('\n').map(|(end, _)| (end + 1, false));
            for (end, is_last) in read_so_far.chain([(text.len(), true)]) {
                while let length @ 1.. = block_len(&text[start..end], bytes, is_last) {
                    found.extend(lines(&text[start..start + length], 1).map(|line| line.text));
                    start += length;
                }
            }
            assert_eq!(found, Vec::from_iter(lines(&text, 1).map(|line| line.text)), "{text:?}");
        }
    }
}
