//! Entities keep their values through every kind of change, or the call says why not.

use std::panic::{AssertUnwindSafe, catch_unwind};

use throng::Error;

use crate::*;

#[test]
fn a_dead_handle_is_refused_also_after_its_slot_is_reused() {
    let (mut world, entities) = world_of(1);
    let dead = entities[0];
    world.despawn(dead).unwrap();
    let heir = world.spawn(A(5)).unwrap();
    assert_eq!(heir.index(), dead.index());
    assert!(!world.contains(dead) && world.get::<A>(dead).is_none());
    assert_eq!(world.despawn(dead).unwrap_err().to_string(), "entity 0v1 does not exist");
    assert!(matches!(world.insert(dead, B(0)), Err(Error::Dead(_))));
    assert!(matches!(world.set_enabled(dead, true), Err(Error::Dead(_))));
}

#[test]
fn zero_sized_and_overaligned_components_stay_aligned() {
    #[derive(Component, Clone)]
    #[repr(align(256))]
    struct Wide(u64);

    #[derive(Component, Clone)]
    #[repr(align(256))]
    struct Empty;

    fn check(wide: &Wide, before: Previous<Wide>, empty: &Empty, a: &A, mut commands: Commands) {
        let addresses =
            [(&raw const *wide).addr(), (&raw const *before).addr(), (&raw const *empty).addr()];
        assert_eq!((std::hint::black_box(addresses).map(|it| it % 256), wide.0), ([0; 3], a.0));
        let child = commands.spawn((Wide(a.0 + 1), Empty));
        commands.insert(child, A(a.0 + 1));
    }
    let mut world = World::new();
    world.spawn((A(0), Wide(0), Empty)).unwrap();
    run(&mut Schedule::new().each(check), &mut world, 11);
    assert_eq!(world.len(), 2048);
}

#[test]
fn cells_of_every_size_keep_their_values_as_rows_move_and_long_columns_grow() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[repr(align(256))]
    struct Wide(u16);

    macro_rules! cells {
        ($($name:ident $len:literal)*) => {
            $(#[derive(Component, Clone, Debug, PartialEq)] struct $name([u16; $len]);)*
            fn cells(n: u16) -> ($($name,)* Wide) {
                ($($name(std::array::from_fn(|at| n + at as u16 + $len)),)* Wide(n))
            }
            fn check(world: &World, entity: Entity, n: u16) {
                let wide: &Wide = world.get(entity).unwrap();
                assert_eq!(std::hint::black_box(&raw const *wide).addr() % 256, 0);
                assert_eq!(($(world.get::<$name>(entity).unwrap().clone(),)* wide.clone()), cells(n));
            }
        };
    }
    cells!(Two 1 Four 2 Eight 4 Twelve 6 Sixteen 8 Twenty 10);
    let mut world = World::new();
    let entities = Vec::from_iter((0..300).map(|n| world.spawn(cells(n)).unwrap()));
    for (n, &entity) in entities.iter().enumerate().filter(|(n, _)| n % 7 != 0) {
        world.insert(entity, (Marker, A(n as u64))).unwrap();
    }
    entities.iter().step_by(3).for_each(|&entity| world.remove::<(Marker, A)>(entity).unwrap());
    for (n, &entity) in (0..).zip(&entities) {
        check(&world, entity, n);
        assert_eq!(world.get(entity), (n % 7 != 0 && n % 3 != 0).then_some(&A(n.into())));
    }
}

#[test]
fn a_batch_may_be_empty_or_follow_despawns() {
    let (mut world, entities) = world_of(4);
    assert_eq!(world.spawn_batch::<A>([]).unwrap(), []);
    [2, 0].into_iter().for_each(|at| world.despawn(entities[at]).unwrap());
    let batch = world.spawn_batch((10..14).map(A)).unwrap().to_vec();
    assert_eq!(batch.iter().map(|entity| entity.index()).collect::<Vec<_>>(), [0, 2, 4, 5]);
    assert!((10..).zip(batch).all(|(value, entity)| world.get(entity) == Some(&A(value))));
    world.validate();
}

