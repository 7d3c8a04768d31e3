//! Who is in a state, between steps.
//!
//! A value may have been written since its index was last brought up to date, so stale rows are read.

use std::iter::successors;

use super::Core;
use crate::storage::{Column, Selector, StateSet, Table};

impl Core {
    /// How many of this process's entities have an active component, or have it in some states.
    pub(crate) fn count(&self, Selector { component, states }: Selector) -> usize {
        let Some(component) = self.storage.registry.id_of(component) else { return 0 };
        let count = |table: &Table| Some(self.count_in(table, table.column(component)?, states));
        self.storage.tables.iter().filter_map(count).sum()
    }

    fn count_in(&self, table: &Table, column: &Column, states: Option<StateSet>) -> usize {
        let inactive = |word| table.disabled.word(word) | column.disabled.word(word);
        let words = 0..if table.any_switched_off() { table.len().div_ceil(64) } else { 0 };
        let size = |rows: u64| rows.count_ones() as usize;
        let Some(states) = states else {
            return table.len() - words.map(inactive).map(size).sum::<usize>();
        };
        let now = |word| self.rows_in(table.id, column.component, states, word);
        let stale = successors(column.stale().next_word(0), |it| column.stale().next_word(it + 1));
        let all = stale.fold(column.states.count(states), |count, word| {
            count + size(now(word)) - size(column.states.words::<1>(states, word)[0])
        });
        all - words.map(|word| size(now(word) & inactive(word))).sum::<usize>()
    }
}
