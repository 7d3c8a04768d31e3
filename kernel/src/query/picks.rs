//! Keeping the few entities with the lowest scores, of many that are offered in any order.

use crate::access::Totals;
use crate::base::{Entity, Key};

/// A score, and the key that breaks a tie.
type Place = (u64, Key);

pub(super) struct Lowest {
    count: usize,
    /// At most twice `count`.
    kept: Vec<(Place, Entity)>,
    /// Enough are known to lie below this.
    bound: Place,
}

impl Lowest {
    pub(super) fn new(count: usize) -> Self {
        Self { count, kept: Vec::new(), bound: (u64::MAX, Key(u64::MAX)) }
    }

    #[inline]
    pub(super) fn offer(&mut self, place: Place, entity: &Entity) {
        if place <= self.bound {
            self.kept.push((place, *entity));
            if self.kept.len() / 2 > self.count {
                self.bound = self.kept.select_nth_unstable(self.count).1.0;
                self.kept.truncate(self.count);
            }
        }
    }

    pub(super) fn merge(mut self, other: Self) -> Self {
        other.kept.iter().for_each(|(place, entity)| self.offer(*place, entity));
        self
    }

    /// Lowest first. Of a divided world, this part's share of the lowest.
    pub(super) fn finish(self, totals: &Totals) -> Vec<Entity> {
        let Self { count, mut kept, .. } = self;
        kept.sort_unstable();
        kept.truncate(count);
        if let Some(parts) = &totals.0 {
            let mut all = parts.concatenate(kept.iter().map(|&(place, _)| place).collect());
            all.sort_unstable();
            kept.retain(|(place, _)| all.get(count).is_none_or(|beyond| place < beyond));
        }
        kept.into_iter().map(|(_, entity)| entity).collect()
    }
}

/// A score that is lower for a higher value, and highest for a NaN.
#[inline]
pub(super) fn descending(value: f64) -> u64 {
    // Adding zero makes the two zeros one.
    match (value + 0.0).to_bits() {
        _ if value.is_nan() => u64::MAX,
        negative if negative >> 63 == 1 => negative,
        positive => !positive & (u64::MAX >> 1),
    }
}
