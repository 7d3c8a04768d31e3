//! A grid of numbers over a box, such as a scent or a nutrient.

mod deposits;
mod diffusion;
mod share;
mod stencil;

use rayon::prelude::*;
use throng::glam::{DVec3, UVec3};
use throng::{Fields, Ranks};

pub use self::deposits::{Deposit, Depositor};
use self::share::{Held, Share};
use super::{Bounds, Bricks, Real, Space, Vector, widened};
use crate::io::{Error, Result, memory};

/// The cells that are added up in turn. It is part of what [`Field::total`] gives.
const SUMMED_CELLS: usize = 4096;

/// A number in each cell of a box in 2D or 3D, which can diffuse and decay.
///
/// Keep it as the one field of a resource. Row systems can then add to it through [`Deposit`], and scenes carry
/// it. A point outside the box stands for its image along a periodic axis, and else for the nearest point inside.
/// A call panics for a point that is not finite, or has another number of axes than the field.
///
/// In a model that is [divided by space](crate::Division::by_space), each rank holds only the cells within the
/// division's range of its part, and reading any other panics. Make it with [`Setup::field`](crate::Setup::field) then.
///
/// ```
/// use throng::prelude::*;
/// use throng_sim::space::{Deposit, Field, Space};
///
/// #[derive(Component, Clone)]
/// struct Flower(Vec2);
///
/// #[derive(Resource, Clone)]
/// struct Scent(Field);
///
/// fn bloom(flower: &Flower, mut scent: Deposit<Scent>) {
///     scent.add(flower.0, 1.0);
/// }
///
/// fn spread(mut scent: ResMut<Scent>) -> throng_sim::Result<()> {
///     scent.0.diffuse(0.2, 0.0)
/// }
///
/// let meadow = Space::bounded(Vec2::ZERO, Vec2::splat(20.0))?;
/// let mut world = World::new();
/// world.insert_resource(Scent(Field::new(meadow, &[20, 20])?));
/// world.spawn(Flower(Vec2::new(10.5, 10.5)))?;
/// let mut schedule = Schedule::new().each(bloom).system(spread);
/// (0..30).try_for_each(|_| schedule.step(&mut world))?;
///
/// let Scent(scent) = world.resource()?;
/// assert!((scent.total() - 30.0).abs() < 1e-9);
/// assert!(scent.gradient(Vec2::new(6.0, 10.5)).x > 0.0);
/// # Ok::<(), throng_sim::Error>(())
/// ```
#[derive(Fields, Clone)]
pub struct Field {
    /// A flat field is from 0 to 1 along z.
    space: Space<DVec3>,
    axes: usize,
    size: UVec3,
    values: Held,
    /// The first cell that this rank holds, the slab of that, and how many slabs it holds.
    #[field(cache)]
    first_cell: usize,
    #[field(cache)]
    first: u32,
    #[field(cache = if self.axes == 2 { self.size.y } else { self.size.z })]
    held: u32,
    /// Along each axis, how many of the cells that it holds have three more after them.
    #[field(cache = self.size.saturating_sub(UVec3::splat(3)))]
    inner: UVec3,
    /// `None` if it holds all.
    #[field(cache)]
    share: Option<Share>,
    #[field(cache = self.size.as_dvec3() / self.space.sides())]
    cells_per_length: DVec3,
    /// Memory that diffusion keeps from one step to the next.
    #[field(cache)]
    borders: Vec<f64>,
    /// The copy that `at_mut` gives of a cell that this rank does not hold.
    #[field(cache)]
    borrowed: f64,
}

impl Field {
    /// A field of zeros, with so many `cells` along each axis of the box.
    pub fn new<V: Vector>(space: Space<V>, cells: &[u32]) -> Result<Self> {
        Self::in_bricks(space, cells, None, &Ranks::default())
    }

