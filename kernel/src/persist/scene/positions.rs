//! Tables over the positions of a long list, which take no memory in the usual case.

/// A list has fewer items than this.
pub(super) const MOST_POSITIONS: usize = u32::MAX as usize;

/// For each position another, or none. At first that is the position itself if `TO_ITSELF`, and else none.
#[derive(Default)]
pub(super) struct Links<const TO_ITSELF: bool = false>(
    /// Each counted from 1, as its difference in bits from what it was at first. Past the end that is 0.
    Vec<u32>,
);

impl<const TO_ITSELF: bool> Links<TO_ITSELF> {
    fn at_first(from: usize) -> u32 {
        if TO_ITSELF { (from as u32).wrapping_add(1) } else { 0 }
    }

    pub(super) fn get(&self, from: usize) -> Option<usize> {
        ((self.0.get(from).unwrap_or(&0) ^ Self::at_first(from)) as usize).checked_sub(1)
    }

    pub(super) fn set(&mut self, from: usize, to: Option<usize>) {
        if self.get(from) != to {
            self.0.resize(self.0.len().max(from + 1), 0);
            self.0[from] = to.map_or(0, |to| to as u32 + 1) ^ Self::at_first(from);
        }
    }
}

/// The id at each position, and the way back.
#[derive(Default)]
pub(super) struct Ids {
    /// The first so many ids count up from 1.
    counted: usize,
    rest: Vec<u64>,
    /// The positions, by id and then by position. It is empty if the ids are in order.
    sorted: Vec<u32>,
}

impl Ids {
    pub(super) fn push(&mut self, id: u64) {
        match self.rest.is_empty() && id == self.counted as u64 + 1 {
            true => self.counted += 1,
            false => self.rest.push(id),
        }
    }

    /// This follows the last `push`, and comes before any search.
    pub(super) fn indexed(mut self) -> Self {
        self.rest.shrink_to_fit();
        if !(0..self.len()).is_sorted_by_key(|position| self.at(position)) {
            let mut sorted = Vec::from_iter(0..self.len() as u32);
            sorted.sort_unstable_by_key(|&position| (self.at(position as usize), position));
            self.sorted = sorted;
        }
        self
    }

    pub(super) fn len(&self) -> usize {
        self.counted + self.rest.len()
    }

    pub(super) fn at(&self, position: usize) -> u64 {
        position.checked_sub(self.counted).map_or(position as u64 + 1, |at| self.rest[at])
    }

    /// The first position that has the id.
    pub(super) fn find(&self, id: u64) -> Option<usize> {
        let position = if (1..=self.counted as u64).contains(&id) {
            id as usize - 1
        } else if self.sorted.is_empty() {
            self.counted + self.rest.partition_point(|&other| other < id)
        } else {
            *self.sorted.get(self.sorted.partition_point(|&it| self.at(it as usize) < id))? as usize
        };
        (position < self.len() && self.at(position) == id).then_some(position)
    }

    /// The positions whose id an earlier one has.
    pub(super) fn repeats(&self) -> impl Iterator<Item = usize> {
        let position = |nth: usize| self.sorted.get(nth).map_or(nth, |&it| it as usize);
        let pairs = (1..self.len()).map(move |nth| (position(nth - 1), position(nth)));
        pairs.filter(|&(a, b)| self.at(a) == self.at(b)).map(|(_, later)| later)
    }
}
