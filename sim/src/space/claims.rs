//! Settling competing claims by lot.
//!
//! Invariant: a claim's lot is a pure function of the stream, the prize and the claimant's key. So
//! every claimant has the same chance, and nobody's lot depends on who else claims.

use std::convert::Infallible;

use throng::{Fields, Key, Query, QueryData, QueryFilter, Rng};

use super::places::Places;
use super::sorted::{Entry, Placement, Read, Sorted};
use super::{Bounds, Bricks, Real, Vector, halo, widened};
use crate::io::{Error, Result};

/// Who gets each prize that several entities may want: one sheep, one free cell.
///
/// A prize is any number, such as a key or a [cell's number](super::Grid::number). Settle the claims
/// in each stage that reads them, since a checkpoint does not keep them.
///
/// ```
/// use throng::prelude::*;
/// use throng_sim::space::Claims;
///
/// #[derive(Component, Clone)]
/// struct Guest { wants: u64, seat: Option<u64> }
///
/// #[derive(Resource, Clone, Default)]
/// struct Seats(Claims);
///
/// fn draw(guests: Query<(Key, &Guest)>, mut seats: ResMut<Seats>, rng: Rng) {
///     seats.0.settle(&guests, &rng, |(key, guest)| Some((key, guest.wants)));
/// }
///
/// fn sit(key: Key, guest: &mut Guest, seats: Res<Seats>) {
///     guest.seat = (seats.0.winner(guest.wants) == Some(key)).then_some(guest.wants);
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Seats::default());
/// world.spawn_batch([7, 7, 7, 8].map(|wants| Guest { wants, seat: None }))?;
/// Schedule::new().system(draw).each(sit).step(&mut world)?;
/// assert_eq!(world.query::<&Guest>()?.iter().filter_map(|guest| guest.seat).sum::<u64>(), 15);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Fields, Clone, Default)]
pub struct Claims {
    /// With their lots.
    #[field(cache)]
    sorted: Places<u64>,
    /// How many of a place's top bits tell its bucket.
    #[field(cache)]
    bucket_bits: u32,
    #[field(cache, __is_built)]
    is_settled: bool,
}

impl Claims {
    /// Takes the claimant's key and the prize from each entity in the query that makes a claim, in
    /// place of what it held, and draws their lots from the system's `rng`.
    ///
    /// On several ranks it is collective, and every rank gets every claim. [`settle_at`](Self::settle_at) spares that.
    pub fn settle<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        rng: &Rng,
        claim: impl Fn(Read<'_, D>) -> Option<(Key, u64)> + Sync,
    ) {
        // After a failure on another rank, the next call that can fail does.
        let others = query.ranks().are_several().then(|| halo::of_all_others(query, &claim).ok());
        self.fill(query, &others.flatten().unwrap_or_default(), rng, claim);
    }