    /// With `bricks`, only this rank's part.
    pub(crate) fn in_bricks<V: Vector>(
        space: Space<V>,
        cells: &[u32],
        bricks: Option<&Bricks>,
        ranks: &Ranks,
    ) -> Result<Self> {
        let count = cells.iter().map(|&it| f64::from(it)).product::<f64>();
        if cells.len() != V::AXES || !(1.0..=u32::MAX.into()).contains(&count) {
            return Err(Error::Usage(format!(
                "a field in {}D has as many sizes, and from 1 to 2³² − 1 cells, unlike {cells:?}",
                V::AXES
            )));
        }
        let needed =
            count as u64 * size_of::<f64>() as u64 / bricks.map_or(1, |_| ranks.count() as u64);
        if needed > 1 << 26 && needed > memory::available() {
            return Err(Error::Usage(format!(
                "a field of {cells:?} cells does not fit into memory"
            )));
        }
        let size = UVec3::from_array([0, 1, 2].map(|axis| cells.get(axis).copied().unwrap_or(1)));
        let mut field = Self::of(space.into(), V::AXES, size, Vec::new())?;
        field.hold(bricks.and_then(|bricks| field.share_in(bricks, ranks)));
        Ok(field)
    }

    /// There is a value for each cell, unless it is given those afterwards.
    pub(crate) fn of(bounds: Bounds, axes: usize, size: UVec3, values: Vec<f64>) -> Result<Self> {
        let Bounds { mut low, mut high, periodic } = bounds;
        if axes == 2 {
            (low.z, high.z) = (0.0, 1.0);
        }
        let space = Space::new(low, high, &periodic)?;
        let cells_per_length = size.as_dvec3() / space.sides();
        let (values, held, borders) = (Held::whole(values), size[axes - 1], Vec::new());
        Ok(Self {
            space,
            axes,
            size,
            values,
            first_cell: 0,
            first: 0,
            held,
            inner: size.saturating_sub(UVec3::splat(3)),
            share: None,
            cells_per_length,
            borders,
            borrowed: 0.0,
        })
    }

    /// The same cells and values, spread over another box.
    ///
    /// [`read`](Self::read) has an example.
    pub fn over<V: Vector>(self, space: Space<V>) -> Result<Self> {
        if V::AXES != self.axes {
            return Err(Error::Usage(format!("this field is in {}D, not {}D", self.axes, V::AXES)));
        }
        let Self { space, cells_per_length, .. } =
            Self::of(space.into(), self.axes, self.size, Vec::new())?;
        let mut field = Self { space, cells_per_length, ..self };
        field.refit().map(|()| field)
    }

    /// The box.
    ///
    /// [`read`](Self::read) has an example.
    pub fn bounds(&self) -> Bounds {
        let mut bounds = Bounds::from(self.space);
        bounds.high.z = if self.axes == 2 { 0.0 } else { bounds.high.z };
        bounds
    }

    /// How many cells it has along each of its axes.
    ///
    /// [`fill`](Self::fill) has an example.
    pub fn size(&self) -> &[u32] {
        &AsRef::<[u32; 3]>::as_ref(&self.size)[..self.axes]
    }

    /// The cells' values, along x first, then y, then z. If it is divided among ranks, they are those that this
    /// one holds, so treat each by its value alone, and not by its position in the list.
    ///
    /// [`fill`](Self::fill) has an example.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The same, to change.
    ///
    /// [`fill`](Self::fill) has an example.
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// Sets each cell to a function of its centre, on all threads.
    ///
    /// ```
    /// # use throng::glam::Vec2;
    /// # use throng_sim::space::{Field, Space};
    /// let mut slope = Field::new(Space::bounded(Vec2::ZERO, Vec2::new(4.0, 1.0))?, &[4, 1])?;
    /// slope.fill(|centre: Vec2| centre.x.into());
    /// assert_eq!((slope.size(), slope.values()), (&[4, 1][..], &[0.5, 1.5, 2.5, 3.5][..]));
    ///
    /// let point = Vec2::new(1.25, 0.5);
    /// assert_eq!((slope.at(point), slope.sample(point)), (1.5, 1.25));
    /// *slope.at_mut(point) = 0.0;
    /// slope.values_mut()[0] = 0.0;
    /// assert_eq!(slope.total(), 6.0);
    /// # Ok::<(), throng_sim::Error>(())
    /// ```
    pub fn fill<V: Vector>(&mut self, value: impl Fn(V) -> f64 + Sync) {
        self.check(V::default());
        let (UVec3 { x: columns, y: rows, .. }, low) = (self.size, self.space.low());
        let spacing = self.space.sides() / self.size.as_dvec3();
        let all_rows = self.cell_count() / columns as usize;
        let first_row = self.first_cell / columns as usize;
        self.values.par_chunks_mut(columns as usize).enumerate().for_each(|(row, cells)| {
            let row = ((first_row + row) % all_rows) as u32;
            for (cell, x) in cells.iter_mut().zip(0..) {
                let number = UVec3::new(x, row % rows, row / rows);
                let centre = low + (number.as_dvec3() + 0.5) * spacing;
                *cell = value(V::from_fn(|axis| Real::from_f64(centre[axis])));
            }
        });
    }

