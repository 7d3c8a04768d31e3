//! Which rows of an enum component are in which of its states.
//!
//! A write stays a plain write. The column has one more view of its changes, which says whose entries
//! here are *stale*, and those are brought up to date before anything reads them.
//!
//! Invariant: a row that is not stale has the bit of its value's state, and no other. Each count is
//! that of its state's bits.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::{Block, Change, ChangeSet, Column, Component, Declaration, EventType, Storage};
use crate::base::bits::{BLOCK_ROWS, BLOCK_WORDS, Bits, RowBits, ones};
use crate::base::{Padded, Wide, vectorised};

const COUNTED_ROWS: usize = 64 * BLOCK_ROWS;

/// One variant of a component with states.
#[expect(missing_docs, reason = "only the derive makes one")]
pub struct StateType {
    pub name: &'static str,
    pub listens: &'static [EventType],
}

/// Some of a component's states, as a bit for each.
pub(crate) type StateSet = u64;

/// A component, or one of its states.
#[derive(Clone, Copy)]
pub struct Selector {
    pub(crate) component: &'static Declaration,
    pub(crate) states: Option<StateSet>,
}

impl Selector {
    pub(crate) const fn component<C: Component>() -> Self {
        Self { component: const { &Declaration::component::<C>() }, states: None }
    }

    /// The state of `C` that has this number.
    pub const fn state<C: Component>(number: usize) -> Self {
        Self { states: Some(1 << number), ..Self::component::<C>() }
    }
}

/// Reads the values of some rows of one word, and sets each row's bit in the entry of its state.
pub(crate) trait Classify: Fn(usize, u64, &mut [u64]) {}

impl<F: Fn(usize, u64, &mut [u64])> Classify for F {}

/// It is empty for a component without states.
#[derive(Default)]
pub(crate) struct StateIndex(pub(super) Box<[StateRows]>);

#[derive(Default)]
pub(super) struct StateRows {
    pub(super) rows: Bits,
    /// One for each [`COUNTED_ROWS`] rows, so that threads seldom add to the same. They wrap around, and only their
    /// sum means anything.
    counts: Vec<Padded<AtomicUsize>>,
}

impl StateRows {
    pub(super) fn grow(&mut self, rows: usize) {
        self.rows.grow(rows);
        self.counts.resize_with(rows.div_ceil(COUNTED_ROWS), Padded::default);
    }

    pub(super) fn count(&self) -> usize {
        self.counts.iter().fold(0, |sum, Padded(count)| sum.wrapping_add(count.load(Relaxed)))
    }

    /// Nobody else counts meanwhile.
    fn count_alone(&self, gain: isize) {
        let Padded(count) = &self.counts[0];
        count.store(count.load(Relaxed).wrapping_add_signed(gain), Relaxed);
    }
}

impl StateIndex {
    pub(super) fn new(states: usize) -> Self {
        Self((0..states).map(|_| StateRows::default()).collect())
    }

    #[inline]
    pub(crate) fn is_in_use(&self) -> bool {
        !self.0.is_empty()
    }

    #[inline]
    fn among(&self, states: StateSet) -> impl Iterator<Item = &StateRows> {
        ones(states).map_while(|state| self.0.get(state))
    }

    /// Of `N` words of rows, those that are in any of these states.
    #[inline]
    pub(crate) fn words<const N: usize>(&self, states: StateSet, first: usize) -> [u64; N] {
        let mut any = [0; N];
        for state in self.among(states) {
            any.iter_mut().zip(state.rows.words::<N>(first)).for_each(|(any, word)| *any |= word);
        }
        any
    }

    /// Their rows, if the `states` are only one.
    #[inline]
    pub(crate) fn sole_bits(&self, states: StateSet) -> Option<RowBits<'_>> {
        let state = self.among(states).next().filter(|_| states.is_power_of_two())?;
        Some(RowBits::set_in(&state.rows))
    }

    pub(crate) fn count(&self, states: StateSet) -> usize {
        self.among(states).map(StateRows::count).sum()
    }

    /// Follows a swap-removal of `row`, which may go on to a row of another table.
    pub(super) fn swap_remove(&mut self, row: usize, last: usize, to: Option<(&Self, usize)>) {
        for (number, state) in self.0.iter_mut().enumerate() {
            if state.rows.swap_remove(row, last) {
                state.count_alone(-1);
                if let Some((target, new_row)) = to {
                    target.0[number].rows.set(new_row, true);
                    target.0[number].count_alone(1);
                }
            }
        }
    }
}

impl Column {
    /// The stale rows of a column with states.
    #[inline]
    pub(crate) fn stale(&self) -> &ChangeSet {
        self.views(Change::Changed).last().expect("a column with states has this view")
    }

    /// Starts loading a block's bits of states and of stale rows, for a system that is about to change them.
    #[inline]
    pub(crate) fn prefetch_states(&self, block: usize) {
        self.states.0.iter().for_each(|state| state.rows.prefetch(block));
        self.stale().prefetch(block);
    }

    /// Of some `rows` of a word, those whose values are in any of these states, stale or not.
    pub(crate) fn rows_in(
        &self,
        states: StateSet,
        (word, rows): (usize, u64),
        classify: impl Classify,
    ) -> u64 {
        let ([stale], [indexed]) = (self.stale().words(word), self.states.words(states, word));
        let (stale, indexed) = (stale & rows, indexed & rows);
        if stale == 0 {
            return indexed;
        }
        let mut found = [0; StateSet::BITS as usize];
        classify(word, stale, &mut found);
        ones(states).fold(indexed & !stale, |rows, state| rows | found[state])
    }
}

impl Storage {
    /// Brings one block of a column's index up to date, and with it who listens. The block is the caller's.
    #[inline(never)]
    pub(super) fn reindex_block_by(
        &self,
        column: &Column,
        block: Block,
        classify: impl Classify,
        wide: Option<Wide>,
    ) {
        // The baseline has no instruction that counts bits.
        vectorised(
            wide.is_none(),
            #[inline(always)]
            || self.reindex_stale_rows(column, block, classify),
        );
    }

    #[inline(always)]
    fn reindex_stale_rows(&self, column: &Column, block: Block, classify: impl Classify) {
        let states = &*column.states.0;
        let (mut found, mut gains) = ([0; StateSet::BITS as usize], [0; StateSet::BITS as usize]);
        let mut changed = [0; BLOCK_WORDS];
        for (word, stale) in column.stale().marked_words(block.index as usize) {
            classify(word, stale, &mut found);
            for ((state, found), gain) in states.iter().zip(&mut found).zip(&mut gains) {
                let old = state.rows.word(word);
                let new = state.rows.update(word, |_| old & !stale | std::mem::take(found));
                *gain += new.count_ones() as i16 - old.count_ones() as i16;
                changed[word % BLOCK_WORDS] |= old ^ new;
            }
        }
        column.stale().clear_block(block.index as usize);
        for (state, &gain) in states.iter().zip(&gains).filter(|&(_, &gain)| gain != 0) {
            state.counts[block.index as usize * BLOCK_ROWS / COUNTED_ROWS]
                .0
                .fetch_add(gain as usize, Relaxed);
        }
        let table = self.table(block.table);
        let position = table.position(column.component) as usize;
        for declared in table.declared.iter().filter(|it| it.follows(position)) {
            self.follow_listeners(block, declared, &changed);
        }
    }
}
