//! Events as messages or through an observer. Listeners carry a marker, and so share a table.

use bevy_ecs::prelude::*;
use throng_track::{Clock, Events, Form, Laps};

use super::{Executor, checksum, populate};
use crate::components::{Listening, Mass};

#[derive(Message, EntityEvent)]
struct Hit {
    entity: Entity,
    amount: f32,
}

#[derive(Message)]
struct Rain(f32);

type Listeners<'w, 's> = Query<'w, 's, &'static mut Mass, With<Listening>>;

pub(super) fn send_forms(job: Events) -> Vec<Form> {
    vec![
        Form::new("messages", move |clock| messages(job, clock)),
        Form::new("observer", move |clock| observer(job, clock)),
    ]
}

pub(super) fn publish_forms(job: Events) -> Vec<Form> {
    vec![Form::new("message, contiguous query by marker", move |clock| publish(job, clock))]
}

fn audience(job: Events) -> (World, Vec<Entity>) {
    let (mut world, handles) = populate(job.entities);
    let listeners = handles.iter().zip(job.listening()).filter(|&(_, listens)| listens);
    world.insert_batch(listeners.map(|(&entity, _)| (entity, Listening)));
    (world, handles)
}

fn hit(&entity: &Entity) -> Hit {
    Hit { entity, amount: Events::PAYLOAD }
}

fn take(hit: &Hit, listeners: &mut Listeners) {
    if let Ok(mut mass) = listeners.get_mut(hit.entity) {
        mass.bypass_change_detection().0 += hit.amount;
    }
}

fn messages(job: Events, clock: Clock) {
    let (mut world, handles) = audience(job);
    world.init_resource::<Messages<Hit>>();
    let mut laps = Laps::random(&handles, job.events);
    let send = move |mut hits: ResMut<Messages<Hit>>| {
        hits.clear();
        hits.write_batch(laps.advance().iter().map(hit));
    };
    let handle = |hits: Res<Messages<Hit>>, mut listeners: Listeners| {
        hits.iter_current_update_messages().for_each(|hit| take(hit, &mut listeners));
    };
    let mut schedule = Executor::Single.schedule();
    schedule.add_systems((send, handle).chain());
    clock.time(world, |world| schedule.run(world), checksum);
}

fn observer(job: Events, clock: Clock) {
    let (mut world, handles) = audience(job);
    world.add_observer(|hit: On<Hit>, mut listeners: Listeners| take(&hit, &mut listeners));
    let mut laps = Laps::random(&handles, job.events);
    let send = |world: &mut World| laps.advance().iter().for_each(|to| world.trigger(hit(to)));
    clock.time(world, send, checksum);
}

fn publish(job: Events, clock: Clock) {
    let (mut world, _) = audience(job);
    world.init_resource::<Messages<Rain>>();
    let publish = |mut rain: ResMut<Messages<Rain>>| {
        rain.clear();
        rain.write(Rain(Events::PAYLOAD));
    };
    let handle = |rain: Res<Messages<Rain>>, mut listeners: Listeners| {
        for &Rain(amount) in rain.iter_current_update_messages() {
            for mut masses in listeners.contiguous_iter_mut().expect("tables are dense") {
                masses.bypass_change_detection().iter_mut().for_each(|mass| mass.0 += amount);
            }
        }
    };
    let mut schedule = Executor::Single.schedule();
    schedule.add_systems((publish, handle).chain());
    clock.time(world, |world| schedule.run(world), checksum);
}