    /// The sum of all cells. If it is divided among ranks, that is collective.
    pub fn total(&self) -> f64 {
        let parts: Vec<f64> = match &self.share {
            // After a failure, the next call that can fail does.
            Some(share) => self.sums_of_runs(share).unwrap_or_default(),
            None => self.values.par_chunks(SUMMED_CELLS).map(|it| it.iter().sum()).collect(),
        };
        parts.iter().sum()
    }

    /// The value of the cell in which a point lies.
    ///
    /// [`fill`](Self::fill) has an example.
    #[inline(always)]
    #[track_caller]
    pub fn at<V: Vector>(&self, point: V) -> f64 {
        let cell = self.cell_of(point);
        match self.values.get(cell.wrapping_sub(self.first_cell)) {
            Some(&value) => value,
            None => self.past_face(cell),
        }
    }

    /// The same, to change at once, as a system that runs in turn can.
    ///
    /// If the field is divided among ranks, it is collective: all give the same point, and make the same change. That takes a
    /// round of messages each time, so let entities change it through [`Deposit`].
    ///
    /// [`fill`](Self::fill) has an example.
    #[inline(always)]
    #[track_caller]
    pub fn at_mut<V: Vector>(&mut self, point: V) -> &mut f64 {
        let cell = self.cell_of(point);
        if self.is_divided() { self.shared_cell(cell) } else { &mut self.values[cell] }
    }

    /// The value at a point, interpolated linearly between the centres of the cells around it.
    ///
    /// [`fill`](Self::fill) has an example.
    #[inline(always)]
    #[track_caller]
    pub fn sample<V: Vector>(&self, point: V) -> f64 {
        let ([x, y, z], shares) = self.around(point);
        self.blend::<V>([[x[1], x[2]], [y[1], y[2]], [z[1], z[2]]], shares)
    }

    /// The way in which the values rise fastest, by how much for each unit of length. It is the difference between
    /// the samples one cell ahead and one behind.
    #[inline(always)]
    #[track_caller]
    pub fn gradient<V: Vector>(&self, point: V) -> V {
        let (around @ [x, y, z], shares) = self.around(point);
        V::from_fn(
            #[inline(always)]
            |axis| {
                let mut behind = [[x[1], x[2]], [y[1], y[2]], [z[1], z[2]]];
                let (mut ahead, [a, b, c, d]) = (behind, around[axis]);
                (behind[axis], ahead[axis]) = ([a, b], [c, d]);
                let rise = self.blend::<V>(ahead, shares) - self.blend::<V>(behind, shares);
                Real::from_f64(rise * 0.5 * self.cells_per_length[axis])
            },
        )
    }

    /// Along each axis: what the two cells on either side of a point add to a cell's number, and how far the
    /// point is from the second's centre to the third's.
    #[inline(always)]
    #[track_caller]
    fn around<V: Vector>(&self, point: V) -> ([[usize; 4]; 3], DVec3) {
        let (at, mut around, mut shares) = (self.in_cells(point), [[0; 4]; 3], DVec3::ZERO);
        let mut stride = 1;
        for axis in 0..V::AXES {
            let (size, above) = (self.size[axis] as usize, (at[axis] + 0.5) as u32);
            shares[axis] = at[axis] + 0.5 - f64::from(above);
            let first = if axis + 1 == V::AXES { self.first } else { 0 };
            let [a, b, c, d] = match above.wrapping_sub(first).wrapping_sub(2) {
                at if at < self.inner[axis] => {
                    [at as usize, at as usize + 1, at as usize + 2, at as usize + 3]
                }
                _ => self.around_face(above.into(), axis),
            };
            around[axis] = [a * stride, b * stride, c * stride, d * stride];
            stride *= size;
        }
        (around, shares)
    }

