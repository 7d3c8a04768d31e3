//! The *halo*: copies of other ranks' entities that this rank's may meet. Each copy is a *ghost*.
//!
//! Only a key, a position and the search's own data travel. Nothing is spawned.
//! Invariant: a rank gets every entity within the radius of its brick, and of its own entities wherever
//! they have strayed. It may get more, which a search passes over.

use std::borrow::Cow;

use throng::__private::{BLOCK_ROWS, Threads};
use throng::glam::DVec3;
use throng::{Entity, Fields, Key, Query, QueryData, QueryFilter, Ranks};

use super::bricks::{Bricks, Extent};
use super::strips::Read;
use super::{Real, Space, Vector, widened};
use crate::io::Result;

/// The ids that stand for ghosts begin here. No entity has their generation.
const FIRST_GHOST: u64 = (u32::MAX as u64) << 32;
/// The ghosts whose values are worth a task.
const TASK_GHOSTS: usize = 1024;

/// What a rank has borrowed for a search.
pub(super) struct Ghosts<V, T> {
    pub(super) all: Vec<(Key, V, T)>,
    /// On several ranks: where they and the rank's own entities lie.
    pub(super) extent: Option<Extent>,
}

/// A halo that is chosen once, and then gets new values in each step by that plan.
#[derive(Clone, Default)]
pub(super) struct Halo {
    /// For each rank, the entities of this rank that it needs as ghosts.
    sent: Vec<Vec<Entity>>,
    /// How many ghosts this rank has.
    pub(super) ghosts: usize,
}

