//! Exact radius search.
//!
//! Invariant: entities are kept in the order of their line of cells, then x, then key, and a search
//! gives those that are within the radius in that order. Where it looks decides only its speed.

use std::ops::Range;

use throng::{Fields, Key, Query, QueryData, QueryFilter, Step};

use super::cells::MOST_SPANS;
use super::halo::Ghosts;
use super::region::ImageFinder;
use super::sieve::Sieve;
use super::sorted::Sorted;
use super::strips::{Entry, Placement, Read};
use super::window::Window;
use super::{Cells, Real, Space, Vector, halo, position_error};
use crate::io::{Error, Result};

/// The candidates that a search tests before it gives the first of them.
const AT_ONCE: usize = 32;

/// Where each of some runs of entries starts and ends.
type Runs = [(u32, u32); MOST_SPANS];

/// Finds the entities within a radius of any point, each with a copy of some data `T`.
///
/// It shows the entities as they were at [`rebuild`](Self::rebuild), so readers may move meanwhile.
/// Rebuild it in each stage that reads it: then it holds nobody who was despawned, and a checkpoint
/// need not keep its contents.
///
/// ```
/// use throng::prelude::*;
/// use throng_sim::{Result, space::{Neighbours, Space}};
///
/// #[derive(Component, Clone)]
/// struct Position(Vec2);
///
/// #[derive(Component, Clone)]
/// struct Company(usize);
///
/// #[derive(Resource, Clone)]
/// struct Crowd(Neighbours<Vec2>);
///
/// fn look(all: Query<(Key, &Position)>, mut crowd: ResMut<Crowd>, step: Step) -> Result<()> {
///     crowd.0.rebuild(&all, step, |(key, position)| (key, position.0, ()))
/// }
///
/// fn count(key: Key, position: &Position, company: &mut Company, crowd: Res<Crowd>) {
///     company.0 = crowd.0.others(key, position.0).count();
/// }
///
/// let mut world = World::new();
/// let torus = Space::periodic(Vec2::ZERO, Vec2::splat(100.0))?;
/// world.insert_resource(Crowd(Neighbours::new(torus, 5.0)?));
/// let agent = |x| (Position(Vec2::new(x, 0.0)), Company(0));
/// let first = world.spawn_batch([1.0, 50.0, 99.0].map(agent))?[0];
/// Schedule::new().system(look).each(count).step(&mut world)?;
/// assert_eq!(world.get::<Company>(first).unwrap().0, 1);
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[derive(Fields, Clone)]
pub struct Neighbours<V: Vector, T = ()> {
    space: Space<V>,
    radius: f64,
    #[field(cache)]
    cells: Cells<V>,
    #[field(cache)]
    sorted: Sorted<(V, T)>,
    #[field(cache, __is_built)]
    is_built: bool,
}

/// An entity that a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbour<V: Vector, T> {
    /// Its key.
    pub key: Key,
    /// The shortest way to it, as [`Space::offset`] gives it.
    pub offset: V,
    /// The square of that way's length.
    pub distance_squared: V::Real,
    /// Its data.
    pub data: T,
}

impl<V: Vector, T: Copy + Send + Sync> Neighbours<V, T> {
    /// An empty search. The radius may be 0, or larger than the box.
    pub fn new(space: Space<V>, radius: V::Real) -> Result<Self> {
        check_length("a radius", radius)?;
        let radius = radius.into();
        Ok(Self {
            space,
            radius,
            cells: Cells::default(),
            sorted: Sorted::default(),
            is_built: false,
        })
    }

    /// The box.
    #[inline(always)]
    pub fn space(&self) -> Space<V> {
        self.space
    }

    /// The cells, by which rows can be sorted.
    pub fn cells(&self) -> Cells<V> {
        Cells::new(self.space, self.radius)
    }

    /// Takes the key, position and data of each entity in the query, in place of what it held.
    /// A position that is not finite is an error, which names the entity and `step`.
    ///
    /// On several ranks it is collective. It then serves the points in this rank's part of the box, and
    /// the positions of the query's entities.
    pub fn rebuild<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        step: Step,
        read: impl Fn(Read<'_, D>) -> (Key, V, T) + Sync,
    ) -> Result<()>
    where
        T: Fields,
    {
        self.fill(query, &halo::ghosts(query, self.reach(), &read)?, step, read)
    }

