//! Fields, against the heat equation and against plain loops.

use std::f64::consts::{PI, TAU};

use throng::Simd;
use throng::glam::{DVec2, DVec3};
use throng_sim::space::{Deposit, Field};

use crate::*;

#[derive(Resource, Clone)]
struct Scent(Field);

#[derive(Component, Clone)]
struct Amount(f64);

/// Rough values in a box of any shape, whose sides may have just one cell or two.
fn any_field<V: Vector>(rng: &mut Rng) -> Field {
    let cells = [(); 3].map(|()| [1, 2, 3, 7, 40][rng.below(5) as usize]);
    let mut field = Field::new(any_space::<V>(rng, 10.0), &cells[..V::AXES]).unwrap();
    field.values_mut().fill_with(|| rng.uniform());
    field
}

#[test]
fn diffusion_keeps_the_total_and_the_range_and_decay_takes_its_share() {
    let rng = &mut Rng::new(0, 0, "fields");
    for round in 0..40 {
        let mut field =
            if round % 2 == 0 { any_field::<Vec2>(rng) } else { any_field::<DVec3>(rng) };
        let total = field.total();
        field.diffuse(0.01, 0.0).and_then(|()| field.diffuse(0.003, 0.25)).unwrap();
        assert!((field.total() / total - 0.75).abs() < 1e-12, "{:?}", field.size());
        assert!(field.values().iter().all(|value| (0.0..0.75).contains(value)));
    }
}

#[test]
fn a_point_spreads_as_the_heat_equation_says() {
    let space = Space::bounded(DVec2::splat(-20.25), DVec2::splat(20.25)).unwrap();
    let mut field = Field::new(space, &[81, 81]).unwrap();
    *field.at_mut(DVec2::ZERO) = 1.0;
    (0..20).for_each(|_| field.diffuse(0.6, 0.0).unwrap());
    let (mut exact, spread) = (field.clone(), 4.0 * 0.6 * 20.0);
    exact.fill(|at: DVec2| 0.25 * (-at.length_squared() / spread).exp() / (PI * spread));
    let errors =
        field.values().iter().zip(exact.values()).map(|(ours, exact)| (ours - exact).abs());
    assert!(errors.fold(0.0, f64::max) < 0.005 * exact.at(DVec2::ZERO));
}

/// A wave fits a periodic axis, and half of one a bounded axis. Each fades by e^(−D k² t).
#[test]
fn waves_in_three_dimensions_fade_as_the_heat_equation_says() {
    let sides = DVec3::new(10.0, 8.0, 12.0);
    for periodic in [[true, false, true], [false, true, false]] {
        let numbers = DVec3::from(periodic.map(|it| if it { TAU } else { PI })) / sides;
        let phases = DVec3::from(periodic.map(f64::from));
        let wave = |at: DVec3| (numbers * at + phases).map(f64::cos).element_product();
        let space = Space::new(DVec3::ZERO, sides, &periodic).unwrap();
        let mut field = Field::new(space, &[24, 20, 30]).unwrap();
        field.fill(wave);
        let mut exact = field.clone();
        exact.fill(|at| wave(at) * (-0.05 * numbers.length_squared() * 10.0).exp());
        (0..10).for_each(|_| field.diffuse(0.05, 0.0).unwrap());
        assert!(field.values().iter().zip(exact.values()).all(|(a, b)| (a - b).abs() < 0.005));
    }
}

/// One sweep over cells of side 1, from one array into another.
fn plainly_diffused(
    old: &[f64],
    size: &[u32],
    periodic: &[bool],
    rate: f64,
    decay: f64,
) -> Vec<f64> {
    let rates = [0, 1, 2].map(|axis| if size.get(axis) > Some(&1) { rate } else { 0.0 });
    let new = |cell: usize| {
        let (mut value, mut stride) =
            ((1.0 - decay) * (1.0 - 2.0 * rates.iter().sum::<f64>()) * old[cell], 1);
        for ((&count, &wraps), rate) in size.iter().zip(periodic).zip(rates) {
            let (count, at) = (count as usize, cell / stride % count as usize);
            let [a, b] = match wraps {
                true => [(at + count - 1) % count, (at + 1) % count],
                false => [at.saturating_sub(1), (at + 1).min(count - 1)],
            }
            .map(|other| old[cell - at * stride + other * stride]);
            (value, stride) = (value + (1.0 - decay) * rate * (a + b), stride * count);
        }
        value
    };
    (0..old.len()).map(new).collect()
}

