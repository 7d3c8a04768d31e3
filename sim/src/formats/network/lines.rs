//! The lines of an edge list that hold something, and the fields of a line.

use std::borrow::Cow;

use super::id::{is_number, starts_with_cell_error};
use super::separator::Separator;
use crate::io::words::quoted;

pub(super) type Fields<'a> = Vec<Cow<'a, str>>;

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
fn closing_quote(text: &str, mark: char) -> Option<usize> {
    let mut letters = text.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        if letter == mark && letters.next_if(|&(_, next)| next == mark).is_none() {
            return Some(at);
        }
    }
    None
}

impl<'a> Line<'a> {
    /// The line's fields, or none if it cannot be split at `separator`.
    pub(super) fn fields(&self, separator: Separator) -> Fields<'a> {
        let mut fields = Vec::new();
        self.split(separator, &mut fields).map_or(Vec::new(), |()| fields)
    }

    /// Replaces `fields` by the line's own, trimmed and unquoted, up to the last that is not empty.
    pub(super) fn split(
        &self,
        separator: Separator,
        fields: &mut Fields<'a>,
    ) -> Result<(), String> {
        let is_padding = |c| is_blank(c) && (c != '\t' || separator != Separator::Tab);
        let (mut rest, attributes) = without_attributes(self.text);
        fields.clear();
        loop {
            rest = rest.trim_start_matches(is_padding);
            if rest.is_empty() || (!fields.is_empty() && is_remark(rest)) {
                break;
            }
            let (field, after) = match quoted_field(rest, separator)? {
                Some(found) => found,
                None => bare_field(rest, separator, fields.len())?,
            };
            fields.push(field);
            rest = after.strip_prefix(|letter| separator.matches(letter)).unwrap_or(after);
        }
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        if fields.len() >= 2 {
            fields.extend(attributes.map(Cow::Borrowed));
        }
        Ok(())
    }
}

/// Sets aside the `{'weight': 2, 'kind': 'friend'}` that networkx writes after an edge.
fn without_attributes(text: &str) -> (&str, Option<&str>) {
    let text = text.trim_end();
    match text.ends_with('}').then(|| text.find(" {'").or(text.find(" {}"))).flatten() {
        Some(at) => (&text[..at], Some(&text[at + 1..]).filter(|&all| all != "{}")),
        None => (text, None),
    }
}

/// A comment after the data. Without a space after the mark it could be an id, such as `#rust`.
fn is_remark(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|after| after.chars().next().is_none_or(is_blank))
}

type Taken<'a> = (Cow<'a, str>, &'a str);

/// The quoted field at the start of `text`, if there is one, and what follows it.
fn quoted_field(text: &str, separator: Separator) -> Result<Option<Taken<'_>>, String> {
    let marks = [('"', '"'), ('\'', '\''), ('“', '”'), ('„', '“'), ('‘', '’')];
    let opened = marks.into_iter().find(|&(open, _)| text.starts_with(open));
    let Some((open, mark)) = opened else { return Ok(None) };
    let inside = &text[open.len_utf8()..];
    // A typographic quote closes before the next opens, so no field searches the rest of its line.
    let reach = if open == mark { None } else { inside.find(open) };
    let closing = closing_quote(&inside[..reach.unwrap_or(inside.len())], mark);
    // Only the plain double quote must close: 't Hooft is a name.
    let refuse =
        |cause| if mark == '"' { Err(format!("{cause}: {}", quoted(text))) } else { Ok(None) };
    let Some(end) = closing else { return refuse("a quote is not closed") };
    let after = inside[end + mark.len_utf8()..]
        .trim_start_matches(|letter| is_blank(letter) && !separator.matches(letter));
    if !(after.is_empty() || is_remark(after) || after.starts_with(|c| separator.matches(c))) {
        return refuse("a closing quote is followed by more text");
    }
    let field = inside[..end].trim_matches(is_blank);
    let field = match field.contains(mark) {
        true => field.replace(&format!("{mark}{mark}"), &mark.to_string()).into(),
        false => field.into(),
    };
    Ok(Some((field, after)))
}

/// The unquoted field at the start of `text`, and what follows it.
fn bare_field(text: &str, separator: Separator, column: usize) -> Result<Taken<'_>, String> {
    // A grid's node, `(3, 4)`, is one id.
    let from = if column < 2 && text.starts_with('(') { text.find(')').unwrap_or(0) } else { 0 };
    let end = text[from..].find(|c| separator.matches(c)).map_or(text.len(), |end| from + end);
    let field = text[..end].trim_end_matches(is_blank);
    let holds_another = match separator {
        Separator::Space => column < 2 && field[from..].contains([',', ';']),
        _ => from > 0 && field[from + 1..].trim_start().starts_with('('),
    };
    if holds_another {
        return Err(format!("{} holds a separator; put the id in quotes", quoted(field)));
    }
    if let Some(mark) = field.find('#').filter(|_| column > 0) {
        let before = field[..mark].trim_end_matches(is_blank);
        if is_number(before) || (before.len() < mark && is_remark(&field[mark..])) {
            return Ok((before.into(), ""));
        }
    }
    Ok((field.into(), &text[end..]))
}
