//! A fountain of particles, in metres and seconds, with y pointing up.
//!
//! Particles leave a nozzle, fly under gravity, drag and wind, bounce on the ground, fade and die.
//! The nozzle replaces them at the rate at which they die. Now and then a gust is published, which
//! only the fine mist hears.

use std::f32::consts::TAU;

use throng::prelude::*;
use throng_sim::{Metric, Model, Result, Setup, parameters};

const GRAVITY: Vec3 = Vec3::new(0.0, -9.81, 0.0);
/// Half the opening angle of the nozzle, in radians.
const SPREAD: f32 = 0.25;
/// Lifetimes are uniform between these.
const SHORTEST_LIFE: f32 = 2.0;
const LONGEST_LIFE: f32 = 6.0;

parameters! {
    /// A fountain of particles that are born, fly, bounce and die.
    #[derive(Resource, Clone, Debug)]
    #[non_exhaustive]
    pub struct Particles {
        /// The length of a step, in seconds
        #[range(0.0001..=0.1)]
        pub dt: f32 = 0.01,
        /// The greatest speed at the nozzle, in metres per second
        #[range(0.0..=100.0)]
        #[changeable]
        pub speed: f32 = 15.0,
        /// The rate at which the air slows a particle, per second
        #[range(0.0..=10.0)]
        #[changeable]
        pub drag: f32 = 0.2,
        /// The speed of the steady wind along x, in metres per second
        #[range(-50.0..=50.0)]
        pub wind: f32 = 2.0,
        /// The share of its vertical speed that a particle keeps when it bounces
        #[range(0.0..=1.0)]
        #[changeable]
        pub bounce: f32 = 0.5,
        /// The mean number of gusts per second
        #[range(0.0..=100.0)]
        #[changeable]
        pub gusts: f32 = 1.0,
        /// The share of particles that are mist, and so hear gusts
        #[range(0.0..=1.0)]
        pub mist: f64 = 0.1,
    }
}

#[derive(Component, Clone)]
struct Position(Vec3);

#[derive(Component, Clone)]
struct Velocity(Vec3);

#[derive(Component, Clone)]
struct Age(f32);

#[derive(Component, Clone)]
struct Lifetime(f32);

#[derive(Component, Clone)]
struct Opacity(f32);

#[derive(Component, Clone)]
#[component(listens(Gust))]
struct Mist;

#[derive(Event)]
struct Gust {
    push: Vec3,
}

#[derive(Resource, Clone)]
struct Nozzle {
    births_per_step: f64,
}

type Particle = (Position, Velocity, Age, Lifetime, Opacity);

fn weather(model: Res<Particles>, mut rng: Rng, mut gusts: Sender<Gust>) {
    if rng.chance((model.gusts * model.dt).into()) {
        gusts.publish(Gust { push: Vec3::new(rng.between(2.0, 6.0), 0.0, rng.between(-2.0, 2.0)) });
    }
}

fn blow(gust: On<Gust>, velocity: &mut Velocity) {
    velocity.0 += gust.push;
}

fn gravity(velocity: &mut Velocity, model: Res<Particles>) {
    velocity.0 += GRAVITY * model.dt;
}

fn drag(velocity: &mut Velocity, model: Res<Particles>) {
    velocity.0 *= 1.0 - model.drag * model.dt;
}

fn wind(velocity: &mut Velocity, model: Res<Particles>) {
    velocity.0.x += model.wind * model.drag * model.dt;
}

fn integrate(position: &mut Position, velocity: &Velocity, model: Res<Particles>) {
    position.0 += velocity.0 * model.dt;
}

fn bounce(position: &mut Position, velocity: &mut Velocity, model: Res<Particles>) {
    let reflection = if position.0.y < 0.0 { -model.bounce } else { 1.0 };
    position.0.y *= reflection;
    velocity.0.y *= reflection;
}

fn age(age: &mut Age, model: Res<Particles>) {
    age.0 += model.dt;
}

fn fade(opacity: &mut Opacity, age: &Age, lifetime: &Lifetime) {
    opacity.0 = 1.0 - age.0 / lifetime.0;
}

