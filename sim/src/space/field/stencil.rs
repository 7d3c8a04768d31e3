//! One sweep of diffusion over some slabs of a field, in place and in vector instructions.
//!
//! A walk keeps a copy of the old values of the slab that it has just overwritten, for the next one to read.
//! Invariant: a cell's new value is one expression of old values, whoever works it out.

use std::cmp::Ordering;

use throng::__private::prefetch;

/// Less than this is 0. Without that, a field that decays ends in subnormal numbers, which are very slow.
const LEAST_VALUE: f64 = 1e-200;
/// The cells in a cache line.
const LINE: usize = 8;

/// The share of a cell's own value in its new one, and of each of its neighbours' along each axis.
#[derive(Clone, Copy)]
pub(super) struct Stencil {
    pub(super) own: f64,
    pub(super) along: [f64; 3],
    pub(super) is_periodic: [bool; 3],
    pub(super) columns: usize,
}

/// The cells before and after one of `count`. At a bounded face that is the cell itself, so nothing flows.
#[inline(always)]
pub(super) fn beside(cell: usize, count: usize, is_periodic: bool) -> [usize; 2] {
    let [before_first, after_last] = if is_periodic { [count - 1, 0] } else { [0, count - 1] };
    [
        cell.checked_sub(1).unwrap_or(before_first),
        if cell + 1 < count { cell + 1 } else { after_last },
    ]
}

impl Stencil {
    /// Overwrites some slabs. `borders` has the slab before them, the one after, and room for a row.
    #[inline(always)]
    pub(super) fn walk(self, mut cells: &mut [f64], borders: &mut [f64], is_flat: bool) {
        let slab = (borders.len() - self.columns) / 2;
        let (before, rest) = borders.split_at_mut(slab);
        let (beyond, spare) = rest.split_at_mut(slab);
        // Two rows at a time share their loads and one store. With more, the registers run out.
        while is_flat && let Some(pair) = cells.split_off_mut(..2 * slab) {
            let (rows, after) =
                (pair.split_at_mut(slab).into(), cells.get(..slab).unwrap_or(beyond));
            Band::<2> { stencil: self, before, rows, after, sides: None }.overwrite();
        }
        while let Some(here) = cells.split_off_mut(..slab) {
            let after = cells.get(..slab).unwrap_or(beyond);
            match is_flat {
                true => {
                    Band { stencil: self, before, rows: [here], after, sides: None }.overwrite()
                }
                false => self.plane(before, here, after, spare),
            }
        }
    }

    /// Overwrites the plane `here`, and leaves its old values in `before`.
    #[inline(always)]
    fn plane(self, before: &mut [f64], here: &mut [f64], after: &[f64], spare: &mut [f64]) {
        let columns = self.columns;
        let count = here.len() / columns;
        for y in 0..count {
            let (earlier, before) = before.split_at_mut(y * columns);
            let (row, later) = here[y * columns..].split_at_mut(columns);
            let [above, below] = beside(y, count, self.is_periodic[1]);
            if above == y || below == y {
                spare.copy_from_slice(row);
            }
            let old = |other: usize| match other.cmp(&y) {
                Ordering::Less => &earlier[other * columns..],
                Ordering::Equal => &*spare,
                Ordering::Greater => &later[(other - y - 1) * columns..],
            };
            let (after, sides) = (&after[y * columns..], Some([old(above), old(below)]));
            Band { stencil: self, before, rows: [row], after, sides }.overwrite();
        }
    }
}

