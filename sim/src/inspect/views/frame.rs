//! A picture of the world: points with a colour each, and of a large world a sample.
//!
//! Whether an entity is in the sample depends only on its slot and on the share that is taken, which
//! is a power of two. So points do not flicker, and zooming in only adds some.

use serde::{Deserialize, Serialize};
use throng::{Entity, Schema, World};

use super::field_reader::{FieldReader, PairReader};
use super::network::{Graph, Links};
use super::quantity::Quantity;
use super::{Found, Viewer};
use crate::inspect::json::Id;
use crate::inspect::protocol::Refusal;
use crate::space::Bounds;

const MOST_POINTS: usize = 1 << 18;
/// How many entities are read in search of those within the window: when there is time, and in a busy run.
const MOST_READ: [usize; 2] = [1 << 22, 1 << 16];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::inspect) struct Query {
    /// Without both, entities lie on a grid by their slots.
    x: Option<String>,
    y: Option<String>,
    z: Option<String>,
    /// A layer whose edges are wanted. Without `x` and `y` they decide where the nodes lie.
    network: Option<String>,
    /// A component whose bearers are left out, unless they match.
    without: Option<String>,
    search: String,
    /// Whether the ancestors' positions are added.
    relative: bool,
    /// Without it, the colour says which components an entity has.
    colour: Option<String>,
    left: Option<f64>,
    right: Option<f64>,
    bottom: Option<f64>,
    top: Option<f64>,
    limit: Option<usize>,
    /// An entity whose position is wanted in any case.
    mark: Option<Id>,
}

/// The lists have an item for each point.
#[derive(Default, Serialize)]
pub(in crate::inspect) struct Frame {
    step: u64,
    /// One entity in this many is shown.
    one_in: u64,
    /// Left, bottom, right and top of the model's box, or of the grid.
    bounds: Option<[f64; 4]>,
    /// The same box's least and greatest `z`.
    depth: Option<[f64; 2]>,
    /// With a third number only if there is a `z`.
    mark: Option<Vec<f64>>,
    slots: Vec<u32>,
    generations: Vec<u32>,
    x: Vec<f32>,
    y: Vec<f32>,
    z: Vec<f32>,
    /// A number, or if there are `words` a position among those. NaN, which becomes null, is none.
    colours: Vec<f32>,
    words: Vec<String>,
    /// The positions of the points that are not active.
    inactive: Vec<usize>,
    /// How many points are in the sample. The rest are matches, of which it would hold too few.
    sampled: usize,
    /// The positions of the points that the search finds.
    matches: Option<Vec<usize>>,
    /// One match in this many is shown.
    matches_one_in: u64,
    network: Option<Links>,
}

type Points = Vec<(Entity, [f64; 3])>;

impl Viewer<'_> {
    pub(in crate::inspect) fn frame(&mut self, query: &Query) -> Result<Frame, Refusal> {
        let (world, found) = (self.world, self.find(&query.search)?);
        let (mut layout, mut colour) =
            (Layout::new(world, query)?, Quantity::new(world, query.colour.as_deref())?);
        let mark = query.mark.map(|it| it.0).filter(|&it| world.contains(it));
        let mut frame =
            Frame { step: world.steps(), one_in: 1, matches_one_in: 1, ..Frame::default() };
        let points = match &query.network {
            Some(layer) => {
                let wanted = mark.iter().chain(found.iter().flat_map(|it| &*it.0)).copied();
                let graph = Graph::read(world, layer, wanted)?;
                let (points, links) = self.nodes(&graph, &mut layout);
                (frame.sampled, frame.network) = (points.len(), Some(links));
                points
            }
            None => self.sample(query, &mut layout, found.as_ref(), &mut frame)?,
        };

        let (axes, is_arranged) =
            (2 + usize::from(query.z.is_some()), frame.network.is_some() && !layout.has_fields());
        let marked = mark.and_then(|mark| match is_arranged {
            true => points.iter().find(|it| it.0 == mark).map(|it| it.1),
            false => layout.place(world, mark),
        });
        frame.mark = marked.map(|at| at[..axes].into());
        if !is_arranged {
            (frame.bounds, frame.depth) = layout.bounds(self.bounds, query).unzip();
        }
        frame.matches = found
            .map(|found| (0..points.len()).filter(|&at| found.contains(points[at].0)).collect());
        for (position, (entity, [x, y, z])) in points.into_iter().enumerate() {
            frame.slots.push(entity.index());
            frame.generations.push((entity.to_bits() >> 32) as u32);
            frame.x.push(x as f32);
            frame.y.push(y as f32);
            frame.z.extend((axes == 3).then_some(z as f32));
            frame.colours.push(colour.read(world, entity).map_or(f32::NAN, |it| it as f32));
            frame.inactive.extend((!world.is_active(entity)).then_some(position));
        }
        frame.words = colour.into_words();
        Ok(frame)
    }

    fn nodes(&mut self, graph: &Graph, layout: &mut Layout) -> (Points, Links) {
        let (places, is_settled) = match layout.has_fields() {
            true => {
                (Vec::from_iter(graph.nodes.iter().map(|&it| layout.place(self.world, it))), true)
            }
            false => {
                let (places, is_settled) = graph.arrange(&mut self.memory.arrangement);
                (places.into_iter().map(|[x, y]| Some([x, y, 0.0])).collect(), is_settled)
            }
        };
        let links = graph.links(|node| places[node].is_some(), is_settled);
        (
            graph.nodes.iter().zip(places).filter_map(|(&node, at)| Some((node, at?))).collect(),
            links,
        )
    }

    /// Tells `frame` how it has sampled.
    fn sample(
        &self,
        query: &Query,
        layout: &mut Layout,
        found: Option<&Found>,
        frame: &mut Frame,
    ) -> Result<Points, Refusal> {
        let (world, limit) = (self.world, query.limit.unwrap_or(10_000).clamp(1, MOST_POINTS));
        let left_out = query.without.as_deref().map(Schema::named).transpose()?;
        let is_shown = |&entity: &Entity| {
            left_out.is_none_or(|it| world.view(entity).is_ok_and(|view| !view.has(it)))
        };
        let [low, high] =
            [([query.left, query.bottom], f64::MIN), ([query.right, query.top], f64::MAX)]
                .map(|(corner, otherwise)| corner.map(|it| it.unwrap_or(otherwise)));
        let is_seen = |at: &[f64; 3]| {
            at[2].is_finite() && (0..2).all(|axis| (low[axis]..=high[axis]).contains(&at[axis]))
        };
        let mut locate = |entity| Some((entity, layout.place(world, entity).filter(is_seen)?));

        let most_read = MOST_READ[usize::from(self.is_busy)];
        let (one_in, mut points) = fitting_sample(world.len(), limit, most_read, |one_in| {
            world
                .entities()
                .filter(|&it| is_drawn(it, one_in))
                .filter(is_shown)
                .filter_map(&mut locate)
                .collect()
        });
        (frame.one_in, frame.sampled) = (one_in as u64, points.len());
        if let Some(Found(found)) = found {
            let (matches_one_in, matches) =
                fitting_sample(found.len(), limit, most_read, |one_in| {
                    found
                        .iter()
                        .copied()
                        .filter(|&it| is_drawn(it, one_in))
                        .filter_map(&mut locate)
                        .collect()
                });
            frame.matches_one_in = matches_one_in.min(one_in) as u64;
            points.extend(
                matches.into_iter().filter(|(it, _)| !(is_drawn(*it, one_in) && is_shown(it))),
            );
        }
        Ok(points)
    }
}

