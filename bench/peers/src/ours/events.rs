//! Events to one entity or to all listeners.

use std::sync::Mutex;

use throng::prelude::*;
use throng_track::{Clock, Events, Laps};

use super::{Mass, checksum, populated, step};

#[derive(Event)]
struct Hit(f32);

#[derive(Component, Clone)]
#[component(listens(Hit))]
struct Listening;

fn take_hit(hit: On<Hit>, mass: &mut Mass) {
    mass.0 += hit.0;
}

fn audience(job: Events) -> (World, Vec<Entity>) {
    let (mut world, handles) = populated(job.entities);
    for (&entity, listens) in handles.iter().zip(job.listening()) {
        if listens || !job.apart {
            world.insert(entity, Listening).expect("it is alive");
            world.set_muted::<Hit>(entity, !listens).expect("it is alive");
        }
    }
    (world, handles)
}

pub(super) fn send(job: Events, clock: Clock) {
    let (world, handles) = audience(job);
    let laps = Mutex::new(Laps::random(&handles, job.events));
    let send = move |mut hits: Sender<Hit>| {
        for &mut entity in laps.lock().expect("no step panics").advance() {
            hits.send(entity, Hit(Events::PAYLOAD));
        }
    };
    let mut schedule = Schedule::new().system(send).on(take_hit);
    clock.time(world, |world| step(&mut schedule, world), checksum);
}

pub(super) fn publish(job: Events, clock: Clock) {
    let publish = |mut hits: Sender<Hit>| hits.publish(Hit(Events::PAYLOAD));
    let mut schedule = Schedule::new().system(publish).on(take_hit);
    clock.time(audience(job).0, |world| step(&mut schedule, world), checksum);
}
