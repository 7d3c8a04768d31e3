//! Radius search that is kept up move by move, for models that run in turn.
//!
//! Invariant: an entity is in the cell of its wrapped position. A search gives those within the radius cell by
//! cell, and within a cell in an order that follows from the calls so far.

use throng::{Fields, Key};

use super::cells::MOST_SPANS;
use super::nearest::nearest;
use super::neighbours::{RadiusTest, check_length};
use super::{Cells, Neighbour, Space, Vector};
use crate::io::Result;

/// The candidates that a search tests before it gives the first of them.
const AT_ONCE: usize = 64;

type Entry<V, T> = (Key, V, T);

/// The same search as [`Neighbours`](super::Neighbours), of which the model changes one entity at a time.
///
/// A checkpoint keeps it, but a scene does not: fill it again in [`Model::adopt`](crate::Model::adopt).
///
/// ```
/// use throng::{Key, glam::Vec2};
/// use throng_sim::space::{Crowd, Space};
///
/// let mut square = Crowd::new(Space::periodic(Vec2::ZERO, Vec2::splat(100.0))?, 5.0)?;
/// let mut position = Vec2::new(50.0, 0.0);
/// square.put(Key(1), position, ());
/// square.put(Key(2), Vec2::new(1.0, 0.0), ());
/// square.relocate(Key(1), &mut position, Vec2::new(-1.0, 0.0), ());
/// assert_eq!(position, Vec2::new(99.0, 0.0));
/// assert!(square.others(Key(1), position).map(|other| other.key).eq([Key(2)]));
///
/// assert_eq!(square.nearest(1, None, Vec2::splat(20.0))[0].key, Key(2));
/// square.take(Key(2), Vec2::new(1.0, 0.0));
/// assert_eq!(square.near(Vec2::ZERO).count(), 1);
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[derive(Fields, Clone)]
pub struct Crowd<V: Vector, T = ()> {
    space: Space<V>,
    radius: f64,
    entries: Vec<Vec<Entry<V, T>>>,
    #[field(cache = Cells::coarse(self.space, self.radius))]
    cells: Cells<V>,
}

impl<V: Vector, T: Copy> Crowd<V, T> {
    /// An empty search. The radius may be 0, or larger than the box.
    pub fn new(space: Space<V>, radius: V::Real) -> Result<Self> {
        check_length("a radius", radius)?;
        let (radius, cells) = (radius.into(), Cells::coarse(space, radius.into()));
        Ok(Self {
            space,
            radius,
            entries: vec![Vec::new(); cells.last_number() as usize + 1],
            cells,
        })
    }

    /// The box.
    #[inline(always)]
    pub fn space(&self) -> Space<V> {
        self.space
    }

    /// Adds an entity with a copy of some data. It panics for a position that is not finite.
    #[inline]
    #[track_caller]
    pub fn put(&mut self, key: Key, position: V, data: T) {
        assert!(position.is_finite(), "nobody can be at {position}");
        let wrapped = self.space.wrap(position);
        self.entries[self.cells.number(wrapped) as usize].push((key, wrapped, data));
    }

    /// Takes an entity out, if it is at this position.
    #[inline]
    pub fn take(&mut self, key: Key, position: V) -> Option<T> {
        let cell = &mut self.entries[self.cells.number(self.space.wrap(position)) as usize];
        Some(cell.swap_remove(cell.iter().position(|it| it.0 == key)?).2)
    }

    /// Moves an entity from `position`, gives it new data, and sets `position` to where it is now, within a
    /// periodic box. It panics unless it was there.
    #[inline]
    #[track_caller]
    pub fn relocate(&mut self, key: Key, position: &mut V, to: V, data: T) {
        assert!(self.take(key, *position).is_some(), "the key {} is not at {position}", key.0);
        *position = self.space.wrap(to);
        self.put(key, *position, data);
    }

    /// Each entity whose distance from `point` is at most the radius, once, by its nearest image.
    #[inline(always)]
    pub fn near(&self, point: V) -> impl Iterator<Item = Neighbour<V, T>> {
        self.search(point, None)
    }