/// The ghosts that a search needs. On several ranks it is collective.
pub(super) fn ghosts<D: QueryData, F: QueryFilter, V: Vector, T: Fields + Copy + Send + Sync>(
    query: &Query<'_, D, F>,
    reach: (Space<V>, f64),
    read: impl Fn(Read<'_, D>) -> (Key, V, T) + Sync,
) -> Result<Ghosts<V, T>> {
    if !query.ranks().are_several() {
        return Ok(Ghosts { all: Vec::new(), extent: None });
    }
    let (outgoing, extent) = choose(query, reach, read)?;
    Ok(Ghosts { all: query.ranks().exchange("a halo", outgoing)?.concat(), extent: Some(extent) })
}

impl Halo {
    /// Makes a new plan, and returns its ghosts with the ids that stand for them. It is collective.
    pub(super) fn plan<D: QueryData, F: QueryFilter, V: Vector>(
        &mut self,
        query: &Query<'_, D, F>,
        reach: (Space<V>, f64),
        read: impl Fn(Read<'_, D>) -> (Key, V, Entity) + Sync,
    ) -> Result<Ghosts<V, Entity>> {
        if !query.ranks().are_several() {
            return Ok(Ghosts { all: Vec::new(), extent: None });
        }
        let (chosen, extent) = choose(query, reach, read)?;
        let mut lists = vec![(Vec::<(Key, V)>::new(), Vec::new()); chosen.len()];
        Threads::of_current_pool().for_each(&mut lists, 0, &|rank, both| {
            both.extend(chosen[rank].iter().map(|&(key, at, id)| ((key, at), id)));
        });
        let outgoing;
        (outgoing, self.sent) = lists.into_iter().unzip();
        let ghosts = query.ranks().exchange("a halo's plan", outgoing)?.concat();
        self.ghosts = ghosts.len();
        let ids = (FIRST_GHOST..).filter_map(Entity::from_bits);
        let all = ghosts.into_iter().zip(ids).map(|((key, at), id)| (key, at, id)).collect();
        Ok(Ghosts { all, extent: Some(extent) })
    }

    /// Each ghost's present `value`, by [`ghost_number`]. It is collective. A rank on which an entity
    /// has none must have a new plan made.
    pub(super) fn refresh<T: Fields + Copy + Send + Sync>(
        &self,
        ranks: &Ranks,
        value: impl Fn(Entity) -> Option<T> + Sync,
    ) -> Result<Vec<T>> {
        if !ranks.are_several() {
            return Ok(Vec::new());
        }
        let pieces = self.sent.iter().enumerate().flat_map(|(rank, sent)| {
            sent.chunks(TASK_GHOSTS).map(move |entities| (rank, entities, Vec::new()))
        });
        let mut pieces = Vec::from_iter(pieces);
        Threads::of_current_pool().for_each(&mut pieces, 0, &|_, (_, entities, values)| {
            values.extend(entities.iter().filter_map(|&entity| value(entity)));
        });
        let mut outgoing = vec![Vec::new(); ranks.count()];
        pieces.into_iter().for_each(|(rank, _, values)| outgoing[rank].extend(values));
        Ok(ranks.exchange("a halo's values", outgoing)?.concat())
    }
}

/// The ghost that an id stands for, unless it is an entity's.
#[inline(always)]
pub(super) fn ghost_number(id: Entity) -> Option<usize> {
    id.to_bits().checked_sub(FIRST_GHOST).map(|number| number as usize)
}

/// For each rank, the entities of this rank that it needs as ghosts, and where this rank's will lie. A position
/// that is not finite is left to the search to refuse.
#[expect(clippy::type_complexity)]
fn choose<D: QueryData, F: QueryFilter, V: Vector, T: Copy + Send + Sync>(
    query: &Query<'_, D, F>,
    (space, radius): (Space<V>, f64),
    read: impl Fn(Read<'_, D>) -> (Key, V, T) + Sync,
) -> Result<(Vec<Vec<(Key, V, T)>>, Extent)> {
    let bricks = match query.layout::<Bricks>().filter(|it| it.bounds() == space.into()) {
        Some(bricks) => Cow::Borrowed(bricks),
        None => Cow::Owned(Bricks::even(space.into(), query.ranks(), None, radius)),
    };
    let point = |at: V| at.is_finite().then(|| widened(space.wrap(at)));
    let strayed = furthest(query, &bricks, |item| point(read(item).1));
    let reach = radius + query.ranks().reduce("a halo's width", strayed, f64::max)?;
    let magnitude =
        widened(space.low()).abs().element_sum() + widened(space.high()).abs().element_sum();
    let margin =
        reach + 64.0 * V::Real::EPSILON * (reach + magnitude) + V::Real::MIN_POSITIVE.sqrt();
    let placed = |item: Read<'_, D>| {
        let ghost = read(item);
        Some((point(ghost.1)?, ghost))
    };
    Ok((deal(query, &bricks, margin, placed), bricks.extent(margin)))
}

/// How far the furthest of the entities' points is outside this rank's brick.
pub(super) fn furthest<D: QueryData, F: QueryFilter>(
    query: &Query<'_, D, F>,
    bricks: &Bricks,
    point: impl Fn(Read<'_, D>) -> Option<DVec3> + Sync,
) -> f64 {
    let parts = fold(query, 0.0, |furthest, item| {
        let distance = point(item).map_or(0.0, |point| bricks.distance(point));
        if distance > *furthest {
            *furthest = distance;
        }
    });
    parts.into_iter().fold(0.0, f64::max)
}

/// For each other rank, what is `placed` within `margin` of its brick.
pub(super) fn deal<D: QueryData, F: QueryFilter, T: Copy + Send + Sync>(
    query: &Query<'_, D, F>,
    bricks: &Bricks,
    margin: f64,
    placed: impl Fn(Read<'_, D>) -> Option<(DVec3, T)> + Sync,
) -> Vec<Vec<T>> {
    let mut sent = vec![Vec::new(); query.ranks().count()];
    let parts = fold(query, sent.clone(), |by_rank, item| {
        if let Some((point, ghost)) = placed(item) {
            bricks.others_within(point, margin, |rank| by_rank[rank].push(ghost));
        }
    });
    Threads::of_current_pool().for_each(&mut sent, 0, &|rank, list| {
        list.reserve_exact(parts.iter().map(|by_rank| by_rank[rank].len()).sum());
        parts.iter().for_each(|by_rank| list.extend_from_slice(&by_rank[rank]));
    });
    sent
}

/// What all other ranks `read`, for a search that cannot tell which it needs. It is collective.
pub(super) fn of_all_others<D: QueryData, F: QueryFilter, T: Fields + Copy + Send>(
    query: &Query<'_, D, F>,
    read: impl Fn(Read<'_, D>) -> Option<T> + Sync,
) -> Result<Vec<T>> {
    let own = fold(query, Vec::new(), |own, item| own.extend(read(item))).concat();
    let mut all = query.ranks().gather("a halo of all", own)?;
    all.swap_remove(query.ranks().number());
    Ok(all.concat())
}

/// Reads the query on all threads, each task into a copy of `empty`.
pub(crate) fn fold<D: QueryData, F: QueryFilter, Part: Clone + Send>(
    query: &Query<'_, D, F>,
    empty: Part,
    read: impl Fn(&mut Part, Read<'_, D>) + Sync,
) -> Vec<Part> {
    let (tasks, _divisible) = Threads::of_current_pool().shares(query.count().div_ceil(BLOCK_ROWS));
    let mut parts = vec![empty; tasks];
    query.par_fold(&mut parts, read);
    parts
}
