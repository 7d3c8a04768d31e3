//! A checkpoint or a snapshot holds all that decides the future.

use crate::*;

#[derive(Resource, Clone, Default)]
struct Tally {
    changed: u64,
    removed: u64,
    sum: f32,
}

fn wander(
    entity: Entity,
    position: &mut Position,
    mut rng: Rng,
    mut hits: Sender<Hit>,
    mut commands: Commands,
) {
    position.0.x += rng.between(-1.0, 1.0);
    match rng.below(40) {
        0 => commands.despawn(entity),
        1 => drop(commands.spawn((position.clone(), Health::default(), Follows(entity)))),
        2 => commands.insert(entity, Marker),
        3..9 => hits.send(entity, Hit(rng.between(0.0, 1.0))),
        _ => {}
    }
}

fn suffer(hit: On<Hit>, health: &mut Health) {
    health.points -= hit.0;
}

fn count(
    changed: Query<&Health, Changed<Health>>,
    removed: Removed<Health>,
    mut runs: Local<u64>,
    mut tally: ResMut<Tally>,
) {
    *runs += 1;
    tally.changed += *runs * changed.iter().count() as u64;
    tally.removed += removed.count() as u64;
    tally.sum = changed.iter().fold(tally.sum, |sum, health| 0.9 * sum + health.points);
}

/// Events wait for their handler, and changes for their reader, across steps.
pub(crate) fn schedule() -> Schedule {
    Schedule::new().on(suffer).every(3).each(wander).system(count).every(7)
}

pub(crate) fn start(entities: usize) -> World {
    let mut world = world_with_diary();
    world.insert_resource(Tally::default());
    world.spawn_batch((0..entities).map(|_| Health::default())).unwrap();
    world
}

pub(crate) fn run(mut world: World, steps: u64, threads: usize) -> World {
    let (pool, mut schedule) =
        (rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), schedule());
    schedule.settings_mut().inline_small_steps = false;
    pool.install(|| (0..steps).for_each(|_| schedule.step(&mut world).unwrap()));
    world
}

/// The same world, by way of a checkpoint and of a snapshot.
fn copies(world: &World) -> [World; 2] {
    let (mut snapshot, mut other) = (start(3).snapshot().unwrap(), start(5));
    world.snapshot_into(&mut snapshot).unwrap();
    other.restore(&snapshot).unwrap();
    other.validate();
    [restore(&checkpoint(world)).unwrap().0, other]
}

#[test]
fn a_run_that_is_restored_half_way_at_another_thread_count_ends_the_same() {
    let (whole, half) = (run(start(2500), 100, 1), run(start(2500), 50, 2));
    let [from_checkpoint, from_snapshot] = copies(&half);
    for (world, threads) in [(from_checkpoint, 3), (from_snapshot, 1), (half, 2)] {
        let world = run(world, 50, threads);
        assert_eq!(
            (world.first_difference(&whole), world.state_hash()),
            (None, whole.state_hash())
        );
    }
}

#[test]
fn tables_of_many_groups_come_back_in_their_order() {
    let mut world = World::new();
    let early = world.spawn((Marker, Position::default())).unwrap();
    world.despawn(early).unwrap();
    world
        .spawn_batch((0..40_000).map(|row| Position(Vec3::splat(1.0 / (1 + row) as f32))))
        .unwrap();
    let [a, b] = copies(&world);
    let sums = [world, a, b].map(|mut world| {
        world.spawn((Marker, Position(Vec3::splat(1e4)))).unwrap();
        world.query::<&Position>().unwrap().iter().map(|it| it.0.x).sum::<f32>().to_bits()
    });
    assert_eq!(sums, [sums[0]; 3]);
}

#[test]
fn both_worlds_go_on_to_give_the_same_ids() {
    let mut world = start(10);
    let all = Vec::from_iter(world.entities());
    [7, 2, 9].into_iter().for_each(|it| world.despawn(all[it]).unwrap());
    let [a, b] = copies(&world);
    let ids = [world, a, b].map(|mut world| format!("{:?}", world.spawn_batch([(); 4]).unwrap()));
    assert_eq!(ids, ["[2v2, 7v2, 9v2, 10v1]"; 3]);
}

#[test]
fn run_time_fields_and_disposals_stay_and_no_hook_fires() {
    let (mut world, entities) = load(
        "Entities: [{Entity: 1, Health: {points: 30}, Witness: {label: w}, Marker: {}}, {Entity: 2}]",
    );
    let [knight, doomed] = entities[..] else { panic!("two entities") };
    world.get_mut::<Health>(knight).unwrap().points = 5.0;
    world.dispose(doomed).unwrap();
    world.dispose_component::<Marker>(knight).unwrap();
    diary(&mut world);
    let [a, b] = copies(&world);
    for mut world in [world, a, b] {
        assert_eq!(
            (diary(&mut world).len(), world.get(knight)),
            (0, Some(&Health { points: 5.0, max_points: 30.0 }))
        );
        Schedule::new().step(&mut world).unwrap();
        assert!(!world.contains(doomed) && !world.has::<Marker>(knight));
        world.set_enabled(knight, false).unwrap();
        assert_eq!(diary(&mut world), ["w deactivated"]);
    }
}

