//! A rectangle of square cells.

use std::ops::Range;

use throng::glam::{IVec2, UVec2};
use throng::{Fields, Rng};

use crate::io::{Error, Result};

const AROUND: [(i32, i32); 8] =
    [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// A rectangle of cells, periodic or bounded along each axis. A cell is its column and row, from 0.
#[derive(Fields, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    size: UVec2,
    periodic: [bool; 2],
}

impl Grid {
    /// A grid of `size` columns and rows, with whether each axis is periodic.
    pub fn new(size: UVec2, periodic: [bool; 2]) -> Result<Self> {
        if size.min_element() == 0 {
            return Err(Error::Usage(format!("a grid of {} by {} has no cell", size.x, size.y)));
        }
        Ok(Self { size, periodic })
    }

    /// The numbers of columns and rows.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// How many cells it has.
    #[inline]
    pub fn cell_count(&self) -> u64 {
        u64::from(self.size.x) * u64::from(self.size.y)
    }

    /// Whether the cell is one of its own.
    #[inline]
    pub fn contains(&self, cell: UVec2) -> bool {
        cell.cmplt(self.size).all()
    }

    /// The number of one of its cells, counted row by row from 0.
    #[inline]
    pub fn number(&self, cell: UVec2) -> u64 {
        u64::from(cell.y) * u64::from(self.size.x) + u64::from(cell.x)
    }

    /// The cell that has this number.
    #[inline]
    pub fn cell(&self, number: u64) -> UVec2 {
        let columns = u64::from(self.size.x);
        UVec2::new((number % columns) as u32, (number / columns) as u32)
    }

    /// The cell at `offset` from another, unless that is past a bounded edge.
    #[inline]
    pub fn shifted(&self, cell: UVec2, offset: IVec2) -> Option<UVec2> {
        let along = |axis: usize| {
            let at = i64::from(cell[axis]) + i64::from(offset[axis]);
            let size = i64::from(self.size[axis]);
            match (0..size).contains(&at) {
                true => Some(at as u32),
                false => self.periodic[axis].then(|| at.rem_euclid(size) as u32),
            }
        };
        Some(UVec2::new(along(0)?, along(1)?))
    }

    /// The up to eight other cells that share a side or a corner with this one, each once.
    #[inline]
    pub fn around(&self, cell: UVec2) -> impl Iterator<Item = UVec2> + Clone {
        self.distinct(cell, AROUND)
    }

    /// Any of the cells [`around`](Self::around) this one, each with the same chance, or this one if
    /// there is no other.
    #[inline(always)]
    pub fn random_step(&self, cell: UVec2, rng: &mut Rng) -> UVec2 {
        if cell.cmpgt(UVec2::ZERO).all() && cell.cmplt(self.size - 1).all() {
            return cell.wrapping_add_signed(AROUND[rng.below(8) as usize].into());
        }
        self.random_step_at_edge(cell, rng)
    }

    fn random_step_at_edge(&self, cell: UVec2, rng: &mut Rng) -> UVec2 {
        let choice = rng.below(self.around(cell).count() as u64);
        self.around(cell).nth(choice as usize).unwrap_or(cell)
    }

    /// The other cells that are at most `radius` away along each axis, each once: a square, row by row.
    ///
    /// ```
    /// # use throng::glam::UVec2;
    /// let grid = throng_sim::space::Grid::new(UVec2::splat(10), [false; 2])?;
    /// assert_eq!(grid.within(UVec2::new(5, 5), 2).count(), 24);
    /// assert_eq!(grid.within(UVec2::ZERO, 2).count(), 8);
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    #[inline]
    pub fn within(&self, cell: UVec2, radius: u32) -> impl Iterator<Item = UVec2> + Clone {
        let [columns, rows] = [0, 1].map(|axis| self.span(cell, radius, axis));
        let row = move |y| columns.clone().into_iter().flatten().map(move |x| UVec2::new(x, y));
        rows.into_iter().flatten().flat_map(row).filter(move |&other| other != cell)
    }

    /// The numbers of those cells and of this one.
    #[inline(always)]
    pub(super) fn runs_within(
        &self,
        cell: UVec2,
        radius: u32,
    ) -> impl Iterator<Item = Range<usize>> {
        let ([columns, wrapped], rows) = (self.span(cell, radius, 0), self.span(cell, radius, 1));
        Runs {
            columns: [columns, wrapped],
            rows,
            width: self.size.x as usize,
            is_at_wrapped: false,
        }
    }

    /// Along one axis: the cells around one of its own, and those that lie past a periodic edge.
    #[inline(always)]
    fn span(&self, cell: UVec2, radius: u32, axis: usize) -> [Range<u32>; 2] {
        let (at, size) = (cell[axis], self.size[axis]);
        let near = at.saturating_sub(radius)..at.saturating_add(radius).saturating_add(1).min(size);
        match self.periodic[axis] {
            true if radius >= size / 2 => [0..size, 0..0],
            true if at < radius => [near, size - (radius - at)..size],
            true if size - at <= radius => [near, 0..radius - (size - at) + 1],
            _ => [near, 0..0],
        }
    }

    /// The up to four other cells that share a side with this one, each once.
    #[inline]
    pub fn beside(&self, cell: UVec2) -> impl Iterator<Item = UVec2> + Clone {
        self.distinct(cell, [(0, -1), (-1, 0), (1, 0), (0, 1)])
    }

    #[inline]
    fn distinct<const N: usize>(
        &self,
        cell: UVec2,
        offsets: [(i32, i32); N],
    ) -> impl Iterator<Item = UVec2> + Clone {
        // Around a ring of two, a step back is a step ahead, and around a ring of one it is none.
        let is_new = move |offset: IVec2, axis: usize| {
            let shortest_ring = [3, 1, 2][(offset[axis] + 1) as usize];
            !self.periodic[axis] || self.size[axis] >= shortest_ring
        };
        let offsets = offsets.into_iter().map(IVec2::from);
        let offsets = offsets.filter(move |&offset| is_new(offset, 0) && is_new(offset, 1));
        offsets.filter_map(move |offset| self.shifted(cell, offset))
    }
}

/// The numbers of a square's cells, row by row. Each axis may have a second part, past a periodic edge.
struct Runs {
    columns: [Range<u32>; 2],
    rows: [Range<u32>; 2],
    width: usize,
    is_at_wrapped: bool,
}

impl Iterator for Runs {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let Self { columns: [near, wrapped], rows: [rows, later], width, is_at_wrapped } = self;
        if rows.start == rows.end {
            *rows = Some(std::mem::take(later)).filter(|it| !it.is_empty())?;
        }
        let (first, has_wrapped) = (rows.start as usize * *width, wrapped.start < wrapped.end);
        let Range { start, end } = if *is_at_wrapped { wrapped.clone() } else { near.clone() };
        *is_at_wrapped = has_wrapped && !*is_at_wrapped;
        rows.start += u32::from(!*is_at_wrapped);
        Some(first + start as usize..first + end as usize)
    }
}
