//! Cutting a box into cells, which depend on the box and the radius alone.
//!
//! The box is cut along y and z into *lines* at least as wide as the radius, and each line along x
//! into much shorter cells. Cells are numbered line by line, so a search reads one or two spans of
//! numbers in each of at most nine lines.
//!
//! Invariant: those spans hold every position whose computed distance is within the radius. So they
//! reach further than the radius, by more than all rounding can add up to.

use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use throng::{Component, World};

use super::bricks::Extent;
use super::window::{Span, Window};
use super::{Real, Space, Vector};
use crate::io::Result;

/// Cells along x, for each radius.
const CELLS_PER_RADIUS: f64 = 16.0;
/// The most spans that a search reads.
pub(super) const MOST_SPANS: usize = 18;
/// A place along an axis that gives a number beyond those of all coarse cells.
const NO_CELL: u32 = 1 << 21;

/// The cells in which a search keeps its entities.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cells<V> {
    space: Space<V>,
    reach: f64,
    /// The part of that which does not grow with the radius.
    rounding: f64,
    axes: [Axis; 3],
    /// On several ranks: the cells that have a number.
    window: Option<Window>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Axis {
    low: f64,
    side: f64,
    is_periodic: bool,
    /// The number of the last cell.
    last: u32,
    width: f64,
    cells_per_length: f64,
}

/// Lines side by side, in ascending order, each with the square of the gap to it.
type Lines = ([(u32, f64); 3], usize);

impl Axis {
    #[inline(always)]
    fn cell(&self, above_low: f64) -> u32 {
        ((above_low * self.cells_per_length) as u32).min(self.last)
    }

    /// The first and last cell within `half`. If that wraps around, the last of those from cell 0 on
    /// comes before.
    #[inline(always)]
    fn cells_around(&self, above_low: f64, half: f64) -> (Option<u32>, u32, u32) {
        let (from, to) = (above_low - half, above_low + half);
        if !(self.is_periodic & ((from < 0.0) | (to >= self.side))) {
            return (None, self.cell(from), self.cell(to));
        }
        let (from, to) = if from < 0.0 { (from + self.side, to) } else { (from, to - self.side) };
        (Some(self.cell(to)), self.cell(from), self.last)
    }

    /// A cell and the two beside it, with [`NO_CELL`] for one that does not exist or would come twice.
    #[inline(always)]
    fn beside(&self, own: u32) -> [u32; 3] {
        let wraps = self.is_periodic & (self.last > 1);
        let (before_first, after_last) = if wraps { (self.last, 0) } else { (NO_CELL, NO_CELL) };
        let before = select_unpredictable(own == 0, before_first, own.wrapping_sub(1));
        [before, own, select_unpredictable(own == self.last, after_last, own + 1)]
    }

    #[inline(always)]
    fn lines_around(&self, above_low: f64) -> Lines {
        let (own, last) = (self.cell(above_low), self.last);
        let inside = above_low - f64::from(own) * self.width;
        let (below, above) = (inside * inside, (self.width - inside) * (self.width - inside));
        let (before, here, after) = ((own.wrapping_sub(1), below), (own, 0.0), (own + 1, above));
        match (own == 0, own == last) {
            (false, false) => ([before, here, after], 3),
            _ if last < 2 => ([(0, 0.0), (1, 0.0), here], last as usize + 1),
            (true, _) => ([here, after, (last, below)], 2 + usize::from(self.is_periodic)),
            _ if self.is_periodic => ([(0, above), before, here], 3),
            _ => ([before, here, here], 2),
        }
    }
}

impl<V: Vector> Cells<V> {
    /// How many cells a cell and those around it are.
    pub(super) const AROUND: usize = 3_usize.pow(V::AXES as u32);

    /// A cell's number fits 64 bits.
    pub(super) fn new(space: Space<V>, radius: f64) -> Self {
        let most_bits = if V::AXES == 2 { [31, 31, 0] } else { [23, 20, 20] };
        Self::cut(space, radius, CELLS_PER_RADIUS, most_bits)
    }

    /// Cells that are as long as wide, and few enough to have memory of their own.
    pub(super) fn coarse(space: Space<V>, radius: f64) -> Self {
        Self::cut(space, radius, 1.0, if V::AXES == 2 { [10, 10, 0] } else { [7; 3] })
    }

