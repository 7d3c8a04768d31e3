//! Row systems that move entities.

use std::hint::black_box;

use throng::prelude::*;
use throng_track::{Clock, DT, Form, Law, Motion, medley, orbit, scattered};

use super::{
    Acceleration, Mass, Position, Velocity, checksum, either_way, populate, populated, step,
};

#[derive(Resource, Clone)]
struct Dt(f32);

fn drift(position: &mut Position, velocity: &Velocity, dt: Res<Dt>) {
    position.0 += velocity.0 * dt.0;
}

#[system]
fn circle(
    position: &mut Position,
    velocity: &mut Velocity,
    acceleration: &mut Acceleration,
    mass: &Mass,
    dt: Res<Dt>,
) {
    orbit!(position.0, velocity.0, acceleration.0, mass.0, dt.0);
}

#[system(avx512)]
fn circle_in_avx512(
    position: &mut Position,
    velocity: &mut Velocity,
    acceleration: &mut Acceleration,
    mass: &Mass,
    dt: Res<Dt>,
) {
    circle::call(position, velocity, acceleration, mass, dt);
}

fn with_part_of_medley(schedule: Schedule, nth: usize) -> Schedule {
    type A = Acceleration;
    match nth {
        0 => schedule.each(|a: &mut A, p: &Position| medley::pull(&mut a.0, p.0)),
        1 => schedule.each(|a: &mut A| medley::weigh(&mut a.0)),
        2 => schedule.each(|a: &mut A, v: &Velocity, m: &Mass| medley::drag(&mut a.0, v.0, m.0)),
        3 => {
            schedule.each(|v: &mut Velocity, a: &A, dt: Res<Dt>| medley::kick(&mut v.0, a.0, dt.0))
        }
        4 => schedule.each(|v: &mut Velocity| medley::limit(&mut v.0)),
        5 => schedule.each(drift),
        6 => schedule.each(|p: &mut Position, v: &mut Velocity| medley::bounce(&mut p.0, &mut v.0)),
        _ => schedule.each(|p: &mut Position| medley::wrap(&mut p.0)),
    }
}

pub(super) fn forms(job: Motion) -> Vec<Form> {
    let mut forms = either_way(move |clock| time(job, false, clock));
    if let Law::Orbit = job.law {
        let marked = move |clock: Clock| time(job, true, clock);
        forms.push(Form::new("`#[system(avx512)]`, inside the pool", marked).in_pool());
    }
    forms
}

fn time(job: Motion, asks_for_avx512: bool, clock: Clock) {
    let mut world = world(job);
    world.insert_resource(Dt(DT));
    let mut schedule = (0..job.systems).fold(Schedule::new(), |schedule, nth| match job.law {
        Law::Drift => schedule.each(drift),
        Law::Orbit if asks_for_avx512 => schedule.each(circle_in_avx512),
        Law::Orbit => schedule.each(circle),
        Law::Medley => with_part_of_medley(schedule, nth),
    });
    if job.watched {
        schedule = schedule.system(move |moved: Query<&Position, Changed<Position>>| {
            assert_eq!(black_box(moved.count()), job.entities - job.disabled);
        });
    }
    clock.time(world, |world| step(&mut schedule, world), checksum);
}

/// Gives an entity the tag of each bit that is set in a table's number.
macro_rules! tag {
    ($world:expr, $entity:expr, $table:expr, $($bit:literal $name:ident)*) => {$(
        #[derive(Component, Clone)]
        struct $name;
        if $table & (1 << $bit) != 0 {
            $world.insert($entity, $name).expect("it is alive");
        }
    )*};
}

fn world(job: Motion) -> World {
    // A list of handles would count towards the memory of the largest worlds.
    if job.tables == 1 && job.disabled == 0 {
        let mut world = World::new();
        populate(&mut world, job.entities);
        return world;
    }
    let (mut world, handles) = populated(job.entities);
    for i in scattered(job.entities, job.disabled) {
        world.set_enabled(handles[i], false).expect("it is alive");
    }
    for (i, entity) in handles.into_iter().enumerate() {
        tag!(world, entity, i % job.tables, 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H);
    }
    world
}