    /// The same, without the entity that has this key.
    #[inline(always)]
    pub fn others(&self, key: Key, point: V) -> impl Iterator<Item = Neighbour<V, T>> {
        self.search(point, Some(key))
    }

    /// As [`Nearest::nearest`](super::Nearest::nearest) does.
    pub fn nearest(&self, count: usize, excluded: Option<Key>, point: V) -> Vec<Neighbour<V, T>> {
        let among =
            |first, last| self.entries[first as usize..=last as usize].iter().flatten().copied();
        nearest(count, excluded, (self.space, point), (&self.cells, self.entries.len()), among)
    }

    #[inline(always)]
    fn search(&self, point: V, excluded: Option<Key>) -> Search<'_, V, T> {
        let wrapped = self.space.wrap(point);
        let (mut spans, mut count, mut done) = ([(0, 0); MOST_SPANS], 0, 0);
        self.cells.for_each_span(
            None,
            wrapped,
            #[inline(always)]
            |first, last| {
                let start = (first as u32).max(done);
                done = (last as u32 + 1).max(start);
                spans[count] = (start, done);
                count += usize::from(start < done);
            },
        );
        Search {
            cells: &self.entries,
            radius_test: RadiusTest::new(self.space, &self.cells, self.radius, wrapped),
            excluded,
            spans,
            waiting: 0..count,
            rest: &[],
            hits: [None; AT_ONCE],
            ready: 0..0,
        }
    }
}

struct Search<'a, V: Vector, T> {
    cells: &'a [Vec<Entry<V, T>>],
    radius_test: RadiusTest<V>,
    excluded: Option<Key>,
    spans: [(u32, u32); MOST_SPANS],
    /// The spans that have cells which are not yet begun.
    waiting: std::ops::Range<usize>,
    /// Of the cell that is begun.
    rest: &'a [Entry<V, T>],
    hits: [Option<&'a Entry<V, T>>; AT_ONCE],
    /// The hits that are not yet given.
    ready: std::ops::Range<usize>,
}

impl<V: Vector, T> Search<'_, V, T> {
    /// Writes each candidate and keeps some, which spares a branch that cannot be predicted.
    #[inline(always)]
    fn refill(&mut self, test: RadiusTest<V>) {
        let (mut kept, excluded) = (0, self.excluded);
        while kept < AT_ONCE {
            if self.rest.is_empty() {
                let Some(span) = self.spans[self.waiting.clone()].first_mut() else { break };
                self.rest = &self.cells[span.0 as usize];
                span.0 += 1;
                self.waiting.start += usize::from(span.0 == span.1);
            }
            let some;
            (some, self.rest) = self.rest.split_at(self.rest.len().min(AT_ONCE - kept));
            for entry in some {
                self.hits[kept % AT_ONCE] = Some(entry);
                kept += usize::from(test.holds(entry.1) & (Some(entry.0) != excluded));
            }
        }
        self.ready = 0..kept;
    }
}

impl<V: Vector, T: Copy> Iterator for Search<'_, V, T> {
    type Item = Neighbour<V, T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty() {
            self.refill(self.radius_test);
        }
        Some(neighbour(self.hits[self.ready.next()? % AT_ONCE]?, self.radius_test))
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut fold: F) -> B {
        self.radius_test.apart(
            #[inline(always)]
            |test| loop {
                for entry in self.hits[self.ready.clone()].iter().flatten() {
                    folded = fold(folded, neighbour(entry, test));
                }
                if self.waiting.is_empty() && self.rest.is_empty() {
                    return folded;
                }
                self.refill(test);
            },
        )
    }
}

#[inline(always)]
fn neighbour<V: Vector, T: Copy>(
    &(key, position, data): &Entry<V, T>,
    test: RadiusTest<V>,
) -> Neighbour<V, T> {
    let offset = test.offset_to(position);
    Neighbour { key, offset, distance_squared: offset.length_squared(), data }
}
