//! Sorting rows changes their order and nothing else.

use crate::*;

/// A component that needs dropping, and has none of the common sizes.
#[derive(Component, Clone)]
struct Label(String, u64, u8);

/// A digest of all that an entity's systems have shown it.
#[derive(Component, Clone)]
struct Diary(u64);

impl Diary {
    fn note(&mut self, number: u64) {
        self.0 = self.0.wrapping_mul(31).wrapping_add(number + 1);
    }
}

fn shuffle(world: &mut World) -> throng::Result<()> {
    let rng = world.rng("shuffle");
    world.sort_rows(|a: &A| rng.fork(a.0).bits())?;
    world.validate();
    Ok(())
}

fn history(between: fn(&mut World) -> throng::Result<()>) -> Vec<u64> {
    let mut world = World::new();
    let row = |n: u64| (Key(n), A(n), B(n), Diary(0), Label(n.to_string(), n, 0), Heard::default());
    let mut entities = world.spawn_batch((0..2500).map(row)).unwrap().to_vec();
    entities.extend(world.spawn_batch((2500..2600).map(|n| (row(n), Marker))).unwrap());

    let write = |mut b: Mut<B>, mut rng: Rng, mut pings: Sender<Ping>| {
        if rng.chance(0.3) {
            b.0 = rng.below(1000);
            pings.send(Key(rng.below(2600)), Ping(b.0));
        }
    };
    let mut schedule = Schedule::new()
        .each(write)
        .exclusive(between)
        .on(hear)
        .each(|b: Previous<B>, diary: &mut Diary| diary.note(b.0))
        .each(|_: Changed<B>, diary: &mut Diary| diary.note(1))
        .every(2);
    let step = |_| {
        let mut rng = world.rng("switches");
        for &entity in &entities {
            world.set_enabled(entity, rng.chance(0.9)).unwrap();
            world.set_component_enabled::<B>(entity, rng.chance(0.9)).unwrap();
            world.set_muted::<Ping>(entity, rng.chance(0.2)).unwrap();
        }
        between(&mut world).unwrap();
        run(&mut schedule, &mut world, 1);
        world.state_hash()
    };
    (0..5).map(step).collect()
}

#[test]
fn switches_mutes_marks_events_and_previous_values_follow_their_rows() {
    assert_eq!(history(shuffle), history(|_| Ok(())));
}

#[test]
fn rows_end_up_by_rank_and_ties_keep_their_order() {
    let (mut world, entities) = world_of(20_000);
    world.sort_rows(|a: &A| a.0 % 7).unwrap();
    world.sort_rows(|b: &B| b.0).unwrap();
    let rows: Vec<u64> = world.query::<&A>().unwrap().iter().map(|a| a.0).collect();
    assert!(rows.len() == 20_000 && rows.is_sorted_by_key(|&a| (a % 7, a)));
    assert!((0..).zip(entities).all(|(a, entity)| world.get(entity) == Some(&A(a))));
}

#[test]
fn a_rank_that_panics_moves_nothing() {
    let (mut world, _) = world_of(100);
    let sort = || world.sort_rows(|a: &A| 50_u64.checked_sub(a.0).expect("a small number"));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(sort)).is_err());
    assert!(world.query::<&A>().unwrap().iter().map(|a| a.0).eq(0..100));
}

#[test]
fn par_fold_deals_out_each_selected_row_once_and_in_order() {
    let (mut world, entities) = world_of(5000);
    entities.iter().step_by(3).for_each(|&entity| world.insert(entity, Marker).unwrap());
    entities.iter().step_by(7).for_each(|&entity| world.set_enabled(entity, false).unwrap());
    let query = world.query::<&A>().unwrap();
    for parts in [1, 2, 3, 50] {
        let mut parts = vec![Vec::new(); parts];
        query.par_fold(&mut parts, |part, &a| part.push(a));
        assert!(parts.iter().flatten().eq(query.iter()));
    }
}
