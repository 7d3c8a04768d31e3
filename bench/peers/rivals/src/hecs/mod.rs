//! hecs. It has no scheduler and no events: its systems are calls, and its queue is a plain vector.

mod events;
mod motion;
mod structure;

use hecs::{ChangeTracker, Entity, World};
use throng_track::{Changes, Clock, Form, Job, digest};

use crate::components::{Position, RowRef, body, row, tally};

/// The marker that queries exclude, as hecs has no disabling of its own.
#[derive(Clone, Copy)]
struct Disabled;

/// The ways in which hecs can do a job.
pub fn forms(job: Job) -> Vec<Form> {
    match job {
        Job::Move(job) => motion::forms(job),
        // The tracker compares every row with a copy. A larger world or more readers only repeat that.
        Job::Change(job) if job.readers == 1 && job.entities <= 1_000_000 => {
            vec![Form::new("`ChangeTracker`", move |clock| changes(job, clock))]
        }
        Job::Send(job) => events::send_forms(job),
        Job::Publish(job) => events::publish_forms(job),
        Job::Toggle(entities) => structure::toggle_forms(entities),
        Job::AddRemove(entities) => structure::add_remove_forms(entities),
        Job::Spawn(entities) => structure::spawn_forms(entities),
        Job::Lookup { entities, reads, .. } => structure::lookup_forms(entities, reads),
        _ => Vec::new(),
    }
}

fn populate(entities: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let handles = world.spawn_batch((0..entities).map(row)).collect();
    (world, handles)
}

fn checksum(world: &mut World) -> u64 {
    digest(world.query_mut::<RowRef>().without::<&Disabled>().into_iter().map(body))
}

fn changes(job: Changes, clock: Clock) {
    let (mut world, handles) = populate(job.entities);
    let mut laps = job.laps(&handles);
    let mut tracker = ChangeTracker::<Position>::new();
    let mut step = |world: &mut World| {
        let mut positions = world.view_mut::<&mut Position>();
        match &mut laps {
            Some(laps) => {
                for &mut entity in laps.advance() {
                    positions.get_mut(entity).expect("it is alive").0.x += 1.0;
                }
            }
            None => positions.iter_mut().for_each(|position| position.0.x += 1.0),
        }
        tally(tracker.track(world).changed().map(|(_, _, position)| position))
    };
    step(&mut world);
    clock.time(
        (world, 0_u64),
        |(world, sum)| *sum = sum.wrapping_add(step(world)),
        |(world, sum)| checksum(world).wrapping_add(*sum),
    );
}