#[test]
fn an_iterator_that_lies_about_its_length_is_spawned_as_it_is() {
    struct Liar(std::ops::Range<u64>, usize);

    impl Iterator for Liar {
        type Item = A;

        fn next(&mut self) -> Option<A> {
            self.0.next().map(A)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }

    for claim in [0, 3, 5000, if cfg!(miri) { 101 } else { 200_000 }] {
        let mut world = World::new();
        assert_eq!(world.spawn_batch(Liar(0..100, claim)).unwrap().len(), 100);
        assert!(world.query::<&A>().unwrap().iter().map(|a| a.0).eq(0..100));
    }
    let error = World::new().spawn_batch(Liar(0..100, usize::MAX)).map(drop);
    assert!(matches!(error, Err(Error::OutOfMemory(_))));
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn a_large_batch_gets_the_next_ids_also_after_one_that_failed() {
    const COUNT: u64 = 150_000;
    for threads in [1, 2] {
        on_threads(threads, || {
            let (mut world, earlier) = world_of(5);
            let rows = |last| (0..COUNT - 1).chain([last]).map(|key| (Key(key), B(key)));
            assert!(matches!(world.spawn_batch(rows(0)), Err(Error::DuplicateKey(_))));
            let broken = rows(COUNT).inspect(|(_, b)| assert!(b.0 < COUNT));
            assert!(catch_unwind(AssertUnwindSafe(|| _ = world.spawn_batch(broken))).is_err());
            world.validate();

            let batch = world.spawn_batch(rows(COUNT - 1)).unwrap().to_vec();
            assert!(batch.iter().map(|it| u64::from(it.index())).eq(5..COUNT + 5));
            assert!((0..).zip(batch).all(|(key, it)| world.get(it) == Some(&B(key))));
            assert!((0..).zip(earlier).all(|(value, it)| world.get(it) == Some(&A(value))));
            assert_eq!(world.len() as u64, COUNT + 5);
            world.validate();
        });
    }
}

#[test]
fn a_bundle_with_one_type_twice_is_refused() {
    let (mut world, entities) = world_of(1);
    let error = world.spawn((B(1), (Marker, B(2)))).unwrap_err().to_string();
    assert!(error.starts_with("a bundle holds `B` twice"), "{error}");
    assert!(world.insert(entities[0], (B(1), B(2))).is_err());
    assert_eq!((world.len(), world.get::<B>(entities[0])), (1, None));
}

#[test]
fn a_batch_with_a_taken_key_spawns_nothing() {
    let mut world = World::new();
    let owner = world.spawn(Key(u64::MAX)).unwrap();
    for keys in [[1, 2, u64::MAX], [1, 1 << 40, 1]] {
        assert!(matches!(world.spawn_batch(keys.map(Key)), Err(Error::DuplicateKey(_))));
    }
    world.validate();
    assert_eq!(
        (world.len(), world.find(Key(1)), world.find(Key(u64::MAX))),
        (1, None, Some(owner))
    );
}

#[test]
fn every_entity_is_found_by_its_key_in_whatever_order_keys_come() {
    let (mut world, unkeyed) = world_of(3);
    let keyed = world.spawn_batch((0..9000).rev().map(Key)).unwrap().to_vec();
    for entity in unkeyed.into_iter().chain(keyed.clone()) {
        assert_eq!(world.find(world.key(entity).unwrap()), Some(entity));
    }
    assert_eq!(world.find(Key(keyed[0].to_bits())), None);
}

#[test]
fn switching_what_an_entity_lacks_says_so() {
    let (mut world, entities) = world_of(1);
    let error = world.set_component_enabled::<B>(entities[0], false).unwrap_err();
    assert_eq!(error.to_string(), "entity 0v1 has no `B`");
    let error = world.set_muted::<Ping>(entities[0], true).unwrap_err();
    assert_eq!(error.to_string(), "entity 0v1 has no component that listens to `Ping`");
}

#[test]
fn look_ups_stay_right_as_a_batch_that_lay_in_order_is_disturbed() {
    let mut world = World::new();
    let mut entities = world.spawn_batch((0..2500).map(|key| (Key(key), A(key)))).unwrap().to_vec();
    entities.extend((2500..5000).map(|key| world.spawn((Key(key), A(key))).unwrap()));
    world.insert(entities[1500], Marker).unwrap();
    world.despawn(entities[3100]).unwrap();
    let heir = world.spawn(Key(9000)).unwrap();
    world.validate();
    for (key, &entity) in (0..).zip(&entities) {
        let expected = (key != 3100).then_some((entity, A(key)));
        assert_eq!(world.find(Key(key)).zip(world.get(entity).copied()), expected);
        assert_eq!(world.query::<&A>().unwrap().get(entity).is_some(), expected.is_some());
    }
    assert_eq!((heir.index(), world.find(Key(3100))), (3100, None));
}
