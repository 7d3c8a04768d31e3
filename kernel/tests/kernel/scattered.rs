//! However the selected rows lie in their table, each is visited once. Their spread decides only which loop does it.

use std::sync::atomic::{AtomicUsize, Ordering};

use throng::__private::place_of_panic;
use throng::Simd;

use crate::*;

/// Several blocks for each task, and a last one that is not full.
const ROWS: usize = 100 * 1024 + 77;

#[derive(Event)]
struct Flash(u64);

#[derive(Component, Clone)]
enum Lamp {
    Off,
    #[listens(Flash)]
    On,
    Broken,
}

#[derive(Component, Clone)]
#[component(listens(Flash))]
struct Ear;

/// Whether each row is selected: stretches of any length, from empty to full, with rows alone or in runs.
fn spread(seed: u64) -> Vec<bool> {
    let (mut rng, mut rows) = (Rng::new(seed, 0, "spread"), Vec::new());
    while rows.len() < ROWS {
        let chance = *rng.choose(&[0.0, 0.001, 0.01, 0.03, 0.1, 0.5, 1.0]).unwrap();
        let run = *rng.choose(&[1, 1, 1, 3, 9, 70]).unwrap();
        for _ in 0..rng.below(6000) / run {
            rows.resize(rows.len() + run as usize, rng.chance(chance));
        }
    }
    rows.truncate(ROWS);
    rows
}

/// Checks what a step adds to `A`, where `prepare` selects an entity or leaves it out.
fn check(
    prepare: impl Fn(&mut World, Entity, bool),
    schedule: impl Fn() -> Schedule,
    gain: impl Fn(u64) -> u64,
) {
    for (seed, simd) in (0..4).zip([Simd::Auto, Simd::Baseline].into_iter().cycle()) {
        let (mut world, selected) = (World::new(), spread(seed));
        let rows = (0..ROWS as u64).map(|row| (Key(row), A(0)));
        let entities = world.spawn_batch(rows).unwrap().to_vec();
        entities.iter().zip(&selected).for_each(|(&it, &is)| prepare(&mut world, it, is));
        let mut schedule = schedule();
        schedule.settings_mut().inline_small_steps = false;
        schedule.settings_mut().simd = simd;
        on_threads(1 + seed as usize % 3, || run(&mut schedule, &mut world, 1));
        for (key, a) in world.query::<(Key, &A)>().unwrap().iter() {
            let expected = if selected[key.0 as usize] { gain(key.0) } else { 0 };
            assert_eq!(a.0, expected, "row {} with seed {seed}", key.0);
        }
    }
}

fn light(world: &mut World, entity: Entity, is_on: bool) {
    world.insert(entity, if is_on { Lamp::On } else { Lamp::Off }).unwrap();
}

fn unmute(world: &mut World, entity: Entity, listens: bool) {
    world.insert(entity, Ear).unwrap();
    world.set_muted::<Flash>(entity, !listens).unwrap();
}

fn publishing(flashes: &'static [u64]) -> Schedule {
    let publish =
        move |mut out: Sender<Flash>| flashes.iter().for_each(|&it| out.publish(Flash(it)));
    Schedule::new().system(publish)
}

