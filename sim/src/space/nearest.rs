//! The k nearest, by searching ever wider until there are enough.

use std::ops::Deref;

use throng::{Fields, Key, Query, QueryData, QueryFilter, Step};

use super::halo::{self, Ghosts};
use super::strips::Read;
use super::{Cells, Neighbour, Neighbours, Space, Vector};
use crate::io::Result;

/// [`Neighbours`] that can also find the entities that are nearest to a point, however far those are.
///
/// So on several ranks, each gets the key, position and data of all entities.
///
/// ```
/// use throng::prelude::*;
/// use throng_sim::space::{Nearest, Space};
///
/// let mut world = World::new();
/// world.spawn_batch((0..10).map(Key))?;
/// let mut road = Nearest::new(Space::bounded(Vec2::ZERO, Vec2::splat(100.0))?, 5.0)?;
/// road.rebuild(&world.query::<Key>()?, Step(0), |key| (key, Vec2::X * key.0 as f32, ()))?;
/// assert!(road.nearest(2, Some(Key(9)), Vec2::X * 80.0).iter().map(|it| it.key).eq([Key(8), Key(7)]));
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[derive(Fields, Clone)]
pub struct Nearest<V: Vector, T = ()>(Neighbours<V, T>);

impl<V: Vector, T: Copy + Send + Sync> Nearest<V, T> {
    /// An empty search. It is quickest if the radius holds about as many as are asked for.
    ///
    /// [`Nearest`] has an example.
    pub fn new(space: Space<V>, radius: V::Real) -> Result<Self> {
        Neighbours::new(space, radius).map(Self)
    }

    /// As [`Neighbours::rebuild`] does. On several ranks it is collective, and then serves any point.
    ///
    /// [`Nearest`] has an example.
    pub fn rebuild<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        step: Step,
        read: impl Fn(Read<'_, D>) -> (Key, V, T) + Sync,
    ) -> Result<()>
    where
        T: Fields,
    {
        let all = match query.ranks().are_several() {
            true => halo::of_all_others(query, |item| Some(read(item)))?,
            false => Vec::new(),
        };
        // A position that is not finite is refused by the rank that has it.
        let all = all.into_iter().filter(|ghost| ghost.1.is_finite()).collect();
        self.0.fill(query, &Ghosts { all, extent: None }, step, read)
    }

    /// The `count` entities that are nearest to a point, or all if there are fewer. The nearest comes first, and the
    /// lower key wins a tie. It panics if the point is not finite.
    ///
    /// [`Nearest`] has an example.
    pub fn nearest(&self, count: usize, excluded: Option<Key>, point: V) -> Vec<Neighbour<V, T>> {
        let (among, cells) = (|first, last| self.among(first, last), self.filled_cells());
        match self.entries().len() {
            0 => Vec::new(),
            len => nearest(count, excluded, (self.space(), point), (cells, len), among),
        }
    }
}

impl<V: Vector, T> Deref for Nearest<V, T> {
    type Target = Neighbours<V, T>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// `among` gives the keys, wrapped positions and data in a span of cells. Reading all of them costs about as much
/// as finding `most_spans` spans.
pub(super) fn nearest<V: Vector, T, Entries: Iterator<Item = (Key, V, T)>>(
    count: usize,
    excluded: Option<Key>,
    (space, point): (Space<V>, V),
    (cells, most_spans): (&Cells<V>, usize),
    among: impl Fn(u64, u64) -> Entries,
) -> Vec<Neighbour<V, T>> {
    assert!(point.is_finite(), "nobody is nearest to {point}");
    let (wrapped, mut found) = (space.wrap(point), Vec::new());
    let (images, mut radius) = (space.image_finder(wrapped), cells.least_width());
    loop {
        let spans = cells.spans_within(wrapped, radius, most_spans);
        let (is_all, all) = (spans.is_none(), vec![(0, cells.last_number())]);
        for (first, last) in spans.unwrap_or(all) {
            let neighbours = among(first, last).map(|(key, position, data)| {
                let offset = images.offset_to(position);
                Neighbour { key, offset, distance_squared: offset.length_squared(), data }
            });
            let is_near =
                |it: &Neighbour<V, T>| is_all || it.distance_squared.into() <= radius * radius;
            found.extend(neighbours.filter(|it| is_near(it) && Some(it.key) != excluded));
        }
        if is_all || found.len() >= count {
            break;
        }
        found.clear();
        radius *= 2.0;
    }
    let distance = |it: &Neighbour<V, T>| -> f64 { it.distance_squared.into() };
    found.sort_unstable_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.key.cmp(&b.key)));
    found.truncate(count);
    found
}
