//! The kernel's promises, one test each, through the public API.

mod abuse;
mod changes;
mod combining;
mod commands;
mod delivery;
mod determinism;
mod distributions;
mod events;
mod fair_order;
mod groups;
mod logs;
mod long_passes;
mod notes;
mod overlap;
mod pairs;
mod panics;
mod queries;
mod refusals;
mod scattered;
mod schedule;
mod sorting;
mod states;
mod storage;
mod tallies;
mod timers;
mod turnover;
mod turns;
mod vectors;

use throng::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct A(u64);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct B(u64);

#[derive(Component, Clone)]
struct Marker;

#[derive(Event, Clone)]
struct Ping(u64);

/// The pings that an entity has handled.
#[derive(Component, Clone, Default)]
#[component(listens(Ping))]
struct Heard(Vec<u64>);

fn hear(ping: On<Ping>, heard: &mut Heard) {
    heard.0.push(ping.0);
}

/// The entities that a system has come across.
#[derive(Resource, Clone, Default)]
struct Seen(Vec<Entity>);

/// A world with a `Seen`, and entities that have `A(0)`, `A(1)` and so on.
fn world_of(count: u64) -> (World, Vec<Entity>) {
    let mut world = World::new();
    world.insert_resource(Seen::default());
    let entities = world.spawn_batch((0..count).map(A)).unwrap().to_vec();
    (world, entities)
}

fn run(schedule: &mut Schedule, world: &mut World, steps: usize) {
    (0..steps).for_each(|_| schedule.step(world).unwrap());
    world.validate();
}

/// Runs a step, and takes what its systems have seen.
fn seen_in_step(schedule: &mut Schedule, world: &mut World) -> Vec<Entity> {
    run(schedule, world, 1);
    std::mem::take(&mut world.resource_mut::<Seen>().unwrap().0)
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Why a schedule is refused on a world.
fn refusal_on(world: &mut World, mut schedule: Schedule) -> String {
    schedule.prepare(world).unwrap_err().to_string()
}
