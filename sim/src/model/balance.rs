//! Keeping a division by space in step with its entities: each goes to the rank whose brick holds it, and the
//! cuts move when one brick holds too much.
//!
//! New cuts are placed by a sample of the entities, which the first rank sorts.
//! Invariant: where the cuts lie decides only the speed.

use std::collections::BTreeMap;
use std::sync::Arc;

use throng::__private::Territory;
use throng::glam::DVec3;
use throng::{Component, Entity, Fields, IncludeDisabled, Key, Query, Ranks, Rng, World};

use crate::io::{Error, Result};
use crate::space::{Bounds, Bricks, Field, Vector, fold, widened};

/// The cuts move when a rank has more than this many times the mean load.
const TOLERANCE: f64 = 1.1;
/// If that has not helped, as when many entities share a coordinate, they stay twice as long as last
/// time, up to so many steps.
const LONGEST_PAUSE: u64 = 32;
const SAMPLES_OF_RANK: u64 = 8192;
const MOST_SAMPLES: u64 = 1 << 21;
/// So many cells of a field weigh as much as an entity.
const CELLS_PER_ENTITY: usize = 16;

pub(super) struct BySpace {
    pub(super) range: f64,
    pub(super) slack: f64,
    positions: Box<dyn Positions>,
}

/// Reads where the entities are.
trait Positions: Send + Sync {
    fn strays(&self, world: &mut World, bricks: &Bricks) -> Result<Strays>;

    /// The points of about one entity in so many.
    fn sample(&self, world: &mut World, one_in: u64) -> Result<Vec<DVec3>>;
}

/// The entities that are outside their rank's brick.
#[derive(Clone, Default)]
#[repr(align(128))]
struct Strays {
    /// With the rank in whose brick each is.
    leavers: Vec<(Entity, u32)>,
    furthest: f64,
    /// How many entities were looked at.
    among: usize,
}

/// How things would stand once all strays had moved.
#[derive(Fields)]
struct Survey {
    furthest: f64,
    fullest: u64,
    total: u64,
}

impl BySpace {
    pub(super) fn new<C: Component, V: Vector>(range: f64, position: fn(&C) -> V) -> Self {
        Self { range, slack: 0.0, positions: Box::new(position) }
    }

    /// The bricks that a world starts with. With an `axis`, they are slabs along it.
    pub(super) fn even(&self, bounds: Bounds, ranks: &Ranks, axis: Option<usize>) -> Bricks {
        Bricks::even(bounds, ranks, axis, self.range + self.slack)
    }

    /// Moves the cuts if they are uneven, and then all strays, if any is further out than `slack`. While a
    /// world is being filled, its cuts stay until a rank has too much, given the `expected` entities. It is collective.
    pub(super) fn settle(
        &self,
        world: &mut World,
        bounds: Option<Bounds>,
        slack: f64,
        expected: u64,
    ) -> Result<()> {
        let (bounds, ranks) = (required(bounds)?, world.ranks().clone());
        let axis = slab_axis(world, bounds);
        let kept = world.layout::<Bricks>().filter(|it| it.is_cut_as(bounds, axis)).cloned();
        let mut is_new = kept.is_none();
        let mut bricks = kept.unwrap_or_else(|| self.even(bounds, &ranks, axis));
        let expected = expected + load_of_fields(world, &bricks);
        let is_uneven = |it: &Survey| {
            (it.fullest * ranks.count() as u64) as f64 > TOLERANCE * it.total.max(expected) as f64
        };

        let (mut strays, survey) = self.survey(world, &bricks)?;
        if is_uneven(&survey) && !bricks.pause.contains(&world.steps()) {
            let pause = (2 * (bricks.pause.end - bricks.pause.start)).clamp(1, LONGEST_PAUSE);
            drop(strays);
            bricks = self.balanced(world, &bricks, survey.total)?;
            let after;
            (strays, after) = self.survey(world, &bricks)?;
            if is_uneven(&after) {
                bricks.pause = world.steps()..world.steps() + pause;
            }
            is_new = true;
        }
        for name in field_names(world) {
            world.held_mut::<Field>(&name).expect("it was just listed").follow(&bricks, &ranks)?;
        }
        if is_new {
            let (adjacent, layout) = (bricks.adjacent(), Arc::new(bricks));
            world.set_territory(Territory { adjacent, layout, spread: Field::spread });
        }
        if is_new || survey.furthest > slack {
            world.migrate(strays.leavers)?;
        }
        Ok(())
    }

