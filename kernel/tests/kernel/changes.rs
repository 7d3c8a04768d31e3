//! Each reader sees each addition, change and removal once, whenever it runs.

use crate::*;

fn read_changes(changed: Query<Entity, Changed<A>>, mut seen: ResMut<Seen>) {
    seen.0.extend(changed);
}

/// A world whose reader has seen everything.
fn up_to_date(count: u64) -> (World, Vec<Entity>, Schedule) {
    let (mut world, entities) = world_of(count);
    let mut schedule = Schedule::new().system(read_changes);
    assert_eq!(seen_in_step(&mut schedule, &mut world), entities);
    (world, entities, schedule)
}

/// Views are bits, not ticks, so there is no counter that a longer wait could wrap.
#[test]
fn slow_reader_sees_each_change_once() {
    for wait in [5, 70_000] {
        let (mut world, entities, mut quick) = up_to_date(3);
        let mut slow = Schedule::new().system(read_changes).named("slow");
        assert_eq!(seen_in_step(&mut slow, &mut world), entities);

        world.get_mut::<A>(entities[1]).unwrap();
        assert_eq!(seen_in_step(&mut quick, &mut world), [entities[1]]);
        run(&mut quick, &mut world, wait);
        assert_eq!(seen_in_step(&mut quick, &mut world), []);
        assert_eq!(seen_in_step(&mut slow, &mut world), [entities[1]]);
        assert_eq!(seen_in_step(&mut slow, &mut world), []);
    }
}

#[test]
fn a_change_waits_for_a_reader_that_is_gated_off() {
    let (mut world, entities) = world_of(3);
    let mut schedule =
        Schedule::new().system(read_changes).run_if(|step: Step| !(2..7).contains(&step.0));
    seen_in_step(&mut schedule, &mut world);
    world.get_mut::<A>(entities[2]).unwrap();
    let seen: Vec<_> = (2..9).map(|_| seen_in_step(&mut schedule, &mut world).len()).collect();
    assert_eq!(seen, [0, 0, 0, 0, 0, 1, 0]);
}

#[test]
fn a_change_follows_its_row_when_another_is_removed() {
    let (mut world, entities, mut schedule) = up_to_date(5000);
    world.get_mut::<A>(entities[4999]).unwrap();
    world.despawn(entities[0]).unwrap();
    assert_eq!(seen_in_step(&mut schedule, &mut world), [entities[4999]]);
}

#[test]
fn a_change_follows_its_row_to_another_table() {
    let (mut world, entities, mut schedule) = up_to_date(5000);
    world.get_mut::<A>(entities[7]).unwrap();
    world.insert(entities[7], Marker).unwrap();
    assert_eq!(seen_in_step(&mut schedule, &mut world), [entities[7]]);
    assert_eq!(seen_in_step(&mut schedule, &mut world), []);
}

#[test]
fn a_loop_that_writes_one_row_and_breaks_reports_that_row() {
    let (mut world, entities, mut schedule) = up_to_date(200);
    for mut a in world.query::<Mut<A>>().unwrap() {
        if a.0 == 70 {
            a.0 = 0;
            break;
        }
    }
    assert_eq!(seen_in_step(&mut schedule, &mut world), [entities[70]]);

    world.query::<&mut A>().unwrap().into_iter().next().unwrap().0 = 1;
    assert_eq!(seen_in_step(&mut schedule, &mut world), [entities[0]]);
}

#[test]
fn scattered_changes_in_a_large_table_are_all_found() {
    let (mut world, entities, mut schedule) = up_to_date(200_000);
    let written = [0, 63, 64, 1023, 1024, 65_535, 65_536, 199_999].map(|row| entities[row]);
    written.iter().for_each(|&entity| world.get_mut::<A>(entity).unwrap().0 = 0);
    assert_eq!(seen_in_step(&mut schedule, &mut world), written);
}

#[test]
fn setting_an_equal_value_is_no_change() {
    let (mut world, entities, _) = up_to_date(3000);
    let cap = |mut a: Mut<A>| a.set_if_neq(A(a.0.min(2997)));
    let mut schedule = Schedule::new().each(cap).system(read_changes);
    assert_eq!(seen_in_step(&mut schedule, &mut world), entities[2998..]);
}

#[test]
fn a_change_to_a_disabled_entity_waits_until_it_is_enabled() {
    let (mut world, entities, mut schedule) = up_to_date(3);
    world.set_enabled(entities[1], false).unwrap();
    world.get_mut::<A>(entities[1]).unwrap();
    assert_eq!(seen_in_step(&mut schedule, &mut world), []);
    world.set_enabled(entities[1], true).unwrap();
    assert_eq!(seen_in_step(&mut schedule, &mut world), [entities[1]]);
}

#[test]
fn a_reader_in_every_fifth_step_gets_each_event_and_removal_once_and_in_order() {
    let (mut world, entities) = world_of(100);
    let listener = world.spawn(Heard::default()).unwrap();
    let doomed = entities.clone();
    let mut schedule = Schedule::new()
        .system(move |Step(step): Step, mut pings: Sender<Ping>, mut commands: Commands| {
            pings.send(listener, Ping(step));
            commands.remove::<A>(doomed[step as usize - 1]);
        })
        .stage("read")
        .on(hear)
        .every(5)
        .system(|removed: Removed<A>, mut seen: ResMut<Seen>| seen.0.extend(removed))
        .every(5);
    run(&mut schedule, &mut world, 100);
    assert_eq!(world.get::<Heard>(listener).unwrap().0, Vec::from_iter(1..=100));
    assert_eq!(world.resource::<Seen>().unwrap().0, entities);
}

#[test]
fn a_rebuilt_schedule_goes_on_where_the_last_one_stopped() {
    let (mut world, entities, _) = up_to_date(3);
    world.get_mut::<A>(entities[0]).unwrap();
    assert_eq!(seen_in_step(&mut Schedule::new().system(read_changes), &mut world), [entities[0]]);
}

#[test]
fn forgetting_one_reader_leaves_the_others_views() {
    let (mut world, entities, mut first) = up_to_date(3);
    let mut second = Schedule::new().system(read_changes).named("second");
    seen_in_step(&mut second, &mut world);
    world.get_mut::<A>(entities[1]).unwrap();
    world.forget_system("read_changes").unwrap();
    assert_eq!(seen_in_step(&mut second, &mut world), [entities[1]]);
    assert_eq!(seen_in_step(&mut first, &mut world), entities);
}
