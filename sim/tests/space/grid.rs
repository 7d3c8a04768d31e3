//! Grids, their occupants, and claims.

use std::collections::{BTreeMap, BTreeSet};

use throng::glam::{IVec2, UVec2};
use throng_sim::space::{Claims, Grid, Occupants};

use crate::*;

#[derive(Component, Clone)]
struct Cell(UVec2);

#[test]
fn each_neighbouring_cell_comes_once_on_grids_of_any_size() {
    for shape in 0..64 {
        let size = UVec2::new(1 + shape % 4, 1 + shape / 4 % 4);
        let grid = Grid::new(size, [shape & 16 != 0, shape & 32 != 0]).unwrap();
        for cell in (0..grid.cell_count()).map(|number| grid.cell(number)) {
            let expected = |most_axes: i32| -> Vec<u64> {
                let offsets = (0..9).map(|at| IVec2::new(at % 3, at / 3) - 1);
                let offsets = offsets.filter(|offset| offset.length_squared() <= most_axes);
                let cells = offsets.filter_map(|offset| grid.shifted(cell, offset));
                let numbers = cells.filter(|&other| other != cell).map(|other| grid.number(other));
                numbers.collect::<BTreeSet<_>>().into_iter().collect()
            };
            let sorted = |cells: Vec<UVec2>| {
                let mut numbers: Vec<u64> = cells.into_iter().map(|it| grid.number(it)).collect();
                numbers.sort();
                numbers
            };
            assert_eq!(sorted(grid.around(cell).collect()), expected(2), "{cell} of {grid:?}");
            assert_eq!(sorted(grid.beside(cell).collect()), expected(1), "{cell} of {grid:?}");
        }
    }
    let cylinder = Grid::new(UVec2::splat(5), [true, false]).unwrap();
    assert_eq!(cylinder.shifted(UVec2::ZERO, IVec2::new(-11, 4)), Some(UVec2::new(4, 4)));
    assert_eq!(cylinder.shifted(UVec2::ZERO, IVec2::NEG_Y), None);
}

#[test]
fn a_cell_gives_its_occupants_by_key_however_large_the_grid() {
    for side in [1, 40, u32::MAX] {
        let rng = &mut Rng::new(0, 0, "occupants");
        let mut any_cell = || UVec2::from([(); 2].map(|()| side - 1 - rng.below(40) as u32 % side));
        let cells: Vec<UVec2> = (0..9000).map(|_| any_cell()).collect();
        let mut world = World::new();
        world.spawn_batch((0..).zip(&cells).map(|(key, &cell)| (Key(key), Cell(cell)))).unwrap();
        shuffle_rows(&mut world, 0);
        let mut occupants = Occupants::new(Grid::new(UVec2::splat(side), [false; 2]).unwrap());
        let all = world.query::<(Key, &Cell)>().unwrap();
        occupants.rebuild(&all, Step(1), |(key, cell)| (key, cell.0, key.0 + 1)).unwrap();
        for cell in (0..30).map(|_| any_cell()).chain([UVec2::ZERO, UVec2::splat(side)]) {
            let expected = (0..).zip(&cells).filter(|&(_, &other)| other == cell);
            assert!(occupants.of(cell).eq(expected.map(|(key, _)| (Key(key), key + 1))), "{cell}");
        }
    }
}

#[test]
fn a_cell_outside_the_grid_is_an_error_that_names_the_entity_and_the_step() {
    let mut world = World::new();
    world.spawn((Key(3), Cell(UVec2::new(0, 2)))).unwrap();
    let mut occupants = Occupants::new(Grid::new(UVec2::splat(2), [true; 2]).unwrap());
    let all = world.query::<(Key, &Cell)>().unwrap();
    let error = occupants.rebuild(&all, Step(4), |(key, cell)| (key, cell.0, ())).unwrap_err();
    assert_eq!(
        error.to_string(),
        "in step 4, the entity with key 3 is at [0, 2], which is outside the grid"
    );
}

fn settle(world: &mut World, step: u64, prize: impl Fn(u64) -> Option<u64> + Sync) -> Claims {
    let mut claims = Claims::default();
    let (all, rng) = (world.query::<Key>().unwrap(), Rng::new(0, step, "lots"));
    claims.settle(&all, &rng, |key| Some((key, prize(key.0)?)));
    claims
}

/// With 3,000 draws among 3, the standard deviation of a count is 26.
fn assert_fair(winners: impl Iterator<Item = u64>) {
    let mut wins = BTreeMap::new();
    winners.for_each(|winner| *wins.entry(winner).or_insert(0) += 1);
    assert!(wins.len() == 3 && wins.values().all(|wins| (900..1100).contains(wins)), "{wins:?}");
}

