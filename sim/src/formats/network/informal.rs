//! The fields of a line that is not CSV, which a CSV reader would split in the wrong places.
//!
//! Such lines are separated by runs of white space, or have spaces around their quotes, single or
//! typographic quotes, an id such as `(3, 4)`, a comment at the end, or networkx's attributes.

use std::borrow::Cow;

use super::Fields;
use super::lines::{closing_quote, is_blank};
use super::separator::Separator;
use super::spelling::is_number;
use crate::io::words::quoted;

/// The marks that may open and close a quoted field.
const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('“', '”'), ('„', '“'), ('‘', '’')];

/// Whether an unquoted CSV cell, already trimmed, has anything that only [`split`] understands.
pub(super) fn is_informal(cell: &str) -> bool {
    cell.bytes().any(|byte| matches!(byte, b'"' | b'#' | b'}'))
        || cell.starts_with(|first| first == '(' || QUOTES.iter().any(|&(open, _)| open == first))
}

/// Replaces `fields` by those of `text`, trimmed and unquoted, up to the last that is not empty.
pub(super) fn split<'a>(
    text: &'a str,
    separator: Separator,
    fields: &mut Fields<'a>,
) -> Result<(), String> {
    let is_padding = |c| is_blank(c) && (c != '\t' || separator != Separator::Tab);
    let (mut rest, attributes) = without_attributes(text);
    fields.clear();
    loop {
        rest = rest.trim_start_matches(is_padding);
        if rest.is_empty() || (!fields.is_empty() && is_comment(rest)) {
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

/// Sets aside the `{'weight': 2, 'kind': 'friend'}` that networkx writes after an edge.
fn without_attributes(text: &str) -> (&str, Option<&str>) {
    let text = text.trim_end();
    match text.ends_with('}').then(|| text.find(" {'").or(text.find(" {}"))).flatten() {
        Some(at) => (&text[..at], Some(&text[at + 1..]).filter(|&all| all != "{}")),
        None => (text, None),
    }
}

/// A comment after the data. Without a space after the mark it could be an id, such as `#rust`.
fn is_comment(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|after| after.chars().next().is_none_or(is_blank))
}

/// A field, and the text that follows it.
type FieldAndRest<'a> = (Cow<'a, str>, &'a str);

/// The quoted field at the start of `text`, if there is one, and what follows it.
fn quoted_field(text: &str, separator: Separator) -> Result<Option<FieldAndRest<'_>>, String> {
    let opened = QUOTES.into_iter().find(|&(open, _)| text.starts_with(open));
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
    if !(after.is_empty() || is_comment(after) || after.starts_with(|c| separator.matches(c))) {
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
fn bare_field(text: &str, separator: Separator, column: usize) -> Result<FieldAndRest<'_>, String> {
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
        if is_number(before) || (before.len() < mark && is_comment(&field[mark..])) {
            return Ok((before.into(), ""));
        }
    }
    Ok((field.into(), &text[end..]))
}
