//! Whether an edge list opens with a header row, and which columns hold the ids.
//!
//! `ann,bob` is an edge and `from,to` a header, though they have the same shape. A row is a header
//! only on evidence: it has words above columns of numbers, or words that name columns and are
//! unlike every id below them.

use super::id::{is_number, means_missing};
use super::lines::Line;
use super::separator::Separator;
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

pub(super) struct Layout<'a> {
    /// How many of the sample's lines come before the edges.
    pub(super) skipped: usize,
    /// The header row's fields; none without one.
    pub(super) header: Fields<'a>,
    /// Where the two ids are.
    pub(super) columns: [usize; 2],
}

pub(super) fn layout<'a>(
    sample: &[Line<'a>],
    separator: Separator,
    notes: &mut Vec<Remark>,
) -> Layout<'a> {
    let mut splitter = Splitter::new(separator);
    let rows: Vec<_> = sample.iter().map(|line| splitter.fields(line)).collect();
    // A table need not start in a sheet's first column. Empty fields between tabs are indentation.
    let margins = rows.iter().filter_map(|row| row.iter().position(|field| !field.is_empty()));
    let margin = margins.min().filter(|_| separator != Separator::Tab).unwrap_or(0);
    let mut layout = Layout { skipped: 0, header: Vec::new(), columns: [margin, margin + 1] };

    for (at, row) in rows.iter().enumerate().take(MOST_TITLES + 1) {
        let below: Vec<_> = rows[at + 1..].iter().filter(|&other| other != row).collect();
        let columns = id_columns(row, margin);
        // A title such as `Contact survey` passes for a header, so the real one may still follow.
        let is_first = layout.skipped == 0;
        if is_header(row, columns, &below) && (is_first || are_numbers(columns[0], &below)) {
            let shift = usize::from(has_row_names(row, &sample[at + 1..], &below));
            let columns = columns.map(|column| column + shift);
            layout = Layout { skipped: at + 1, header: row.clone(), columns };
        } else if !may_be_title(row, margin, &below) {
            break;
        }
        if named_ends(&layout.header).is_some() {
            break;
        }
    }

    if let Some(last) = layout.skipped.checked_sub(1) {
        if last > 0 {
            let note = format!("{} was skipped as a title", quoted(sample[0].text));
            notes.push(Remark::on_line(sample[0].number, note));
        }
        if named_ends(&layout.header).is_none() {
            let note = format!("{} was skipped as a header", quoted(sample[last].text));
            notes.push(Remark::on_line(sample[last].number, note));
        }
    }
    layout
}

/// The columns that `header` would name as the ends of an edge.
fn id_columns(header: &Fields, margin: usize) -> [usize; 2] {
    // pandas and R write the row numbers first, in a column without a name.
    let has_index = header.get(margin).is_some_and(|name| name.is_empty() || name == "Unnamed: 0");
    let first = margin + usize::from(has_index);
    let paired = header.array_windows().position(|[a, b]| are_paired_names(a, b));
    // In `a,b,start,end` or `gene_a,gene_b,source,target`, the later pair describes the edge.
    let is_attribute = |&[source, target]: &[usize; 2]| {
        source.min(target) > first + 1
            && (paired == Some(first) || words(&header[source]) == ["start"])
    };
    let at = paired.unwrap_or(first);
    named_ends(header).filter(|ends| !is_attribute(ends)).unwrap_or([at, at + 1])
}

/// `node1` and `node2`, `person_a` and `person_b`, or `i` and `j`.
fn are_paired_names(a: &str, b: &str) -> bool {
    let share_a_word =
        is_column_name(a) && is_column_name(b) && words(a).first() == words(b).first();
    (a != b && share_a_word) || matches!((a, b), ("i", "j") | ("u", "v"))
}

/// The columns that have names such as `source` and `target`.
pub(super) fn named_ends(row: &Fields) -> Option<[usize; 2]> {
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
fn has_row_names(header: &Fields, lines: &[Line], rows: &[&Fields]) -> bool {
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
