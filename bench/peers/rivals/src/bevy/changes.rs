//! Finding changed rows: by the `Changed` filter, or by scanning the ticks in vector instructions.

use bevy_ecs::change_detection::{ContiguousRef, Tick};
use bevy_ecs::prelude::*;
use glam::Vec3;
use throng_track::{Changes, Clock, Form, Tally, digest};

use super::Executor;
use crate::components::{Acceleration, Mass, Position, Velocity, body, row};

/// A position with a summary tick, by which a scan skips a table that nobody wrote.
#[derive(Component)]
#[component(summary_tick)]
struct Tracked(Vec3);

#[derive(Clone, Copy)]
enum Reader {
    Filter,
    Scan,
    ParallelScan,
}

pub(super) fn forms(job: Changes) -> Vec<Form> {
    let form = |name, reader, executor| Form::new(name, move |c| time(job, reader, executor, c));
    let mut forms = vec![
        form("`Changed` filter", Reader::Filter, Executor::Single),
        form("summary tick, contiguous tick scan", Reader::Scan, Executor::Single),
        form("summary tick, parallel contiguous scan", Reader::ParallelScan, Executor::Single),
    ];
    if job.readers > 1 {
        forms.push(form("tick scans, multi-threaded executor", Reader::Scan, Executor::Multi));
    }
    forms
}

fn time(job: Changes, reader: Reader, executor: Executor, clock: Clock) {
    let mut world = World::new();
    let rows = (0..job.entities).map(row).map(|(p, v, a, m)| (Tracked(p.0), v, a, m));
    let handles: Vec<_> = world.spawn_batch(rows).collect();

    #[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
    struct Writer;
    let mut laps = job.laps(&handles);
    let write = move |mut query: Query<&mut Tracked>| match &mut laps {
        Some(laps) => {
            for &mut entity in laps.advance() {
                query.get_mut(entity).expect("it is alive").0.x += 1.0;
            }
        }
        None => query.contiguous_par_iter_mut().expect("tables are dense").for_each(|mut rows| {
            rows.iter_mut().for_each(|position| position.0.x += 1.0);
        }),
    };
    let mut schedule = executor.schedule();
    schedule.add_systems(write.in_set(Writer));

    let tally = Tally::default();
    for _ in 0..job.readers {
        let tally = tally.clone();
        let system = match reader {
            Reader::Filter => (move |query: Query<&Tracked, Changed<Tracked>>| {
                tally.add(query.iter().map(|position| Tally::of(position.0)).sum());
            })
            .into_configs(),
            Reader::Scan => (move |query: Query<Ref<Tracked>>| {
                tally.add(query.contiguous_iter().expect("tables are dense").map(scan).sum());
            })
            .into_configs(),
            Reader::ParallelScan => (move |query: Query<Ref<Tracked>>| {
                let tasks = query.contiguous_par_iter().expect("tables are dense");
                tasks.for_each(|rows| tally.add(scan(rows)));
            })
            .into_configs(),
        };
        schedule.add_systems(system.after(Writer));
    }
    schedule.run(&mut world);
    tally.take();

    let checksum = |world: &mut World| {
        let mut query = world.query::<(&Tracked, &Velocity, &Acceleration, &Mass)>();
        let bodies = query.iter(world).map(|(p, v, a, m)| body((&Position(p.0), v, a, m)));
        digest(bodies).wrapping_add(tally.take())
    };
    clock.time(world, |world| schedule.run(world), checksum);
}

/// Tallies the changed rows, testing 64 ticks at a time without a branch.
fn scan(rows: ContiguousRef<Tracked>) -> u64 {
    let (positions, ticks) = ContiguousRef::split(rows);
    if ticks.summary_tick_is_changed() == Some(false) {
        return 0;
    }
    let last_run = ticks.last_run().get();
    // Cheaper than `Tick::is_newer_than`, and the same for ticks less than 2³¹ apart.
    let age = |tick: &Tick| last_run.wrapping_sub(tick.get()).cast_signed();
    let blocks = positions.chunks(64).zip(ticks.changed().chunks(64));
    let dirty = blocks.filter(|(_, ticks)| ticks.iter().fold(0, |any, tick| any | age(tick)) < 0);
    let rows = dirty.flat_map(|(positions, ticks)| positions.iter().zip(ticks));
    rows.filter(|(_, tick)| age(tick) < 0).map(|(position, _)| Tally::of(position.0)).sum()
}
