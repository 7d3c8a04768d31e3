//! Reading YAML 1.2, of which JSON is a part, with the line of every value.
//!
//! The parser gives events, and the tree is built here on a stack, within stated limits.

use std::borrow::Cow;
use std::str::FromStr;

use rustc_hash::{FxHashMap, FxHashSet};
use saphyr_parser::{Event, Parser, ScalarStyle, Tag};

use super::refuse;
use crate::base::fields::{Fields, Number, Value};
use crate::base::{Error, Result, quoted};

const MOST_BYTES: usize = 1 << 30;
pub(super) const MOST_DEPTH: usize = 100;
/// How many values anchors and aliases may copy.
const MOST_COPIED: usize = 1 << 22;

/// The line on which a value begins, and those of its parts. 0 stands for none.
#[derive(Clone, Debug, Default)]
pub(super) struct Lines {
    pub(super) line: u32,
    parts: Vec<Lines>,
}

#[derive(Clone, Debug, Default, Fields)]
pub(super) struct Node {
    pub(super) value: Value,
    #[field(cache)]
    pub(super) lines: Lines,
}

impl Node {
    /// A value that is all on one line.
    pub(super) fn at(line: u32, value: Value) -> Self {
        Self { value, lines: Lines { line, parts: Vec::new() } }
    }

    pub(super) fn line(&self) -> u32 {
        self.lines.line
    }

    /// The line of the part at a path, or of as much of the path as there is.
    pub(super) fn line_of(&self, path: &[String]) -> u32 {
        let (mut value, mut lines) = (&self.value, &self.lines);
        for step in path {
            let Some(at) = value.position(step).filter(|&at| at < lines.parts.len()) else { break };
            (value, lines) = (value.part(at), &lines.parts[at]);
        }
        lines.line
    }

    pub(super) fn expected(&self, what: &str) -> String {
        format!("expected {what}, found {}", self.value.summary())
    }

    fn zip<T>(lines: Lines, parts: Vec<T>) -> impl Iterator<Item = (T, Lines)> {
        let own = Lines { line: lines.line, parts: Vec::new() };
        parts.into_iter().zip(lines.parts.into_iter().chain(std::iter::repeat(own)))
    }

    /// A list's items. Null has none.
    pub(super) fn into_items(self, what: &str) -> Result<Vec<Self>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::List(items) => Ok(Self::zip(self.lines, items)
                .map(|(value, lines)| Self { value, lines })
                .collect()),
            _ => Err(refuse(self.line(), self.expected(what))),
        }
    }

    pub(super) fn into_entries(self, what: &str) -> Result<Vec<(String, Self)>> {
        match self.value {
            Value::Map(entries) => Ok(Self::zip(self.lines, entries)
                .map(|((name, value), lines)| (name, Self { value, lines }))
                .collect()),
            _ => Err(refuse(self.line(), self.expected(what))),
        }
    }
}

impl FromStr for Value {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map(|node| node.value)
    }
}

/// The text of a file in UTF-8 or UTF-16. No other encoding is guessed at.
pub(super) fn decode(bytes: &[u8]) -> Result<String> {
    let decoded = throng_common::text::decode(bytes.into());
    let is_utf16 = decoded.encoding.starts_with("UTF-16");
    // A shell's `echo >> FILE` leaves half a character at the end of UTF-16.
    if is_utf16 && let Some(whole) = bytes.split_last().filter(|_| bytes.len() % 2 == 1) {
        return decode(whole.1);
    }
    let is_accented = |line: &str| !line.is_ascii();
    let line = match decoded.damaged_line {
        Some(_) if is_utf16 => return Err(refuse(0, "the file begins as UTF-16 text, but is not")),
        Some(line) => line,
        None if decoded.is_guess() => 1 + decoded.text.lines().position(is_accented).unwrap_or(0),
        None => return Ok(decoded.text),
    };
    Err(refuse(line as u32, "this is not UTF-8 text; save the file as UTF-8"))
}

