//! Where a table's rows end up after a series of births and deaths, worked out without moving any.
//!
//! A death fills its row from the last one, and a birth adds a row. So with `d` deaths, only the last `d`
//! rows and the newborn can ever move. They are the *tail*. Each is known by its row before the series, and
//! the newborn by the numbers after those.
//!
//! Invariant: an old row moves only when it is the last, and ends up within the shortest length that the table
//! had. So no row is both the source and the target of a move, and the moves can be made in any order.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::Series;

const DEAD: u32 = u32::MAX;

#[derive(Default)]
pub(in crate::storage) struct Tail {
    deaths: usize,
    births: usize,
    /// The tail's first row. The next two lists begin with its entry, and end with a spare one. Without deaths
    /// nothing moves, and they are not used.
    first: usize,
    /// For each member of the tail, its row.
    rows: Vec<u32>,
    /// For each row of the tail, who is in it.
    members: Vec<u32>,
}

impl Tail {
    /// Goes through a series, on a table of `old_len` rows.
    pub(super) fn follow(&mut self, series: &Series, old_len: usize) {
        let (&Series { deaths, births, .. }, first) = (series, old_len - series.deaths);
        (self.deaths, self.births, self.first) = (deaths, births, first);
        if deaths == 0 {
            return;
        }
        for list in [&mut self.rows, &mut self.members] {
            list.clear();
            list.extend(first as u32..(old_len + births) as u32);
            list.push(DEAD);
        }
        let mut order =
            Order { first, rows: &mut self.rows, members: &mut self.members, len: deaths };
        let mut done = 0;
        for nth in 0..births {
            let earlier = series.deaths_before_birth(nth);
            series.old_rows(done..earlier).for_each(|row| order.remove(row));
            order.push(deaths + nth);
            done = earlier;
        }
        series.old_rows(done..deaths).for_each(|row| order.remove(row));
    }

    pub(super) fn is_in_use(&self) -> bool {
        self.deaths + self.births != 0
    }

    /// How many rows the table has after the series.
    pub(super) fn len(&self) -> usize {
        self.first + self.births
    }

    /// How many old rows the tail has. They are the table's last.
    pub(in crate::storage) fn movable(&self) -> usize {
        self.deaths
    }

    /// Of some of those, counted from the first: each that lives and has moved, and its new row.
    #[inline]
    pub(in crate::storage) fn moves(
        &self,
        some: Range<usize>,
    ) -> impl Iterator<Item = (usize, usize)> + Clone {
        let rows = (self.first + some.start..).zip(&self.rows[some]);
        rows.map(|(from, &to)| (from, to as usize)).filter(|&(from, to)| to < from)
    }

    /// The same, written into a `list` that has room for all. It has no branch to guess.
    #[inline]
    pub(super) fn list_moves<'a>(
        &self,
        some: Range<usize>,
        list: &'a mut [(u32, u32)],
    ) -> &'a [(u32, u32)] {
        let mut count = 0;
        for (from, &to) in ((self.first + some.start) as u32..).zip(&self.rows[some]) {
            list[count] = (from, to);
            count += usize::from(to < from);
        }
        &list[..count]
    }

    #[inline]
    pub(super) fn row_of_newborn(&self, nth: usize) -> usize {
        if self.deaths == 0 { self.first + nth } else { self.rows[self.deaths + nth] as usize }
    }

    #[inline]
    pub(in crate::storage) fn rows_of_newborn(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.births).map(|nth| self.row_of_newborn(nth))
    }
}

/// A tail in the middle of its series.
struct Order<'a> {
    first: usize,
    rows: &'a mut [u32],
    members: &'a mut [u32],
    /// How many rows the table has from `first` on.
    len: usize,
}

impl Order<'_> {
    /// Removes the entity that was in this row at the beginning.
    #[inline(always)]
    fn remove(&mut self, old_row: usize) {
        // A row before the tail stands for the lists' spare entry, so that there is no branch to guess.
        let spare = self.rows.len() - 1;
        let entry = |row: usize| row.wrapping_sub(self.first).min(spare);
        let is_in_tail = old_row >= self.first;
        let row = select_unpredictable(is_in_tail, self.rows[entry(old_row)], old_row as u32);
        self.len -= 1;
        let last = self.members[self.len];
        self.rows[last as usize - self.first] = row;
        self.members[entry(row as usize)] = last;
        self.rows[entry(old_row)] = DEAD;
    }

    /// Adds a `newborn`, which is counted from the tail's first member.
    #[inline(always)]
    fn push(&mut self, newborn: usize) {
        self.rows[newborn] = (self.first + self.len) as u32;
        self.members[self.len] = (self.first + newborn) as u32;
        self.len += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::{Series, Tail};
    use crate::base::Rng;

    #[test]
    fn it_agrees_with_a_vector_and_its_moves_are_independent() {
        let (mut rng, mut series, mut tail) =
            (Rng::new(0, 0, "tail"), Series::default(), Tail::default());
        for _ in 0..if cfg!(miri) { 10 } else { 2000 } {
            let (len, chance) = (rng.below(30) as usize, rng.uniform());
            let mut turns: Vec<_> = (0..len).filter(|_| rng.chance(chance)).map(Some).collect();
            (series.deaths, series.births) = (turns.len(), rng.below(20) as usize);
            turns.resize(series.len(), None);
            turns.sort_by_cached_key(|_| rng.bits());

            series.make_room();
            let (mut expected, mut deaths, mut births) = (Vec::from_iter(0..len), 0, 0);
            for (request, death) in turns.into_iter().enumerate() {
                match death {
                    Some(old_row) => {
                        series.note_death(deaths, 0, old_row);
                        deaths += 1;
                        expected
                            .swap_remove(expected.iter().position(|&it| it == old_row).unwrap());
                    }
                    None => {
                        series.note_birth(births, request as u32, deaths);
                        births += 1;
                        expected.push(100 + request);
                    }
                }
            }

            tail.follow(&series, len);
            let moves = tail.moves(0..tail.movable());
            assert!(moves.clone().all(|(from, _)| moves.clone().all(|(_, to)| to < from)));
            let mut rows: Vec<usize> = (0..tail.len()).collect();
            moves.for_each(|(from, to)| rows[to] = from);
            for (nth, row) in tail.rows_of_newborn().enumerate() {
                rows[row] = 100 + series.request(nth);
            }
            assert_eq!(rows, expected);
        }
    }
}
