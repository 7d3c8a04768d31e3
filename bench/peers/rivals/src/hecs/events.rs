//! Events in a plain vector, delivered through a view. Listeners carry a marker.

use hecs::{Entity, PreparedQuery, With, World};
use throng_track::{Events, Form, Laps};

use super::{checksum, populate};
use crate::components::{Listening, Mass};

type Listeners<'a> = With<&'a mut Mass, &'a Listening>;

fn audience(job: Events) -> (World, Vec<Entity>) {
    let (mut world, handles) = populate(job.entities);
    for (&entity, _) in handles.iter().zip(job.listening()).filter(|&(_, listens)| listens) {
        world.insert_one(entity, Listening).expect("it is alive");
    }
    (world, handles)
}

pub(super) fn send_forms(job: Events) -> Vec<Form> {
    vec![Form::new("plain vector and a view", move |clock| {
        let (world, handles) = audience(job);
        let mut laps = Laps::random(&handles, job.events);
        let mut queue = Vec::new();
        let send = |world: &mut World| {
            queue.extend(laps.advance().iter().map(|&entity| (entity, Events::PAYLOAD)));
            let mut listeners = world.view_mut::<Listeners>();
            for (entity, amount) in queue.drain(..) {
                if let Some(mass) = listeners.get_mut(entity) {
                    mass.0 += amount;
                }
            }
        };
        clock.time(world, send, checksum);
    })]
}

pub(super) fn publish_forms(job: Events) -> Vec<Form> {
    vec![Form::new("query by marker", move |clock| {
        let mut listeners = PreparedQuery::<Listeners>::new();
        let publish = |world: &mut World| {
            listeners.query_mut(world).for_each(|mass| mass.0 += Events::PAYLOAD);
        };
        clock.time(audience(job).0, publish, checksum);
    })]
}
