//! The flock in krABMaga: an agent for each bird, and a double-buffered `Field2D`.
//!
//! It has one thread. Its `parallel` feature holds a lock on the whole state through each agent's
//! step, so that gains nothing.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};

use krabmaga::engine::agent::Agent;
use krabmaga::engine::fields::field::Field;
use krabmaga::engine::fields::field_2d::{Field2D, Location2D};
use krabmaga::engine::location::Real2D;
use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;
use throng::Key;
use throng::glam::DVec2;
use throng_models::{BirdPosition, BirdVelocity, Flock};
use throng_track::{Form, Job};

use super::{checksum, flock};
use crate::ours::simulation;

pub(crate) fn forms(job: Job) -> Vec<Form> {
    let Job::Flock { birds, steps, dense } = job else { return Vec::new() };
    vec![Form::new("`Field2D`, relaxed search", move |clock| {
        clock.time_fresh(
            || set_up(flock(dense), birds),
            |(sky, schedule)| (0..steps).for_each(|_| schedule.step(sky)),
            |(_, schedule)| checksum([polarisation(schedule)]),
        );
    })]
}

#[derive(Clone, Copy)]
struct Bird {
    id: u32,
    position: DVec2,
    velocity: DVec2,
}

struct Sky {
    model: Flock,
    side: f64,
    field: Field2D<Bird>,
}

fn set_up(model: Flock, count: usize) -> (Sky, Schedule) {
    let side = (count as f64 / model.density).sqrt();
    // The field's places are `f32`, so its cells leave a little room for their rounding.
    let field = Field2D::new(side as f32, side as f32, 1.001 * model.sight as f32, true);
    let mut world = simulation(model.clone(), count, None).world;
    let mut schedule = Schedule::new();
    for (key, position, velocity) in
        world.query::<(Key, &BirdPosition, &BirdVelocity)>().expect("it only reads")
    {
        let bird = Bird { id: key.0 as u32, position: position.0, velocity: velocity.0 };
        field.set_object_location(bird, bird.get_location());
        schedule.schedule_repeating(Box::new(bird), 0.0, 0);
    }
    (Sky { model, side, field }, schedule)
}

fn polarisation(schedule: &Schedule) -> f64 {
    let agents = schedule.get_all_events();
    let birds = agents.iter().filter_map(|agent| agent.downcast_ref::<Bird>());
    birds.map(|bird| bird.velocity).sum::<DVec2>().length() / agents.len() as f64
}

fn place(position: DVec2) -> Real2D {
    Real2D { x: position.x as f32, y: position.y as f32 }
}

impl Sky {
    /// A toroidal field's search stops at the edges, so a bird near one also looks from its image.
    fn images(&self, at: f64) -> impl Iterator<Item = f64> {
        let (side, sight) = (self.side, self.model.sight);
        let image = if at < side / 2.0 { at + side } else { at - side };
        [at, image].into_iter().take(if at < sight || at > side - sight { 2 } else { 1 })
    }
}

impl Agent for Bird {
    fn step(&mut self, state: &mut dyn State) {
        let sky: &Sky = state.as_any().downcast_ref().expect("birds fly in the sky");
        let Flock { sight, cohesion, alignment, separation, .. } = sky.model;
        let (mut seen, [mut offsets, mut velocities, mut too_close]) = (0, [DVec2::ZERO; 3]);
        for x in sky.images(self.position.x) {
            for eye in sky.images(self.position.y).map(|y| DVec2::new(x, y)) {
                let reach = sky.field.discretization;
                for other in sky.field.get_neighbors_within_relax_distance(place(eye), reach) {
                    let offset = other.position - eye;
                    if other.id != self.id && offset.length_squared() <= sight * sight {
                        seen += 1;
                        offsets += offset;
                        velocities += other.velocity;
                        if offset.length_squared() < 1.0 {
                            too_close += offset;
                        }
                    }
                }
            }
        }
        let urge = cohesion * offsets + alignment * velocities - separation * too_close;
        self.velocity = (self.velocity + urge / f64::from(seen.max(1))).normalize_or_zero();
        let moved = self.position + self.velocity;
        self.position = moved - (moved / sky.side).floor() * sky.side;
        sky.field.set_object_location(*self, self.get_location());
    }
}

impl State for Sky {
    fn update(&mut self, _step: u64) {
        self.field.lazy_update();
    }

    fn init(&mut self, _: &mut Schedule) {}

    fn reset(&mut self) {}

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn as_state(&self) -> &dyn State {
        self
    }

    fn as_state_mut(&mut self) -> &mut dyn State {
        self
    }
}

impl Location2D<Real2D> for Bird {
    fn get_location(self) -> Real2D {
        place(self.position)
    }

    fn set_location(&mut self, Real2D { x, y }: Real2D) {
        self.position = DVec2::new(x.into(), y.into());
    }
}

impl PartialEq for Bird {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Bird {}

impl Hash for Bird {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

impl fmt::Display for Bird {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bird {}", self.id)
    }
}
