//! Entities that take turns.

use crate::*;

fn line_up(entity: Entity, _: With<A>, mut seen: ResMut<Seen>) {
    seen.0.push(entity);
}

#[test]
fn the_order_is_new_each_step_and_the_same_however_the_rows_lie() {
    let orders = |is_sorted: bool| {
        let ((mut world, _), mut schedule) =
            (world_of(5000), Schedule::new().each_in_turn(line_up));
        if is_sorted {
            world.sort_rows(|a: &A| a.0 * 7919 % 5000).unwrap();
        }
        [(); 2].map(|()| seen_in_step(&mut schedule, &mut world))
    };
    let [mut first, second] = orders(false);
    assert_ne!(first, second);
    assert_eq!(orders(true), [first.clone(), second]);
    first.sort();
    assert_eq!(first, world_of(5000).1);
}

#[test]
fn the_eaten_get_no_turn_and_the_newborn_wait_for_the_next_step() {
    fn eat(
        entity: Entity,
        _: &A,
        others: Query<Entity, With<A>>,
        mut seen: ResMut<Seen>,
        mut commands: Commands,
    ) {
        seen.0.push(entity);
        others.iter().for_each(|other| commands.despawn(other));
        commands.spawn(A(0));
    }
    let (mut world, _) = world_of(50);
    let eaters = seen_in_step(&mut Schedule::new().each_in_turn(eat), &mut world);
    assert!(eaters.len() == 1 && world.contains(eaters[0]) && world.len() == 2);
    assert_eq!(world.skipped_commands(), 0);
}

#[test]
fn queries_leave_out_just_the_entity_whose_turn_it_is() {
    fn look(entity: Entity, own: &mut A, mut others: Query<&mut A>) {
        assert!(others.get_mut(entity).is_none());
        let in_slices: usize = others.slices().map(|slice| slice.len()).sum();
        own.0 = (others.count() + others.iter().count() + in_slices) as u64;
    }
    let (mut world, _) = world_of(130);
    world.spawn((A(0), Marker)).unwrap();
    run(&mut Schedule::new().each_in_turn(look), &mut world, 1);
    assert!(world.query::<&A>().unwrap().iter().all(|a| a.0 == 3 * 130));
}

#[test]
fn a_change_by_a_later_turn_is_seen_in_the_next_step_and_ones_own_never() {
    fn pass_on(
        entity: Entity,
        _: Changed<A>,
        own: &mut A,
        mut others: Query<Mut<A>>,
        mut seen: ResMut<Seen>,
    ) {
        seen.0.push(entity);
        if let Some(mut next) = others.iter_mut().find(|other| other.0 == own.0 + 1) {
            next.0 += 0;
        }
    }
    let ((mut world, entities), mut schedule) =
        (world_of(3), Schedule::new().each_in_turn(pass_on));
    while !seen_in_step(&mut schedule, &mut world).is_empty() {}
    world.get_mut::<A>(entities[0]).unwrap();
    let steps = [(); 4].map(|()| seen_in_step(&mut schedule, &mut world));
    assert_eq!(steps, [&entities[..1], &entities[1..2], &entities[2..], &[]]);
}

#[test]
fn turns_go_on_and_lose_no_event_when_a_command_makes_the_schedule_bind_anew() {
    #[derive(Resource, Clone)]
    struct Passing;

    fn act(entity: Entity, a: &A, mut pings: Sender<Ping>, mut commands: Commands) {
        pings.publish(Ping(a.0));
        commands.queue(entity, |world, _| {
            world.insert_resource(Passing);
            world.remove_resource::<Passing>();
            Ok(())
        });
    }
    let (mut world, _) = world_of(20);
    let listener = world.spawn(Heard::default()).unwrap();
    run(&mut Schedule::new().each_in_turn(act).on(hear), &mut world, 1);
    let mut heard = world.get::<Heard>(listener).unwrap().0.clone();
    assert!(!heard.is_sorted(), "they arrive in the order of turns");
    heard.sort();
    assert_eq!(heard, Vec::from_iter(0..20));
}

#[test]
fn two_ways_to_one_row_are_refused() {
    let refusal = |schedule| refusal_on(&mut World::new(), schedule);
    assert!(refusal(Schedule::new().each_in_turn(|_: &mut A, _: &A| ())).contains("twice"));
    assert!(
        refusal(Schedule::new().each_in_turn(|_: Query<&mut A>, _: Query<&A>| ()))
            .contains("two queries")
    );
    let mut world = world_of(1).0;
    let bound = Schedule::new().each_in_turn(|_: &mut A, _: Through<A>| ());
    assert!(refusal_on(&mut world, bound).contains("of other entities"));
}
