//! Who is in each cell of a grid.
//!
//! Invariant: on several ranks, a rank knows all occupants of the cells in its window, and answers for no other.

use throng::glam::{DVec3, UVec2};
use throng::{Fields, Key, Query, QueryData, QueryFilter, Rng, Step};

use super::courier::{Courier, GridWithCourier, Mail, Occupant};
use super::places::Places;
use super::strips::{Entry, Placement, Read};
use super::window::{Span, Window};
use super::{Bounds, Bricks, Grid, halo, position_error};
use crate::io::{Error, Result};

/// The entities in each cell of a [`Grid`], each with a copy of some data `T`.
///
/// Its memory follows the number of entities, not of cells. Rebuild it in each stage that reads it,
/// like [`Neighbours`](super::Neighbours).
#[derive(Fields, Clone)]
pub struct Occupants<T = ()> {
    grid: GridWithCourier<T>,
    #[field(cache)]
    sorted: Places<T>,
    #[field(cache, __is_built)]
    is_built: bool,
    /// `None` if it knows all cells.
    #[field(cache)]
    window: Option<Window>,
}

impl<T: Copy + Send + Sync> Occupants<T> {
    /// An empty grid.
    pub fn new(grid: Grid) -> Self {
        Self {
            grid: GridWithCourier::new(grid),
            sorted: Places::default(),
            is_built: false,
            window: None,
        }
    }

    /// The grid.
    #[inline]
    pub fn grid(&self) -> Grid {
        self.grid.grid
    }

    /// Takes the key, cell and data of each entity in the query, in place of what it held.
    /// A cell outside the grid is an error, which names the entity and `step`.
    ///
    /// On several ranks it is collective. The grid is taken to span the model's [`bounds`](crate::Model::bounds), and each rank
    /// borrows the occupants of the cells within the [range](crate::Division::by_space) of its part. Asking for
    /// any other cell panics. The data cannot hold an `Entity` there.
    pub fn rebuild<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        step: Step,
        read: impl Fn(Read<'_, D>) -> (Key, UVec2, T) + Sync,
    ) -> Result<()> {
        let halo = self.halo(query, self.grid.courier(), &read)?;
        self.fill(query, halo, step, read)
    }

