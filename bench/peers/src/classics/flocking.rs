//! The rule of `flock`, with the parameters on each bird, which moves as soon as it has steered.

use std::f64::consts::TAU;

use throng::glam::DVec2;
use throng::prelude::*;
use throng_sim::space::{Crowd, Space};
use throng_sim::{Metric, Model, Result, Setup, parameters};

parameters! {
    pub(super) struct Flocking {
        /// The side of the periodic square
        side: f64 = 100.0,
        /// How far a bird sees
        sight: f64 = 5.0,
    }
}

#[derive(Component, Clone)]
struct Bird {
    position: DVec2,
    velocity: DVec2,
    speed: f64,
    cohesion: f64,
    alignment: f64,
    separation: f64,
    too_close: f64,
}

#[derive(Resource, Clone)]
struct Air(Crowd<DVec2, DVec2>);

fn fly(me: Key, bird: &mut Bird, mut air: ResMut<Air>) {
    let Bird { cohesion, alignment, separation, too_close, .. } = *bird;
    // The third number counts the others.
    let steering = air.0.sum(me, bird.position, move |other| {
        let push = if other.distance_squared < too_close * too_close { separation } else { 0.0 };
        ((cohesion - push) * other.offset + alignment * other.data).extend(1.0)
    });
    bird.velocity = (bird.velocity + steering.truncate() / steering.z.max(1.0)).normalize_or_zero();
    let ahead = bird.position + bird.speed * bird.velocity;
    air.0.relocate(me, &mut bird.position, ahead, bird.velocity);
}

impl Model for Flocking {
    const NAME: &str = "flocking";
    const ABOUT: &str = "Birds who steer and fly in turn";
    const STEPS: Option<u64> = Some(100);
    const METRICS: &[Metric] = &[
        Metric::real("polarisation", |world| {
            let birds = world.query::<&Bird>()?;
            Ok(birds.iter().map(|bird| bird.velocity).sum::<DVec2>().length()
                / birds.count() as f64)
        }),
        Metric::real("company", |world| {
            let (birds, Air(air)) = world.query_and_resource::<&Bird, Air>()?;
            Ok(birds.sum(|bird| air.near(bird.position).count() as f64) / birds.count() as f64
                - 1.0)
        }),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let mut air =
            Crowd::new(Space::periodic(DVec2::ZERO, DVec2::splat(self.side))?, self.sight)?;
        let mut rng = world.rng("birds");
        world.spawn_batch((0..setup.entities()).map(Key).map(|key| {
            let position = self.side * DVec2::new(rng.uniform(), rng.uniform());
            let velocity = DVec2::from_angle(TAU * rng.uniform());
            air.put(key, position, velocity);
            let [speed, cohesion, alignment, separation, too_close] = [1.0, 0.03, 0.05, 0.015, 1.0];
            (key, Bird { position, velocity, speed, cohesion, alignment, separation, too_close })
        }))?;
        world.insert_resource(Air(air));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new().each_in_turn(fly)
    }
}