#[test]
fn a_new_seed_branches_the_run_repeatably() {
    let file = checkpoint(&run(start(100), 5, 1));
    let [a, again, b] = [1, 1, 2].map(|seed| {
        let mut world = restore(&file).unwrap().0;
        world.set_seed(seed);
        run(world, 5, 1).state_hash()
    });
    assert!(a == again && a != b);
}

#[test]
fn systems_of_one_name_keep_their_own_state_in_whatever_order_they_come_back() {
    fn tick<const BY: u64>(mut total: Local<u64>, mut diary: ResMut<Diary>) {
        *total += BY;
        diary.0.push(total.to_string());
    }
    let schedules = || {
        [
            Schedule::new().system(tick::<1>).named("tick"),
            Schedule::new().system(tick::<10>).named("tick"),
        ]
    };
    let mut world = world_with_diary();
    schedules().iter_mut().for_each(|schedule| schedule.step(&mut world).unwrap());
    for mut world in copies(&copies(&world)[0]) {
        schedules().iter_mut().rev().for_each(|schedule| schedule.step(&mut world).unwrap());
        assert_eq!(diary(&mut world), ["1", "10", "20", "2"]);
    }
}

#[test]
fn zero_sized_and_aligned_components_come_back_aligned() {
    #[derive(Component, Clone)]
    #[repr(align(256))]
    struct Aligned(u8);

    let mut world = World::new();
    world.spawn_batch((0..20).map(|it| (Aligned(it), Marker))).unwrap();
    for mut world in copies(&world) {
        let found = world.query::<(&Aligned, &Marker)>().unwrap();
        assert!(
            found
                .iter()
                .map(|(it, _)| (it.0, std::ptr::from_ref(it).addr() % 256))
                .eq((0..20).map(|it| (it, 0)))
        );
    }
}

#[test]
fn a_world_cannot_be_saved_in_the_middle_of_a_step() {
    let error = Schedule::new()
        .exclusive(|world: &mut World| world.snapshot().map(drop))
        .step(&mut World::new());
    assert!(error.unwrap_err().to_string().contains("cannot be saved from inside a step"));
}

fn refusal(file: &[u8]) -> String {
    restore(file).map(drop).unwrap_err().to_string()
}

#[test]
fn every_cut_and_every_flipped_bit_is_named() {
    let file = checkpoint(&run(start(4), 8, 1));
    for at in 1..file.len() {
        assert!(refusal(&file[..at]).contains("is truncated"), "cut at {at}");
        let mut flipped = file.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(refusal(&flipped).contains("damaged"), "flipped at {at}");
    }
    assert_eq!(refusal(b""), "the file is empty");
    assert!(refusal(b"Entities: []").starts_with("the file is not a Throng checkpoint"));
    assert!(refusal(&[&file[..], b"\n"].concat()).ends_with("1 bytes follow its end"));
    assert!(
        refusal(&[&file[..8], &3u64.to_le_bytes(), &(!3u64).to_le_bytes()].concat())
            .contains("the newer format 3")
    );
}

#[test]
fn no_forged_checkpoint_causes_a_panic_or_an_invalid_world() {
    let (file, rng) =
        (include_bytes!("../fixtures/format-1.checkpoint"), &mut Rng::new(0, 0, "forgeries"));
    let mut opened = 0;
    for _ in
        0..std::env::var("THRONG_CASES").map_or(1500, |cases| 50 * cases.parse::<u64>().unwrap())
    {
        let target = if rng.chance(0.7) { 1 + rng.below(2) } else { rng.below(20) };
        let forged = forge(file, |number, payload| {
            if number as u64 == target && !payload.is_empty() {
                let at = rng.below(payload.len() as u64) as usize;
                payload[at] = [0, 1, 2, 0x7f, 0xff, payload[at] ^ 1][rng.below(6) as usize];
            }
        });
        if let Ok((mut world, _)) = restore(&forged) {
            opened += 1;
            let _ = (schedule().step(&mut world), world.save_scene(None), world.snapshot());
            world.validate();
        }
    }
    assert!(opened > 100);
}

#[test]
fn two_systems_cannot_come_back_under_one_name_and_so_share_a_local() {
    let tick = |mut ticks: Local<u64>| *ticks += 1;
    let mut world = World::new();
    let mut schedule = Schedule::new().system(tick).named("tick").system(tick).named("tock");
    schedule.step(&mut world).unwrap();
    // Each system is listed by the name that it was given, and then by the one that it has.
    let forged = forge(&checkpoint(&world), |_, payload| {
        let mut places = (0..payload.len()).filter(|&at| payload[at..].starts_with(b"tock"));
        if let Some(at) = places.nth(1) {
            payload[at + 1] = b'i';
        }
    });
    assert!(refusal(&forged).ends_with("its systems are inconsistent"));
}
