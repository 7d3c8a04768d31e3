//! Events through an observer, and a query by marker for the one that all listeners hear.

use flecs_ecs::prelude::*;
use throng_track::{Clock, Events, Form, Laps};

use super::{checksum, populate, view};
use crate::components::{Listening, Mass};

#[derive(Component)]
struct Hit(f32);

pub(super) fn send_forms(job: Events) -> Vec<Form> {
    vec![Form::new("observer", move |clock| send(job, clock))]
}

pub(super) fn publish_forms(job: Events) -> Vec<Form> {
    vec![Form::new("query by marker", move |clock| publish(job, clock))]
}

fn audience(job: Events) -> (World, Vec<Entity>) {
    let (world, handles) = populate(job.entities);
    for (&entity, _) in handles.iter().zip(job.listening()).filter(|&(_, listens)| listens) {
        view(&world, entity).add(Listening);
    }
    (world, handles)
}

fn send(job: Events, clock: Clock) {
    let (world, handles) = audience(job);
    let mut observer = world.observer::<Hit, &mut Mass>();
    observer.with(Listening).each_iter(|event, _, mass| mass.0 += event.param().0);
    let mut laps = Laps::random(&handles, job.events);
    let send = |(): &mut ()| {
        for &mut entity in laps.advance() {
            world.event().add(Mass::id()).entity(entity).emit(&Hit(Events::PAYLOAD));
        }
    };
    clock.time((), send, |()| checksum(&world));
}

fn publish(job: Events, clock: Clock) {
    let (world, _) = audience(job);
    let listeners = world.query::<&mut Mass>().with(Listening).set_cached().build();
    let publish = |&mut amount: &mut f32| {
        listeners.run(|mut tables| {
            while tables.next() {
                let mut masses = tables.field_mut::<Mass>(0);
                masses.as_mut_slice().iter_mut().for_each(|mass| mass.0 += amount);
            }
        });
    };
    clock.time(Events::PAYLOAD, publish, |_| checksum(&world));
}
