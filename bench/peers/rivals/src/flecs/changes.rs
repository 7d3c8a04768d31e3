//! Finding changed rows.
//!
//! flecs detects changes by table, which is exact only if a step writes all rows or none. Otherwise
//! each reader is an `OnSet` observer. That runs at the write and not later, and would see a row
//! twice if it were written twice, which these jobs never do.

use std::cell::Cell;
use std::rc::Rc;

use flecs_ecs::prelude::*;
use throng_track::{Changes, Clock, Form, Tally, Writes};

use super::access::Positions;
use super::{checksum, populate};
use crate::components::{Position, tally};

pub(super) fn forms(job: Changes) -> Vec<Form> {
    vec![match job.writes {
        Writes::All | Writes::Scattered(0) => Form::new("by table", move |c| by_table(job, c)),
        _ => Form::new("`OnSet` observer", move |clock| observers(job, clock)),
    }]
}

fn by_table(job: Changes, clock: Clock) {
    let (world, _) = populate(job.entities);
    let writer = world.query::<&mut Position>().set_cached().build();
    let reader = || world.query::<&Position>().set_cached().detect_changes().build();
    let readers: Vec<_> = (0..job.readers).map(|_| reader()).collect();
    let step = |sum: &mut u64| {
        if job.writes == Writes::All {
            writer.each(|position| position.0.x += 1.0);
        }
        for reader in readers.iter().filter(|reader| reader.is_changed()) {
            reader.run(|mut tables| {
                while tables.next() {
                    *sum = sum.wrapping_add(tally(tables.field::<Position>(0).as_slice()));
                }
            });
        }
    };
    step(&mut 0);
    clock.time(0, step, |sum| checksum(&world).wrapping_add(*sum));
}

fn observers(job: Changes, clock: Clock) {
    let (world, handles) = populate(job.entities);
    let sum = Rc::new(Cell::new(0_u64));
    for _ in 0..job.readers {
        let sum = sum.clone();
        let read = move |position: &Position| sum.set(sum.get() + Tally::of(position.0));
        world.observer::<flecs::OnSet, &Position>().each(read);
    }
    let mut laps = job.laps(&handles).expect("the writer goes by handles");
    let positions = Positions::of(&world);
    let mut step = |(): &mut ()| {
        // Writing first and announcing afterwards lets the cache misses overlap.
        let written = laps.advance();
        written.iter().for_each(|&entity| positions.nudge(entity));
        written.iter().for_each(|&entity| positions.announce(entity));
    };
    step(&mut ());
    sum.take();
    clock.time((), step, |()| checksum(&world).wrapping_add(sum.take()));
}
