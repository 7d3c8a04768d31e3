//! What is kept up move by move, and the k nearest, against brute force.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use throng::Checkpoint;
use throng::glam::{DVec2, DVec3, UVec2};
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
    let count = [0, 3, 200][rng.below(3) as usize];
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
        assert_eq!(sorted(crowd.others(Key(0), point).map(|it| it.data)), Vec::from_iter(near));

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
    for _ in 0..8 {
        searches_agree_with_brute_force::<Vec2>(rng);
        searches_agree_with_brute_force::<DVec2>(rng);
        searches_agree_with_brute_force::<DVec3>(rng);
    }
}
