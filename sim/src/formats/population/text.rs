//! The rows of a table in text, as often as they are asked for.

use std::path::Path;

use super::Fault;
use super::columns::KnownColumns;
use crate::io::pieces::{Stop, Text};
use crate::io::sheet::{Row, Sheet};
use crate::io::text::{self, Input, Remark};

pub(super) struct TextTable {
    text: Text,
    pub(super) sheet: Sheet,
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::NotPlain => Self::NotPlain,
            Stop::Fault(fault) => fault.into(),
        }
    }
}

impl TextTable {
    /// Its methods may fail with [`Fault::NotPlain`]. The file is then to be [held](Self::hold).
    pub(super) fn open(path: &Path, known: &KnownColumns) -> Result<Self, Fault> {
        Self::new(Text::File(path.into()), known)
    }

    pub(super) fn hold(
        input: Input,
        known: &KnownColumns,
        notes: &mut Vec<Remark>,
    ) -> Result<Self, Fault> {
        Self::new(Text::Held(text::read(input, notes)?), known)
    }

    fn new(text: Text, known: &KnownColumns) -> Result<Self, Fault> {
        let cause = "expected a header that names components' fields, such as `Position.x`";
        let sheet = Sheet::find(&text.top()?, |name| known.knows(name));
        Ok(Self { sheet: sheet.ok_or_else(|| Remark::on_file(cause))?, text })
    }

    /// Shows `visit` each row, with at least a cell for each name. Comments and repeated headers are left out.
    pub(super) fn for_each_row(
        &self,
        visit: &mut dyn FnMut(&Row) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (mut count, mut next_piece) = (0, self.text.pieces()?);
        self.sheet.for_each_row(
            || Ok(next_piece()?),
            |row| {
                let Some(row) = self.sheet.data(row, count + 1)? else { return Ok(()) };
                count += 1;
                visit(&row)
            },
        )
    }
}
