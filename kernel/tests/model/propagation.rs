//! Propagation gives what recomputing everything would, and visits only what changed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
struct Global(u64);

fn combine(parent: Option<&Global>, local: &Value) -> Global {
    Global(parent.map_or(1, |parent| parent.0).wrapping_mul(31).wrapping_add(local.0))
}

#[test]
fn only_the_subtrees_that_changed_are_visited_and_reported() {
    let mut world = World::new();
    let all = world.spawn_batch(vec![(Value(1), Global(0)); 8191]).unwrap().to_vec();
    (1..8191).for_each(|child| world.set_parent(all[child], all[(child - 1) / 2]).unwrap());
    let (visits, reported) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let (visitor, reporter) = (visits.clone(), reported.clone());
    let mut schedule = Schedule::new()
        .propagate(move |parent: Option<&Global>, local: &Value| {
            visitor.fetch_add(1, Ordering::Relaxed);
            combine(parent, local)
        })
        .system(move |changed: Query<(), Changed<Global>>| {
            reporter.store(changed.count(), Ordering::Relaxed)
        });
    for (written, expected) in [(&[][..], 8191), (&[], 0), (&[8190, 1, 3, 9], 4096), (&[2047], 3)] {
        written.iter().for_each(|&at| world.get_mut::<Value>(all[at]).unwrap().0 += 1);
        on_threads(3, || schedule.step(&mut world)).unwrap();
        assert_eq!(
            [visits.swap(0, Ordering::Relaxed), reported.load(Ordering::Relaxed)],
            [expected; 2]
        );
    }
}

#[test]
fn siblings_with_consecutive_ids_may_lie_in_different_tables() {
    let (mut world, mut all) = (World::new(), Vec::new());
    for _ in 0..3 {
        all.extend(world.spawn_batch(vec![(Value(1), Global(0)); 2048]).unwrap());
        all.extend(world.spawn_batch(vec![(Value(2), Global(0), Name::default()); 2048]).unwrap());
    }
    let mut expected = vec![combine(None, &Value(1))];
    for child in 1..all.len() {
        world.set_parent(all[child], all[(child - 1) / 7]).unwrap();
        expected.push(combine(Some(&expected[(child - 1) / 7]), world.get(all[child]).unwrap()));
    }
    on_threads(1, || Schedule::new().propagate(combine).step(&mut world)).unwrap();
    assert!(all.iter().map(|&it| world.get::<Global>(it).unwrap()).eq(&expected));
}

#[test]
fn a_chain_100_000_deep_is_propagated_without_recursion() {
    let mut world = World::new();
    let chain = chain(&mut world, 100_000, (Value(1), Global(0)));
    let depth =
        |parent: Option<&Global>, local: &Value| Global(parent.map_or(0, |it| it.0) + local.0);
    Schedule::new().propagate(depth).step(&mut world).unwrap();
    assert_eq!(world.get(chain[99_999]), Some(&Global(100_000)));
}

#[test]
fn after_any_change_each_active_entity_agrees_with_its_parent() {
    for seed in 0..24 {
        let (mut world, mut rng) = (World::new(), Rng::new(seed, 0, "propagation"));
        let size = if seed % 4 == 0 { 3000 } else { 25 };
        let all = world.spawn_batch((0..size).map(|at| (Value(at), Global(0)))).unwrap().to_vec();
        (1..size).for_each(|at| {
            world.set_parent(all[at as usize], all[rng.below(at) as usize]).unwrap()
        });
        let mut schedule = Schedule::new().propagate(combine);
        for step in 0..20 {
            for _ in 0..rng.below(8) {
                let [entity, other] =
                    [(); 2].map(|()| all[rng.below(size).min(rng.below(size * 2)) as usize]);
                // Some are refused, such as a cycle.
                let _ = match rng.below(9) {
                    0 => world.insert(entity, Value(rng.bits())),
                    1 => world.remove::<Value>(entity),
                    2 if world.has::<Global>(entity) => world.remove::<Global>(entity),
                    2 | 3 if !world.has::<Global>(entity) => world.insert(entity, Global(7)),
                    4 => world.set_enabled(entity, rng.chance(0.6)),
                    5 => world.set_component_enabled::<Value>(entity, rng.chance(0.6)),
                    6 => world.set_component_enabled::<Global>(entity, rng.chance(0.6)),
                    7 => world.remove_parent(entity),
                    _ => world.set_parent(entity, other),
                };
            }
            on_threads(1 + seed as usize % 3, || schedule.step(&mut world)).unwrap();
            world.validate();
            let active = world.query::<(Entity, &Value, &Global)>().unwrap().into_iter();
            for (entity, local, global) in active.map(|(a, b, c)| (a, *b, *c)).collect::<Vec<_>>() {
                assert_eq!(
                    global,
                    combine(world.on_parent(entity), &local),
                    "seed {seed}, step {step}, {entity}"
                );
            }
        }
    }
}
