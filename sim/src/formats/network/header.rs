//! Whether an edge list opens with a header row, and which columns hold the ids.
//!
//! `ann,bob` is an edge and `from,to` a header, though they have the same shape. A row is a header
//! only on evidence: it has words above columns of numbers, or words that name columns and are
//! unlike every id below them.

use std::borrow::Cow;

use super::lines::Line;
use super::plan::Sample;
use super::reading::Reading;
use super::separator::Separator;
use super::spelling::{is_number, means_missing};
use super::splitter::Splitter;
use super::{Fields, Remark};
use crate::io::words::quoted;

/// How many lines of title may stand above a header.
const MOST_TITLES: usize = 10;

const SOURCES: &[&str] = &["source", "src", "from", "start", "origin", "sender", "ego", "tail"];
const TARGETS: &[&str] = &[
    "target",
    "tgt",
    "dst",
    "dest",
    "destination",
    "to",
    "end",
    "receiver",
    "recipient",
    "alter",
    "head",
];
const NODES: &[&str] = &[
    "node",
    "vertex",
    "id",
    "name",
    "label",
    "person",
    "user",
    "agent",
    "actor",
    "author",
    "contact",
    "individual",
    "participant",
    "friend",
    "neighbor",
    "neighbour",
    "partner",
    "gene",
    "protein",
    "column",
    "col",
    "var",
    "v",
];

pub(super) const WEIGHTS: &[&str] = &["weight", "w", "value", "count", "rating", "score"];

pub(super) struct Layout {
    /// How many of the sample's lines come before the edges. The last of them is the header.
    pub(super) skipped: usize,
    /// Where the two ids are.
    pub(super) columns: [usize; 2],
    /// Whether the user or the header has said so.
    pub(super) is_settled: bool,
    /// The name of each column, if there is a header.
    pub(super) names: Fields<'static>,
}

/// `comment` is the last one above the sample, in which `--columns` may find its names.
pub(super) fn layout(
    sample: &Sample,
    comment: Option<&str>,
    reading: &Reading,
    notes: &mut Vec<Remark>,
) -> Result<Layout, Remark> {
    let Sample { lines, rows, .. } = sample;
    let given = |header: &Fields| reading.find_columns(header).transpose().map_err(Remark::on_file);
    let comment = comment.map(|it| Line { number: 0, text: it[1..].trim_start() });
    let comment = comment.map(|line| Splitter::new(sample.separator).fields(&line));
    let named = rows.iter().take(MOST_TITLES + 1).position(|row| reading.is_header(row));

    let (skipped, header, usual) = match (named, comment.filter(|it| reading.is_header(it))) {
        (Some(at), _) => (at + 1, rows[at].clone(), None),
        (None, Some(comment)) => (0, comment, None),
        (None, None) => {
            let numbered = if reading.has_names() { None } else { given(&Vec::new())? };
            let (skipped, usual) = guess(sample, numbered);
            (skipped, rows.get(skipped.saturating_sub(1)).cloned().unwrap_or_default(), Some(usual))
        }
    };
    let shift =
        usize::from(skipped > 0 && has_row_names(&header, &lines[skipped..], &rows[skipped..]));
    let (columns, is_settled) = match (given(&header)?, usual) {
        (Some(columns), _) => {
            (columns.map(|it| it + shift * usize::from(reading.has_names())), true)
        }
        (None, usual) => {
            let (columns, is_settled) = usual.expect("only --columns names a header");
            (columns.map(|column| column + shift), is_settled)
        }
    };

    let mut note = |at: usize, role| {
        let text = format!("{} was skipped as a {role}", quoted(lines[at].text));
        notes.push(Remark::on_line(lines[at].number, text));
    };
    if skipped > 1 {
        note(0, "title");
    }
    if skipped > 0 && named.is_none() && named_ends(&header).is_none() {
        note(skipped - 1, "header");
    }
    let names = header.iter().filter(|_| skipped > 0 || usual.is_none()).map(|it| it.to_string());
    let names = std::iter::repeat_n(String::new(), shift).chain(names).map(Cow::Owned).collect();
    Ok(Layout { skipped, columns, is_settled, names })
}

/// How many rows precede the edges, and what [`id_columns`] makes of the last of them.
fn guess(sample: &Sample, numbered: Option<[usize; 2]>) -> (usize, ([usize; 2], bool)) {
    let rows = &sample.rows;
    // A table need not start in a sheet's first column. Empty fields between tabs are indentation.
    let margins = rows.iter().filter_map(|row| row.iter().position(|field| !field.is_empty()));
    let margin = margins.min().filter(|_| sample.separator != Separator::Tab).unwrap_or(0);
    let (mut skipped, mut usual) = (0, ([margin, margin + 1], false));

    for (at, row) in rows.iter().enumerate().take(MOST_TITLES + 1) {
        let below: Vec<_> = rows[at + 1..].iter().filter(|&other| other != row).collect();
        let found = id_columns(row, margin);
        // A title such as `Contact survey` passes for a header, so the real one may still follow.
        let heads = |columns: [usize; 2]| {
            is_header(row, columns, &below) && (skipped == 0 || are_numbers(columns[0], &below))
        };
        if heads(found.0) || numbered.is_some_and(heads) {
            (skipped, usual) = (at + 1, found);
            if named_ends(row).is_some() {
                break;
            }
        } else if !may_be_title(row, margin, &below) {
            break;
        }
    }
    (skipped, usual)
}

