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

const DEAD: u32 = u32::MAX;

#[derive(Default)]
pub(in crate::storage) struct Tail {
    pub(super) deaths: usize,
    pub(super) births: usize,
    /// The numbers of the requests that the newborn come from.
    pub(in crate::storage) born: Vec<u32>,
    /// The tail's first row. The next two lists begin with its entry, and end with a spare one.
    first: usize,
    /// For each member of the tail, its row.
    rows: Vec<u32>,
    /// For each row of the tail, who is in it.
    members: Vec<u32>,
    old_len: usize,
    len: usize,
}

impl Tail {
    pub(super) fn is_in_use(&self) -> bool {
        self.deaths + self.births != 0
    }

    /// Begins the series, on a table of `len` rows. Its deaths and births have been counted.
    pub(super) fn begin(&mut self, len: usize) {
        (self.first, self.old_len, self.len) = (len - self.deaths, len, len);
        self.born.clear();
        for list in [&mut self.rows, &mut self.members] {
            list.clear();
            list.extend(self.first as u32..(len + self.births) as u32);
            list.push(DEAD);
        }
    }

    /// How many rows the table has by now.
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Removes the entity that was in this row at the beginning.
    #[inline]
    pub(super) fn remove(&mut self, old_row: usize) {
        // A row before the tail stands for the lists' spare entry, so that there is no branch to guess.
        let spare = self.rows.len() - 1;
        let entry = |row: usize| row.wrapping_sub(self.first).min(spare);
        let is_in_tail = old_row >= self.first;
        let row = select_unpredictable(is_in_tail, self.rows[entry(old_row)], old_row as u32);
        self.len -= 1;
        let last = self.members[self.len - self.first];
        self.rows[last as usize - self.first] = row;
        self.members[entry(row as usize)] = last;
        self.rows[entry(old_row)] = DEAD;
    }

    /// Adds the newborn of a request.
    #[inline]
    pub(super) fn push(&mut self, request: usize) {
        let (newborn, row) = (self.old_len + self.born.len(), self.len);
        self.born.push(request as u32);
        self.rows[newborn - self.first] = row as u32;
        self.members[row - self.first] = newborn as u32;
        self.len += 1;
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
    pub(in crate::storage) fn row_of_newborn(&self, nth: usize) -> usize {
        self.rows[self.deaths + nth] as usize
    }
}

#[cfg(test)]
mod tests {
    use super::Tail;
    use crate::base::Rng;

    #[test]
    fn it_agrees_with_a_vector_and_its_moves_are_independent() {
        let (mut rng, mut tail) = (Rng::new(0, 0, "tail"), Tail::default());
        for _ in 0..if cfg!(miri) { 10 } else { 2000 } {
            let (len, chance) = (rng.below(30) as usize, rng.uniform());
            let mut series: Vec<_> = (0..len).filter(|_| rng.chance(chance)).map(Some).collect();
            (tail.deaths, tail.births) = (series.len(), rng.below(20) as usize);
            series.resize(tail.deaths + tail.births, None);
            series.sort_by_cached_key(|_| rng.bits());

            tail.begin(len);
            let mut expected: Vec<usize> = (0..len).collect();
            for (request, death) in series.into_iter().enumerate() {
                match death {
                    Some(old_row) => {
                        tail.remove(old_row);
                        expected
                            .swap_remove(expected.iter().position(|&it| it == old_row).unwrap());
                    }
                    None => {
                        tail.push(request);
                        expected.push(100 + request);
                    }
                }
            }

            let moves = tail.moves(0..tail.movable());
            assert!(moves.clone().all(|(from, _)| moves.clone().all(|(_, to)| to < from)));
            let mut rows: Vec<usize> = (0..tail.len()).collect();
            moves.for_each(|(from, to)| rows[to] = from);
            for (nth, &request) in tail.born.iter().enumerate() {
                rows[tail.row_of_newborn(nth)] = 100 + request as usize;
            }
            assert_eq!(rows, expected);
        }
    }
}