    /// The box and the radius.
    pub(super) fn reach(&self) -> (Space<V>, f64) {
        (self.space, self.radius)
    }

    pub(super) fn fill<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        ghosts: &Ghosts<V, T>,
        step: Step,
        read: impl Fn(Read<'_, D>) -> (Key, V, T) + Sync,
    ) -> Result<()> {
        let (space, cells) = (self.space, self.cells().within(ghosts.extent));
        (self.cells, self.is_built) = (cells, true);
        let file = |item: Read<'_, D>| {
            let (key, position, data) = read(item);
            let wrapped = space.wrap(position);
            match wrapped.is_finite() {
                true => Placement::At(cells.place(wrapped), key, (wrapped, data)),
                false => Placement::Refused(key, position),
            }
        };
        let ghosts = Vec::from_iter(ghosts.all.iter().map(|&(key, position, data)| {
            let wrapped = space.wrap(position);
            Entry { place: cells.place(wrapped), key, value: (wrapped, data) }
        }));
        let x = |entry: &Entry<(V, T)>| -> f64 { entry.value.0[0].into() };
        let tie = |a: &Entry<_>, b: &Entry<_>| x(a).total_cmp(&x(b)).then(a.key.cmp(&b.key));
        let filled = self.sorted.fill(query, &ghosts, cells.last_number(), file, tie);
        filled.map_err(|(key, position)| position_error(key, position, step, "not finite"))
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

    /// The cells that it was filled by.
    pub(super) fn filled_cells(&self) -> &Cells<V> {
        &self.cells
    }

    /// The keys, wrapped positions and data in a span of those.
    pub(super) fn among(&self, first: u64, last: u64) -> impl Iterator<Item = (Key, V, T)> {
        let entries = self.entries()[self.sorted.around(first, last)].iter();
        let entries = entries.filter(move |it| (first..=last).contains(&it.place));
        entries.map(|it| (it.key, it.value.0, it.value.1))
    }

    #[inline(always)]
    fn search(&self, point: V, excluded: Option<Key>) -> Search<'_, V, T> {
        let point = self.space.wrap(point);
        let (runs, count) = self.runs(point);
        let (entries, radius_test, waiting) = (self.entries(), self.radius_test(point), 0..count);
        Search { entries, radius_test, excluded, runs, waiting, hits: [0; AT_ONCE], ready: 0..0 }
    }

    pub(super) fn release(&mut self) {
        (self.cells, self.sorted) = Default::default();
    }

    #[inline(always)]
    pub(super) fn entries(&self) -> &[Entry<(V, T)>] {
        self.sorted.entries()
    }

    #[inline(always)]
    pub(super) fn radius_test(&self, wrapped: V) -> RadiusTest<V> {
        RadiusTest::new(self.space, &self.cells, self.radius, wrapped)
    }

    /// Runs of entries, ascending and apart, that hold all within the radius, and how many they are.
    /// Finding them all before sifting any lets their square roots and look-ups overlap.
    #[inline(always)]
    pub(super) fn runs(&self, wrapped: V) -> (Runs, usize) {
        let mut runs = [(0, 0); MOST_SPANS];
        let count = match self.cells.window() {
            None => self.list_runs(None, wrapped, &mut runs),
            Some(window) => self.list_runs_in(window, wrapped, &mut runs),
        };
        (runs, count)
    }

    #[inline(never)]
    fn list_runs_in(&self, window: &Window, wrapped: V, runs: &mut Runs) -> usize {
        self.list_runs(Some(window), wrapped, runs)
    }

    #[inline(always)]
    fn list_runs(&self, window: Option<&Window>, wrapped: V, runs: &mut Runs) -> usize {
        let (mut count, mut done) = (0, 0);
        self.cells.for_each_span(
            window,
            wrapped,
            #[inline(always)]
            |first, last| {
                let run = self.sorted.around(first, last);
                let start = run.start.max(done);
                done = run.end.max(start);
                runs[count] = (start as u32, done as u32);
                count += usize::from(start < done);
            },
        );
        count
    }
}

/// Refuses a length that is negative, or too large to be squared.
pub(super) fn check_length<R: Real>(what: &str, length: R) -> Result<()> {
    if length >= R::default() && (length * length).into().is_finite() {
        return Ok(());
    }
    Err(Error::Usage(format!("{what} must be at least 0 with a finite square, not {length:?}")))
}