    /// The same for data that is known to be `Fields`. On several ranks it also works during the set-up,
    /// and for `Occupants` that were in no resource at its end.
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
        let halo = self.halo(query, Some(Courier::new), &read)?;
        self.fill(query, halo, step, read)
    }

    /// The occupants that this rank borrows, and the cells that it knows then. It is collective.
    fn halo<D: QueryData, F: QueryFilter>(
        &self,
        query: &Query<'_, D, F>,
        courier: Option<fn() -> Courier<T>>,
        read: impl Fn(Read<'_, D>) -> (Key, UVec2, T) + Sync,
    ) -> Result<(Vec<Occupant<T>>, Option<Window>)> {
        let ranks = query.ranks();
        if !ranks.are_several() {
            return Ok((Vec::new(), None));
        }
        let advice = "on several ranks, these `Occupants` need `rebuild_with_halo`, since they were \
                      in no resource at the end of the set-up";
        let courier = courier.ok_or_else(|| Error::Usage(advice.into()))?();
        let Some(bricks) = query.layout::<Bricks>().filter(|it| !it.is_cut_along(2)) else {
            let own = halo::fold(query, Vec::new(), |own, item| own.push(read(item))).concat();
            return Ok((courier.carry(ranks, Mail::ToAll(own))?, None));
        };
        let Bounds { low, high, periodic } = bricks.bounds();
        let size = self.grid().size().extend(1);
        let sides: DVec3 = (high - low) / size.as_dvec3();
        let centre = |cell: UVec2| low + (cell.extend(0).as_dvec3() + 0.5) * sides;
        let margin = bricks.reach() + sides.x.max(sides.y);
        let placed = |item: Read<'_, D>| Some(read(item)).map(|it| (centre(it.1), it));
        let outgoing = halo::deal(query, bricks, margin, placed);
        let span = |axis: usize| {
            let places =
                bricks.extent(bricks.reach())[axis].map(|it| (it - low[axis]) / sides[axis]);
            Span::over(if axis < 2 { places } else { [0.0; 2] }, size[axis], periodic[axis])
        };
        Ok((courier.carry(ranks, Mail::ByRank(outgoing))?, Some(Window([0, 1, 2].map(span)))))
    }

    fn fill<D: QueryData, F: QueryFilter>(
        &mut self,
        query: &Query<'_, D, F>,
        (ghosts, window): (Vec<Occupant<T>>, Option<Window>),
        step: Step,
        read: impl Fn(Read<'_, D>) -> (Key, UVec2, T) + Sync,
    ) -> Result<()> {
        let grid = self.grid();
        (self.is_built, self.window) = (true, window);
        let ghosts = ghosts.into_iter().filter(|&(_, cell, _)| grid.contains(cell));
        let ghosts = Vec::from_iter(ghosts.filter_map(|(key, cell, value)| {
            Some(Entry { place: place(grid, &window, cell)?, key, value })
        }));
        let last = window.map_or(grid.cell_count().saturating_sub(1), |it| it.last_number());
        let filled = self.sorted.fill(
            query,
            &ghosts,
            last,
            #[inline(always)]
            |item| match read(item) {
                (key, cell, data) if grid.contains(cell) => place(grid, &window, cell)
                    .map_or(Placement::Skipped, |place| Placement::At(place, key, data)),
                (key, cell, _) => Placement::Refused(key, cell),
            },
            |_, key| key.0,
        );
        filled.map_err(|(key, cell)| position_error(key, cell, step, "outside the grid"))
    }

    /// Those in a cell, in the order of their keys.
    #[inline]
    pub fn of(&self, cell: UVec2) -> impl ExactSizeIterator<Item = (Key, T)> + Clone {
        let entries = match self.place_of(cell) {
            Some(place) => self.sorted.at(place),
            None => &[],
        };
        entries.iter().map(|entry| (entry.key, entry.value))
    }

    /// Any of those in a cell, each with the same chance.
    #[inline(always)]
    pub fn any_of(&self, cell: UVec2, rng: &mut Rng) -> Option<(Key, T)> {
        // It draws either way, but for an empty cell the draw need not be worked out.
        let before = rng.clone();
        rng.bits();
        let place = self.place_of(cell)?;
        let entry = self.choose(self.sorted.set_bit(place)?, place, before)?;
        Some((entry.key, entry.value))
    }

    /// Out of line, it leaves its caller short enough to be inlined. Then more look-ups overlap.
    #[inline(never)]
    fn choose(&self, bit: usize, place: u64, mut rng: Rng) -> Option<&Entry<T>> {
        rng.choose(self.sorted.at_bit(bit, place))
    }

    /// `None` outside the grid.
    #[inline(always)]
    fn place_of(&self, cell: UVec2) -> Option<u64> {
        match &self.window {
            _ if !self.grid().contains(cell) => None,
            None => Some(self.grid().number(cell)),
            Some(window) => Some(place_in(window, cell)),
        }
    }
}

/// Where the occupants of one of the grid's cells are filed, unless this rank does not know them.
#[inline(always)]
fn place(grid: Grid, window: &Option<Window>, cell: UVec2) -> Option<u64> {
    let Some(window) = window else { return Some(grid.number(cell)) };
    window.find([cell.x, cell.y, 0])
}

/// The same for a cell that is asked for, which a rank has to know.
#[inline(never)]
fn place_in(window: &Window, cell: UVec2) -> u64 {
    window.find([cell.x, cell.y, 0]).unwrap_or_else(|| {
        panic!(
            "the cell {cell} is beyond this rank's part; give `Division::by_space` a longer range"
        )
    })
}
