//! Diffusion and decay, by the explicit stencil, in place and on all threads.
//!
//! A *slab* is a row of a flat field, or a plane of one in 3D. Each task walks through some slabs. Those on
//! either side of its own are copied beforehand, since other tasks overwrite them.

use throng::__private::{Threads, is_baseline_only, vectorised_widest};

use super::Field;
use super::stencil::{Stencil, beside};
use crate::io::{Error, Result};

/// The most of its value that a cell passes on in one sweep. At 1 a chequered pattern would never fade.
const MOST_OUTFLOW: f64 = 0.9;
const MOST_SWEEPS: f64 = 1e6;
/// What is worth a task, in cells and in slabs.
const TASK_CELLS: usize = 32_768;
const TASK_SLABS: usize = 4;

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

        // Each task has the slab before its own, the one after, and room for a row.
        let room = 2 * slab + stencil.columns;
        borders.resize(slabs.div_ceil(of_task) * room, 0.0);
        threads.for_each_chunk(borders, room, &|at, own| {
            let first = at / room * of_task;
            let last = (first + of_task).min(slabs) - 1;
            let outer = [beside(first, slabs, is_periodic)[0], beside(last, slabs, is_periodic)[1]];
            for (copy, nth) in own.chunks_mut(slab).zip(outer) {
                copy.copy_from_slice(&values[nth * slab..][..slab]);
            }
        });
        let mut tasks =
            Vec::from_iter(values.chunks_mut(of_task * slab).zip(borders.chunks_mut(room)));
        threads.for_each(&mut tasks, 0, &|_, (cells, borders)| {
            vectorised_widest(
                is_baseline_only,
                #[inline(always)]
                || stencil.walk(cells, borders, is_flat),
            );
        });
    }
}
