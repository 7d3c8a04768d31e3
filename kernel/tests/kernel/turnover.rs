//! Many births and deaths give what the same commands give one by one: the same ids, keys, order of
//! rows, flags and removals.

use std::sync::Mutex;

use throng::{Error, Iter};

use crate::*;

/// It listens, and is as wide as no usual type.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(listens(Ping))]
struct Ear([u8; 5]);

/// What the systems have seen, in order.
#[derive(Resource, Clone, Default, PartialEq)]
struct Log(Vec<(Entity, u64)>);

#[derive(Clone, Copy, Debug)]
struct Case {
    seed: u64,
    births: f64,
    deaths: f64,
    /// How often an entity may issue a death and a birth, and the chance that a death is its own.
    tries: (u64, f64),
    /// Whether a command that does nothing is added, which rules a batch out.
    one_by_one: bool,
}

fn populate(case: Case) -> World {
    let mut world = World::with_seed(case.seed);
    world.insert_resource(Log::default());
    world.spawn_batch((0..1500).map(|n| (Key(n), A(n), Ear([n as u8; 5])))).unwrap();
    world.spawn_batch((0..1500).map(|n| (Key(n << 40 | 1 << 20), A(n), B(n)))).unwrap();
    let unkeyed = world.spawn_batch((0..2100).map(A)).unwrap().to_vec();
    if case.deaths == 0.0 {
        // The first step's newborn fill these slots, and need fresh ones too.
        unkeyed.into_iter().step_by(3).for_each(|entity| world.despawn(entity).unwrap());
    }
    let immortal = world.spawn(()).unwrap();
    world.insert_resource(Seen(vec![immortal]));
    world
}

fn schedule(case: Case) -> Schedule {
    let pick =
        |all: Query<Entity, With<A>>, mut seen: ResMut<Seen>| seen.0.extend(all.iter().step_by(7));
    let live = move |(me, key, a): (Entity, Key, &A),
                     (seen, step): (Res<Seen>, Step),
                     mut rng: Rng,
                     mut commands: Commands| {
        for nth in 0..case.tries.0 {
            if rng.chance(case.deaths / 3.0) {
                // Others may be gone, or be chosen twice.
                commands.despawn(if rng.chance(case.tries.1) {
                    me
                } else {
                    *rng.choose(&seen.0[1..]).unwrap()
                });
            }
            if rng.chance(case.births / 3.0) {
                let small = Key(2000 + (3 * step.0 + nth) * 1500 + key.0);
                match rng.below(4) {
                    0 => commands.spawn((A(rng.bits()), Ear([a.0 as u8; 5]))),
                    1 => commands.spawn((B(a.0), A(rng.bits()))),
                    2 if key.0 < 1500 => commands.spawn((A(a.0), small)),
                    2 => commands.spawn((A(a.0), Key(rng.bits()))),
                    _ => commands.spawn(A(rng.bits())),
                };
            }
        }
        if case.one_by_one {
            commands.queue(seen.0[0], |_, _| Ok(()));
        }
    };
    let switch =
        |me: Entity, mut a: Mut<A>, ear: Option<&Ear>, mut rng: Rng, mut commands: Commands| {
            match rng.below(40) {
                0 => commands.set_component_enabled::<A>(me, false),
                1 => commands.set_enabled(me, false),
                2..6 if ear.is_some() => commands.set_muted::<Ping>(me, true),
                6..16 => a.0 /= 2,
                _ => {}
            }
        };
    let log = |changed: Query<(Entity, &A), Changed<A>>,
               added: Query<(Entity, &B), Added<B>>,
               before: Query<(Entity, Previous<A>)>,
               removed: Removed<Ear>,
               mut log: ResMut<Log>| {
        log.0.extend(changed.iter().map(|(entity, a)| (entity, a.0)));
        log.0.extend(added.iter().map(|(entity, b)| (entity, b.0)));
        log.0.extend(before.iter().map(|(entity, a)| (entity, a.0)));
        log.0.extend(removed.iter().map(|entity| (entity, 0)));
    };
    Schedule::new().system(pick).each(switch).stage("life").each(live).stage("log").system(log)
}

