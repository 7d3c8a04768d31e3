//! Moving entities: by prepared queries, in batches, or over the columns of each archetype.

use hecs::{Batch, PreparedQuery, Query, Without, World};
use rayon::prelude::*;
use throng_track::{Clock, Form, Law, Motion, orbit, scattered};

use super::{Disabled, checksum, populate};
use crate::components::{self, Acceleration, Mass, Position, Velocity, dt, for_each_tag};

/// Rows in one parallel task.
const BATCH: usize = 16_384;

type Drifting<'a> = (&'a mut Position, &'a Velocity);
type Orbiting<'a> = (&'a mut Position, &'a mut Velocity, &'a mut Acceleration, &'a Mass);

pub(super) fn forms(job: Motion) -> Vec<Form> {
    let law = job.law;
    let columns = move |clock: Clock| time(job, |world, nth| columns((law, nth), world), clock);
    let mut forms = vec![Form::new("archetype columns on rayon", columns).in_pool()];
    if law != Law::Medley {
        let batches = move |clock: Clock| time(job, |world, _| batches(law, world), clock);
        forms.push(Form::new("batches on rayon", batches).in_pool());
        forms.push(Form::new("prepared query", move |clock| time(job, prepared(law), clock)));
    }
    forms
}

fn time(job: Motion, mut system: impl FnMut(&mut World, usize), clock: Clock) {
    let (mut world, handles) = populate(job.entities);
    for i in scattered(job.entities, job.disabled) {
        world.insert_one(handles[i], Disabled).expect("it is alive");
    }
    for (i, entity) in handles.into_iter().enumerate() {
        for_each_tag!(i % job.tables, |tag| world.insert_one(entity, tag).expect("it is alive"));
    }
    clock.time(world, |world| (0..job.systems).for_each(|nth| system(world, nth)), checksum);
}

fn prepared(law: Law) -> impl FnMut(&mut World, usize) {
    let mut drifting = PreparedQuery::<Without<Drifting, &Disabled>>::new();
    let mut orbiting = PreparedQuery::<Without<Orbiting, &Disabled>>::new();
    move |world, _| {
        let dt = dt();
        match law {
            Law::Drift => drifting.query_mut(world).for_each(|(p, v)| p.0 += v.0 * dt),
            _ => {
                orbiting.query_mut(world).for_each(|(p, v, a, m)| orbit!(p.0, v.0, a.0, m.0, dt));
            }
        }
    }
}

fn batches(law: Law, world: &mut World) {
    fn each<'a, Q: Query + 'a>(world: &'a mut World, row: impl Fn(Q::Item<'a>) + Sync)
    where
        Batch<'a, Without<Q, &'a Disabled>>: Send,
    {
        let query = world.query_mut::<Without<Q, &Disabled>>();
        let batches: Vec<_> = query.into_iter_batched(BATCH as u32).collect();
        batches.into_par_iter().for_each(|batch| batch.for_each(&row));
    }
    let dt = dt();
    match law {
        Law::Drift => each::<Drifting>(world, move |(p, v)| p.0 += v.0 * dt),
        _ => each::<Orbiting>(world, move |(p, v, a, m)| orbit!(p.0, v.0, a.0, m.0, dt)),
    }
}

/// Unlike batches, columns give the compiler slices, which it knows not to overlap.
fn columns(system: (Law, usize), world: &mut World) {
    let enabled = world.archetypes().filter(|archetype| !archetype.has::<Disabled>());
    let borrowed = enabled.filter_map(|table| {
        let (p, v) = (table.get::<&mut Position>()?, table.get::<&mut Velocity>()?);
        Some((p, v, table.get::<&mut Acceleration>()?, table.get::<&Mass>()?))
    });
    let mut borrowed: Vec<_> = borrowed.collect();
    let batches = borrowed.iter_mut().flat_map(|(p, v, a, m)| {
        p.chunks_mut(BATCH).zip(v.chunks_mut(BATCH)).zip(a.chunks_mut(BATCH)).zip(m.chunks(BATCH))
    });
    let apply = |(((p, v), a), m)| components::apply(system, p, v, a, m, dt());
    batches.collect::<Vec<_>>().into_par_iter().for_each(apply);
}
