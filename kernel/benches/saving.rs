//! What snapshots, checkpoints and scenes of plain data cost: `cargo bench -p throng --bench saving`.
//!
//! Each figure of the first two is a median over rounds that alternate with its reference. A scene takes
//! seconds, and is written and read once. `--scene ENTITIES FAMILY yaml|json` runs one such case alone.

use std::fs::{self, File};
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use throng::prelude::*;
use throng::{Checkpoint, SceneFile, SceneFormat};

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

/// With `family` above 1, the entities come in families of so many: a parent and its children.
fn scenes(entities: usize, family: usize, format: SceneFormat) -> throng::Result<()> {
    let path = std::env::temp_dir().join(format!("throng-scene-{}", std::process::id()));
    let mut world = world_of(entities)?;
    for family in Vec::from_iter(world.entities()).chunks(family) {
        family[1..].iter().try_for_each(|&child| world.set_parent(child, family[0]))?;
    }
    peak_bytes();
    let (held, hash, file) = (peak_bytes(), world.state_hash(), File::create(&path)?);
    let (write_time, written) = seconds(|| world.write_scene(None, file, format, |_, _| ()));
    let write_peak = written.map(|()| peak_bytes())?;

    world = World::new();
    peak_bytes();
    let (read_time, read) =
        seconds(|| world.load_scene_file(&SceneFile::open(|| File::open(&path), None)?));
    let read_peak = read.map(|_| peak_bytes())?;
    assert_eq!(world.state_hash(), hash);
    println!(
        "scene of {entities} entities in families of {family}, {:.0} MB of {format:?} for a world of {:.0} MB: \
         written in {write_time:.1} s and {:.2} times the memory, read in {read_time:.1} s and {:.2} times",
        fs::metadata(&path)?.len() as f64 / 1e6,
        held / 1e6,
        write_peak / held,
        read_peak / held,
    );
    Ok(fs::remove_file(path)?)
}

/// Each case gets a process, so that no memory that an earlier one has freed counts as the world's.
fn scenes_apart(scale: usize) -> throng::Result<()> {
    for [family, format] in [["1", "yaml"], ["1", "json"], ["10", "yaml"]] {
        let case = ["--scene", &(1000 * scale).to_string(), family, format];
        assert!(Command::new(std::env::current_exe()?).args(case).status()?.success());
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
    if let [_, option, entities, family, format, ..] = &Vec::from_iter(std::env::args())[..]
        && option == "--scene"
    {
        let [entities, family] = [entities, family].map(|it| it.parse().expect("a number"));
        return scenes(
            entities,
            family,
            if format == "json" { SceneFormat::Json } else { SceneFormat::Yaml },
        );
    }
    let scale = if std::env::args().any(|it| it == "--test") { 1 } else { 1000 };
    scenes_apart(scale)?;
    checkpoints(10_000 * scale)?;
    [(1000, 1), (1000, 2), (10_000, 1), (10_000, 2)]
        .into_iter()
        .try_for_each(|(size, threads)| snapshots(size * scale, threads))
}
