//! The short cuts of delivery change nothing: counting the events that have no fields, and working out
//! the keys and slots of rows that lie in order.

use std::collections::BTreeMap;

use crate::*;

#[derive(Event, Default)]
struct Knock;

/// The same, but it has a field, and so is not counted.
#[derive(Event, Default)]
struct Tap(u8);

/// What the handler has drawn, call by call.
#[derive(Component, Clone, Default)]
#[component(listens(Knock, Tap))]
struct Draws(Vec<u64>);

const COUNT: u64 = 5000;

/// How the listeners got their rows, slots and keys.
#[derive(Clone, Copy, Debug)]
struct Layout {
    /// Entities that took the first slots.
    earlier: u64,
    first_key: Option<u64>,
    is_stirred: bool,
}

fn layouts() -> impl Iterator<Item = Layout> {
    let all = [0, 37, 64]
        .into_iter()
        .flat_map(|earlier| [None, Some(earlier), Some(1 << 40)].map(|key| (earlier, key)));
    all.flat_map(|(earlier, first_key)| {
        [false, true].map(|is_stirred| Layout { earlier, first_key, is_stirred })
    })
}

/// A world of listeners, and their keys.
fn listeners(Layout { earlier, first_key, is_stirred }: Layout) -> (World, Vec<Key>) {
    let mut world = World::with_seed(3);
    world.spawn_batch((0..earlier).map(Key)).unwrap();
    let entities = match first_key {
        Some(first) => world.spawn_batch((0..COUNT).map(|n| (Key(first + n), Draws::default()))),
        None => world.spawn_batch((0..COUNT).map(|_| Draws::default())),
    };
    let entities = entities.unwrap().to_vec();
    if is_stirred {
        world.insert(entities[1500], Marker).unwrap();
    }
    let keys = entities.iter().map(|&entity| world.key(entity).unwrap()).collect();
    (world, keys)
}

/// One listener gets hundreds of events, a few steps publish one too, and some calls mute.
fn draws_of<E: Event + Default>(layout: Layout) -> (Vec<Key>, BTreeMap<Key, Vec<u64>>) {
    let (mut world, keys) = listeners(layout);
    let targets = keys.clone();
    let send = move |step: Step, mut rng: Rng, mut events: Sender<E>| {
        (0..300).for_each(|_| events.send(targets[2100], E::default()));
        if step.0.is_multiple_of(2) {
            events.publish(E::default());
        }
        (0..9000).for_each(|_| events.send(*rng.choose(&targets).unwrap(), E::default()));
    };
    let patient = keys[2100];
    let draw =
        move |_: On<E>, key: Key, draws: &mut Draws, mut rng: Rng, mut events: Listener<E>| {
            draws.0.push(rng.bits());
            if key != patient && rng.chance(0.2) {
                events.mute();
            }
        };
    run(&mut Schedule::new().system(send).named("send").on(draw).named("draw"), &mut world, 3);
    let draws = world.query::<(Key, &Draws)>().unwrap();
    (keys, draws.iter().map(|(key, draws)| (key, draws.0.clone())).collect())
}

#[test]
fn counted_events_give_the_calls_draws_and_mutes_of_events_with_fields() {
    for (layout, threads) in layouts().zip([1, 2, 3].into_iter().cycle()) {
        let (keys, counted) = on_threads(threads, || draws_of::<Knock>(layout));
        assert_eq!(counted, draws_of::<Tap>(layout).1, "{layout:?}");

        let stream = Rng::new(3, 1, "draw").fork(keys[2100].0);
        let expected: Vec<u64> = (0..300).map(|call| stream.fork(call).bits()).collect();
        assert_eq!(counted[&keys[2100]][..300], expected, "{layout:?}");
    }
}

