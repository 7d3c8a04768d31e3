//! Radius search that is kept up move by move, for models that run in turn.
//!
//! Invariant: an entity is in the cell of its wrapped position. A search gives those within the radius cell by
//! cell, and within a cell in an order that follows from the calls so far.

use std::hint::black_box;
use std::ops::Range;

use throng::__private::{is_baseline_only, vectorised_widest};
use throng::{Fields, Key};

use super::lanes::{LANES, total};
use super::nearest::nearest;
use super::neighbours::{RadiusTest, check_length};
use super::tiles::{Entry, Tiles};
use super::{Cells, Neighbour, Pair, Real, Space, Vector};
use crate::io::Result;

/// The most hits that a search finds before it gives the first of them.
const AT_ONCE: usize = 64;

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
pub struct Crowd<V: Vector, T: Copy = ()> {
    space: Space<V>,
    radius: f64,
    entries: Tiles<V, T>,
    #[field(cache = Cells::coarse(self.space, self.radius))]
    cells: Cells<V>,
}

impl<V: Vector, T: Copy> Crowd<V, T> {
    /// An empty search. The radius may be 0, or larger than the box.
    pub fn new(space: Space<V>, radius: V::Real) -> Result<Self> {
        check_length("a radius", radius)?;
        let (radius, cells) = (radius.into(), Cells::coarse(space, radius.into()));
        Ok(Self { space, radius, entries: Tiles::new(cells.last_number() as usize + 1), cells })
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
        self.entries.push(self.cells.number(wrapped) as usize, (key, wrapped, data));
    }

    /// Takes an entity out, if it is at this position.
    #[inline]
    pub fn take(&mut self, key: Key, position: V) -> Option<T> {
        let cell = self.cells.number(self.space.wrap(position)) as usize;
        Some(self.entries.remove(cell, self.entries.slot_of(key, cell)?))
    }

    /// Moves an entity from `position`, gives it new data, and sets `position` to where it is now, within a
    /// periodic box. It panics unless it was there.
    #[inline(always)]
    #[track_caller]
    pub fn relocate(&mut self, key: Key, position: &mut V, to: V, data: T) {
        let cell = self.cells.number(self.space.wrap(*position)) as usize;
        let Some(slot) = self.entries.slot_of(key, cell) else {
            panic!("the key {} is not at {position}", key.0)
        };
        assert!(to.is_finite(), "nobody can be at {to}");
        *position = self.space.wrap(to);
        if self.cells.number(*position) as usize == cell {
            self.entries.set(slot, (key, *position, data));
        } else {
            self.entries.remove(cell, slot);
            self.put(key, *position, data);
        }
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

    /// Adds up `term` over those same [`others`](Self::others). A term is a vector or an array of numbers.
    ///
    /// It runs in vector instructions, which give the same bits as any others, and so is quicker than a loop. For
    /// that, `term` is also called for entities that do not count, some at NaN, and its result dropped. It borrows
    /// nothing, since reading through a reference would stand in the way: copy numbers into it with `move`.
    ///
    /// ```
    /// # use throng::{Key, glam::Vec2};
    /// # use throng_sim::space::{Crowd, Space};
    /// let mut masses = Crowd::new(Space::periodic(Vec2::ZERO, Vec2::splat(100.0))?, 5.0)?;
    /// masses.put(Key(1), Vec2::ZERO, 1.0);
    /// masses.put(Key(2), Vec2::new(98.0, 0.0), 6.0);
    /// let pull = masses.sum(Key(1), Vec2::ZERO, |it| it.data * it.offset / it.distance_squared);
    /// assert_eq!(pull, Vec2::new(-3.0, 0.0));
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    #[inline(always)]
    pub fn sum<Term, const N: usize>(
        &self,
        key: Key,
        point: V,
        term: impl Fn(Pair<V, T>) -> Term + 'static,
    ) -> Term
    where
        Term: From<[V::Real; N]> + Into<[V::Real; N]>,
    {
        let lanes = vectorised_widest(
            is_baseline_only(),
            #[inline(always)]
            move || {
                let (cells, test) = self.surroundings(point);
                test.apart(
                    #[inline(always)]
                    |test| self.sum_lanes(&cells[..Cells::<V>::AROUND], key, test, &term),
                )
            },
        );
        lanes.map(total).into()
    }

    /// The nth entity of a cell is added in lane n mod [`LANES`].
    #[inline(always)]
    fn sum_lanes<Term: Into<[V::Real; N]>, const N: usize>(
        &self,
        cells: &[u64],
        own: Key,
        test: RadiusTest<V>,
        term: &impl Fn(Pair<V, T>) -> Term,
    ) -> [[V::Real; LANES]; N] {
        // With constant masks, the compiler would branch around each lane's term.
        let [if_near, if_other] = black_box([u64::MAX; 2]);
        let mut lanes = [[V::Real::default(); LANES]; N];
        self.entries.for_each(
            cells,
            #[inline(always)]
            |tile| {
                let mut sums = lanes;
                for lane in 0..LANES {
                    let entry = tile.get(lane);
                    let Neighbour { key, offset, distance_squared, data } = neighbour(entry, test);
                    let parts = term(Pair { offset, distance_squared, data }).into();
                    let mask = if test.holds(entry.1) { if_near } else { 0 }
                        & if key == own { 0 } else { if_other };
                    for (sums, part) in sums.iter_mut().zip(parts) {
                        sums[lane] = sums[lane] + part.masked(mask);
                    }
                }
                // Seeing the lanes stored side by side, the compiler keeps each part's in one vector. It is a
                // copy that is stored, so the next tile does not wait for it.
                lanes = sums;
                black_box(sums);
            },
        );
        lanes
    }

    /// As [`Nearest::nearest`](super::Nearest::nearest) does.
    pub fn nearest(&self, count: usize, excluded: Option<Key>, point: V) -> Vec<Neighbour<V, T>> {
        let among = |first, last| (first..=last).flat_map(|cell| self.entries.entries_of(cell));
        nearest(
            count,
            excluded,
            (self.space, point),
            (&self.cells, self.entries.cell_count()),
            among,
        )
    }

    /// The cells around a point, and the test of who in those is near it.
    #[inline(always)]
    fn surroundings(&self, point: V) -> ([u64; 27], RadiusTest<V>) {
        let wrapped = self.space.wrap(point);
        (self.cells.around(wrapped), RadiusTest::new(self.space, &self.cells, self.radius, wrapped))
    }

    #[inline(always)]
    fn search(&self, point: V, excluded: Option<Key>) -> Search<'_, V, T> {
        let (cells, radius_test) = self.surroundings(point);
        Search {
            entries: &self.entries,
            radius_test,
            excluded,
            cells,
            waiting: 0..Cells::<V>::AROUND,
            rest: 0..0,
            hits: [0; AT_ONCE],
            ready: 0..0,
        }
    }
}

