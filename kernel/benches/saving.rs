//! What snapshots and checkpoints of plain data cost: `cargo bench -p throng --bench saving`.
//!
//! Each figure is a median over rounds that alternate with its reference.

use std::fs::{self, File};
use std::hint::black_box;
use std::time::Instant;

use throng::Checkpoint;
use throng::prelude::*;

#[derive(Component, Clone)]
struct Position(Vec3);

#[derive(Component, Clone)]
struct Velocity(Vec3);

#[derive(Component, Clone)]
struct Force(Vec3);

#[derive(Component, Clone)]
struct Mass(f32);

type Body = (Position, Velocity, Force, Mass);

fn world_of(entities: usize) -> throng::Result<World> {
    let body = |at: Vec3| (Position(at), Velocity(-at), Force(at.recip()), Mass(at.x));
    let mut world = World::new();
    world.spawn_batch((0..entities).map(|row| body(Vec3::splat(row as f32))))?;
    Ok(world)
}

fn seconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let outcome = black_box(work());
    (start.elapsed().as_secs_f64(), outcome)
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The most memory that the process has held since the last call, where Linux tells.
fn peak_bytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let _ = fs::write("/proc/self/clear_refs", "5");
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    1024.0 * kilobytes.and_then(|it| it.parse().ok()).unwrap_or(f64::NAN)
}

fn checkpoints(entities: usize) -> throng::Result<()> {
    let path = std::env::temp_dir().join(format!("throng-saving-{}", std::process::id()));
    let mut world = world_of(entities)?;
    let (hash, held) = (world.state_hash(), peak_bytes());
    let [mut writes, mut reads, mut write_peaks, mut read_peaks] = [const { Vec::new() }; 4];
    for _ in 0..5 {
        let file = File::create(&path)?;
        peak_bytes();
        let (time, written) = seconds(|| world.write_checkpoint(file, ""));
        written.map(|()| (writes.push(time), write_peaks.push(peak_bytes() / held)))?;

        drop(world);
        peak_bytes();
        let (time, restored) = seconds(|| Checkpoint::open(File::open(&path)?)?.restore());
        (world, _) =
            restored.inspect(|_| _ = (reads.push(time), read_peaks.push(peak_bytes() / held)))?;
    }
    fs::remove_file(path)?;
    assert_eq!(world.state_hash(), hash);
    for (what, times, peaks) in [("written", writes, write_peaks), ("read", reads, read_peaks)] {
        let speed = (entities * size_of::<Body>()) as f64 / median(times) / 1e6;
        println!(
            "checkpoint of {entities} entities {what}: {speed:.0} MB/s of components, {:.3} times the memory",
            median(peaks)
        );
    }
    Ok(())
}

fn snapshots(entities: usize, threads: usize) -> throng::Result<()> {
    let world = world_of(entities)?;
    let (bytes, mut snapshot) = (vec![1u8; entities * size_of::<Body>()], world.snapshot()?);
    let mut copy = bytes.clone();
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can start");
    let ratio = |_| {
        let (reference, ()) = seconds(|| black_box(&mut copy).copy_from_slice(&bytes));
        let (time, taken) = seconds(|| world.snapshot_into(&mut snapshot));
        taken.map(|()| time / reference)
    };
    let ratios = pool.install(|| (0..21).map(ratio).collect::<throng::Result<_>>())?;
    println!(
        "snapshot of {entities} entities on {threads} threads: {:.2} times a memcpy of the components",
        median(ratios)
    );
    Ok(())
}

fn main() -> throng::Result<()> {
    let scale = if std::env::args().any(|it| it == "--test") { 1 } else { 1000 };
    checkpoints(10_000 * scale)?;
    [(1000, 1), (1000, 2), (10_000, 1), (10_000, 2)]
        .into_iter()
        .try_for_each(|(size, threads)| snapshots(size * scale, threads))
}