#[test]
fn scattered_rows_get_their_own_keys_however_they_lie() {
    for layout in layouts() {
        let (mut world, keys) = listeners(layout);
        for &key in keys.iter().filter(|key| key.0 % 5 != 0) {
            world.set_muted::<Knock>(world.find(key).unwrap(), true).unwrap();
        }
        world.publish(Knock);
        let note = |_: On<Knock>, key: Key, draws: &mut Draws| draws.0.push(key.0);
        run(&mut Schedule::new().on(note), &mut world, 1);
        for (key, draws) in world.query::<(Key, &Draws)>().unwrap() {
            assert_eq!(draws.0, Vec::from_iter((key.0 % 5 == 0).then_some(key.0)), "{layout:?}");
        }
    }
}

/// Addresses are kept short while they have the first one's generation, so each kind comes first once.
#[test]
fn many_events_reach_just_the_generation_that_they_were_sent_to() {
    let mut world = World::new();
    let first = world.spawn_batch(vec![Heard::default(); 3000]).unwrap().to_vec();
    first[..500].iter().for_each(|&old| world.despawn(old).unwrap());
    let second = world.spawn_batch(vec![Heard::default(); 500]).unwrap().to_vec();
    let next = |it: &Entity| Entity::from_bits(it.to_bits() + (1 << 32)).unwrap();
    let unborn = Vec::from_iter(first[500..].iter().map(next));
    let mut schedule = Schedule::new().on(hear);
    for start in 0..3 {
        for &to in [&first, &second, &unborn].into_iter().cycle().skip(start).take(3).flatten() {
            world.send(to, Ping(to.to_bits()));
        }
        run(&mut schedule, &mut world, 1);
    }
    for (entity, heard) in world.query::<(Entity, &Heard)>().unwrap() {
        assert_eq!(heard.0, [entity.to_bits(); 3]);
    }
}

#[test]
fn streams_that_are_worked_out_ahead_for_whole_runs_of_rows_are_each_rows_own() {
    let (mut world, _) = listeners(Layout { earlier: 0, first_key: Some(9), is_stirred: false });
    (0..2).for_each(|_| world.publish(Knock));
    let each = |draws: &mut Draws, mut rng: Rng| draws.0.push(rng.bits());
    let on = |_: On<Knock>, draws: &mut Draws, mut rng: Rng| draws.0.push(rng.bits());
    run(&mut Schedule::new().each(each).named("each").on(on).named("on"), &mut world, 1);
    for (key, draws) in world.query::<(Key, &Draws)>().unwrap() {
        let [each, on] = ["each", "on"].map(|name| Rng::new(3, 1, name).fork(key.0));
        assert_eq!(draws.0, [each, on.fork(0), on.fork(1)].map(|mut it| it.bits()));
    }
}

#[test]
fn a_publication_that_finds_everyone_muted_by_the_one_before_draws_nothing() {
    for count in [1, 40, 2000] {
        let mut world = World::new();
        world.spawn_batch(vec![Draws::default(); count]).unwrap();
        (0..2).for_each(|_| world.publish(Knock));
        let once = |_: On<Knock>, draws: &mut Draws, mut rng: Rng, mut knocks: Listener<Knock>| {
            draws.0.push(rng.bits());
            knocks.mute();
        };
        run(&mut Schedule::new().on(once), &mut world, 1);
        let calls = world.query::<&Draws>().unwrap().into_iter().map(|it| it.0.len());
        assert_eq!(Vec::from_iter(calls), vec![1; count]);
    }
}

/// Nobody has generation 0, but such an id has the same upper half as the address of a publication.
#[test]
fn an_event_to_an_id_of_no_generation_is_not_confused_with_a_publication() {
    for publishes_first in [false, true] {
        let mut world = World::new();
        world.spawn_batch(vec![Heard::default(); 9]).unwrap();
        for publishes in [publishes_first, !publishes_first] {
            match publishes {
                true => world.publish(Ping(1)),
                false => world.send(Entity::from_bits(5).unwrap(), Ping(2)),
            }
        }
        run(&mut Schedule::new().on(hear), &mut world, 1);
        let heard = world.query::<&Heard>().unwrap().into_iter().map(|it| it.0.clone());
        assert_eq!(Vec::from_iter(heard), [[1]; 9]);
    }
}