struct Search<'a, V: Vector, T> {
    entries: &'a Tiles<V, T>,
    radius_test: RadiusTest<V>,
    excluded: Option<Key>,
    cells: [u64; 27],
    /// The cells that are not yet begun.
    waiting: Range<usize>,
    /// The tiles that are left of the cell that is begun.
    rest: Range<usize>,
    /// Slots.
    hits: [u32; AT_ONCE],
    /// The hits that are not yet given.
    ready: Range<usize>,
}

impl<V: Vector, T: Copy> Search<'_, V, T> {
    /// Writes each candidate and keeps some, which spares a branch that cannot be predicted.
    #[inline(always)]
    fn refill(&mut self, test: RadiusTest<V>) {
        let mut kept = 0;
        while kept + LANES <= AT_ONCE {
            let Some(number) = self.rest.next() else {
                let Some(nth) = self.waiting.next() else { break };
                self.rest = self.entries.numbers_of(self.cells[nth]);
                continue;
            };
            let tile = self.entries.tile(number);
            for lane in 0..LANES {
                let (key, position, _) = tile.get(lane);
                self.hits[kept % AT_ONCE] = (number * LANES + lane) as u32;
                kept += usize::from(test.holds(position) & (Some(key) != self.excluded));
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
        let slot = self.hits[self.ready.next()? % AT_ONCE];
        Some(neighbour(self.entries.get(slot as usize), self.radius_test))
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut fold: F) -> B {
        self.radius_test.apart(
            #[inline(always)]
            |test| loop {
                for &slot in &self.hits[self.ready.clone()] {
                    folded = fold(folded, neighbour(self.entries.get(slot as usize), test));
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
fn neighbour<V: Vector, T>(
    (key, position, data): Entry<V, T>,
    test: RadiusTest<V>,
) -> Neighbour<V, T> {
    let offset = test.offset_to(position);
    Neighbour { key, offset, distance_squared: offset.length_squared(), data }
}