type Row<'a> = (Entity, Key, &'a A, Option<&'a B>, Option<&'a Ear>);

fn rows(world: &mut World) -> Iter<'_, Row<'static>> {
    world.query_filtered::<Row, IncludeDisabled>().unwrap().into_iter()
}

#[test]
fn a_batch_gives_what_its_commands_give_one_by_one() {
    let mixes = [(0.4, 0.4), (0.0, 0.3), (0.3, 0.0), (1.0, 2.5), (0.03, 0.03)];
    // No death can come twice, or only from the entity itself, or only from others.
    let repeats = [(1, 1.0), (3, 1.0), (1, 0.5)].map(|tries| ((0.9, 0.9), tries));
    let mixes = mixes.map(|mix| (mix, (3, 0.7))).into_iter().chain(repeats);
    for ((seed, ((births, deaths), tries)), threads) in
        (0..).zip(mixes).zip([3, 1, 2].into_iter().cycle())
    {
        let cases =
            [false, true].map(|one_by_one| Case { seed, births, deaths, tries, one_by_one });
        let [(mut batched, mut first), (mut plain, mut second)] =
            cases.map(|case| (populate(case), schedule(case)));
        for _ in 0..4 {
            on_threads(threads, || run(&mut first, &mut batched, 1));
            run(&mut second, &mut plain, 1);
            assert!(rows(&mut batched).eq(rows(&mut plain)), "{:?}", cases[0]);
            assert!(batched.resource::<Log>().unwrap() == plain.resource::<Log>().unwrap());
            assert_eq!(batched.state_hash(), plain.state_hash());
            assert_eq!(batched.skipped_commands(), plain.skipped_commands());
        }
    }
}

/// Some senders' second birth needs a default, and so cannot be part of a batch.
#[test]
fn commands_between_batches_give_their_senders_offspring_the_usual_keys() {
    #[derive(Component, Clone)]
    #[component(requires(Heard))]
    struct Needy;

    for every in [1, 400, 900] {
        let [batched, plain] = [false, true].map(|one_by_one| {
            let mut world = World::new();
            world.spawn_batch((0..3000).map(|n| (Key(n), A(n)))).unwrap();
            let bear = move |me: Entity, a: &A, mut commands: Commands| {
                commands.spawn(A(a.0));
                if a.0 % every == every - 1 {
                    commands.spawn((A(0), Needy));
                }
                commands.spawn(A(a.0 + 1));
                if one_by_one {
                    commands.queue(me, |_, _| Ok(()));
                }
            };
            on_threads(2, || run(&mut Schedule::new().each(bear), &mut world, 1));
            Vec::from_iter(rows(&mut world).map(|(entity, key, a, ..)| (entity, key, a.0)))
        });
        assert!(batched.len() >= 9000 && batched == plain, "one in {every}");
    }
}

#[test]
fn a_mute_follows_its_row_in_a_table_that_has_no_other_flag() {
    let mut world = World::new();
    let all = world.spawn_batch((0..1000).map(|n| (A(n), Heard::default()))).unwrap().to_vec();
    [0, 998].into_iter().for_each(|n| world.set_muted::<Ping>(all[n], true).unwrap());
    let cull = |me: Entity, a: &A, mut commands: Commands| {
        if a.0 < 200 {
            commands.despawn(me);
        }
    };
    world.publish(Ping(1));
    run(&mut Schedule::new().each(cull).stage("after").on(hear), &mut world, 1);
    let rows = world.query::<(&A, &Heard)>().unwrap();
    assert!(rows.iter().filter(|(_, heard)| heard.0.is_empty()).map(|(a, _)| a.0).eq([998]));
}

