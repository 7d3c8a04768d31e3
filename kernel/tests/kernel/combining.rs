//! A handler gets one event for all that wait for its entity, if their type says how to combine them.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::*;

#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(combine = sum)]
struct Push {
    count: i8,
    force: Vec2,
    heat: f64,
}

#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(combine = min)]
struct Offer(f32, Key);

#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(combine = max)]
struct Bid(f32, Key);

#[derive(Event, Clone, Copy, Debug, PartialEq)]
#[event(combine = max)]
struct Alarm;

#[derive(Component, Clone)]
#[component(listens(Push, Offer, Bid, Alarm))]
struct Ear;

#[derive(Component, Clone)]
struct Got<E>(Vec<E>);

fn note<E: Event + Clone>(event: On<E>, got: &mut Got<E>) {
    got.0.push(event.clone());
}

/// What one listener is called with, after these events.
fn calls<E: Event + Clone>(events: impl IntoIterator<Item = E>) -> Vec<E> {
    let mut world = World::new();
    let listener = world.spawn((Ear, Got::<E>(Vec::new()))).unwrap();
    events.into_iter().for_each(|event| world.send(listener, event));
    run(&mut Schedule::new().on(note::<E>), &mut world, 2);
    world.get::<Got<E>>(listener).unwrap().0.clone()
}

#[test]
fn a_sum_is_exact_in_each_field() {
    let push = |count, force, heat| Push { count, force: Vec2::new(force, 1.0), heat };
    let pushes = [push(100, 1e30, 1e100), push(100, 0.5, 0.1), push(-90, -1e30, -1e100)];
    assert_eq!(calls(pushes), [Push { count: 110, force: Vec2::new(0.5, 3.0), heat: 0.1 }]);
}

#[test]
fn a_sum_that_its_field_cannot_hold_is_a_panic_that_names_it() {
    let push = Push { count: 100, force: Vec2::ZERO, heat: 0.0 };
    let panic = catch_unwind(AssertUnwindSafe(|| calls([push, push]))).unwrap_err();
    assert_eq!(
        panic.downcast_ref::<String>().unwrap(),
        "the sum of `count` over one entity's `Push` events does not fit in `i8`"
    );
}

#[test]
fn the_least_or_greatest_event_comes_whole_and_later_fields_break_ties() {
    let all = [(2.0, 5), (1.0, 9), (3.0, 1), (1.0, 8), (3.0, 4)];
    assert_eq!(calls(all.map(|(price, key)| Offer(price, Key(key)))), [Offer(1.0, Key(8))]);
    assert_eq!(calls(all.map(|(price, key)| Bid(price, Key(key)))), [Bid(3.0, Key(4))]);
    assert_eq!(calls([-f32::NAN, 7.0].map(|price| Offer(price, Key(0)))), [Offer(7.0, Key(0))]);
    assert_eq!(calls([Alarm; 3]), [Alarm]);
    assert_eq!(calls([Alarm; 0]), []);
}

#[test]
fn each_listener_gets_the_total_of_what_was_sent_and_published_on_any_number_of_threads() {
    const COUNT: u64 = 6000;
    let target = |key: u64, nth: u64| (key * key + 17 * nth) % COUNT;
    let push = |heat: u64| Push { count: 0, force: Vec2::ZERO, heat: heat as f64 };
    for (threads, published) in [(1, 0), (3, 0), (2, 2)] {
        let mut world = World::new();
        world
            .spawn_batch((0..COUNT).rev().map(|n| (Key(n), Ear, Got::<Push>(Vec::new()))))
            .unwrap();
        world.set_muted::<Push>(world.find(Key(17)).unwrap(), true).unwrap();
        (0..published).for_each(|_| world.publish(push(1 << 30)));
        let send = move |key: Key, mut pushes: Sender<Push>| {
            (0..2).for_each(|nth| pushes.send(Key(target(key.0, nth)), push(key.0)));
        };
        on_threads(threads, || {
            run(&mut Schedule::new().each(send).on(note::<Push>), &mut world, 1)
        });

        let everybody = (0..COUNT).filter(|_| published != 0);
        let mut totals = BTreeMap::from_iter(everybody.map(|key| (key, published << 30)));
        for (key, nth) in (0..COUNT).flat_map(|key| [(key, 0), (key, 1)]) {
            *totals.entry(target(key, nth)).or_default() += key;
        }
        totals.remove(&17).unwrap();
        for (key, got) in world.query::<(Key, &Got<Push>)>().unwrap() {
            assert_eq!(got.0, Vec::from_iter(totals.get(&key.0).copied().map(push)));
        }
    }
}
