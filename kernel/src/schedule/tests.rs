//! The measured work of models whose every task takes a known time, on a clock that only they move.

use std::panic::{AssertUnwindSafe, catch_unwind};

use throng::prelude::*;

use crate::base::bits::BLOCK_ROWS;
use crate::base::{Threads, Work, measure, spend};

/// The seconds that its row takes.
#[derive(Component, Clone)]
struct Effort(u64);

#[derive(Component, Clone)]
struct Other;

fn rows(effort: &Effort) {
    spend(effort.0);
}

fn on_threads(threads: usize, task: impl FnOnce() -> Work + Send) -> Work {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(task)
}

/// One step on a world whose blocks take these times.
fn step(threads: usize, blocks: &[u64], mut schedule: Schedule) -> Work {
    let mut world = World::new();
    let effort = |row| Effort(if row % BLOCK_ROWS == 0 { blocks[row / BLOCK_ROWS] } else { 0 });
    world.spawn_batch((0..blocks.len() * BLOCK_ROWS).map(effort)).unwrap();
    schedule.settings_mut().profile = true;
    on_threads(threads, || measure(&mut || schedule.step(&mut world).unwrap()))
}

fn phases(work: &Work) -> Vec<(&str, f64, f64)> {
    work.phases().filter(|phase| phase.1 > 0.0).collect()
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn a_known_serial_part_is_found_on_any_number_of_threads() {
    for threads in [1, 2, 5] {
        let commands = |all: Query<Entity>, mut commands: Commands| {
            commands.queue(all.iter().next().unwrap(), |_, _| {
                spend(6);
                Ok(())
            });
        };
        let schedule = Schedule::new().each(rows).system(commands).exclusive(|_| spend(2));
        let work = step(threads, &[1; 32], schedule);
        assert_eq!(phases(&work), [("systems", 34.0, 3.0), ("commands", 6.0, 6.0)]);
        assert_eq!(work.serial_share(), Some(9.0 / 40.0));
        // The 8 serial seconds stay, and the 32 blocks cannot use 64 cores.
        let times = [(2, 24.0), (4, 16.0), (16, 10.0), (64, 9.0)];
        assert!(work.speed_ups().eq(times.map(|(cores, time)| (cores, 40.0 / time))));
    }
}

#[test]
#[cfg_attr(miri, ignore = "it has too many rows")]
fn one_long_block_is_serial_in_a_row_system_and_in_a_query() {
    let mut blocks = [1; 41];
    blocks[17] = 60;
    for threads in [1, 3] {
        let query = |mut all: Query<&Effort>| all.par_for_each(rows);
        for schedule in [Schedule::new().each(rows), Schedule::new().system(query)] {
            let work = step(threads, &blocks, schedule);
            assert_eq!(phases(&work), [("systems", 100.0, 60.0)]);
            assert!(work.speed_ups().all(|(_, gain)| gain == 100.0 / 60.0));
        }
    }
}

#[test]
fn systems_add_to_the_critical_path_only_if_they_wait_for_each_other() {
    let (short, long) = (|_: Query<&Effort>| spend(1), |_: Query<&Effort>| spend(3));
    let apart = step(1, &[], Schedule::new().system(short).system(long));
    assert_eq!(apart.serial_share(), Some(0.75));
    let writes = |_: Query<&mut Effort>| spend(1);
    let in_turn = step(1, &[], Schedule::new().system(writes).system(long));
    assert_eq!(in_turn.serial_share(), Some(1.0));
}

#[test]
fn the_critical_path_follows_what_each_pass_waits_for() {
    for threads in [1, 2, 4] {
        // `both` waits for the two writers, and `long` for neither.
        let schedule = Schedule::new()
            .system(|_: Query<&mut Effort>| spend(4))
            .system(|_: Query<&mut Other>| spend(1))
            .system(|_: Query<Entity>| spend(5))
            .named("long")
            .system(|_: Query<(&Effort, &Other)>| spend(2))
            .named("both");
        let work = step(threads, &[], schedule);
        assert_eq!(phases(&work), [("systems", 12.0, 6.0)]);
    }
}

#[test]
fn sorting_rows_is_not_charged_to_the_system_that_asks_for_it() {
    let sort = |world: &mut World| {
        world.sort_rows(|effort: &Effort| {
            spend(effort.0);
            0
        })?;
        spend(1);
        Ok::<(), throng::Error>(())
    };
    let work = step(2, &[4], Schedule::new().exclusive(sort));
    assert_eq!(phases(&work), [("systems", 1.0, 1.0), ("sorting", 4.0, 4.0)]);
}

#[test]
fn shares_count_as_those_of_a_large_machine() {
    for (threads, most, pieces) in [(1, 4, 4), (1, 64, 64), (2, 64, 64), (2, 4096, 512)] {
        let mut task = || {
            let threads = Threads::of_current_pool();
            let (tasks, _divisible) = threads.shares(most);
            threads.for_each(&mut vec![(); tasks], 0, &|_, ()| spend(512 / tasks as u64));
        };
        let work = on_threads(threads, || measure(&mut task));
        assert_eq!(work.serial_share(), Some(1.0 / f64::from(pieces)));
        assert!(work.speed_ups().all(|(cores, gain)| gain == f64::from(pieces).min(cores as f64)));
    }
}

#[test]
fn a_panic_ends_the_measuring() {
    let threads = Threads::of_current_pool();
    let mut task = || threads.join(|| (), || panic!("on purpose")).0;
    assert!(catch_unwind(AssertUnwindSafe(|| measure(&mut task))).is_err());
    assert_eq!(threads.stateless_tasks(1 << 20), threads.tasks_for(1 << 20));
}