#[system]
fn die(particle: Entity, opacity: &Opacity, mut commands: Commands) {
    if opacity.0 <= 0.0 {
        commands.despawn(particle);
    }
}

fn emit(nozzle: Res<Nozzle>, model: Res<Particles>, mut rng: Rng, mut commands: Commands) {
    let births = (nozzle.births_per_step + rng.uniform()) as u64;
    for _ in 0..births {
        let particle = model.newborn(&mut rng);
        if rng.chance(model.mist) {
            commands.spawn((particle, Mist));
        } else {
            commands.spawn(particle);
        }
    }
}

fn mean_height(world: &mut World) -> Result<f64> {
    mean(world, |position| position.y)
}

fn mean_drift(world: &mut World) -> Result<f64> {
    mean(world, |position| position.x)
}

impl Model for Particles {
    const NAME: &str = "particles";
    const ABOUT: &str = "A fountain of particles that are born, fly, bounce and die";
    const ENTITIES: u64 = 1_000_000;
    const STEPS: Option<u64> = Some(600);
    const METRICS: &[Metric] = &[
        Metric::count("particles", |world| Ok(world.len() as u64)),
        Metric::real("height", mean_height).costly(),
        Metric::real("drift", mean_drift).costly(),
    ];

    fn set_up(&self, world: &mut World, setup: &mut Setup) -> Result<()> {
        let size = setup.entities();
        let mist = (size as f64 * self.mist) as u64;
        let mut rng = world.rng("fountain");
        setup.populate(world, (0..mist).map(|_| (self.in_flight(&mut rng), Mist)))?;
        setup.populate(world, (mist..size).map(|_| self.in_flight(&mut rng)))?;

        let steps_per_life = f64::from((SHORTEST_LIFE + LONGEST_LIFE) / 2.0 / self.dt) + 0.5;
        world.insert_resource(Nozzle { births_per_step: size as f64 / steps_per_life });
        world.insert_resource(self.clone());
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::new()
            .system(weather)
            .on(blow)
            .each(gravity)
            .each(drag)
            .each(wind)
            .each(integrate)
            .each(bounce)
            .each(age)
            .each(fade)
            .each(die)
            .system(emit)
    }

    fn bytes_per_entity(&self) -> u64 {
        80
    }
}

impl Particles {
    fn newborn(&self, rng: &mut Rng) -> Particle {
        let (outward, up) = libm::sincosf(SPREAD * rng.between(0.0, 1.0).sqrt());
        let (z, x) = libm::sincosf(rng.between(0.0, TAU));
        let velocity = Vec3::new(outward * x, up, outward * z) * self.speed * rng.between(0.7, 1.0);
        let lifetime = rng.between(SHORTEST_LIFE, LONGEST_LIFE);
        (Position(Vec3::ZERO), Velocity(velocity), Age(0.0), Lifetime(lifetime), Opacity(1.0))
    }

    /// A particle of a fountain that has long been running: born at any time, and still alive.
    /// Its path so far leaves out the air, and it stays on the ground once it has landed.
    fn in_flight(&self, rng: &mut Rng) -> Particle {
        loop {
            let (_, Velocity(launch), _, lifetime, _) = self.newborn(rng);
            let age = rng.between(0.0, LONGEST_LIFE);
            if age < lifetime.0 {
                let airborne = age.min(-2.0 * launch.y / GRAVITY.y);
                let position = launch * airborne + GRAVITY * (airborne * airborne / 2.0);
                let velocity = if airborne < age { Vec3::ZERO } else { launch + GRAVITY * age };
                let opacity = Opacity(1.0 - age / lifetime.0);
                return (Position(position), Velocity(velocity), Age(age), lifetime, opacity);
            }
        }
    }
}

/// The mean of one coordinate over all particles, or 0 without any.
fn mean(world: &mut World, coordinate: fn(Vec3) -> f32) -> Result<f64> {
    let total = world.query::<&Position>()?.sum(|position| coordinate(position.0).into());
    Ok(total / world.len().max(1) as f64)
}
