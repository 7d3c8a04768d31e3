//! A sorted list whose order its caller knows, in chunks, so that an edit never moves much.
//!
//! Invariant: no chunk is empty.

use std::cmp::Ordering;

const CHUNK: usize = 256;

pub(super) struct SortedList<T>(Vec<Vec<T>>);

impl<T: Copy + PartialEq> SortedList<T> {
    pub(super) fn new(sorted: Vec<T>) -> Self {
        Self(sorted.chunks(CHUNK).map(<[T]>::to_vec).collect())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = T> {
        self.0.iter().flatten().copied()
    }

    /// Adds an entry that is not there, or removes one that is.
    pub(super) fn set(&mut self, entry: T, present: bool, compare: impl Fn(T, T) -> Ordering) {
        if self.0.is_empty() {
            self.0.push(Vec::new());
        }
        let precedes = |other: &T| compare(*other, entry).is_lt();
        let last = self.0.len() - 1;
        let number = self.0[..last].partition_point(|chunk| chunk.last().is_some_and(precedes));
        let chunk = &mut self.0[number];
        let position = chunk.partition_point(precedes);
        match present {
            true => chunk.insert(position, entry),
            false => {
                assert!(chunk.remove(position) == entry, "the list is sorted, and has the entry")
            }
        }
        if chunk.is_empty() {
            self.0.remove(number);
        } else if chunk.len() == 2 * CHUNK {
            let upper = chunk.split_off(CHUNK);
            self.0.insert(number + 1, upper);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::SortedList;
    use crate::base::Rng;

    #[test]
    fn it_agrees_with_a_set_as_chunks_split_and_empty() {
        let (mut list, mut set) = (SortedList::new(Vec::new()), BTreeSet::new());
        let mut rng = Rng::new(0, 0, "list");
        let toggles: Vec<u64> = (0..5000).map(|_| rng.below(4000)).collect();
        for (number, &entry) in toggles.iter().chain(&toggles).enumerate() {
            list.set(entry, !set.remove(&entry) && set.insert(entry), |a, b| a.cmp(&b));
            assert!(number % 100 != 99 || list.iter().eq(set.iter().copied()));
        }
    }
}
