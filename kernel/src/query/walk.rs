//! Walking the rows of a query, on one thread or on all.

use std::ops::Range;
use std::slice;

use super::{QueryData, TableRef};
use crate::access::{Runs, Selection};
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS};
use crate::base::{Threads, share};
use crate::storage::{Storage, Table, TableId};

/// A selection, and the storage for which it is up to date.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) storage: &'a Storage,
    pub(super) selection: &'a Selection,
}

impl<'a> Scope<'a> {
    #[inline]
    pub(super) fn source(self, table: &'a Table) -> TableRef<'a> {
        TableRef { storage: self.storage, table, include_disabled: self.selection.include_disabled }
    }

    /// Cuts the selected rows into pieces of whole blocks, and merges what `piece` makes of each.
    pub(super) fn reduce<T: Send>(
        self,
        piece: &(impl Fn(TableRef<'a>, Runs<'a>) -> T + Sync),
        merge: &(impl Fn(T, T) -> T + Sync),
    ) -> Option<T> {
        let tables = self.selection.candidates();
        let threads = Threads::of_current_pool();
        let blocks: usize = tables.iter().map(|&table| self.storage.table(table).blocks()).sum();
        Reduction {
            scope: self,
            threads,
            piece_blocks: blocks.div_ceil(threads.stateless_tasks(blocks)),
            piece,
            merge,
        }
        .tables(tables)
    }

    /// Shares the blocks out in order, a nearly equal share to each of `parts`.
    pub(super) fn share_out<S: Send>(
        self,
        parts: &mut [S],
        piece: &(impl Fn(&mut S, TableRef<'a>, Runs<'a>) + Sync),
    ) {
        let tables = || self.selection.candidates().iter().map(|&table| self.storage.table(table));
        let (blocks, count) = (tables().map(Table::blocks).sum(), parts.len());
        let threads = Threads::of_current_pool().only_if(blocks > 1);
        threads.for_each(parts, 0, &|number, part| {
            let Range { mut start, mut end } = share(blocks, number, count);
            for table in tables() {
                let rows = start * BLOCK_ROWS..table.len().min(end * BLOCK_ROWS);
                if !rows.is_empty() {
                    piece(part, self.source(table), self.selection.runs(table, rows));
                }
                [start, end] = [start, end].map(|block| block.saturating_sub(table.blocks()));
            }
        });
    }
}

struct Reduction<'a, P, M> {
    scope: Scope<'a>,
    threads: Threads,
    piece_blocks: usize,
    piece: P,
    merge: M,
}

impl<'a, T: Send, P, M> Reduction<'a, P, M>
where
    P: Fn(TableRef<'a>, Runs<'a>) -> T + Sync,
    M: Fn(T, T) -> T + Sync,
{
    fn tables(&self, tables: &[TableId]) -> Option<T> {
        match *tables {
            [] => None,
            [table] => {
                let table = self.scope.storage.table(table);
                self.blocks(table, 0..table.blocks())
            }
            _ => {
                let (left, right) = tables.split_at(tables.len() / 2);
                self.join(|| self.tables(left), || self.tables(right))
            }
        }
    }

    fn blocks(&self, table: &'a Table, Range { start, end }: Range<usize>) -> Option<T> {
        let selection = self.scope.selection;
        let start = selection.next_candidate_word(table, start * BLOCK_WORDS)? / BLOCK_WORDS;
        if end.saturating_sub(start) > self.piece_blocks {
            let middle = start.midpoint(end);
            return self
                .join(|| self.blocks(table, start..middle), || self.blocks(table, middle..end));
        }
        let rows = start * BLOCK_ROWS..table.len().min(end * BLOCK_ROWS);
        (start < end).then(|| (self.piece)(self.scope.source(table), selection.runs(table, rows)))
    }

    fn join(
        &self,
        left: impl FnOnce() -> Option<T> + Send,
        right: impl FnOnce() -> Option<T> + Send,
    ) -> Option<T> {
        let (left, right) = self.threads.join(left, right);
        left.into_iter().chain(right).reduce(&self.merge)
    }
}

/// The runs of selected rows in all tables, each with its table's columns.
pub(super) struct TableRuns<'a, D: QueryData> {
    scope: Scope<'a>,
    ids: D::Ids,
    tables: slice::Iter<'a, TableId>,
    pub(super) current: Option<(D::Columns, Runs<'a>)>,
}

impl<'a, D: QueryData> TableRuns<'a, D> {
    #[inline]
    pub(super) fn new(scope: Scope<'a>, ids: D::Ids) -> Self {
        Self { scope, ids, tables: scope.selection.candidates().iter(), current: None }
    }
}

impl<'a, D: QueryData> Iterator for TableRuns<'a, D> {
    type Item = (D::Columns, Range<usize>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some((columns, runs)) = &mut self.current
                && let Some(rows) = runs.next()
            {
                return Some((*columns, rows));
            }
            let table = self.scope.storage.table(*self.tables.next()?);
            let columns = D::columns(self.ids, self.scope.source(table));
            self.current = Some((columns, self.scope.selection.runs(table, 0..table.len())));
        }
    }
}