    fn survey(&self, world: &mut World, bricks: &Bricks) -> Result<(Strays, Survey)> {
        let (strays, own) = (self.positions.strays(world, bricks)?, world.ranks().number());
        let staying = (strays.among - strays.leavers.len()) as u64;
        let of_fields = (load_of_fields(world, bricks) as f64 * bricks.own_share()) as u64;
        let mut loads = BTreeMap::from([(own as u32, staying + of_fields)]);
        strays.leavers.iter().for_each(|&(_, rank)| *loads.entry(rank).or_default() += 1);

        type Part = (f64, BTreeMap<u32, u64>);
        let merge = |(furthest, mut loads): Part, (other, more): Part| {
            more.into_iter().for_each(|(rank, load)| *loads.entry(rank).or_default() += load);
            (furthest.max(other), loads)
        };
        let sum_up = |(furthest, loads): Part| Survey {
            furthest,
            fullest: loads.values().copied().max().unwrap_or(0),
            total: loads.values().sum(),
        };
        let survey = world.ranks().decide("the strays", (strays.furthest, loads), merge, sum_up)?;
        Ok((strays, survey))
    }

    fn balanced(&self, world: &mut World, bricks: &Bricks, total: u64) -> Result<Bricks> {
        let ranks = world.ranks().clone();
        let one_in =
            total.div_ceil(MOST_SAMPLES.min(SAMPLES_OF_RANK * ranks.count() as u64)).max(1);
        let own = self.positions.sample(world, one_in)?;
        let for_fields = load_of_fields(world, bricks) / one_in;
        let Bounds { low, high, .. } = bricks.bounds();
        let cut = |mut points: Vec<DVec3>| {
            let share = |nth| (nth as f64 + 0.5) / for_fields as f64;
            points.extend((0..for_fields).map(|nth| low.lerp(high, share(nth))));
            bricks.edges_for(points)
        };
        Ok(bricks.with_edges(ranks.decide("new cuts", own, |a, b| [a, b].concat(), cut)?))
    }
}

impl<C: Component, V: Vector> Positions for fn(&C) -> V {
    fn strays(&self, world: &mut World, bricks: &Bricks) -> Result<Strays> {
        let own = world.ranks().number();
        let all: Query<(Entity, &C), IncludeDisabled> = world.query_filtered()?;
        let parts = fold(&all, Strays::default(), |strays, (entity, component)| {
            let point = widened(self(component));
            let distance = bricks.distance(point);
            if distance > 0.0 {
                strays.furthest = strays.furthest.max(distance);
                let owner = Some(bricks.owner(point)).filter(|&rank| rank != own);
                strays.leavers.extend(owner.map(|rank| (entity, rank as u32)));
            }
        });
        let furthest = parts.iter().map(|part| part.furthest).fold(0.0, f64::max);
        let mut leavers = Vec::with_capacity(parts.iter().map(|part| part.leavers.len()).sum());
        parts.into_iter().for_each(|part| leavers.extend(part.leavers));
        Ok(Strays { leavers, furthest, among: all.count() })
    }

    fn sample(&self, world: &mut World, one_in: u64) -> Result<Vec<DVec3>> {
        let lots = Rng::new(0, world.steps(), "a sample for the cuts");
        let all: Query<(Key, &C), IncludeDisabled> = world.query_filtered()?;
        let parts = fold(&all, Vec::new(), |points, (key, component)| {
            if lots.fork(key.0).below(one_in) == 0 {
                points.extend(Some(widened(self(component))).filter(|point| point.is_finite()));
            }
        });
        Ok(parts.concat())
    }
}

pub(super) fn required(bounds: Option<Bounds>) -> Result<Bounds> {
    bounds.ok_or_else(|| Error::Failure("a model that is divided by space needs `bounds`".into()))
}

/// A world that has fields is cut into slabs, as they are.
fn slab_axis(world: &World, Bounds { low, high, .. }: Bounds) -> Option<usize> {
    let axes = world.held::<Field>().into_iter().map(|(_, field)| field.last_axis());
    axes.filter(|&axis| high[axis] > low[axis]).min()
}

/// That of all ranks' parts together.
fn load_of_fields(world: &World, bricks: &Bricks) -> u64 {
    let fields = world.held::<Field>().into_iter().map(|(_, field)| field);
    let cut = fields.filter(|field| bricks.slab_edges(field.last_axis()).is_some());
    (cut.map(Field::cell_count).sum::<usize>() / CELLS_PER_ENTITY) as u64
}

/// The resources that are a field.
pub(crate) fn field_names(world: &World) -> Vec<String> {
    world.held::<Field>().into_iter().map(|(name, _)| name.into()).collect()
}
