//! The rows that a query or a row system visits.
//!
//! Most tables are visited whole or not at all, and that is known without reading a bit. For the
//! others, the predicate is evaluated word by word, and only where there are changes if it needs them.

use std::ops::Range;

use super::predicate::{Extent, Predicate};
use crate::base::Entity;
use crate::base::bits::{BLOCK_WORDS, RowBits, and, mask_of, not, take_run};
use crate::storage::{Block, ChangeSet, Location, Storage, Table, TableId, ViewId};

pub struct Selection {
    predicate: Predicate,
    pub(crate) include_disabled: bool,
    views: Vec<ViewId>,
    /// For each table seen so far.
    fits: Vec<Fit>,
    /// The tables that can have a selected row.
    candidates: Vec<TableId>,
    /// The tables that have one of the views.
    watched: Vec<TableId>,
    /// Whether it is a query of a system that runs in turn.
    leaves_one_out: bool,
    /// The row whose turn it is then.
    left_out: Option<Location>,
}

/// How a selection applies to one table.
struct Fit {
    /// While nothing in the table is switched off, and otherwise.
    extents: [Extent; 2],
    /// What is left of the predicate in the first case.
    simplified: Predicate,
}

impl Selection {
    pub(crate) fn new(predicate: Predicate, include_disabled: bool) -> Self {
        let (mut views, fits, candidates, watched) = Default::default();
        predicate.collect_views(&mut views);
        let (leaves_one_out, left_out) = (false, None);
        Self {
            predicate,
            include_disabled,
            views,
            fits,
            candidates,
            watched,
            leaves_one_out,
            left_out,
        }
    }

    /// Makes a new selection ready for [`leave_out`](Self::leave_out).
    pub(super) fn leaving_one_out(self) -> Self {
        Self { leaves_one_out: true, ..self }
    }

    /// Hides one row, in place of the last.
    #[inline]
    pub(crate) fn leave_out(&mut self, row: Location) {
        assert!(self.leaves_one_out, "no table may count as selected whole");
        self.left_out = Some(row);
    }

    /// The same rows, whether they have changed or not.
    pub(crate) fn without_views(&self) -> Self {
        Self::new(self.predicate.without_views(), self.include_disabled)
    }

    /// Looks at the tables made since the last call. The other methods rely on it.
    #[inline]
    pub(crate) fn refresh(&mut self, storage: &Storage) {
        while let Some(table) = storage.tables.get(self.fits.len()) {
            self.add_table(table);
        }
    }

    #[cold]
    fn add_table(&mut self, table: &Table) {
        let most = if self.leaves_one_out { Extent::Part } else { Extent::Whole };
        let plain = self.predicate.extent(table, false).min(most);
        let switched = match self.include_disabled {
            true => plain,
            false => self.predicate.extent(table, true).min(Extent::Part),
        };
        self.fits
            .push(Fit { extents: [plain, switched], simplified: self.predicate.simplified(table) });
        if switched != Extent::Nothing {
            self.candidates.push(table.id);
        }
        if self.views_in(table).next().is_some() {
            self.watched.push(table.id);
        }
    }

    #[inline]
    pub(crate) fn candidates(&self) -> &[TableId] {
        &self.candidates
    }

    #[inline]
    pub(crate) fn extent(&self, table: &Table) -> Extent {
        self.fits[table.id.index()].extents[usize::from(table.any_switched_off())]
    }

    #[inline]
    fn heeds_switches(&self, table: &Table) -> bool {
        table.any_switched_off() && !self.include_disabled
    }

