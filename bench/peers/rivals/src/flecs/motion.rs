//! Systems that move entities, over the slices of each table.

use flecs_ecs::prelude::*;
use throng_track::{Clock, DT, Form, Law, Motion, THREADS, scattered};

use super::{checksum, populate, view};
use crate::components::{self, Acceleration, Mass, Position, Velocity};

pub(super) fn forms(job: Motion) -> Vec<Form> {
    vec![
        Form::new("`run` over slices", move |clock| time(job, 1, clock)),
        Form::new("multi-threaded `run` over slices", move |clock| time(job, THREADS, clock)),
    ]
}

fn time(job: Motion, threads: usize, clock: Clock) {
    let (world, handles) = populate(job.entities);
    for i in scattered(job.entities, job.disabled) {
        view(&world, handles[i]).disable_self();
    }
    let tags: Vec<_> = (0..job.tables.ilog2()).map(|_| world.entity().id()).collect();
    for (i, entity) in handles.into_iter().enumerate() {
        for (_, &tag) in tags.iter().enumerate().filter(|(bit, _)| i & (1 << bit) != 0) {
            view(&world, entity).add(tag);
        }
    }
    if threads > 1 {
        world.set_threads(threads as i32);
    }
    for nth in 0..job.systems {
        match job.law {
            Law::Drift => world.system::<(&mut Position, &Velocity)>().par_run(drift),
            law => world
                .system::<(&mut Position, &mut Velocity, &mut Acceleration, &Mass)>()
                .par_run(move |tables| apply((law, nth), tables)),
        };
    }
    clock.time(world, |world| _ = world.progress_time(DT), |world| checksum(world));
}

fn drift(mut tables: TableIter) {
    while tables.next() {
        components::drift(
            tables.field_mut::<Position>(0).as_mut_slice(),
            tables.field::<Velocity>(1).as_slice(),
            tables.delta_time(),
        );
    }
}

fn apply(system: (Law, usize), mut tables: TableIter) {
    while tables.next() {
        components::apply(
            system,
            tables.field_mut::<Position>(0).as_mut_slice(),
            tables.field_mut::<Velocity>(1).as_mut_slice(),
            tables.field_mut::<Acceleration>(2).as_mut_slice(),
            tables.field::<Mass>(3).as_slice(),
            tables.delta_time(),
        );
    }
}
