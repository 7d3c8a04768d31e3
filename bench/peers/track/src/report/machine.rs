//! Where, and with which versions, a race was run.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::fs;
use std::process::Command;

use serde::Serialize;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");
const CRATES: [&str; 9] = [
    "throng",
    "bevy_ecs",
    "flecs_ecs",
    "hecs",
    "legion",
    "evenio",
    "krabmaga",
    "rayon",
    "mimalloc",
];

#[derive(Serialize)]
pub(super) struct Machine {
    pub cpu: String,
    pub cores: usize,
    pub memory_gb: Option<u64>,
    pub os: &'static str,
    pub arch: &'static str,
}

impl Machine {
    pub(super) fn detect() -> Self {
        let memory = proc_field("/proc/meminfo", "MemTotal");
        let kilobytes = memory.and_then(|text| text.trim_end_matches(" kB").parse::<u64>().ok());
        Self {
            cpu: proc_field("/proc/cpuinfo", "model name").unwrap_or_else(|| ARCH.to_owned()),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            memory_gb: kilobytes.map(|kilobytes| kilobytes * 1024 / 1_000_000_000),
            os: OS,
            arch: ARCH,
        }
    }
}

/// The value of the first `name: value` line in a file.
pub(crate) fn proc_field(path: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().to_owned())
}

/// The compiler, the commit and the locked version of each side, as far as they can be found.
pub(super) fn versions() -> BTreeMap<&'static str, String> {
    let lock = fs::read_to_string(format!("{WORKSPACE}/Cargo.lock")).unwrap_or_default();
    let locked = |name| {
        let (_, rest) = lock.split_once(&format!("name = \"{name}\"\nversion = \""))?;
        Some(rest.split_once('"')?.0.to_owned())
    };
    let rustc = output("rustc", &["--version"]).map(|text| text.replace("rustc ", ""));
    let commit = output("git", &["describe", "--always", "--dirty"]);
    let lammps = output("lmp", &["-h"])
        .and_then(|help| Some(help.split_once("Simulator - ")?.1.lines().next()?.to_owned()));
    let gromacs = output("gmx", &["--version"]).and_then(|text| {
        Some(text.split_once("GROMACS version:")?.1.lines().next()?.trim().to_owned())
    });
    let package = |name| {
        let code = format!("import importlib.metadata as it; print(it.version('{name}'))");
        (name, output("python3", &["-c", &code]))
    };
    let programs = [("lammps", lammps), ("gromacs", gromacs)];
    let programs = programs.into_iter().chain(["epiworldpy", "mesa", "covasim"].map(package));
    let crates = CRATES.into_iter().map(|name| (name, locked(name)));
    let all = crates.chain(programs).chain([("rustc", rustc), ("commit", commit)]);
    all.filter_map(|(name, version)| Some((name, version?))).collect()
}

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).current_dir(WORKSPACE).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
