//! Spawning, look-up, toggles, and components that come and go.

use flecs_ecs::prelude::*;
use throng_track::{Clock, Form, Laps, Tally};

use super::access::Positions;
use super::{checksum, digest, populate, spawn, view};
use crate::components::{Charge, Position, columns};

pub(super) fn toggle_forms(entities: usize) -> Vec<Form> {
    let tag = move |clock: Clock| {
        let (world, handles) = populate(entities);
        let off = |entity| _ = view(&world, entity).disable_self();
        let on = |entity| _ = view(&world, entity).enable_self();
        flicker(&handles, off, on, || checksum(&world), clock);
    };
    // One bit hides the entity from every query that asks for its position.
    let bit = move |clock: Clock| {
        let world = World::new();
        let position = world.component::<Position>().add_trait::<flecs::CanToggle>().id();
        let handles = spawn(&world, &columns(entities));
        let off = |entity| _ = view(&world, entity).disable(position);
        let on = |entity| _ = view(&world, entity).enable(position);
        flicker(&handles, off, on, || checksum(&world), clock);
    };
    vec![Form::new("`Disabled`", tag), Form::new("`CanToggle` on one component", bit)]
}

pub(super) fn add_remove_forms(entities: usize) -> Vec<Form> {
    let form = |name, fragments: bool| {
        Form::new(name, move |clock| {
            let (world, handles) = populate(entities);
            let charge = world.component::<Charge>();
            if !fragments {
                charge.add_trait::<flecs::DontFragment>();
            }
            let charge = charge.id();
            let add = |entity| _ = view(&world, entity).set(Charge(1.0));
            let remove = |entity| _ = view(&world, entity).remove(charge);
            flicker(&handles, add, remove, || digest(&world, |entity| entity.has(charge)), clock);
        })
    };
    vec![form("table", true), form("`DontFragment`", false)]
}

/// Times doing something to every entity and undoing it again.
fn flicker(
    handles: &[Entity],
    change: impl Fn(Entity),
    undo: impl Fn(Entity),
    checksum: impl Fn() -> u64,
    clock: Clock,
) {
    let every = |stride| handles.iter().copied().step_by(stride);
    let change = |(): &mut (), stride| every(stride).for_each(&change);
    let undo = |(): &mut (), stride| every(stride).for_each(&undo);
    clock.time_flicker((), change, undo, |()| checksum());
}

pub(super) fn spawn_forms(entities: usize) -> Vec<Form> {
    vec![Form::new("bulk, from columns made beforehand", move |clock| {
        let columns = columns(entities);
        clock.time_fresh(World::new, |world| drop(spawn(world, &columns)), |world| checksum(world));
    })]
}

pub(super) fn lookup_forms(entities: usize, reads: usize) -> Vec<Form> {
    let get = move |clock: Clock| {
        let (world, handles) = populate(entities);
        let positions = Positions::of(&world);
        let read = |&mut at: &mut Entity| Tally::of(positions.get(at).0);
        lookup(Laps::random(&handles, reads), read, clock);
    };
    let cached = move |clock: Clock| {
        let (world, handles) = populate(entities);
        let refs =
            Laps::random(&handles, reads).map(|at| view(&world, at).cached_ref(Position::id()));
        lookup(refs, |at| at.get(|position| Tally::of(position.0)), clock);
    };
    vec![Form::new("`ecs_get_id`", get), Form::new("`CachedRef` made beforehand", cached)]
}

fn lookup<H>(mut laps: Laps<H>, read: impl Fn(&mut H) -> u64, clock: Clock) {
    clock.time(0, |sum| *sum += laps.advance().iter_mut().map(&read).sum::<u64>(), |sum| *sum);
}
