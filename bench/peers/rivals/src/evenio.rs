//! evenio, which is built around events and races only in those.

use evenio::prelude::*;
use throng_track::{Clock, Events, Form, Job, Laps, digest};

use crate::components::{Listening, Mass, body, row};

#[derive(TargetedEvent)]
struct Hit(f32);

#[derive(GlobalEvent)]
struct Rain(f32);

type Listener<'a> = (&'a mut Mass, With<&'static Listening>);

/// The ways in which evenio can do a job.
pub fn forms(job: Job) -> Vec<Form> {
    match job {
        Job::Send(job) => vec![Form::new("targeted event", move |clock| send(job, clock))],
        Job::Publish(job) => {
            vec![Form::new("global event, query by marker", move |clock| publish(job, clock))]
        }
        _ => Vec::new(),
    }
}

fn audience(job: Events) -> (World, Vec<EntityId>) {
    let mut world = World::new();
    let spawn = |(index, listens)| {
        let (entity, (position, velocity, acceleration, mass)) = (world.spawn(), row(index));
        world.insert(entity, position);
        world.insert(entity, velocity);
        world.insert(entity, acceleration);
        world.insert(entity, mass);
        if listens {
            world.insert(entity, Listening);
        }
        entity
    };
    let handles = job.listening().into_iter().enumerate().map(spawn).collect();
    (world, handles)
}

fn checksum(world: &World, handles: &[EntityId]) -> u64 {
    let row = |&at| Some((world.get(at)?, world.get(at)?, world.get(at)?, world.get(at)?));
    digest(handles.iter().filter_map(row).map(body))
}

fn send(job: Events, clock: Clock) {
    let (mut world, handles) = audience(job);
    world.add_handler(|hit: Receiver<Hit, Listener>| hit.query.0.0 += hit.event.0);
    let mut laps = Laps::random(&handles, job.events);
    let send = |world: &mut World| {
        laps.advance().iter().for_each(|&entity| world.send_to(entity, Hit(Events::PAYLOAD)));
    };
    clock.time(world, send, |world| checksum(world, &handles));
}

fn publish(job: Events, clock: Clock) {
    let (mut world, handles) = audience(job);
    world.add_handler(|rain: Receiver<Rain>, listeners: Fetcher<Listener>| {
        let amount = rain.event.0;
        listeners.into_iter().for_each(|(mass, _)| mass.0 += amount);
    });
    clock.time(world, |world| world.send(Rain(Events::PAYLOAD)), |world| checksum(world, &handles));
}