    /// The view whose marks are exactly the table's selected rows, as for a plain `Changed`.
    #[inline]
    fn sole_view<'a>(&self, table: &'a Table) -> Option<&'a ChangeSet> {
        match self.sole_condition(table)? {
            &Predicate::Marked(view) => table.view(view),
            _ => None,
        }
    }

    /// The table's selected rows, if one bitset tells, as for a state or the listeners to an event.
    /// Bits past the last row mean nothing.
    #[inline]
    pub(crate) fn sole_bits<'a>(&self, table: &'a Table) -> Option<RowBits<'a>> {
        self.sole_condition(table)?.sole_bits(table)
    }

    /// What is left of the predicate in a table, if nothing else limits its rows.
    #[inline]
    fn sole_condition(&self, table: &Table) -> Option<&Predicate> {
        let is_all = !self.heeds_switches(table) && !self.leaves_one_out;
        is_all.then(|| &self.fits[table.id.index()].simplified)
    }

    /// Whether the table's selected rows are just those that listen to an event.
    #[inline]
    pub(crate) fn takes_all_listeners(&self, table: &Table) -> bool {
        matches!(self.fits[table.id.index()].simplified, Predicate::Listens(_))
            && !table.any_switched_off()
    }

    /// The selected rows in `N` words of one block.
    pub(crate) fn words<const N: usize>(&self, table: &Table, first: usize) -> [u64; N] {
        match self.sole_condition(table).filter(|_| table.len() >= 64 * (first + N)) {
            Some(condition) => condition.words(table, first, false),
            None => self.limited_words(table, first),
        }
    }

    fn limited_words<const N: usize>(&self, table: &Table, first: usize) -> [u64; N] {
        let mut words = match self.heeds_switches(table) {
            true => and(self.predicate.words(table, first, true), not(table.disabled.words(first))),
            false => self.fits[table.id.index()].simplified.words(table, first, false),
        };
        if table.len() < 64 * (first + N) {
            (0..N).for_each(|word| words[word] &= mask_of(&(0..table.len()), first + word));
        }
        if let Some(at) = self.left_out.filter(|at| at.table == table.id)
            && let Some(word) = words.get_mut((at.row() / 64).wrapping_sub(first))
        {
            *word &= !(1 << (at.row() % 64));
        }
        words
    }

    #[inline]
    pub(crate) fn contains(&self, table: &Table, row: usize) -> bool {
        match self.extent(table) {
            Extent::Whole => true,
            Extent::Nothing => false,
            _ => self.words::<1>(table, row / 64)[0] >> (row % 64) & 1 != 0,
        }
    }

    /// The first word from `from` on that may hold a selected row.
    #[inline]
    pub(crate) fn next_candidate_word(&self, table: &Table, from: usize) -> Option<usize> {
        match self.extent(table) {
            Extent::Nothing => None,
            Extent::Marked => self.views_in(table).filter_map(|view| view.next_word(from)).min(),
            Extent::Part | Extent::Whole => Some(from),
        }
    }

    /// The first of `words` that holds selected rows, and those rows.
    fn next_word(&self, table: &Table, mut words: Range<usize>) -> Option<(usize, u64)> {
        loop {
            let word = self.next_candidate_word(table, words.start).filter(|&at| at < words.end)?;
            match self.words(table, word) {
                [0] => words.start = word + 1,
                [rows] => return Some((word, rows)),
            }
        }
    }

    /// The runs of selected rows among `rows`, which start at a block and end at one or with the table.
    #[inline]
    pub(crate) fn runs<'a>(&'a self, table: &'a Table, rows: Range<usize>) -> Runs<'a> {
        let (whole, words) = match self.extent(table) {
            Extent::Whole => (rows, 0..0),
            _ => (0..0, rows.start / 64..rows.end.div_ceil(64)),
        };
        Runs {
            selection: self,
            table,
            sole_view: self.sole_view(table),
            whole,
            words,
            rest_of_word: 0,
        }
    }

    pub(crate) fn entities<'a>(&'a self, storage: &'a Storage) -> impl Iterator<Item = Entity> {
        let tables = self.candidates.iter().map(|&table| storage.table(table));
        tables
            .flat_map(|table| {
                self.runs(table, 0..table.len()).flat_map(|run| &table.entities()[run])
            })
            .copied()
    }

    pub(crate) fn count(&self, storage: &Storage) -> usize {
        let count = |table: &Table| match self.sole_condition(table) {
            Some(&Predicate::Marked(view)) => table.view(view).map_or(0, ChangeSet::count),
            Some(&Predicate::InState(component, states)) => {
                table.column(component).map_or(0, |column| column.states.count(states))
            }
            _ => self.runs(table, 0..table.len()).map(|run| run.len()).sum(),
        };
        self.candidates.iter().map(|&table| count(storage.table(table))).sum()
    }

    #[inline]
    fn views_in<'a>(&self, table: &'a Table) -> impl Iterator<Item = &'a ChangeSet> {
        self.views.iter().filter_map(|&view| table.view(view))
    }

    /// Calls `visit` with the blocks in which a view has marks, selected or not, some more than once.
    #[inline]
    pub(crate) fn for_each_marked_block(&self, storage: &Storage, mut visit: impl FnMut(Block)) {
        for &table in &self.watched {
            for index in self.views_in(storage.table(table)).flat_map(ChangeSet::blocks) {
                visit(Block { table, index: index as u32 });
            }
        }
    }

    /// Counts the marks in some blocks as seen.
    #[inline]
    pub(crate) fn consume(&self, table: &Table, blocks: Range<usize>) {
        self.views.iter().for_each(|&view| self.consume_blocks(table, view, blocks.clone()));
    }

    /// Counts the marks of one row as seen.
    #[inline]
    pub(crate) fn consume_row(&self, table: &Table, row: usize) {
        self.views_in(table).for_each(|view| view.unmark(row));
    }

    /// Consumes every block, and ends the run.
    #[inline]
    pub(crate) fn consume_all(&self, storage: &Storage) {
        for table in self.watched.iter().map(|&table| storage.table(table)) {
            for &id in &self.views {
                if let Some(view) = table.view(id).filter(|it| it.may_have_marks()) {
                    self.consume_blocks(table, id, view.blocks());
                    view.tidy();
                }
            }
        }
    }

    /// The marks of disabled rows wait until those are enabled.
    fn consume_blocks(&self, table: &Table, id: ViewId, blocks: impl Iterator<Item = usize>) {
        let (Some(column), Some(view)) = (table.column(id.component), table.view(id)) else {
            return;
        };
        let disabled = |word| table.disabled.word(word) | column.disabled.word(word);
        match self.heeds_switches(table) {
            true => blocks.for_each(|block| view.retain_block(block, disabled)),
            false => blocks.for_each(|block| view.clear_block(block)),
        }
    }

    /// Ends a run in which blocks were consumed.
    #[inline]
    pub(crate) fn tidy(&self, storage: &Storage) {
        for &table in &self.watched {
            self.views_in(storage.table(table)).for_each(ChangeSet::tidy);
        }
    }

    /// The selected rows of a block.
    #[inline]
    pub(crate) fn block_words(&self, table: &Table, block: usize) -> [u64; BLOCK_WORDS] {
        self.words(table, block * BLOCK_WORDS)
    }
}

/// Unbroken runs of selected rows, in order.
pub(crate) struct Runs<'a> {
    selection: &'a Selection,
    table: &'a Table,
    sole_view: Option<&'a ChangeSet>,
    whole: Range<usize>,
    /// The words not yet looked at.
    words: Range<usize>,
    /// What is left of the word before those.
    rest_of_word: u64,
}

impl Iterator for Runs<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Range<usize>> {
        if self.rest_of_word == 0 {
            if self.words.is_empty() {
                return Some(std::mem::take(&mut self.whole)).filter(|rows| !rows.is_empty());
            }
            let (word, rows) = match self.sole_view {
                Some(view) => {
                    let word =
                        view.next_word(self.words.start).filter(|&it| it < self.words.end)?;
                    if let full @ 1.. = view.full_words(word) {
                        self.words.start = word + full;
                        return Some(64 * word..64 * (word + full));
                    }
                    (word, view.words::<1>(word)[0])
                }
                None => self.selection.next_word(self.table, self.words.clone())?,
            };
            (self.words.start, self.rest_of_word) = (word + 1, rows);
        }
        let (first, run) = (64 * (self.words.start - 1), take_run(&mut self.rest_of_word));
        Some(first + run.start..first + run.end)
    }
}
