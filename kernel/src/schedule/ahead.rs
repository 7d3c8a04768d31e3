//! Loading the next block's columns while a fused pass works on this one.
//!
//! The first system to touch a column of a block waits for memory, and the others leave the memory idle. So each
//! system asks for a part of the next block before it starts. That changes no result.

use super::node::{Body, Node};
use crate::access::{Mode, Place};
use crate::base::bits::BLOCK_ROWS;
use crate::base::{LINE_BYTES, prefetch};
use crate::storage::{Table, TableId};

const MOST_COLUMNS: usize = 12;
/// Of a wider component, a system may well read only some lines.
const WIDEST_CELL: usize = LINE_BYTES;
/// Columns of fewer bytes together stay in a core's own cache from step to step.
const LEAST_BYTES: usize = 2 << 20;

/// What a pass reads in every row of one table.
pub(super) struct Ahead {
    table: TableId,
    /// Where each column starts, and the lines of one block of it.
    columns: [(*const u8, usize); MOST_COLUMNS],
    len: usize,
    /// A bit for each system of the pass that visits every row.
    systems: u64,
}

impl Ahead {
    pub(super) const NOTHING: Self = Self {
        table: TableId::NONE,
        columns: [(std::ptr::null(), 0); MOST_COLUMNS],
        len: 0,
        systems: 0,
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
            if !matches!(&node.body, Body::Rows(it, _) if node.due && it.visits_all_of(table)) {
                continue;
            }
            self.systems |= 1 << position;
            for claim in node.access.claims.iter().filter(|it| it.mode != Mode::ReadAny) {
                let Place::Column(component) = claim.place else { continue };
                let Some(column) = table.column(component) else { continue };
                self.add(column.buffer.start(), column.declaration.ops().layout.size());
            }
        }
        let lines: usize = self.columns.iter().map(|&(_, lines)| lines).sum();
        if self.systems.count_ones() < 2 || lines * LINE_BYTES * table.blocks() < LEAST_BYTES {
            self.systems = 0;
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
        if self.systems >> position & 1 == 0 {
            return;
        }
        let part = (self.systems & !(!0 << position)).count_ones();
        let parts = self.systems.count_ones();
        for &(start, lines) in &self.columns[..self.len] {
            let line_of = |part| block * lines + (lines as u32 * part / parts) as usize;
            for line in line_of(part)..line_of(part + 1) {
                prefetch(start.wrapping_add(line * LINE_BYTES));
            }
        }
    }
}
