//! The *halo*: copies of other ranks' entities that this rank's may meet. Each copy is a *ghost*.
//!
//! Only a key, a position and the search's own data travel. Nothing is spawned.
//! Invariant: a rank gets every entity within the radius of its brick, and of its own entities wherever
//! they have strayed. It may get more, which a search passes over.

use throng::__private::{BLOCK_ROWS, Threads};
use throng::{Entity, Fields, Key, Query, QueryData, QueryFilter, Ranks};

use super::Bricks;
use super::sorted::Read;
use super::{Real, Space, Vector, widened};
use crate::io::Result;

/// The ids that stand for ghosts begin here. No entity has their generation.
const FIRST_GHOST: u64 = (u32::MAX as u64) << 32;

/// A halo that is chosen once, and then gets new values in each step by that plan.
#[derive(Clone, Default)]
pub(super) struct Halo {
    /// For each rank, the entities of this rank that it needs as ghosts.
    sent: Vec<Vec<Entity>>,
    /// How many ghosts this rank has.
    pub(super) ghosts: usize,
}

/// The ghosts that a search needs. On several ranks it is collective.
pub(super) fn ghosts<D: QueryData, F: QueryFilter, V: Vector, T: Fields + Copy + Send>(
    query: &Query<'_, D, F>,
    reach: (Space<V>, f64),
    read: impl Fn(Read<'_, D>) -> (Key, V, T) + Sync,
) -> Result<Vec<(Key, V, T)>> {
    if !query.ranks().are_several() {
        return Ok(Vec::new());
    }
    Ok(query.ranks().exchange("a halo", choose(query, reach, read)?)?.concat())
}

impl Halo {
    /// Makes a new plan, and returns its ghosts with the ids that stand for them. It is collective.
    pub(super) fn plan<D: QueryData, F: QueryFilter, V: Vector>(
        &mut self,
        query: &Query<'_, D, F>,
        reach: (Space<V>, f64),
        read: impl Fn(Read<'_, D>) -> (Key, V, Entity) + Sync,
    ) -> Result<Vec<(Key, V, Entity)>> {
        if !query.ranks().are_several() {
            return Ok(Vec::new());
        }
        let split = |sent: Vec<_>| sent.into_iter().map(|(key, at, id)| ((key, at), id)).unzip();
        let outgoing: Vec<Vec<(Key, V)>>;
        (outgoing, self.sent) = choose(query, reach, read)?.into_iter().map(split).unzip();
        let ghosts = query.ranks().exchange("a halo's plan", outgoing)?.concat();
        self.ghosts = ghosts.len();
        let ids = (FIRST_GHOST..).filter_map(Entity::from_bits);
        Ok(ghosts.into_iter().zip(ids).map(|((key, at), id)| (key, at, id)).collect())
    }

    /// Each ghost's present `value`, by [`ghost_number`]. It is collective. A rank on which an entity
    /// has none must have a new plan made.
    pub(super) fn refresh<T: Fields + Copy>(
        &self,
        ranks: &Ranks,
        value: impl Fn(Entity) -> Option<T>,
    ) -> Result<Vec<T>> {
        if !ranks.are_several() {
            return Ok(Vec::new());
        }
        let sent = |rank| self.sent.get(rank).into_iter().flatten();
        let values = |rank| sent(rank).filter_map(|&entity| value(entity)).collect();
        Ok(ranks.exchange("a halo's values", (0..ranks.count()).map(values).collect())?.concat())
    }
}

/// The ghost that an id stands for, unless it is an entity's.
#[inline(always)]
pub(super) fn ghost_number(id: Entity) -> Option<usize> {
    id.to_bits().checked_sub(FIRST_GHOST).map(|number| number as usize)
}

/// For each rank, the entities of this rank that it needs as ghosts. A position that is not finite is left to the search to refuse.
fn choose<D: QueryData, F: QueryFilter, V: Vector, T: Copy + Send>(
    query: &Query<'_, D, F>,
    (space, radius): (Space<V>, f64),
    read: impl Fn(Read<'_, D>) -> (Key, V, T) + Sync,
) -> Result<Vec<Vec<(Key, V, T)>>> {
    let (ranks, blocks) = (query.ranks(), query.count().div_ceil(BLOCK_ROWS));
    let shares = || Threads::of_current_pool().shares(blocks);
    let bricks = Bricks::new(space.into(), ranks);
    let point = |at: V| at.is_finite().then(|| widened(space.wrap(at)));

    let (tasks, divisible) = shares();
    let mut strayed = vec![0.0; tasks];
    query.par_fold(&mut strayed, |furthest, item| {
        let distance = point(read(item).1).map_or(0.0, |point| bricks.distance(point));
        if distance > *furthest {
            *furthest = distance;
        }
    });
    drop(divisible);
    let strayed = ranks.gather("a halo's width", strayed.into_iter().fold(0.0, f64::max))?;
    let reach = radius + strayed.into_iter().fold(0.0, f64::max);
    let magnitude =
        widened(space.low()).abs().element_sum() + widened(space.high()).abs().element_sum();
    let margin =
        reach + 64.0 * V::Real::EPSILON * (reach + magnitude) + V::Real::MIN_POSITIVE.sqrt();

    let (tasks, divisible) = shares();
    let mut chosen = vec![Vec::new(); tasks];
    query.par_fold(&mut chosen, |chosen, item| {
        let ghost = read(item);
        if let Some(point) = point(ghost.1) {
            bricks.others_within(point, margin, |rank| chosen.push((rank, ghost)));
        }
    });
    drop(divisible);
    let mut sent = vec![Vec::new(); ranks.count()];
    chosen.into_iter().flatten().for_each(|(rank, ghost)| sent[rank].push(ghost));
    Ok(sent)
}