/// Tells who is within the radius of one point.
#[derive(Clone, Copy)]
pub(super) struct RadiusTest<V: Vector> {
    point: V,
    /// `None` if no neighbour can lie across a face of the box.
    image_finder: Option<ImageFinder<V>>,
    limit: V::Real,
}

impl<V: Vector> RadiusTest<V> {
    #[inline(always)]
    pub(super) fn new(space: Space<V>, cells: &Cells<V>, radius: f64, wrapped: V) -> Self {
        let radius = V::Real::from_f64(radius);
        let image_finder = (!cells.is_interior(wrapped)).then(|| space.image_finder(wrapped));
        Self { point: wrapped, image_finder, limit: radius * radius }
    }

    /// Calls `work`, which is compiled apart for a point that has no neighbour across a face.
    #[inline(always)]
    pub(super) fn apart<R>(self, work: impl FnOnce(Self) -> R) -> R {
        match self.image_finder {
            Some(_) => work(self),
            None => work(Self { image_finder: None, ..self }),
        }
    }

    #[inline(always)]
    pub(super) fn holds(&self, wrapped: V) -> bool {
        self.offset_to(wrapped).length_squared() <= self.limit
    }

    #[inline(always)]
    pub(super) fn offset_to(&self, wrapped: V) -> V {
        match &self.image_finder {
            Some(image_finder) => image_finder.offset_to(wrapped),
            None => wrapped - self.point,
        }
    }

    /// Tests several runs with [`Sieve::sift`], which is quicker than `sift` where runs are long.
    #[inline(always)]
    pub(super) fn sift_all(
        &self,
        sieve: &Sieve<V>,
        runs: impl Iterator<Item = Range<usize>>,
        own: usize,
        hits: &mut [u32],
    ) -> usize {
        let is_short = |way: V| way.length_squared() <= self.limit;
        match &self.image_finder {
            Some(image_finder) => {
                sieve.sift(runs, own, |it| is_short(image_finder.offset_to(it)), hits)
            }
            None => sieve.sift(runs, own, |it| is_short(it - self.point), hits),
        }
    }

    /// Writes the indices of the entries in `run` that lie within the radius, and returns how many.
    /// `hits` needs
    /// room for all: writing each and keeping some spares a branch that cannot be predicted.
    #[inline(always)]
    fn sift<T>(
        &self,
        entries: &[Entry<(V, T)>],
        run: Range<usize>,
        hits: &mut [u32],
        is_wanted: impl Fn(Key) -> bool,
    ) -> usize {
        let mut kept = 0;
        for (entry, at) in entries[run.clone()].iter().zip(run.start as u32..) {
            let is_near = self.holds(entry.value.0);
            hits[kept] = at;
            kept += usize::from(is_near & is_wanted(entry.key));
        }
        kept
    }
}

struct Search<'a, V: Vector, T> {
    entries: &'a [Entry<(V, T)>],
    radius_test: RadiusTest<V>,
    excluded: Option<Key>,
    runs: Runs,
    /// The runs that are not yet sifted to their end.
    waiting: Range<usize>,
    hits: [u32; AT_ONCE],
    /// The hits that are not yet given.
    ready: Range<usize>,
}

impl<V: Vector, T> Search<'_, V, T> {
    /// Sifts until `hits` is full or no run is left.
    #[inline(always)]
    fn refill(&mut self) {
        let (mut kept, excluded) = (0, self.excluded);
        while !self.waiting.is_empty() && kept < AT_ONCE {
            let (start, end) = &mut self.runs[self.waiting.start];
            let run = *start as usize..(*end as usize).min(*start as usize + AT_ONCE - kept);
            *start = run.end as u32;
            self.waiting.start += usize::from(start == end);
            let hits = &mut self.hits[kept..];
            kept += self.radius_test.sift(self.entries, run, hits, |key| Some(key) != excluded);
        }
        self.ready = 0..kept;
    }
}

impl<V: Vector, T: Copy> Iterator for Search<'_, V, T> {
    type Item = Neighbour<V, T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty() && !self.waiting.is_empty() {
            self.refill();
        }
        let at = self.hits[self.ready.next()?];
        let Entry { key, value: (position, data), .. } = self.entries[at as usize];
        let offset = self.radius_test.offset_to(position);
        Some(Neighbour { key, offset, distance_squared: offset.length_squared(), data })
    }
}
