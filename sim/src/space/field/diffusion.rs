//! Diffusion and decay, by the explicit stencil, in place and on all threads.
//!
//! A *slab* is a row of a flat field, or a plane of one in 3D. Each task walks through some slabs, and holds each
//! one's new values back until the next has read its old ones. The slabs on either side of its own are copied beforehand.
//! Invariant: a cell's new value is one expression of old values, whoever works it out.

use throng::__private::{Threads, is_baseline_only, vectorised};

use super::Field;
use crate::io::{Error, Result};

/// The most of its value that a cell passes on in one sweep. At 1 a chequered pattern would never fade.
const MOST_OUTFLOW: f64 = 0.9;
const MOST_SWEEPS: f64 = 1e6;
/// Less than this is 0. Without that, a field that decays ends in subnormal numbers, which are very slow.
const LEAST_VALUE: f64 = 1e-200;
/// What is worth a task, in cells and in slabs.
const TASK_CELLS: usize = 8192;
const TASK_SLABS: usize = 4;

/// The share of a cell's own value in its new one, and of each of its neighbours' along each axis.
#[derive(Clone, Copy)]
struct Stencil {
    own: f64,
    along: [f64; 3],
    is_periodic: [bool; 3],
    columns: usize,
}

impl Field {
    /// Lets one step pass, in which the values spread and then lose the share `decay`.
    ///
    /// The `diffusivity` is the heat equation's, in length² a step: what lay at one point has spread to a
    /// variance of twice that along each axis. A large one takes several sweeps, so any is stable. Nothing
    /// leaves through a bounded face, so without decay the [`total`](Self::total) stays, but for rounding.
    /// If it is divided among ranks, this is collective.
    pub fn diffuse(&mut self, diffusivity: f64, decay: f64) -> Result<()> {
        let rate =
            |axis: usize| diffusivity * self.cells_per_length[axis] * self.cells_per_length[axis];
        let rates = [0, 1, 2].map(|axis| if self.size[axis] > 1 { rate(axis) } else { 0.0 });
        let sweeps = (2.0 * rates.iter().sum::<f64>() / MOST_OUTFLOW).ceil().max(1.0);
        if !(diffusivity >= 0.0 && sweeps <= MOST_SWEEPS && (0.0..=1.0).contains(&decay)) {
            return Err(Error::Usage(format!(
                "a field cannot diffuse by {diffusivity} and decay by {decay}; the first is from 0 to what \
                 {MOST_SWEEPS} sweeps can do, and the second from 0 to 1"
            )));
        }
        let rates = rates.map(|rate| rate / sweeps);
        for left in (0..sweeps as u32).rev() {
            let kept = if left == 0 { 1.0 - decay } else { 1.0 };
            self.sweep(Stencil {
                own: kept * (1.0 - 2.0 * rates.iter().sum::<f64>()),
                along: rates.map(|rate| kept * rate),
                is_periodic: [0, 1, 2].map(|axis| self.space.is_periodic(axis)),
                columns: self.size.x as usize,
            });
            // Each sweep spoils one more slab of a rank's margins.
            if self.share.as_ref().is_some_and(|it| (left as usize).is_multiple_of(it.margin)) {
                self.refresh()?;
            }
        }
        Ok(())
    }

