//! Throng's side, written as a user would write it: on the public API, with no inline hints.

mod changes;
mod events;
mod models;
mod motion;
mod structure;
mod tree;

use throng::prelude::*;
use throng_track::{Body, Clock, Form, Job, digest};

pub(crate) use self::models::simulation;

#[derive(Component, Clone)]
struct Position(Vec3);

#[derive(Component, Clone)]
struct Velocity(Vec3);

#[derive(Component, Clone)]
struct Acceleration(Vec3);

#[derive(Component, Clone)]
struct Mass(f32);

#[derive(Component, Clone)]
struct Charge(f32);

pub(crate) fn forms(job: Job) -> Vec<Form> {
    match job {
        Job::Move(job) | Job::Schedule(job) => motion::forms(job),
        Job::Change(job) => either_way(move |clock| changes::time(job, clock)),
        Job::Send(job) => either_way(move |clock| events::send(job, clock)),
        Job::Publish(job) => either_way(move |clock| events::publish(job, clock)),
        Job::Toggle(entities) => structure::toggle_forms(entities),
        Job::AddRemove(entities) => structure::add_remove_forms(entities),
        Job::Spawn(entities) => either_way(move |clock| structure::spawn(entities, clock)),
        Job::Lookup { entities, reads, stirred } => {
            structure::lookup_forms(entities, reads, stirred)
        }
        Job::Propagate { nodes, stirred } => {
            either_way(move |clock| tree::propagate(nodes, stirred, clock))
        }
        Job::Churn(nodes) => either_way(move |clock| tree::churn(nodes, clock)),
        Job::Epidemic { agents, with_setup } => {
            either_way(move |clock| models::epidemic(agents, with_setup, clock))
        }
        Job::Particles { entities, steps } => {
            either_way(move |clock| models::particles(entities, steps, clock))
        }
        Job::Melt { atoms, steps } => in_pool(move |clock| models::lj(atoms, steps, clock)),
        Job::Flock { birds, steps, dense } => {
            in_pool(move |clock| models::flock(birds, steps, dense, clock))
        }
        Job::WolfSheep { animals, steps } => {
            in_pool(move |clock| models::wolf_sheep(animals, steps, clock))
        }
        Job::NetworkEpidemic(nodes) => in_pool(move |clock| models::network_epidemic(nodes, clock)),
        Job::Town(people) => in_pool(move |clock| crate::town::time(people, clock)),
        Job::Ants(ants) => in_pool(move |clock| models::ants(ants, clock)),
        Job::Diffuse(side) => in_pool(move |clock| crate::diffusion::time(side, clock)),
        Job::Classic { model, is_large } => {
            in_pool(move |clock| crate::classics::time(model, is_large, clock))
        }
    }
}

/// From the calling thread, which enters rayon's global pool, or inside a pool as `throng run` is.
fn either_way(enter: impl Fn(Clock) + Copy + Send + Sync + 'static) -> Vec<Form> {
    vec![Form::new("from the calling thread", enter), Form::new("inside the pool", enter).in_pool()]
}

/// For steps so long that entering the pool does not show.
fn in_pool(enter: impl Fn(Clock) + Send + Sync + 'static) -> Vec<Form> {
    vec![Form::new("inside the pool", enter).in_pool()]
}

/// Spawns the entities, and returns their handles.
fn populate(world: &mut World, entities: usize) -> &[Entity] {
    let rows = (0..entities).map(Body::new).map(|body| {
        let Body { position, velocity, acceleration, mass } = body;
        (Position(position), Velocity(velocity), Acceleration(acceleration), Mass(mass))
    });
    world.spawn_batch(rows).expect("the entities fit in memory")
}

fn populated(entities: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let handles = populate(&mut world, entities).to_vec();
    (world, handles)
}

/// Takes entities from all over the world to another table and back, so that no id tells its row.
fn stir(world: &mut World, handles: &[Entity]) {
    for &entity in handles.iter().step_by(100) {
        world.insert(entity, Charge(1.0)).expect("it is alive");
        world.remove::<Charge>(entity).expect("it is alive");
    }
}

fn checksum(world: &mut World) -> u64 {
    digest_where::<()>(world)
}

fn digest_where<F: throng::QueryFilter + 'static>(world: &mut World) -> u64 {
    let query = world.query_filtered::<(&Position, &Velocity, &Acceleration, &Mass), F>();
    digest(query.expect("it only reads").iter().map(|(position, velocity, acceleration, mass)| {
        Body {
            position: position.0,
            velocity: velocity.0,
            acceleration: acceleration.0,
            mass: mass.0,
        }
    }))
}

fn step(schedule: &mut Schedule, world: &mut World) {
    schedule.step(world).expect("the schedule is valid");
}
