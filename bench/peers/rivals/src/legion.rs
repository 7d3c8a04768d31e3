//! legion. It has no events, and tracks changes only by table.

use legion::storage::Component;
use legion::{
    Entity, EntityStore, IntoQuery, IntoSoa, Resources, Schedule, SystemBuilder, World, component,
};
use rayon::prelude::*;
use throng_track::{Clock, Form, Job, Laps, Motion, Tally, digest, scattered};

use crate::components::{
    self, Acceleration, Charge, Columns, Mass, Position, RowRef, Velocity, body, columns, dt,
    for_each_tag, row,
};

/// The marker that queries exclude, as legion has no disabling of its own.
#[derive(Clone, Copy)]
struct Disabled;

/// The ways in which legion can do a job.
pub fn forms(job: Job) -> Vec<Form> {
    match job {
        Job::Move(job) => vec![
            Form::new("chunk slices", move |clock| motion(job, false, clock)),
            Form::new("chunk slices on rayon", move |clock| motion(job, true, clock)).in_pool(),
        ],
        Job::Schedule(job) => vec![
            Form::new("thread-local systems", move |clock| schedule(job, false, clock)),
            Form::new("parallel executor", move |clock| schedule(job, true, clock)).in_pool(),
        ],
        Job::Toggle(entities) => {
            vec![Form::new("marker", move |clock| flicker(entities, Disabled, checksum, clock))]
        }
        Job::AddRemove(entities) => {
            vec![Form::new("table", move |clock| flicker(entities, Charge(1.0), charged, clock))]
        }
        Job::Spawn(entities) => {
            vec![Form::new("columns made beforehand", move |clock| spawn(entities, clock))]
        }
        Job::Lookup { entities, reads, .. } => {
            vec![Form::new("`entry_ref`", move |clock| lookup(entities, reads, clock))]
        }
        _ => Vec::new(),
    }
}

fn populate(entities: usize) -> (World, Vec<Entity>) {
    let mut world = World::default();
    let handles = world.extend((0..entities).map(row)).to_vec();
    (world, handles)
}

fn add(world: &mut World, entity: Entity, component: impl Component) {
    world.entry(entity).expect("it is alive").add_component(component);
}

fn checksum(world: &mut World) -> u64 {
    digest(RowRef::query().filter(!component::<Disabled>()).iter(world).map(body))
}

fn charged(world: &mut World) -> u64 {
    digest(RowRef::query().filter(component::<Charge>()).iter(world).map(body))
}

fn motion(job: Motion, parallel: bool, clock: Clock) {
    /// Rows in one parallel task. legion's own parallel iteration does not split a chunk's slices.
    const BATCH: usize = 16_384;

    let (mut world, handles) = populate(job.entities);
    for i in scattered(job.entities, job.disabled) {
        add(&mut world, handles[i], Disabled);
    }
    for (i, entity) in handles.into_iter().enumerate() {
        for_each_tag!(i % job.tables, |tag| add(&mut world, entity, tag));
    }
    let mut query = <(&mut Position, &mut Velocity, &mut Acceleration, &Mass)>::query()
        .filter(!component::<Disabled>());
    let mut system = |world: &mut World, nth| {
        let apply = |(p, v, a, m): (&mut [_], &mut [_], &mut [_], &[_])| {
            components::apply((job.law, nth), p, v, a, m, dt());
        };
        if parallel {
            query.par_for_each_chunk_mut(world, |chunk| {
                let (p, v, a, m) = chunk.into_components();
                let (p, v) = (p.par_chunks_mut(BATCH), v.par_chunks_mut(BATCH));
                (p, v, a.par_chunks_mut(BATCH), m.par_chunks(BATCH))
                    .into_par_iter()
                    .for_each(apply);
            });
        } else {
            query.for_each_chunk_mut(world, |chunk| apply(chunk.into_components()));
        }
    };
    clock.time(world, |world| (0..job.systems).for_each(|nth| system(world, nth)), checksum);
}

fn schedule(job: Motion, parallel: bool, clock: Clock) {
    struct Dt(f32);

    let mut builder = Schedule::builder();
    for _ in 0..job.systems {
        let system = SystemBuilder::new("drift")
            .read_resource::<Dt>()
            .with_query(<(&mut Position, &Velocity)>::query())
            .build(|_, world, dt, query| query.for_each_mut(world, |(p, v)| p.0 += v.0 * dt.0));
        if parallel {
            builder.add_system(system)
        } else {
            builder.add_thread_local(system)
        };
    }
    let mut schedule = builder.build();
    let mut resources = Resources::default();
    resources.insert(Dt(dt()));
    clock.time(populate(job.entities).0, |world| schedule.execute(world, &mut resources), checksum);
}

/// Times giving a component to every entity and taking it away again.
fn flicker<C: Component + Copy>(
    entities: usize,
    component: C,
    checksum: fn(&mut World) -> u64,
    clock: Clock,
) {
    let (world, handles) = populate(entities);
    let every = |stride| handles.iter().copied().step_by(stride);
    let add = |world: &mut World, stride| every(stride).for_each(|to| add(world, to, component));
    let remove = |world: &mut World, stride| {
        every(stride).for_each(|at| world.entry(at).expect("it is alive").remove_component::<C>());
    };
    clock.time_flicker(world, add, remove, checksum);
}

fn spawn(entities: usize, clock: Clock) {
    clock.time_fresh(
        || (World::default(), columns(entities)),
        |(world, columns): &mut (World, Columns)| {
            _ = world.extend(std::mem::take(columns).into_soa())
        },
        |(world, _)| checksum(world),
    );
}

fn lookup(entities: usize, reads: usize, clock: Clock) {
    let (world, handles) = populate(entities);
    let mut laps = Laps::random(&handles, reads);
    let read = |&entity: &Entity| {
        let entry = world.entry_ref(entity).expect("it is alive");
        Tally::of(entry.get_component::<Position>().expect("it has a position").0)
    };
    clock.time(0, |sum| *sum += laps.advance().iter().map(read).sum::<u64>(), |sum| *sum);
}
