//! Who is in each cell of a grid, kept up move by move, for models that run in turn.

use throng::glam::UVec2;
use throng::{Fields, Key, Rng};

use super::Grid;
use crate::io::{Error, Result};

/// A [`Grid`] with room for one occupant in each cell, of which it keeps some data `T`.
///
/// The model tells it of each arrival, move and departure, and each of those takes constant time. A checkpoint
/// keeps it, but a scene does not: fill it again in [`Model::adopt`](crate::Model::adopt). A call panics for a cell
/// outside the grid.
///
/// ```
/// use throng::{Rng, glam::UVec2};
/// use throng_sim::space::{Grid, Lattice};
///
/// let mut street = Lattice::new(Grid::new(UVec2::new(3, 1), [false; 2])?)?;
/// let mut home = UVec2::new(0, 0);
/// street.put(home, "Ada");
/// street.put(UVec2::new(1, 0), "Alan");
///
/// let free = street.any_empty(&mut Rng::new(0, 0, "moves")).unwrap();
/// street.relocate(&mut home, free);
/// assert_eq!(home, UVec2::new(2, 0));
/// assert!(street.within(home, 1).eq(["Alan"]));
/// assert_eq!((street.take(home), street.get(home)), (Some("Ada"), None));
/// assert!(street.grid().contains(home));
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[derive(Fields, Clone)]
pub struct Lattice<T> {
    grid: Grid,
    cells: Vec<Option<T>>,
    /// In an order that follows from the calls so far.
    empty: Vec<UVec2>,
    /// By number: where each empty cell is in that list.
    #[field(cache = positions(self.grid, &self.empty))]
    positions: Vec<u32>,
}

fn positions(grid: Grid, empty: &[UVec2]) -> Vec<u32> {
    let mut positions = vec![0; grid.cell_count() as usize];
    empty.iter().zip(0..).for_each(|(&cell, at)| positions[grid.number(cell) as usize] = at);
    positions
}

impl<T: Copy> Lattice<T> {
    /// An empty one, of fewer than 2³² cells.
    pub fn new(grid: Grid) -> Result<Self> {
        let count = cell_count(grid)?;
        let mut empty = Vec::with_capacity(count);
        (0..grid.size().y).for_each(|y| empty.extend((0..grid.size().x).map(|x| UVec2::new(x, y))));
        Ok(Self { grid, cells: vec![None; count], empty, positions: (0..count as u32).collect() })
    }

    /// The grid.
    #[inline]
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Who is in a cell.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, cell: UVec2) -> Option<T> {
        self.cells[number(self.grid, cell)]
    }

    /// Those in the other cells that are [`within`](Grid::within) a radius of this one.
    #[inline(always)]
    #[track_caller]
    pub fn within(&self, cell: UVec2, radius: u32) -> impl Iterator<Item = T> {
        let own = number(self.grid, cell);
        let runs =
            self.grid.runs_within(cell, radius).map(|run| self.cells[run.clone()].iter().zip(run));
        runs.flatten().filter_map(move |(&occupant, at)| occupant.filter(|_| at != own))
    }

    /// Any empty cell, each with the same chance, unless there is none.
    #[inline(always)]
    pub fn any_empty(&self, rng: &mut Rng) -> Option<UVec2> {
        rng.choose(&self.empty).copied()
    }

    /// Puts an occupant into a cell, and returns the one that was there.
    #[inline]
    #[track_caller]
    pub fn put(&mut self, cell: UVec2, occupant: T) -> Option<T> {
        let at = number(self.grid, cell);
        let former = self.cells[at].replace(occupant);
        if former.is_none() {
            let position = self.positions[at];
            self.empty.swap_remove(position as usize);
            if let Some(&moved) = self.empty.get(position as usize) {
                self.positions[self.grid.number(moved) as usize] = position;
            }
        }
        former
    }

    /// Empties a cell, and returns who was there.
    #[inline]
    #[track_caller]
    pub fn take(&mut self, cell: UVec2) -> Option<T> {
        let at = number(self.grid, cell);
        let former = self.cells[at].take()?;
        self.positions[at] = self.empty.len() as u32;
        self.empty.push(cell);
        Some(former)
    }

    /// Moves the occupant of `cell`, and sets `cell` to where it is now. It panics unless there is an occupant,
    /// and no other is in its way.
    #[inline]
    #[track_caller]
    pub fn relocate(&mut self, cell: &mut UVec2, to: UVec2) {
        assert!(
            to == *cell || self.get(to).is_none(),
            "nobody can move to the cell {to}, which is taken"
        );
        let Some(occupant) = self.take(*cell) else { panic!("the cell {cell} has nobody to move") };
        self.put(to, occupant);
        *cell = to;
    }
}

