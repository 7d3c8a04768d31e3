//! Walking the rows of a query, on one thread or on all.
#![allow(unsafe_code)]

use std::ops::Range;
use std::slice;

use super::selection::Runs;
use super::{QueryData, Selection, Source};
use crate::parallel::{Threads, share};
use crate::storage::bits::{BLOCK_ROWS, BLOCK_WORDS};
use crate::storage::{Storage, Table, TableId};

/// A selection, and the storage for which it is up to date.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) storage: &'a Storage,
    pub(super) selection: &'a Selection,
}

impl<'a> Scope<'a> {
    #[inline]
    pub(super) fn source(self, table: &'a Table) -> Source<'a> {
        Source { storage: self.storage, table, include_disabled: self.selection.include_disabled }
    }

    /// Cuts the selected rows into pieces of whole blocks, and merges what `piece` makes of each.
    pub(super) fn reduce<T: Send>(
        self,
        piece: &(impl Fn(Source<'a>, Runs<'a>) -> T + Sync),
        merge: &(impl Fn(T, T) -> T + Sync),
    ) -> Option<T> {
        let tables = self.selection.candidates();
        let threads = Threads::of_current_pool();
        let blocks: usize = tables.iter().map(|&table| self.storage.table(table).blocks()).sum();
        Reduction {
            scope: self,
            threads,
            piece_blocks: blocks.div_ceil(threads.tasks()),
            piece,
            merge,
        }
        .tables(tables)
    }

    /// Deals the blocks out in order, a nearly equal share to each of `parts`.
    pub(super) fn deal<S: Send>(
        self,
        parts: &mut [S],
        piece: &(impl Fn(&mut S, Source<'a>, Runs<'a>) + Sync),
    ) {
        let tables = || self.selection.candidates().iter().map(|&table| self.storage.table(table));
        let (blocks, count) = (tables().map(Table::blocks).sum(), parts.len());
        let mut threads = Threads::of_current_pool();
        threads.parallel &= blocks > 1;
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
    P: Fn(Source<'a>, Runs<'a>) -> T + Sync,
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
pub(super) struct Spans<'a, D: QueryData> {
    scope: Scope<'a>,
    ids: D::Ids,
    tables: slice::Iter<'a, TableId>,
    current: Option<(D::Columns, Runs<'a>)>,
}

impl<'a, D: QueryData> Spans<'a, D> {
    #[inline]
    pub(super) fn new(scope: Scope<'a>, ids: D::Ids) -> Self {
        Self { scope, ids, tables: scope.selection.candidates().iter(), current: None }
    }
}

impl<'a, D: QueryData> Iterator for Spans<'a, D> {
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

/// The items of a [`Query`](crate::Query), in the order of their rows.
pub struct Iter<'a, D: QueryData> {
    spans: Spans<'a, D>,
    /// What is left of the current run.
    rows: Range<usize>,
}

impl<'a, D: QueryData> Iter<'a, D> {
    /// # Safety
    /// The caller holds `D`'s access to the selected rows for `'a`, and lends it to the iterator.
    #[inline]
    pub(super) unsafe fn new(scope: Scope<'a>, ids: D::Ids) -> Self {
        Self { spans: Spans::new(scope, ids), rows: 0..0 }
    }
}

impl<'a, D: QueryData> Iterator for Iter<'a, D> {
    type Item = D::Item<'a>;

    #[inline]
    fn next(&mut self) -> Option<D::Item<'a>> {
        if self.rows.is_empty() {
            (_, self.rows) = self.spans.next()?;
        }
        let (columns, row) = (self.spans.current.as_ref()?.0, self.rows.next()?);
        // SAFETY: `new`'s promise, and each selected row comes up once.
        unsafe {
            D::touch(columns, row..row + 1);
            Some(D::item(columns, row))
        }
    }

    #[inline]
    fn fold<B, F: FnMut(B, D::Item<'a>) -> B>(self, init: B, mut step: F) -> B {
        let begun = self.spans.current.as_ref().map(|&(columns, _)| (columns, self.rows));
        begun.into_iter().chain(self.spans).fold(init, |folded, (columns, rows)| {
            // SAFETY: as in `next`.
            unsafe {
                D::touch(columns, rows.clone());
                rows.fold(folded, |folded, row| step(folded, D::item(columns, row)))
            }
        })
    }
}
