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
    ids: Vec<u64>,
    /// The positions, by id and then by position. It is empty if the ids are in order.
    sorted: Vec<u32>,
}

impl Ids {
    pub(super) fn new(ids: Vec<u64>) -> Self {
        let mut sorted = Vec::from_iter(0..if ids.is_sorted() { 0 } else { ids.len() as u32 });
        sorted.sort_unstable_by_key(|&position| (ids[position as usize], position));
        Self { ids, sorted }
    }

    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn at(&self, position: usize) -> u64 {
        self.ids[position]
    }

    /// The first position that has the id.
    pub(super) fn find(&self, id: u64) -> Option<usize> {
        let position = match self.sorted.is_empty() {
            true => self.ids.partition_point(|&other| other < id),
            false => {
                let before = self.sorted.partition_point(|&it| self.ids[it as usize] < id);
                *self.sorted.get(before)? as usize
            }
        };
        (self.ids.get(position) == Some(&id)).then_some(position)
    }

    /// The positions whose id an earlier one has.
    pub(super) fn repeats(&self) -> impl Iterator<Item = usize> {
        let position = |nth: usize| self.sorted.get(nth).map_or(nth, |&it| it as usize);
        let pairs = (1..self.len()).map(move |nth| (position(nth - 1), position(nth)));
        pairs.filter(|&(a, b)| self.ids[a] == self.ids[b]).map(|(_, later)| later)
    }
}
