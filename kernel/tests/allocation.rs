//! A steady step allocates nothing. The allocator is the process's, so this file has one test.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use throng::prelude::*;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: it hands every call on to the system's allocator. Reallocation goes through `alloc`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // The test harness's own threads allocate too.
        if IN_POOL.get() {
            ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        }
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

thread_local! {
    static IN_POOL: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

#[derive(Component, Clone)]
#[component(listens(Push))]
struct Speed(f64);

#[derive(Component, Clone)]
struct Spark;

#[derive(Event)]
struct Push(f64);

#[derive(Event)]
struct Unheard(u64);

#[derive(Resource, Clone)]
struct Total(f64);

impl From<f64> for Total {
    fn from(total: f64) -> Self {
        Self(total)
    }
}

fn allocations_in(steps: usize, schedule: &mut Schedule, world: &mut World) -> usize {
    let before = ALLOCATIONS.load(Ordering::Relaxed);
    (0..steps).for_each(|_| schedule.step(world).unwrap());
    ALLOCATIONS.load(Ordering::Relaxed) - before
}

fn busy_schedule() -> Schedule {
    Schedule::new()
        .each(|mut speed: Mut<Speed>, before: Previous<Speed>| speed.0 = before.0 * 0.5)
        .each(|key: Key, speed: &Speed, mut pushes: Sender<Push>| {
            pushes.send(Key(key.0 * 7 % 9000), Push(speed.0))
        })
        .system(|mut pushes: Sender<Push>| pushes.publish(Push(1.0)))
        .on(|push: On<Push>, speed: &mut Speed, mut rng: Rng| speed.0 += push.0 * rng.uniform())
        .each(|speed: &Speed, _: Changed<Speed>, mut total: Sum<Total>| total += speed.0)
        .each(|spark: Entity, _: With<Spark>, mut commands: Commands| commands.despawn(spark))
        .each(|key: Key, _: With<Speed>, mut commands: Commands| {
            if key.0.is_multiple_of(10) {
                commands.spawn((Key(key.0 + 10_000), Spark));
            }
        })
        .system(|mut all: Query<&mut Speed>, _: Removed<Spark>| {
            all.par_for_each(|speed| speed.0 *= 0.5)
        })
        .every(2)
}

#[test]
fn a_steady_step_inside_the_pool_allocates_nothing() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.broadcast(|_| IN_POOL.set(true));
    pool.install(|| {
        let mut world = World::new();
        world.insert_resource(Total(0.0));
        world.spawn_batch((0..10_000).rev().map(|key| (Key(key), Speed(1.0)))).unwrap();
        let mut schedule = busy_schedule();
        assert!(allocations_in(30, &mut schedule, &mut world) > 0, "the counter works");
        assert_eq!(allocations_in(20, &mut schedule, &mut world), 0);

        // So memory also stays flat when events are sent with no handler.
        let shout = |step: Step, mut sender: Sender<Unheard>| sender.publish(Unheard(step.0));
        let mut schedule = Schedule::new().system(shout);
        allocations_in(10, &mut schedule, &mut world);
        assert_eq!(allocations_in(100_000, &mut schedule, &mut world), 0);

        // The second step's events take the memory of the first's, so no second list grows by doubling.
        let flood =
            |mut sender: Sender<Unheard>| (0..100_000).for_each(|it| sender.publish(Unheard(it)));
        let mut schedule = Schedule::new().system(flood);
        assert!(allocations_in(1, &mut schedule, &mut world) > 20);
        assert!(allocations_in(1, &mut schedule, &mut world) < 3);
    });
}
