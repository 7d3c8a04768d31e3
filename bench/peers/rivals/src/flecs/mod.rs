//! flecs, through `flecs_ecs`, without its run-time locks and on mimalloc.

mod access;
mod allocator;
mod changes;
mod events;
mod motion;
mod structure;

use flecs_ecs::prelude::*;
use throng_track::{Form, Job};

use crate::components::{Acceleration, Columns, Mass, Position, Velocity, body, columns};

/// The ways in which flecs can do a job.
pub fn forms(job: Job) -> Vec<Form> {
    allocator::install();
    match job {
        Job::Move(job) | Job::Schedule(job) => motion::forms(job),
        Job::Change(job) => changes::forms(job),
        Job::Send(job) => events::send_forms(job),
        Job::Publish(job) => events::publish_forms(job),
        Job::Toggle(entities) => structure::toggle_forms(entities),
        Job::AddRemove(entities) => structure::add_remove_forms(entities),
        Job::Spawn(entities) => structure::spawn_forms(entities),
        Job::Lookup { entities, reads, .. } => structure::lookup_forms(entities, reads),
        _ => Vec::new(),
    }
}

fn spawn(world: &World, (positions, velocities, accelerations, masses): &Columns) -> Vec<Entity> {
    let mut bulk = world.entity_bulk(positions.len() as u32);
    bulk.set(positions).set(velocities).set(accelerations).set(masses).build()
}

fn populate(entities: usize) -> (World, Vec<Entity>) {
    let world = World::new();
    let handles = spawn(&world, &columns(entities));
    (world, handles)
}

/// A view of an entity, without the check that it is alive.
fn view(world: &World, entity: Entity) -> EntityView<'_> {
    EntityView::new_from(world, entity)
}

/// The digest of the enabled entities that `keep` accepts.
fn digest(world: &World, keep: impl Fn(EntityView) -> bool) -> u64 {
    let mut sum = 0_u64;
    world.each_entity::<(&Position, &Velocity, &Acceleration, &Mass)>(|entity, row| {
        if keep(entity) {
            sum = sum.wrapping_add(body(row).hash());
        }
    });
    sum
}

fn checksum(world: &World) -> u64 {
    digest(world, |_| true)
}