    #[inline(always)]
    fn blend<V: Vector>(&self, [xs, ys, zs]: [[usize; 2]; 3], shares: DVec3) -> f64 {
        let low = self.blend_plane(zs[0], [xs, ys], shares);
        if V::AXES == 2 {
            low
        } else {
            mix(low, self.blend_plane(zs[1], [xs, ys], shares), shares.z)
        }
    }

    #[inline(always)]
    fn blend_plane(&self, start: usize, [xs, ys]: [[usize; 2]; 2], shares: DVec3) -> f64 {
        let (values, [low, high]) = (&self.values, [start + ys[0], start + ys[1]]);
        let low = mix(values[low + xs[0]], values[low + xs[1]], shares.x);
        mix(low, mix(values[high + xs[0]], values[high + xs[1]], shares.x), shares.y)
    }

    #[inline(always)]
    #[track_caller]
    fn cell_of<V: Vector>(&self, point: V) -> usize {
        let cell = self.in_cells(point).as_uvec3().min(self.size - 1);
        let row = cell.y + if V::AXES == 3 { cell.z * self.size.y } else { 0 };
        (row * self.size.x + cell.x) as usize
    }

    /// The value of a cell that this rank holds beyond a periodic face.
    #[cold]
    #[track_caller]
    fn past_face(&self, cell: usize) -> f64 {
        let slab = self.slab();
        self.values[self.place_of_slab(cell / slab) * slab + cell % slab]
    }

    #[track_caller]
    fn place_of_slab(&self, slab: usize) -> usize {
        let first = self.first as usize;
        let place = if slab < first { slab + self.slab_count() - first } else { slab - first };
        assert!(
            place < self.held as usize,
            "a field is read beyond this rank's part; give `Division::by_space` a longer range"
        );
        place
    }

    /// The two cells before one and the two from it on, of which some lie past a face.
    #[cold]
    #[track_caller]
    fn around_face(&self, cell: i64, axis: usize) -> [usize; 4] {
        let (size, is_periodic) = (i64::from(self.size[axis]), self.space.is_periodic(axis));
        let inside =
            |cell: i64| if is_periodic { cell.rem_euclid(size) } else { cell.clamp(0, size - 1) };
        let cells = [-2, -1, 0, 1].map(|step| inside(cell + step) as usize);
        if axis == self.last_axis() { cells.map(|slab| self.place_of_slab(slab)) } else { cells }
    }

    /// How many cells a point is from the low corner, once it is in the box.
    #[inline(always)]
    #[track_caller]
    fn in_cells<V: Vector>(&self, point: V) -> DVec3 {
        let at = (widened(point) - self.space.low()) * self.cells_per_length;
        let is_inside = at.cmpge(DVec3::ZERO).all() && at.cmplt(self.size.as_dvec3()).all();
        if V::AXES == self.axes && is_inside { at } else { self.brought_inside(point) }
    }

    #[cold]
    #[track_caller]
    fn brought_inside<V: Vector>(&self, point: V) -> DVec3 {
        self.check(point);
        let at = (self.space.wrap(widened(point)) - self.space.low()) * self.cells_per_length;
        at.clamp(DVec3::ZERO, self.size.as_dvec3())
    }

    #[track_caller]
    fn check<V: Vector>(&self, point: V) {
        assert!(V::AXES == self.axes, "a field in {}D has no point {point}", self.axes);
        assert!(point.is_finite(), "a field has no point {point}");
    }
}

#[inline(always)]
fn mix(low: f64, high: f64, share: f64) -> f64 {
    low + (high - low) * share
}
