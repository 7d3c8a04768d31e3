//! What is captured of logs and events comes in one order at any number of threads, and changes no result.

use rayon::ThreadPoolBuilder;
use throng::Captured;
use throng::prelude::*;

const PEOPLE: u64 = 5000;

#[derive(Component, Clone)]
#[component(listens(Wave, Gift))]
struct Purse(u64);

#[derive(Event, Debug, PartialEq)]
struct Wave;

#[derive(Event, Debug, PartialEq)]
#[event(combine = sum)]
struct Gift(u64);

#[derive(Fields, Debug, PartialEq)]
struct Entry(String);

/// The rows lie against the order of their keys.
fn world() -> World {
    let mut world = World::new();
    world.spawn_batch((0..PEOPLE).rev().map(|key| (Key(key), Purse(0)))).unwrap();
    world
}

fn give(me: Key, _: &Purse, mut waves: Sender<Wave>, mut gifts: Sender<Gift>) {
    waves.send(Key(me.0 / 2), Wave);
    gifts.send(Key(me.0 % 3), Gift(me.0));
    gifts.send_after(4, Key(0), Gift(1));
}

fn take(gift: On<Gift>, purse: &mut Purse, mut log: Log<Entry>) {
    purse.0 += gift.0;
    log.write(Entry(format!("got {}", gift.0)));
}

fn wave_back(_: On<Wave>, purse: &mut Purse) {
    purse.0 += 1;
}

fn heads<T>(rows: &[Captured<T>]) -> Vec<[Option<u64>; 3]> {
    rows.iter().map(|it| [it.sender.map(|it| it.0), it.recipient.map(|it| it.0), it.due]).collect()
}

#[test]
fn events_are_captured_one_by_one_with_their_senders_in_the_order_of_keys() {
    let schedule = || Schedule::new().each(give).on(take).on(wave_back);
    let mut unwatched = world();
    schedule().step(&mut unwatched).unwrap();
    assert!(unwatched.take_captured::<Entry>().unwrap().is_empty());

    for threads in [1, 2, 5] {
        let mut world = world();
        world.capture::<Wave>();
        world.capture::<Gift>();
        world.capture::<Entry>();
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| schedule().step(&mut world)).unwrap();
        assert_eq!(world.state_hash(), unwatched.state_hash());

        let waves = (0..PEOPLE).map(|key| [Some(key), Some(key / 2), None]);
        assert_eq!(heads(&world.take_captured::<Wave>().unwrap()), Vec::from_iter(waves));
        let gifts = world.take_captured::<Gift>().unwrap();
        let both = |key| [[Some(key), Some(key % 3), None], [Some(key), Some(0), Some(5)]];
        assert_eq!(heads(&gifts), Vec::from_iter((0..PEOPLE).flat_map(both)));
        assert!(gifts.iter().step_by(2).map(|it| it.value.0).eq(0..PEOPLE));

        let entries = world.take_captured::<Entry>().unwrap();
        assert_eq!(heads(&entries), [0, 1, 2].map(|key| [Some(key), None, None]));
        assert_eq!(entries[0].value.0, format!("got {}", (0..PEOPLE).step_by(3).sum::<u64>()));
        assert!(world.take_captured::<Gift>().unwrap().is_empty());
    }
}

#[test]
fn rows_follow_the_schedule_whoever_writes_them() {
    let says = |text: &'static str| move |mut log: Log<Entry>| log.write(Entry(text.into()));
    let mut schedule = (Schedule::new().system(says("z")).named("z").system(says("a")).named("a"))
        .exclusive(|world: &mut World| world.log(Entry("alone".into())))
        .named("alone")
        .system(says("m"))
        .named("m");
    let mut world = World::new();
    world.capture::<Entry>();
    world.log(Entry("start".into()));
    for _ in 0..2 {
        schedule.step(&mut world).unwrap();
    }
    let rows = world.take_captured::<Entry>().unwrap();
    let rows = Vec::from_iter(rows.iter().map(|it| format!("{} {}", it.step, it.value.0)));
    assert_eq!(rows.join(", "), "0 start, 1 z, 1 a, 1 alone, 1 m, 2 z, 2 a, 2 alone, 2 m");
}

#[test]
fn system_in_turn_keeps_the_order_of_its_turns_and_the_keys_of_the_dead() {
    #[derive(Resource, Clone)]
    struct Turns(Vec<u64>);

    fn leave(
        me: Entity,
        key: Key,
        mut turns: ResMut<Turns>,
        mut waves: Sender<Wave>,
        mut commands: Commands,
    ) {
        turns.0.push(key.0);
        waves.send(me, Wave);
        commands.despawn(me);
    }

    let mut world = world();
    world.insert_resource(Turns(Vec::new()));
    world.capture::<Wave>();
    Schedule::new().each_in_turn(leave).step(&mut world).unwrap();
    let turns = world.resource::<Turns>().unwrap().0.clone();
    assert!(turns.len() as u64 == PEOPLE && !turns.is_sorted());
    let expected = Vec::from_iter(turns.into_iter().map(|key| [Some(key), Some(key), None]));
    assert_eq!(heads(&world.take_captured::<Wave>().unwrap()), expected);
}

#[test]
fn what_the_world_sends_is_captured_also_after_a_restore() {
    let mut world = world();
    let start = world.snapshot().unwrap();
    world.capture::<Wave>();
    world.restore(&start).unwrap();
    world.send(Key(7), Wave);
    world.publish(Wave);
    world.send_after(3, Key(8), Wave);
    world.send(Key(9), Gift(1));
    let expected = [[None, Some(7), None], [None; 3], [None, Some(8), Some(3)]];
    assert_eq!(heads(&world.take_captured::<Wave>().unwrap()), expected);
    assert!(world.take_captured::<Gift>().unwrap().is_empty());
}
