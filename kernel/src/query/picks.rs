//! Keeping the few entities with the lowest scores, of many that are offered in any order.

use crate::access::Division;
use crate::base::{Entity, Key, Ranks};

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
    pub(super) fn finish(self, division: &Division) -> Vec<Entity> {
        let Self { count, mut kept, .. } = self;
        kept.sort_unstable();
        kept.truncate(count);
        if division.ranks.are_several() {
            kept.truncate(own_share(&kept, count, &division.ranks));
        }
        kept.into_iter().map(|(_, entity)| entity).collect()
    }
}

/// How many of this rank's `sorted` entities are among the `count` lowest of all ranks. The place that
/// parts those from the others is found a byte at a time, by counting, so no entity is sent.
fn own_share(sorted: &[(Place, Entity)], count: usize, ranks: &Ranks) -> usize {
    let up_to = |last: u128| {
        sorted.partition_point(|((score, key), _)| {
            u128::from(*score) << 64 | u128::from(key.0) <= last
        })
    };
    let add = |a: Vec<usize>, b: Vec<usize>| a.into_iter().zip(b).map(|(a, b)| a + b).collect();
    let (mut prefix, mut share) = (0, 0);
    for shift in (0..128).step_by(8).rev() {
        let own =
            Vec::from_iter((0..256).map(|byte| up_to(prefix | byte << shift | ((1 << shift) - 1))));
        // How many values of this byte are wholly among the lowest, and whether those are all.
        let fitting = |totals: Vec<usize>| {
            (totals.partition_point(|&total| total <= count), totals.contains(&count))
        };
        let Ok((fitting, is_exact)) = ranks.decide("a pick", own.clone(), add, fitting) else {
            break;
        };
        share = fitting.checked_sub(1).map_or(share, |last| own[last]);
        if is_exact || fitting == own.len() {
            break;
        }
        prefix |= (fitting as u128) << shift;
    }
    share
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