/// The columns that `header` would name as the ends of an edge, and whether its words say so.
pub(super) fn id_columns(header: &Fields, margin: usize) -> ([usize; 2], bool) {
    // pandas and R write the row numbers first, in a column without a name.
    let has_index = header.get(margin).is_some_and(|name| name.is_empty() || name == "Unnamed: 0");
    let first = margin + usize::from(has_index);
    let paired = header.array_windows().position(|[a, b]| are_paired_names(a, b));
    // In `a,b,start,end` or `gene_a,gene_b,source,target`, the later pair describes the edge.
    let is_attribute = |&[source, target]: &[usize; 2]| {
        source.min(target) > first + 1
            && (paired == Some(first) || words(&header[source]) == ["start"])
    };
    let is_weight = |name: &Cow<str>| WEIGHTS.iter().any(|it| name.eq_ignore_ascii_case(it));
    match (named_ends(header).filter(|ends| !is_attribute(ends)), paired) {
        (Some(ends), _) => (ends, true),
        // R and Excel call the columns of any table `V1` or `Column1`.
        (None, Some(at)) => {
            let goes_on =
                header.get(at + 2).is_some_and(|next| are_paired_names(&header[at], next));
            ([at, at + 1], !goes_on)
        }
        (None, None) => ([first, first + 1], header.get(first + 2).is_some_and(is_weight)),
    }
}

/// `node1` and `node2`, `person_a` and `person_b`, or `i` and `j`.
fn are_paired_names(a: &str, b: &str) -> bool {
    let share_a_word =
        is_column_name(a) && is_column_name(b) && words(a).first() == words(b).first();
    (a != b && share_a_word) || matches!((a, b), ("i", "j") | ("u", "v"))
}

/// The columns that have names such as `source` and `target`.
pub(super) fn named_ends(row: &[Cow<str>]) -> Option<[usize; 2]> {
    let find = |ends: &[&str]| {
        let names_end = |name: &str| words(name).iter().any(|word| ends.contains(&word.as_str()));
        row.iter().position(|name| is_column_name(name) && names_end(name))
    };
    Some([find(SOURCES)?, find(TARGETS)?]).filter(|[source, target]| source != target)
}

fn is_header(row: &Fields, columns: [usize; 2], below: &[&Fields]) -> bool {
    if row.starts_with(&["".into(), "0".into(), "1".into()]) {
        return true; // pandas, with unnamed columns
    }
    let [Some(a), Some(b)] = columns.map(|column| row.get(column)) else { return false };
    let ids = || below.iter().flat_map(|row| columns.iter().filter_map(|&column| row.get(column)));
    if row.iter().zip(0..).all(|(name, position): (_, usize)| *name == position.to_string()) {
        // The same without its row numbers. Only above names is it known not to be an edge.
        return !below.is_empty() && !ids().any(|id| is_number(id));
    }
    if [a, b].iter().any(|name| name.is_empty() || is_number(name)) {
        return false;
    }
    if ids().any(|id| id == a || id == b) {
        return false;
    }
    let is_word_above_numbers = |column: usize| {
        let name = &row[column];
        !name.is_empty() && !is_number(name) && !means_missing(name) && are_numbers(column, below)
    };
    // `node1,node2` above `node3,node4` is an edge.
    let stems = [a, b].map(|name| words(name).into_iter().next());
    let has_similar_ids = || ids().any(|id| stems.contains(&words(id).into_iter().next()));
    (0..row.len()).any(is_word_above_numbers)
        || (is_column_name(a) && is_column_name(b) && !has_similar_ids())
}

/// Whether `row`, if a header follows it, can be skipped without losing an edge.
fn may_be_title(row: &Fields, margin: usize, below: &[&Fields]) -> bool {
    match row.get(margin..).unwrap_or_default() {
        [] => true,
        [only] => !is_number(only),
        [first, ..] => !is_number(first) && are_numbers(margin, below),
    }
}

/// Whether nearly all of `rows` have a number in `column`.
fn are_numbers(column: usize, rows: &[&Fields]) -> bool {
    let has_number = |row: &&&Fields| row.get(column).is_some_and(|field| is_number(field));
    let from_first =
        &rows[rows.iter().take(MOST_TITLES).take_while(|row| !has_number(row)).count()..];
    let numbers = from_first.iter().filter(has_number).count();
    numbers > 0 && 10 * numbers >= 9 * from_first.len() && 2 * numbers >= rows.len()
}

/// R's `write.table` starts each row with its quoted number, and leaves that out of the header.
fn has_row_names(header: &Fields, lines: &[Line], rows: &[Fields]) -> bool {
    rows.iter().all(|row| row.len() == header.len() + 1 && is_number(&row[0]))
        && !lines.is_empty()
        && lines.iter().zip(1..).all(|(line, row)| line.text.starts_with(&format!("\"{row}\"")))
}

/// `source`, `FromNodeId`, `person_a` or `V1`.
fn is_column_name(name: &str) -> bool {
    let is_known =
        |word: &String| [SOURCES, TARGETS, NODES].iter().any(|list| list.contains(&word.as_str()));
    let words = words(name);
    words.iter().any(is_known) && words.iter().all(|word| is_known(word) || word.len() == 1)
}

/// The words of `FromNodeId` or `from_node_1`, in lower case and without digits.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if !letter.is_alphabetic() || (letter.is_uppercase() && previous.is_lowercase()) {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase().filter(|letter| letter.is_alphabetic()));
        previous = letter;
    }
    spaced.split_whitespace().map(String::from).collect()
}