fn append(flash: On<Flash>, a: &mut A) {
    a.0 = 10 * a.0 + flash.0;
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn a_row_system_visits_each_selected_row_once() {
    let by_key = |key: Key, a: &mut A, _: With<lamp::On>| a.0 += key.0 + 1;
    check(light, || Schedule::new().each(by_key), |key| key + 1);
    check(light, || Schedule::new().each(by_key).each(by_key), |key| 2 * (key + 1));
    check(light, || Schedule::new().each(|a: &mut A, _: Without<lamp::Off>| a.0 += 1), |_| 1);
    let enable = |world: &mut World, entity, is_on| world.set_enabled(entity, is_on).unwrap();
    let count = |a: &mut A| a.0 += 1;
    let all_enabled = |world: &mut World| {
        let all = world.query_filtered::<Entity, IncludeDisabled>().unwrap();
        Vec::from_iter(all.iter()).into_iter().try_for_each(|it| world.set_enabled(it, true))
    };
    check(enable, || Schedule::new().each(count).exclusive(all_enabled), |_| 1);
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn each_listener_gets_what_is_published_once_and_in_order() {
    check(unmute, || publishing(&[7]).on(append), |_| 7);
    check(unmute, || publishing(&[7, 8]).on(append), |_| 78);
    check(light, || publishing(&[7]).on(append), |_| 7);
    let and_some = |mut out: Sender<Flash>| (0..9000).for_each(|key| out.send(Key(key), Flash(8)));
    let gain = |key| if key < 9000 { 78 } else { 7 };
    check(unmute, || publishing(&[7]).system(and_some).on(append), gain);
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn rows_are_found_in_a_task_with_more_blocks_than_one_list_reaches_through() {
    let (mut world, is_on) = (World::new(), |row: u64| row % 1024 == 1023);
    let lamp = |row| if is_on(row) { Lamp::On } else { Lamp::Off };
    world.spawn_batch((0..8 * 66 * 1024).map(|row| (A(0), lamp(row)))).unwrap();
    on_threads(1, || publishing(&[7]).on(append).step(&mut world).unwrap());
    let values = world.query::<&A>().unwrap();
    assert!(values.iter().zip(0..).all(|(a, row)| a.0 == 7 * u64::from(is_on(row))));
}

#[test]
fn no_listener_is_found_past_the_last_row() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let mut world = World::new();
    let entities = world.spawn_batch((0..1021).map(|_| Ear)).unwrap().to_vec();
    entities[1..].iter().for_each(|&it| world.set_muted::<Flash>(it, true).unwrap());
    let count = |_: On<Flash>| _ = CALLS.fetch_add(1, Ordering::Relaxed);
    run(&mut publishing(&[7]).on(count), &mut world, 1);
    assert_eq!(CALLS.load(Ordering::Relaxed), 1);
}

#[test]
fn a_handler_draws_the_same_for_its_first_event_whether_or_not_another_follows() {
    fn draw(flash: On<Flash>, a: &mut A, mut rng: Rng) {
        a.0 += flash.0 * rng.below(1 << 32);
    }
    let draws = |flashes| {
        let mut world = World::new();
        for row in 0..if cfg!(miri) { 100 } else { 2100 } {
            let entity = world.spawn(A(0)).unwrap();
            unmute(&mut world, entity, row % 50 == 0 || row > 1024);
        }
        run(&mut publishing(flashes).on(draw), &mut world, 1);
        Vec::from_iter(world.query::<&A>().unwrap().iter().map(|a| a.0))
    };
    let alone = draws(&[1]);
    assert!(alone[0] != alone[50] && alone[1] == 0);
    assert_eq!(alone, draws(&[1, 0]));
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn a_panic_names_the_first_row_that_has_one() {
    fn fail(key: Key, _: With<lamp::On>) {
        assert!(key.0 < 5000);
    }
    // Scattered rows in one block, and then a run in the next.
    let lamp =
        |row| if row % 500 == 1 || (5120..6000).contains(&row) { Lamp::On } else { Lamp::Broken };
    for threads in [1, 3] {
        let (mut world, mut schedule) = (World::new(), Schedule::new().each(fail));
        world.spawn_batch((0..ROWS as u64).map(|row| (Key(row), lamp(row)))).unwrap();
        let step =
            std::panic::AssertUnwindSafe(|| on_threads(threads, || schedule.step(&mut world)));
        assert!(std::panic::catch_unwind(step).is_err());
        let place = place_of_panic(&mut schedule).unwrap();
        assert_eq!(place, "system `fail` panicked for the entity with key 5001");
    }
}