    /// The same for prizes that lie somewhere in the model's [`bounds`](crate::Model::bounds). A claim also gives
    /// that point, which must be the same for all who claim the prize.
    ///
    /// In a world that is divided by space, a rank then learns only of the prizes within the
    /// [range](crate::Division::by_space) of its part. A claim on any other is an error.
    ///
    /// ```
    /// # use throng::prelude::*;
    /// # use throng_sim::space::Claims;
    /// let (mut world, mut wells) = (World::new(), Claims::default());
    /// world.spawn_batch([Key(1), Key(2)])?;
    /// let rng = world.rng("thirst");
    /// wells.settle_at(&world.query::<Key>()?, &rng, |key| Some((key, 40, Vec2::new(3.0, 8.0))))?;
    /// assert_eq!(wells.ranking(40).len(), 2);
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    pub fn settle_at<D: QueryData, F: QueryFilter, V: Vector>(
        &mut self,
        query: &Query<'_, D, F>,
        rng: &Rng,
        claim: impl Fn(Read<'_, D>) -> Option<(Key, u64, V)> + Sync,
    ) -> Result<()> {
        let without_point = |item: Read<'_, D>| claim(item).map(|(key, prize, _)| (key, prize));
        let others = match query.layout::<Bricks>() {
            _ if !query.ranks().are_several() => Vec::new(),
            None => halo::of_all_others(query, without_point)?,
            Some(bricks) => {
                let Bounds { low, high, .. } = bricks.bounds();
                let size = bricks.reach() + low.abs().max(high.abs()).max_element();
                let (reach, rounding) = (bricks.reach(), 64.0 * V::Real::EPSILON * size);
                let furthest = halo::furthest(query, bricks, |item| Some(widened(claim(item)?.2)));
                if furthest > reach + rounding {
                    return Err(Error::Failure(format!(
                        "a prize is claimed {furthest} beyond this rank's part; give \
                         `Division::by_space` a longer range than {reach}"
                    )));
                }
                let placed =
                    |item: Read<'_, D>| claim(item).map(|it| (widened(it.2), (it.0, it.1)));
                let outgoing = halo::deal(query, bricks, reach + 2.0 * rounding, placed);
                query.ranks().exchange("the claims", outgoing)?.concat()
            }
        };
        self.fill(query, &others, rng, without_point);
        Ok(())
    }

    /// `others` are the claims of other ranks' entities.
    fn fill<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        others: &[(Key, u64)],
        rng: &Rng,
        claim: impl Fn(Read<'_, D>) -> Option<(Key, u64)> + Sync,
    ) {
        let bucket_bits = Sorted::<u64>::bucket_bits(query.count() + others.len());
        (self.bucket_bits, self.is_settled) = (bucket_bits, true);
        let lot = |key: Key, prize: u64| rng.fork(prize).fork(key.0).bits();
        let file = |item: Read<'_, D>| -> Placement<u64, Infallible> {
            let Some((key, prize)) = claim(item) else { return Placement::Skipped };
            Placement::At(place(prize, bucket_bits), key, lot(key, prize))
        };
        let others = Vec::from_iter(others.iter().map(|&(key, prize)| Entry {
            place: place(prize, bucket_bits),
            key,
            value: lot(key, prize),
        }));
        // Forking is a bijection, so two keys never draw the same lot.
        let by_lot = |a: &Entry<u64>, b: &Entry<u64>| a.value.cmp(&b.value);
        let Ok(()) = self.sorted.fill(query, &others, u64::MAX, file, by_lot);
    }

    /// Who gets the prize, if anybody claimed it.
    #[inline(always)]
    pub fn winner(&self, prize: u64) -> Option<Key> {
        self.sorted.first_at(place(prize, self.bucket_bits)).map(|entry| entry.key)
    }

    /// All who claimed the prize, the winner first. For a prize that has room for `n`, take `n`.
    #[inline(always)]
    pub fn ranking(&self, prize: u64) -> impl ExactSizeIterator<Item = Key> + Clone {
        self.sorted.at(place(prize, self.bucket_bits)).iter().map(|entry| entry.key)
    }
}

/// A bijection from prizes to places. It spreads runs of 1,024 prizes over all places, and keeps the
/// prizes of a run in neighbouring buckets, so that asking for one cell after another stays in the cache.
#[inline(always)]
fn place(prize: u64, bucket_bits: u32) -> u64 {
    const RUN_BITS: u32 = 10;
    let run = prize >> RUN_BITS;
    let run = (run ^ run >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15 >> RUN_BITS | 1) << RUN_BITS;
    // The run's hash has its lowest bits free. The prize's own go just above the bits that tell no bucket.
    let high_bits = bucket_bits.saturating_sub(RUN_BITS);
    let (high, low) = (run & !(u64::MAX >> high_bits), run & u64::MAX >> high_bits);
    let within = prize.wrapping_add(low >> (64 - high_bits - RUN_BITS)) & ((1 << RUN_BITS) - 1);
    high | within << (64 - high_bits - RUN_BITS) | low >> RUN_BITS
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::place;

    #[test]
    fn different_prizes_have_different_places_and_spread_over_the_buckets() {
        for stride in [1, 3, 1 << 10, 1 << 32, 1 << 52, 0x1234_5678_9abc_def1_u64] {
            for bucket_bits in [1, 9, 10, 11, 13, 24, 34] {
                let places = (0..4096u64).map(|nth| place(nth.wrapping_mul(stride), bucket_bits));
                let places: BTreeSet<u64> = places.collect();
                assert_eq!(places.len(), 4096, "stride {stride}, {bucket_bits} bits");
                let buckets: BTreeSet<u64> =
                    places.iter().map(|it| it >> (64 - bucket_bits)).collect();
                let most = 4096.min(1 << bucket_bits);
                assert!(2 * buckets.len() >= most, "stride {stride}, {bucket_bits} bits");
            }
        }
    }
}