/// The same as a [`Lattice`], with room for any number in a cell. It keeps their keys, and some data `T` of each.
///
/// ```
/// use throng::{Key, glam::UVec2};
/// use throng_sim::space::{Grid, Piles};
///
/// let mut pasture = Piles::new(Grid::new(UVec2::splat(10), [true; 2])?)?;
/// let (mut cell, pond) = (UVec2::new(3, 4), UVec2::new(4, 4));
/// pasture.put(Key(1), cell, "Dolly");
/// pasture.put(Key(2), pond, "Shaun");
/// pasture.relocate(Key(1), &mut cell, pond);
/// assert_eq!(pasture.of(pond), [(Key(2), "Shaun"), (Key(1), "Dolly")]);
/// assert_eq!(pasture.take(Key(2), pond), Some("Shaun"));
/// assert_eq!(pasture.grid().around(pond).count(), 8);
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[derive(Fields, Clone)]
pub struct Piles<T = ()> {
    grid: Grid,
    cells: Vec<Vec<(Key, T)>>,
}

impl<T: Copy> Piles<T> {
    /// An empty one, of fewer than 2³² cells.
    pub fn new(grid: Grid) -> Result<Self> {
        Ok(Self { grid, cells: vec![Vec::new(); cell_count(grid)?] })
    }

    /// The grid.
    #[inline]
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Those in a cell, in an order that follows from the calls so far.
    #[inline(always)]
    #[track_caller]
    pub fn of(&self, cell: UVec2) -> &[(Key, T)] {
        &self.cells[number(self.grid, cell)]
    }

    /// Adds one to a cell.
    #[inline]
    #[track_caller]
    pub fn put(&mut self, key: Key, cell: UVec2, data: T) {
        self.cells[number(self.grid, cell)].push((key, data));
    }

    /// Takes one out of a cell, if it is there. That searches the cell.
    #[inline]
    #[track_caller]
    pub fn take(&mut self, key: Key, cell: UVec2) -> Option<T> {
        let pile = &mut self.cells[number(self.grid, cell)];
        Some(pile.swap_remove(pile.iter().position(|it| it.0 == key)?).1)
    }

    /// Moves one from `cell`, and sets `cell` to where it is now. It panics unless it was there.
    #[inline]
    #[track_caller]
    pub fn relocate(&mut self, key: Key, cell: &mut UVec2, to: UVec2) {
        let Some(data) = self.take(key, *cell) else {
            panic!("the key {} is not in the cell {cell}", key.0)
        };
        self.put(key, to, data);
        *cell = to;
    }
}

fn cell_count(grid: Grid) -> Result<usize> {
    let too_many = |_| Error::Usage(format!("a lattice of {} cells is too large", grid.size()));
    u32::try_from(grid.cell_count()).map(|count| count as usize).map_err(too_many)
}

#[inline(always)]
#[track_caller]
fn number(grid: Grid, cell: UVec2) -> usize {
    if !grid.contains(cell) {
        outside(grid, cell);
    }
    grid.number(cell) as usize
}

#[cold]
#[track_caller]
fn outside(grid: Grid, cell: UVec2) -> ! {
    panic!("the cell {cell} is outside a grid of {}", grid.size())
}
