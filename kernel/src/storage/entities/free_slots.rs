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
        let word = slot / 64;
        if word >= self.slots.len() {
            self.slots.resize(word + 1, 0);
            self.words.resize(word / 64 + 1, 0);
        }
        self.slots[word] |= 1 << (slot % 64);
        self.words[word / 64] |= 1 << (word % 64);
        self.lowest = self.lowest.min(word / 64);
        self.len += 1;
    }

    #[inline]
    pub(super) fn take_lowest(&mut self) -> Option<usize> {
        self.len = self.len.checked_sub(1)?;
        while self.words[self.lowest] == 0 {
            self.lowest += 1;
        }
        let word = 64 * self.lowest + self.words[self.lowest].trailing_zeros() as usize;
        let slot = 64 * word + self.slots[word].trailing_zeros() as usize;
        self.slots[word] &= self.slots[word] - 1;
        if self.slots[word] == 0 {
            self.words[self.lowest] &= self.words[self.lowest] - 1;
        }
        Some(slot)
    }
}
