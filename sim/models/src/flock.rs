//! Birds on a periodic square, who fly at speed 1 and steer by the others in sight.
//!
//! Each turns towards the others, along with them, and away from those that are too close. All see
//! the same sky: that of the step before.

use std::f64::consts::TAU;

use throng::glam::DVec2;
use throng::prelude::*;
use throng_sim::space::{Neighbours, Space};
use throng_sim::{Bounds, Division, Metric, Model, Result, Setup, parameters};

/// Steps from one sorting of the rows to the next.
const SORTING_PERIOD: u64 = 10;

parameters! {
    /// Birds on a periodic square, who steer by the others in sight.
    #[derive(Resource, Clone, Debug)]
    #[non_exhaustive]
    pub struct Flock {
        /// Birds per area, which sets the side of the square
        #[range(0.000001..=100.0)]
        pub density: f64 = 0.02,
        /// How far a bird sees
        #[range(0.0..=1000.0)]
        pub sight: f64 = 5.0,
        /// The pull towards the others
        #[range(0.0..=10.0)]
        #[changeable]
        pub cohesion: f64 = 0.03,
        /// The pull along the others' velocities
        #[range(0.0..=10.0)]
        #[changeable]
        pub alignment: f64 = 0.05,
        /// The push away from those nearer than 1
        #[range(0.0..=10.0)]
        #[changeable]
        pub separation: f64 = 0.015,
    }
}

/// Where a bird of [`Flock`] is.
#[derive(Component, Clone)]
pub struct BirdPosition(#[field(range = f64::MIN..=f64::MAX)] pub DVec2);

/// How a bird of [`Flock`] moves.
#[derive(Component, Clone)]
pub struct BirdVelocity(#[field(range = f64::MIN..=f64::MAX)] pub DVec2);

/// The birds as they were when the step began, with their velocities.
#[derive(Resource, Clone)]
struct Sky(Neighbours<DVec2, DVec2>);

fn sort(world: &mut World) -> Result<()> {
    let cells = world.resource::<Sky>()?.0.cells();
    cells.sort_rows(world, |position: &BirdPosition| position.0)
}

fn look(
    birds: Query<(Key, &BirdPosition, &BirdVelocity)>,
    mut sky: ResMut<Sky>,
    step: Step,
) -> Result<()> {
    sky.0.rebuild(&birds, step, |(key, position, velocity)| (key, position.0, velocity.0))
}

#[system]
fn steer(
    key: Key,
    position: &BirdPosition,
    velocity: &mut BirdVelocity,
    sky: Res<Sky>,
    model: Res<Flock>,
) {
    let (mut seen, [mut offsets, mut velocities, mut too_close]) = (0, [DVec2::ZERO; 3]);
    for other in sky.0.others(key, position.0) {
        seen += 1;
        offsets += other.offset;
        velocities += other.data;
        if other.distance_squared < 1.0 {
            too_close += other.offset;
        }
    }
    let steering =
        model.cohesion * offsets + model.alignment * velocities - model.separation * too_close;
    velocity.0 += steering / f64::from(seen.max(1));
}

#[system]
fn fly(position: &mut BirdPosition, velocity: &mut BirdVelocity, sky: Res<Sky>) {
    velocity.0 = velocity.0.normalize_or_zero();
    position.0 = sky.0.space().wrap(position.0 + velocity.0);
}

impl Model for Flock {
    const NAME: &str = "flock";
    const ABOUT: &str = "Birds on a periodic square, who steer by the others in sight";
    const ENTITIES: u64 = 200_000;
    const STEPS: Option<u64> = Some(100);
    const METRICS: &[Metric] = &[Metric::real("polarisation", polarisation).costly()];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let side = (setup.entities() as f64 / self.density).sqrt();
        let rng = world.rng("birds");
        let ranks = world.ranks().clone();
        setup.populate(
            world,
            ranks.own_keys(setup.entities()).map(|bird| {
                let mut rng = rng.fork(bird.0);
                let position = DVec2::new(rng.uniform(), rng.uniform()) * side;
                let (y, x) = libm::sincos(TAU * rng.uniform());
                (bird, BirdPosition(position), BirdVelocity(DVec2::new(x, y)))
            }),
        )?;
        let square = Space::periodic(DVec2::ZERO, DVec2::splat(side))?;
        world.insert_resource(Sky(Neighbours::new(square, self.sight)?));
        world.insert_resource(self.clone());
        Ok(())
    }

    fn adopt(&self, world: &mut World, bounds: Option<Bounds>) -> Result<()> {
        if let Some(bounds) = bounds {
            world.insert_resource(Sky(Neighbours::new(bounds.space()?, self.sight)?));
        }
        Ok(())
    }

    fn bounds(&self, world: &World) -> Option<Bounds> {
        Some(world.resource::<Sky>().ok()?.0.space().into())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new()
            .exclusive(sort)
            .run_if(|step: Step| step.0 % SORTING_PERIOD == 1)
            .system(look)
            .each(steer)
            .each(fly)
    }

    fn division(&self) -> Option<Division> {
        Some(Division::by_space(self.sight, |position: &BirdPosition| position.0))
    }

    fn bytes_per_entity(&self) -> u64 {
        260
    }
}

/// The length of the mean velocity: 1 if all fly the same way.
fn polarisation(world: &mut World) -> Result<f64> {
    let birds = world.query::<&BirdVelocity>()?;
    let total = DVec2::from([0, 1].map(|axis| birds.sum(|velocity| velocity.0[axis])));
    Ok(total.length() / birds.total_count().max(1) as f64)
}
