//! Who is in each cell of a grid.
//!
//! Invariant: on several ranks, a rank knows all occupants of the cells in its window, and answers for no other.

use throng::glam::{DVec3, UVec2};
use throng::{Fields, Key, Query, QueryData, QueryFilter, Rng, Step};

use super::sorted::{Entry, Placement, Read, Sorted};
use super::window::{Span, Window};
use super::{Bounds, Bricks, Grid, halo, position_error};
use crate::io::{Error, Result};

/// The entities in each cell of a [`Grid`], each with a copy of some data `T`.
///
/// Its memory follows the number of entities, not of cells. Rebuild it in each stage that reads it,
/// like [`Neighbours`](super::Neighbours).
#[derive(Fields, Clone)]
pub struct Occupants<T = ()> {
    grid: Grid,
    #[field(cache)]
    sorted: Sorted<T>,
    #[field(cache, __is_built)]
    is_built: bool,
    /// `None` if it knows all cells.
    #[field(cache)]
    window: Option<Window>,
}

impl<T: Copy + Send + Sync> Occupants<T> {
    /// An empty grid.
    pub fn new(grid: Grid) -> Self {
        Self { grid, sorted: Sorted::default(), is_built: false, window: None }
    }

    /// The grid.
    #[inline]
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Takes the key, cell and data of each entity in the query, in place of what it held.
    /// A cell outside the grid is an error, which names the entity and `step`.
    pub fn rebuild<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        step: Step,
        read: impl Fn(Read<'_, D>) -> (Key, UVec2, T) + Sync,
    ) -> Result<()> {
        if query.ranks().are_several() {
            let advice = "on several ranks, rebuild `Occupants` with `rebuild_with_halo`";
            return Err(Error::Usage(advice.into()));
        }
        self.fill(query, (Vec::new(), None), step, read)
    }

    /// The same for a model that can run on several ranks, whose data `T` must be able to travel.
    ///
    /// There it is collective. The grid is taken to span the model's [`bounds`](crate::Model::bounds), and each rank
    /// borrows the occupants of the cells within the [range](crate::Division::by_space) of its part. Asking for
    /// any other cell panics.
    ///
    /// ```
    /// # use throng::{glam::UVec2, prelude::*};
    /// # use throng_sim::space::{Grid, Occupants};
    /// let (mut world, cell) = (World::new(), UVec2::new(2, 3));
    /// world.spawn(Key(7))?;
    /// let mut pasture = Occupants::new(Grid::new(UVec2::splat(10), [true; 2])?);
    /// pasture.rebuild_with_halo(&world.query::<Key>()?, Step(0), |key| (key, cell, ()))?;
    /// assert!(pasture.of(cell).eq([(Key(7), ())]));
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    pub fn rebuild_with_halo<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        step: Step,
        read: impl Fn(Read<'_, D>) -> (Key, UVec2, T) + Sync,
    ) -> Result<()>
    where
        T: Fields,
    {
        let halo = match query.layout::<Bricks>().filter(|bricks| !bricks.is_cut_along(2)) {
            _ if !query.ranks().are_several() => (Vec::new(), None),
            None => (halo::of_all_others(query, |item| Some(read(item)))?, None),
            Some(bricks) => {
                let Bounds { low, high, periodic } = bricks.bounds();
                let size = self.grid.size().extend(1);
                let sides: DVec3 = (high - low) / size.as_dvec3();
                let centre = |cell: UVec2| low + (cell.extend(0).as_dvec3() + 0.5) * sides;
                let margin = bricks.reach() + sides.x.max(sides.y);
                let placed = |item: Read<'_, D>| Some(read(item)).map(|it| (centre(it.1), it));
                let outgoing = halo::deal(query, bricks, margin, placed);
                let span = |axis: usize| {
                    let places = bricks.extent(bricks.reach())[axis]
                        .map(|it| (it - low[axis]) / sides[axis]);
                    Span::over(if axis < 2 { places } else { [0.0; 2] }, size[axis], periodic[axis])
                };
                let ghosts = query.ranks().exchange("the occupants", outgoing)?.concat();
                (ghosts, Some(Window([0, 1, 2].map(span))))
            }
        };
        self.fill(query, halo, step, read)
    }

    fn fill<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        (ghosts, window): (Vec<(Key, UVec2, T)>, Option<Window>),
        step: Step,
        read: impl Fn(Read<'_, D>) -> (Key, UVec2, T) + Sync,
    ) -> Result<()> {
        let grid = self.grid;
        (self.is_built, self.window) = (true, window);
        let file = |item: Read<'_, D>| match read(item) {
            (key, cell, data) if grid.contains(cell) => place(grid, &window, cell)
                .map_or(Placement::Skipped, |place| Placement::At(place, key, data)),
            (key, cell, _) => Placement::Refused(key, cell),
        };
        let ghosts = ghosts.into_iter().filter(|&(_, cell, _)| grid.contains(cell));
        let ghosts = Vec::from_iter(ghosts.filter_map(|(key, cell, value)| {
            Some(Entry { place: place(grid, &window, cell)?, key, value })
        }));
        let last = window.map_or(grid.cell_count().saturating_sub(1), |it| it.last_number());
        let filled = self.sorted.fill(query, &ghosts, last, file, |a, b| a.key.cmp(&b.key));
        self.sorted.index_places();
        filled.map_err(|(key, cell)| position_error(key, cell, step, "outside the grid"))
    }

    /// Those in a cell, in the order of their keys.
    #[inline]
    pub fn of(&self, cell: UVec2) -> impl ExactSizeIterator<Item = (Key, T)> + Clone {
        self.entries(cell).iter().map(|entry| (entry.key, entry.value))
    }

    /// Any of those in a cell, each with the same chance.
    #[inline]
    pub fn any_of(&self, cell: UVec2, rng: &mut Rng) -> Option<(Key, T)> {
        let entries = self.entries(cell);
        entries.get(rng.below(entries.len() as u64) as usize).map(|entry| (entry.key, entry.value))
    }

    #[inline]
    fn entries(&self, cell: UVec2) -> &[Entry<T>] {
        if !self.grid.contains(cell) {
            return &[];
        }
        self.sorted.at(place(self.grid, &self.window, cell).unwrap_or_else(|| out_of_reach(cell)))
    }
}

/// Where the occupants of one of the grid's cells are filed, unless this rank does not know them.
#[inline(always)]
fn place(grid: Grid, window: &Option<Window>, cell: UVec2) -> Option<u64> {
    let Some(window) = window else { return Some(grid.number(cell)) };
    window.find([cell.x, cell.y, 0])
}

#[cold]
fn out_of_reach(cell: UVec2) -> ! {
    panic!("the cell {cell} is beyond this rank's part; give `Division::by_space` a longer range")
}
