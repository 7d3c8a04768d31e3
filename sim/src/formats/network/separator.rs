//! What separates the columns of an edge list.
//!
//! Any separator can also be part of a field (`Ada Lovelace`, `Smith, J.`, `0,5`), so the choice is
//! made once for the file, from what each would make of a sample of its lines.

use std::collections::HashSet;
use std::fmt;

use super::Remark;
use super::lines::{Line, is_blank};
use super::spelling::is_number;
use super::splitter::Splitter;
use crate::io::words::quoted;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    Tab,
    Semicolon,
    Comma,
    /// Any run of white space.
    Space,
    Pipe,
}

impl Separator {
    /// From the least to the most likely to be part of a field.
    pub(super) const ALL: [Self; 5] =
        [Self::Tab, Self::Semicolon, Self::Comma, Self::Space, Self::Pipe];

    pub(super) fn matches(self, letter: char) -> bool {
        match self {
            Self::Tab => letter == '\t',
            Self::Semicolon => letter == ';',
            Self::Comma => letter == ',',
            Self::Space => is_blank(letter),
            Self::Pipe => letter == '|',
        }
    }

    /// Its byte, if it is one that CSV can have.
    pub(super) fn byte(self) -> Option<u8> {
        match self {
            Self::Tab => Some(b'\t'),
            Self::Semicolon => Some(b';'),
            Self::Comma => Some(b','),
            Self::Space => None,
            Self::Pipe => Some(b'|'),
        }
    }

    /// The separator that a first line such as `sep=;` names for Excel.
    pub(super) fn declared(line: &Line) -> Result<Option<Self>, Remark> {
        let text = line.text.trim_start_matches('"').to_lowercase();
        let Some(named) = text.strip_prefix("sep=") else { return Ok(None) };
        let found = Self::ALL.into_iter().find(|one| named.starts_with(|c| one.matches(c)));
        let cause = "columns must be separated by spaces, tabs, commas, semicolons or |";
        found.map(Some).ok_or_else(|| Remark::on_line(line.number, cause))
    }

    pub(super) fn detect(sample: &[Line], notes: &mut Vec<Remark>) -> Self {
        let trials = Self::ALL.map(|separator| Trial::new(separator, sample));
        let is_most = |lines: usize| 2 * lines >= sample.len();
        let best_by = |score: fn(&Trial) -> usize| {
            trials.iter().fold(&trials[0], |a, b| if score(b) > score(a) { b } else { a })
        };
        let numeric = best_by(|trial| trial.pairs_of_numbers);
        // `0|0|1` is one id if another separator makes edges that join up.
        let joins_up = |trial: &Trial| trial.separator != Self::Pipe && trial.in_both_columns > 0;
        let is_in_ids = numeric.separator == Self::Pipe && trials.iter().any(joins_up);
        if is_most(numeric.pairs_of_numbers) && !is_in_ids {
            return numeric.separator;
        }
        let mut fitting = trials.iter().filter(|trial| is_most(trial.pairs));
        let Some(first) = fitting.next() else { return best_by(|trial| trial.pairs).separator };
        // In `ann bob 0,5` the comma comes first, but only the spaces make edges that join up.
        match fitting
            .find(|other| first.in_both_columns == 0 && other.in_both_columns > other.ids / 4)
        {
            Some(other) => {
                let (chosen, rejected) = (other.separator, first.separator);
                let example = quoted(sample[sample.len() - 1].text);
                let note =
                    format!("lines such as {example} were split at {chosen}, not {rejected}");
                notes.push(Remark::on_file(note));
                chosen
            }
            None => first.separator,
        }
    }
}

impl fmt::Display for Separator {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Tab => "tabs",
            Self::Semicolon => "semicolons",
            Self::Comma => "commas",
            Self::Space => "spaces",
            Self::Pipe => "pipes",
        })
    }
}

/// What one separator makes of the sample.
struct Trial {
    separator: Separator,
    /// Lines with two fields or more.
    pairs: usize,
    pairs_of_numbers: usize,
    ids: usize,
    /// How many ids occur as a source and as a target.
    in_both_columns: usize,
}

impl Trial {
    fn new(separator: Separator, sample: &[Line]) -> Self {
        let (mut pairs, mut pairs_of_numbers) = (0, 0);
        let (mut sources, mut targets) = (HashSet::new(), HashSet::new());
        let mut splitter = Splitter::new(separator);
        for line in sample {
            let mut filled = splitter.fields(line).into_iter().filter(|field| !field.is_empty());
            if let (Some(source), Some(target)) = (filled.next(), filled.next())
                && source != "|"
                && target != "|"
            {
                pairs += 1;
                pairs_of_numbers += usize::from(is_number(&source) && is_number(&target));
                sources.insert(source);
                targets.insert(target);
            }
        }
        let in_both_columns = sources.intersection(&targets).count();
        let ids = sources.len() + targets.len() - in_both_columns;
        Self { separator, pairs, pairs_of_numbers, ids, in_both_columns }
    }
}
