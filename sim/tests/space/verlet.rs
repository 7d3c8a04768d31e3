//! Verlet lists.

use throng::Simd;
use throng::glam::{DVec2, DVec3};
use throng_sim::Result;
use throng_sim::space::{Anchor, Listed, Rebuild, VerletLists};

use crate::*;

#[derive(Component, Clone)]
struct Charge(u16);

fn particle(key: u64, position: Position) -> (Key, Position, Charge, Anchor) {
    (Key(key), position, Charge(key as u16), Anchor::default())
}

type Particles<'a> = Listed<'a, (&'a Position, &'a Charge)>;

fn assert_misses_no_pair<V: Vector>() {
    let real = V::Real::from_f64;
    let (mut pairs, mut rebuilds) = (0.0, 0);
    for seed in 0..6 {
        let rng = &mut Rng::new(seed, 0, "verlet");
        let space = any_space::<V>(rng, 10.0);
        let mut lists = VerletLists::new(space, real(1.5), real(0.5), Rebuild::WhenNeeded).unwrap();
        let mut world = World::new();
        world.spawn_batch((0..80).map(|key| particle(key, any_position(rng, &space)))).unwrap();
        for step in 1..=15 {
            for position in world.query::<&mut Position>().unwrap() {
                position.0 = position.0.map(|at| at + 0.15 * (rng.uniform() - 0.3));
            }
            if step % 7 == 0 {
                world.despawn(world.find(Key(step)).unwrap()).unwrap();
                world.spawn(particle(100 + step, any_position(rng, &space))).unwrap();
            }
            let mut all = world.query::<Particles>().unwrap();
            lists.update(&mut all, Step(step), |(at, charge)| (at.of(), charge.0)).unwrap();
            rebuilds += u32::from(lists.last_rebuild() == Some(Step(step)));
            for (entity, _, _, (own, _)) in &all {
                let others = all.iter().filter(|other| other.0 != entity).map(|other| other.3);
                let distance = |at: &Position| space.offset(own.of(), at.of()).length_squared();
                let close = others.filter(|(at, _)| distance(at) < real(2.25));
                let expected = close.fold([0.0; 2], |[count, charges], (_, charge)| {
                    [count + 1.0, charges + f64::from(charge.0)]
                });
                let found = lists.sum(entity, |pair| [real(1.0), real(pair.data.into())]);
                assert_eq!(found.map(Into::into), expected, "seed {seed}, step {step}");
                pairs += expected[0];
            }
        }
    }
    assert!(pairs > 5000.0 && (20..45).contains(&rebuilds), "{pairs} pairs, {rebuilds} rebuilds");
}

#[test]
fn lists_miss_no_pair_while_entities_move_come_and_go() {
    assert_misses_no_pair::<Vec2>();
    assert_misses_no_pair::<Vec3>();
    assert_misses_no_pair::<DVec2>();
    assert_misses_no_pair::<DVec3>();
}

#[derive(Resource, Clone)]
struct Springs(VerletLists<DVec3>);

fn list(mut all: Query<Listed<&Position>>, mut springs: ResMut<Springs>, step: Step) -> Result<()> {
    springs.0.update(&mut all, step, |position| (position.of(), ()))
}

#[system]
fn relax(entity: Entity, position: &mut Position, springs: Res<Springs>, mut rng: Rng) {
    let push = springs.0.sum(entity, |pair| pair.offset / (0.3 + pair.distance_squared));
    position.0 = (position.of::<DVec3>() - 0.01 * push + 0.03 * rng.uniform()).into();
}

fn vanish(entity: Entity, key: Key, step: Step, mut commands: Commands) {
    if step.0 == 6 && key.0 == 0 {
        commands.despawn(entity);
    }
}

/// After each step, the state hash and the step of the last rebuild.
fn history(rebuild: Rebuild, vary: impl Fn(&mut Schedule, &mut World)) -> Vec<(u64, u64)> {
    let rng = &mut Rng::new(0, 0, "springs");
    let space = Space::periodic(DVec3::ZERO, DVec3::splat(9.0)).unwrap();
    let mut world = World::new();
    world.spawn_batch((0..1200).map(|key| particle(key, any_position(rng, &space)))).unwrap();
    world.insert_resource(Springs(VerletLists::new(space, 1.2, 0.6, rebuild).unwrap()));
    let mut schedule = Schedule::new().system(list).each(relax).each(vanish);
    let step = |_| {
        vary(&mut schedule, &mut world);
        schedule.step(&mut world).unwrap();
        (world.state_hash(), world.resource::<Springs>().unwrap().0.last_rebuild().unwrap().0)
    };
    (0..9).map(step).collect()
}

#[test]
fn sums_are_the_same_at_any_threads_vector_width_and_order_of_rows() {
    let run = |vary: fn(&mut Schedule, &mut World)| history(Rebuild::WhenNeeded, vary);
    let expected = on_threads(1, || run(|_, _| ()));
    assert_eq!(on_threads(3, || run(|_, _| ())), expected);
    assert_eq!(run(|schedule, _| schedule.settings_mut().simd = Simd::Baseline), expected);
    assert_eq!(run(|_, world| shuffle_rows(world, world.steps())), expected);
    let sort = |_: &mut Schedule, world: &mut World| {
        let cells = world.resource::<Springs>().unwrap().0.cells();
        cells.sort_rows(world, Position::of).unwrap();
    };
    assert_eq!(run(sort), expected);
}

#[test]
fn lists_that_were_lost_are_built_again_exactly() {
    for rebuild in [Rebuild::WhenNeeded, Rebuild::Every(4)] {
        let expected = history(rebuild, |_, _| ());
        assert!((1..).zip(&expected).any(|(step, &(_, rebuilt))| step > rebuilt + 1));
        let lose = |_: &mut Schedule, world: &mut World| {
            world.resource_mut::<Springs>().unwrap().0.release();
        };
        assert_eq!(history(rebuild, lose), expected);
        let lose_and_measure = |schedule: &mut Schedule, world: &mut World| {
            lose(schedule, world);
            let (all, springs) = world.query_and_resource::<Listed<&Position>, Springs>().unwrap();
            springs.0.restore(&all, Step(0), |position| (position.of(), ())).unwrap();
        };
        assert_eq!(history(rebuild, lose_and_measure), expected);
    }
}

#[test]
fn a_fixed_period_rebuilds_at_its_multiples_and_after_a_despawn() {
    let steps = history(Rebuild::Every(4), |_, _| ()).into_iter().map(|(_, rebuilt)| rebuilt);
    assert_eq!(steps.collect::<Vec<_>>(), [1, 1, 1, 4, 4, 4, 7, 8, 8]);
}

#[test]
fn a_position_that_is_not_finite_is_an_error_between_rebuilds_too() {
    let space = Space::periodic(DVec3::ZERO, DVec3::ONE).unwrap();
    let mut world = World::new();
    let entity = world.spawn(particle(5, Position([0.0; 3]))).unwrap();
    world.insert_resource(Springs(VerletLists::new(space, 0.1, 0.1, Rebuild::Every(9)).unwrap()));
    let mut schedule = Schedule::new().system(list);
    schedule.step(&mut world).unwrap();
    world.get_mut::<Position>(entity).unwrap().0[2] = f64::NAN;
    let error = schedule.step(&mut world).unwrap_err().to_string();
    assert!(error.contains("in step 2, the entity with key 5 is at [0, 0, NaN]"), "{error}");
}
