//! From the lines of an edge list to its ids and edges, with a note on whatever may have been misread.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexMap;

use super::header::{self, Layout};
use super::id::{self, is_number};
use super::lines::{Line, lines};
use super::separator::Separator;
use super::splitter::Splitter;
use super::{Fields, Remark};
use crate::io::words::quoted;

/// How many lines decide the separator and the header.
pub(super) const SAMPLE: usize = 1000;
const LONGEST_LINE: usize = 1_000_000;

/// Openings of other formats for networks, whose lines would pass for pairs of names.
const OTHER_FORMATS: &[(&str, &[&str])] = &[
    ("XML or HTML", &["<?xml", "<graphml", "<gexf", "<!doctype", "<html"]),
    ("JSON", &["{\"", "[{", "[[", "{\n", "[\n"]),
    ("GML", &["graph [", "graph\n", "creator \""]),
    ("Graphviz", &["digraph ", "strict graph ", "strict digraph ", "graph {", "graph g {"]),
    ("Pajek", &["*vertices", "*network"]),
    ("a Git LFS pointer", &["version https://git-lfs"]),
];

/// Ids in the order met, and edges as positions in that list.
pub(super) struct EdgeList<'a> {
    pub(super) ids: Vec<Cow<'a, str>>,
    pub(super) edges: Vec<[u32; 2]>,
}

pub(super) fn read<'a>(text: &'a str, notes: &mut Vec<Remark>) -> Result<EdgeList<'a>, Remark> {
    let empty = || Remark::on_file("there are no edges in this file");
    let first = lines(text).next().ok_or_else(empty)?;
    refuse_other_formats(&first)?;
    let declared = Separator::declared(&first)?;
    // Matrix Market gives the size of the matrix before its entries.
    let preamble = usize::from(declared.is_some() || text.starts_with("%%MatrixMarket"));
    let sample = lines(text).skip(preamble).take(SAMPLE).map(within_limit);
    let sample = sample.collect::<Result<Vec<_>, _>>()?;
    let separator = declared.unwrap_or_else(|| Separator::detect(&sample, notes));
    let layout = header::layout(&sample, separator, notes);
    let body = lines(text).skip(preamble + layout.skipped);

    let mut reader = Reader::new(separator, layout, &sample, text.len());
    let mut fields = Vec::new();
    for line in body {
        let line = within_limit(line)?;
        reader.add(&line, &mut fields).map_err(|cause| Remark::on_line(line.number, cause))?;
    }
    if reader.edges.is_empty() {
        return Err(empty());
    }
    notes.extend(reader.names_among_numbers()?);
    notes.extend(reader.possible_header().or_else(|| reader.possible_header_of_numbers()));
    notes.extend(reader.look_alikes());
    notes.extend(reader.ids_like_comments(text));
    notes.extend([reader.ignored, reader.stray, reader.respelled].into_iter().flatten());
    Ok(EdgeList { ids: reader.ids.into_keys().collect(), edges: reader.edges })
}

fn within_limit(line: Line) -> Result<Line, Remark> {
    let too_long = || Remark::on_line(line.number, "this line is longer than 1 MB");
    Some(line).filter(|line| line.text.len() <= LONGEST_LINE).ok_or_else(too_long)
}

fn refuse_other_formats(first: &Line) -> Result<(), Remark> {
    let opening = first.text.trim().chars().take(40).collect::<String>().to_lowercase() + "\n";
    let opens = |openings: &[&str]| openings.iter().any(|start| opening.starts_with(start));
    match OTHER_FORMATS.iter().find(|(_, openings)| opens(openings)) {
        Some((format, _)) => {
            let cause = format!("this is {format}, not an edge list with two node ids a line");
            Err(Remark::on_line(first.number, cause))
        }
        None => Ok(()),
    }
}

struct Reader<'a> {
    splitter: Splitter,
    layout: Layout<'a>,
    /// How many fields a line usually fills.
    width: usize,
    /// Separators that no id in the sample holds, and at which a stray line may be split.
    fallbacks: Vec<Splitter>,
    /// Each id, with the line that has it first.
    ids: IndexMap<Cow<'a, str>, usize>,
    /// The nodes of small plain numbers, which most files have, without the cache misses of a map.
    by_number: Vec<Option<u32>>,
    edges: Vec<[u32; 2]>,
    // Notes that are given once, at the first line that calls for them.
    ignored: Option<Remark>,
    stray: Option<Remark>,
    respelled: Option<Remark>,
}

