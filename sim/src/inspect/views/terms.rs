//! Cutting the text of a search into words and comparisons.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use crate::io::words::quoted;

/// Each operator, with the outcomes of a comparison that it accepts.
const OPERATORS: [(&str, &[Ordering]); 7] = [
    ("=", &[Equal]),
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    ("<", &[Less]),
    ("<=", &[Less, Equal]),
    (">", &[Greater]),
    (">=", &[Greater, Equal]),
];

pub(super) enum Term<'a> {
    Word(Option<Place>, &'a str),
    Comparison { field: &'a str, accepted: &'static [Ordering], value: &'a str },
}

/// Where alone a word is looked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Name,
    Tag,
    Component,
}

pub(super) fn terms(mut text: &str) -> Result<Vec<Term<'_>>, String> {
    let mut terms = Vec::new();
    while !text.trim_start().is_empty() {
        terms.push(take_term(&mut text)?);
    }
    Ok(terms)
}

fn take_term<'a>(text: &mut &'a str) -> Result<Term<'a>, String> {
    let start = text.trim_start();
    for (prefix, place) in
        [("name:", Place::Name), ("tag:", Place::Tag), ("has:", Place::Component)]
    {
        if start.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix)) {
            *text = &start[prefix.len()..];
            return Ok(Term::Word(Some(place), take_word(text, |_| false)?));
        }
    }
    *text = start;
    let field = take_word(text, starts_with_operator)?;
    let rest = text.trim_start();
    if !starts_with_operator(rest) {
        return Ok(Term::Word(None, field));
    }
    let (operator, rest) =
        rest.split_at(rest.find(|it| !"<>=!".contains(it)).unwrap_or(rest.len()));
    *text = rest.trim_start();
    let has_value = !text.is_empty();
    let value = take_word(text, starts_with_operator)?;
    let fault = match OPERATORS.iter().find(|it| it.0 == operator) {
        None => format!("`{operator}` is no comparison; use =, !=, <, <=, > or >="),
        Some(_) if field.is_empty() => {
            format!("a field must come before `{operator}`, as in Energy>10")
        }
        Some(_) if !has_value => format!("a value must follow `{operator}`, as in Energy>10"),
        Some(_) if starts_with_operator(text.trim_start()) => {
            "one comparison follows another; give each its field, as in Energy>1 Energy<5".into()
        }
        Some(&(_, accepted)) => return Ok(Term::Comparison { field, accepted, value }),
    };
    Err(format!("{}: {fault}", quoted(start[..start.len() - text.len()].trim_end())))
}

fn starts_with_operator(text: &str) -> bool {
    text.starts_with(['<', '>', '=']) || text.starts_with("!=")
}

/// What stands in double quotes, or else before a space or a rest that `ends` it.
fn take_word<'a>(text: &mut &'a str, ends: fn(&str) -> bool) -> Result<&'a str, String> {
    let is_end = |&(at, letter): &(usize, char)| letter.is_whitespace() || ends(&text[at..]);
    let (word, rest) = match text.strip_prefix('"') {
        Some(rest) => rest
            .split_once('"')
            .ok_or_else(|| format!("the quote before {} is not closed", quoted(rest)))?,
        None => text.split_at(text.char_indices().find(is_end).map_or(text.len(), |it| it.0)),
    };
    *text = rest;
    Ok(word)
}
