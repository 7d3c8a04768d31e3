//! Many ids in one piece of text.

/// Invariant: they are distinct, and in [`order`].
#[derive(Clone, Debug, Default)]
pub(super) struct Ids {
    text: String,
    ends: Vec<usize>,
}

impl Ids {
    /// Returns its position.
    pub(super) fn push(&mut self, id: &str) -> u32 {
        self.text += id;
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(&self, position: u32) -> &str {
        let position = position as usize;
        &self.text[position.checked_sub(1).map_or(0, |last| self.ends[last])..self.ends[position]]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len() as u32).map(|position| self.get(position))
    }

    pub(super) fn position(&self, id: &str) -> Option<u32> {
        let (mut low, mut high) = (0, self.len() as u32);
        while low < high {
            let middle = low.midpoint(high);
            match order(self.get(middle)) < order(id) {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        Some(low).filter(|&low| (low as usize) < self.len() && self.get(low) == id)
    }
}

impl<T: AsRef<str>> FromIterator<T> for Ids {
    fn from_iter<I: IntoIterator<Item = T>>(all: I) -> Self {
        let mut ids = Self::default();
        all.into_iter().for_each(|id| _ = ids.push(id.as_ref()));
        ids
    }
}

/// Shorter ids first, which puts plain numbers in their own order.
pub(super) fn order(id: &str) -> (usize, &str) {
    (id.len(), id)
}
