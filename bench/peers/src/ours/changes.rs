//! A writer, and readers with the `Changed` filter.

use std::sync::Mutex;

use throng::prelude::*;
use throng_track::{Changes, Clock, Tally};

use super::{Position, checksum, populated, step, stir};

pub(super) fn time(job: Changes, clock: Clock) {
    let (mut world, handles) = populated(job.entities);
    if job.stirred {
        stir(&mut world, &handles);
    }
    let mut schedule = match job.laps(&handles).map(Mutex::new) {
        Some(laps) => Schedule::new().system(move |mut positions: Query<&mut Position>| {
            for &mut entity in laps.lock().expect("no step panics").advance() {
                positions.get_mut(entity).expect("it is alive").0.x += 1.0;
            }
        }),
        None => Schedule::new().each(|position: &mut Position| position.0.x += 1.0),
    };
    let tally = Tally::default();
    for _ in 0..job.readers {
        let tally = tally.clone();
        schedule = schedule.system(move |moved: Query<&Position, Changed<Position>>| {
            tally.add(moved.iter().map(|position| Tally::of(position.0)).sum());
        });
    }
    step(&mut schedule, &mut world);
    tally.take();
    let checksum = |world: &mut World| checksum(world).wrapping_add(tally.take());
    clock.time(world, |world| step(&mut schedule, world), checksum);
}
