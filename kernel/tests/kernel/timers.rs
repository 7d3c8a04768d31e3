//! Events for a later step, and cancelling them.

use crate::*;

fn heard(world: &World, entity: Entity) -> &[u64] {
    &world.get::<Heard>(entity).unwrap().0
}

#[test]
fn timer_that_each_event_puts_off_comes_once_after_the_last() {
    #[derive(Event)]
    struct Sign;

    #[derive(Component, Clone)]
    #[component(listens(Sign))]
    struct Watchdog;

    fn put_off(_: On<Sign>, me: Entity, step: Step, mut alarms: Sender<Ping>) {
        alarms.cancel_timers(me);
        alarms.send_after(3, me, Ping(step.0));
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new().on(put_off).on(hear));
    let dog = world.spawn((Watchdog, Heard::default())).unwrap();
    // The signs of step 4 come just as the first alarm is due.
    [1, 1, 4, 4, 4].into_iter().for_each(|step| world.send_after(step, dog, Sign));
    run(&mut schedule, &mut world, 6);
    assert_eq!(heard(&world, dog), []);
    run(&mut schedule, &mut world, 1);
    assert_eq!(heard(&world, dog), [4]);
    run(&mut schedule, &mut world, 9);
    assert_eq!(heard(&world, dog), [4]);
}

#[test]
fn cancelling_takes_an_entity_or_its_key_and_spares_ordinary_events() {
    let mut world = World::new();
    let both = world.spawn_batch([1, 2].map(|key| (Key(key), Heard::default()))).unwrap().to_vec();
    world.send_after(1, both[0], Ping(1));
    world.send_after(u64::MAX, both[0], Ping(2));
    world.send_after(2, Key(2), Ping(3));
    world.send_after(0, Key(2), Ping(4));
    world.cancel_timers::<Ping>(Key(1));
    world.cancel_timers::<Ping>(both[1]);
    run(&mut Schedule::new().on(hear), &mut world, 3);
    assert_eq!([heard(&world, both[0]), heard(&world, both[1])], [&[][..], &[4]]);
}

#[test]
fn timers_count_in_the_state_hash_until_they_are_cancelled() {
    let [mut timed, plain] = [(); 2].map(|()| {
        let mut world = World::new();
        world.spawn((Key(1), Heard::default())).unwrap();
        world
    });
    timed.send_after(5, Key(1), Ping(9));
    assert_ne!(timed.state_hash(), plain.state_hash());
    let difference = timed.first_difference(&plain).unwrap();
    assert_eq!((difference.entity, &*difference.component), (Some(Key(1)), "Timers<Ping>"));
    timed.cancel_timers::<Ping>(Key(1));
    assert_eq!((timed.state_hash(), timed.first_difference(&plain)), (plain.state_hash(), None));
}

#[test]
fn many_timers_keep_their_order_and_a_cancellation_takes_only_the_earlier_ones() {
    fn set(me: Key, step: Step, mut alarms: Sender<Ping>) {
        if step.0 == 1 {
            alarms.send_after(3, me, Ping(9));
            if me.0.is_multiple_of(7) {
                alarms.cancel_timers(me);
            }
            for (steps, number) in [(3, 1), (1, 2), (3, 3), (2, 4), (1, 5)] {
                alarms.send_after(steps, me, Ping(number));
            }
        }
    }
    // One buffer then has keys that fit four bytes, and keys that do not.
    let keys = (0..1500).chain([1 << 40]).chain(1500..3000).map(Key);
    let mut world = World::new();
    let all = world.spawn_batch(keys.clone().map(|key| (key, Heard::default()))).unwrap().to_vec();
    run(&mut Schedule::new().each(set).on(hear), &mut world, 4);
    for (entity, key) in all.into_iter().zip(keys) {
        let expected: &[u64] =
            if key.0.is_multiple_of(7) { &[2, 5, 4, 1, 3] } else { &[2, 5, 4, 9, 1, 3] };
        assert_eq!(heard(&world, entity), expected, "{key:?}");
    }
}

#[test]
fn timers_that_many_set_for_themselves_come_on_their_steps_with_their_own_events() {
    let delay = |key: u64, nth: u64| 1 + (key * 7 + nth * nth) % 4;
    let set = move |me: Key, step: Step, mut alarms: Sender<Ping>| {
        for nth in (0..3).filter(|_| step.0 == 1) {
            alarms.send_after(delay(me.0, nth), me, Ping(10 * me.0 + nth));
        }
    };
    let note = |ping: On<Ping>, step: Step, heard: &mut Heard| heard.0.extend([step.0, ping.0]);
    for threads in [1, 3] {
        let mut world = World::new();
        let all = world.spawn_batch((0..2500).map(|key| (Key(key), Heard::default())));
        let all = all.unwrap().to_vec();
        on_threads(threads, || run(&mut Schedule::new().each(set).on(note), &mut world, 5));
        for (entity, key) in all.into_iter().zip(0..) {
            let mut expected = [0, 1, 2].map(|nth| [1 + delay(key, nth), 10 * key + nth]);
            expected.sort_unstable();
            assert_eq!(heard(&world, entity), expected.as_flattened());
        }
    }
}
