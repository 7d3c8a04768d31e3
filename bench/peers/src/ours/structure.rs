//! Spawning, look-up, disabling, and components that come and go.

use throng::prelude::*;
use throng_track::{Clock, Form, Laps, Tally};

use super::{Charge, Position, checksum, digest_where, populate, populated, stir};

pub(super) fn toggle_forms(entities: usize) -> Vec<Form> {
    vec![Form::new("`set_enabled`", move |clock| {
        let disable = |world: &mut World, entity| world.set_enabled(entity, false);
        let enable = |world: &mut World, entity| world.set_enabled(entity, true);
        flicker(entities, disable, enable, checksum, clock);
    })]
}

pub(super) fn add_remove_forms(entities: usize) -> Vec<Form> {
    vec![Form::new("`insert` and `remove`", move |clock| {
        let add = |world: &mut World, entity| world.insert(entity, Charge(1.0));
        flicker(entities, add, World::remove::<Charge>, digest_where::<With<Charge>>, clock);
    })]
}

/// Times doing something to every entity and undoing it again.
fn flicker(
    entities: usize,
    change: impl Fn(&mut World, Entity) -> throng::Result<()>,
    undo: impl Fn(&mut World, Entity) -> throng::Result<()>,
    checksum: fn(&mut World) -> u64,
    clock: Clock,
) {
    let (world, handles) = populated(entities);
    let every = |stride| handles.iter().copied().step_by(stride);
    let change = |world: &mut World, stride| {
        every(stride).for_each(|entity| change(world, entity).expect("it is alive"));
    };
    let undo = |world: &mut World, stride| {
        every(stride).for_each(|entity| undo(world, entity).expect("it is alive"));
    };
    clock.time_flicker(world, change, undo, checksum);
}

pub(super) fn spawn(entities: usize, clock: Clock) {
    clock.time_fresh(World::new, |world| _ = populate(world, entities), checksum);
}

pub(super) fn lookup_forms(entities: usize, reads: usize, stirred: bool) -> Vec<Form> {
    let form = |name, read: fn(&mut World, &[Entity]) -> u64| {
        Form::new(name, move |clock| {
            let (mut world, handles) = populated(entities);
            if stirred {
                stir(&mut world, &handles);
            }
            let mut laps = Laps::random(&handles, reads);
            clock.time(0, |sum| *sum += read(&mut world, laps.advance()), |sum| *sum);
        })
    };
    vec![
        form("`World::get`", |world, handles| handles.iter().map(|&at| tally(world.get(at))).sum()),
        form("`Query::get`", |world, handles| {
            let positions = world.query::<&Position>().expect("it only reads");
            handles.iter().map(|&at| tally(positions.get(at))).sum()
        }),
    ]
}

fn tally(position: Option<&Position>) -> u64 {
    Tally::of(position.expect("it is alive").0)
}