    fn cut(space: Space<V>, radius: f64, along_x: f64, most_bits: [u32; 3]) -> Self {
        let side = |axis| space.sides()[axis].into();
        let rounding = (0..V::AXES).map(|axis| {
            let in_wrapping = if space.is_periodic(axis) { 4.0 * V::Real::EPSILON } else { 0.0 };
            (in_wrapping + 32.0 * f64::EPSILON) * side(axis)
        });
        let underflow = 2.0 * V::Real::MIN_POSITIVE.sqrt();
        let rounding = rounding.sum::<f64>();
        let reach = radius * (1.0 + 8.0 * V::Real::EPSILON) + rounding + underflow;

        let mut axes = [Axis::default(); 3];
        for (axis, it) in axes.iter_mut().enumerate().take(V::AXES) {
            let per_radius = if axis == 0 { along_x } else { 1.0 };
            let count = ((side(axis) / reach * per_radius) as u32).clamp(1, 1 << most_bits[axis]);
            *it = Axis {
                low: space.low()[axis].into(),
                side: side(axis),
                is_periodic: space.is_periodic(axis),
                last: count - 1,
                width: side(axis) / f64::from(count),
                cells_per_length: f64::from(count) / side(axis),
            };
        }
        Self { space, reach, rounding: rounding + underflow, axes, window: None }
    }

    /// The same, with numbers only for the cells in an extent. Two more on each side stay empty, and a search
    /// takes them for all that lie beyond.
    pub(super) fn within(self, extent: Option<Extent>) -> Self {
        let span = |axis: usize, extent: &Extent| {
            let Axis { low, cells_per_length, last, is_periodic, .. } = self.axes[axis];
            let [from, to] = extent[axis].map(|at| (at - low) * cells_per_length);
            Span::over([from - 2.0, to + 2.0], last + 1, is_periodic)
        };
        Self { window: extent.map(|it| Window([0, 1, 2].map(|axis| span(axis, &it)))), ..self }
    }

    /// Sorts by cell the rows of the entities that have `C`, so that neighbours lie together in
    /// memory. It changes no result. Every few dozen steps is often enough.
    pub fn sort_rows<C: Component>(
        self,
        world: &mut World,
        position: impl Fn(&C) -> V + Sync,
    ) -> Result<()> {
        Ok(world.sort_rows(|component| self.number(self.space.wrap(position(component))))?)
    }

    #[inline(always)]
    fn above_low(&self, wrapped: V, axis: usize) -> f64 {
        wrapped[axis].into() - self.axes[axis].low
    }

    #[inline(always)]
    fn combine(&self, [x, y, z]: [u32; 3]) -> u64 {
        let count = |axis: usize| u64::from(self.axes[axis].last) + 1;
        (u64::from(z) * count(1) + u64::from(y)) * count(0) + u64::from(x)
    }

    /// The number of the cell in which a wrapped position lies.
    #[inline(always)]
    pub(super) fn number(&self, wrapped: V) -> u64 {
        self.combine(self.cell(wrapped))
    }

    /// The same in its window, if it has one.
    #[inline(always)]
    pub(super) fn place(&self, wrapped: V) -> u64 {
        match &self.window {
            None => self.number(wrapped),
            Some(window) => self.number_in(window, wrapped),
        }
    }

    #[inline(never)]
    fn number_in(&self, window: &Window, wrapped: V) -> u64 {
        window.number(self.cell(wrapped))
    }

    #[inline(always)]
    fn cell(&self, wrapped: V) -> [u32; 3] {
        let along = |axis: usize| self.axes[axis].cell(self.above_low(wrapped, axis));
        [along(0), along(1), if V::AXES == 3 { along(2) } else { 0 }]
    }

    pub(super) fn last_number(&self) -> u64 {
        self.window.map_or(self.combine(self.axes.map(|axis| axis.last)), |it| it.last_number())
    }

    #[inline(always)]
    pub(super) fn window(&self) -> Option<&Window> {
        self.window.as_ref()
    }

    /// Whether no way of up to the radius from a wrapped position crosses a periodic face.
    #[inline(always)]
    pub(super) fn is_interior(&self, wrapped: V) -> bool {
        (0..V::AXES).fold(true, |is_interior, axis| {
            let (it, at) = (&self.axes[axis], self.above_low(wrapped, axis));
            is_interior & (!it.is_periodic | (at > self.reach) & (at + self.reach < it.side))
        })
    }

