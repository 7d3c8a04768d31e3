//! Radius search.

use throng::glam::{DVec2, DVec3};
use throng_sim::Result;
use throng_sim::space::Neighbours;

use crate::*;

fn world_of(positions: impl IntoIterator<Item = Position>) -> World {
    let mut world = World::new();
    world.spawn_batch((0..).map(Key).zip(positions)).unwrap();
    world
}

fn search<V: Vector>(world: &mut World, space: Space<V>, radius: f64) -> Result<Neighbours<V>> {
    let mut search = Neighbours::new(space, V::Real::from_f64(radius))?;
    let all = world.query::<(Key, &Position)>()?;
    search.rebuild(&all, Step(7), |(key, position)| (key, position.of(), ()))?;
    Ok(search)
}

fn keys_near<V: Vector>(search: &Neighbours<V>, position: Position) -> Vec<u64> {
    search.near(position.of()).map(|found| found.key.0).collect()
}

/// Clusters, duplicates, and pairs as nearly one radius apart as rounding allows.
fn awkward_positions<V: Vector>(rng: &mut Rng, space: &Space<V>, radius: f64) -> Vec<Position> {
    let mut positions = vec![any_position(rng, space)];
    for _ in 0..rng.below(120) {
        let mut near = positions[rng.below(positions.len() as u64) as usize];
        match rng.below(8) {
            0 => {}
            1..=3 => near.0[rng.below(3) as usize] += [radius, -radius][rng.below(2) as usize],
            4 | 5 => near.0 = near.0.map(|at| at + radius * (2.0 * rng.uniform() - 1.0)),
            _ => near = any_position(rng, space),
        }
        positions.push(near);
    }
    positions
}

fn assert_equals_brute_force<V: Vector + PartialEq>() {
    let mut pairs = 0;
    for seed in 0..150 {
        let rng = &mut Rng::new(seed, 0, "search");
        let scale = [1e-3, 1.0, 100.0, 1e9][rng.below(4) as usize];
        let space = any_space::<V>(rng, scale);
        let whole_cells = space.sides()[1].into() / (1 + rng.below(8)) as f64;
        let radii = [0.0, 1e-9, 1e-4, 0.03, 0.1, 0.2, 0.4, 3.0].map(|share| share * scale);
        let radius = radii.get(rng.below(11) as usize).copied().unwrap_or(whole_cells);
        let positions = awkward_positions(rng, &space, radius);
        let search = search(&mut world_of(positions.clone()), space, radius).unwrap();

        let limit = V::Real::from_f64(radius) * V::Real::from_f64(radius);
        for point in positions.iter().chain([&any_position(rng, &space)]).map(Position::of) {
            let all = (0..).zip(&positions).map(|(key, it)| (key, space.offset(point, it.of())));
            let expected: Vec<_> = all.filter(|(_, way)| way.length_squared() <= limit).collect();
            let mut found: Vec<_> = search.near(point).map(|it| (it.key.0, it.offset)).collect();
            found.sort_by_key(|&(key, _)| key);
            assert_eq!(found, expected, "seed {seed}, at {point} in {space:?}, radius {radius}");
            pairs += found.len();
        }
    }
    assert!(pairs > 50_000, "{pairs}");
}

#[test]
fn search_equals_brute_force_in_2d_f32() {
    assert_equals_brute_force::<Vec2>();
}

#[test]
fn search_equals_brute_force_in_3d_f32() {
    assert_equals_brute_force::<Vec3>();
}

#[test]
fn search_equals_brute_force_in_2d_f64() {
    assert_equals_brute_force::<DVec2>();
}

#[test]
fn search_equals_brute_force_in_3d_f64() {
    assert_equals_brute_force::<DVec3>();
}

#[test]
fn an_offset_is_the_shortest_among_all_images() {
    let rng = &mut Rng::new(0, 0, "images");
    for _ in 0..2000 {
        let space = any_space::<DVec3>(rng, 10.0);
        let [from, to] = [(); 2].map(|()| any_position(rng, &space).of::<DVec3>());
        let offset = space.offset(from, to);
        assert_eq!(offset, -space.offset(to, from));
        for axis in 0..3 {
            let period = if space.is_periodic(axis) { space.sides()[axis] } else { 0.0 };
            let images = (-6..=6).map(|image| (to - from)[axis] + f64::from(image) * period);
            let shortest = images.min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap();
            assert!((offset[axis] - shortest).abs() < 1e-12, "{from} to {to} in {space:?}");
        }
    }
}

#[test]
fn order_depends_on_no_row_thread_or_other_entity() {
    let rng = &mut Rng::new(0, 0, "order");
    let space = Space::periodic(DVec2::ZERO, DVec2::splat(100.0)).unwrap();
    let positions: Vec<_> = (0..20_000).map(|_| any_position(rng, &space)).collect();
    let mut world = world_of(positions.clone());
    let lists = |world: &mut World, threads| {
        let search = on_threads(threads, || search(world, space, 2.0)).unwrap();
        positions[..200].iter().map(|&at| keys_near(&search, at)).collect::<Vec<_>>()
    };
    let mut expected = lists(&mut world, 1);
    for (list, point) in expected.iter().zip(&positions).take(20) {
        let is_near = |it: &&Position| space.offset(point.of(), it.of()).length_squared() <= 4.0;
        assert_eq!(list.len(), positions.iter().filter(is_near).count());
    }
    for threads in [2, 3, 8] {
        shuffle_rows(&mut world, threads as u64);
        assert!(lists(&mut world, threads) == expected, "{threads} threads");
    }

    for key in (0..20_000).filter(|key| key % 5 != 0) {
        world.despawn(world.find(Key(key)).unwrap()).unwrap();
    }
    expected.iter_mut().for_each(|list| list.retain(|key| key % 5 == 0));
    assert!(lists(&mut world, 2) == expected);
}