/// As large a share of `count` entities as gives about `limit` points, and those points.
fn fitting_sample(
    count: usize,
    limit: usize,
    most_read: usize,
    mut sample: impl FnMut(usize) -> Points,
) -> (usize, Points) {
    // The first sample tells how many lie in the window, and so how large a share would fit.
    let share = |count: usize, most: usize| count.div_ceil(most).next_power_of_two();
    let one_in = share(count, limit);
    let points = sample(one_in);
    let fitting = share((points.len() + 1) * one_in, limit).max(share(count, most_read));
    if fitting < one_in { (fitting, sample(fitting)) } else { (one_in, points) }
}

/// It goes by bits that have nothing to do with the slot's place on a grid or a lattice.
fn is_drawn(entity: Entity, one_in: usize) -> bool {
    xxhash_rust::xxh3::xxh3_64(&entity.index().to_le_bytes()) as u32 as usize & (one_in - 1) == 0
}

enum Layout {
    Grid { side: u32 },
    Fields { pair: Box<PairReader>, depth: Option<Box<FieldReader>>, is_relative: bool },
}

impl Layout {
    fn new(world: &World, query: &Query) -> Result<Self, Refusal> {
        if let (Some(x), Some(y)) = (&query.x, &query.y) {
            let pair =
                Box::new(PairReader([FieldReader::new(world, x)?, FieldReader::new(world, y)?]));
            let depth =
                query.z.as_ref().map(|z| FieldReader::new(world, z).map(Box::new)).transpose()?;
            return Ok(Self::Fields { pair, depth, is_relative: query.relative });
        }
        let last = world.entities().map(Entity::index).max().unwrap_or(0);
        Ok(Self::Grid { side: last.isqrt() + 1 })
    }

    fn has_fields(&self) -> bool {
        matches!(self, Self::Fields { .. })
    }

    fn place(&mut self, world: &World, entity: Entity) -> Option<[f64; 3]> {
        match self {
            Self::Grid { side } => {
                let (column, row) = (entity.index() % *side, *side - 1 - entity.index() / *side);
                Some([f64::from(column) + 0.5, f64::from(row) + 0.5, 0.0])
            }
            Self::Fields { pair, depth, is_relative } => {
                let mut read = |entity| {
                    let [x, y] = pair.read(world, entity)?;
                    Some([x, y, depth.as_mut().map_or(Some(0.0), |it| it.number(world, entity))?])
                };
                let own = read(entity)?;
                if !*is_relative {
                    return Some(own);
                }
                let offsets = world.hierarchy().ancestors(entity).filter_map(read);
                Some(
                    offsets.fold(own, |sum, offset| [0, 1, 2].map(|axis| sum[axis] + offset[axis])),
                )
            }
        }
    }

    /// The model's box holds only for the axes of something that is called a position.
    fn bounds(&self, of_model: Option<Bounds>, query: &Query) -> Option<([f64; 4], [f64; 2])> {
        if let &Self::Grid { side } = self {
            return Some(([0.0, 0.0, side.into(), side.into()], [0.0; 2]));
        }
        let Bounds { low, high, .. } = of_model?;
        let range = |field: &String| {
            let axis = [".x", ".y", ".z"].iter().position(|ending| field.ends_with(ending))?;
            field.to_lowercase().contains("position").then_some([low[axis], high[axis]])
        };
        let (x, y) = (range(query.x.as_ref()?)?, range(query.y.as_ref()?)?);
        Some(([x[0], y[0], x[1], y[1]], query.z.as_ref().map_or(Some([0.0; 2]), range)?))
    }
}