#[test]
fn diffusion_has_the_bits_of_a_plain_loop_on_any_threads_and_instructions() {
    let rng = &mut Rng::new(0, 0, "values");
    let small = (1..=27).flat_map(|columns| {
        [vec![columns, 1 + columns % 6], vec![columns, 1 + columns % 4, 1 + columns % 3]]
    });
    for size in small.chain([vec![150, 701], vec![50, 40, 53]]) {
        let periodic = Vec::from_iter(size.iter().map(|_| rng.chance(0.5)));
        let sides =
            DVec3::from_array([0, 1, 2].map(|axis| size.get(axis).map_or(0.0, |&it| it.into())));
        let mut field = match size.len() {
            2 => Field::new(Space::new(DVec2::ZERO, sides.truncate(), &periodic).unwrap(), &size),
            _ => Field::new(Space::new(DVec3::ZERO, sides, &periodic).unwrap(), &size),
        }
        .unwrap();
        field.values_mut().fill_with(|| rng.uniform());
        let expected = plainly_diffused(field.values(), &size, &periodic, 0.13, 0.1);
        for (threads, simd) in [(1, Simd::Baseline), (3, Simd::Auto)] {
            let mut world = World::new();
            world.insert_resource(Scent(field.clone()));
            let mut schedule =
                Schedule::new().system(|mut it: ResMut<Scent>| it.0.diffuse(0.13, 0.1));
            schedule.settings_mut().simd = simd;
            on_threads(threads, || schedule.step(&mut world)).unwrap();
            assert!(
                world.resource::<Scent>().unwrap().0.values() == expected,
                "{size:?} {periodic:?}"
            );
        }
    }
}

#[test]
fn a_slope_is_sampled_exactly_and_a_face_wraps_or_is_flat() {
    let space = Space::new(DVec3::splat(-4.0), DVec3::splat(4.0), &[true, false, false]).unwrap();
    let (mut field, slope) = (Field::new(space, &[8, 16, 32]).unwrap(), DVec3::new(1.0, -2.0, 3.0));
    field.fill(|at: DVec3| at.dot(slope));
    let point = DVec3::new(0.3, -1.7, 2.1);
    assert!((field.sample(point) - point.dot(slope)).abs() < 1e-12);
    assert!(field.gradient(point).abs_diff_eq(slope, 1e-12));
    assert_eq!(field.at(point), DVec3::new(0.5, -1.75, 2.125).dot(slope));
    assert_eq!(field.at(point + 16.0 * DVec3::X), field.at(point));
    // Halfway between the last cell, at 3.5, and the first.
    assert_eq!(field.sample(DVec3::new(4.0, 0.0, 0.0)), 0.0);
    assert_eq!(field.sample(DVec3::new(0.0, 99.0, 0.0)), -2.0 * 3.75);
    assert_eq!(field.gradient(DVec3::new(0.0, -4.0, 0.0)).y, -0.5);
}

fn deposit(position: &Position, amount: &Amount, mut scent: Deposit<Scent>) {
    scent.add(position.of::<DVec2>(), amount.0);
}

fn meadow() -> World {
    let (mut world, space) = (World::new(), Space::periodic(DVec2::ZERO, DVec2::splat(100.0)));
    world.insert_resource(Scent(Field::new(space.unwrap(), &[100, 100]).unwrap()));
    world
}

#[test]
fn deposits_add_up_exactly_in_any_order_and_on_any_threads() {
    let mut rng = Rng::new(0, 0, "deposits");
    let (mut expected, mut all) = (vec![0_i128; 10_000], Vec::new());
    for _ in 0..20_000 {
        let cell = rng.below(300) * 33;
        let amount = i128::from(rng.bits() as i64 >> 11) << rng.below(40);
        expected[cell as usize] += amount;
        all.push((
            Position([(cell % 100) as f64, (cell / 100) as f64, 0.0]),
            Amount(amount as f64),
        ));
    }
    for threads in [1, 3] {
        let mut world = meadow();
        world.spawn_batch(all.iter().cloned().zip((0..).map(Key))).unwrap();
        shuffle_rows(&mut world, threads as u64);
        on_threads(threads, || Schedule::new().each(deposit).step(&mut world)).unwrap();
        let Scent(scent) = world.resource().unwrap();
        assert!(scent.values().iter().copied().eq(expected.iter().map(|&sum| sum as f64)));
    }
}

#[test]
fn a_system_sees_the_deposits_of_earlier_ones_and_not_its_own() {
    let double = |position: &Position, mut scent: Deposit<Scent>| {
        let there = scent.at(position.of::<DVec2>());
        scent.add(position.of::<DVec2>(), there);
    };
    let mut world = meadow();
    world.spawn_batch(vec![(Position([0.0; 3]), Amount(0.5)); 2000]).unwrap();
    Schedule::new().each(deposit).each(double).step(&mut world).unwrap();
    assert_eq!(world.resource::<Scent>().unwrap().0.total(), 1000.0 * 2001.0);
}

#[test]
fn misuse_is_named() {
    #[derive(Resource, Clone)]
    struct Level(f64);

    let mut world = meadow();
    world.insert_resource(Level(0.0));
    let error = Schedule::new().each(|_: Deposit<Level>| {}).prepare(&mut world).unwrap_err();
    assert!(error.to_string().contains("must be `struct Level(Field);`"), "{error}");

    let Scent(field) = world.resource_mut().unwrap();
    for (diffusivity, decay) in [(-1.0, 0.0), (f64::NAN, 0.0), (1e300, 0.0), (0.1, 1.5)] {
        assert!(field.diffuse(diffusivity, decay).is_err());
    }
    assert!(std::panic::catch_unwind(|| field.at(Vec2::NAN)).is_err());
    assert!(std::panic::catch_unwind(|| field.sample(Vec3::ONE)).is_err());
    let space = Space::periodic(Vec2::ZERO, Vec2::ONE).unwrap();
    assert!([&[0, 4][..], &[4], &[1 << 16; 2]].iter().all(|it| Field::new(space, it).is_err()));
}