    fn sweep(&mut self, stencil: Stencil) {
        let (threads, is_baseline_only) = (Threads::of_current_pool(), is_baseline_only());
        let Self { values, borders, axes, held, .. } = self;
        let (is_flat, slabs) = (*axes == 2, *held as usize);
        let (slab, is_periodic) = (values.len() / slabs, stencil.is_periodic[*axes - 1]);
        let of_task = threads.chunk_size(slabs, TASK_CELLS.div_ceil(slab).max(TASK_SLABS));

        // Each task has the slab before its own, the one after, and room for a third.
        borders.resize(slabs.div_ceil(of_task) * 3 * slab, 0.0);
        threads.for_each_chunk(borders, 3 * slab, &|at, own| {
            let first = at / (3 * slab) * of_task;
            let last = (first + of_task).min(slabs) - 1;
            let outer = [beside(first, slabs, is_periodic)[0], beside(last, slabs, is_periodic)[1]];
            for (copy, nth) in own.chunks_mut(slab).zip(outer) {
                copy.copy_from_slice(&values[nth * slab..][..slab]);
            }
        });
        let mut tasks =
            Vec::from_iter(values.chunks_mut(of_task * slab).zip(borders.chunks_mut(3 * slab)));
        threads.for_each(&mut tasks, 0, &|_, (cells, borders)| {
            vectorised(
                is_baseline_only,
                #[inline(always)]
                || stencil.walk(cells, borders, is_flat),
            );
        });
    }
}

/// The cells before and after one of `count`. At a bounded face that is the cell itself, so nothing flows.
#[inline(always)]
fn beside(cell: usize, count: usize, is_periodic: bool) -> [usize; 2] {
    let [before_first, after_last] = if is_periodic { [count - 1, 0] } else { [0, count - 1] };
    [
        cell.checked_sub(1).unwrap_or(before_first),
        if cell + 1 < count { cell + 1 } else { after_last },
    ]
}

impl Stencil {
    #[inline(always)]
    fn walk(self, mut cells: &mut [f64], borders: &mut [f64], is_flat: bool) {
        let slab = borders.len() / 3;
        let (mut before, rest) = borders.split_at_mut(slab);
        let (beyond, held) = rest.split_at_mut(slab);
        while let Some(here) = cells.split_off_mut(..slab) {
            let after = cells.get(..slab).unwrap_or(beyond);
            if is_flat {
                self.row(held, before, here, after, None);
            } else {
                let (columns, rows) = (self.columns, slab / self.columns);
                for y in 0..rows {
                    let row = |y: usize| y * columns..(y + 1) * columns;
                    let [above, below] = beside(y, rows, self.is_periodic[1]);
                    let sides = Some([&here[row(above)], &here[row(below)]]);
                    self.row(
                        &mut held[row(y)],
                        &mut before[row(y)],
                        &here[row(y)],
                        &after[row(y)],
                        sides,
                    );
                }
            }
            before = here;
        }
        before.copy_from_slice(held);
    }

    /// Gives the row `before` its new values, which were `held`, and holds those of the row `here` instead.
    /// `sides` are the rows beside that in its plane.
    #[inline(always)]
    fn row(
        self,
        held: &mut [f64],
        before: &mut [f64],
        here: &[f64],
        after: &[f64],
        sides: Option<[&[f64]; 2]>,
    ) {
        let columns = held.len();
        let (before, here, after) = (&mut before[..columns], &here[..columns], &after[..columns]);
        let sides = sides.map(|[above, below]| (&above[..columns], &below[..columns]));
        for x in 1..columns.saturating_sub(1) {
            let value = self.value(x, here[x - 1] + here[x + 1], [before, here, after], sides);
            before[x] = std::mem::replace(&mut held[x], value);
        }
        for x in (0..columns).step_by((columns - 1).max(1)) {
            let [left, right] = beside(x, columns, self.is_periodic[0]);
            let value = self.value(x, here[left] + here[right], [before, here, after], sides);
            before[x] = std::mem::replace(&mut held[x], value);
        }
    }

    /// `beside` is the sum of the cell's two neighbours in its row.
    #[inline(always)]
    fn value(
        self,
        x: usize,
        beside: f64,
        [before, here, after]: [&[f64]; 3],
        sides: Option<(&[f64], &[f64])>,
    ) -> f64 {
        let (value, outer) = (self.own * here[x] + self.along[0] * beside, before[x] + after[x]);
        let value = match sides {
            None => value + self.along[1] * outer,
            Some((above, below)) => {
                value + self.along[1] * (above[x] + below[x]) + self.along[2] * outer
            }
        };
        if value.abs() < LEAST_VALUE { 0.0 } else { value }
    }
}
