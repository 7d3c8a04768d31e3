//! Events in random order favour no sender.

use throng::EventOrder;

use crate::*;

/// How often each tenth of 1,000 senders is the first that one of 100 listeners hears.
fn wins_by_tenth(order: EventOrder, threads: usize) -> [usize; 10] {
    let offer = |Key(me): Key, _: With<Marker>, mut rng: Rng, mut pings: Sender<Ping>| {
        pings.send(Key(1000 + rng.below(100)), Ping(me));
    };
    let first =
        |pings: Inbox<Ping>, heard: &mut Heard| heard.0.extend(pings.iter().next().map(|it| it.0));
    let mut world = World::with_seed(3);
    world.set_event_order(order);
    world.spawn_batch((0..1000).map(|key| (Key(key), Marker))).unwrap();
    world.spawn_batch((1000..1100).map(|key| (Key(key), Heard::default()))).unwrap();
    world.restore(&world.snapshot().unwrap()).unwrap();
    on_threads(threads, || run(&mut Schedule::new().each(offer).on(first), &mut world, 50));
    let mut wins = [0; 10];
    world
        .query::<&Heard>()
        .unwrap()
        .iter()
        .flat_map(|it| &it.0)
        .for_each(|key| wins[*key as usize / 100] += 1);
    wins
}

#[test]
fn the_first_event_comes_from_low_keys_unless_the_order_is_random() {
    let (by_key, random) =
        (wins_by_tenth(EventOrder::Keys, 1), wins_by_tenth(EventOrder::Random, 1));
    assert!(by_key[0] > 3000 && by_key[9] < 10, "{by_key:?}");
    // Each expects 500, give or take 21.
    assert!(random.iter().all(|wins| (430..570).contains(wins)), "{random:?}");
    assert_eq!(random, wins_by_tenth(EventOrder::Random, 3));
}

#[test]
fn every_order_of_sent_and_published_events_is_as_likely() {
    let mut world = World::new();
    world.set_event_order(EventOrder::Random);
    let all = world.spawn_batch(vec![Heard::default(); 6000]).unwrap().to_vec();
    world.publish(Ping(0));
    all.iter().for_each(|&entity| world.send(entity, Ping(1)));
    world.publish(Ping(2));
    run(&mut Schedule::new().on(hear), &mut world, 1);
    let mut orders = std::collections::BTreeMap::<_, u32>::new();
    world
        .query::<&Heard>()
        .unwrap()
        .iter()
        .for_each(|it| *orders.entry(it.0.clone()).or_default() += 1);
    assert!(orders.len() == 6 && orders.values().all(|it| (900..1100).contains(it)), "{orders:?}");
}

#[test]
fn inbox_is_refused_where_events_have_no_list() {
    #[derive(Event)]
    #[event(combine = sum)]
    struct Gift(u32);

    let refusal = |schedule: Schedule| refusal_on(&mut World::new(), schedule.named("s"));
    assert_eq!(
        refusal(Schedule::new().on(|_: Inbox<Gift>| ())),
        "system `s` takes `Inbox<Gift>`, but those events are combined into one; take `On<Gift>`"
    );
    assert!(refusal(Schedule::new().each(|_: Inbox<Ping>| ())).ends_with("add it with `on`"));
    assert!(refusal(Schedule::new().on(|_: Inbox<Ping>, _: On<Ping>| ())).contains("keep one"));
}
