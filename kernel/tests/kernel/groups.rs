//! Groups agree with a scan of the world, however entities change.

use std::collections::BTreeMap;

use crate::*;

#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Club(String);

fn club(rng: &mut Rng) -> Club {
    let most = [3, 900][rng.below(2) as usize];
    Club(rng.below(most).to_string())
}

fn compare(everybody: Query<(Key, &Club), IncludeDisabled>, clubs: Groups<Club>) {
    let mut expected = BTreeMap::from_iter((0..900).map(|it| (Club(it.to_string()), Vec::new())));
    everybody.iter().for_each(|(key, club)| expected.get_mut(club).unwrap().push(key));
    for (club, keys) in &mut expected {
        keys.sort();
        assert_eq!(Vec::from_iter(clubs.of(club).keys()), *keys, "{club:?}");
    }
}

fn switch(club_of: Option<&mut Club>, _: With<Marker>, mut rng: Rng) {
    club_of.into_iter().for_each(|it| *it = club(&mut rng));
}

fn stir(world: &mut World, rng: &mut Rng, changes: u64) {
    let entities: Vec<_> = world.entities().collect();
    for _ in 0..changes {
        let entity = rng.choose(&entities).copied().filter(|&it| world.contains(it));
        let done = match (entity, rng.below(12)) {
            (Some(it), 0) => world.despawn(it),
            (Some(it), 1) => world.remove::<Club>(it),
            (Some(it), 2) => world.insert(it, club(rng)),
            (Some(it), 3) => world.insert(it, Key(rng.bits() >> 40 | 1 << 63)),
            (Some(it), 4) => world.set_enabled(it, rng.chance(0.5)),
            (Some(it), 5) if rng.chance(0.1) => world.insert(it, Marker),
            _ => world.spawn(club(rng)).map(drop),
        };
        done.unwrap();
    }
}

#[test]
fn groups_follow_births_deaths_moves_and_new_keys_also_across_a_snapshot() {
    for threads in [1, 3] {
        on_threads(threads, || {
            let (mut world, mut rng) = (World::new(), Rng::new(threads as u64, 0, "clubs"));
            let mut schedule = Schedule::new().each(switch).system(compare);
            let mut snapshot = None;
            for (step, changes) in [0, 5, 300, 0, 1, 9000, 20, 3, 6000, 2].into_iter().enumerate() {
                stir(&mut world, &mut rng, changes);
                match step {
                    6 => snapshot = world.snapshot().ok(),
                    9 => world.restore(snapshot.as_ref().unwrap()).unwrap(),
                    _ => {}
                }
                run(&mut schedule, &mut world, 1);
            }
            assert!(world.count::<Club>() > 3000);
        });
    }
}

#[test]
fn any_other_member_is_drawn_with_the_same_chance_and_never_oneself() {
    let draw = |clubs: Groups<Club>, mut rng: Rng| {
        let mut counts = |club: &str, me| {
            let (group, mut counts) = (clubs.of(&Club(club.into())), BTreeMap::new());
            (0..3000).for_each(|_| *counts.entry(group.any_other(me, &mut rng)).or_insert(0) += 1);
            Vec::from_iter(counts.into_iter().map(|(key, count)| (key, (count + 250) / 500)))
        };
        assert_eq!(counts("chess", Key(1)), [(Some(Key(0)), 3), (Some(Key(2)), 3)]);
        assert_eq!(counts("chess", Key(3)), [0, 1, 2].map(|key| (Some(Key(key)), 2)));
        assert_eq!(counts("golf", Key(0)), [(Some(Key(3)), 6)]);
        assert_eq!([counts("golf", Key(3)), counts("polo", Key(3))], [[(None, 6)]; 2]);
    };
    let (mut world, clubs) = (World::new(), ["chess", "chess", "chess", "golf"]);
    world.spawn_batch((0..).map(Key).zip(clubs.map(|it| Club(it.into())))).unwrap();
    run(&mut Schedule::new().system(draw), &mut world, 1);
}

#[test]
fn a_system_cannot_write_what_it_groups_by() {
    let schedule = Schedule::new().each(|_: &mut Club, _: Groups<Club>| {});
    assert!(refusal_on(&mut World::new(), schedule).contains("reads `Club` of other entities"));
}