pub(super) fn parse(text: &str) -> Result<Node> {
    if text.len() > MOST_BYTES {
        return Err(refuse(
            0,
            "the text is over the limit of 1 GiB; a checkpoint suits a world of this size",
        ));
    } else if let Some(at) = text.find('\0') {
        return Err(refuse(text[..=at].lines().count() as u32, "a zero byte; this is not text"));
    }
    let (text, mut tree) = (join_surrogates(text.trim_start_matches('\u{feff}')), Tree::default());
    for event in Parser::new_from_str(&text) {
        let (event, span) = event.map_err(|it| {
            refuse(it.marker().line() as u32, format!("not valid YAML or JSON: {}", it.info()))
        })?;
        let line = span.start.line() as u32;
        tree.take(event, line).map_err(|cause| refuse(line, cause))?;
    }
    let root = tree.root.unwrap_or_default();
    check_keys(&root.value, &root.lines).map(|()| root)
}

/// JSON escapes a character beyond 16 bits as two halves, and YAML as one number.
fn join_surrogates(text: &str) -> Cow<'_, str> {
    if !text.trim_start().starts_with(['{', '[', '"']) || !text.contains("\\u") {
        return text.into();
    }
    let half = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut joined, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(at) = rest.find('\\') {
        joined.push_str(&rest[..at]);
        rest = &rest[at..];
        let pair = half(rest)
            .zip(rest.get(6..).and_then(half))
            .and_then(|(high, low)| char::decode_utf16([high, low]).next()?.ok());
        let whole = pair.filter(|whole| whole.len_utf16() == 2);
        let len = if whole.is_some() { 12 } else { 1 + usize::from(rest.starts_with("\\\\")) };
        joined.push_str(
            &whole
                .map_or_else(|| rest[..len].into(), |whole| format!("\\U{:08x}", u32::from(whole))),
        );
        rest = &rest[len..];
    }
    (joined + rest).into()
}

#[derive(Default)]
struct Tree {
    open: Vec<Open>,
    anchors: FxHashMap<usize, Node>,
    copied: usize,
    root: Option<Node>,
}

/// A list or a map that has begun.
struct Open {
    node: Node,
    anchor: usize,
    /// In a map: the key whose value is next, with its line; `None` for the merge key, `<<`.
    key: Option<(Option<String>, u32)>,
    merged: Vec<Node>,
}

