//! What loading a population of 10⁶ rows with five columns costs: `cargo bench -p throng-models --bench population`.
//!
//! Each figure is the median of five processes. The world's own memory is the peak of a process whose
//! model makes the same number of entities itself. With `THRONG_OTHER=PATH`, another `throng` loads the
//! same file too.

use std::fmt::Write;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use throng::Rng;
use throng_testing::Folder;

/// The seconds until the world stands at step 0, and the peak of memory until then in MB.
fn measure(folder: &Folder, program: &str, options: &str) -> [f64; 2] {
    let mut command = Command::new(program);
    command.current_dir(folder.path("")).args(format!("run flock {options}").split(' '));
    // The recording is more than a pipe holds, so the process waits there until it has been looked at.
    command.args(["--record", "/dev/stdout"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let start = Instant::now();
    let mut child = command.spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let seconds = start.elapsed().as_secs_f64();
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
    child.kill().and_then(|()| child.wait()).unwrap();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    [seconds, peak.and_then(|it| it.parse().ok()).unwrap_or(f64::NAN) * 1024.0 / 1e6]
}

fn main() {
    let is_full = env::args().any(|it| it == "--bench") && !env::args().any(|it| it == "--test");
    let (rows, rounds) = if is_full { (1_000_000, 5) } else { (10_000, 1) };
    let (folder, mut rng, mut table) =
        (Folder::new(), Rng::new(0, 0, "birds"), String::from("id,x,y,vx,vy\n"));
    for id in 0..rows {
        let [x, y, vx, vy] = [7000.0, 7000.0, 1.0, 1.0].map(|most| most * rng.uniform());
        writeln!(table, "{id},{x:.2},{y:.2},{vx:.4},{vy:.4}").unwrap();
    }
    folder.write("birds.csv", &table);
    println!("{rows} rows, {:.1} MB", table.len() as f64 / 1e6);

    let (own, other) = (env!("CARGO_BIN_EXE_throng"), env::var("THRONG_OTHER").ok());
    let made = format!("--entities {rows}");
    let calls = [("made by the model", own, &*made), ("from the table", own, "--scene birds.csv")];
    let other = other.as_deref().map(|other| ("by THRONG_OTHER", other, "--scene birds.csv"));
    for (name, program, options) in calls.into_iter().chain(other) {
        let samples: Vec<_> = (0..rounds).map(|_| measure(&folder, program, options)).collect();
        let [seconds, megabytes] = [0, 1].map(|figure| {
            let mut values: Vec<_> = samples.iter().map(|sample| sample[figure]).collect();
            values.sort_by(f64::total_cmp);
            values[rounds / 2]
        });
        println!("{name:>18}: {seconds:6.2} s, {megabytes:5.0} MB");
    }
}
