//! Spawning, look-up, and components that come and go.

use hecs::{ColumnBatchBuilder, ColumnBatchType, Component, World};
use throng_track::{Clock, Form, Laps, digest};

use super::{Disabled, checksum, populate};
use crate::components::{Charge, Position, Row, RowRef, body, row, tally};

pub(super) fn toggle_forms(entities: usize) -> Vec<Form> {
    vec![Form::new("marker", move |clock| flicker(entities, Disabled, checksum, clock))]
}

pub(super) fn add_remove_forms(entities: usize) -> Vec<Form> {
    let holders = |world: &mut World| {
        digest(world.query_mut::<RowRef>().with::<&Charge>().into_iter().map(body))
    };
    vec![Form::new("table", move |clock| flicker(entities, Charge(1.0), holders, clock))]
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
    let add = |world: &mut World, stride| {
        every(stride).for_each(|entity| world.insert_one(entity, component).expect("it is alive"));
    };
    let remove = |world: &mut World, stride| {
        every(stride).for_each(|entity| _ = world.remove_one::<C>(entity).expect("it has one"));
    };
    clock.time_flicker(world, add, remove, checksum);
}

pub(super) fn spawn_forms(entities: usize) -> Vec<Form> {
    let rows = move |world: &mut World| drop(world.spawn_batch((0..entities).map(row)));
    let columns = move |world: &mut World| {
        let mut types = ColumnBatchType::new();
        types.add_bundle::<Row>();
        let batch = types.into_batch(entities as u32);
        fill(&batch, (0..entities).map(|i| row(i).0));
        fill(&batch, (0..entities).map(|i| row(i).1));
        fill(&batch, (0..entities).map(|i| row(i).2));
        fill(&batch, (0..entities).map(|i| row(i).3));
        world.spawn_column_batch(batch.build().expect("every column is full"));
    };
    vec![
        Form::new("`spawn_batch`", move |clock| clock.time_fresh(World::new, rows, checksum)),
        Form::new("column batch", move |clock| clock.time_fresh(World::new, columns, checksum)),
    ]
}

fn fill<C: Component>(batch: &ColumnBatchBuilder, values: impl Iterator<Item = C>) {
    let mut column = batch.writer().expect("the batch has this column");
    values.for_each(|value| _ = column.push(value));
}

pub(super) fn lookup_forms(entities: usize, reads: usize) -> Vec<Form> {
    vec![Form::new("view", move |clock| {
        let (mut world, handles) = populate(entities);
        let mut laps = Laps::random(&handles, reads);
        let run = |sum: &mut u64| {
            let view = world.view_mut::<&Position>();
            *sum += tally(laps.advance().iter().map(|&at| view.get(at).expect("it is alive")));
        };
        clock.time(0, run, |sum| *sum);
    })]
}
