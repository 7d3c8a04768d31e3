//! A picture of the world: points with a colour each, and of a large world a sample.
//!
//! Whether an entity is in the sample depends only on its slot and on the share that is taken, which
//! is a power of two. So points do not flicker, and zooming in only adds some.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use throng::{Entity, Schema, World};

use super::field_reader::{Cell, FieldReader, PairReader};
use super::{descriptive_components, each_component};
use crate::inspect::json::Id;
use crate::inspect::protocol::Refusal;
use crate::space::Bounds;

const MOST_POINTS: usize = 1 << 18;
/// How many entities are read in search of those within the window: when there is time, and in a busy run.
const MOST_READ: [usize; 2] = [1 << 22, 1 << 16];
/// The words after these many all count as one more.
const MOST_WORDS: usize = 40;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::inspect) struct Query {
    /// Without both, entities lie on a grid by their slots.
    x: Option<String>,
    y: Option<String>,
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
    mark: Option<[f64; 2]>,
    slots: Vec<u32>,
    generations: Vec<u32>,
    x: Vec<f32>,
    y: Vec<f32>,
    /// A number, or if there are `words` a position among those. NaN, which becomes null, is none.
    colours: Vec<f32>,
    words: Vec<String>,
    /// The positions of the points that are not active.
    inactive: Vec<usize>,
}

pub(in crate::inspect) fn frame(
    world: &World,
    bounds: Option<Bounds>,
    is_busy: bool,
    query: &Query,
) -> Result<Frame, Refusal> {
    let (mut layout, mut colouring) = (Layout::new(world, query)?, Colouring::new(world, query)?);
    let limit = query.limit.unwrap_or(10_000).clamp(1, MOST_POINTS);
    let [low, high] =
        [([query.left, query.bottom], f64::MIN), ([query.right, query.top], f64::MAX)]
            .map(|(corner, otherwise)| corner.map(|it| it.unwrap_or(otherwise)));
    let mut sample = |one_in: usize| -> Vec<(Entity, [f64; 2])> {
        let chosen = world.entities().filter(|&it| slot_hash(it) as usize & (one_in - 1) == 0);
        let is_seen =
            |at: &[f64; 2]| (0..2).all(|axis| (low[axis]..=high[axis]).contains(&at[axis]));
        chosen.filter_map(|it| Some((it, layout.place(world, it).filter(is_seen)?))).collect()
    };

    // The first sample tells how many lie in the window, and so how large a share would fit.
    let share = |count: usize, most: usize| count.div_ceil(most).next_power_of_two();
    let mut one_in = share(world.len(), limit);
    let mut points = sample(one_in);
    let least = share(world.len(), MOST_READ[usize::from(is_busy)]);
    let fitting = share((points.len() + 1) * one_in, limit).max(least);
    if fitting < one_in {
        (one_in, points) = (fitting, sample(fitting));
    }

    let mut frame = Frame {
        step: world.steps(),
        one_in: one_in as u64,
        bounds: layout.bounds(bounds, query),
        mark: query.mark.filter(|it| world.contains(it.0)).and_then(|it| layout.place(world, it.0)),
        ..Frame::default()
    };
    for (position, (entity, [x, y])) in points.into_iter().enumerate() {
        frame.slots.push(entity.index());
        frame.generations.push((entity.to_bits() >> 32) as u32);
        frame.x.push(x as f32);
        frame.y.push(y as f32);
        frame.colours.push(colouring.colour(world, entity).map_or(f32::NAN, |it| it as f32));
        frame.inactive.extend((!world.is_active(entity)).then_some(position));
    }
    frame.words = colouring.words.0.into_iter().collect();
    Ok(frame)
}

/// Bits that have nothing to do with the slot's place on a grid or a lattice.
fn slot_hash(entity: Entity) -> u32 {
    xxhash_rust::xxh3::xxh3_64(&entity.index().to_le_bytes()) as u32
}

enum Layout {
    Grid { side: u32 },
    Fields { pair: Box<PairReader>, is_relative: bool },
}