impl Tree {
    fn take(&mut self, event: Event<'_>, line: u32) -> Result<(), String> {
        let mut open = |value, anchor, tag: Option<Cow<'_, Tag>>| {
            check(tag.as_deref())?;
            self.open.push(Open {
                node: Node::at(line, value),
                anchor,
                key: None,
                merged: Vec::new(),
            });
            check_depth(self.open.len())
        };
        match event {
            Event::SequenceStart(anchor, tag) => open(Value::List(Vec::new()), anchor, tag),
            Event::MappingStart(anchor, tag) => open(Value::Map(Vec::new()), anchor, tag),
            Event::SequenceEnd | Event::MappingEnd => {
                let closed = self.open.pop().ok_or("the end of nothing")?;
                let anchor = closed.anchor;
                self.add(closed.finish(), anchor)
            }
            Event::Scalar(text, style, anchor, tag) => {
                check(tag.as_deref())?;
                let is_plain =
                    style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str");
                match self.open.last_mut().filter(|open| open.awaits_key()) {
                    Some(open) => {
                        open.key = Some(((!is_plain || text != "<<").then(|| text.into()), line))
                    }
                    None => self.add(
                        Node::at(
                            line,
                            if is_plain { scalar(&text) } else { Value::Text(text.into()) },
                        ),
                        anchor,
                    )?,
                }
                Ok(())
            }
            Event::Alias(anchor) => {
                let value = &self
                    .anchors
                    .get(&anchor)
                    .ok_or("an alias lies within its own anchor, or names a key")?
                    .value;
                self.copied += value.weight();
                check_depth(self.open.len() + value.depth())?;
                self.add(Node::at(line, value.clone()), 0)
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, mut node: Node, anchor: usize) -> Result<(), String> {
        if anchor != 0 {
            self.copied += node.value.weight();
            self.anchors.insert(anchor, node.clone());
        }
        if self.copied > MOST_COPIED {
            return Err(format!(
                "anchors and aliases copy more than the limit of {MOST_COPIED} values"
            ));
        }
        let Some(open) = self.open.last_mut() else {
            // A `---` at the end begins an empty document.
            let earlier = (node.value != Value::Null).then(|| self.root.replace(node)).flatten();
            return earlier.map_or(Ok(()), |_| {
                Err("a second document ends here; a file holds one scene".into())
            });
        };
        match (&mut open.node.value, open.key.take()) {
            (Value::List(items), _) => items.push(node.value),
            (Value::Map(entries), Some((Some(key), line))) => {
                node.lines.line = line;
                entries.push((key, node.value));
            }
            (_, Some((None, _))) => {
                let maps = if let Value::List(maps) = node.value { maps } else { vec![node.value] };
                let all_maps = maps.iter().all(|map| matches!(map, Value::Map(_)));
                open.merged.extend(maps.into_iter().map(|map| Node::at(node.lines.line, map)));
                return all_maps.then_some(()).ok_or("`<<` merges only maps".into());
            }
            _ => return Err("a key must be a name or a number".into()),
        }
        open.node.lines.parts.push(node.lines);
        Ok(())
    }
}

impl Open {
    fn awaits_key(&self) -> bool {
        matches!(self.node.value, Value::Map(_)) && self.key.is_none()
    }

    fn finish(mut self) -> Node {
        if let Value::Map(entries) = &mut self.node.value
            && !self.merged.is_empty()
        {
            let mut taken: FxHashSet<String> = entries.iter().map(|(key, _)| key.clone()).collect();
            let merged = self
                .merged
                .into_iter()
                .flat_map(|map| map.into_entries("a map").unwrap_or_default());
            for (key, node) in merged.filter(|(key, _)| taken.insert(key.clone())) {
                entries.push((key, node.value));
                self.node.lines.parts.push(node.lines);
            }
        }
        self.node
    }
}

pub(super) fn check_depth(depth: usize) -> Result<(), String> {
    match depth > MOST_DEPTH {
        true => Err(format!("lists and maps are nested beyond the limit of {MOST_DEPTH} levels")),
        false => Ok(()),
    }
}

/// A map must not have a key twice, since one of the values would be lost.
fn check_keys(value: &Value, lines: &Lines) -> Result<()> {
    if let Value::Map(entries) = value {
        let mut seen = FxHashSet::default();
        if let Some(at) = entries.iter().position(|(key, _)| !seen.insert(key)) {
            let line = lines.parts.get(at).unwrap_or(lines).line;
            return Err(refuse(
                line,
                format!("the key {} stands twice in one map", quoted(&entries[at].0)),
            ));
        }
    }
    value.parts().zip(&lines.parts).try_for_each(|(value, lines)| check_keys(value, lines))
}

fn check(tag: Option<&Tag>) -> Result<(), String> {
    let is_known = |tag: &Tag| {
        tag.is_yaml_core_schema()
            && ["str", "int", "float", "bool", "null", "seq", "map"].contains(&&*tag.suffix)
    };
    tag.filter(|tag| !is_known(tag))
        .map_or(Ok(()), |tag| Err(format!("the tag {} is not supported", quoted(&tag.to_string()))))
}

/// What an unquoted scalar stands for. `True` and `NULL` stay text, so that a name keeps its letters.
fn scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" => Value::Null,
        "true" | "false" => Value::Bool(text == "true"),
        _ => Number::parse(text).map_or_else(|| text.into(), Value::Number),
    }
}
