//! No result depends on threads, fusion, vector instructions or the order of rows.

use throng::Simd;

use crate::*;

#[derive(Component, Clone)]
#[component(listens(Gift))]
struct Energy(f32);

#[derive(Event)]
struct Gift(f32);

#[derive(Resource, Clone)]
struct Total(f64);

impl From<f64> for Total {
    fn from(total: f64) -> Self {
        Self(total)
    }
}

#[system(avx512)]
fn metabolise(energy: &mut Energy, total: Res<Total>) {
    energy.0 = (energy.0 * 1.01 + total.0 as f32 * 1e-6).sqrt();
}

#[system]
fn give(energy: &Energy, mut rng: Rng, mut gifts: Sender<Gift>) {
    gifts.send(Key(rng.below(3000)), Gift(energy.0 * rng.between(0.0, 9.0)));
}

fn receive(gift: On<Gift>, energy: &mut Energy, mut rng: Rng) {
    energy.0 = energy.0 * rng.between(0.5, 1.0) + gift.0;
}

#[system(avx512)]
fn breed(energy: &Energy, mut rng: Rng, mut commands: Commands) {
    if rng.chance(0.05) {
        commands.spawn(Energy(energy.0 / 3.0));
    }
}

fn cull(all: Query<(Entity, Key), With<Energy>>, rng: Rng, mut commands: Commands) {
    all.iter()
        .filter(|(_, key)| rng.fork(key.0).chance(0.05))
        .for_each(|(it, _)| commands.despawn(it));
}

fn weigh(energy: &Energy, mut total: Sum<Total>) {
    total += f64::from(energy.0) * f64::from(energy.0) / 7.0;
}

fn shuffle_rows(world: &mut World) {
    let mut rng = world.rng("shuffle");
    let mut entities: Vec<Entity> = world.query::<Entity>().unwrap().into_iter().collect();
    entities.sort_by_cached_key(|_| rng.bits());
    entities.iter().for_each(|&entity| world.insert(entity, Marker).unwrap());
    entities.iter().for_each(|&entity| world.remove::<Marker>(entity).unwrap());
}

/// After each step: the state hash, the sum and every id with its key.
type History = Vec<(u64, f64, Vec<(Entity, Key)>)>;

fn history(seed: u64, threads: usize, vary: fn(&mut Schedule, &mut World)) -> History {
    let mut world = World::with_seed(seed);
    world.insert_resource(Total(0.0));
    world.spawn_batch((0..3000).map(|key| (Key(key), Energy(key as f32)))).unwrap();
    world.spawn_batch((0..2000).map(|_| Energy(1.0))).unwrap();
    let mut schedule = Schedule::new()
        .each(metabolise)
        .each(give)
        .each(breed)
        .on(receive)
        .each(weigh)
        .system(cull);
    schedule.settings_mut().inline_small_steps = false;
    let step = |_| {
        vary(&mut schedule, &mut world);
        schedule.step(&mut world).unwrap();
        let mut ids: Vec<_> = world.query::<(Entity, Key)>().unwrap().into_iter().collect();
        ids.sort();
        (world.state_hash(), world.resource::<Total>().unwrap().0, ids)
    };
    on_threads(threads, || (0..5).map(step).collect())
}

#[test]
fn births_deaths_events_and_sums_are_the_same_at_any_thread_count() {
    let expected = history(1, 1, |_, _| ());
    assert!(expected.iter().all(|(_, total, _)| total.is_finite()));
    for threads in [2, 3, 8] {
        assert!(history(1, threads, |_, _| ()) == expected, "{threads} threads");
    }
    assert_ne!(history(2, 1, |_, _| ())[0].0, expected[0].0);
}

#[test]
fn fusion_and_vector_instructions_change_nothing() {
    let expected = history(1, 2, |_, _| ());
    assert!(history(1, 2, |schedule, _| schedule.settings_mut().fuse = false) == expected);
    assert!(history(1, 2, |schedule, _| schedule.settings_mut().simd = Simd::Baseline) == expected);
}

#[test]
fn shuffling_rows_between_steps_changes_nothing() {
    assert!(history(1, 2, |_, world| shuffle_rows(world)) == history(1, 2, |_, _| ()));
}

#[test]
fn a_systems_draws_follow_from_seed_step_name_and_key() {
    let mut world = World::with_seed(5);
    let entity = world.spawn((Key(8), A(0))).unwrap();
    let draw = |a: &mut A, mut rng: Rng| a.0 = rng.bits();
    run(&mut Schedule::new().each(draw).named("other").each(draw).named("draw"), &mut world, 3);
    assert_eq!(world.get(entity), Some(&A(Rng::new(5, 3, "draw").fork(8).bits())));
}

fn hash_after(build: impl FnOnce(&mut World) -> throng::Result<Entity>) -> u64 {
    let mut world = World::new();
    build(&mut world).unwrap();
    world.state_hash()
}

#[test]
fn the_hash_sees_values_names_keys_switches_and_resources() {
    let changes: [fn(&mut World, Entity) -> throng::Result<()>; 8] = [
        |_, _| Ok(()),
        |world, entity| world.insert(entity, A(2)),
        |world, entity| world.replace::<A>(entity, B(1)),
        |world, entity| world.insert(entity, Key(1)),
        |world, entity| world.set_enabled(entity, false),
        |world, entity| world.set_component_enabled::<A>(entity, false),
        |world, entity| world.set_muted::<Ping>(entity, true),
        |world, _| {
            world.insert_resource(Total(0.0));
            Ok(())
        },
    ];
    let hashes = changes.map(|change| {
        hash_after(|world| {
            let entity = world.spawn((A(1), Heard::default()))?;
            change(world, entity).map(|()| entity)
        })
    });
    assert_eq!(std::collections::BTreeSet::from(hashes).len(), hashes.len());
}

#[test]
fn the_hash_ignores_ids_of_keyed_entities_caches_and_the_kind_of_nan() {
    #[derive(Component, Clone)]
    struct Link(
        Entity,
        f32,
        #[field(cache)]
        #[expect(dead_code)]
        u8,
    );

    let first = hash_after(|world| {
        let target = world.spawn((Key(1), A(1), B(2)))?;
        world.spawn((Key(2), Link(target, f32::NAN, 0)))
    });
    let second = hash_after(|world| {
        let (source, target) = (world.spawn(Key(2))?, world.spawn((B(2), A(1), Key(1)))?);
        world.insert(source, Link(target, -f32::from_bits(0x7fc0_0001), 1)).map(|()| source)
    });
    assert_eq!(first, second);
}

/// Stored hashes are compared across machines and versions, so a change here is a change of format.
#[test]
fn a_known_run_has_a_known_hash() {
    assert_eq!(format!("{:016x}", history(1, 2, |_, _| ())[4].0), "04c04d4b9ec6bf89");
}
