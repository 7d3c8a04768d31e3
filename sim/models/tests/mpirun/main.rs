//! The `throng` binary under a real `mpirun`.
//!
//! It is compared with the binary in `THRONG_WITHOUT_MPI`, or else with itself without `mpirun`.

mod checkpoints;
mod launching;
mod results;

use std::env;
use std::process::{Command, Output};

use serde_json::Value;
use throng_testing::{Folder, mpirun, succeed};

const THRONG: &str = env!("CARGO_BIN_EXE_throng");
/// In place of a number of ranks: no `mpirun`.
const PLAIN: usize = 0;

/// Calling `throng` on some ranks.
#[easy_ext::ext(Calls)]
impl Folder {
    fn command(&self, ranks: usize, call: &str) -> Command {
        let mut command = mpirun(ranks, THRONG, call);
        if ranks == PLAIN {
            command = Command::new(env::var_os("THRONG_WITHOUT_MPI").unwrap_or(THRONG.into()));
            command.args(call.split_whitespace());
        }
        command.current_dir(self.path(""));
        command
    }

    /// A call that must succeed.
    #[track_caller]
    fn output(&self, ranks: usize, call: &str) -> Output {
        succeed(&mut self.command(ranks, call))
    }

    /// The state hash, the metrics and the counts of a run.
    #[track_caller]
    fn result(&self, ranks: usize, call: &str) -> [Value; 4] {
        result(&self.output(ranks, &format!("{call} --json")))
    }
}

#[track_caller]
fn result(output: &Output) -> [Value; 4] {
    let report: Value = serde_json::from_slice(&output.stdout).expect("one report");
    ["state_hash", "metrics", "entities", "steps"].map(|field| report.get(field).unwrap().clone())
}
