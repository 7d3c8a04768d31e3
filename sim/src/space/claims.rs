//! Settling competing claims by lot.
//!
//! Invariant: a claim's lot is a pure function of the stream, the prize and the claimant's key. So
//! every claimant has the same chance, and nobody's lot depends on who else claims.

use std::convert::Infallible;

use throng::{Fields, Key, Query, QueryData, QueryFilter, Rng};

use super::places::Places;
use super::strips::{Entry, Placement, Read};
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
    #[field(cache)]
    sorted: Places<()>,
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
        self.is_settled = true;
        let file = |item: Read<'_, D>| -> Placement<(), Infallible> {
            claim(item).map_or(Placement::Skipped, |(key, prize)| Placement::At(prize, key, ()))
        };
        let others =
            Vec::from_iter(others.iter().map(|&(key, place)| Entry { place, key, value: () }));
        // Forking is a bijection, so two keys never draw the same lot.
        let lot = |prize: u64, key: Key| rng.fork(prize).fork(key.0).bits();
        let Ok(()) = self.sorted.fill(query, &others, u64::MAX, file, lot);
    }

    /// Who gets the prize, if anybody claimed it.
    #[inline(always)]
    pub fn winner(&self, prize: u64) -> Option<Key> {
        self.ranking(prize).next()
    }

    /// All who claimed the prize, the winner first. For a prize that has room for `n`, take `n`.
    #[inline(always)]
    pub fn ranking(&self, prize: u64) -> impl ExactSizeIterator<Item = Key> + Clone {
        self.sorted.at(prize).iter().map(|entry| entry.key)
    }
}
