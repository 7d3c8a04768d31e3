//! Ants on a periodic meadow, who find food by the scent that others lay on their way home.
//!
//! An ant that searches wanders, and turns to where the scent rises. One that has found food carries it straight to
//! its nest, and lays less scent with each step. So a trail rises towards the food.

use throng::prelude::*;
use throng_sim::space::{Deposit, Field, Space};
use throng_sim::{Bounds, Division, Metric, Model, Result, Setup, parameters};

/// The side of the square that has one nest, and in a made-up meadow one patch of food.
const PLOT: f32 = 50.0;
const PATCH_RADIUS: f32 = 3.0;
/// A slope of scent that has half the pull of the steepest.
const FAINT: f32 = 0.01;

parameters! {
    /// Ants who find food by the scent that others lay on their way home.
    /// The [crate] has an example.
    #[derive(Resource, Clone, Debug)]
    #[non_exhaustive]
    pub struct Ants {
        /// Ants per cell, which sets the side of the meadow, or with --input the number of ants
        #[range(0.001..=100.0)]
        pub density: f64 = 0.25,
        /// How far an ant turns at random in a step
        #[range(0.0..=10.0)]
        #[changeable]
        pub wander: f32 = 0.5,
        /// How far it turns towards the scent
        #[range(0.0..=10.0)]
        #[changeable]
        pub follow: f32 = 0.6,
        /// How fast the scent spreads, in cells² a step
        #[range(0.0..=10.0)]
        #[changeable]
        pub diffusivity: f64 = 0.2,
        /// The share of the scent that is lost in a step
        #[range(0.0..=1.0)]
        #[changeable]
        pub decay: f64 = 0.02,
    }
}

#[derive(Component, Clone)]
struct AntPosition(#[field(range = f32::MIN..=f32::MAX)] Vec2);

#[derive(Component, Clone)]
#[component(name = "AntErrand")]
struct Ant {
    #[field(range = f32::MIN..=f32::MAX)]
    nest: Vec2,
    heading: Vec2,
    /// How much scent it lays next. It carries food while that is not 0.
    #[field(range = 0.0..=1.0)]
    trail: f32,
}

#[derive(Resource, Clone)]
struct Meadow(Space<Vec2>);

#[derive(Resource, Clone)]
struct Scent(Field);

/// It lies wherever this is above 0, and never runs out.
#[derive(Resource, Clone)]
struct Food(Field);

#[derive(Resource, Clone)]
#[resource(tally)]
struct Harvest(Bins);

#[system]
fn forage(
    (ant, AntPosition(at)): (&mut Ant, &mut AntPosition),
    (model, meadow, food): (Res<Ants>, Res<Meadow>, Res<Food>),
    mut scent: Deposit<Scent>,
    mut harvest: Tally<Harvest>,
    mut rng: Rng,
) {
    let homeward = meadow.0.offset(*at, ant.nest);
    if ant.trail == 0.0 {
        let slope = scent.gradient(*at);
        let turn = model.wander * rng.between(-1.0, 1.0) * ant.heading.perp();
        ant.heading += turn + model.follow * slope / (slope.length() + FAINT);
        ant.trail = if food.0.at(*at) > 0.0 { 1.0 } else { 0.0 };
    } else if homeward.length_squared() > 1.0 {
        scent.add(*at, ant.trail.into());
        (ant.heading, ant.trail) = (homeward, (0.9 * ant.trail).max(f32::MIN_POSITIVE));
    } else {
        harvest.increment(0);
        (ant.heading, ant.trail) = (Vec2::new(rng.between(-1.0, 1.0), rng.between(-1.0, 1.0)), 0.0);
    }
    ant.heading = ant.heading.normalize_or(Vec2::X);
    *at = meadow.0.wrap(*at + ant.heading);
}

fn spread(mut scent: ResMut<Scent>, model: Res<Ants>) -> Result<()> {
    scent.0.diffuse(model.diffusivity, model.decay)
}

impl Model for Ants {
    const NAME: &str = "ants";
    const ABOUT: &str = "Ants who find food by the scent that others lay on their way home";
    const ENTITIES: u64 = 100_000;
    const STEPS: Option<u64> = Some(500);
    const INPUT: Option<&str> =
        Some("A map of the food: a table of numbers, above 0 where it lies");
    const METRICS: &[Metric] = &[
        Metric::tally::<Harvest>(""),
        Metric::real("scent", |world| Ok(world.resource::<Scent>()?.0.total())).costly(),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let (rng, map) = (world.rng("meadow"), setup.read_field()?);
        let side = (setup.entities() as f64 / self.density).sqrt().ceil() as u32;
        let cells = map.as_ref().map_or(vec![side; 2], |map| map.size().into());
        let size = Vec2::new(cells[0] as f32, cells[1] as f32);
        let (meadow, plots) =
            (Space::periodic(Vec2::ZERO, size)?, (size / PLOT).round().max(Vec2::ONE));
        let (scent, plot) = (setup.field(meadow, &cells)?, size / plots);
        let area = f64::from(cells[0]) * f64::from(cells[1]);
        let ants =
            if map.is_some() { (self.density * area).ceil() as u64 } else { setup.entities() };

        let mut food = map.map_or(Ok(scent.clone()), |map| map.over(meadow))?;
        if setup.input().is_none() {
            food.fill(|point: Vec2| {
                let number = (point / plot).floor();
                let mut rng = rng.fork(number.x as u64).fork(number.y as u64);
                let patch = number + Vec2::new(rng.between(0.1, 0.3), rng.between(0.1, 0.9));
                f64::from(point.distance(patch * plot) < PATCH_RADIUS)
            });
        }
        let (columns, nests) = (plots.x as u64, plots.x as u64 * plots.y as u64);
        let ant = |Key(key)| {
            let (nest, mut rng) = (key * nests / ants, rng.fork(key));
            let nest = (Vec2::new((nest % columns) as f32, (nest / columns) as f32) + 0.5) * plot;
            let heading = Vec2::new(rng.between(-1.0, 1.0), rng.between(-1.0, 1.0));
            (Key(key), AntPosition(nest), Ant { nest, heading, trail: 0.0 })
        };
        setup.populate(world, world.ranks().own_keys(ants).map(ant))?;
        world.insert_resource(Meadow(meadow));
        world.insert_resource(Scent(scent));
        world.insert_resource(Food(food));
        world.insert_resource(Harvest(Bins::labelled(["delivered"])));
        world.insert_resource(self.clone());
        Ok(())
    }

    fn adopt(&self, world: &mut World, _: Option<Bounds>) -> Result<()> {
        world.insert_resource(Meadow(world.resource::<Scent>()?.0.bounds().space()?));
        Ok(())
    }

    fn bounds(&self, world: &World) -> Option<Bounds> {
        Some(world.resource::<Meadow>().ok()?.0.into())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new().each(forage).system(spread)
    }

    fn division(&self) -> Option<Division> {
        Some(Division::by_space(1.0, |at: &AntPosition| at.0))
    }

    fn bytes_per_entity(&self) -> u64 {
        // A cell takes 8 bytes in each field, and up to twice that while a field is hashed or saved.
        130 + (42.0 / self.density) as u64
    }
}
