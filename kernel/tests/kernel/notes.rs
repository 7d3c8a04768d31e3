//! What is allowed but seldom meant is counted and said.

use throng::__private::place_of_panic;

use crate::*;

#[test]
fn lost_events_are_counted_once_by_cause_and_only_faults_are_noted() {
    let (mut world, deaf) = world_of(2);
    world.spawn((Key(1), Heard::default())).unwrap();
    world.despawn(deaf[1]).unwrap();
    let mut schedule = Schedule::new().on(hear).on(|_: On<Ping>| ());
    deaf.iter().for_each(|&entity| world.send(entity, Ping(0)));
    world.send(Key(1), Ping(0));
    world.publish(Ping(0));
    run(&mut schedule, &mut world, 1);
    assert_eq!((world.lost_events::<Ping>().unheard, world.notes()), (2, vec![]));

    [2, 3, 1 << 50].into_iter().for_each(|key| world.send(Key(key), Ping(0)));
    run(&mut schedule, &mut world, 1);
    world.restore(&world.snapshot().unwrap()).unwrap();
    let lost = world.lost_events::<Ping>();
    assert_eq!((lost.unknown_key, lost.unheard, lost.no_handler), (3, 2, 0));
    assert_eq!(world.notes(), ["3 of the `Ping` events went to a key that no entity had"]);
}

#[test]
fn a_sum_that_replaces_another_is_noted() {
    #[derive(Resource, Clone)]
    struct Total(f64);

    impl From<f64> for Total {
        fn from(total: f64) -> Self {
            Self(total)
        }
    }
    let (mut world, _) = world_of(1);
    world.insert_resource(Total(0.0));
    let add = |mut total: Sum<Total>| total += 1.0;
    run(&mut Schedule::new().each(add).named("sheep").each(add).named("wolves"), &mut world, 1);
    let [note] = &world.notes()[..] else { panic!("{:?}", world.notes()) };
    assert!(note.starts_with("systems `sheep` and `wolves` both take `Sum<Total>`"), "{note}");
}

#[test]
fn diffusing_after_a_deposit_loses_it_with_a_note_unless_the_values_are_remembered() {
    #[derive(Component, Clone)]
    struct Level(f64);

    fn deposit(Key(cell): Key, level: &mut Level) {
        level.0 += if cell == 0 { 1000.0 } else { 0.0 };
    }
    fn diffuse(Key(cell): Key, level: &mut Level, others: Query<Previous<Level>>) {
        let around = [3, 1].map(|step| others.by_key(Key((cell + step) % 4)).unwrap().0);
        level.0 += 0.25 * (around[0] + around[1] - 2.0 * level.0);
    }
    let outcome = |mut schedule: Schedule| {
        let mut world = World::new();
        world.spawn_batch((0..4).map(|cell| (Key(cell), Level(0.0)))).unwrap();
        run(&mut schedule, &mut world, 3);
        (world.query::<&Level>().unwrap().sum(|level| level.0), world.notes())
    };
    let (total, notes) = outcome(Schedule::new().each(deposit).each(diffuse));
    assert_eq!(total, 1500.0);
    assert!(
        notes[0].starts_with(
            "system `diffuse` reads `Previous<Level>`, which lacks what `deposit` wrote"
        )
    );
    assert_eq!(
        outcome(Schedule::new().each(deposit).remember::<Level>().each(diffuse)),
        (3000.0, vec![])
    );
    assert_eq!(outcome(Schedule::new().each(diffuse).each(deposit)), (3000.0, vec![]));
}

#[test]
fn a_panic_names_its_system_and_the_entity_that_one_thread_would_meet_first() {
    fn fail(a: &A) {
        assert!(a.0 % 2000 != 1500);
    }
    let handler = |_: On<Ping>, a: &A| fail(a);
    let schedules = || {
        [
            (Schedule::new().each(|_: &A| ()).each(fail), " for the entity with key 1600"),
            (Schedule::new().on(handler).named("fail"), " for the entity with key 1600"),
            (
                Schedule::new().each_in_turn(|a: &A| assert!(a.0 != 7)).named("fail"),
                " for the entity with key 107",
            ),
            (Schedule::new().system(|all: Query<&A>| all.iter().for_each(fail)).named("fail"), ""),
        ]
    };
    for (threads, (mut schedule, entity)) in
        [1, 4].into_iter().flat_map(|it| schedules().map(|case| (it, case)))
    {
        let mut world = World::new();
        world.spawn_batch((0..8000).map(|at| (Key(100 + at), A(at), Heard::default()))).unwrap();
        (100..8100).step_by(4).for_each(|key| world.send(Key(key), Ping(0)));
        let step =
            std::panic::AssertUnwindSafe(|| on_threads(threads, || schedule.step(&mut world)));
        assert!(std::panic::catch_unwind(step).is_err());
        assert_eq!(place_of_panic(&mut schedule), Some(format!("system `fail` panicked{entity}")));
    }
}
