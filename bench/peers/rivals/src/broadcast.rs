//! The way of an object-oriented engine: a virtual call tells every component of every event.
//!
//! Each entity has just one component here, and they are allocated in order, which is its best case.

use std::hint::black_box;

use rayon::prelude::*;
use throng_track::{Body, Clock, Events, Form, Job, digest};

trait Component: Send {
    fn on_rain(&mut self, _amount: f32) {}
    fn body(&self) -> Body;
}

struct Deaf(Body);
struct Listener(Body);

impl Component for Deaf {
    fn body(&self) -> Body {
        self.0
    }
}

impl Component for Listener {
    fn on_rain(&mut self, amount: f32) {
        self.0.mass += amount;
    }

    fn body(&self) -> Body {
        self.0
    }
}

type Scene = Vec<Box<dyn Component>>;

/// The ways to broadcast. It races only in publishing.
pub fn forms(job: Job) -> Vec<Form> {
    let Job::Publish(job) = job else { return Vec::new() };
    let tell = |component: &mut Box<dyn Component>| component.on_rain(Events::PAYLOAD);
    let serial = move |scene: &mut Scene| scene.iter_mut().for_each(tell);
    let parallel = move |scene: &mut Scene| scene.par_iter_mut().for_each(tell);
    vec![
        Form::new("virtual calls", move |clock| time(job, serial, clock)),
        Form::new("virtual calls on rayon", move |clock| time(job, parallel, clock)).in_pool(),
    ]
}

fn time(job: Events, broadcast: impl FnMut(&mut Scene), clock: Clock) {
    let component = |(index, listens)| -> Box<dyn Component> {
        let body = Body::new(index);
        if listens { Box::new(Listener(body)) } else { Box::new(Deaf(body)) }
    };
    let scene = black_box(job.listening().into_iter().enumerate().map(component).collect());
    clock.time(scene, broadcast, |scene| digest(scene.iter().map(|component| component.body())));
}
