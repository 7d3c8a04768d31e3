//! What is kept up move by move, and the k nearest, against brute force.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use throng::glam::{DVec2, DVec3, UVec2};
use throng::{Checkpoint, Simd};
use throng_sim::space::{Crowd, Grid, Lattice, Nearest, Piles};

use crate::*;

fn any_grid(rng: &mut Rng) -> (Grid, [bool; 2]) {
    let periodic = [(); 2].map(|()| rng.chance(0.5));
    (Grid::new(UVec2::from([(); 2].map(|()| 1 + rng.below(9) as u32)), periodic).unwrap(), periodic)
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

#[derive(Resource, Clone)]
struct Town(Lattice<u64>);

fn by_way_of_a_checkpoint(lattice: Lattice<u64>) -> Lattice<u64> {
    let (mut world, mut file) = (World::new(), Vec::new());
    world.insert_resource(Town(lattice));
    world.write_checkpoint(&mut file, "").unwrap();
    let mut world = Checkpoint::open(Cursor::new(file)).unwrap().restore().unwrap().0;
    world.remove_resource::<Town>().unwrap().0
}

#[test]
fn a_lattice_agrees_with_a_map_after_any_moves() {
    let rng = &mut Rng::new(0, 0, "lattices");
    for _ in 0..60 {
        let (grid, periodic) = any_grid(rng);
        let (mut lattice, mut expected) = (Lattice::new(grid).unwrap(), BTreeMap::new());
        for turn in 0..100 {
            let mut cell = grid.cell(rng.below(grid.cell_count()));
            let number = grid.number(cell);
            match (rng.below(4), lattice.any_empty(rng)) {
                (0, _) => assert_eq!(lattice.take(cell), expected.remove(&number)),
                (1, Some(empty)) if let Some(occupant) = expected.remove(&number) => {
                    lattice.relocate(&mut cell, empty);
                    assert_eq!(
                        (cell, expected.insert(grid.number(empty), occupant)),
                        (empty, None)
                    );
                }
                _ => assert_eq!(lattice.put(cell, turn), expected.insert(number, turn)),
            }
            if turn == 50 {
                lattice = by_way_of_a_checkpoint(lattice);
            }
            let radius = [0, 1, 2, 3, u32::MAX][rng.below(5) as usize];
            let is_near = |&number: &u64| {
                let other = grid.cell(number);
                other != cell
                    && (0..2).all(|axis| {
                        let straight = other[axis].abs_diff(cell[axis]);
                        straight <= radius
                            || periodic[axis] && grid.size()[axis] - straight <= radius
                    })
            };
            let near = Vec::from_iter((0..grid.cell_count()).filter(is_near));
            assert_eq!(sorted(grid.within(cell, radius).map(|it| grid.number(it))), near);
            let occupants = sorted(near.iter().filter_map(|it| expected.get(it).copied()));
            assert_eq!(sorted(lattice.within(cell, radius)), occupants);
        }
        let drawn = BTreeSet::from_iter(
            (0..1500).filter_map(|_| Some(grid.number(lattice.any_empty(rng)?))),
        );
        assert!(
            drawn.into_iter().eq((0..grid.cell_count()).filter(|it| !expected.contains_key(it)))
        );
    }
}

#[test]
fn piles_hold_each_key_where_it_was_last_moved() {
    let (rng, grid) =
        (&mut Rng::new(0, 0, "piles"), Grid::new(UVec2::new(3, 2), [false; 2]).unwrap());
    let (mut piles, mut cells) = (Piles::new(grid).unwrap(), [UVec2::ZERO; 20]);
    (0..20).for_each(|key| piles.put(Key(key), UVec2::ZERO, 2 * key));
    for _ in 0..200 {
        let key = rng.below(20);
        piles.relocate(Key(key), &mut cells[key as usize], grid.cell(rng.below(6)));
    }
    assert_eq!([(); 2].map(|()| piles.take(Key(19), cells[19])), [Some(38), None]);
    for cell in (0..6).map(|number| grid.cell(number)) {
        let expected =
            (0..19).filter(|&key| cells[key as usize] == cell).map(|key| (Key(key), 2 * key));
        assert_eq!(sorted(piles.of(cell).iter().copied()), Vec::from_iter(expected));
    }
}

fn searches_agree_with_brute_force<V: Vector>(rng: &mut Rng) {
    let space = any_space::<V>(rng, 10.0);
    let radius = V::Real::from_f64([0.0, 0.3, 0.7, 3.0, 40.0][rng.below(5) as usize]);
    let count = [0, 3, 200, 300][rng.below(4) as usize];
    let mut positions = Vec::from_iter((0..count).map(|_| any_position(rng, &space).of::<V>()));
    let mut crowd = Crowd::new(space, radius).unwrap();
    (0..).zip(&positions).for_each(|(key, &position)| crowd.put(Key(key), position, 0));
    for (key, position) in (0..).zip(&mut positions) {
        crowd.relocate(Key(key), position, any_position(rng, &space).of(), key);
    }
    let (mut world, mut neighbours) = (World::new(), Nearest::new(space, radius).unwrap());
    world.spawn_batch((0..count).map(Key)).unwrap();
    let read = |key: Key| (key, positions[key.0 as usize], key.0);
    neighbours.rebuild(&world.query::<Key>().unwrap(), Step(0), read).unwrap();

    for _ in 0..10 {
        let (point, wanted) =
            (any_position(rng, &space).of::<V>(), [0, 1, 7][rng.below(3) as usize]);
        let distance = |key: u64| -> f64 {
            space.offset(point, positions[key as usize]).length_squared().into()
        };
        let mut others = Vec::from_iter(1..count);
        let near = others.iter().copied().filter(|&key| distance(key) <= (radius * radius).into());
        let near = Vec::from_iter(near);
        assert_eq!(sorted(crowd.others(Key(0), point).map(|it| it.data)), near);

        let real = V::Real::from_f64;
        let sums =
            crowd.sum(Key(0), point, move |it| [real(1.0), real(it.data as f64), it.offset[1]]);
        let [count, keys, ways] = sums.map(Into::<f64>::into);
        assert_eq!([count, keys], [near.len() as f64, near.iter().sum::<u64>() as f64]);
        let way = |&key: &u64| space.offset(point, positions[key as usize])[1].into();
        let length: f64 = near.iter().map(|key| way(key).abs()).sum();
        assert!((ways - near.iter().map(way).sum::<f64>()).abs() <= 1e-4 * length);

        others.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        others.truncate(wanted);
        let own = Some(Key(0));
        for found in [crowd.nearest(wanted, own, point), neighbours.nearest(wanted, own, point)] {
            assert_eq!(Vec::from_iter(found.iter().map(|it| it.key.0)), others);
        }
    }
}

#[test]
fn a_crowd_and_the_nearest_agree_with_brute_force() {
    let rng = &mut Rng::new(0, 0, "crowds");
    for _ in 0..24 {
        searches_agree_with_brute_force::<Vec2>(rng);
        searches_agree_with_brute_force::<DVec2>(rng);
        searches_agree_with_brute_force::<DVec3>(rng);
    }
}

#[test]
fn a_crowd_that_gathers_and_leaves_keeps_the_rest() {
    let mut crowd =
        Crowd::new(Space::bounded(Vec2::ZERO, Vec2::splat(10.0)).unwrap(), 1.0).unwrap();
    let keys = |crowd: &Crowd<Vec2>, at| sorted(crowd.near(at).map(|it| it.key.0));
    let mut positions = [Vec2::ONE; 70];
    (0..70).for_each(|key| crowd.put(Key(key), Vec2::ONE, ()));
    for (key, position) in (0..).zip(&mut positions) {
        crowd.relocate(Key(key), position, Vec2::splat(8.0), ());
        assert_eq!(crowd.take(Key(0), Vec2::ONE), None, "a vacant slot has no key");
        assert_eq!(keys(&crowd, Vec2::ONE), Vec::from_iter(key + 1..70));
        assert_eq!(keys(&crowd, *position), Vec::from_iter(0..=key));
    }
}

#[test]
fn a_flock_in_turn_has_the_same_bits_on_the_baseline_and_from_a_checkpoint() {
    #[derive(Component, Clone)]
    struct Bird(DVec2);
    #[derive(Resource, Clone)]
    struct Air(Crowd<DVec2, f64>);

    fn gather(me: Key, bird: &mut Bird, mut air: ResMut<Air>) {
        let pull = air.0.sum(me, bird.0, |it| it.data * it.offset / (1.0 + it.distance_squared));
        let ahead = bird.0 + pull.normalize_or_zero();
        air.0.relocate(me, &mut bird.0, ahead, pull.length());
    }

    let start = || {
        let (mut world, torus) = (World::new(), Space::periodic(DVec2::ZERO, DVec2::splat(20.0)));
        let (mut air, mut rng) = (Crowd::new(torus.unwrap(), 3.0).unwrap(), world.rng("birds"));
        for key in (0..100).map(Key) {
            let position = 20.0 * DVec2::new(rng.uniform(), rng.uniform());
            air.put(key, position, 1.0);
            world.spawn((key, Bird(position))).unwrap();
        }
        world.insert_resource(Air(air));
        world
    };
    let run = |world: &mut World, simd| {
        let mut schedule = Schedule::new().each_in_turn(gather);
        schedule.settings_mut().simd = simd;
        (0..5).for_each(|_| schedule.step(world).unwrap());
        world.state_hash()
    };
    let (mut world, mut file) = (start(), Vec::new());
    assert_eq!(run(&mut world, Simd::Auto), run(&mut start(), Simd::Baseline));
    world.write_checkpoint(&mut file, "").unwrap();
    let mut resumed = Checkpoint::open(Cursor::new(file)).unwrap().restore().unwrap().0;
    assert_eq!(run(&mut resumed, Simd::Auto), run(&mut world, Simd::Auto));
}