/// The distance of each pair of agents on a line through a torus, along either axis.
fn distances(side: f64, radius: f64, coordinates: &[f64]) -> Vec<f64> {
    let space = Space::periodic(DVec2::ZERO, DVec2::splat(side)).unwrap();
    let [along_x, along_y] = [DVec3::X, DVec3::Y].map(|axis| {
        let positions = coordinates.iter().map(|&at| Position((axis * at).into()));
        let search = search(&mut world_of(positions.clone()), space, radius).unwrap();
        let around = |(key, position): (Key, Position)| {
            let later = search.others(key, position.of()).filter(move |other| other.key > key);
            later.map(|other| other.distance_squared.sqrt())
        };
        let mut distances: Vec<f64> = (0..).map(Key).zip(positions).flat_map(around).collect();
        distances.sort_by(f64::total_cmp);
        distances
    });
    assert!(along_x == along_y);
    along_x
}

#[test]
fn a_radius_as_large_as_the_torus_finds_each_neighbour_once() {
    assert_eq!(distances(100.0, 100.0, &[10.0, 20.0, 90.0]), [10.0, 20.0, 30.0]);
}

#[test]
fn neighbours_are_found_across_a_side_that_is_no_multiple_of_the_radius() {
    assert_eq!(distances(105.0, 10.0, &[99.0, 1.0]), [7.0]);
    assert!(matches!(distances(1.0, 0.05, &[0.01, 0.99])[..], [it] if (it - 0.02).abs() < 1e-12));
}

#[test]
fn positions_that_round_onto_the_face_are_neighbours() {
    assert_eq!(distances(10.0, 1.0, &[-5e-17, 0.0, 10.0, 0.5]), [0.0, 0.0, 0.0, 0.5, 0.5, 0.5]);
}

#[test]
fn a_position_outside_the_torus_stands_for_its_image() {
    let found = distances(31.298, 1.0, &[31.496, 0.5]);
    assert!(matches!(found[..], [it] if (it - 0.302).abs() < 1e-12), "{found:?}");
}

#[test]
fn a_thousand_agents_at_one_point_make_every_pair() {
    assert_eq!(distances(10.0, 1.0, &[3.0; 1000]).len(), 499_500);
}

/// A directory with a bucket for each of its 10¹⁸ cells could not be allocated.
#[test]
fn two_agents_in_a_vast_box_take_little_memory() {
    assert_eq!(distances(1e9, 1.0, &[0.25, 1e9 - 0.25]), [0.5]);
}

#[test]
fn a_position_that_is_not_finite_is_an_error_that_names_the_entity_and_the_step() {
    for (bad, periodic) in [(f64::NAN, true), (f64::INFINITY, true), (f64::NEG_INFINITY, false)] {
        let space = Space::new(Vec2::ZERO, Vec2::ONE, &[periodic; 2]).unwrap();
        let mut world = world_of([0.5, 0.5, bad, bad].map(|y| Position([0.0, y, 0.0])));
        shuffle_rows(&mut world, 1);
        assert_eq!(
            search(&mut world, space, 0.1).err().unwrap().to_string(),
            format!("in step 7, the entity with key 2 is at [0, {bad}], which is not finite")
        );
        let mut world = World::new();
        let entity = world.spawn(Position([bad; 3])).unwrap();
        let error = search(&mut world, space, 0.1).err().unwrap().to_string();
        assert!(error.starts_with(&format!("in step 7, entity {entity} is at")), "{error}");
    }
}

#[test]
fn no_search_after_a_despawn_returns_the_agent() {
    #[derive(Resource, Clone)]
    struct Crowd(Neighbours<Vec2>);
    #[derive(Resource, Clone)]
    struct Found(Vec<Vec<u64>>);

    fn look(all: Query<(Key, &Position)>, mut crowd: ResMut<Crowd>, step: Step) -> Result<()> {
        crowd.0.rebuild(&all, step, |(key, position)| (key, position.of(), ()))
    }
    fn leave(entity: Entity, key: Key, step: Step, mut commands: Commands) {
        if key.0 + 1 == step.0 {
            commands.despawn(entity);
        }
    }
    fn watch(crowd: Res<Crowd>, mut found: ResMut<Found>) {
        found.0.push(keys_near(&crowd.0, Position([0.0; 3])));
    }

    let mut world = world_of([Position([0.0; 3]); 2]);
    let space = Space::periodic(Vec2::ZERO, Vec2::ONE).unwrap();
    world.insert_resource(Crowd(Neighbours::new(space, 0.1).unwrap()));
    world.insert_resource(Found(Vec::new()));
    let mut schedule = Schedule::new().system(look).each(leave).system(watch);
    (0..3).for_each(|_| schedule.step(&mut world).unwrap());
    assert_eq!(world.resource::<Found>().unwrap().0, [vec![0, 1], vec![1], vec![]]);
}

#[test]
fn boxes_and_radii_that_mean_nothing_are_refused() {
    for high in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(Space::periodic(Vec2::ZERO, Vec2::new(1.0, high)).is_err());
    }
    assert!(Space::new(Vec3::ZERO, Vec3::ONE, &[true; 2]).is_err());
    let space = Space::bounded(Vec2::ZERO, Vec2::ONE).unwrap();
    for radius in [-1.0, f32::NAN, f32::MAX] {
        assert!(Neighbours::<Vec2>::new(space, radius).is_err());
    }
}
