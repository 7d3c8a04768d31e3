//! Counts and sums by label.

use crate::*;

#[derive(Resource, Clone)]
#[resource(tally)]
struct Ledger {
    by_label: Bins,
}

fn bins(world: &World) -> Vec<(u64, f64)> {
    let bins = &world.resource::<Ledger>().unwrap().by_label;
    (0..bins.labels().len()).map(|bin| (bins.count(bin), bins.sum(bin))).collect()
}

#[test]
fn sums_are_exact_at_any_thread_count() {
    let add = |a: &A, mut ledger: Tally<Ledger>| {
        ledger.add(a.0 as usize % 2, [1e100, 0.5, -1e100][a.0 as usize / 2000]);
    };
    for threads in [1, 3] {
        let (mut world, _) = world_of(6000);
        world.insert_resource(Ledger { by_label: Bins::labelled(["even", "odd", "unused"]) });
        on_threads(threads, || run(&mut Schedule::new().each(add), &mut world, 2));
        assert_eq!(bins(&world), [(3000, 500.0), (3000, 500.0), (0, 0.0)]);
    }
}

#[test]
fn systems_of_every_kind_add_to_one_total_for_a_step_or_for_all() {
    for (start, steps_kept) in [(Bins::default(), 1), (Bins::default().cumulative(), 3)] {
        let (mut world, _) = world_of(10);
        world.insert_resource(Ledger { by_label: start });
        let mut schedule = Schedule::new()
            .each(|a: &A, mut total: Tally<Ledger>| total.add(0, a.0 as f64))
            .each(|_: &A, mut total: Tally<Ledger>| total.increment(0))
            .system(|mut total: Tally<Ledger>| total.add(0, 0.25))
            .each_in_turn(|_: &A, mut total: Tally<Ledger>| total.add(0, 100.0));
        run(&mut schedule, &mut world, 2);
        world.restore(&world.snapshot().unwrap()).unwrap();
        run(&mut schedule, &mut world, 1);
        assert_eq!(bins(&world), [(31 * steps_kept, 1045.25 * steps_kept as f64)]);
        assert_eq!(world.notes(), [""; 0]);
    }
}

#[test]
#[should_panic = "`Ledger` has no bin 2; its 2 bins are numbered from 0"]
fn a_bin_that_does_not_exist_is_named() {
    let (mut world, _) = world_of(3);
    world.insert_resource(Ledger { by_label: Bins::cut_at([1.0]) });
    run(
        &mut Schedule::new().each(|a: &A, mut it: Tally<Ledger>| it.increment(a.0 as usize)),
        &mut world,
        1,
    );
}