    /// For coarse cells: the numbers of those around a wrapped position, which hold all within the radius. Only
    /// the first [`AROUND`](Self::AROUND) count. One that does not exist has a number beyond the last.
    #[inline(always)]
    pub(super) fn around(&self, wrapped: V) -> [u64; 27] {
        let own = self.cell(wrapped);
        let (xs, ys) = (self.axes[0].beside(own[0]), self.axes[1].beside(own[1]));
        let zs = if V::AXES == 3 { self.axes[2].beside(own[2]) } else { [0; 3] };
        let mut numbers = [0; 27];
        for (at, number) in numbers[..Self::AROUND].iter_mut().enumerate() {
            *number = self.combine([xs[at % 3], ys[at / 3 % 3], zs[at / 9]]);
        }
        numbers
    }

    /// The width of a line.
    pub(super) fn least_width(&self) -> f64 {
        self.axes[1].width
    }

    /// The first and last number of spans that lie apart, and hold all within any `radius` of a wrapped position.
    /// It is `None` if those are all cells, or more than `most` spans.
    pub(super) fn spans_within(
        &self,
        wrapped: V,
        radius: f64,
        most: usize,
    ) -> Option<Vec<(u64, u64)>> {
        let reach = radius * (1.0 + 8.0 * V::Real::EPSILON) + self.rounding;
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let it = &self.axes[axis];
            if axis >= V::AXES || it.is_periodic && 2.0 * (reach + it.width) >= it.side {
                return vec![0..=it.last];
            }
            let (wrapped_last, first, last) = it.cells_around(self.above_low(wrapped, axis), reach);
            wrapped_last.map(|last| 0..=last).into_iter().chain([first..=last]).collect()
        });
        let count = |runs: &[RangeInclusive<u32>]| {
            runs.iter().map(|it| u64::from(it.end() - it.start()) + 1).sum::<u64>()
        };
        let lines = count(&ys) * count(&zs);
        if lines > most as u64 || lines * count(&xs) > self.last_number() {
            return None;
        }
        let mut spans = Vec::new();
        for (z, y) in
            zs.into_iter().flatten().flat_map(|z| ys.iter().cloned().flatten().map(move |y| (z, y)))
        {
            spans.extend(
                xs.iter()
                    .map(|x| (self.combine([*x.start(), y, z]), self.combine([*x.end(), y, z]))),
            );
        }
        Some(spans)
    }

    /// Visits the first and last number of each span around a wrapped position. Their first numbers
    /// ascend, but they may overlap. It is given its own `window`, so that a search without one is compiled apart.
    #[inline(always)]
    pub(super) fn for_each_span(
        &self,
        window: Option<&Window>,
        wrapped: V,
        mut visit: impl FnMut(u64, u64),
    ) {
        let (ys, y_count) = self.axes[1].lines_around(self.above_low(wrapped, 1));
        let (zs, z_count) = match V::AXES {
            3 => self.axes[2].lines_around(self.above_low(wrapped, 2)),
            _ => ([(0, 0.0); 3], 1),
        };
        let along_x = |half| {
            let cells = self.axes[0].cells_around(self.above_low(wrapped, 0), half);
            let Some(Window([span, ..])) = window else { return cells };
            (cells.0.map(|it| span.nearest(it)), span.nearest(cells.1), span.nearest(cells.2))
        };
        let widest = along_x(self.reach);
        for &(z, z_gap) in &zs[..z_count] {
            for &(y, y_gap) in &ys[..y_count] {
                // In a plane, the corners of the square are too few to be worth a square root.
                let (wrapped_last, first, last) = match self.reach * self.reach - y_gap - z_gap {
                    _ if V::AXES == 2 => widest,
                    left @ 0.0.. => along_x(left.sqrt()),
                    _ => continue,
                };
                let line =
                    window.map_or_else(|| self.combine([0, y, z]), |it| it.number([0, y, z]));
                if let Some(last) = wrapped_last {
                    visit(line, line + u64::from(last));
                }
                visit(line + u64::from(first), line + u64::from(last));
            }
        }
    }
}
