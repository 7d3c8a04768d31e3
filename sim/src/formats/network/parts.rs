//! `--parts`: a table that says which nodes of a network belong together, as a partitioner has found.
//!
//! Every rank reads it a piece at a time, and looks up the nodes that it has. Invariant: each node has exactly one part.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use throng::{Key, Ranks};
use throng_common::numbers::grouped;

use super::load::agreed;
use super::{Network, spelling};
use crate::io::Result;
use crate::io::pieces::Text;
use crate::io::sheet::{Row, Sheet, unguarded};
use crate::io::text::Remark;
use crate::io::words::quoted;

/// What the two columns may be called.
const NAMES: [&[&str]; 2] = [&["node", "id", "vertex"], &["part", "partition", "block"]];

struct Table {
    text: Text,
    sheet: Sheet,
    /// Those of the node and of its part.
    columns: [usize; 2],
}

impl Network {
    /// Moves each node to the rank of its part, and makes that the owner of its key. It is collective.
    pub(super) fn in_parts(self, path: &Path) -> Result<Self> {
        let (ranks, mut notes) = (self.ranks.clone(), Vec::new());
        let table = agreed(Table::read(path, &ranks, &mut notes), path, &ranks)?;
        let (own, lines) = agreed(self.look_up(&table), path, &ranks)?;

        let either = |a: Vec<u64>, b: Vec<u64>| a.into_iter().zip(b).map(|(a, b)| a | b).collect();
        let known = ranks.reduce("the nodes that have a part", lines, either)?;
        let has = |line: usize| known[line / 64] >> (line % 64) & 1 == 1;
        let unknown = table.for_each_row(|line, id, _| match has(line) {
            true => Ok(()),
            false => Err(format!("the network has no node {}", quoted(id))),
        });
        unknown.map_err(|fault| fault.error(path))?;
        drop(table);
        let lacking = own.iter().position(Option::is_none).map(|at| self.ids.get(at as u32));
        let lack = |id| Remark::on_file(format!("the node {} has no part", quoted(id)));
        agreed(lacking.map_or(Ok(()), |id| Err(lack(id))), path, &ranks)?;

        let parts = self.parts_of_all(own.into_iter().flatten().collect())?;
        let mut network = self.moved(parts)?;
        notes.extend(network.note_on_cut()?);
        network.notes.extend(notes.iter().map(|note| note.note(path)));
        Ok(network)
    }

    /// The part of each of this rank's nodes, and a bit for each line that names one of them.
    fn look_up(&self, table: &Table) -> Result<(Vec<Option<u16>>, Vec<u64>), Remark> {
        let mut parts = vec![None; self.ids.len()];
        let mut lines = Vec::new();
        table.for_each_row(|line, id, part| {
            lines.resize(line / 64 + 1, 0);
            let Some(position) = self.ids.position(id) else { return Ok(()) };
            lines[line / 64] |= 1 << (line % 64);
            match parts[position as usize].replace(part) {
                Some(first) if first != part => {
                    Err(format!("the node {} is already in part {first}", quoted(id)))
                }
                _ => Ok(()),
            }
        })?;
        Ok((parts, lines))
    }

    /// By node, and numbered from 0 without gaps. It is collective.
    fn parts_of_all(&self, own: Vec<u16>) -> Result<Arc<[u16]>> {
        let all = self.ranks.gather("the parts", own)?;
        let in_use =
            Vec::from_iter(all.iter().flatten().fold(BTreeSet::new(), |mut set, &part| {
                set.insert(part);
                set
            }));
        let mut lists = Vec::from_iter(all.into_iter().map(Vec::into_iter));
        let part = |node: u32| {
            let given = lists[self.ranks.home(Key(node.into()))].next().expect("each has a part");
            in_use.partition_point(|&other| other < given) as u16
        };
        Ok((0..self.node_count).map(part).collect())
    }

    /// It is collective.
    fn note_on_cut(&self) -> Result<Option<Remark>> {
        let ends = self.lists.arcs(self.ids.len()).map(|(_, other, _)| Key(other.into()));
        let own = ends.filter(|&other| !self.ranks.owns(other)).count() as u64;
        let cut = self.ranks.reduce("the edges that are cut", own, |a, b| a + b)?;
        let cut = grouped(if self.reverse.is_some() { cut } else { cut / 2 });
        let note = format!("{cut} of the {} edges join two ranks", grouped(self.edge_count as u64));
        Ok(self.ranks.are_several().then(|| Remark::on_file(note)))
    }
}

impl Table {
    fn read(path: &Path, ranks: &Ranks, notes: &mut Vec<Remark>) -> Result<Self, Remark> {
        let text = Text::open(path, ranks.are_several(), notes)?;
        let is = |names: &[&str], cell: &str| names.iter().any(|it| it.eq_ignore_ascii_case(cell));
        let sheet = Sheet::find(&text.top()?, |cell| NAMES.iter().any(|names| is(names, cell)));
        let column = |sheet: &Sheet, names: &[&str]| {
            let at = |name| sheet.header.cells.iter().position(|cell| is(&[name], cell.trim()));
            names.iter().copied().find_map(at)
        };
        match sheet.map(|sheet| (NAMES.map(|names| column(&sheet, names)), sheet)) {
            Some(([Some(node), Some(part)], sheet)) => {
                Ok(Self { text, sheet, columns: [node, part] })
            }
            _ => Err(Remark::on_file("expected a header that names the columns `node` and `part`")),
        }
    }

    /// Shows `visit` each row's line, id and part.
    fn for_each_row(
        &self,
        mut visit: impl FnMut(usize, &str, u16) -> Result<(), String>,
    ) -> Result<(), Remark> {
        let (mut next_piece, mut number) = (self.text.pieces()?, 0);
        self.sheet.for_each_row(
            || Ok(next_piece()?),
            |row| {
                let Some(row) = self.sheet.data(row, number + 1)? else { return Ok(()) };
                number += 1;
                let Row { line, cells } = &*row;
                let [id, part] = self.columns.map(|column| cells[column].trim());
                let whole = spelling::canonical(part).ok().and_then(|part| part.parse().ok());
                let whole = whole.ok_or_else(|| {
                    format!(
                        "expected a part's number from 0 to {}, found {}",
                        u16::MAX,
                        quoted(part)
                    )
                });
                let visited =
                    whole.and_then(|it| visit(*line, &spelling::canonical(unguarded(id))?, it));
                visited.map_err(|cause| Remark::on_line(*line, cause))
            },
        )
    }
}