impl Layout {
    fn new(world: &World, query: &Query) -> Result<Self, Refusal> {
        if let (Some(x), Some(y)) = (&query.x, &query.y) {
            let pair =
                Box::new(PairReader([FieldReader::new(world, x)?, FieldReader::new(world, y)?]));
            return Ok(Self::Fields { pair, is_relative: query.relative });
        }
        let last = world.entities().map(Entity::index).max().unwrap_or(0);
        Ok(Self::Grid { side: last.isqrt() + 1 })
    }

    fn place(&mut self, world: &World, entity: Entity) -> Option<[f64; 2]> {
        match self {
            Self::Grid { side } => {
                let (column, row) = (entity.index() % *side, *side - 1 - entity.index() / *side);
                Some([column, row].map(|it| f64::from(it) + 0.5))
            }
            Self::Fields { pair, is_relative: false } => pair.read(world, entity),
            Self::Fields { pair, is_relative: true } => {
                let own = pair.read(world, entity)?;
                let offsets =
                    world.hierarchy().ancestors(entity).filter_map(|it| pair.read(world, it));
                Some(offsets.fold(own, |[x, y], [right, up]| [x + right, y + up]))
            }
        }
    }

    /// The model's box holds only for the axes of something that is called a position.
    fn bounds(&self, of_model: Option<Bounds>, query: &Query) -> Option<[f64; 4]> {
        if let &Self::Grid { side } = self {
            return Some([0.0, 0.0, side.into(), side.into()]);
        }
        let axis = |field: &Option<String>| {
            let field = field.as_ref().filter(|it| it.to_lowercase().contains("position"))?;
            [".x", ".y", ".z"].iter().position(|ending| field.ends_with(ending))
        };
        let (Bounds { low, high, .. }, x, y) = (of_model?, axis(&query.x)?, axis(&query.y)?);
        Some([low[x], low[y], high[x], high[y]])
    }
}

struct Colouring {
    source: Source,
    words: Words,
}

enum Source {
    Components(Vec<&'static Schema>, String),
    Field(FieldReader),
    /// Of a vector's first two axes, in degrees.
    Direction(Box<PairReader>),
    Length(Vec<FieldReader>),
}

impl Colouring {
    fn new(world: &World, query: &Query) -> Result<Self, Refusal> {
        let axis = |stem: &str, axis: &str| FieldReader::new(world, &format!("{stem}.{axis}"));
        let source = match query.colour.as_deref().map(|it| (it, it.rsplit_once(':'))) {
            None => Source::Components(descriptive_components(world), String::new()),
            Some((_, Some((stem, "direction")))) => {
                Source::Direction(Box::new(PairReader([axis(stem, "x")?, axis(stem, "y")?])))
            }
            Some((_, Some((stem, "length")))) => {
                let depth = FieldReader::known(world, &format!("{stem}.z"));
                Source::Length(
                    [axis(stem, "x")?, axis(stem, "y")?].into_iter().chain(depth).collect(),
                )
            }
            Some((field, _)) => Source::Field(FieldReader::new(world, field)?),
        };
        let words = if let Source::Field(reader) = &source { reader.words() } else { Vec::new() };
        Ok(Self { source, words: Words(words.into_iter().map(String::from).collect()) })
    }

    fn colour(&mut self, world: &World, entity: Entity) -> Option<f64> {
        match &mut self.source {
            Source::Components(schemas, names) => {
                names.clear();
                each_component(world, entity, schemas, |name| names.extend([name, " + "]));
                Some(self.words.position(names.trim_end_matches(" + ")))
            }
            Source::Field(reader) => {
                let mut found = None;
                reader.read(world, entity, |cell| match cell {
                    Cell::Number(number) => found = Some(number),
                    Cell::Word(word) => found = Some(self.words.position(word)),
                });
                found
            }
            Source::Direction(pair) => {
                pair.read(world, entity).map(|[x, y]| y.atan2(x).to_degrees().round())
            }
            Source::Length(axes) => {
                let squares = axes.iter_mut().map(|it| Some(it.number(world, entity)?.powi(2)));
                squares.sum::<Option<f64>>().map(f64::sqrt)
            }
        }
    }
}

struct Words(IndexSet<String>);

impl Words {
    fn position(&mut self, word: &str) -> f64 {
        let position = self.0.get_index_of(word).unwrap_or_else(|| {
            self.0.insert_full(if self.0.len() < MOST_WORDS { word } else { "others" }.into()).0
        });
        position as f64
    }
}
