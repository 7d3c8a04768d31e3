//! Writing YAML and JSON for people to read and diff: one entry a line, and a list of scalars on one.

use std::fmt::{self, Write};

use super::Value;

/// YAML wants a key in a block to be shorter than 1,024 characters.
const LONGEST_KEY: usize = 150;

/// Appends a value and the end of its last line. The first line's indentation has been written.
pub(crate) fn yaml(out: &mut String, value: &Value, indent: usize) {
    block(out, value, indent);
}

/// Appends an entry of the topmost map.
pub(crate) fn yaml_entry(out: &mut String, key: &str, value: Value) {
    if key.len() <= LONGEST_KEY {
        return block(out, &Value::single(key, value), 0);
    }
    out.push_str("? ");
    text(out, key, false);
    out.push_str("\n: ");
    block(out, &value, 2);
}

/// Appends a value whose first line has so much indentation.
pub(crate) fn json(out: &mut String, value: &Value, indent: usize) {
    flow(out, value, Some(indent), false);
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = String::new();
        flow(&mut out, self, None, false);
        f.write_str(&out)
    }
}

fn fits_a_line(value: &Value) -> bool {
    match value {
        Value::Map(entries) => entries.is_empty(),
        _ => value.parts().all(|part| part.depth() == 0),
    }
}

fn is_block(value: &Value) -> bool {
    !fits_a_line(value)
        && !matches!(value, Value::Map(entries) if entries.iter().any(|(key, _)| key.len() > LONGEST_KEY))
}

/// The first line's indentation has been written.
fn block(out: &mut String, value: &Value, indent: usize) {
    if !is_block(value) {
        flow(out, value, None, true);
        return out.push('\n');
    }
    for (position, part) in value.parts().enumerate() {
        out.extend(std::iter::repeat_n(' ', if position == 0 { 0 } else { indent }));
        match value {
            Value::Map(entries) => {
                text(out, &entries[position].0, true);
                out.push(':');
                if is_block(part) { new_line(out, indent + 2) } else { out.push(' ') }
            }
            _ => out.push_str("- "),
        }
        block(out, part, indent + 2);
    }
}

fn new_line(out: &mut String, indent: usize) {
    out.push('\n');
    out.extend(std::iter::repeat_n(' ', indent));
}

/// Without `indent`, all on one line.
fn flow(out: &mut String, value: &Value, indent: Option<usize>, is_yaml: bool) {
    let brackets = match value {
        Value::List(_) => ['[', ']'],
        Value::Map(_) => ['{', '}'],
        Value::Text(string) => return text(out, string, is_yaml),
        Value::Number(number) if !is_yaml => return out.push_str(&number.as_json()),
        _ => return out.push_str(value.spelling().unwrap_or("null")),
    };
    let indent = indent.filter(|_| !fits_a_line(value));
    out.push(brackets[0]);
    for (position, part) in value.parts().enumerate() {
        out.push_str(if position == 0 {
            ""
        } else if indent.is_some() {
            ","
        } else {
            ", "
        });
        indent.inspect(|indent| new_line(out, indent + 2));
        if let Value::Map(entries) = value {
            text(out, &entries[position].0, false);
            out.push_str(": ");
        }
        flow(out, part, indent.map(|indent| indent + 2), is_yaml);
    }
    indent.inspect(|&indent| new_line(out, indent));
    out.push(brackets[1]);
}

/// Whether every reader of YAML, also of its version 1.1, takes it for this text without quotes.
fn is_plain(text: &str) -> bool {
    const OTHER_MEANINGS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && !text.ends_with(' ')
        && text.chars().all(|it| it.is_alphanumeric() || " _-./\\@<>()".contains(it))
        && !OTHER_MEANINGS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn text(out: &mut String, text: &str, may_be_plain: bool) {
    if may_be_plain && is_plain(text) {
        return out.push_str(text);
    }
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            '\0'..='\x1f'
            | '\x7f'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                _ = write!(out, "\\u{:04x}", u32::from(character));
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}
