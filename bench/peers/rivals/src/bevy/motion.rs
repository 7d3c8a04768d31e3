//! Systems that move entities, by contiguous iteration.

use bevy_ecs::batching::BatchingStrategy;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::ContiguousQueryData;
use throng_track::{Clock, DT, Form, Law, Motion, THREADS, scattered};

use super::{Executor, checksum, populate};
use crate::components::{self, Acceleration, Mass, Position, Velocity, for_each_tag};

#[derive(Resource)]
struct Dt(f32);

/// Rows in one task, or `None` to iterate serially.
#[derive(Clone, Copy)]
struct Batch(Option<usize>);

pub(super) fn forms(job: Motion) -> Vec<Form> {
    // The default batch is a share of the largest table, which is too small if there are many.
    let batch = Batch(Some(job.entities.div_ceil(4 * THREADS)));
    vec![
        Form::new("contiguous", move |clock| time(job, Executor::Single, Batch(None), clock)),
        Form::new("parallel contiguous", move |clock| time(job, Executor::Single, batch, clock)),
    ]
}

pub(super) fn schedule_forms(job: Motion) -> Vec<Form> {
    let form =
        |name, executor| Form::new(name, move |clock| time(job, executor, Batch(None), clock));
    vec![
        form("single-threaded executor", Executor::Single),
        form("multi-threaded executor", Executor::Multi),
    ]
}

fn time(job: Motion, executor: Executor, batch: Batch, clock: Clock) {
    let (mut world, handles) = populate(job.entities);
    for i in scattered(job.entities, job.disabled) {
        world.entity_mut(handles[i]).insert(Disabled);
    }
    for (i, entity) in handles.into_iter().enumerate() {
        for_each_tag!(i % job.tables, |tag| world.entity_mut(entity).insert(tag));
    }
    world.insert_resource(Dt(DT));

    let drift = move |query: Query<(&mut Position, &Velocity)>, dt: Res<Dt>| {
        batch.for_each(query, |(mut positions, velocities)| {
            components::drift(positions.bypass_change_detection(), velocities, dt.0);
        });
    };
    type Bodies<'a> = (&'a mut Position, &'a mut Velocity, &'a mut Acceleration, &'a Mass);
    let other = |nth| {
        move |query: Query<Bodies>, dt: Res<Dt>| {
            batch.for_each(query, |(mut positions, mut velocities, mut accelerations, masses)| {
                components::apply(
                    (job.law, nth),
                    positions.bypass_change_detection(),
                    velocities.bypass_change_detection(),
                    accelerations.bypass_change_detection(),
                    masses,
                    dt.0,
                );
            });
        }
    };
    let mut schedule = executor.schedule();
    if job.law == Law::Drift {
        (0..job.systems).for_each(|_| _ = schedule.add_systems(drift));
    } else {
        let systems = (0..job.systems).map(|nth| other(nth).into_configs());
        schedule
            .add_systems(systems.reduce(|all, next| (all, next).chain()).expect("there is one"));
    }
    clock.time(world, |world| schedule.run(world), checksum);
}

impl Batch {
    fn for_each<'w, 's, D: ContiguousQueryData + bevy_ecs::query::IterQueryData>(
        self,
        query: Query<'w, 's, D>,
        each: impl Fn(D::Contiguous<'w, 's>) + Send + Sync + Clone,
    ) {
        match self.0 {
            None => query.contiguous_iter_inner().expect("tables are dense").for_each(each),
            Some(rows) => {
                let tasks = query.contiguous_par_iter_inner().expect("tables are dense");
                tasks.batching_strategy(BatchingStrategy::fixed(rows)).for_each(each);
            }
        }
    }
}