#[test]
fn a_taken_key_among_many_births_fails_at_that_birth() {
    for taken in [Key(7), Key(1 << 60), Key(5010), Key(5011 << 40)] {
        let mut world = World::new();
        world.spawn_batch([7, 1 << 60].map(|key| (Key(key), A(0)))).unwrap();
        let bear = move |mut commands: Commands| {
            for n in 5000..8000 {
                commands.spawn((if n == 6000 { taken } else { Key(n << (n % 2 * 40)) }, A(n)));
            }
        };
        let error = Schedule::new().system(bear).step(&mut world).unwrap_err();
        let Error::System { cause, .. } = error else { panic!("{error}") };
        assert_eq!(cause.to_string(), Error::DuplicateKey(taken).to_string());
        assert_eq!(world.len(), 2 + 1000);
        world.validate();
    }
}

#[test]
fn a_birth_can_take_the_key_and_the_slot_of_a_death_before_it() {
    let mut world = World::new();
    let old = world.spawn_batch((0..1000).map(|n| (Key(n << 40), A(n)))).unwrap().to_vec();
    let renew = |me: Entity, key: Key, mut commands: Commands| {
        commands.despawn(me);
        commands.spawn((key, A(0)));
    };
    run(&mut Schedule::new().each(renew), &mut world, 1);
    let new = (0..1000).map(|n| world.find(Key(n << 40)).unwrap());
    assert!(new.zip(old).all(|(new, old)| new != old && new.index() == old.index()));
}

#[test]
fn a_newborn_can_die_among_many_births_by_an_id_that_was_foreseen() {
    let (mut world, entities) = world_of(1);
    let next = Entity::from_bits(entities[0].to_bits() + 1).unwrap();
    let bear = move |mut commands: Commands| {
        (0..1000).for_each(|n| _ = commands.spawn(A(n)));
        commands.despawn(next);
    };
    run(&mut Schedule::new().system(bear), &mut world, 1);
    assert_eq!((world.len(), world.skipped_commands()), (1000, 0));
}

#[test]
fn many_deaths_still_take_children_and_tags_along() {
    let (mut world, parents) = world_of(1000);
    let child = world.spawn(B(0)).unwrap();
    world.set_parent(child, parents[500]).unwrap();
    let mut schedule =
        Schedule::new().each(|me: Entity, _: &A, mut commands: Commands| commands.despawn(me));
    run(&mut schedule, &mut world, 1);
    assert!(world.is_empty());

    let tagged = world.spawn_batch((0..1000).map(A)).unwrap()[500];
    world.set_tag(tagged, "old", true).unwrap();
    run(&mut schedule, &mut world, 1);
    assert_eq!(world.hierarchy().tagged("old").count(), 0);
}

#[test]
fn many_births_and_deaths_still_run_defaults_hooks_and_drops_in_order() {
    static CALLS: Mutex<Vec<u64>> = Mutex::new(Vec::new());

    #[derive(Component, Clone)]
    struct Dropped(u64);

    impl Drop for Dropped {
        fn drop(&mut self) {
            CALLS.lock().unwrap().push(self.0);
        }
    }

    #[derive(Component, Clone)]
    struct Hooked(u64);

    impl Hooks for Hooked {
        fn added(&mut self, _: Hook<'_>) {
            CALLS.lock().unwrap().push(self.0);
        }
    }

    #[derive(Component, Clone)]
    #[component(requires(Heard))]
    struct Needy;

    let mut world = World::new();
    world.spawn_batch((0..1000).rev().map(|n| (Key(n), Dropped(n)))).unwrap();
    world.spawn(Needy).unwrap();
    world.spawn(Hooked(0)).unwrap();
    CALLS.lock().unwrap().clear();
    let mut schedule = Schedule::new()
        .each(|me: Entity, _: &Dropped, mut commands: Commands| commands.despawn(me))
        .system(|mut commands: Commands| (1000..2000).for_each(|n| _ = commands.spawn(Hooked(n))))
        .system(|mut commands: Commands| (0..1000).for_each(|_| _ = commands.spawn(Needy)));
    on_threads(2, || run(&mut schedule, &mut world, 1));
    assert!(CALLS.lock().unwrap().iter().copied().eq(0..2000));
    assert_eq!(world.query::<&Heard>().unwrap().iter().filter(|it| it.0.is_empty()).count(), 1001);
}
