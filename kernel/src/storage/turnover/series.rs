//! One table's births and deaths in a batch, in order.
//!
//! They are noted on all threads. So the steps that must take them in order read few bytes, and no other table's.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Two numbers in a list that many tasks fill.
#[derive(Default)]
struct Entry(AtomicU64);

impl Entry {
    #[inline]
    fn set(&self, first: u32, second: u32) {
        self.0.store(u64::from(second) << 32 | u64::from(first), Relaxed);
    }

    #[inline]
    fn get(&self) -> (u32, usize) {
        let both = self.0.load(Relaxed);
        (both as u32, (both >> 32) as usize)
    }
}

#[derive(Default)]
pub(super) struct Series {
    pub(super) deaths: usize,
    pub(super) births: usize,
    /// For each death, its slot and its old row. Both lists may be longer than the counts.
    dead: Vec<Entry>,
    /// For each birth, the number of its request and how many deaths come before it.
    born: Vec<Entry>,
}

impl Series {
    pub(super) fn len(&self) -> usize {
        self.deaths + self.births
    }

    /// Makes room to note its deaths and births, which have been counted.
    pub(super) fn make_room(&mut self) {
        for (list, len) in [(&mut self.dead, self.deaths), (&mut self.born, self.births)] {
            list.resize_with(len.max(list.len()), Entry::default);
        }
    }

    #[inline]
    pub(super) fn note_death(&self, nth: u32, slot: u32, old_row: usize) {
        self.dead[nth as usize].set(slot, old_row as u32);
    }

    #[inline]
    pub(super) fn note_birth(&self, nth: u32, request: u32, earlier_deaths: u32) {
        self.born[nth as usize].set(request, earlier_deaths);
    }

    /// The slots of the dead, from one of them on.
    #[inline]
    pub(super) fn slots(&self, first: usize) -> impl Iterator<Item = u32> + Clone {
        self.dead[first.min(self.deaths)..self.deaths].iter().map(|it| it.get().0)
    }

    /// The rows that some of the dead had before the series.
    #[inline]
    pub(super) fn old_rows(&self, some: Range<usize>) -> impl Iterator<Item = usize> {
        self.dead[some].iter().map(|it| it.get().1)
    }

    /// The number of the request that a newborn comes from.
    #[inline]
    pub(super) fn request(&self, nth: usize) -> usize {
        self.born[nth].get().0 as usize
    }

    #[inline]
    pub(super) fn deaths_before_birth(&self, nth: usize) -> usize {
        self.born[nth].get().1
    }
}
