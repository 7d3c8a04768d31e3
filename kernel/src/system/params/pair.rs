//! A random partner for each entity of a row system.

use crate::access::{Selection, Setup, WorldCell};
use crate::base::{Key, Result, Rng, Threads};
use crate::query::TableRef;
use crate::system::matching::{Matching, TableMatching};
use crate::system::{Param, Row, RowParam, no_span};

/// An entity's random partner in this step, among the entities that its row system visits.
///
/// The partner is called with the mirror image, and with the same random stream. So both can work out the
/// same outcome, and each applies its own side of it. As `Option<Pair>`, it is `None` for the one entity that
/// an odd number leaves over.
///
/// ```
/// # use throng::prelude::*;
/// #[derive(Component, Clone)]
/// struct Coins(u64);
///
/// fn gamble(coins: &mut Coins, pair: Option<Pair>, others: Query<Previous<Coins>>) {
///     let Some(mut pair) = pair else { return };
///     let pot = coins.0 + others.by_key(pair.partner).unwrap().0;
///     let first_share = pair.rng.below(pot + 1);
///     coins.0 = if pair.is_first { first_share } else { pot - first_share };
/// }
///
/// let mut world = World::new();
/// world.spawn_batch(vec![Coins(10); 101])?;
/// Schedule::new().each(gamble).step(&mut world)?;
/// assert_eq!(world.query::<&Coins>()?.iter().map(|coins| coins.0).sum::<u64>(), 1010);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pair {
    /// The other entity.
    pub partner: Key,
    /// True for one of the two, by lot, such as the one who buys.
    pub is_first: bool,
    /// A stream that both have.
    pub rng: Rng,
}

impl Param for Option<Pair> {
    type Item<'a> = Self;
    /// With the system's stream, before the seed and the step.
    type State = (Matching, Rng);
    type Buffer = ();

    fn init(setup: &mut Setup<'_>) -> Result<Self::State> {
        setup.pair()?;
        Ok((Matching::default(), setup.stream()))
    }
}

impl RowParam for Option<Pair> {
    type Cursor<'w> = (TableMatching<'w>, Rng);
    const READS_KEY: bool = true;
    no_span!();

    fn select(
        (matching, named): &mut Self::State,
        rows: &Selection,
        world: WorldCell<'_>,
        threads: Threads,
    ) {
        matching.draw(rows, stream(named, world), world, threads);
    }

    #[inline]
    fn open<'w>(
        (matching, named): &'w Self::State,
        _: &'w mut (),
        world: WorldCell<'w>,
        source: TableRef<'w>,
    ) -> Self::Cursor<'w> {
        (matching.of(source.table), stream(named, world))
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        (matching, stream): &'a mut Self::Cursor<'w>,
        _: &'a mut (),
        row: Row<'_>,
    ) -> Self::Item<'a> {
        let (own, partner) = (row.key(), matching.partner(row.number(), row.key())?);
        let mut rng = stream.fork(own.min(partner).0);
        Some(Pair { partner, is_first: (rng.bits() >> 63 == 1) == (own < partner), rng })
    }
}

#[inline]
fn stream(named: &Rng, world: WorldCell<'_>) -> Rng {
    named.at(world.seed(), world.step()).fork_named("pairs")
}
