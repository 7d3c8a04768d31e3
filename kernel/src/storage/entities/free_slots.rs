//! A set of slots that finds its lowest quickly: a bit per slot, and a bit per word of those.

use crate::base::bits::ones;

#[derive(Default)]
pub(super) struct FreeSlots {
    slots: Vec<u64>,
    words: Vec<u64>,
    /// No entry of `words` before this one has a bit set.
    lowest: usize,
    pub(super) len: usize,
}

impl FreeSlots {
    /// Lowest first.
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        let bits_of =
            |words: &[u64], word: usize| ones(words[word]).map(move |bit| 64 * word + bit);
        let words =
            (self.lowest..self.words.len()).flat_map(move |summary| bits_of(&self.words, summary));
        words.flat_map(move |word| bits_of(&self.slots, word))
    }

    #[inline]
    pub(super) fn insert(&mut self, slot: usize) {
        self.insert_all([slot as u32], slot + 1);
    }

    /// Inserts slots that are below `end` and not yet in the set, and returns how many.
    #[inline]
    pub(super) fn insert_all(&mut self, slots: impl IntoIterator<Item = u32>, end: usize) -> usize {
        if end > 64 * self.slots.len() {
            self.slots.resize(end.div_ceil(64), 0);
            self.words.resize(self.slots.len().div_ceil(64), 0);
        }
        let (bits, words) = (&mut self.slots[..], &mut self.words[..]);
        let (mut lowest, mut count) = (self.lowest, 0);
        for slot in slots.into_iter().map(|slot| slot as usize) {
            bits[slot / 64] |= 1 << (slot % 64);
            words[slot / 64 / 64] |= 1 << (slot / 64 % 64);
            (lowest, count) = (lowest.min(slot / 64 / 64), count + 1);
        }
        (self.lowest, self.len) = (lowest, self.len + count);
        count
    }

    /// Fills a list with the lowest slots, of which there are enough.
    pub(super) fn take_all(&mut self, mut taken: &mut [u32]) {
        // Whole words are taken while one cannot have too many.
        while taken.len() >= 64 {
            let word = self.lowest_word();
            let mut bits = std::mem::take(&mut self.slots[word]);
            self.words[self.lowest] &= self.words[self.lowest] - 1;
            let count = bits.count_ones() as usize;
            // Some places too many are written, so that there are few branches to guess.
            for some in taken.as_chunks_mut::<8>().0.iter_mut().take(count.div_ceil(8)) {
                for place in some {
                    *place = (64 * word as u32).wrapping_add(bits.trailing_zeros());
                    bits &= bits.wrapping_sub(1);
                }
            }
            (self.len, taken) = (self.len - count, &mut taken[count..]);
        }
        taken.fill_with(|| self.take_lowest().expect("there are enough") as u32);
    }

    /// The first word of `slots` that is not zero, in a set that is not empty.
    #[inline]
    fn lowest_word(&mut self) -> usize {
        while self.words[self.lowest] == 0 {
            self.lowest += 1;
        }
        64 * self.lowest + self.words[self.lowest].trailing_zeros() as usize
    }

    #[inline]
    pub(super) fn take_lowest(&mut self) -> Option<usize> {
        self.len = self.len.checked_sub(1)?;
        let word = self.lowest_word();
        let slot = 64 * word + self.slots[word].trailing_zeros() as usize;
        self.slots[word] &= self.slots[word] - 1;
        if self.slots[word] == 0 {
            self.words[self.lowest] &= self.words[self.lowest] - 1;
        }
        Some(slot)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::FreeSlots;
    use crate::base::Rng;

    #[test]
    fn many_slots_are_taken_in_the_order_of_a_sorted_set() {
        let (mut rng, mut free, mut expected) =
            (Rng::new(0, 0, "slots"), FreeSlots::default(), BTreeSet::new());
        for _ in 0..if cfg!(miri) { 3 } else { 200 } {
            let (end, chance) = (rng.below(10_000) as u32, 1.2 * rng.uniform() * rng.uniform());
            let new = (0..end).filter(|&slot| rng.uniform() < chance && expected.insert(slot));
            free.insert_all(new, end as usize);
            let mut taken = vec![0; rng.below(expected.len() as u64 + 1) as usize];
            free.take_all(&mut taken);
            assert!(taken.into_iter().all(|slot| expected.pop_first() == Some(slot)));
            assert!(free.iter().eq(expected.iter().map(|&slot| slot as usize)));
            assert_eq!(free.len, expected.len());
        }
    }
}
