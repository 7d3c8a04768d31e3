//! Each handler takes each event once, for the entities that listen.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::*;

fn heard(world: &World, entity: Entity) -> &[u64] {
    &world.get::<Heard>(entity).unwrap().0
}

fn listeners(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities = world.spawn_batch(vec![Heard::default(); count]).unwrap().to_vec();
    (world, entities)
}

#[test]
fn a_handler_before_the_sender_gets_the_event_in_the_next_step() {
    let (mut world, entities) = listeners(1);
    let publish = |step: Step, mut pings: Sender<Ping>| pings.publish(Ping(step.0));
    let late = |ping: On<Ping>, heard: &mut Heard| heard.0.push(100 + ping.0);
    run(&mut Schedule::new().on(hear).system(publish).on(late), &mut world, 2);
    assert_eq!(heard(&world, entities[0]), [101, 1, 102]);
}

#[test]
fn one_entitys_events_come_by_system_then_key_then_sequence() {
    let (mut world, entities) = listeners(1);
    let target = entities[0];
    world.spawn_batch([30, 10, 20].map(|key| (Key(key), Marker))).unwrap();
    let first = move |key: Key, _: With<Marker>, mut pings: Sender<Ping>| {
        pings.send(target, Ping(key.0 + 1));
        pings.publish(Ping(key.0));
    };
    let second = move |key: Key, _: With<Marker>, mut pings: Sender<Ping>| {
        pings.send(target, Ping(key.0 / 10))
    };
    run(&mut Schedule::new().each(first).each(second).on(hear), &mut world, 1);
    assert_eq!(heard(&world, target), [11, 10, 21, 20, 31, 30, 1, 2, 3]);
}

#[test]
fn a_handler_that_mutes_its_entity_gets_no_second_event_nor_does_a_later_handler() {
    let (mut world, entities) = listeners(1);
    let once = |ping: On<Ping>, heard: &mut Heard, mut listener: Listener<Ping>| {
        heard.0.push(ping.0);
        listener.mute();
    };
    world.send(entities[0], Ping(1));
    world.send(entities[0], Ping(2));
    run(&mut Schedule::new().on(once).on(hear), &mut world, 1);
    assert_eq!(heard(&world, entities[0]), [1]);
}

#[test]
fn a_despawn_waits_for_the_stage_and_the_slots_next_owner_gets_nothing() {
    let (mut world, entities) = listeners(1);
    let victim = entities[0];
    let die = move |_: On<Ping>, mut commands: Commands| commands.despawn(victim);
    let mut schedule = Schedule::new()
        .on(die)
        .exclusive(|world: &mut World| world.spawn(Heard::default()).map(drop))
        .on(hear);
    world.send(victim, Ping(1));
    world.send(victim, Ping(2));
    run(&mut schedule, &mut world, 1);
    assert_eq!(world.skipped_commands(), 1, "the handler ran for both events");
    let heir = world.query::<Entity>().unwrap().into_iter().next().unwrap();
    assert_eq!((heir.index(), heard(&world, heir)), (victim.index(), &[][..]));
}

#[test]
fn an_entity_listens_while_any_component_that_declares_the_event_is_active() {
    #[derive(Component, Clone)]
    #[component(listens(Ping))]
    struct Ear;

    let (mut world, entities) = listeners(3);
    entities.iter().for_each(|&entity| world.insert(entity, Ear).unwrap());
    world.remove::<Ear>(entities[0]).unwrap();
    world.set_component_enabled::<Ear>(entities[1], false).unwrap();
    world.publish(Ping(1));
    run(&mut Schedule::new().on(hear), &mut world, 1);
    assert!(entities.iter().all(|&entity| heard(&world, entity) == [1]));

    world.set_component_enabled::<Heard>(entities[1], false).unwrap();
    assert!(!world.is_listening::<Ping>(entities[1]));
}

#[test]
fn a_handler_can_send_the_event_that_it_handles() {
    let (mut world, entities) = listeners(1);
    let echo =
        |ping: On<Ping>, me: Entity, mut pings: Sender<Ping>| pings.send(me, Ping(ping.0 + 1));
    world.send(entities[0], Ping(0));
    run(&mut Schedule::new().on(echo).on(hear), &mut world, 3);
    assert_eq!(heard(&world, entities[0]), [0, 1, 2, 3]);
}

#[test]
fn an_entity_that_listens_to_the_last_of_a_thousand_events_gets_only_that() {
    #[derive(Event)]
    struct Numbered<const HUNDREDS: u64, const TENS: u64, const ONES: u64>;

    #[derive(Component, Clone, Default)]
    #[component(listens(Numbered<9, 9, 9>))]
    struct Last(Vec<u64>);

    #[derive(Component, Clone)]
    #[component(listens(Numbered<0, 0, 0>, Numbered<9, 3, 5>, Numbered<9, 9, 8>))]
    struct Others;

    fn take<const H: u64, const T: u64, const O: u64>(_: On<Numbered<H, T, O>>, last: &mut Last) {
        last.0.push(100 * H + 10 * T + O);
    }

    macro_rules! publish_all {
        ($world:ident $h:tt $t:tt $o:tt) => { $world.publish(Numbered::<$h, $t, $o>) };
        ($world:ident $($digit:tt)*) => {
            publish_all!($world $($digit)* 0); publish_all!($world $($digit)* 1);
            publish_all!($world $($digit)* 2); publish_all!($world $($digit)* 3);
            publish_all!($world $($digit)* 4); publish_all!($world $($digit)* 5);
            publish_all!($world $($digit)* 6); publish_all!($world $($digit)* 7);
            publish_all!($world $($digit)* 8); publish_all!($world $($digit)* 9);
        };
    }

    let mut world = World::new();
    publish_all!(world);
    let entity = world.spawn(Last::default()).unwrap();
    world.spawn(Others).unwrap();
    let mut schedule = Schedule::new()
        .on(take::<0, 0, 0>)
        .on(take::<9, 3, 5>)
        .on(take::<9, 9, 8>)
        .on(take::<9, 9, 9>);
    run(&mut schedule, &mut world, 1);
    assert_eq!(world.get::<Last>(entity).unwrap().0, [999]);
}

