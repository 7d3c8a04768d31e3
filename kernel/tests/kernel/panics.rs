//! After a caught panic the world is whole: nothing is dropped twice, and no row lacks a value.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::*;

/// Counts its drops, and may panic in one, or when it is cloned.
#[derive(Component)]
struct Fragile {
    #[field(cache)]
    drops: Arc<AtomicUsize>,
    panics: bool,
}

impl Clone for Fragile {
    fn clone(&self) -> Self {
        assert!(!self.panics, "clone");
        Self { drops: Arc::default(), panics: false }
    }
}

impl Drop for Fragile {
    fn drop(&mut self) {
        self.drops.fetch_add(1, Ordering::Relaxed);
        assert!(!self.panics, "drop");
    }
}

#[derive(Default)]
struct Drops(Vec<Arc<AtomicUsize>>);

impl Drops {
    fn fragile(&mut self, panics: bool) -> Fragile {
        self.0.push(Arc::default());
        Fragile { drops: self.0.last().unwrap().clone(), panics }
    }

    fn counts(&self) -> Vec<usize> {
        self.0.iter().map(|drops| drops.load(Ordering::Relaxed)).collect()
    }
}

fn must_panic<T>(action: impl FnOnce() -> T) {
    assert!(catch_unwind(AssertUnwindSafe(action)).is_err());
}

#[test]
fn a_panic_in_drop_leaves_every_other_value_in_place() {
    type Operation = fn(&mut World, Entity, Fragile) -> throng::Result<()>;
    let operations: [Operation; 3] = [
        |world, entity, _| world.despawn(entity),
        |world, entity, _| world.remove::<Fragile>(entity),
        |world, entity, new| world.insert(entity, (new, B(1))),
    ];
    for operation in operations {
        let (mut world, mut drops) = (World::new(), Drops::default());
        let victim = world.spawn((drops.fragile(true), A(0))).unwrap();
        let bystander = world.spawn((drops.fragile(false), A(1))).unwrap();
        must_panic(|| operation(&mut world, victim, drops.fragile(false)));
        world.validate();
        assert_eq!((world.get(bystander), &drops.counts()[..2]), (Some(&A(1)), &[1, 0][..]));
        drop(world);
        assert_eq!(drops.counts(), [1, 1, 1]);
    }
}

#[test]
fn a_batch_whose_values_panic_halfway_spawns_nothing() {
    #[derive(Component, Clone)]
    struct Broken(#[field(default = "no number".parse().unwrap())] u8);

    let (mut world, mut drops) = (World::new(), Drops::default());
    let make = |at| (if at == 20 { Broken::default() } else { Broken(0) }, drops.fragile(false));
    must_panic(|| world.spawn_batch((0..30).filter(|_| true).map(make)).is_ok());
    world.validate();
    assert!(world.is_empty());
    assert_eq!(drops.counts(), [1; 20]);
}

#[test]
fn a_panic_in_clone_fails_only_that_step() {
    let (mut world, mut drops) = (World::new(), Drops::default());
    let entities = [false, true].map(|panics| world.spawn(drops.fragile(panics)).unwrap());
    let mut schedule = Schedule::new().each(|_: Previous<Fragile>| ());
    must_panic(|| schedule.step(&mut world));
    world.get_mut::<Fragile>(entities[1]).unwrap().panics = false;
    run(&mut schedule, &mut world, 1);
    drop(world);
    assert_eq!(drops.counts(), [1, 1]);
}

#[test]
fn a_panic_in_a_system_drops_its_commands_and_leaves_the_pool_working() {
    let (mut world, _) = world_of(10_000);
    let token = Arc::new(());
    let held = token.clone();
    let mut schedule =
        Schedule::new().each(move |me: Entity, a: &A, step: Step, mut commands: Commands| {
            let held = held.clone();
            commands.queue(me, move |world, me| {
                world.insert(me, B(step.0 * Arc::strong_count(&held).min(1) as u64))
            });
            assert!(step.0 > 1 || a.0 != 7777);
        });
    on_threads(3, || {
        must_panic(|| schedule.step(&mut world));
        run(&mut schedule, &mut world, 1);
    });
    assert_eq!(world.query::<&B>().unwrap().sum(|b| b.0 as f64), 20_000.0);
    assert_eq!(Arc::strong_count(&token), 2);
}

#[test]
fn a_panic_in_a_command_drops_the_later_ones_once() {
    let (mut world, entities) = world_of(1);
    let drops = Arc::new(AtomicUsize::new(0));
    let counter = drops.clone();
    let mut schedule = Schedule::new().system(move |mut commands: Commands| {
        commands.queue(entities[0], |_, _| panic!("a command"));
        commands.spawn(Fragile { drops: counter.clone(), panics: false });
    });
    must_panic(|| schedule.step(&mut world));
    drop(schedule);
    assert_eq!((world.len(), drops.load(Ordering::Relaxed)), (1, 1));
}
