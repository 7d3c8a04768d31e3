//! A pass over many blocks is cut into more tasks, and a system may run several blocks in one loop. Neither shows.

use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use crate::*;

const ROWS: u64 = 40 * 1024 + 7;

fn values(world: &mut World) -> Vec<u64> {
    let mut values = Vec::from_iter(world.query::<&A>().unwrap().iter().map(|a| a.0));
    values.sort_unstable();
    values
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn a_system_alone_visits_and_marks_each_selected_row_once() {
    fn raise(a: &mut A, _: Without<Marker>) {
        a.0 += ROWS;
    }
    for threads in [1, 2, 3] {
        // Three tables: one that is visited whole, one in part, and one not at all.
        let (mut world, entities) = world_of(ROWS);
        entities[..3000].iter().for_each(|&it| world.insert(it, Marker).unwrap());
        entities[3000..9000].iter().for_each(|&it| world.insert(it, B(0)).unwrap());
        world.set_enabled(entities[3000], false).unwrap();
        let note =
            |changed: Query<Entity, Changed<A>>, mut seen: ResMut<Seen>| seen.0.extend(changed);
        let mut schedule = Schedule::new().each(raise).system(note);
        schedule.settings_mut().inline_small_steps = false;
        let mut seen = on_threads(threads, || {
            seen_in_step(&mut schedule, &mut world);
            seen_in_step(&mut schedule, &mut world)
        });
        seen.sort_unstable();
        assert!(seen == entities[3001..]);
        assert!(values(&mut world).into_iter().eq((0..3000).chain(2 * ROWS + 3001..3 * ROWS)));
    }
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn rows_that_are_listed_through_many_blocks_get_their_own_keys_streams_and_states() {
    #[derive(Event)]
    struct Day;

    #[derive(Component, Clone, Copy, PartialEq)]
    enum Mood {
        Asleep,
        #[listens(Day)]
        Awake,
    }

    fn doze(_: On<Day>, key: Key, mut mood: Mut<Mood>, a: &mut A, mut rng: Rng) {
        a.0 += key.0 + 1;
        if rng.chance(0.5) {
            *mood = Mood::Asleep;
        }
    }
    let dozes = |step, key| Rng::new(0, step, "doze").fork(key).fork(0).chance(0.5);
    // From a row in some blocks to long runs. The last row fills the hole of one that leaves, so not all keys follow.
    for (every, threads) in [(3001, 1), (97, 1), (97, 2), (5, 3), (1, 2)] {
        let mood = |key: u64| if key.is_multiple_of(every) { Mood::Awake } else { Mood::Asleep };
        let mut world = World::new();
        world.spawn_batch((0..4 * ROWS).map(|key| (Key(key), mood(key), A(0)))).unwrap();
        world.insert(world.find(Key(97 * 30)).unwrap(), Marker).unwrap();
        let dawn = |mut days: Sender<Day>| days.publish(Day);
        let mut schedule = Schedule::new().system(dawn).on(doze);
        on_threads(threads, || run(&mut schedule, &mut world, 2));

        let mut awake = 0;
        for (Key(key), &now, a) in world.query::<(Key, &Mood, &A)>().unwrap() {
            let (first, second) = (mood(key) == Mood::Awake, !dozes(1, key));
            assert_eq!(a.0, (key + 1) * u64::from(first) * (1 + u64::from(second)));
            assert_eq!(now == Mood::Awake, first && second && !dozes(2, key));
            awake += u64::from(now == Mood::Awake);
        }
        assert_eq!(world.count::<mood::Awake>(), awake);
    }
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn rows_that_are_muted_or_unmuted_through_many_blocks_hear_just_what_they_should() {
    fn hush(_: On<Ping>, key: Key, mut pings: Listener<Ping>) {
        if !key.0.is_multiple_of(3) {
            pings.mute();
        }
    }
    for threads in [1, 2] {
        let mut world = World::new();
        let all = world.spawn_batch((0..ROWS).map(|key| (Key(key), A(0), Heard::default())));
        let all = all.unwrap().to_vec();
        let mut waking =
            Schedule::new().each(|_: Changed<A>, mut pings: Listener<Ping>| pings.unmute());
        run(&mut waking, &mut world, 1);
        world.publish(Ping(0));
        on_threads(threads, || run(&mut Schedule::new().on(hush), &mut world, 1));
        all.iter().step_by(100).for_each(|&entity| world.get_mut::<A>(entity).unwrap().0 = 1);
        on_threads(threads, || run(&mut waking, &mut world, 1));

        let mut hearing = Schedule::new().on(hear);
        hearing.prepare(&mut world).unwrap();
        all.iter().for_each(|&entity| world.send(entity, Ping(1)));
        run(&mut hearing, &mut world, 1);
        for (Key(key), heard) in world.query::<(Key, &Heard)>().unwrap() {
            assert_eq!(heard.0.len(), usize::from(key % 3 == 0 || key % 100 == 0), "key {key}");
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn a_long_pass_between_idle_steps_gets_other_threads() {
    let (mut world, _) = world_of(ROWS);
    let (tell, told) = mpsc::channel();
    let told = Mutex::new(told);
    // The second of these rows goes on only once another thread has reached the third.
    let meet = move |a: &A| match a.0 {
        0 => thread::sleep(Duration::from_millis(1)),
        10_000 => told.lock().unwrap().recv_timeout(Duration::from_secs(60)).unwrap(),
        40_000 => tell.send(()).unwrap(),
        _ => {}
    };
    let mut schedule = Schedule::new().each(meet).every(10);
    on_threads(2, || run(&mut schedule, &mut world, 30));
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn a_system_alone_consumes_the_changes_of_every_block_that_it_runs() {
    fn count(a: &mut A, _: Or<(Changed<B>, With<Marker>)>) {
        a.0 += 1;
    }
    let mut world = World::new();
    let entities = world.spawn_batch((0..ROWS).map(|_| (A(0), B(0), Marker))).unwrap().to_vec();
    let mut schedule = Schedule::new().each(count);
    on_threads(1, || run(&mut schedule, &mut world, 1));
    entities.iter().for_each(|&it| world.remove::<Marker>(it).unwrap());
    run(&mut schedule, &mut world, 1);
    assert!(values(&mut world).iter().all(|&visits| visits == 1));
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn events_and_commands_keep_their_order_as_the_number_of_tasks_changes() {
    const EVERY: u64 = 1000;
    fn act(a: &A, step: Step, mut pings: Sender<Ping>, mut commands: Commands) {
        if a.0.is_multiple_of(EVERY) {
            pings.send(Key(u64::MAX), Ping(a.0));
            commands.spawn(B(step.0 << 32 | a.0));
        }
    }
    let mut world = World::new();
    let listener = world.spawn((Key(u64::MAX), Heard::default())).unwrap();
    world.spawn_batch((0..400_000).map(|key| (Key(key), A(key)))).unwrap();
    let mut schedule = Schedule::new().each(act).on(hear);
    for threads in [2, 1, 2] {
        on_threads(threads, || schedule.step(&mut world).unwrap());
    }
    let acts = (1..=3).flat_map(|step| (0..400).map(move |nth| (step, nth * EVERY)));
    assert_eq!(
        world.get::<Heard>(listener).unwrap().0,
        Vec::from_iter(acts.clone().map(|it| it.1))
    );
    let born = Vec::from_iter(world.query::<&B>().unwrap().iter().map(|b| b.0));
    assert_eq!(born, Vec::from_iter(acts.map(|(step, a)| step << 32 | a)));
}
