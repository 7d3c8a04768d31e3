//! What lies beneath the agents, as an image: a [`Field`], or a number of entities that are the cells of a grid.
//!
//! Where the cells are too many, a pixel is the mean of a square of them. In 3D it is also the mean along z.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Viewer;
use super::field_reader::{FieldReader, PairReader};
use crate::inspect::protocol::Refusal;
use crate::io::words::quoted;
use crate::space::{Bounds, Field};

const MOST_PIXELS: usize = 1 << 20;
const TOP_SHADE: f64 = 9999.0;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::inspect) struct Query {
    field: String,
    /// The fields that say which cell an entity is.
    x: String,
    y: String,
    left: Option<f64>,
    right: Option<f64>,
    bottom: Option<f64>,
    top: Option<f64>,
    limit: Option<usize>,
}

#[derive(Serialize)]
pub(in crate::inspect) struct Image {
    /// Left, bottom, right and top.
    bounds: [f64; 4],
    width: usize,
    height: usize,
    /// The least and the greatest value of all cells.
    low: f64,
    high: f64,
    /// Row by row from the bottom: 0 for `low`, and 9999 for `high`.
    shades: Vec<Option<u16>>,
}

/// The cells of one axis, and those of them that are in the window.
struct Axis {
    start: f64,
    cell: f64,
    seen: Range<usize>,
}

struct Raster {
    axes: [Axis; 2],
    /// How many cells a pixel has along each axis.
    stride: usize,
    size: [usize; 2],
    /// Each pixel's sum and count.
    pixels: Vec<(f64, u32)>,
    extent: [f64; 2],
}

impl Viewer<'_> {
    pub(in crate::inspect) fn image(&self, query: &Query) -> Result<Image, Refusal> {
        let world = self.world;
        if let Some((_, field)) = world.held::<Field>().into_iter().find(|it| it.0 == query.field) {
            let size = [0, 1].map(|axis| field.size()[axis] as usize);
            let mut raster = Raster::new(field.bounds(), size, 0.0, query);
            for (row, values) in field.values().chunks(size[0]).enumerate() {
                values
                    .iter()
                    .enumerate()
                    .for_each(|(column, &it)| raster.add([column, row % size[1]], it));
            }
            return Ok(raster.finish());
        }
        let mut value = FieldReader::new(world, &query.field)?;
        let bounds = self
            .bounds
            .filter(|_| !query.x.is_empty() && !query.y.is_empty())
            .ok_or_else(|| {
                Refusal::bad(format!(
                    "{} is a field of entities, so an image needs `x`, `y` and a model's box",
                    quoted(&query.field)
                ))
            })?;
        let mut cell =
            PairReader([FieldReader::new(world, &query.x)?, FieldReader::new(world, &query.y)?]);
        let size = [0, 1].map(|axis| ((bounds.high - bounds.low)[axis] as usize).max(1));
        // Such an entity is drawn at its position, which is thus the middle of its cell.
        let mut raster = Raster::new(bounds, size, -0.5, query);
        for entity in world.entities() {
            if let Some(value) = value.number(world, entity)
                && let Some(at) = cell.read(world, entity)
            {
                // A cell before the first wraps around, and so lies after the last.
                raster.add(
                    [0, 1].map(|axis| (at[axis] - bounds.low[axis]).floor() as isize as usize),
                    value,
                );
            }
        }
        Ok(raster.finish())
    }
}

impl Raster {
    fn new(bounds: Bounds, cells: [usize; 2], shift: f64, query: &Query) -> Self {
        let window = [[query.left, query.right], [query.bottom, query.top]];
        let axes = [0, 1].map(|axis| {
            let (start, cell) =
                (bounds.low[axis] + shift, (bounds.high - bounds.low)[axis] / cells[axis] as f64);
            let [from, to] = window[axis].map(|edge| edge.map(|it| (it - start) / cell));
            let to = to.map_or(cells[axis], |it| (it.ceil() as usize).min(cells[axis]));
            Axis { start, cell, seen: from.map_or(0, |it| (it as usize).min(to))..to }
        });
        let limit = query.limit.unwrap_or(1 << 16).clamp(1, MOST_PIXELS);
        let size = |stride: usize| axes.each_ref().map(|it| it.seen.len().div_ceil(stride));
        let mut strides = (0..usize::BITS).map(|power| 1 << power);
        let stride = strides
            .find(|&it| size(it)[0].saturating_mul(size(it)[1]) <= limit)
            .unwrap_or(usize::MAX);
        let size = size(stride);
        let (pixels, extent) =
            (vec![(0.0, 0); size[0] * size[1]], [f64::INFINITY, f64::NEG_INFINITY]);
        Self { axes, stride, size, pixels, extent }
    }

    fn add(&mut self, [column, row]: [usize; 2], value: f64) {
        if !value.is_finite() {
            return;
        }
        self.extent = [self.extent[0].min(value), self.extent[1].max(value)];
        let [across, up] = self.axes.each_ref().map(|it| &it.seen);
        if across.contains(&column) && up.contains(&row) {
            let [x, y] = [column - across.start, row - up.start]
                .map(|it| it >> self.stride.trailing_zeros());
            let pixel = &mut self.pixels[y * self.size[0] + x];
            *pixel = (pixel.0 + value, pixel.1 + 1);
        }
    }

    fn finish(self) -> Image {
        let Self { axes: [x, y], stride, size: [width, height], pixels, extent: [low, high] } =
            self;
        let edge = |axis: &Axis, pixels: usize| {
            axis.start + axis.cell * (axis.seen.start as f64 + pixels as f64 * stride as f64)
        };
        let shade = |(sum, count): (f64, u32)| {
            (count > 0)
                .then(|| ((sum / f64::from(count) - low) / (high - low) * TOP_SHADE).round() as u16)
        };
        let bounds = [edge(&x, 0), edge(&y, 0), edge(&x, width), edge(&y, height)];
        Image { bounds, width, height, low, high, shades: pixels.into_iter().map(shade).collect() }
    }
}