#[test]
fn claims_favour_no_key_from_step_to_step_or_from_prize_to_prize() {
    let mut world = World::new();
    world.spawn_batch([0, 1, u64::MAX].map(Key)).unwrap();
    assert_fair((0..3000).map(|step| settle(&mut world, step, |_| Some(9)).winner(9).unwrap().0));

    let mut world = World::new();
    world.spawn_batch((0..9000).map(Key)).unwrap();
    let claims = settle(&mut world, 0, |key| Some(key / 3));
    assert_fair((0..3000).map(|prize| claims.winner(prize).unwrap().0 % 3));
}

#[test]
fn each_prize_ranks_just_its_claimants_whatever_the_rows_and_threads() {
    let mut world = World::new();
    world.spawn_batch((0..12_000).map(Key)).unwrap();
    let rankings = |world: &mut World, threads| {
        let prize = |key| (key % 4 != 0).then_some(u64::MAX - key / 4);
        let claims = on_threads(threads, || settle(world, 1, prize));
        let ranking = |prize| claims.ranking(u64::MAX - prize).map(|key| key.0).collect();
        assert_eq!(claims.winner(0), None);
        (0..3000).map(ranking).collect::<Vec<Vec<u64>>>()
    };
    let expected = rankings(&mut world, 1);
    for (prize, ranking) in (0..).zip(&expected) {
        assert!(ranking.len() == 3 && (1..4).all(|nth| ranking.contains(&(4 * prize + nth))));
    }
    shuffle_rows(&mut world, 0);
    assert!(rankings(&mut world, 3) == expected);
    assert_eq!(settle(&mut world, 1, |_| None).winner(0), None);
}

/// Some prizes have one claimant, some a few and one thousands, and many share a bit with another.
#[test]
fn the_claimants_of_any_prize_are_ranked_by_their_lots() {
    let mut world = World::new();
    world.spawn_batch((0..20_000).map(Key)).unwrap();
    let draw = |number: u64| Rng::new(0, 0, "prizes").fork(number);
    let prize = |key: u64| if key < 5000 { 7 } else { draw(draw(key).below(9000)).bits() };
    let mut expected: BTreeMap<u64, Vec<Key>> = BTreeMap::new();
    (0..20_000).for_each(|key| expected.entry(prize(key)).or_default().push(Key(key)));
    let claims = on_threads(2, || settle(&mut world, 1, |key| Some(prize(key))));
    for (prize, mut keys) in expected {
        keys.sort_by_cached_key(|key| Rng::new(0, 1, "lots").fork(prize).fork(key.0).bits());
        assert!(claims.ranking(prize).eq(keys), "prize {prize}");
    }
    assert!((9000..18_000).all(|unclaimed| claims.winner(draw(unclaimed).bits()).is_none()));
}

/// One thread's tasks then each read more than is grouped at a time.
#[test]
fn each_cell_of_a_large_population_has_its_own_occupants_in_order() {
    let (mut world, grid) = (World::new(), Grid::new(UVec2::splat(200), [true; 2]).unwrap());
    world.spawn_batch((0..80_000).map(Key)).unwrap();
    shuffle_rows(&mut world, 0);
    let mut occupants = Occupants::new(grid);
    let place = |key: Key| (key, grid.cell(key.0 % 40_000), ());
    on_threads(1, || occupants.rebuild(&world.query::<Key>().unwrap(), Step(1), place)).unwrap();
    for cell in 0..40_000 {
        assert!(occupants.of(grid.cell(cell)).eq([(Key(cell), ()), (Key(cell + 40_000), ())]));
    }
}

#[test]
fn a_random_step_and_a_random_occupant_favour_no_choice() {
    let (grid, rng) = (Grid::new(UVec2::splat(3), [false; 2]).unwrap(), &mut Rng::new(0, 0, "any"));
    assert_fair((0..3000).map(|_| grid.number(grid.random_step(UVec2::ZERO, rng))));
    let reached = (0..200).map(|_| grid.number(grid.random_step(UVec2::ONE, rng)));
    assert_eq!(reached.collect::<BTreeSet<_>>(), [0, 1, 2, 3, 5, 6, 7, 8].into());

    let mut world = World::new();
    world.spawn_batch([0, 1, 2].map(Key)).unwrap();
    let mut occupants = Occupants::new(grid);
    occupants
        .rebuild(&world.query::<Key>().unwrap(), Step(1), |key| (key, UVec2::ONE, ()))
        .unwrap();
    assert_fair((0..3000).map(|_| occupants.any_of(UVec2::ONE, rng).unwrap().0.0));
    assert_eq!(occupants.any_of(UVec2::ZERO, rng), None);
}
