//! What a user may say about a network's file, so that it need not be guessed.

use std::fmt;
use std::path::PathBuf;

use throng_common::digits::is_digits;

use super::Fields;
use crate::io::words::unknown;

/// How a file lays a network out: the command line's `--input-format`.
///
/// [`Options::input_format`](crate::Options::input_format) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputFormat {
    /// Each line has the two nodes of an edge.
    Edges,
    /// Each line has a node, and then all its neighbours.
    Adjacency,
    /// A square table with a row and a column for each node, in which any number but 0 is an edge.
    Matrix,
}

impl fmt::Display for InputFormat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Edges => "edges",
            Self::Adjacency => "adjacency",
            Self::Matrix => "matrix",
        })
    }
}

/// `--columns`, `--input-format` and `--parts`, and what the model asks for.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Reading {
    /// Each is a name in the header, or a number from 1.
    pub(crate) columns: Option<[String; 2]>,
    /// The same for what the edges carry.
    pub(crate) further_columns: Vec<String>,
    pub(crate) format: Option<InputFormat>,
    pub(crate) parts: Option<PathBuf>,
    pub(crate) is_directed: bool,
    /// Whether each edge leads both ways, also in a layer that is directed.
    pub(crate) is_symmetric: bool,
    /// What the model calls each number that an edge carries.
    pub(crate) wanted: Vec<&'static str>,
}

impl Reading {
    /// The options that were given, with their values.
    pub(crate) fn given(&self) -> impl Iterator<Item = (&'static str, String)> + use<> {
        let all = |ends: &[String; 2]| [ends, &self.further_columns[..]].concat().join(",");
        let columns = self.columns.as_ref().map(|ends| ("--columns", all(ends)));
        let format = self.format.map(|it| ("--input-format", it.to_string()));
        let parts = self.parts.as_ref().map(|it| ("--parts", it.display().to_string()));
        [columns, format, parts].into_iter().flatten()
    }

    /// Refuses what does not fit the model's edges.
    pub(super) fn check(&self) -> Result<(), String> {
        let (wanted, given) = (self.wanted.join(" and "), self.further_columns.len());
        match self.wanted.len() {
            0 if given > 0 => {
                Err("this model's edges carry nothing, so give --columns just two".into())
            }
            count if given > 0 && given != count => {
                Err(format!("--columns takes the two nodes, and then the edges' {wanted}"))
            }
            1.. if self.format == Some(InputFormat::Adjacency) => {
                Err(format!("an adjacency list cannot give the edges' {wanted}"))
            }
            2.. if self.format == Some(InputFormat::Matrix) => {
                Err(format!("a matrix cannot give the edges' {wanted}"))
            }
            _ => Ok(()),
        }
    }

    /// Whether `row` has every column that was given by name, and at least one was.
    pub(super) fn is_header(&self, row: &Fields) -> bool {
        self.has_names() && self.find_columns(row).is_some_and(|found| found.is_ok())
    }

    pub(super) fn has_names(&self) -> bool {
        self.columns.iter().flatten().any(|column| !is_digits(column))
    }

    /// Where the given columns are, from 0, in a file with this `header`.
    pub(super) fn find_columns(&self, header: &Fields) -> Option<Result<[usize; 2], String>> {
        let find = |column: &String| find_column(column, header);
        let [first, second] = self.columns.as_ref()?;
        let found = find(first).and_then(|first| match find(second)? {
            second if second == first => Err("it names one column twice".into()),
            second => Ok([first, second]),
        });
        Some(found.map_err(|cause| format!("--columns: {cause}")))
    }
}

/// Where a column is, from 0, that is given by its name or by its number from 1.
pub(super) fn find_column(column: &str, header: &Fields) -> Result<usize, String> {
    if is_digits(column) {
        let number = column.parse::<u32>().ok().and_then(|number| number.checked_sub(1));
        return number.map(|it| it as usize).ok_or("columns are numbered from 1".into());
    }
    let exact = header.iter().position(|name| name == column);
    let in_any_case = || header.iter().position(|it| it.to_lowercase() == column.to_lowercase());
    exact.or_else(in_any_case).ok_or_else(|| {
        let names = header.iter().map(|name| &**name).filter(|name| !name.is_empty());
        unknown("column", column, &Vec::from_iter(names.take(30)))
    })
}
