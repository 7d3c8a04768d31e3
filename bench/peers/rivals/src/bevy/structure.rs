//! Spawning, look-up, and components that come and go, in tables or in sparse sets.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use throng_track::{Clock, Form, Laps, digest};

use super::{checksum, populate};
use crate::components::{Charge, Position, RowRef, body, row, tally};

#[derive(Component, Clone, Copy)]
#[component(storage = "SparseSet")]
struct SparseDisabled;

#[derive(Component, Clone, Copy)]
#[component(storage = "SparseSet")]
struct SparseCharge(#[expect(dead_code, reason = "it is only stored")] f32);

pub(super) fn toggle_forms(entities: usize) -> Vec<Form> {
    let sparse = move |clock: Clock| {
        let mut world = World::new();
        world.register_disabling_component::<SparseDisabled>();
        let handles = world.spawn_batch((0..entities).map(row)).collect();
        flicker((world, handles), SparseDisabled, checksum, clock);
    };
    vec![
        Form::new("`Disabled`", move |clock| {
            flicker(populate(entities), Disabled, checksum, clock)
        }),
        Form::new("disabling component in a sparse set", sparse),
    ]
}

pub(super) fn add_remove_forms(entities: usize) -> Vec<Form> {
    fn form<C: Component + Clone>(name: &str, entities: usize, component: C) -> Form {
        let holders = |world: &mut World| {
            digest(world.query_filtered::<RowRef, With<C>>().iter(world).map(body))
        };
        Form::new(name, move |clock| flicker(populate(entities), component.clone(), holders, clock))
    }
    vec![form("table", entities, Charge(1.0)), form("sparse set", entities, SparseCharge(1.0))]
}

/// Times giving a component to every entity and taking it away again.
fn flicker<C: Component + Clone>(
    (world, handles): (World, Vec<Entity>),
    component: C,
    checksum: fn(&mut World) -> u64,
    clock: Clock,
) {
    let add = |world: &mut World, stride| {
        world.insert_batch(handles.iter().step_by(stride).map(|&to| (to, component.clone())));
    };
    let remove = |world: &mut World, stride| {
        for &entity in handles.iter().step_by(stride) {
            world.entity_mut(entity).remove::<C>();
        }
        // Otherwise the log of removals grows without end.
        world.clear_trackers();
    };
    clock.time_flicker(world, add, remove, checksum);
}

pub(super) fn spawn_forms(entities: usize) -> Vec<Form> {
    let spawn = move |world: &mut World| drop(world.spawn_batch((0..entities).map(row)));
    vec![Form::new("`spawn_batch`", move |clock| clock.time_fresh(World::new, spawn, checksum))]
}

pub(super) fn lookup_forms(entities: usize, reads: usize) -> Vec<Form> {
    vec![Form::new("`Query::get`", move |clock| {
        let (mut world, handles) = populate(entities);
        let mut laps = Laps::random(&handles, reads);
        let mut state = world.query::<&Position>();
        let run = |sum: &mut u64| {
            let query = state.query(&world);
            *sum += tally(laps.advance().iter().map(|&at| query.get(at).expect("it is alive")));
        };
        clock.time(0, run, |sum| *sum);
    })]
}
