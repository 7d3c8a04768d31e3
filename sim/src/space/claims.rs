//! Settling competing claims by lot.
//!
//! Invariant: a claim's lot is a pure function of the stream, the prize and the claimant's key. So
//! every claimant has the same chance, and nobody's lot depends on who else claims.

use std::convert::Infallible;

use throng::{Fields, Key, Query, QueryData, QueryFilter, Rng};

use super::sorted::{Entry, Placement, Read, Sorted};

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
    sorted: Sorted<u64>,
}

impl Claims {
    /// Takes the claimant's key and the prize from each entity in the query that makes a claim, in
    /// place of what it held, and draws their lots from the system's `rng`.
    pub fn settle<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        rng: &Rng,
        claim: impl Fn(Read<'_, D>) -> Option<(Key, u64)> + Sync,
    ) {
        assert!(!query.ranks().are_several(), "`Claims` cannot be divided among ranks");
        let file = |item: Read<'_, D>| -> Placement<u64, Infallible> {
            let Some((key, prize)) = claim(item) else { return Placement::Skipped };
            Placement::At(place(prize), key, rng.fork(prize).fork(key.0).bits())
        };
        // Forking is a bijection, so two keys never draw the same lot.
        let by_lot = |a: &Entry<u64>, b: &Entry<u64>| a.value.cmp(&b.value);
        let Ok(()) = self.sorted.fill(query, &[], u64::MAX, file, by_lot);
    }

    /// Who gets the prize, if anybody claimed it.
    #[inline]
    pub fn winner(&self, prize: u64) -> Option<Key> {
        self.ranking(prize).next()
    }

    /// All who claimed the prize, the winner first. For a prize that has room for `n`, take `n`.
    #[inline]
    pub fn ranking(&self, prize: u64) -> impl ExactSizeIterator<Item = Key> + Clone {
        self.sorted.at(place(prize)).iter().map(|entry| entry.key)
    }
}

/// A bijection that spreads neighbouring prizes over all places.
#[inline]
fn place(prize: u64) -> u64 {
    prize.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
