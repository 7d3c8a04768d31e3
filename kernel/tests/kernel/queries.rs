//! Every way to walk a query visits the same rows.

use crate::*;

/// Several tables and blocks, with some entities and components disabled.
fn patchy_world() -> (World, Vec<Entity>) {
    let (mut world, entities) = world_of(6000);
    for (number, &entity) in (0..).zip(&entities) {
        if number % 3 == 0 {
            world.insert(entity, B(number)).unwrap();
            world.set_component_enabled::<B>(entity, number % 2 == 0).unwrap();
        }
        world.set_enabled(entity, number % 700 > 130).unwrap();
    }
    (world, entities)
}

fn sorted(values: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut values: Vec<u64> = values.collect();
    values.sort();
    values
}

#[test]
fn serial_parallel_and_slice_iteration_agree() {
    let (mut world, entities) = patchy_world();
    let expected = sorted((0..6000).filter(|number| number % 700 > 130 && number % 6 != 0));
    let mut query = world.query_filtered::<&mut A, Without<B>>().unwrap();
    assert_eq!(query.count(), expected.len());
    assert_eq!(sorted(query.iter().map(|a| a.0)), expected);
    assert_eq!(sorted(query.slices().flatten().map(|a| a.0)), expected);
    assert_eq!(sorted(entities.iter().filter_map(|&it| query.get(it)).map(|a| a.0)), expected);
    assert_eq!(query.sum(|a| a.0 as f64), expected.iter().sum::<u64>() as f64);
    query.par_for_each(|a| a.0 += 10_000);
    let everyone = world.query_filtered::<&A, IncludeDisabled>().unwrap();
    assert_eq!(sorted(everyone.iter().filter_map(|a| a.0.checked_sub(10_000))), expected);
}

#[test]
fn a_disabled_component_is_absent_unless_the_query_includes_it() {
    let (mut world, entities) = patchy_world();
    let (off, on) = (entities[141], entities[144]);
    let query = world.query::<Option<&B>>().unwrap();
    assert_eq!((query.get(off), query.get(on)), (Some(None), Some(Some(&B(144)))));
    let query = world.query_filtered::<Option<&B>, IncludeDisabled>().unwrap();
    assert_eq!(query.get(off), Some(Some(&B(141))));
    assert!(world.query::<&B>().unwrap().get(off).is_none());
}

#[test]
fn any_of_matches_each_entity_once() {
    let (mut world, entities) = world_of(4);
    world.insert(entities[1], B(0)).unwrap();
    world.insert(entities[2], Marker).unwrap();
    world.insert(entities[3], (B(0), Marker)).unwrap();
    let query = world.query_filtered::<&A, Or<(With<B>, With<Marker>)>>().unwrap();
    assert_eq!(sorted(query.iter().map(|a| a.0)), [1, 2, 3]);
}

#[test]
fn all_entities_update_from_last_steps_values() {
    let (mut world, entities) = world_of(3000);
    let ring = entities.clone();
    let rotate = move |me: Entity, a: &mut A, others: Query<Previous<A>>| {
        a.0 = others.get(ring[(me.index() as usize + 2999) % 3000]).unwrap().0;
    };
    run(&mut Schedule::new().each(rotate), &mut world, 2);
    assert_eq!(
        [0, 1, 2, 2999].map(|at| world.get::<A>(entities[at]).unwrap().0),
        [2998, 2999, 0, 2997]
    );
}

#[test]
fn a_row_system_may_read_the_column_it_writes_in_rows_that_are_not_its_own() {
    let (mut world, entities) = world_of(3000);
    let leader = entities[1500];
    world.insert(leader, Marker).unwrap();
    let follow = move |a: &mut A, _: Without<Marker>, leaders: Query<&A, With<Marker>>| {
        *a = *leaders.get(leader).unwrap();
    };
    run(&mut Schedule::new().each(follow), &mut world, 1);
    assert!(world.query::<&A>().unwrap().iter().all(|a| a.0 == 1500));
}