/// A row in each of `R` slabs that follow each other, with the old values around them.
struct Band<'a, const R: usize> {
    stencil: Stencil,
    /// It is left with the old values of the last of the rows.
    before: &'a mut [f64],
    rows: [&'a mut [f64]; R],
    after: &'a [f64],
    /// In 3D, the rows on either side in the plane of the only row.
    sides: Option<[&'a [f64]; 2]>,
}

/// What is to be stored in `N` columns of a band, from `x` on.
struct Patch<const R: usize, const N: usize> {
    x: usize,
    before: [f64; N],
    rows: [[f64; N]; R],
}

#[expect(
    clippy::needless_range_loop,
    reason = "with iterators, the patches do not stay in registers"
)]
impl<const R: usize> Band<'_, R> {
    #[inline(always)]
    fn overwrite(self) {
        if self.stencil.columns < LINE { self.in_patches::<1>() } else { self.in_patches::<LINE>() }
    }

    /// A vector that lies across two cache lines is slow, so the inner patches begin with a line. Those at the
    /// ends overlap them, and so are worked out first and stored last.
    #[inline(always)]
    fn in_patches<const N: usize>(self) {
        let Self { stencil, before, rows, after, sides } = self;
        // With all lengths known to be equal, the loop checks just one.
        let (columns, last) = (stencil.columns, stencil.columns - N);
        let mut band = Band {
            stencil,
            before: &mut before[..columns],
            rows: rows.map(
                #[inline(always)]
                |row| &mut row[..columns],
            ),
            after: &after[..columns],
            sides: sides.map(|[above, below]| [&above[..columns], &below[..columns]]),
        };
        let ends = [band.end::<N>(0), band.end::<N>(last)];
        let mut x = N - band.rows[0].as_ptr().addr() / size_of::<f64>() % N;
        if x < last {
            let mut left = band.runs::<N>(x - 1);
            loop {
                for ahead in 0..R {
                    prefetch(after.as_ptr().wrapping_add(x + (ahead + 1) * columns));
                }
                let patch = band.patch(x, left, band.runs(x + 1));
                x += N;
                if x >= last {
                    break band.store(patch);
                }
                // The next patch needs this one's last column as it was.
                left = band.runs(x - 1);
                band.store(patch);
            }
        }
        let [head, tail] = ends;
        band.store(head);
        band.store(tail);
    }

    #[inline(always)]
    fn runs<const N: usize>(&self, x: usize) -> [[f64; N]; R] {
        let mut runs = [[0.0; N]; R];
        for nth in 0..R {
            runs[nth] = run(self.rows[nth], x);
        }
        runs
    }

    /// A patch whose neighbours may lie beyond a face.
    #[inline(always)]
    fn end<const N: usize>(&self, x: usize) -> Patch<R, N> {
        let Stencil { is_periodic: [is_periodic, ..], columns, .. } = self.stencil;
        let ([first, _], [_, last]) =
            (beside(x, columns, is_periodic), beside(x + N - 1, columns, is_periodic));
        let (own, [mut left, mut right]) = (self.runs::<N>(x), [[[0.0; N]; R]; 2]);
        for nth in 0..R {
            (left[nth][0], right[nth][N - 1]) = (self.rows[nth][first], self.rows[nth][last]);
            left[nth][1..].copy_from_slice(&own[nth][..N - 1]);
            right[nth][..N - 1].copy_from_slice(&own[nth][1..]);
        }
        self.patch(x, left, right)
    }

    #[inline(always)]
    fn patch<const N: usize>(
        &self,
        x: usize,
        left: [[f64; N]; R],
        right: [[f64; N]; R],
    ) -> Patch<R, N> {
        let Stencil { own, along, .. } = self.stencil;
        let (mut before, mut here) = (run::<N>(self.before, x), run::<N>(self.rows[0], x));
        let sides = self.sides.map(|[above, below]| [run::<N>(above, x), run(below, x)]);
        let mut rows = [[0.0; N]; R];
        for nth in 0..R {
            let after = run::<N>(if nth + 1 < R { self.rows[nth + 1] } else { self.after }, x);
            for at in 0..N {
                let value = own * here[at] + along[0] * (left[nth][at] + right[nth][at]);
                let outer = before[at] + after[at];
                let value = match &sides {
                    None => value + along[1] * outer,
                    Some([above, below]) => {
                        value + along[1] * (above[at] + below[at]) + along[2] * outer
                    }
                };
                rows[nth][at] = if value.abs() < LEAST_VALUE { 0.0 } else { value };
            }
            (before, here) = (here, after);
        }
        Patch { x, before, rows }
    }

    #[inline(always)]
    fn store<const N: usize>(&mut self, Patch { x, before, rows }: Patch<R, N>) {
        self.before[x..][..N].copy_from_slice(&before);
        for nth in 0..R {
            self.rows[nth][x..][..N].copy_from_slice(&rows[nth]);
        }
    }
}

#[inline(always)]
fn run<const N: usize>(row: &[f64], x: usize) -> [f64; N] {
    *row[x..].first_chunk().expect("a patch lies within its rows")
}
