//! Loading the next block's columns while a fused pass works on this one.
//!
//! The first system to touch a column of a block waits for memory, and the others leave the memory idle. So each
//! system asks for a part of the next block before it starts. Two blocks seldom fit the first-level cache, so the next goes
//! only into the second. That changes no result.

use super::node::{Body, Node};
use super::plan::MOST_FUSED;
use crate::access::{Mode, Place};
use crate::base::bits::BLOCK_ROWS;
use crate::base::{LINE_BYTES, prefetch_far};
use crate::storage::{Table, TableId};

const MOST_COLUMNS: usize = 12;
/// Of a wider component, a system may well read only some lines.
const WIDEST_CELL: usize = LINE_BYTES;
/// Columns of fewer bytes together stay in a core's own cache from step to step.
const LEAST_BYTES: usize = 2 << 20;
/// A power of two, so that taking a share of some lines needs no division.
const WHOLE: usize = 1 << 16;

/// What a pass reads in every row of one table.
pub(super) struct Ahead {
    table: TableId,
    /// Where each column starts, and the lines of one block of it.
    columns: [(*const u8, usize); MOST_COLUMNS],
    len: usize,
    /// Where each system's part of a block starts, and where the last ends, in shares of [`WHOLE`]. Only those that
    /// visit every row have a part.
    starts: [usize; MOST_FUSED + 1],
}

impl Ahead {
    pub(super) const NOTHING: Self = Self {
        table: TableId::NONE,
        columns: [(std::ptr::null(), 0); MOST_COLUMNS],
        len: 0,
        starts: [0; MOST_FUSED + 1],
    };

    /// Whether a pass may gain from it in this table.
    #[inline]
    pub(super) fn may_pay(nodes: &[Node], table: &Table) -> bool {
        nodes.len() > 1 && table.len() * MOST_COLUMNS * WIDEST_CELL >= LEAST_BYTES
    }

    /// The due `nodes` have begun.
    pub(super) fn turn_to(&mut self, nodes: &[Node], table: &Table) -> &Self {
        if self.table == table.id {
            return self;
        }
        *self = Self { table: table.id, ..Self::NOTHING };
        for (position, node) in nodes.iter().enumerate() {
            self.starts[position + 1] = self.starts[position];
            if !matches!(&node.body, Body::Rows(it, _) if node.due && it.visits_all_of(table)) {
                continue;
            }
            self.starts[position + 1] += 1;
            for claim in node.access.claims.iter().filter(|it| it.mode != Mode::ReadAny) {
                let Place::Column(component) = claim.place else { continue };
                let Some(column) = table.column(component) else { continue };
                self.add(column.buffer.start(), column.declaration.ops().layout.size());
            }
        }
        let lines: usize = self.columns.iter().map(|&(_, lines)| lines).sum();
        let parts = self.starts[nodes.len()];
        if parts < 2 || lines * LINE_BYTES * table.blocks() < LEAST_BYTES {
            self.len = 0;
        } else {
            self.starts[..=nodes.len()]
                .iter_mut()
                .for_each(|start| *start = *start * WHOLE / parts);
        }
        self
    }

    fn add(&mut self, start: *const u8, cell_bytes: usize) {
        let column = (start, cell_bytes * BLOCK_ROWS / LINE_BYTES);
        let is_new = !self.columns[..self.len].contains(&column);
        if is_new && (1..=WIDEST_CELL).contains(&cell_bytes) && self.len < MOST_COLUMNS {
            self.columns[self.len] = column;
            self.len += 1;
        }
    }

    /// Asks for the part of a block that falls to the system at this position. The block need not exist, and may be
    /// the next task's, which mostly runs on the same thread.
    #[inline]
    pub(super) fn load(&self, block: usize, position: usize) {
        let (from, to) = (self.starts[position], self.starts[position + 1]);
        for &(start, lines) in &self.columns[..self.len] {
            let line_of = |share| block * lines + lines * share / WHOLE;
            for line in line_of(from)..line_of(to) {
                prefetch_far(start.wrapping_add(line * LINE_BYTES));
            }
        }
    }
}