impl<'a> Reader<'a> {
    fn new(separator: Separator, layout: Layout<'a>, sample: &[Line<'a>], bytes: usize) -> Self {
        let mut splitter = Splitter::new(separator);
        let rows = sample[layout.skipped..].iter().map(|line| splitter.fields(line));
        let rows: Vec<_> = rows.filter(|row| row.len() >= 2).collect();
        let mut widths: Vec<_> = rows.iter().map(filled).collect();
        widths.sort_unstable();
        let ids = || rows.iter().flat_map(|row| layout.columns.iter().filter_map(|&c| row.get(c)));
        let is_fallback = |other: &Separator| {
            *other != separator && !ids().any(|id| id.contains(|letter| other.matches(letter)))
        };
        Self {
            splitter,
            width: widths.get(widths.len() / 2).map_or(2, |&width| width.max(2)),
            fallbacks: Separator::ALL.into_iter().filter(is_fallback).map(Splitter::new).collect(),
            layout,
            ids: IndexMap::new(),
            by_number: vec![None; bytes / 8],
            edges: Vec::new(),
            ignored: None,
            stray: None,
            respelled: None,
        }
    }

    fn add(&mut self, line: &Line<'a>, fields: &mut Fields<'a>) -> Result<(), String> {
        self.split(line, fields)?;
        if *fields == self.layout.header {
            return Ok(()); // Joined files repeat their header.
        }
        let columns = self.layout.columns;
        let [source, target] = match columns.map(|c| fields.get(c).filter(|id| !id.is_empty())) {
            [Some(source), Some(target)] => [source, target],
            [Some(id), None] | [None, Some(id)] => {
                return Err(format!("expected two node ids, found one ({})", quoted(id)));
            }
            [None, None] => {
                return Err(format!("expected two node ids, found none in {}", quoted(line.text)));
            }
        };
        if self.ignored.is_none() && filled(fields) > 2 {
            let [a, b] = columns.map(|column| column + 1);
            let (source, target) = (quoted(source), quoted(target));
            let note = format!(
                "columns {a} and {b} were read as node ids ({source} and {target}); further columns are ignored"
            );
            self.ignored = Some(Remark::on_line(line.number, note));
        }
        let edge = [self.node(source, line)?, self.node(target, line)?];
        self.edges.push(edge);
        Ok(())
    }

    /// Splits at the file's separator, or at another if the line lacks that.
    fn split(&mut self, line: &Line<'a>, fields: &mut Fields<'a>) -> Result<(), String> {
        let outcome = self.splitter.split(line, fields);
        // Several tabs in a row align a full line, but in a short line they mark a missing field.
        if self.splitter.separator == Separator::Tab
            && self.layout.columns == [0, 1]
            && filled(fields) >= self.width
        {
            fields.retain(|field| !field.is_empty());
        }
        let lacks_separator =
            outcome.is_err() || !line.text.contains(|c| self.splitter.separator.matches(c));
        if !lacks_separator {
            return outcome;
        }
        let mut others =
            self.fallbacks.iter_mut().map(|other| (other.separator, other.fields(line)));
        let Some((other, split)) = others.find(|(_, split)| split.len() >= 2) else {
            return outcome;
        };
        if self.stray.is_none() && !split[..2].iter().all(|id| is_number(id)) {
            let (text, usual) = (quoted(line.text), self.splitter.separator);
            let note = format!("{text} was split at {other}, though other lines have {usual}");
            self.stray = Some(Remark::on_line(line.number, note));
        }
        *fields = split;
        Ok(())
    }

    #[expect(clippy::ptr_arg, reason = "a borrowed id is kept without copying it")]
    fn node(&mut self, written: &Cow<'a, str>, line: &Line) -> Result<u32, String> {
        let number = written.parse::<usize>().ok().filter(|_| !written.starts_with(['0', '+']));
        let shortcut = number.and_then(|number| self.by_number.get_mut(number));
        if let Some(&mut Some(node)) = shortcut {
            return Ok(node);
        }
        let id = match id::canonical(written)? {
            Cow::Borrowed(_) => written.clone(),
            Cow::Owned(id) => {
                if self.respelled.is_none() && is_number(&id) {
                    let note = format!(
                        "{} and its like were read as whole numbers ({id})",
                        quoted(written)
                    );
                    self.respelled = Some(Remark::on_line(line.number, note));
                }
                id.into()
            }
        };
        let entry = self.ids.entry(id);
        let node = entry.index() as u32;
        entry.or_insert(line.number);
        if let Some(shortcut) = shortcut {
            *shortcut = Some(node);
        }
        Ok(node)
    }

    /// A few names in a file of numbers are more likely a total, a gap or a slip than nodes.
    fn names_among_numbers(&self) -> Result<Option<Remark>, Remark> {
        let is_whole = |id: &str| is_number(id) && !id.contains('.');
        let names = || self.ids.iter().filter(|(id, _)| !is_whole(id));
        let is_numbered = 2 * names().count() <= self.ids.len();
        if let Some((id, &line)) = names().find(|(id, _)| id::means_missing(id)) {
            let remark = |verdict| Remark::on_line(line, format!("{} {verdict}", quoted(id)));
            return match is_numbered {
                true => Err(remark("marks a missing value, where a node id is expected")),
                false => Ok(Some(remark("was read as a node, though it may mark a missing value"))),
            };
        }
        Ok(names().next().filter(|_| is_numbered).map(|(id, &line)| {
            let note =
                format!("{} was read as a node, though most ids are whole numbers", quoted(id));
            Remark::on_line(line, note)
        }))
    }

    /// An edge that may be a header: one that reads like it, or a first line that joins nothing else.
    fn possible_header(&self) -> Option<Remark> {
        let id = |node: u32| self.ids.get_index(node as usize);
        let (first, rest) = self.edges.split_first()?;
        let is_apart = self.layout.skipped == 0
            && !rest.is_empty()
            && first.iter().all(|&node| id(node).is_some_and(|(id, _)| !is_number(id)))
            && !rest
                .iter()
                .any(|edge| edge != first && edge.iter().any(|node| first.contains(node)));
        let reads_like_one = |edge: &&[u32; 2]| {
            let ids = edge.iter().filter_map(|&node| Some(id(node)?.0.clone()));
            header::named_ends(&ids.collect()).is_some()
        };
        let edge =
            if is_apart { first } else { self.edges.iter().take(SAMPLE).find(reads_like_one)? };
        let ((a, a_line), (b, b_line)) = (id(edge[0])?, id(edge[1])?);
        let (a, b) = (quoted(a), quoted(b));
        let note = format!(
            "{a} and {b} were read as nodes; if they head the columns, start the line with #"
        );
        Some(Remark::on_line(*a_line.max(b_line), note))
    }

    /// A first edge that may be pandas's `0,1`, or the counts of nodes and edges.
    fn possible_header_of_numbers(&self) -> Option<Remark> {
        let (first, rest) = self.edges.split_first().filter(|_| self.layout.skipped == 0)?;
        let [(a, &line), (b, _)] =
            first.map(|node| self.ids.get_index(node as usize).expect("an id"));
        let alone = || first.iter().filter(|node| !rest.as_flattened().contains(node)).count();
        let has_room = |nodes: usize| nodes + alone() >= self.ids.len();
        let doubt = if b.parse() == Ok(rest.len()) && a.parse().is_ok_and(has_room) {
            "count the nodes and the edges"
        } else if [a, b] == ["0", "1"]
            && self.splitter.separator == Separator::Comma
            && alone() == 2
        {
            "head the columns"
        } else {
            return None;
        };
        let note =
            format!("{a} and {b} were read as nodes; if they {doubt}, start the line with #");
        (rest.len() > 2).then(|| Remark::on_line(line, note))
    }

    /// Two ids that differ only in capitals, spacing, punctuation or leading zeros.
    fn look_alikes(&self) -> Option<Remark> {
        let mut seen = HashMap::new();
        self.ids.iter().find_map(|(id, &line)| {
            let folded = Some(id::folded(id)).filter(|folded| folded != id)?;
            let plain = self.ids.get_key_value(&*folded);
            let (other, other_line) = plain.or(seen.insert(folded, (id, &self.ids[id])))?;
            let (id, other) = (quoted(id), quoted(other));
            let note = format!("{id} and {other} (line {other_line}) were read as different nodes");
            Some(Remark::on_line(line, note))
        })
    }

    /// Where ids look like `#rust`, a line that starts with one is lost as a comment.
    fn ids_like_comments(&self, text: &str) -> Option<Remark> {
        let (id, _) = self.ids.iter().find(|(id, _)| id.starts_with(['#', '%']))?;
        let starts_alike = |line: &str| {
            line.strip_prefix(&id[..1]).is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
        };
        let line = text.lines().position(starts_alike)? + 1;
        let note = format!(
            "this was skipped as a comment; if it starts with an id like {}, quote that",
            quoted(id)
        );
        Some(Remark::on_line(line, note))
    }
}

fn filled(fields: &Fields) -> usize {
    fields.iter().filter(|field| !field.is_empty()).count()
}
