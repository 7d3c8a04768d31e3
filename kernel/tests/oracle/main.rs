//! Random operations and random schedules, on the kernel and on a naive one-thread world.
//!
//! After every step the two must agree on every entity's id, key, switches and components, and on the
//! changes, removals, events, partners and picks that each system saw. Now and then the world is replaced by its snapshot
//! or its checkpoint, which must not show. `THRONG_CASES=N` runs more cases, and
//! `THRONG_FIRST_CASE=SEED` others.

mod agents;
mod naive;
mod operations;
mod systems;

use std::io::Cursor;

use agents::Survey;
use naive::Naive;
use operations::{Address, Operation};
use rayon::ThreadPoolBuilder;
use systems::{Log, System, Total};
use throng::prelude::*;
use throng::{Checkpoint, Simd};

/// Adds the systems in a random order, and lets `after` restore theirs.
fn schedule(systems: &[System], log: &Log, rng: &mut Rng) -> Schedule {
    let mut schedule = Schedule::new();
    for stage in systems.chunk_by(|_, next| !next.starts_stage) {
        let mut order: Vec<usize> = (0..stage.len()).collect();
        let shuffled = rng.chance(0.3);
        if shuffled {
            order.sort_by_cached_key(|_| rng.bits());
        }
        schedule = schedule.stage("next");
        for position in order {
            schedule = stage[position].add_to(schedule, log);
            if shuffled && position > 0 {
                schedule = schedule.after(stage[position - 1].name.clone());
            }
        }
    }
    let settings = schedule.settings_mut();
    settings.fuse = rng.chance(0.8);
    settings.simd = if rng.chance(0.8) { Simd::Auto } else { Simd::Baseline };
    settings.inline_small_steps = false;
    schedule
}

#[derive(Clone, Copy, PartialEq)]
enum Size {
    Small,
    /// A task has several blocks, and a system that is alone goes through them without stopping.
    Large,
}

/// Returns the first difference. `sabotage` may meddle with the naive world before each step.
fn run_case(seed: u64, size: Size, sabotage: fn(&mut Naive)) -> Result<(), String> {
    let rng = &mut Rng::new(seed, 0, "case");
    let (threads, (least, more), steps) = match size {
        // One case in five has tables of several blocks.
        Size::Small => (
            [1, 2, 3, 8][seed as usize % 4],
            (0, if seed.is_multiple_of(5) { 1300 } else { 20 }),
            12,
        ),
        Size::Large => (1, (3500, 1000), 3),
    };
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let systems = (0..1 + rng.below(18)).map(|number| System::random(number, rng));
    let systems =
        Vec::from_iter(systems.filter(|it| size == Size::Small || it.suits_a_large_world()));
    let (log, mut world, mut naive) = (Log::default(), World::with_seed(seed), Naive::new(seed));
    world.insert_resource(Total(0.0));
    world.insert_resource(Survey(Bins::labelled(0..3)));

    for _ in 0..3 {
        let batch = Operation::Spawn {
            count: least + rng.below(more),
            shape: 7 & !rng.below(8).pow(2),
            value: rng.bits(),
        };
        batch.apply_to_both(&mut world, &mut naive)?;
    }
    Operation::GiveMoods(rng.bits()).apply_to_both(&mut world, &mut naive)?;
    let mut real = schedule(&systems, &log, rng);
    real.prepare(&mut world).map_err(|error| error.to_string())?;
    naive.prepare(&systems);

    for step in 1..=steps {
        if size == Size::Large && step < steps {
            // A handler runs through many blocks only for one published event.
            Operation::Send(Address::Everyone, rng.bits()).apply_to_both(&mut world, &mut naive)?;
        } else {
            for _ in 0..rng.below(25) {
                Operation::random(rng, naive.slots()).apply_to_both(&mut world, &mut naive)?;
            }
        }
        naive.compare_states(&world)?;
        if rng.chance(0.1) {
            real = schedule(&systems, &log, rng);
        }
        match rng.below(10) {
            0 => world.restore(&world.snapshot().unwrap()).unwrap(),
            1 => {
                let mut file = Vec::new();
                world.write_checkpoint(&mut file, "").unwrap();
                world = Checkpoint::open(Cursor::new(file)).unwrap().restore().unwrap().0;
            }
            _ => {}
        }
        // Fused systems take one block at a time, so most large cases do without.
        real.settings_mut().fuse &= size == Size::Small || seed % 4 == 3;
        sabotage(&mut naive);
        pool.install(|| real.step(&mut world)).map_err(|error| error.to_string())?;
        naive.step(&systems);
        world.validate();
        let failure = |difference| format!("seed {seed}, step {step}: {difference}\n{systems:#?}");
        naive.compare(&world, log.take()).map_err(failure)?;
    }
    Ok(())
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}

#[test]
fn the_kernel_agrees_with_a_naive_world() {
    let (first, cases) = (setting("THRONG_FIRST_CASE", 0), setting("THRONG_CASES", 60));
    for seed in first..first + cases {
        run_case(seed, Size::Small, |_| ()).unwrap_or_else(|difference| panic!("{difference}"));
    }
    println!("{cases} cases, {:?} operations", operations::APPLIED);
}

#[test]
fn a_world_with_more_blocks_than_tasks_agrees_too() {
    let first = setting("THRONG_FIRST_CASE", 0);
    for seed in first..first + setting("THRONG_CASES", 60).div_ceil(5) {
        run_case(seed, Size::Large, |_| ()).unwrap_or_else(|difference| panic!("{difference}"));
    }
}

#[test]
fn the_comparison_notices_lost_changes_reordered_events_and_late_timers() {
    let canaries: [fn(&mut Naive); 3] =
        [Naive::forget_changes, Naive::reverse_waiting_events, Naive::delay_timers];
    for sabotage in canaries {
        assert!((0..100).any(|seed| run_case(seed, Size::Small, sabotage).is_err()));
    }
}
