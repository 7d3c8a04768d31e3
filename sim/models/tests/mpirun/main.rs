//! The `throng` binary under a real `mpirun`.
//!
//! It is compared with the binary in `THRONG_WITHOUT_MPI`, or else with itself without `mpirun`.

mod checkpoints;
mod launcher;
mod results;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

const THRONG: &str = env!("CARGO_BIN_EXE_throng");
/// In place of a number of ranks: no `mpirun`.
const PLAIN: usize = 0;

/// An empty folder to call `throng` in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self, folder: &str) -> Vec<OsString> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name()));
        names.sort();
        names
    }

    fn command(&self, ranks: usize, call: &str) -> Command {
        let mut command = launcher::mpirun(ranks, THRONG, call);
        if ranks == PLAIN {
            command = Command::new(env::var_os("THRONG_WITHOUT_MPI").unwrap_or(THRONG.into()));
            command.args(call.split_whitespace());
        }
        command.current_dir(self.0.path());
        command
    }

    /// A call that must succeed.
    #[track_caller]
    fn output(&self, ranks: usize, call: &str) -> Output {
        succeed(self.command(ranks, call))
    }

    /// The state hash, the metrics and the counts of a run.
    #[track_caller]
    fn result(&self, ranks: usize, call: &str) -> [Value; 4] {
        result(&self.output(ranks, &format!("{call} --json")))
    }
}

#[track_caller]
fn succeed(mut command: Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output
}

#[track_caller]
fn result(output: &Output) -> [Value; 4] {
    let report: Value = serde_json::from_slice(&output.stdout).expect("one report");
    ["state_hash", "metrics", "entities", "steps"].map(|field| report.get(field).unwrap().clone())
}
