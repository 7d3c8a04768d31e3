//! A pass waits only for those that it needs, and filters that exclude each other keep systems apart.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use throng::IntoSystem;

use crate::*;

/// Neither of the two returns until the other is called. The time-out only keeps a failure from hanging.
fn meeting() -> [impl Fn() -> Result<(), &'static str>; 2] {
    let come = Arc::new((Mutex::new(0), Condvar::new()));
    let meet = move || {
        let mut count = come.0.lock().unwrap();
        *count += 1;
        come.1.notify_all();
        let (_both, wait) =
            come.1.wait_timeout_while(count, Duration::from_secs(120), |it| *it < 2).unwrap();
        if wait.timed_out() { Err("it ran alone") } else { Ok(()) }
    };
    [meet.clone(), meet]
}

#[test]
fn a_later_wave_starts_while_a_pass_that_it_does_not_need_is_running() {
    let [meet, also_meet] = meeting();
    let mut schedule = Schedule::new()
        .system(move |_: Query<&mut A>| meet())
        .system(|_: Query<&mut B>| ())
        .system(move |_: Query<&B>| also_meet());
    let mut world = World::new();
    let plan = schedule.plan(&mut world).unwrap();
    assert!(plan.passes().iter().map(|pass| pass.wave).eq([1, 1, 2]));
    on_threads(2, || schedule.step(&mut world)).unwrap();
}

#[test]
fn writers_of_one_component_overlap_if_their_filters_exclude_each_other() {
    let [meet, also_meet] = meeting();
    let mut schedule = Schedule::new()
        .system(move |_: Query<&mut A, With<Marker>>| meet())
        .system(move |_: Query<&mut A, Without<Marker>>| also_meet());
    on_threads(2, || schedule.step(&mut World::new())).unwrap();
}

fn waves(mut schedule: Schedule) -> Vec<usize> {
    let plan = schedule.plan(&mut world_of(0).0).unwrap();
    plan.passes().iter().map(|pass| pass.wave).collect()
}

/// Whether a system waits for one that writes the `A` of the entities that have no `Marker`.
fn waits<M>(system: impl IntoSystem<(), M>) -> bool {
    waves(Schedule::new().system(|_: Query<&mut A, Without<Marker>>| ()).system(system)) == [1, 2]
}

#[test]
fn systems_that_may_reach_one_row_still_wait() {
    assert!(!waits(|_: Query<(&A, &Marker)>| ()));
    assert!(waits(|_: Query<&A, With<B>>| ()));
    assert!(waits(|_: Query<(&A, Option<&Marker>)>| ()));
    type Either = Or<(With<Marker>, With<B>)>;
    assert!(waits(|_: Query<&A, Either>| ()));
    assert!(waits(|_: Query<&A, (With<Marker>, IncludeDisabled)>| ()));
    assert!(waits(|_: Query<Entity, (With<Marker>, Changed<A>)>| ()));
    assert!(waits(|_: Query<&A, With<Marker>>, _: Query<&A, With<B>>| ()));

    let unmarked = || Schedule::new().system(|_: Query<&mut A, Without<Marker>>| ());
    let marked = || unmarked().system(|_: Query<&A, With<Marker>>| ());
    assert_eq!(waves(marked().run_if(|_: Query<&A>| true)), [1, 2]);
    assert_eq!(
        waves(unmarked().system(|_: Query<&B>| ()).run_if(|_: Query<(&A, &Marker)>| true)),
        [1, 1]
    );

    // It reaches the relatives of the rows that it selects.
    let others = Schedule::new().system(|_: Query<Option<&mut B>, (Without<A>, Without<B>)>| ());
    assert_eq!(waves(others.propagate(|_: Option<&B>, a: &A| B(a.0))), [1, 2]);
}

#[test]
fn a_pass_waits_for_a_writer_that_a_later_writer_does_not_cover() {
    let schedule = Schedule::new()
        .system(|_: Query<&mut A, With<Marker>>| ())
        .system(|_: Query<&mut A, (With<Marker>, With<B>)>| ())
        .system(|_: Query<&A, Without<B>>| ());
    assert_eq!(waves(schedule), [1, 2, 2]);
}

#[test]
fn row_systems_fuse_if_one_reads_only_rows_that_the_other_does_not_write() {
    let schedule = Schedule::new()
        .each(|_: &mut A, _: With<Marker>| ())
        .each(|_: &mut B, _: Query<&A, Without<Marker>>| ());
    assert_eq!(waves(schedule), [1]);
}

/// A marker that is switched off leaves its entity in the table, so the two writers' rows alternate.
#[test]
fn writers_that_share_a_table_lose_no_change() {
    let mut world = World::new();
    world.insert_resource(Seen::default());
    let entities = world.spawn_batch((0..20_000).map(|_| (A(0), Marker))).unwrap().to_vec();
    for &entity in entities.iter().step_by(2) {
        world.set_component_enabled::<Marker>(entity, false).unwrap();
    }
    let mut schedule = Schedule::new()
        .system(|all: Query<&mut A, With<Marker>>| all.into_iter().for_each(|a| a.0 += 1))
        .system(|all: Query<&mut A, Without<Marker>>| all.into_iter().for_each(|a| a.0 += 1))
        .system(|changed: Query<Entity, Changed<A>>, mut seen: ResMut<Seen>| {
            seen.0.extend(changed)
        });
    on_threads(2, || {
        (0..20).for_each(|_| assert!(seen_in_step(&mut schedule, &mut world) == entities));
    });
}

#[test]
fn a_failure_stops_what_waits_for_it_and_the_first_is_reported() {
    for threads in [1, 3] {
        let (mut world, entities) = world_of(1);
        let mut schedule = Schedule::new()
            .system(|_: Query<&mut B>| ())
            .system(|_: Query<&mut A>| Err("first"))
            .system(|_: Query<&B>| Err("second"))
            .system(|_: Query<&B>, all: Query<Entity>, mut seen: ResMut<Seen>| seen.0.extend(all))
            .each(|a: &mut A| a.0 += 1);
        let error = on_threads(threads, || schedule.step(&mut world)).unwrap_err();
        assert!(error.to_string().ends_with("first"), "{error}");
        assert_eq!(world.get(entities[0]), Some(&A(0)));
        assert_eq!(world.resource::<Seen>().unwrap().0, entities);
    }
}

#[test]
fn a_stage_of_many_waves_keeps_its_order_and_needs_little_stack() {
    let mut schedule = Schedule::new();
    for number in 0..1000 {
        let check = move |all: Query<&A>| assert!(all.iter().all(|a| a.0 == number));
        let count = |all: Query<&mut A>| all.into_iter().for_each(|a| a.0 += 1);
        schedule = schedule.system(check).system(check).system(count);
    }
    let (mut world, entities) = world_of(1);
    on_threads(2, || run(&mut schedule, &mut world, 1));
    assert_eq!(world.get(entities[0]), Some(&A(1000)));
}
