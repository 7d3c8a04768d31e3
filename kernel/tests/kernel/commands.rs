//! Commands wait for the end of the stage, and are applied in the order of keys.

use crate::*;

#[test]
fn a_second_despawn_of_one_entity_is_skipped_and_counted() {
    let (mut world, entities) = world_of(2);
    let victim = entities[0];
    run(
        &mut Schedule::new().each(move |_: &A, mut commands: Commands| commands.despawn(victim)),
        &mut world,
        1,
    );
    assert_eq!((world.len(), world.skipped_commands()), (1, 1));
}

#[test]
fn ten_entities_each_despawn_themselves() {
    let (mut world, _) = world_of(10);
    let mut schedule =
        Schedule::new().each(|me: Entity, mut commands: Commands| commands.despawn(me));
    schedule.settings_mut().profile = true;
    run(&mut schedule, &mut world, 1);
    assert_eq!((schedule.profile()[0].rows, world.len()), (10, 0));
}

#[test]
fn commands_take_effect_at_the_end_of_the_stage() {
    let see_marked =
        |marked: Query<Entity, With<Marker>>, mut seen: ResMut<Seen>| seen.0.extend(marked);
    let (mut world, entities) = world_of(1);
    let mut schedule = Schedule::new()
        .each(|me: Entity, mut commands: Commands| commands.insert(me, Marker))
        .system(see_marked)
        .stage("later")
        .system(see_marked);
    assert_eq!(seen_in_step(&mut schedule, &mut world), entities);
}

#[test]
fn later_commands_can_use_a_spawned_entity() {
    #[derive(Component, Clone)]
    struct Twins(Entity);

    let (mut world, parents) = world_of(2000);
    let bear = |me: Entity, a: &A, mut commands: Commands| {
        let (first, second) = (commands.spawn(()), commands.spawn(()));
        commands.insert(second, B(a.0));
        commands.despawn(first);
        commands.queue(second, move |world, child| world.insert(me, Twins(child)));
    };
    run(&mut Schedule::new().each(bear), &mut world, 1);
    assert_eq!(world.len(), 4000);
    for (number, parent) in (0..).zip(parents) {
        assert_eq!(world.get(world.get::<Twins>(parent).unwrap().0), Some(&B(number)));
    }
}

#[test]
fn offspring_keys_depend_on_the_parent_and_not_on_other_entities() {
    let offspring_of_seven = |parents: &[u64]| {
        let mut world = World::new();
        world.spawn_batch(parents.iter().map(|&key| (Key(key), A(key)))).unwrap();
        let bear = |a: &A, mut commands: Commands| (0..2).for_each(|_| _ = commands.spawn(B(a.0)));
        run(&mut Schedule::new().each(bear), &mut world, 2);
        let children = world.query::<(&Key, &B)>().unwrap().into_iter();
        children.filter(|(_, b)| b.0 == 7).map(|(key, _)| *key).collect::<Vec<_>>()
    };
    assert_eq!(offspring_of_seven(&[7]).len(), 4);
    assert_eq!(offspring_of_seven(&[7]), offspring_of_seven(&[9, 3, 7]));
}

#[test]
fn a_command_that_fails_names_its_system_and_is_not_tried_again() {
    fn clash(step: Step, mut commands: Commands) {
        if step.0 == 1 {
            (0..3).for_each(|_| _ = commands.spawn(Key(1)));
        }
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new().system(clash));
    let error = schedule.step(&mut world).unwrap_err().to_string();
    assert_eq!(error, "system `clash` failed: two entities cannot share the key 1");
    run(&mut schedule, &mut world, 1);
    assert_eq!(world.len(), 1);
}
