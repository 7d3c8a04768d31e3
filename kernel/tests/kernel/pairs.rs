//! Random partners, samples, the top few, and looking up by key.

use std::collections::BTreeMap;

use crate::*;

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Met(Option<(Key, bool, u64)>);

fn meet(met: &mut Met, pair: Option<Pair>) {
    met.0 = pair.map(|mut pair| (pair.partner, pair.is_first, pair.rng.bits()));
}

fn meetings(world: &mut World) -> BTreeMap<Key, Met> {
    world.query::<(Key, &Met)>().unwrap().iter().map(|(key, met)| (key, met.clone())).collect()
}

#[test]
fn partners_mirror_each_other_at_any_thread_count_and_in_any_order_of_rows() {
    let steps = |stride, threads, is_stirred: bool| {
        let (mut world, mut schedule) = (World::with_seed(1), Schedule::new().each(meet));
        let all = world
            .spawn_batch((0..9001).map(|at| (Key(7 + stride * at), A(at), Met(None))))
            .unwrap()
            .to_vec();
        Vec::from_iter((0..3).map(|step| {
            if is_stirred {
                world.sort_rows(|a: &A| a.0 * 7919 % (step + 100)).unwrap();
                all.iter().skip(9).step_by(5).for_each(|&it| world.insert(it, Marker).unwrap());
            }
            if step == 2 {
                world.set_enabled(all[4], false).unwrap();
            }
            on_threads(threads, || run(&mut schedule, &mut world, 1));
            meetings(&mut world)
        }))
    };
    let [consecutive, spread] = [1, 3].map(|stride| {
        let plain = steps(stride, 1, false);
        assert_eq!(plain, steps(stride, 3, true));
        assert_ne!(plain[0], plain[1]);
        plain
    });
    for all in [consecutive, spread].concat() {
        assert_eq!(all.values().filter(|met| met.0.is_none()).count(), all.len() % 2);
        for (&key, (partner, is_first, draw)) in
            all.iter().filter_map(|(key, met)| Some((key, met.0?)))
        {
            assert_eq!(all[&partner].0, Some((key, !is_first, draw)));
        }
    }
}

#[test]
fn a_handler_cannot_pair() {
    let schedule = Schedule::new().on(|_: On<Ping>, _: Option<Pair>| ());
    assert!(refusal_on(&mut World::new(), schedule).contains("cannot take `Pair`"));
}

#[test]
fn the_top_is_in_order_with_ties_by_key_and_nan_last() {
    let values = [0.0, f64::NAN, -1.5, f64::INFINITY, -0.0, 2.0, f64::NEG_INFINITY, 0.0];
    let (mut world, all) = world_of(values.len() as u64);
    let query = world.query::<&A>().unwrap();
    let top = |count| query.top(count, |a| values[a.0 as usize]);
    assert_eq!(top(usize::MAX), [3, 5, 0, 4, 7, 2, 6, 1].map(|at| all[at]));
    assert_eq!((top(0), top(1)), (vec![], vec![all[3]]));
}

#[test]
fn a_sample_gives_each_entity_the_same_chance() {
    let (mut world, _) = world_of(10);
    let (mut rng, mut picked) = (world.rng("sample"), BTreeMap::<Entity, u32>::new());
    let query = world.query::<&A>().unwrap();
    (0..2000)
        .flat_map(|_| query.sample(3, &mut rng))
        .for_each(|it| *picked.entry(it).or_default() += 1);
    assert!(picked.len() == 10 && picked.values().all(|it| (530..670).contains(it)), "{picked:?}");
}

#[test]
fn a_key_finds_only_what_is_in_the_query() {
    let mut world = World::new();
    world.spawn_batch([(Key(5), A(1)), (Key(1 << 40), A(2))]).unwrap();
    world.spawn((Key(6), B(3))).unwrap();
    let mut query = world.query::<&mut A>().unwrap();
    query.by_key_mut(Key(5)).unwrap().0 += 10;
    assert_eq!(
        [5, 1 << 40, 6, 7].map(|key| query.by_key(Key(key))),
        [Some(&A(11)), Some(&A(2)), None, None]
    );
}
