//! Reading YAML 1.2, of which JSON is a part, with the line of every value.
//!
//! The parser gives events, and the tree is built here on a stack, within stated limits.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::Read;
use std::rc::Rc;
use std::str::FromStr;

use rustc_hash::{FxHashMap, FxHashSet};
use saphyr_parser::{BufferedInput, Event, Parser, ScalarStyle, Tag};

use super::characters::{Characters, Progress};
use super::refuse;
use crate::base::fields::{Fields, Number, Value};
use crate::base::{Error, Result, quoted};

/// Of text whose values are in memory at one time.
pub(super) const MOST_BYTES: u64 = 1 << 30;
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
        parse(text.as_bytes()).map(|node| node.value)
    }
}

pub(super) fn parse(bytes: &[u8]) -> Result<Node> {
    if bytes.len() as u64 > MOST_BYTES {
        return Err(refuse(0, "the text is over the limit of 1 GiB; read it as a `SceneFile`"));
    }
    Document::new(Box::new(bytes), MOST_BYTES, Tree::default()).finish().map(|(root, _)| root)
}

/// A file that is being parsed.
pub(super) struct Document<'a> {
    events: Parser<'a, BufferedInput<Characters<'a>>>,
    progress: Rc<RefCell<Progress>>,
    tree: Tree,
    /// How many bytes had been read when the last item was given out.
    read_before: Option<u64>,
    /// The fault that it stopped at, to be told again.
    fault: Option<Error>,
}

impl<'a> Document<'a> {
    fn new(source: Box<dyn Read + 'a>, most_held: u64, tree: Tree) -> Self {
        let characters = Characters::new(source, most_held);
        let progress = characters.progress.clone();
        Self {
            events: Parser::new_from_iter(characters),
            progress,
            tree,
            read_before: None,
            fault: None,
        }
    }

    /// One that gives out the items of its list `Entities`, and does not keep them. A list that has an
    /// anchor, or comes from one, is kept whole.
    pub(super) fn in_items(source: Box<dyn Read + 'a>, most_held: u64) -> Self {
        Self::new(source, most_held, Tree { gives_items: true, ..Tree::default() })
    }

    /// `None` at the end of the file, and after a fault, which [`finish`](Self::finish) tells.
    pub(super) fn next_item(&mut self) -> Option<Node> {
        if self.fault.is_some() {
            return None;
        }
        let item = self.parse_item();
        let mut progress = self.progress.borrow_mut();
        let read = progress.bytes_read;
        progress.bytes_passed_on += read - self.read_before.replace(read).unwrap_or(read);
        progress.fault.take().map_or(item, Err).unwrap_or_else(|fault| {
            self.fault = Some(fault);
            None
        })
    }

    fn parse_item(&mut self) -> Result<Option<Node>> {
        for event in &mut self.events {
            let (event, span) = event.map_err(|it| {
                refuse(it.marker().line() as u32, format!("not valid YAML or JSON: {}", it.info()))
            })?;
            let line = span.start.line() as u32;
            self.tree.take(event, line).map_err(|cause| refuse(line, cause))?;
            if let Some(item) = self.tree.item.take() {
                return check_keys(&item.value, &item.lines).map(|()| Some(item));
            }
        }
        Ok(None)
    }

    /// The next item, where an earlier reading has found one.
    pub(super) fn known_item(&mut self) -> Result<Node> {
        self.next_item().ok_or_else(|| self.fault.take().unwrap_or_else(changed))
    }

    /// A top-level entry that came before the items.
    pub(super) fn entry_so_far(&self, key: &str) -> Option<Node> {
        let Node { value, lines } = &self.tree.open.first()?.node;
        let at = value.position(key)?;
        Some(Node { value: value.part(at).clone(), lines: lines.parts[at].clone() })
    }

    /// Reads to the end. Returns all that it has kept, and the file's checksum.
    pub(super) fn finish(mut self) -> Result<(Node, u64)> {
        while self.next_item().is_some() {}
        self.fault.map_or(Ok(()), Err)?;
        let root = self.tree.root.unwrap_or_default();
        check_keys(&root.value, &root.lines).map(|()| (root, self.progress.borrow().checksum))
    }
}

pub(super) fn changed() -> Error {
    refuse(0, "the file changed while it was being read")
}

#[derive(Default)]
struct Tree {
    open: Vec<Open>,
    anchors: FxHashMap<usize, Node>,
    copied: usize,
    root: Option<Node>,
    /// Whether each item of `Entities` goes to `item`, and not into its list.
    gives_items: bool,
    item: Option<Node>,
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
        if let [Open { key: Some((Some(key), _)), .. }, Open { node: list, anchor: 0, .. }] =
            &self.open[..]
            && self.gives_items
            && key == "Entities"
            && matches!(list.value, Value::List(_))
        {
            self.item = Some(node);
            return Ok(());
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
        let is_repeat = |&at: &usize| match entries.len() {
            ..=16 => entries[..at].iter().any(|(key, _)| *key == entries[at].0),
            _ => !seen.insert(&entries[at].0),
        };
        if let Some(at) = (0..entries.len()).find(is_repeat) {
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