#[test]
fn publishing_calls_a_handler_only_for_listeners() {
    let (mut world, entities) = listeners(5000);
    world.spawn_batch((0..5000).map(A)).unwrap();
    for (number, &entity) in entities.iter().enumerate() {
        world.set_muted::<Ping>(entity, number % 100 != 0).unwrap();
    }
    world.publish(Ping(1));
    let mut schedule = Schedule::new().on(hear);
    schedule.settings_mut().profile = true;
    run(&mut schedule, &mut world, 2);
    assert_eq!(schedule.profile()[0].rows, 50);
}

#[test]
fn many_events_arrive_in_order_at_any_thread_count() {
    for threads in [1, 2, 8] {
        let mut world = World::new();
        world.spawn_batch((0..20_000).rev().map(|key| (Key(key), Heard::default()))).unwrap();
        let send = |key: Key, mut pings: Sender<Ping>| pings.send(Key(key.0 % 5000), Ping(key.0));
        on_threads(threads, || run(&mut Schedule::new().each(send).on(hear), &mut world, 1));
        for key in 0..5000 {
            let expected = [key, key + 5000, key + 10_000, key + 15_000];
            assert_eq!(heard(&world, world.find(Key(key)).unwrap()), expected);
        }
    }
}

#[test]
fn sending_to_all_is_sending_to_each_whatever_the_keys_and_also_while_captured() {
    let keys = || (0..3000).map(|nth| Key(if nth % 700 == 699 { nth << 32 } else { nth }));
    let friends =
        move |Key(me): Key| keys().skip(me as usize % 2990).step_by(233).take(me as usize % 5);
    let outcome = |at_once: bool, is_captured: bool| {
        let mut world = World::new();
        let all =
            world.spawn_batch(keys().rev().map(|key| (key, Heard::default()))).unwrap().to_vec();
        if is_captured {
            world.capture::<Ping>();
        }
        let tell = move |me: Key, own: Entity, mut pings: Sender<Ping>| match at_once {
            true => {
                // The first list knows its length, and the second does not.
                pings.send_all(friends(me).take(2), Ping(me.0));
                pings.send_all(friends(me).skip(2).filter(|_| true), Ping(me.0));
                pings.send_all(me.0.is_multiple_of(1000).then_some(own), Ping(1));
            }
            false => {
                friends(me).for_each(|friend| pings.send(friend, Ping(me.0)));
                me.0.is_multiple_of(1000).then(|| pings.send(own, Ping(1)));
            }
        };
        on_threads(2, || run(&mut Schedule::new().each(tell).on(hear), &mut world, 1));
        let heard = Vec::from_iter(all.iter().map(|&entity| heard(&world, entity).to_vec()));
        let captured = world.take_captured::<Ping>().unwrap();
        (heard, Vec::from_iter(captured.iter().map(|it| (it.sender, it.recipient))))
    };
    for is_captured in [false, true] {
        let (heard, captured) = outcome(true, is_captured);
        assert!(heard.concat().len() > 4000);
        assert_eq!(captured.len(), if is_captured { heard.concat().len() } else { 0 });
        assert!((heard, captured) == outcome(false, is_captured));
    }
}

#[test]
fn sending_to_all_sends_to_none_if_the_list_panics() {
    let (mut world, entities) = listeners(2);
    let [first, second] = entities[..] else { unreachable!() };
    let tell = move |mut pings: Sender<Ping>| {
        let broken = [Some(first), None].into_iter().map(Option::unwrap);
        assert!(catch_unwind(AssertUnwindSafe(|| pings.send_all(broken, Ping(1)))).is_err());
        pings.send(second, Ping(2));
    };
    run(&mut Schedule::new().system(tell).on(hear), &mut world, 1);
    assert_eq!([heard(&world, first), heard(&world, second)], [&[][..], &[2]]);
}

#[test]
fn a_handler_that_falls_behind_is_named_and_loses_nothing() {
    let (mut world, entities) = listeners(1);
    let mut schedule =
        Schedule::new().system(|mut pings: Sender<Ping>| pings.publish(Ping(1))).on(hear).every(5);
    schedule.settings_mut().queue_limit = 3;
    run(&mut schedule, &mut world, 3);
    let error = schedule.step(&mut world).unwrap_err().to_string();
    assert!(
        error.starts_with("system `hear` has 4 `Ping` events waiting, over the limit of 3"),
        "{error}"
    );
    run(&mut schedule, &mut world, 1);
    assert_eq!(heard(&world, entities[0]).len(), 5);
}

#[test]
fn a_reader_of_removals_that_falls_behind_is_named() {
    let (mut world, entities) = world_of(3);
    let mut schedule = Schedule::new().system(|_: Removed<A>| ()).named("mourn").every(9);
    schedule.settings_mut().queue_limit = 2;
    schedule.prepare(&mut world).unwrap();
    entities.into_iter().for_each(|entity| world.despawn(entity).unwrap());
    let error = schedule.step(&mut world).unwrap_err().to_string();
    assert!(error.starts_with("system `mourn` has 3 removals of `A` waiting"), "{error}");
}
